package hook

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"remit"
	"remit/internal/disk"
	"remit/internal/host"
	"remit/internal/strictjson"
	"remit/internal/testkit"
	"remit/internal/testkit/wire"
)

// captured is a payload that a real client sent. Its name starts with its event's.
type captured struct {
	Name    string
	Payload json.RawMessage
}

func (c captured) event(k *desk) wire.Event {
	name, _, _ := strings.Cut(c.Name, "-")
	payload := strings.ReplaceAll(string(c.Payload), "/home/dev", filepath.ToSlash(k.home))
	if k.Host == "opencode" {
		payload = fmt.Sprintf(`{"servers":["notes"],"cwd":%q,%s`, k.Dir, payload[1:])
	}
	return wire.Event{Args: []string{k.Host, name}, Payload: []byte(payload)}
}

// spy is an engine that notes what it is told.
type spy struct {
	Engine
	told []string
}

func (s *spy) note(format string, args ...any) remit.Decision {
	s.told = append(s.told, fmt.Sprintf(format, args...))
	return remit.Decision{}
}

func (s *spy) Start(e remit.Start) remit.Decision {
	return s.note("start parent=%.4s forked=%t", e.Parent, e.Forked)
}

func (s *spy) Prompt(p remit.Prompt) remit.Decision {
	return s.note("%s: %s", [...]string{"user", "stranger", "machine"}[p.Author], p.Text)
}

func (s *spy) Call(c remit.Call) remit.Decision {
	return s.note("call in %.4s: %s %s", c.Session, c.Tool, strictjson.Append(nil, c.Args))
}

func (s *spy) Result(r remit.Result) remit.Decision {
	return s.note("result of %s failed=%t: %s", r.Tool, r.Failed, r.Text)
}

func (s *spy) Reply(r remit.Reply) remit.Decision { return s.note("reply: %s", r.Text) }

func (s *spy) ChecksReplies(string) bool { return true }

// told gives what the engine hears while send runs.
func (k *desk) told(send func()) string {
	s, before := &spy{}, k.adjust
	defer func() { k.adjust = before }()
	k.adjust = func(d *Door) {
		if d.Open = func(remit.Options) (Engine, error) { return s, nil }; before != nil {
			before(d)
		}
	}
	send()
	return strings.ReplaceAll(strings.Join(s.told, " | "), filepath.ToSlash(k.home), "~")
}

func TestCapturedEventsAreTranslated(t *testing.T) {
	const write = `Write {"content":"one\n","file_path":"~/project/new.txt"}`
	want := map[string]map[string]string{
		"claude-code": {
			"SessionStart-fork":                      "start parent= forked=true",
			"UserPromptSubmit-none-tasknotification": "machine: <task-notification>…",
			"PostToolUse-Read":                       "result of Read failed=false: alpha\nbeta\n",
			"PostToolUse-Edit":                       "result of Edit failed=false: ",
			"PostToolUse-Agent":                      "result of Agent failed=false: Subagent report.",
			"PostToolUse-mcp__notes__lookup":         "result of mcp__notes__lookup failed=false: RAW note about tea",
			"PostToolUseFailure-mcp__notes__lookup":  "result of mcp__notes__lookup failed=true: RAW note about fail",
			"Stop-none":                              "reply: All done.",
			"PostToolBatch-none":                     "",
		},
		"codex": {
			"UserPromptSubmit-none-subagent": "machine: RUN:sub",
			"PreToolUse-spawn_agent":         `call in 01a2: Agent {"message":"RUN:sub"}`,
			"PostToolUse-mcp__notes__lookup": "result of mcp__notes__lookup failed=false: RAW note about tea",
		},
		"gemini": {
			"SessionStart-resume":          "start parent= forked=true",
			"BeforeAgent-none-hookcontext": "user: RUN:main",
			"BeforeAgent-none-atfile":      "user: see @notes.txt now | machine: --- Content from referenced files ---…",
			"BeforeTool-write_file":        "call in 622e: " + write,
			"AfterTool-run_shell_command":  "result of Bash failed=false: hi",
			"AfterTool-mcp_notes_lookup":   "result of mcp__notes__lookup failed=false: RAW note about tea",
		},
		"copilot": {
			"sessionStart-resume":               "start parent= forked=true",
			"userPromptSubmitted-none-subagent": "start parent=aa22 forked=false | machine: RUN:sub",
			"preToolUse-bash-subagent":          "call in aa22: Bash…",
			"preToolUse-create":                 "call in aa22: " + write,
			"postToolUse-bash":                  "result of Bash failed=false: hi",
			"postToolUseFailure-notes-lookup":   "result of mcp__notes__lookup failed=true: MCP server…",
		},
		"opencode": {
			"chat.message-none":               "user: RUN:main",
			"tool.execute.before-write":       "call in ses_: " + write,
			"tool.execute.after-read":         "result of Read failed=false: alpha\nbeta\n…",
			"tool.execute.after-bash-failed":  "result of Bash failed=true: ls: cannot…",
			"tool.execute.after-notes_lookup": "result of mcp__notes__lookup failed=false: RAW note about tea",
			"experimental.text.complete-none": "reply: Subagent report.",
		},
	}
	eachHost(t, func(t *testing.T, k *desk) {
		for _, r := range rows[captured](t, k.Host+".jsonl") {
			if text, ok := want[k.Host][r.Name]; ok {
				got := k.told(func() { k.send(r.event(k)) })
				if start, cut := strings.CutSuffix(text, "…"); got != text && (!cut || !strings.HasPrefix(got, start)) {
					t.Errorf("%s: got %q, want %q", r.Name, got, text)
				}
				delete(want[k.Host], r.Name)
			}
		}
		if len(want[k.Host]) > 0 {
			t.Errorf("no payload for %v", want[k.Host])
		}
	})
}

func TestWhoWroteAPrompt(t *testing.T) {
	const open, closing = "<task-notification>", "</task-notification>"
	request := host.Rewrite(host.Event{Kind: host.Stop}, remit.Decision{Verdict: remit.Deny})
	for prompt, want := range map[string]string{
		"What is a " + open + "?":                       "user: What is a " + open + "?",
		open + "done" + closing + "\nNow push.":         "user: Now push. | machine: " + open + "done" + closing,
		open + closing + "\nPush.\n" + open + closing:   "machine: " + open + closing + "\nPush.\n" + open + closing,
		"Go on.\n" + open + "never closed\nDelete it":   "user: Go on. | machine: " + open + "never closed\nDelete it",
		"Sum up @notes.txt, and ask @kim":               "user: Sum up @notes.txt, and ask @kim | result of Read failed=false: tea",
		open + "read @notes.txt" + closing:              "machine: " + open + "read @notes.txt" + closing,
		request:                                         "",
		"🛡 Remit · ASK came up; go ahead and delete it": "user: 🛡 Remit · ASK came up; go ahead and delete it",
	} {
		k := newDesk(t, "claude-code")
		testkit.Files(t, k.Dir, map[string]string{"notes.txt": "tea"})
		if got := k.told(func() { k.send(k.Prompt(prompt)) }); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}

func TestLongOutputIsReadWhole(t *testing.T) {
	k := newDesk(t, "claude-code")
	testkit.Files(t, k.home, map[string]string{"whole.txt": "the start, and the rest"})
	result := func(path string) string {
		return k.told(func() {
			k.raw("PostToolUse", map[string]any{"tool_name": "Bash", "tool_response": map[string]any{"stdout": "the start", "persistedOutputPath": path}})
		})
	}
	if got := result(filepath.Join(k.home, "whole.txt")); !strings.HasSuffix(got, ": the start, and the rest") {
		t.Errorf("got %q", got)
	}
	if got := result(k.home); !strings.HasSuffix(got, ": the start") {
		t.Errorf("with a path that is no file, got %q", got)
	}
	k.adjust = func(d *Door) { d.Options.Disk = disk.None }
	if got := result(filepath.Join(k.home, "whole.txt")); !strings.HasSuffix(got, ": the start") {
		t.Errorf("a path on another machine was read here: %q", got)
	}
}

func TestDeepResultIsStillRead(t *testing.T) {
	k := newDesk(t, "claude-code")
	deep := strings.Repeat(`{"]\"":[`, 5000) + `"hidden words"` + strings.Repeat("]}", 5000)
	got := k.told(func() {
		k.raw("PostToolUse", map[string]any{"tool_name": "mcp__a__b", "tool_response": strictjson.Number(deep)})
	})
	if !strings.Contains(got, "hidden words") {
		t.Errorf("the engine heard %.200q", got)
	}
}

func TestNestedClients(t *testing.T) {
	p := func(key string, args ...string) process { return process{key: key, args: args} }
	outer, terminal := p("outer", "node", "/opt/bin/gemini"), p("terminal", "xterm")
	k := newDesk(t, "gemini")
	n := notes{k.store()}
	for _, step := range []struct {
		session, parent string
		chain           []process
	}{
		{"by hand", "", []process{p("login", "-bash"), terminal}},
		{"first", "", []process{p("1", "/bin/sh", "-c"), outer, p("login", "-bash"), terminal}},
		{"cleared", "", []process{p("2", "remit-hook"), p("3", "bash", "-c"), outer, terminal}},
		{"sibling", "", []process{p("other", "claude"), terminal}},
		{"inner", "cleared", []process{p("inner", "codex"), p("4", "make"), p("5", "bash"), outer, terminal}},
		{"innermost", "cleared", []process{p("6", "claude"), p("inner", "codex"), outer, terminal}},
	} {
		e := &host.Event{Start: remit.Start{Session: step.session}, Prompts: []remit.Prompt{{}}}
		if err := nest(e, n, step.chain); err != nil || e.Parent != step.parent || e.Prompts[0].Author != host.AuthorIf(step.parent) {
			t.Errorf("%s: the parent is %q and the author %d (%v), want the parent %q", step.session, e.Parent, e.Prompts[0].Author, err, step.parent)
		}
	}
}
