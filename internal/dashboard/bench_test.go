package dashboard

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"remit/internal/contract"
	"remit/internal/journal"
	"remit/internal/operator"
	"remit/internal/server"
	"remit/internal/testkit"
)

var benchSessions = flag.Int("sessions", 10_000, "how many sessions of 100 steps BenchmarkPages makes")

// crowd writes each journal in one go, since a lock for each of a million records would take minutes.
func (w *world) crowd(sessions int) {
	for i := range sessions {
		id, memory := fmt.Sprintf("session-%05d", i), &journal.Memory{}
		at := time.Now().Add(-time.Duration(i) * time.Second)
		var last journal.Record
		for n := range 100 {
			s, err := journal.Open(memory, id)
			w.must(err)
			s.Agent, s.Host, s.Dir = []string{"front-desk", "assistant", ""}[i%3], "claude-code", fmt.Sprint("/home/dev/project-", i%50)
			s.Goal, s.Started, s.Calls = fmt.Sprintf("Mend the failing tests of package number %d and tidy its imports", i), int(at.Unix()), n+1
			last = journal.Record{
				Time: at, Kind: "call", Tool: "Bash", Summary: fmt.Sprintf("go test ./internal/package%d/... -run Case%d", i, n),
				Effects: []string{"run go test"}, Verdict: "pass", Risk: "none",
			}
			if (i+n)%211 == 0 {
				last.Verdict, last.Risk, last.Reason = "deny", "high", "it would send a file to a place that a stranger chose"
				s.Denies++
			}
			s.Strip = s.Strip[max(len(s.Strip)-39, 0):] + last.Risk[:1]
			w.must(s.Commit(&last, false))
			w.must(s.Close())
		}
		dir := filepath.Join(w.Home, "sessions", id)
		w.must(os.MkdirAll(dir, 0o700))
		file, err := os.Create(filepath.Join(dir, "journal.jsonl"))
		w.must(err)
		out := bufio.NewWriterSize(file, 64<<10)
		w.must(memory.Lines(id, func(line []byte) error { _, err := fmt.Fprintf(out, "%s\n", line); return err }))
		w.must(out.Flush())
		w.must(file.Close())
		if i%20 == 0 {
			w.must(operator.Wait(w.Store, operator.RequestFor(fmt.Sprint(i), id, last)))
			w.must(journal.Raise(w.Store, journal.Event{
				Time: at, Type: contract.ViolationEvent, Agent: "front-desk", Severity: journal.Critical, Details: map[string]any{"violated_rules": []string{"our food cost is"}},
			}))
		}
	}
}

// BenchmarkPages times whole requests over loopback, on files. The views go on
// reloading in the background, as they do while someone watches.
func BenchmarkPages(b *testing.B) {
	rules := ""
	for i := range contract.StrictEntries {
		rules += fmt.Sprintf("'the price of item %d',", i)
	}
	w := start(b, server.Options{})
	testkit.Files(b, w.Home, map[string]string{"agents/assistant/CONTRACT.toml": "[boundaries]\nmust_not = [" + rules + "]"})
	w.crowd(*benchSessions)
	admin := w.as("admin")
	want(b, admin.update(tighter), 200)
	for _, path := range []string{"/", "/audit"} {
		began := time.Now()
		want(b, admin.get(path), 200)
		answered := time.Since(began)
		w.idle()
		fmt.Printf("first %s: answered in %v, read the whole store in %v\n", path, answered.Round(time.Millisecond), time.Since(began).Round(time.Millisecond))
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	fmt.Printf("heap: %d MB\n", memory.HeapAlloc>>20)

	for _, page := range [][3]string{
		{"sessions", "/", "package number 0 "},
		{"filtered", "/?agent=assistant&verdict=deny&q=imports&skip=40", "denied"},
		{"session", "/sessions/session-00042", "Case99"},
		{"approvals", "/approvals", "wants to call"},
		{"agents", "/agents", "front-desk"},
		{"contract", "/agents/front-desk", "our food cost is"},
		{"history", "/agents/front-desk/history", "Saved by"},
		{"evidence", "/agents/front-desk/evidence", "violations stopped"},
		{"redteam", "/redteam?agent=front-desk", "Covered"},
		{"contract-100-rules", "/agents/assistant", "item 99"},
		{"redteam-100-rules", "/redteam?agent=assistant", "1–20 of 100"},
		{"audit", "/audit", "Case99"},
		{"search-none", "/audit?q=unheard-of", "Searching"},
		{"events", "/audit/events", "contract violation"},
	} {
		b.Run(page[0], func(b *testing.B) {
			want(b, w.settled(admin, page[1]), 200, page[2])
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				if a := admin.get(page[1]); a.Status != 200 {
					b.Fatal(a.Status)
				}
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
		})
	}
}
