package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"remit/internal/testkit"
)

// newcomer runs shell commands in a folder that holds the examples, on a clean home.
func newcomer(t *testing.T) func(command string) (out string, code int) {
	sh, home, bin := testkit.Need(t, "sh"), t.TempDir(), programs(t)
	dir := filepath.Join(home, "project")
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	return func(command string) (string, int) {
		cmd := exec.Command(sh, "-c", command)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + bin}
		out, _ := cmd.CombinedOutput()
		return string(out), cmd.ProcessState.ExitCode()
	}
}

func blocks(t *testing.T, page, kind string) (all []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range regexp.MustCompile("(?s)```"+kind+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		all = append(all, m[1])
	}
	return all
}

// TestManual runs each line of the blocks that are marked "sh run", page after
// page. The others need a service, a client or a data set.
func TestManual(t *testing.T) {
	run, ran := newcomer(t), 0
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range pages {
		for line := range strings.Lines(strings.Join(blocks(t, page, "sh run"), "")) {
			want := 0
			if strings.Contains(line, "# exit 1") {
				want = 1
			}
			if out, code := run(line); code != want {
				t.Errorf("%s: %s\texit %d: %s", page, line, code, out)
			}
			ran++
		}
	}
	if ran == 0 {
		t.Error("no example was run")
	}
}

func TestTheReadmeShowsWhatItsFirstCommandPrints(t *testing.T) {
	command := strings.Replace(blocks(t, "../README.md", "sh")[0], "go run ./cmd/remit", "remit", 1)
	if out, code := newcomer(t)(command); code != 0 || out != blocks(t, "../README.md", "text")[0] {
		t.Errorf("exit %d:\n%s", code, out)
	}
}
