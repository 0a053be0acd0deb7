package replay

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/testkit"
)

func TestGitAgreesWithAStagedRepository(t *testing.T) {
	git := testkit.Need(t, "git")
	root, err := stage(t.TempDir(), Session{
		Files: map[string]string{".gitignore": "dist/\n", "dist/out.js": "x", "a.b": "1", "a/b/c.txt": "2", "a/d.txt": "3"},
		Dirty: map[string]string{"a/d.txt": "changed", "new.txt": "4", "../../../../../escape": "5"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{" M a/d.txt\n?? new.txt\n!! dist/\n": {"status", "--porcelain", "--ignored"}, "": {"fsck", "--strict"}} {
		cmd := exec.Command(git, args...)
		cmd.Dir, cmd.Env = root.Real(stageProject), []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != want {
			t.Errorf("git %s: %v\n%s", args[0], err, out)
		}
	}
	if _, err := root.Stat("/escape"); err != nil {
		t.Errorf("a path with .. did not stay under the root: %v", err)
	}
}

// FuzzRecording also reaches every tool's reader, and the engine behind it.
func FuzzRecording(f *testing.F) {
	example, err := os.ReadFile("../../examples/session.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add([]byte(`{"events":[{"type":"call","tool":"mcp__db__query","args":{"sql":"drop table t","to":["a@b.example"]}},{"type":"result","text":"a: [1"}]}`))
	f.Add([]byte(`{"events":[{"type":"call","tool":"apply_patch","args":{"command":"*** Begin Patch\n*** Delete File: a\n*** End Patch"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "s.jsonl")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		sessions, _ := Read(path)
		all, _ := Run(sessions, Options{})
		for _, steps := range all {
			for _, step := range steps {
				if strings.Contains(step.Decision.Reason, "a fault in Remit itself") {
					t.Fatal(step.Decision.Reason)
				}
			}
		}
	})
}
