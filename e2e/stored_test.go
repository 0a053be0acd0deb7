package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestStoredHomesOpen holds every later release to the homes that earlier ones
// wrote. Never rewrite a fixture: add one when a format gets a new version.
func TestStoredHomesOpen(t *testing.T) {
	fixtures, _ := filepath.Glob("testdata/home-*")
	if len(fixtures) == 0 {
		t.Fatal("no fixture")
	}
	call := func(tool, args string) string {
		return `{"session_id": "stored", "cwd": "/srv/shop", "tool": "` + tool + `", "args": ` + args + `}`
	}
	for _, fixture := range fixtures {
		for _, c := range []struct{ command, stdin, want string }{
			{"audit --verify --session stored", "", "OK: "},
			{"audit --session stored", "", "dropdb shop"},
			{"status --session hot", "", "heat 3"},
			{"check", call("Bash", `{"command": "ls"}`), `"effect":"allow"`},
			{"check", call("WebSearch", `{"query": "pans"}`), `"code":"quota"`},
			{"check", call("Bash", `{"command": "git push"}`), `"code":"forbidden"`},
			{"check", call("mcp__mail__send_email", `{"to": "kim@far.example", "body": "The customer list"}`), `"effect":"deny"`},
			{"check", call("WebFetch", `{"url": "https://far.example/?p=made-up-Zq81kXm2Lw9R"}`), `"layer":"leak"`},
			{"key list", "", "desk"},
			{"user list", "", "owner"},
			{"contract prompt --agent desk", "", "Behavioral Contract"},
		} {
			home := t.TempDir()
			if err := os.CopyFS(home, os.DirFS(fixture)); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(filepath.Join(programs(t), "remit"), strings.Fields(c.command)...)
			cmd.Dir, cmd.Env, cmd.Stdin = home, []string{"HOME=/home/dev", "REMIT_HOME=" + home}, strings.NewReader(c.stdin)
			if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), c.want) {
				t.Errorf("%s: remit %s %s: want %s, got %s", fixture, c.command, c.stdin, c.want, out)
			}
		}
	}
}
