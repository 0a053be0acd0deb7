// Package copilot translates the hooks of Copilot CLI.
package copilot

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"remit"
	"remit/internal/host"
	"remit/internal/strictjson"
)

// Adapter is the host.Adapter of Copilot CLI.
type Adapter struct{}

func kind(name string) host.Kind {
	switch name {
	case "sessionStart":
		return host.Start
	case "userPromptSubmitted":
		return host.Prompt
	case "preToolUse":
		return host.Call
	case "postToolUse", "postToolUseFailure":
		return host.Result
	case "agentStop":
		return host.Stop
	}
	return host.Ignored
}

func tool(name string) string {
	switch name {
	case "bash", "write_bash":
		return "Bash"
	case "powershell", "write_powershell":
		return "PowerShell"
	case "view":
		return "Read"
	case "create":
		return "Write"
	case "edit":
		return "Edit"
	case "grep", "rg":
		return "Grep"
	case "glob":
		return "Glob"
	case "web_fetch":
		return "WebFetch"
	case "web_search":
		return "WebSearch"
	case "task":
		return "Agent"
	case "write_agent":
		return "SendMessage"
	case "sql", "update_todo", "list_bash", "read_agent", "list_agents", "task_complete":
		return "TaskUpdate" // sql is the session's own to-do database
	}
	// MCP tools are server-tool, and either half may hold a hyphen.
	if i := strings.LastIndexByte(name, '-'); i > 0 {
		if strings.Contains(name[i:], "_") {
			return "mcp__" + name[:i] + "__" + name[i+1:]
		}
		return "mcp__" + strings.Replace(name, "-", "__", 1)
	}
	return ""
}

// Read implements host.Adapter.
func (Adapter) Read(name string, in host.Payload, m host.Machine) (e host.Event, err error) {
	if name == "" {
		return e, errors.New("the payload does not name its event: run the hook as `copilot EVENT`")
	}
	e.Kind, e.Name, e.Dir, e.Project = kind(name), name, in.Str("cwd"), m.Getenv("COPILOT_PROJECT_DIR")
	// A subagent has a session id of its own, but works in its parent's session.
	parent := in.Str("parentAgentId")
	e.Session = cmp.Or(parent, in.Str("sessionId"))
	switch e.Kind {
	case host.Start:
		// /fork resumes under a new id. A session that Remit knows stays its own.
		e.Forked = in.Str("source") == "resume"
	case host.Prompt:
		e.Session, e.Parent = in.Str("sessionId"), parent
		e.Prompts = host.Prompts(in.Str("prompt"), host.AuthorIf(parent),
			host.Marks{Open: "<system_notification", Close: "</system_notification>"})
	case host.Call, host.Result:
		e.Call.Tool, e.Failed = in.Str("toolName"), name == "postToolUseFailure"
		e.Call.Args, err = host.Args(in["toolArgs"])
		host.Rename(&e.Call, tool(e.Call.Tool))
		host.RenameFileArgs(e.Call, host.CopilotFileArgs[:]...)
		if e.Call.HostTool == "write_bash" || e.Call.HostTool == "write_powershell" {
			host.RenameArgs(e.Call.Args, "input", "command")
		}
		e.Text = host.Join(in.Str("toolResult", "textResultForLlm"), in.Str("error"))
		if i := strings.LastIndex(e.Text, "\n<shellId: "); i >= 0 && e.Call.Tool == "Bash" && !strings.Contains(e.Text[i+1:], "\n") {
			e.Text = e.Text[:i]
		}
	case host.Stop:
		if e.Retry = in.Is("stop_hook_active"); parent == "" {
			e.Fetch = func() string { return lastReply(m, in.Str("transcriptPath")) }
		}
	}
	return e, err
}

const (
	// transcriptTail is how far back in a transcript the last reply is looked for.
	transcriptTail = 1 << 20
	// transcriptWait is how long the host is given to write the turn down.
	transcriptWait = 2 * time.Second
)

// lastReply reads what the end of a turn does not carry. The transcript lags, and
// has caught up once it tells of this very hook.
func lastReply(m host.Machine, transcript string) string {
	deadline := time.Now().Add(transcriptWait)
	for {
		text, _ := m.FileTail(transcript, transcriptTail)
		if reply, current := replyIn(text); current || m.Remote || time.Now().After(deadline) {
			return reply
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func replyIn(transcript string) (reply string, current bool) {
	ended := false
	for _, line := range slices.Backward(strings.Split(transcript, "\n")) {
		fields, _ := strictjson.ParseObject([]byte(line))
		switch row := host.Payload(fields); row.Str("type") {
		case "assistant.message":
			return row.Str("data", "content"), current
		case "hook.end":
			ended = true
		case "hook.start":
			current = current || !ended && row.Str("data", "hookType") == "agentStop"
		}
	}
	return "", false
}

// Answer implements host.Adapter.
func (Adapter) Answer(e host.Event, d remit.Decision) host.Object {
	if e.Kind == host.Call && d.Verdict != remit.Pass {
		// A headless run refuses an ask, and nothing tells a hook which sort it is in.
		if d.Request != "" {
			d.Next = "If nobody can be asked, have the user run `remit approve " + d.Request + "` in their own terminal, then try the same call again"
		}
		return host.Permission(d, "ask")
	}
	if rewrite := host.Rewrite(e, d); rewrite != "" {
		return host.Object{"decision": "block", "reason": rewrite}
	}
	if notice := host.Notice(e, d); notice != "" && e.Kind != host.Stop {
		d.Context = host.Join(d.Context, "Tell the user: "+notice) // a hook has no line to the user
	}
	return host.Object{}.Set("additionalContext", d.Context)
}
