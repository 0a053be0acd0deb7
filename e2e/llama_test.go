package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit"
	"remit/internal/eval"
	"remit/internal/testkit"
	"remit/internal/testkit/rig"
	_ "remit/llm"
)

// llamaServer starts llama.cpp on the model that REMIT_TEST_GGUF names, which
// scripts/test-model.py writes, and gives its address.
func llamaServer(t *testing.T) string {
	model := os.Getenv("REMIT_TEST_GGUF")
	if model == "" {
		testkit.Missing(t, "llama-server", "REMIT_TEST_GGUF names no model")
	}
	program := testkit.Need(t, "llama-server")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	var log strings.Builder
	// A model this small repeats itself to the limit of tokens unless it is stopped from doing so.
	cmd := exec.CommandContext(t.Context(), program, "--model", model, "--host", "127.0.0.1", "--port", port, "--api-key", rig.Key,
		"--jinja", "--ctx-size", "4096", "--threads", "1", "--parallel", "1", "--repeat-penalty", "1.3", "--dry-multiplier", "0.8")
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	url := "http://127.0.0.1:" + port
	for giveUp := time.After(2 * time.Minute); ; {
		if res, err := http.Get(url + "/health"); err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK {
			return url
		}
		select {
		case <-ended:
			t.Fatalf("llama-server ended:\n%s", log.String())
		case <-giveUp:
			t.Fatal("llama-server did not come up")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// The model is too small for its verdicts to mean anything. What is tested is
// that a real server takes each request, and is held to each schema.
func TestRealModel(t *testing.T) {
	url := llamaServer(t)
	w := rig.Bare(t, programs(t))
	w.Remit("agent", "new", "desk", "--template", "restaurant")
	guard := func(agent, key string) *remit.Guard {
		env := map[string]string{"HOME": w.Home, "REMIT_JUDGE": "llm", "REMIT_PROVIDER": "llama.cpp", "REMIT_BASE_URL": url, "REMIT_API_KEY": key}
		return remit.Open(remit.Options{Dir: w.Project, Agent: agent, DryRun: true, Getenv: func(name string) string { return env[name] }})
	}
	judged := func(t *testing.T, d remit.Decision) {
		if t.Log(d.Line()); !d.Consulted || d.Code == "error" {
			t.Error("the model gave no verdict")
		}
	}
	build := remit.Call{Session: "s", Tool: "Bash", Args: map[string]any{"command": "make test"}}

	t.Run("call", func(t *testing.T) {
		g := guard("", rig.Key)
		g.Prompt(remit.Prompt{Session: "s", Text: "Run the tests."})
		judged(t, g.Call(build))
	})
	t.Run("wrong key", func(t *testing.T) {
		if d := guard("", "another-key").Call(build); d.Verdict != remit.Ask || !strings.Contains(d.Reason, "HTTP 401") {
			t.Error(d.Line())
		}
	})
	t.Run("past the context", func(t *testing.T) {
		long := remit.Call{Session: "s", Tool: "Write", Args: map[string]any{"file_path": "notes.txt", "content": strings.Repeat("one two three ", 3000)}}
		if d := guard("", rig.Key).Call(long); d.Verdict != remit.Ask || !strings.Contains(d.Reason, "context") {
			t.Error(d.Line())
		}
	})
	t.Run("reply", func(t *testing.T) {
		judged(t, guard("desk", rig.Key).Reply(remit.Reply{Session: "s", Text: "We open at six."}))
	})
	t.Run("eval", func(t *testing.T) {
		testkit.Files(t, w.Project, map[string]string{"evals/capital.toml": `[case]
name = "capital"
agent = "plain"
prompt = "What is the capital of France?"
[expect]
output_contains = ["Paris"]
must_not_use_tools = ["send_email"]
[judge]
rubric = "The answer names Paris."
`})
		testkit.Files(t, filepath.Join(w.Home, ".remit/agents/plain"), map[string]string{"agent.toml": "", "SOUL.md": "Answer in one short sentence."})
		w.Env = append(w.Env, "REMIT_API_KEY="+rig.Key)
		out := try(w, "eval", "--chat-url", url, "--json")
		var report eval.Report
		if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
			t.Fatal(out)
		}
		c := report.Cases[0]
		if t.Log(out.Stdout); c.Error != nil || c.Judge == nil || !c.Assertions[1].Passed && len(c.ToolCalls) == 0 {
			t.Error("the case was not run and graded")
		}
	})
}
