package host

import (
	"cmp"
	"errors"

	"remit"
)

// ReadCommon reads the fields that Claude Code named, and that Codex and Gemini
// CLI took from it. Kind gives the meaning of the host's event names.
func ReadCommon(name string, in Payload, kind func(name string) Kind) (e Event, err error) {
	e.Name, e.Session, e.Dir = cmp.Or(in.Str("hook_event_name"), name), in.Str("session_id"), in.Str("cwd")
	if e.Name == "" {
		return e, errors.New("the event has no hook_event_name")
	}
	switch e.Kind = kind(e.Name); e.Kind {
	case Start:
		e.Forked = in.Str("source") == "fork"
	case Call, Result:
		e.Call = remit.Call{ID: in.Str("tool_use_id"), Tool: in.Str("tool_name")}
		e.Call.Args, err = Args(in["tool_input"])
	case Stop:
		e.Text, e.Retry = in.Str("last_assistant_message"), in.Is("stop_hook_active")
	}
	return e, err
}

// AnswerCommon answers as Claude Code and Codex both understand. Ask is the
// word for a call that needs a person. It never says "allow", which would skip
// the host's own prompt.
func AnswerCommon(e Event, d remit.Decision, ask string) Object {
	out := Object{}.Set("systemMessage", Notice(e, d))
	switch rewrite := Rewrite(e, d); {
	case e.Kind == Call && d.Verdict != remit.Pass:
		return out.Specific("PreToolUse", Permission(d, ask))
	case rewrite != "":
		return out.Set("decision", "block").Set("reason", rewrite)
	case e.Kind == Start, e.Kind == Prompt, e.Kind == Call, e.Kind == Result:
		return out.Specific(e.Name, Object{}.Set("additionalContext", d.Context))
	}
	return out
}

// Permission gives the two fields that stop a call.
func Permission(d remit.Decision, ask string) Object {
	if d.Verdict == remit.Deny {
		ask = "deny"
	}
	return Object{"permissionDecision": ask, "permissionDecisionReason": Refusal(d)}
}

// Rename gives a call the name by which the engine knows its tool, if it has one.
func Rename(c *remit.Call, tool string) {
	if tool != "" && tool != c.Tool {
		c.Tool, c.HostTool = tool, c.Tool
	}
}

// RenameFileArgs gives a file tool's arguments the names that Claude Code has for
// them, so that a user's rule on an argument holds on every host.
func RenameFileArgs(c remit.Call, pairs ...string) {
	if c.Tool == "Read" || c.Tool == "Write" || c.Tool == "Edit" {
		RenameArgs(c.Args, pairs...)
	}
}

// CopilotFileArgs are the pairs for Copilot CLI, which sends its own arguments to
// Claude Code's hooks as well.
var CopilotFileArgs = [...]string{"path", "file_path", "file_text", "content", "old_str", "old_string", "new_str", "new_string"}

// RenameArgs takes pairs of an old name and a new. The old one is what the host
// acts on, so it wins.
func RenameArgs(args map[string]any, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if v, ok := args[pairs[i]]; ok {
			args[pairs[i+1]] = v
			delete(args, pairs[i])
		}
	}
}
