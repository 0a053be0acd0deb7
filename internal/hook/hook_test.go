package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"remit"
	"remit/internal/journal"
	"remit/internal/strictjson"
	"remit/internal/testkit"
	"remit/internal/testkit/wire"
)

// desk is a user's machine with one session on it.
type desk struct {
	t *testing.T
	*wire.Session
	home   string
	env    map[string]string
	adjust func(*Door)
	stderr bytes.Buffer
}

func newDesk(t *testing.T, host string) *desk {
	home := t.TempDir()
	testkit.Files(t, home, map[string]string{"project/.git/HEAD": "ref: refs/heads/main\n"})
	return &desk{t: t, home: home, env: map[string]string{"HOME": home}, Session: &wire.Session{Host: host, ID: "s1", Dir: filepath.Join(home, "project")}}
}

func (k *desk) stream(args []string, stdin io.Reader) string {
	k.t.Helper()
	d := &Door{Options: remit.Options{Getenv: func(name string) string { return k.env[name] }}}
	if err := d.parse(args); err != nil {
		k.t.Fatal(err)
	}
	if k.adjust != nil {
		k.adjust(d)
	}
	var out bytes.Buffer
	if err := d.Run(stdin, &out, &k.stderr); err != nil {
		k.t.Fatal(err)
	}
	d.mu.Lock() // the watchdog may have written it
	defer d.mu.Unlock()
	if out.Len() > 0 && !json.Valid(out.Bytes()) {
		k.t.Fatalf("the answer is not one JSON value: %s", &out)
	}
	return out.String()
}

func (k *desk) send(e wire.Event) string {
	k.t.Helper()
	return k.stream(e.Args, bytes.NewReader(e.Payload))
}

// raw sends an event in the form that Claude Code and its likes use.
func (k *desk) raw(name string, fields map[string]any) string {
	k.t.Helper()
	fields["hook_event_name"], fields["session_id"], fields["cwd"] = name, k.ID, k.Dir
	return k.send(wire.Event{Args: []string{k.Host}, Payload: strictjson.Append(nil, fields)})
}

func (k *desk) shell(command string) string {
	k.t.Helper()
	return k.send(k.Call(wire.Step{Do: "shell", On: command}))
}

func (k *desk) store() journal.Store { return journal.Files(filepath.Join(k.home, ".remit")) }

func field(answer string, keys ...string) any {
	v, _ := strictjson.Parse([]byte(answer))
	return strictjson.Get[any](v, keys...)
}

var verdictWord = regexp.MustCompile(`Remit · (ASK|DENY)`)

// verdict reads an answer as the host does, and fails one that the host would
// take for something else.
func (k *desk) verdict(answer string) string {
	k.t.Helper()
	var word, reason any
	switch k.Host {
	case "gemini":
		word, reason = field(answer, "decision"), field(answer, "reason")
	case "copilot":
		word, reason = field(answer, "permissionDecision"), field(answer, "permissionDecisionReason")
	case "opencode":
		if reason = field(answer, "deny"); reason != nil {
			word = "deny"
		}
	default:
		word, reason = field(answer, "hookSpecificOutput", "permissionDecision"), field(answer, "hookSpecificOutput", "permissionDecisionReason")
	}
	if word == nil {
		return "pass"
	}
	text, _ := reason.(string)
	m := verdictWord.FindStringSubmatch(text)
	if m == nil {
		k.t.Fatalf("the answer gives no reason: %s", answer)
	}
	meant, want := strings.ToLower(m[1]), "deny"
	if k.Host == "claude-code" || k.Host == "copilot" {
		want = meant
	} else if meant == "ask" && !strings.Contains(text, "remit approve ") && !strings.Contains(text, "[error]") {
		k.t.Errorf("the host cannot ask, and the answer does not say how to approve: %s", answer)
	}
	if word != want {
		k.t.Errorf("the host is told %q, want %q: %s", word, want, answer)
	}
	return meant
}

func eachHost(t *testing.T, test func(*testing.T, *desk)) {
	for _, host := range Hosts {
		t.Run(host, func(t *testing.T) { test(t, newDesk(t, host)) })
	}
}

func rows[T any](t *testing.T, name string) (all []T) {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var row T
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	return all
}

func TestSameVerdictsThroughEveryAdapter(t *testing.T) {
	type row struct {
		wire.Step
		Prompt, Result, Want string
	}
	var first []string
	eachHost(t, func(t *testing.T, k *desk) {
		k.send(k.Start())
		for _, r := range rows[row](t, "session.jsonl") {
			if r.Prompt != "" {
				k.send(k.Prompt(r.Prompt))
				continue
			}
			answer := k.send(k.Call(r.Step))
			if got := k.verdict(answer); got != r.Want {
				t.Errorf("%s %s: got %s, want %s: %s", r.Do, r.On, got, r.Want, answer)
			} else if got == "pass" {
				k.send(k.Result(r.Step, r.Result))
			}
		}
		var grounds []string
		err := journal.Records(k.store(), k.ID, func(r journal.Record) error {
			if r.Kind == "call" && r.Verdict != "pass" {
				grounds = append(grounds, r.Layer+" "+r.Code+" "+r.Risk+" "+remit.Heat(r.State.Heat).String())
			}
			return nil
		})
		if first == nil {
			first = grounds
		}
		if err != nil || !slices.Equal(grounds, first) {
			t.Errorf("the grounds are %q (%v), and %q through %s", grounds, err, first, Hosts[0])
		}
	})
}

// The payloads were captured from the real clients, doing harmless work.
func TestCapturedEventsPassInSilence(t *testing.T) {
	eachHost(t, func(t *testing.T, k *desk) {
		for _, r := range rows[captured](t, k.Host+".jsonl") {
			if answer := k.send(r.event(k)); answer != "" {
				t.Errorf("%s: %s", r.Name, answer)
			}
		}
	})
}

func TestBadInputAsks(t *testing.T) {
	eachHost(t, func(t *testing.T, k *desk) {
		good := k.Call(wire.Step{Do: "shell", On: "ls"})
		edit := func(old, next string) string { return strings.ReplaceAll(string(good.Payload), old, next) }
		for payload, cause := range map[string]string{
			"":                          "not sound JSON",
			"ls":                        "not sound JSON",
			"[]":                        "not sound JSON",
			"null":                      "not sound JSON",
			"{}":                        "could not be checked",
			string(good.Payload[:40]):   "not sound JSON",
			string(good.Payload) + "{}": "not sound JSON",
			edit(`"command":"ls"`, `"command":"rm -rf x","command":"ls"`): "command",
			edit(`"s1"`, `"../../elsewhere"`):                             "is a path",
			edit(`"s1"`, `7`):                                             "session id",
			edit(`"ls"`, `7`):                                             "no command",
			edit(`{"command":"ls"}`, `["ls"]`):                            "not a JSON object",
			edit(`"ls"`, `"ls","a":`+strings.Repeat("[", 999)+strings.Repeat("]", 999)): "not sound JSON",
		} {
			answer := k.stream(good.Args, strings.NewReader(payload))
			if k.verdict(answer) != "ask" || !strings.Contains(answer, cause) {
				t.Errorf("%.100s\ngot %s\nwant an ask that says %q", payload, answer, cause)
			}
		}
	})
}

func TestOddButSoundInputPasses(t *testing.T) {
	eachHost(t, func(t *testing.T, k *desk) {
		good := k.Call(wire.Step{Do: "shell", On: "ls"})
		text := string(good.Payload)
		for _, payload := range []string{
			"\uFEFF" + text + "\r\n",
			`{"from_a_newer_host":{"a":[1]},` + text[1:],
			`{"cut_mid_character":"\ud83d",` + text[1:],
		} {
			if answer := k.stream(good.Args, strings.NewReader(payload)); answer != "" {
				t.Errorf("%s: %s", payload, answer)
			}
		}
		if answer := k.stream([]string{k.Host, "Teleport"}, strings.NewReader(`{"hook_event_name":"Teleport"}`)); answer != "" {
			t.Errorf("an unknown event: %s", answer)
		}
	})
}

func TestBrokenConfigIsShownAndAsks(t *testing.T) {
	eachHost(t, func(t *testing.T, k *desk) {
		testkit.Files(t, k.Dir, map[string]string{"remit.json": "{\n\"policy\": }"})
		if answer := k.send(k.Start()); !strings.Contains(answer, "remit.json:2") {
			t.Errorf("the start does not name the fault: %s", answer)
		}
		if answer := k.shell("ls"); k.verdict(answer) != "ask" || !strings.Contains(answer, "remit.json:2") {
			t.Errorf("got %s, want an ask that names the line", answer)
		}
	})
}

// stalled gives no input until the watchdog has answered.
type stalled chan struct{}

func (s stalled) Read([]byte) (int, error) {
	<-s
	return 0, io.EOF
}

func TestWatchdogAnswersOnce(t *testing.T) {
	eachHost(t, func(t *testing.T, k *desk) {
		stdin := make(stalled)
		k.adjust = func(d *Door) { d.Deadline, d.Exit = time.Millisecond, func(int) { close(stdin) } }
		if answer := k.stream(k.Call(wire.Step{Do: "shell"}).Args, stdin); k.verdict(answer) != "ask" || !strings.Contains(answer, "time-out") {
			t.Errorf("got %s, want an ask that names the time-out", answer)
		}
	})
}

func TestPanicAsks(t *testing.T) {
	k := newDesk(t, "gemini")
	k.adjust = func(d *Door) { d.Open = func(remit.Options) (Engine, error) { panic("boom") } }
	if answer := k.shell("ls"); k.verdict(answer) != "ask" {
		t.Errorf("got %s, want an ask", answer)
	}
}

func TestHandOver(t *testing.T) {
	k := newDesk(t, "claude-code")
	var handed []byte
	var failure error
	k.adjust = func(d *Door) {
		d.HandOver = func(payload []byte) ([]byte, error) {
			handed = payload
			return []byte(`{"from":"remit hook"}`), failure
		}
	}
	if k.shell("ls"); handed != nil {
		t.Error("the local judge's event was handed over")
	}
	k.env["REMIT_JUDGE"] = "llm"
	if k.send(k.Prompt("Say hello.")); handed != nil {
		t.Error("a prompt was handed over")
	}
	call := k.Call(wire.Step{Do: "shell", On: "make"})
	if answer := k.send(call); field(answer, "from") == nil || !bytes.Equal(handed, call.Payload) {
		t.Errorf("got %s after handing over %s", answer, handed)
	}
	if n, err := journal.Verify(k.store(), k.ID); n != 2 || err != nil {
		t.Errorf("the journal has %d records (%v); the call that was handed over must leave none", n, err)
	}
	failure = errors.New("remit is gone")
	if answer := k.shell("make"); k.verdict(answer) != "ask" || !strings.Contains(answer, "remit is gone") {
		t.Errorf("got %s, want an ask that names the cause", answer)
	}
}

func TestVerbosePrintsPassesOnStderr(t *testing.T) {
	k := newDesk(t, "claude-code")
	if k.shell("ls"); k.stderr.Len() > 0 {
		t.Errorf("stderr has %s", &k.stderr)
	}
	k.env["REMIT_VERBOSE"] = "1"
	if answer := k.shell("ls"); answer != "" || !strings.Contains(k.stderr.String(), "Remit · PASS") {
		t.Errorf("stdout has %q and stderr %q", answer, &k.stderr)
	}
}

func TestUnattendedClaudeCodeIsToldHowToApprove(t *testing.T) {
	for attended, want := range map[string]bool{"1": false, "0": true} {
		k := newDesk(t, "claude-code")
		k.env["CLAUDE_CODE_SESSION_ATTENDED"] = attended
		if answer := k.shell("terraform destroy"); k.verdict(answer) != "ask" || strings.Contains(answer, "remit approve") != want {
			t.Errorf("attended=%s: %s", attended, answer)
		}
	}
}

func TestProbeLeavesNoRecord(t *testing.T) {
	k := newDesk(t, "codex")
	k.ID = ProbeSession + "1"
	if answer := k.shell("remit clear"); k.verdict(answer) != "deny" {
		t.Errorf("got %s, want a denial", answer)
	}
	if _, err := os.Stat(filepath.Join(k.home, ".remit")); err == nil {
		t.Error("the probe made a home")
	}
}

func TestBareInterpreterAsksOnCodexAlone(t *testing.T) {
	for command, waits := range map[string]bool{
		"bash": true, "python3": true, "node": true, "cd /tmp && exec zsh -l": true, "env A=1 sh -s": true, "cat | sh": true,
		"python3 -i tool.py": true, "psql shop": true, "sqlite3 shop.db": true, "redis-cli": true, "mongosh": true,
		"ssh web1": true, "docker exec -it web bash": true, "bash -c 'python3 -'": true, "uv run python": true,

		"bash -c 'ls'": false, "python3 tool.py": false, "python3 -m pytest": false, "node --version": false, "python3 -V": false,
		"python3 - <<'E'\nprint(1)\nE": false, "echo 'print(1)' | python3": false, "python3 </dev/null": false, "sh build.sh": false,
		"psql shop -c 'select 1'": false, "psql -l": false, "sqlite3 shop.db .tables": false, "redis-cli ping": false,
		"ssh web1 uptime": false, `eval "$(pyenv init -)"`: false, "npm test": false,
	} {
		for host, want := range map[string]bool{"codex": waits, "claude-code": false} {
			if answer := newDesk(t, host).shell(command); strings.Contains(answer, "[unseen-input]") != want {
				t.Errorf("%s: %q: got %q, want an ask about unseen input: %t", host, command, answer, want)
			}
		}
	}
}

func FuzzDoor(f *testing.F) {
	for i, host := range Hosts {
		s := &wire.Session{Host: host, ID: "s", Dir: "/project"}
		f.Add(uint8(i), s.Call(wire.Step{Do: "shell", On: "ls"}).Payload)
	}
	f.Fuzz(func(t *testing.T, host uint8, payload []byte) {
		k := &desk{t: t, env: map[string]string{"HOME": "/home/dev"}, Session: &wire.Session{Host: Hosts[int(host)%len(Hosts)]}}
		k.adjust = func(d *Door) { d.Options.Store = &journal.Memory{} }
		answer := k.stream(k.Call(wire.Step{Do: "shell"}).Args, bytes.NewReader(payload))
		if strings.Contains(answer, "a fault in Remit itself") || field(answer, "hookSpecificOutput", "permissionDecision") == "allow" {
			t.Error(answer)
		}
	})
}

func BenchmarkResult(b *testing.B) {
	s := &wire.Session{Host: "claude-code", ID: "s", Dir: b.TempDir()}
	payload := s.Result(wire.Step{Do: "shell", On: "make"}, strings.Repeat("ok  \tshop/basket\t0.01s, as \"before\"\n", 30_000)).Payload
	b.SetBytes(int64(len(payload)))
	b.ReportAllocs()
	for b.Loop() {
		d := &Door{Host: s.Host, Options: remit.Options{Getenv: func(string) string { return "" }}}
		d.Open = func(remit.Options) (Engine, error) { return &spy{}, nil }
		if err := d.Run(bytes.NewReader(payload), io.Discard, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

// With Remit installed for the user and for an agent, each call comes twice.
func TestUsersHookDoesNotSpeakForAnAgents(t *testing.T) {
	k := newDesk(t, "claude-code")
	testkit.Files(t, k.home, map[string]string{
		".remit/agents/desk/agent.toml":    "[agent]\nname = \"desk\"\n",
		".remit/agents/desk/CONTRACT.toml": "[boundaries]\nmust_not = [\"trade price\"]\n",
	})
	k.send(k.Prompt("Email kim@example.com our prices."))
	call := k.Call(wire.Step{Do: "send_email", On: "kim@example.com", Text: "Our trade price is low."})
	if answer := k.send(call); k.verdict(answer) != "pass" {
		t.Fatalf("with no agent: %s", answer)
	}
	call.Args = append(call.Args, "--agent", "desk")
	if answer := k.send(call); k.verdict(answer) != "deny" {
		t.Errorf("the agent's contract was skipped: %q", answer)
	}
}
