// Package codex translates the hooks of Codex.
package codex

import (
	"remit"
	"remit/internal/host"
)

// Adapter is the host.Adapter of Codex.
type Adapter struct{}

func kind(name string) host.Kind {
	switch name {
	case "SessionStart":
		return host.Start
	case "UserPromptSubmit":
		return host.Prompt
	case "PreToolUse":
		return host.Call
	case "PostToolUse":
		return host.Result
	case "Stop":
		return host.Stop
	}
	return host.Ignored
}

func tool(name string) string {
	switch name {
	case "spawn_agent":
		return "Agent"
	case "send_input", "send_message", "followup_task":
		return "SendMessage"
	case "wait_agent", "close_agent", "resume_agent", "list_agents":
		return "TaskOutput"
	case "view_image":
		return "Read"
	case "web_search":
		return "WebSearch"
	}
	return ""
}

// Read implements host.Adapter.
func (Adapter) Read(name string, in host.Payload, _ host.Machine) (host.Event, error) {
	e, err := host.ReadCommon(name, in, kind)
	e.CannotAsk = true      // Codex takes "ask" for a failed hook
	e.Call.OpenStdin = true // write_stdin reaches no hook
	host.Rename(&e.Call, tool(e.Call.Tool))
	switch e.Kind {
	case host.Prompt:
		e.Prompts = host.Prompts(in.Str("prompt"), host.AuthorIf(in.Str("agent_id")),
			host.Marks{Open: "<subagent_notification", Close: "</subagent_notification>"})
	case host.Result:
		e.Text, e.Failed = host.Text(in["tool_response"]), in.Is("tool_response", "isError")
	}
	return e, err
}

// Answer implements host.Adapter.
func (Adapter) Answer(e host.Event, d remit.Decision) host.Object {
	return host.AnswerCommon(e, d, "deny")
}
