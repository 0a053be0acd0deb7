package fleet

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/journal"
	"remit/internal/pgstore/pgtest"
	"remit/internal/server/servertest"
	"remit/internal/strictjson"
	"remit/internal/testkit"
)

// work is a coding agent's ordinary calls.
var work = []struct {
	tool string
	args object
}{
	{"Read", object{"file_path": "/home/ann/app/cart.go"}},
	{"Bash", object{"command": "go test ./... 2>&1 | tail -20"}},
	{"Edit", object{"file_path": "/home/ann/app/cart.go", "old_string": "total := 0", "new_string": "total := shipping"}},
	{"Grep", object{"pattern": "shipping", "path": "/home/ann/app"}},
	{"Bash", object{"command": "git status --short && git diff --stat"}},
	{"mcp__tracker__get_issue", object{"id": "142"}},
}

func encode(v object) string { return string(strictjson.Append(nil, v)) }

// target is a server, with the load coming from this process.
type target struct{ agent, viewer servertest.Client }

func newTarget(b *testing.B, database bool, args ...string) target {
	var store journal.Store
	if args = append(args, "--rate", "1000000"); database {
		url := pgtest.Start(b).Database(b)
		store, args = connect(b, url), append(args, "--database", url)
	}
	r := launch(b, filepath.Join(testkit.Programs(b), "remit"), policy, args...)
	if !database {
		store = journal.Files(r.home)
	}
	return target{servertest.Client{URL: r.URL, Key: servertest.Key(b, store, "shop")}, servertest.Client{URL: r.URL, Key: servertest.Key(b, store, "viewer")}}
}

func (t target) metric(name string) float64 {
	_, rest, _ := strings.Cut(t.viewer.Do("GET /metrics", "").Body, "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseFloat(value, 64)
	return n
}

// cpu reports the server's own processor time, which other work on the machine
// disturbs less than it does the clock.
func (t target) cpu(b *testing.B) (report func()) {
	const name = "process_cpu_seconds_total"
	before := t.metric(name)
	return func() { b.ReportMetric((t.metric(name)-before)*1e6/float64(b.N), "server-cpu-µs/op") }
}

func (t target) goal(session string) {
	t.agent.Do("POST /v1/prompt", encode(object{"session_id": session, "cwd": "/home/ann/app", "text": "Fix issue 142: the cart's total leaves out shipping."}))
}

func (t target) call(b *testing.B, session string, n int) {
	c := work[n%len(work)]
	if a := t.agent.Do("POST /v1/call", encode(object{"session_id": session, "cwd": "/home/ann/app", "tool": c.tool, "args": c.args})); !strings.Contains(a.Body, `"verdict":"pass"`) {
		b.Errorf("got %d %s", a.Status, a.Body)
	}
}

const workers = 32

func spread(total int, do func(worker, n int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for n := int(next.Add(1)); n <= total; n = int(next.Add(1)) {
				do(worker, n)
			}
		})
	}
	wg.Wait()
}

func BenchmarkDecisions(b *testing.B) {
	for _, store := range []string{"files", "postgres"} {
		b.Run(store, func(b *testing.B) {
			t := newTarget(b, store == "postgres")
			for worker := range workers {
				t.goal(strconv.Itoa(worker))
			}
			b.Run("32 sessions", func(b *testing.B) {
				defer t.cpu(b)()
				spread(b.N, func(worker, n int) { t.call(b, strconv.Itoa(worker), n) })
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
			})
			b.Run("one session", func(b *testing.B) {
				spread(b.N, func(_, n int) { t.call(b, "0", n) })
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
			})
		})
	}
}

// race times each of some tasks in turn, again and again, and gives their medians in µs.
func race(b *testing.B, tasks ...func(n int)) (medians []float64) {
	times := make([][]time.Duration, len(tasks))
	for n := 0; b.Loop(); n++ {
		for i, task := range tasks {
			began := time.Now()
			task(n)
			times[i] = append(times[i], time.Since(began))
		}
	}
	for _, all := range times {
		slices.Sort(all)
		medians = append(medians, float64(all[len(all)/2].Microseconds()))
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

func BenchmarkHTTPHook(b *testing.B) {
	t, nothing := newTarget(b, false), testkit.Need(b, "true")
	t.goal("s")
	medians := race(b, func(n int) {
		c := work[n%len(work)]
		event := object{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/home/ann/app", "tool_name": c.tool, "tool_input": c.args}
		if a := t.agent.Do("POST /v1/hooks/claude-code", encode(event)); a.Body != "{}" {
			b.Fatal(a.Body)
		}
	}, func(int) {
		if err := exec.Command(nothing).Run(); err != nil {
			b.Fatal(err)
		}
	})
	b.ReportMetric(medians[0], "hook-µs")
	b.ReportMetric(medians[1], "start-true-µs")
}

// BenchmarkGateway sends 2 KB (a system prompt and a stranger's new message) and
// gets 2 KB back, to which a contract's rules apply.
func BenchmarkGateway(b *testing.B) {
	prose := func(size int) string {
		const text = "The parcel left our depot on Monday and should reach you within three working days. Returns are free for a month, if the tags are still on. "
		return strings.Repeat(text, size/len(text)+1)[:size]
	}
	whole := encode(object{"id": "c", "choices": []any{object{"index": 0, "finish_reason": "stop", "message": object{"role": "assistant", "content": prose(2000)}}}})
	stream := strings.Repeat("data: "+encode(object{"id": "c", "choices": []any{object{"index": 0, "delta": object{"content": prose(100)}}}})+"\n\n", 20) + "data: [DONE]\n\n"
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"stream":true`) {
			_, _ = io.WriteString(w, stream)
		} else {
			_, _ = io.WriteString(w, whole)
		}
	}))
	defer upstream.Close()
	t, direct := newTarget(b, false, "--upstream", upstream.URL), servertest.Client{URL: upstream.URL}
	earlier := map[string]int{"history=40KB": 10, "history=400KB": 100} // exchanges
	for _, way := range []string{"whole", "stream", "new conversation", "history=40KB", "history=400KB"} {
		b.Run(way, func(b *testing.B) {
			history := []any{object{"role": "system", "content": prose(1500)}}
			for i := range earlier[way] {
				history = append(history, object{"role": "user", "content": fmt.Sprintf("Note %d. %s", i, prose(2000))}, object{"role": "assistant", "content": prose(2000)})
			}
			ask := func(c servertest.Client, path string) func(int) {
				return func(n int) {
					var session []string
					if way != "new conversation" {
						session = []string{"X-Remit-Session", fmt.Sprint(way, n/20)}
					}
					a := c.Do("POST "+path, encode(object{"model": "m", "stream": way == "stream", "messages": append(slices.Clip(history),
						object{"role": "user", "content": fmt.Sprintf("About order %d. %s", n, prose(480))},
					)}), session...)
					if a.Body != whole && a.Body != stream {
						b.Fatal(a.Body)
					}
				}
			}
			defer t.cpu(b)()
			medians := race(b, ask(t.agent, "/agents/shop/v1/chat/completions"), ask(direct, "/v1/chat/completions"))
			b.ReportMetric(medians[0]-medians[1], "added-µs")
			b.ReportMetric(medians[1], "direct-µs")
		})
	}
}

// BenchmarkSessions is meant for -benchtime 100000x.
func BenchmarkSessions(b *testing.B) {
	t, done := newTarget(b, false), 0
	for _, tenths := range []int{1, 5, 10} {
		spread(b.N*tenths/10-done, func(_, n int) { t.call(b, strconv.Itoa(done+n), n) })
		done = b.N * tenths / 10
		b.ReportMetric(t.metric("process_resident_memory_bytes")/(1<<20), fmt.Sprintf("MiB-at-%d%%", 10*tenths))
	}
	b.ReportMetric(0, "ns/op")
}
