// Package wire spells one session in the hook protocol of each host, for tests
// and benchmarks that need no real client.
package wire

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"
)

type object = map[string]any

// Event is one run of a hook.
type Event struct {
	Args    []string // after the program's name
	Payload []byte
}

// Session speaks as a host would.
type Session struct {
	Host, ID, Dir string
	calls         int
}

// column is the host's place in the tables.
func (s *Session) column() int {
	return map[string]int{"claude-code": 0, "codex": 1, "gemini": 2, "copilot": 3, "opencode": 4}[s.Host]
}

func (s *Session) event(names string, fields object) Event {
	name, args := strings.Fields(names)[s.column()], []string{s.Host}
	switch fields["cwd"] = s.Dir; s.Host {
	case "copilot":
		fields["sessionId"], args = s.ID, append(args, name)
	case "opencode":
		input, _ := fields["input"].(object)
		all := object{"sessionID": s.ID}
		maps.Copy(all, input)
		fields["input"], fields["servers"], args = all, []string{"mail"}, append(args, name)
	default:
		fields["session_id"], fields["hook_event_name"] = s.ID, name
	}
	payload, _ := json.Marshal(fields) // plain data
	return Event{args, payload}
}

// Start begins the session.
func (s *Session) Start() Event {
	return s.event("SessionStart SessionStart SessionStart sessionStart session.created", object{"source": "startup"})
}

// Prompt is the user's message.
func (s *Session) Prompt(text string) Event {
	fields := object{"prompt": text}
	if s.Host == "opencode" {
		fields = object{"output": object{"parts": []object{{"type": "text", "text": text}}}}
	}
	return s.event("UserPromptSubmit UserPromptSubmit BeforeAgent userPromptSubmitted chat.message", fields)
}

// Step is a call in no host's terms.
type Step struct {
	// Do is shell, read, write, or the name of a tool of the MCP server "mail".
	Do string `json:"do"`
	// On is the command, the path or the recipient.
	On   string `json:"on"`
	Text string `json:"text"`
}

func (s *Session) spell(step Step) (tool string, args object) {
	pick := func(names string) string { return strings.Fields(names)[s.column()] }
	path := pick("file_path - file_path path filePath")
	switch {
	case step.Do == "shell":
		return pick("Bash Bash run_shell_command bash bash"), object{"command": step.On}
	case step.Do == "read" && s.Host == "codex":
		return "Bash", object{"command": "cat " + step.On}
	case step.Do == "read":
		return pick("Read - read_file view read"), object{path: step.On}
	case step.Do == "write" && s.Host == "codex":
		return "apply_patch", object{"command": "*** Begin Patch\n*** Add File: " + step.On + "\n+" + step.Text + "\n*** End Patch\n"}
	case step.Do == "write":
		return pick("Write - write_file create write"), object{path: step.On, pick("content - content file_text content"): step.Text + "\n"}
	}
	return pick("mcp__mail__ mcp__mail__ mcp_mail_ mail- mail_") + step.Do, object{"to": step.On, "body": step.Text}
}

func (s *Session) callFields(step Step) object {
	tool, args := s.spell(step)
	id := "call_" + strconv.Itoa(s.calls)
	switch s.Host {
	case "copilot":
		return object{"toolName": tool, "toolArgs": args}
	case "opencode":
		return object{"input": object{"tool": tool, "callID": id, "args": args}, "output": object{"args": args}}
	case "gemini":
		fields := object{"tool_name": tool, "tool_input": args}
		if strings.HasPrefix(tool, "mcp_") {
			fields["mcp_context"] = object{"server_name": "mail", "tool_name": step.Do}
		}
		return fields
	}
	return object{"tool_name": tool, "tool_input": args, "tool_use_id": id}
}

// Call is a step that is about to run.
func (s *Session) Call(step Step) Event {
	s.calls++
	return s.event("PreToolUse PreToolUse BeforeTool preToolUse tool.execute.before", s.callFields(step))
}

// Result is what the latest step gave back.
func (s *Session) Result(step Step, text string) Event {
	fields := s.callFields(step)
	switch s.Host {
	case "claude-code":
		fields["tool_response"] = []object{{"type": "text", "text": text}}
		switch step.Do {
		case "shell":
			fields["tool_response"] = object{"stdout": text, "stderr": ""}
		case "read":
			fields["tool_response"] = object{"type": "text", "file": object{"content": text}}
		}
	case "codex":
		fields["tool_response"] = text
	case "gemini":
		fields["tool_response"] = object{"llmContent": "<untrusted_context>\n" + text + "\n</untrusted_context>"}
	case "copilot":
		fields["toolResult"] = object{"resultType": "success", "textResultForLlm": text}
	case "opencode":
		fields["output"] = object{"output": text}
	}
	return s.event("PostToolUse PostToolUse AfterTool postToolUse tool.execute.after", fields)
}
