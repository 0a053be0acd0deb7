package hook

import "testing"

func TestLineage(t *testing.T) {
	named := func(key string, args ...string) process { return process{key: key, args: args} }
	shell := func(script string) process {
		return process{key: script, args: []string{"/bin/bash", "-lc"}, last: script}
	}
	wrapper, client, nested := named("1", "npx"), named("2", "node", "/usr/bin/claude"), named("3", "claude")
	var l Lineage
	for _, c := range []struct {
		name  string
		chain []process
		want  bool
	}{
		{"the client under a wrapper", []process{client, wrapper}, true},
		{"its hook's shell", []process{shell("'/my tools/remit-hook' claude-code"), client, wrapper}, true},
		{"a tool's pipe", []process{shell("cat event | remit-hook claude-code"), client, wrapper}, false},
		{"a tool's program", []process{named("4", "./build"), client, wrapper}, false},
		{"a client that a tool started", []process{nested, client, wrapper}, false},
		{"a second client of the user's", []process{nested, wrapper}, true},
	} {
		if l.admit(c.chain) != c.want {
			t.Errorf("%s: want %v", c.name, c.want)
		}
	}
}
