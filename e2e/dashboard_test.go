package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/testkit"
)

func TestServeOpenShowsAHooksSession(t *testing.T) {
	programs, home := testkit.Programs(t), t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(programs, "remit"), args...)
		// With nothing on the path, no browser starts.
		cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + home, "PATH=" + home}
		return cmd
	}
	hook := command("hook", "claude-code")
	hook.Stdin = strings.NewReader(`{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Rename the billing module"}`)
	if out, err := hook.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	serve := command("serve", "--open", "--listen", "127.0.0.1:0")
	stdout, err := serve.StdoutPipe()
	if err == nil {
		err = serve.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = serve.Wait() })
	link := ""
	for lines := bufio.NewScanner(stdout); !strings.HasPrefix(link, "http") && lines.Scan(); {
		link = lines.Text()
	}
	page := func(client *http.Client, url string) string {
		answer, err := client.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = answer.Body.Close() }()
		body, _ := io.ReadAll(answer.Body)
		return string(body)
	}
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	first := page(browser, link)
	for strings.Contains(first, "Reading the sessions") {
		first = page(browser, link)
	}
	if !strings.Contains(first, "Rename the billing module") {
		t.Errorf("the link leads to:\n%s", first)
	}
	if second := page(&http.Client{}, link); !strings.Contains(second, "used already") {
		t.Errorf("used again, it leads to:\n%s", second)
	}
}
