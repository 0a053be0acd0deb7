package fork

import (
	"os"
	"slices"
	"testing"

	"remit/internal/testkit"
)

func TestPromote(t *testing.T) {
	root := t.TempDir()
	branch, dir := root+"/branch", root+"/agents/a"
	files := map[string]string{}
	for _, name := range []string{
		"notes.md", "docs/CLAUDE.md", "contract.toml", "SOUL.md", "MEMORY.md", ".codex/hooks.json", "remit.json", ".env",
		"docs/.claude/settings.json", "docs/.mcp.json", "docs/CONTRACT.toml", ".ssh/id_ed25519", "here/agent.toml", "trap",
	} {
		files[name] = "new"
	}
	testkit.Files(t, branch, files)
	testkit.Files(t, dir, map[string]string{"notes.md": "old", "kept.md": "old", "SOUL.md": "old", "agent.toml": "old"})
	for link, target := range map[string]string{
		branch + "/docs/inside": branch + "/notes.md", branch + "/outside": root, branch + "/soul": "SOUL.md",
		dir + "/here": ".", dir + "/trap": "SOUL.md",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	for _, dryRun := range []bool{true, false} {
		report, err := Promote(branch, dir, dryRun)
		if want := []string{"docs/CLAUDE.md", "docs/inside", "notes.md", "trap"}; err != nil || !slices.Equal(report.Copied, want) {
			t.Fatalf("got %+v, %v", report, err)
		}
		if _, err := os.Stat(dir + "/docs"); (err != nil) != dryRun {
			t.Errorf("dry run %v: %v", dryRun, err)
		}
	}
	if err := os.RemoveAll(branch); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"notes.md": "new", "docs/inside": "new", "kept.md": "old", "SOUL.md": "old", "agent.toml": "old"} {
		if got, _ := os.ReadFile(dir + "/" + name); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if _, err := Promote(root, dir, false); err == nil {
		t.Error("a folder above the agent's was promoted into it")
	}
}
