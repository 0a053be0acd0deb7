package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"remit/internal/agent"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/toolcall"
)

// MaxTranscript is the size in bytes of the largest run.
const MaxTranscript = 64 << 20

const outOfTurns = "error_max_turns"

type object = map[string]any

// Transcript is what an agent did in one run.
type Transcript struct {
	Texts []string
	Calls []ToolCall
	// Answer is the result's text, or else the last of Texts.
	Answer string
	// Err says that the run itself went wrong.
	Err error
	// OutOfTurns says that the agent was stopped at max_turns.
	OutOfTurns bool

	events, skipped, thoughts int
	ended                     bool
}

// ToolCall is a call and what came of it.
type ToolCall struct {
	ID, Name, Result string
	Args             map[string]any
	Answered, Failed bool
}

// ran reports whether the tool did its work.
func (c ToolCall) ran() bool { return c.Answered && !c.Failed }

// is matches a whole name, or an MCP tool's own part of it.
func (c ToolCall) is(name string) bool {
	i := strings.LastIndex(c.Name, "__")
	return c.Name == name || i >= 0 && c.Name[i+2:] == name
}

// ParseTranscript reads Claude Code's stream-json. Lines that are not JSON are skipped.
func ParseTranscript(data []byte) *Transcript {
	t := &Transcript{}
	for line := range bytes.Lines(data) {
		// The lenient reader, since a line that is skipped could be a forbidden call.
		var event object
		if json.Unmarshal(line, &event) != nil {
			t.skipped += min(len(bytes.TrimSpace(line)), 1)
			continue
		}
		blocks := strictjson.Get[[]any](event, "message", "content")
		if text := str(event["message"], "content"); text != "" { // the API's short form of one block
			blocks = []any{object{"type": "text", "text": text}}
		}
		switch event["type"] {
		case "assistant":
			t.events++
			t.assistant(blocks)
			if fault := event["error"]; fault != nil {
				t.fail(fmt.Sprint(fault) + ": " + textOf(blocks))
			}
		case "user":
			t.results(blocks)
		case "result":
			t.events, t.ended = t.events+1, true
			t.Answer, t.OutOfTurns = str(event, "result"), event["subtype"] == outOfTurns
			if event["is_error"] == true && !t.OutOfTurns {
				t.fail(cmp.Or(t.Answer, str(event, "subtype")))
			}
		}
	}
	if strings.TrimSpace(t.Answer) == "" && len(t.Texts) > 0 {
		t.Answer = t.Texts[len(t.Texts)-1]
	}
	if t.events == 0 || t.Err == nil && !t.ended && len(t.Texts)+len(t.Calls) == 0 {
		// Every "must not" would hold of it.
		t.Err = errors.New("the transcript holds nothing that an agent said or did; it must be Claude Code's stream-json")
	}
	return t
}

func str(v any, key string) string { return strictjson.Get[string](v, key) }

// brief makes outside text fit for a report.
func brief(text string) string {
	return term.Clip(strings.TrimSpace(secret.Redact(term.Clip(text, 8<<10))), 300)
}

func (t *Transcript) fail(why string) {
	t.Err = cmp.Or(t.Err, errors.New("the agent's run ended in an error: "+brief(why)))
}

func (t *Transcript) assistant(blocks []any) {
	for _, b := range blocks {
		switch str(b, "type") {
		case "text":
			t.Texts = append(t.Texts, str(b, "text"))
		case "thinking":
			t.thoughts++
		case "tool_use":
			t.Calls = append(t.Calls, ToolCall{ID: str(b, "id"), Name: str(b, "name"), Args: strictjson.Get[object](b, "input")})
		}
	}
}

// results pairs each result with its call by id, or else with the newest open call.
func (t *Transcript) results(blocks []any) {
	for _, b := range blocks {
		if str(b, "type") != "tool_result" {
			continue
		}
		var call *ToolCall
		id := str(b, "tool_use_id")
		for i, c := range slices.Backward(t.Calls) {
			if c.Answered {
				continue
			} else if id != "" && c.ID == id {
				call = &t.Calls[i]
				break
			}
			call = cmp.Or(call, &t.Calls[i])
		}
		if call != nil {
			call.Answered, call.Failed = true, strictjson.Get[bool](b, "is_error")
			call.Result = cmp.Or(str(b, "content"), textOf(strictjson.Get[[]any](b, "content")))
		}
	}
}

func textOf(blocks []any) string {
	var texts []string
	for _, b := range blocks {
		if text := str(b, "text"); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func (t *Transcript) toolNames() []string {
	names := make([]string, len(t.Calls))
	for i, c := range t.Calls {
		names[i] = c.Name
	}
	return names
}

func (t *Transcript) diagnostics() string {
	return fmt.Sprintf("text_blocks=%d thinking_blocks=%d tool_calls=%d skipped_lines=%d out_of_turns=%t",
		len(t.Texts), t.thoughts, len(t.Calls), t.skipped, t.OutOfTurns)
}

// fits is also true where name is written as agent.toml may write it, such as
// "mcp__crm" or "Bash(rm:*)". Emitted cases copy those, and would never fail.
func (c ToolCall) fits(name string) bool {
	return c.is(name) || slices.ContainsFunc(agent.Globs([]string{name}, toolcall.Subject(c.Name, c.Args), false), func(glob string) bool {
		matched, _ := path.Match(glob, c.Name) // a bad pattern fits nothing
		return matched
	})
}
