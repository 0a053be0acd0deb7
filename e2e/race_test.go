package e2e

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"remit/internal/journal"
	"remit/internal/testkit"
	"remit/internal/testkit/rig"
	"remit/internal/testkit/wire"
)

func TestHooksAtOnceSomeKilled(t *testing.T) {
	const hooks, rounds, quota = 16, 12, 50
	w := rig.Bare(t, programs(t))
	testkit.Files(t, w.Home, map[string]string{".remit/remit.json": `{"policy": {"quotas": {"Bash": ` + strconv.Itoa(quota) + `}}}`})
	s := &wire.Session{Host: "claude-code", ID: "busy", Dir: w.Project}
	var mu sync.Mutex
	answered := map[string]string{} // the answers of the hooks that ended by themselves
	for round := range rounds {
		var wg sync.WaitGroup
		for i := range hooks {
			command := "echo " + strconv.Itoa(round*hooks+i)
			var out bytes.Buffer
			cmd := exec.Command(filepath.Join(w.Bin, "remit-hook"), s.Host)
			cmd.Env, cmd.Stdin, cmd.Stdout = w.Env, bytes.NewReader(s.Call(wire.Step{Do: "shell", On: command}).Payload), &out
			wg.Go(func() {
				if cmd.Start() == nil && i%4 == 0 {
					time.Sleep(rand.N(4 * time.Millisecond))
					_ = cmd.Process.Kill()
				}
				if cmd.Wait() == nil {
					mu.Lock()
					defer mu.Unlock()
					answered[command] = out.String()
				}
			})
		}
		wg.Wait()
	}
	if len(answered) < rounds*hooks*3/4 {
		t.Fatalf("only %d hooks answered", len(answered))
	}

	passed := 0
	for _, r := range records(t, w, "call") {
		if r.Verdict == "pass" {
			passed++
		}
		if answer, ok := answered[r.Summary]; r.Code == "error" || ok && (answer == "") != (r.Verdict == "pass") {
			t.Errorf("%s is recorded as %s (%s), and was answered %q", r.Summary, r.Verdict, r.Reason, answer)
		}
		delete(answered, r.Summary)
	}
	if _, err := journal.Verify(store(w), s.ID); err != nil || passed != quota || len(answered) > 0 {
		t.Errorf("the chain: %v; %d calls passed of a quota of %d; answered but not recorded: %v", err, passed, quota, answered)
	}
}
