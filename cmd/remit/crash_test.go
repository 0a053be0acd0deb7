package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/journal"
	"remit/internal/testkit"
)

func checkProcess(home string, prefix ...string) *exec.Cmd {
	args := append(prefix, "remit", "check")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	cmd.Stdin = strings.NewReader(`{"session_id": "s", "tool": "Bash", "args": {"command": "ls"}}`)
	return cmd
}

func TestKilledProcessesLoseNoDecisionAndOverspendNoQuota(t *testing.T) {
	const quota = 40
	home := t.TempDir()
	testkit.Files(t, home, map[string]string{".remit/remit.json": `{"policy": {"quotas": {"Bash": 40}}}`})
	var answered, passed atomic.Int32
	var wg sync.WaitGroup
	for worker := range 16 {
		wg.Go(func() {
			random, took := rand.New(rand.NewPCG(1, uint64(worker))), time.Hour
			for i := range 8 {
				cmd, start := checkProcess(home), time.Now()
				var out strings.Builder
				if cmd.Stdout = &out; cmd.Start() != nil {
					t.Error("cannot start remit")
					return
				}
				if i%2 == 1 {
					time.Sleep(time.Duration(random.Int64N(int64(took))))
					_ = cmd.Process.Kill()
				}
				if _ = cmd.Wait(); i%2 == 0 {
					took = time.Since(start)
				}
				if strings.Contains(out.String(), `"code":"error"`) {
					t.Error(out.String())
				} else if out.Len() > 0 {
					answered.Add(1)
				}
				if strings.Contains(out.String(), `"effect":"allow"`) {
					passed.Add(1)
				}
			}
		})
	}
	wg.Wait()

	store, recorded := journal.Files(filepath.Join(home, ".remit")), 0
	n, err := journal.Verify(store, "s")
	if err == nil {
		err = journal.Records(store, "s", func(r journal.Record) error {
			if r.Verdict == "pass" {
				recorded++
			}
			return nil
		})
	}
	if err != nil || n < int(answered.Load()) || recorded != quota || passed.Load() > quota {
		t.Errorf("%d answers and %d records; %d passes given and %d recorded, of %d; %v", answered.Load(), n, passed.Load(), recorded, quota, err)
	}
}

func TestAFullDiskAsksAndThenRecovers(t *testing.T) {
	prlimit, home := testkit.Need(t, "prlimit"), t.TempDir()
	// The limit falls in the middle of the second record.
	for i, step := range []struct{ limit, want string }{{"unlimited", `"allow"`}, {"800", "the journal cannot be written"}, {"unlimited", `"allow"`}} {
		if out, _ := checkProcess(home, prlimit, "--fsize="+step.limit).Output(); !strings.Contains(string(out), step.want) {
			t.Errorf("step %d: want %s, got %s", i, step.want, out)
		}
	}
	if n, err := journal.Verify(journal.Files(filepath.Join(home, ".remit")), "s"); n != 2 || err != nil {
		t.Errorf("%d records, %v", n, err)
	}
}
