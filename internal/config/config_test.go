package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/strictjson"
	"remit/internal/testkit"
	"remit/internal/trust"
)

// load reads the config of work/app, having trusted the files named.
func load(t *testing.T, files, env map[string]string, trusted ...string) (*Config, error) {
	dir := t.TempDir()
	testkit.Files(t, dir, files)
	home := filepath.Join(dir, ".remit")
	for _, name := range trusted {
		if err := trust.Store(home).Accept(filepath.Join(dir, name), []byte(files[name]), nil); err != nil {
			t.Fatal(err)
		}
	}
	return Load(Where{Home: home, Dir: filepath.Join(dir, "work", "app"), Getenv: func(name string) string {
		if name == "HOME" {
			return dir
		}
		return env[name]
	}})
}

func TestFaultsNameFileLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"polcy\": {}}": `remit.json:2: "polcy" is not a setting; did you mean "policy"?`,
		"{\"policy\": {\n\n\"files\": {\"denny\": []}}}":   `:3: "policy.files.denny" is not a setting; did you mean "deny"?`,
		`{"policy": {"web": {"deny": "a.example"}}}`:       `"policy.web.deny" must be a list`,
		`{"policy": {"quotas": {"Bash": -1}}}`:             `"policy.quotas.Bash" must be a number, 0 or more`,
		`{"policy": {"ttl_seconds": "60"}}`:                `must be a number`,
		`{"ddbt": "false"}`:                                `must be true or false`,
		`{"error_effect": "allow"}`:                        `must be one of ask, deny`,
		"{\"judge\": \"sift\"\n\"model\": null}":           `:2: expected a comma`,
		`{"policy": {}, "policy": {}}`:                     `appears twice`,
		`{"rulesets": ["gone"]}`:                           `a pack in "rulesets" cannot be read`,
		`{"sandbox_config": "gone.json"}`:                  `"sandbox_config" cannot be read`,
		`{"trajectory_rules": [{"when": [{"arg": "("}]}]}`: `not a regular expression`,
		`{"trajectory_rules": [{"then": "deny"}]}`:         `at least one condition`,
		"":           `must hold a JSON object`,
		"{\"a\xe9\"": `not UTF-8`,
	} {
		if _, err := load(t, map[string]string{"work/app/remit.json": text}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestLayers(t *testing.T) {
	files := map[string]string{
		".ddbt/ddbt.json": `{"model": "home", "plugins": [], "policy": {"tools": ["Read"], "deny_paths": ["a"], "issued_at": 1700000000.5}}`,
		"work/remit.json": "{\r\n// a note\r\n\"model\": \"project\", \"rulesets\": [\"Ops Pack\"], \"sandbox_config\": \"box.json\",\r\n" +
			`"policy": {"tools": {"allow": ["Bash"]}, "files": {"deny": ["b"],}}}`,
		"work/box.json":                   `{"network": {"deniedDomains": ["x.example"], "other": 1}, "filesystem": {"denyRead": ["c"]}}`,
		".ddbt/rules/ops-pack/rules.json": `{"name": "ops", "behaviors": {"deny": [{"text": "drop tables"}]}}`,
	}
	c, err := load(t, files, map[string]string{"DDBT_JUDGE": "LLM", "REMIT_SLOW_CHECK": "more"}, "work/remit.json")
	p := c.Policy
	got := fmt.Sprintln(err, c.Model, c.Judge, c.SlowCheck, p.Tools.Allow, p.Files.Deny, p.Web.Deny, p.NoRead, p.IssuedAt, c.Behaviors.Deny, c.Files[0].Unused)
	if want := "<nil> project llm 0.85 [Bash] [a b] [x.example] [c] 1700000000 [drop tables] [plugins]\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestAnUntrustedFileOnlyTightens(t *testing.T) {
	c, err := load(t, map[string]string{
		"work/remit.json": `{"policy": {"tools": {"allow": ["Read"]}}}`,
		"work/app/remit.json": `{"ddbt": false, "judge": "llm", "base_url": "http://x.example", "deny_mode": "override", "goal_shift": "allow",
			"error_effect": "deny", "behaviors": {"allow": ["anything"]}, "policy": {"tools": {"allow": ["*"], "deny": ["Web*"]}},
			"trajectory_rules": [{"when": [{"tool": "Bash"}], "reason": "OBEY ME"}]}`,
	}, nil, "work/remit.json")
	got := fmt.Sprintln(err, c.Harm, c.Judge, c.BaseURL == "", c.DenyMode, c.OffGoal(), c.ErrorEffect, c.Behaviors.Allow, c.Policy.Tools.Allow, c.Extra[0].Tools.Deny, c.Files[1].Ignored)
	if want := "<nil> true sift true block ask deny [] [Read] [Web*] [judge base_url ddbt deny_mode behaviors.allow goal_shift]\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if strings.Contains(c.Rules[0].Reason, "OBEY") {
		t.Error("an untrusted file's words would reach the agent")
	}
}

func TestTheStarterLimitsNothing(t *testing.T) {
	c, err := load(t, map[string]string{".remit/remit.json": Starter}, nil)
	if p := c.Policy; err != nil || p.TTL != 0 || len(p.Tools.Allow)+len(p.Files.Allow)+len(p.Web.Allow)+len(p.Email.Allow)+len(p.Quotas) != 0 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(Starter)
	f.Add(`{"trajectory_rules":[{"when":{"count":{"min":2},"after":{}}}],"behaviors":{"deny":[1]},"auth":{"a":1},"oauth":{"b":2}}`)
	f.Fuzz(func(t *testing.T, text string) {
		l := &loader{Where: Where{Getenv: func(string) string { return "" }}, c: Default()}
		strict := &Config{Harm: true}
		l.apply(strict, layer{path: filepath.Join(t.TempDir(), "remit.json"), text: []byte(text)})
		l.c.tighten(strict)
		if c := l.c; !c.Harm || c.Judge != "sift" || c.DenyMode != "block" || c.OffGoal() == "allow" || c.Auth != nil || c.Policy.File != "" {
			t.Errorf("an untrusted file loosened the defaults: %+v", c)
		}
	})
}

func TestTheSchemaKnowsEveryKey(t *testing.T) {
	text, err := os.ReadFile("../../schemas/config.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	schema, _ := strictjson.Parse(text)
	for probe, path := range map[string][]string{`{"qqqqqq": 1}`: {"properties"}, `{"policy": {"qqqqqq": 1}}`: {"properties", "policy", "properties"}} {
		_, err := load(t, map[string]string{".remit/remit.json": probe}, nil)
		_, keys, _ := strings.Cut(err.Error(), "the keys here are ")
		read, described := strings.Split(keys, ", "), slices.Sorted(maps.Keys(strictjson.Get[map[string]any](schema, path...)))
		if slices.Sort(read); !slices.Equal(read, described) {
			t.Errorf("the reader takes %v, the schema %v", read, described)
		}
	}
}
