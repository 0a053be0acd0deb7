//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"testing"

	"remit/internal/place"
	"remit/internal/testkit"
)

func spec(t testing.TB, files map[string]string) Spec {
	home := resolve(t.TempDir())
	testkit.Files(t, home, map[string]string{"p/.git/HEAD": ""})
	testkit.Files(t, home, files)
	return Spec{
		Places: place.Map{Home: home, Project: home + "/p", RemitHome: home + "/.remit"}, Dir: home + "/p",
		Getenv: func(string) string { return "" }, Scratch: t.TempDir(),
	}
}

func TestPlan(t *testing.T) {
	want := map[string]access{
		"p/main.go": writable, "p/.env.example": writable, "p/testdata/a/CONTRACT.toml": writable, "p/.git/objects/a": writable, "p/.github/workflows/ci.yml": writable,
		"p/a/b/contract.TOML": readOnly, "p/a/ddbt.json": readOnly, "p/a/.claude/settings.json": readOnly, "p/.vscode/tasks.json": readOnly, "p/gen/api.go": readOnly,
		"p/.git/config": readOnly, "p/shared.gitconfig": readOnly, "p/tools/hooks/pre-push": readOnly, "p/.git/modules/lib/x/HEAD": writable,
		"p/.git/modules/lib/x/config": readOnly, "p/nested/.git/HEAD": writable, "p/nested/.git/hooks/post-merge": readOnly,
		"p/a/.env.local": hidden, "p/build/Private/notes": hidden, "p/minting": hidden, "Tax/2026/return.pdf": hidden, "Tax/2026/notes.txt": readOnly,
		".aws/config": hidden, ".config/gh/hosts.yml": hidden, ".remit/remit.json": hidden, ".codex/auth.json": hidden, ".npmrc": readOnly,
		".claude/.credentials.json": writable, ".claude/commands/a.md": readOnly, ".claude/projects/other/a.jsonl": private, ".claude.json": private,
		"go/pkg/mod/a": layered, "notes.txt": readOnly,
	}
	files := map[string]string{}
	for name := range want {
		files[name] = ""
	}
	files["p/.git/config"], files["p/shared.gitconfig"] = "[include]\n\tpath = ../shared.gitconfig\n", "[core]\r\n\thooksPath = \"tools/hooks\"\r\n[include]\npath=shared.gitconfig\n"
	s := spec(t, files)
	home := s.Places.Home
	s.Host, s.NoRead, s.NoWrite = HostNamed("claude"), []string{"private", "~/tax/*.pdf"}, []string{"./gen"}
	s.Secrets, s.AllowRead = []string{home + "/p/minting"}, []string{home + "/.npmrc", home + "/p/minting"}
	// A link that an agent left behind must not bring its target into view.
	if err := os.Symlink(home+"/.aws/config", home+"/p/a/.mcp.json"); err != nil {
		t.Fatal(err)
	}
	b, err := Plan(s)
	if err != nil {
		t.Fatal(err)
	}
	for name, a := range want {
		if at, got := b.mounts.over(home + "/" + name); got != a {
			t.Errorf("%s has access %d by the mount at %s, want %d", name, got, at, a)
		}
	}
	for _, dir := range []string{"p/a", "p/a/b", "p/.git", "p/.git/modules/lib", "p/build"} {
		if _, pinned := b.mounts[home+"/"+dir]; !pinned {
			t.Errorf("%s can be renamed", dir)
		}
	}
	if notices, err := b.Close(); err != nil || notices != nil || exists(home+"/p/.codex") || !exists(home+"/p/.github") {
		t.Errorf("Close gave %q and %v, or removed the wrong folders", notices, err)
	}
}

func BenchmarkPlan(b *testing.B) {
	files := map[string]string{}
	for i := range 20000 {
		files[fmt.Sprintf("p/src/%d/%d/file%d.go", i/200, i/10, i)] = ""
	}
	s := spec(b, files)
	s.NoRead = []string{"~/.ssh/*", "~/.aws/*", "**/.env", "**/.env.*", "**/credentials", "**/*.pem"}
	for b.Loop() {
		s.Scratch = b.TempDir()
		box, err := Plan(s)
		if err != nil {
			b.Fatal(err)
		}
		_, _ = box.Close()
	}
}
