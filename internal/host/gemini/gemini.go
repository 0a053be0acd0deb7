// Package gemini translates the hooks of Gemini CLI.
package gemini

import (
	"strings"

	"remit"
	"remit/internal/host"
	"remit/internal/strictjson"
)

// Adapter is the host.Adapter of Gemini CLI.
type Adapter struct{}

func kind(name string) host.Kind {
	switch name {
	case "SessionStart":
		return host.Start
	case "BeforeAgent":
		return host.Prompt
	case "BeforeTool":
		return host.Call
	case "AfterTool":
		return host.Result
	case "AfterModel":
		return host.Display
	case "AfterAgent":
		return host.Stop
	}
	return host.Ignored
}

func tool(name string) string {
	switch name {
	case "run_shell_command":
		return "Bash"
	case "read_file":
		return "Read"
	case "write_file":
		return "Write"
	case "replace":
		return "Edit"
	case "glob":
		return "Glob"
	case "list_directory":
		return "LS"
	case "grep_search", "search_file_content":
		return "Grep"
	case "web_fetch":
		return "WebFetch"
	case "google_web_search":
		return "WebSearch"
	case "invoke_agent":
		return "Agent"
	case "complete_task", "update_topic", "enter_plan_mode":
		return "TaskUpdate"
	}
	return ""
}

// Read implements host.Adapter.
func (Adapter) Read(name string, in host.Payload, m host.Machine) (host.Event, error) {
	e, err := host.ReadCommon(name, in, kind)
	// An ask hangs a headless run, and nothing tells a hook which sort it is in.
	e.Project, e.CannotAsk = m.Getenv("GEMINI_PROJECT_DIR"), true
	e.Twice = true
	if server := in.Str("mcp_context", "server_name"); server != "" {
		host.Rename(&e.Call, "mcp__"+server+"__"+in.Str("mcp_context", "tool_name"))
	} else {
		host.Rename(&e.Call, tool(e.Call.Tool))
	}
	switch e.Kind {
	case host.Start:
		// --session-file resumes under a new id. A session that Remit knows stays its own.
		e.Forked = in.Str("source") == "resume"
	case host.Prompt:
		e.Prompts = host.Prompts(withoutContext(in.Str("prompt")), remit.User,
			host.Marks{Open: "--- Content from referenced files ---", Close: "--- End of content ---"})
	case host.Result:
		e.Failed = strictjson.Get[any](in["tool_response"], "error") != nil
		if e.Failed || e.Call.Tool != "Write" && e.Call.Tool != "Edit" {
			e.Text = output(e.Call.Tool, strictjson.Get[any](in["tool_response"], "llmContent"))
		}
	case host.Display:
		readChunk(&e, in)
	case host.Stop:
		// On a retry this still holds the refused draft, and the chunks were checked.
		if !e.Retry {
			e.Text = in.Str("prompt_response")
		}
	}
	return e, err
}

// withoutContext drops what hooks added at the start of a headless run.
func withoutContext(prompt string) string {
	if strings.HasPrefix(prompt, "<hook_context>") {
		if _, typed, ok := strings.Cut(prompt, "</hook_context>"); ok {
			return strings.TrimSpace(typed)
		}
	}
	return prompt
}

// output takes off the host's wrapping, which would hide the result's layout.
func output(tool string, content any) string {
	text := host.Between(host.Text(content), "<untrusted_context>\n", "\n</untrusted_context>")
	if tool == "Bash" {
		text = strings.TrimPrefix(text, "Output: ")
		if i := strings.LastIndex(text, "\nProcess Group PGID: "); i >= 0 && !strings.Contains(text[i+1:], "\n") {
			text = text[:i]
		}
	}
	return text
}

// readChunk reads a piece of a streamed reply. A chunk can also carry a tool call
// that the hook is not shown and that replacing it would drop, so a clean one is
// never held back.
func readChunk(e *host.Event, in host.Payload) {
	e.Piece.Live = true
	for _, candidate := range strictjson.Get[[]any](in["llm_response"], "candidates") {
		strictjson.Strings(strictjson.Get[any](candidate, "content", "parts"), func(part string) { e.Text += part })
		e.Piece.Final = e.Piece.Final || strictjson.Get[string](candidate, "finishReason") != ""
	}
}

// Answer implements host.Adapter.
func (Adapter) Answer(e host.Event, d remit.Decision) host.Object {
	out := host.Object{}.Set("systemMessage", host.Notice(e, d))
	switch rewrite := host.Rewrite(e, d); {
	case e.Kind == host.Call && d.Verdict != remit.Pass:
		return out.Set("decision", "deny").Set("reason", host.Refusal(d))
	case rewrite != "":
		return out.Set("decision", "deny").Set("reason", rewrite)
	case e.Kind == host.Display && e.Held && d.Text != e.Text:
		candidate := host.Object{"content": map[string]any{"role": "model", "parts": []string{d.Text}}}
		if e.Piece.Final {
			candidate["finishReason"] = "STOP"
		}
		return out.Specific(e.Name, host.Object{"llm_response": map[string]any{"candidates": []any{map[string]any(candidate)}}})
	case e.Kind == host.Start, e.Kind == host.Prompt, e.Kind == host.Result:
		return out.Specific(e.Name, host.Object{}.Set("additionalContext", d.Context))
	}
	return out
}
