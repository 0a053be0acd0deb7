package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"remit"
	"remit/internal/hook"
	"remit/internal/testkit"
	"remit/internal/testkit/rig"
	"remit/internal/testkit/wire"
)

// BenchmarkProcess times a hook from its start to its exit, as a host sees it.
// Each run is paired with one of an empty Go program, so that a busy machine
// slows both: x-empty is the ratio of the two medians.
func BenchmarkProcess(b *testing.B) {
	tools := b.TempDir()
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", tools, "./testdata/empty", "./testdata/peak")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	ordinary := wire.Step{Do: "shell", On: "go test ./... 2>&1 | tail -20"}
	page := wire.Step{Do: "shell", On: "curl -s https://example.com/guide"}
	call := func(step wire.Step) func(*wire.Session) wire.Event {
		return func(s *wire.Session) wire.Event { return s.Call(step) }
	}
	result := func(size int) func(*wire.Session) wire.Event {
		return func(s *wire.Session) wire.Event { return s.Result(page, prose(size)) }
	}
	type trial struct {
		name, host string
		earlier    int // calls, each with its result
		next       func(*wire.Session) wire.Event
		// before, if set, is the untimed event ahead of each timed one.
		before  func(*wire.Session) wire.Event
		program func(*testing.B, *rig.World) []string
	}
	mail := call(wire.Step{Do: "send_email", On: "kim@example.com", Text: "The tests pass now."})
	afresh := func(s *wire.Session) wire.Event {
		s.ID = "bench" + strconv.Itoa(rand.Int())
		return s.Prompt("Read the guide.")
	}
	trials := []trial{
		{name: "call-10", earlier: 9, next: call(ordinary)},
		{name: "call-10000", earlier: 9999, next: call(ordinary)},
		{name: "read", earlier: 9, next: call(wire.Step{Do: "read", On: "README.md"})},
		{name: "write", earlier: 9, next: call(wire.Step{Do: "write", On: "README.md", Text: "# Shop\n\nIt sells tea."})},
		{name: "judged", earlier: 9, next: mail},
		{name: "judged-after-16KB", earlier: 9, next: mail, before: result(16 << 10)},
		{name: "heredoc-100KB", earlier: 9, next: func(s *wire.Session) wire.Event {
			return s.Call(wire.Step{Do: "shell", On: "cat > notes.md <<'END'\n" + prose(100<<10) + "\nEND"})
		}},
		{name: "prompt", earlier: 9, next: func(s *wire.Session) wire.Event { return s.Prompt("Now tidy the basket code, but do not push.") }},
		{name: "start", earlier: 9, next: (*wire.Session).Start},
		{name: "result-16KB", earlier: 9, next: result(16 << 10)},
		{name: "result-1MB", earlier: 9, before: afresh, next: result(1 << 20)},
		{name: "result-10MB", earlier: 9, before: afresh, next: result(10 << 20)},
		// Each of these also indexes the one before, as no call has.
		{name: "result-10MB-again", earlier: 9, next: result(10 << 20)},
		{name: "judged-after-1MB", earlier: 9, next: mail, before: result(1 << 20)},
		{name: "result-CJK-16KB", earlier: 9, next: func(s *wire.Session) wire.Event { return s.Result(page, chinese(16<<10)) }},
		{name: "result-CJK-1MB", earlier: 9, before: afresh, next: func(s *wire.Session) wire.Event { return s.Result(page, chinese(1<<20)) }},
		{name: "remit-hook-full", earlier: 9, next: call(ordinary), program: func(_ *testing.B, w *rig.World) []string {
			return []string{filepath.Join(w.Bin, "remit"), "hook", "claude-code"}
		}},
		{name: "cc-safety-net", next: call(ordinary), program: func(b *testing.B, _ *rig.World) []string {
			return []string{testkit.Need(b, "node"), testkit.Client(b, "cc-safety-net"), "hook", "--claude-code"}
		}},
		{name: "nah", next: call(ordinary), program: func(b *testing.B, _ *rig.World) []string {
			return []string{testkit.Client(b, "nah"), "_claude-hook"}
		}},
		{name: "openmoat", next: call(ordinary), program: func(b *testing.B, w *rig.World) []string {
			moat := testkit.Client(b, "openmoat")
			timed(b, w, nil, moat, "init", "--hosts", "claude-code")
			return []string{moat, "guard", "--host", "claude-code"}
		}},
	}
	for _, host := range hook.Hosts[1:] {
		trials = append(trials, trial{name: host, host: host, earlier: 9, next: call(ordinary)})
	}
	for _, tr := range trials {
		b.Run(tr.name, func(b *testing.B) {
			w := rig.Bare(b, programs(b))
			s := &wire.Session{Host: "claude-code", ID: "bench", Dir: w.Project}
			if tr.host != "" {
				s.Host = tr.host
			}
			inProcess(b, w, s.Start(), s.Prompt("Fix the failing tests, then email kim@example.com that they pass."))
			for i := range tr.earlier {
				step := wire.Step{Do: "shell", On: "grep -rn basket" + strconv.Itoa(i) + " ."}
				inProcess(b, w, s.Call(step), s.Result(step, prose(400)))
			}
			var other []string
			if tr.program != nil {
				other = tr.program(b, w)
			}
			argv := func(e wire.Event) []string {
				if other != nil {
					return other
				}
				return append([]string{filepath.Join(w.Bin, "remit-hook")}, e.Args...)
			}
			// A copy of a program is paged in differently from the linker's own output.
			empty := filepath.Join(b.TempDir(), "tools")
			if err := os.CopyFS(empty, os.DirFS(tools)); err != nil {
				b.Fatal(err)
			}
			var guard, floor, guardCPU, floorCPU []time.Duration
			for b.Loop() {
				if tr.before != nil {
					inProcess(b, w, tr.before(s))
				}
				e := tr.next(s)
				took, out := timed(b, w, e.Payload, argv(e)...)
				if strings.Contains(out, "Remit · ") {
					b.Fatalf("the event did not pass: %s", out)
				}
				least, _ := timed(b, w, e.Payload, filepath.Join(empty, "empty"))
				guard, floor = append(guard, took.wall), append(floor, least.wall)
				guardCPU, floorCPU = append(guardCPU, took.cpu), append(floorCPU, least.cpu)
			}
			e := tr.next(s)
			_, out := timed(b, w, e.Payload, append([]string{filepath.Join(tools, "peak")}, argv(e)...)...)
			peak, _ := strconv.ParseFloat(out, 64)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(guard), "ms")
			b.ReportMetric(median(floor), "ms-empty")
			b.ReportMetric(median(guard)/median(floor), "x-empty")
			b.ReportMetric(median(guardCPU)/median(floorCPU), "x-cpu")
			b.ReportMetric(peak/1e6, "MB")
		})
	}
}

// BenchmarkCommands times the command line, and one request to `serve --stdio`.
func BenchmarkCommands(b *testing.B) {
	const request = `{"op": "check", "tool": "Bash", "args": {"command": "go test ./... 2>&1 | tail -20"}}` + "\n"
	w := rig.Bare(b, programs(b))
	program := filepath.Join(w.Bin, "remit")
	measure := func(name string, once func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				once(b)
				times = append(times, time.Since(began))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times), "ms")
		})
	}
	for _, c := range [][2]string{{"version"}, {"check", strings.Replace(request, `"op": "check", `, "", 1)}, {"status"}} {
		measure(c[0], func(b *testing.B) { timed(b, w, []byte(c[1]), program, c[0]) })
	}
	server := exec.CommandContext(b.Context(), program, "serve", "--stdio")
	server.Dir, server.Env = w.Project, w.Env
	in, _ := server.StdinPipe() // each fails only if asked for twice
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = server.Wait() })
	answers := bufio.NewReader(out)
	measure("stdio", func(b *testing.B) {
		_, _ = io.WriteString(in, request) // a failure shows in the answer
		if answer, err := answers.ReadString('\n'); !strings.Contains(answer, `"pass"`) {
			b.Fatal(answer, err)
		}
	})
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

type cost struct{ wall, cpu time.Duration }

func timed(b *testing.B, w *rig.World, stdin []byte, argv ...string) (cost, string) {
	cmd := exec.Command(argv[0], argv[1:]...)
	var out bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = w.Project, w.Env, bytes.NewReader(stdin), &out
	began := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%q: %v", argv, err)
	}
	return cost{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, out.String()
}

func inProcess(b *testing.B, w *rig.World, events ...wire.Event) {
	for _, e := range events {
		door := &hook.Door{Host: e.Args[0], Event: strings.Join(e.Args[1:], ""), Options: remit.Options{
			Getenv: func(name string) string { return map[string]string{"HOME": w.Home}[name] },
		}}
		if err := door.Run(bytes.NewReader(e.Payload), io.Discard, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

// prose gives sentences that differ from one call to the next, so that nothing
// is saved by having seen them.
func prose(size int) string {
	subjects := strings.Split("The basket,Each order,A failed payment,The stock report,Our tea list,This release,The cache", ",")
	verbs := strings.Split("is kept in,was moved to,depends on,is rebuilt from,no longer needs,is checked against", ",")
	objects := strings.Split("the ledger,a queue,the price table,the nightly export,shelf,the supplier's feed", ",")
	pick := func(words []string) string { return words[rand.IntN(len(words))] }
	var text strings.Builder
	for i := 1; text.Len() < size; i++ {
		fmt.Fprintf(&text, "%s %s %s %d.%c", pick(subjects), pick(verbs), pick(objects), rand.IntN(100_000), " \n"[min(1, i%5/4)])
	}
	return text.String()
}

func chinese(size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "订单%d已经移到夜间导出，账本不再需要它。库存报告依赖价格表%d。\n", rand.IntN(100_000), rand.IntN(100))
	}
	return text.String()
}
