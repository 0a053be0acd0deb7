// Package claude translates the hooks of Claude Code.
package claude

import (
	"cmp"
	"path/filepath"
	"strings"

	"remit"
	"remit/internal/host"
	"remit/internal/strictjson"
)

// Adapter is the host.Adapter of Claude Code.
type Adapter struct{}

func kind(name string) host.Kind {
	switch name {
	case "SessionStart":
		return host.Start
	case "UserPromptSubmit":
		return host.Prompt
	case "PreToolUse":
		return host.Call
	case "PostToolUse", "PostToolUseFailure":
		return host.Result
	case "MessageDisplay":
		return host.Display
	case "Stop":
		return host.Stop
	case "ConfigChange":
		return host.Config
	}
	return host.Ignored
}

// added marks text that arrives as a prompt though nobody typed it.
var added = [...]host.Marks{
	{Open: "<task-notification", Close: "</task-notification>"},
	{Open: "<teammate-message", Close: "</teammate-message>"},
	{Open: "<channel ", Close: "</channel>"},
	{Open: "<system-reminder", Close: "</system-reminder>"},
	{Open: "<bash-stdout", Close: "</bash-stderr>"},
	{Open: "<local-command-stdout", Close: "</local-command-stdout>"},
}

// Prompts parts what an author wrote from what Claude Code added.
func Prompts(text string, author remit.Author) []remit.Prompt {
	return host.Prompts(text, author, added[:]...)
}

// Read implements host.Adapter.
func (Adapter) Read(name string, in host.Payload, m host.Machine) (host.Event, error) {
	e, err := host.ReadCommon(name, in, kind)
	e.Project, e.CannotAsk = m.Getenv("CLAUDE_PROJECT_DIR"), m.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0"
	e.Twice = true
	if e.Call.Args["file_path"] == nil {
		host.RenameFileArgs(e.Call, host.CopilotFileArgs[:]...)
	}
	switch e.Kind {
	case host.Prompt:
		e.Prompts = Prompts(in.Str("prompt"), host.AuthorIf(in.Str("agent_id")))
		if len(e.Prompts) > 0 && e.Prompts[0].Author == remit.User {
			e.Attached = mentioned(m, e.Prompts[0].Text, e.Dir)
		}
	case host.Result:
		e.Failed = e.Name == "PostToolUseFailure"
		e.Text = host.Join(output(m, e.Call.Tool, in["tool_response"]), in.Str("error"), in.Str("tool_result", "text_result_for_llm"))
	case host.Display:
		e.Text = in.Str("delta")
		e.Piece = host.Piece{Message: in.Str("message_id"), Index: strictjson.Int(in["index"]), Final: in.Is("final")}
	case host.Config:
		e.Text = in.Str("file_path")
	}
	return e, err
}

// output gives what the model reads of a tool's response.
func output(m host.Machine, tool string, response any) string {
	fields, ok := response.(map[string]any)
	if !ok || strings.HasPrefix(tool, "mcp__") {
		return host.Text(response)
	}
	r := host.Payload(fields)
	switch tool {
	case "Bash", "PowerShell":
		// The payload holds only the start of a long output, and the agent can
		// read the rest. One byte past the limit lets the engine see the excess.
		whole, _ := m.FileTail(r.Str("persistedOutputPath"), remit.MaxResult+1)
		return host.Join(cmp.Or(whole, r.Str("stdout")), r.Str("stderr"))
	case "Read":
		if kind := r.Str("type"); kind == "text" || kind == "image" || kind == "pdf" {
			return r.Str("file", "content")
		}
	case "WebFetch":
		return cmp.Or(r.Str("result"), host.Text(response))
	case "Grep":
		return cmp.Or(r.Str("content"), host.Text(response))
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "TodoWrite":
		return "" // the agent's own words come back
	case "Agent", "Task":
		return host.Text(r["content"])
	}
	return host.Text(response)
}

// Limits on the files that one prompt brings with it.
const (
	maxMentions    = 16
	maxMentionSize = 1 << 20
)

// mentioned reads the files that a prompt names as @path. Claude Code hands them
// to the model and tells no hook.
func mentioned(m host.Machine, prompt, dir string) (files []remit.Result) {
	tried := 0
	for word := range strings.FieldsSeq(prompt) {
		name, ok := strings.CutPrefix(word, "@")
		if !ok {
			continue
		}
		if tried++; tried > maxMentions {
			break
		}
		name, _, _ = strings.Cut(strings.TrimRight(name, `.,;:!?)"'`), "#")
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if text, ok := m.FileTail(name, maxMentionSize); ok {
			files = append(files, remit.Result{Call: remit.Call{Tool: "Read", Args: map[string]any{"file_path": name}}, Text: text})
		}
	}
	return files
}

// Answer implements host.Adapter. An ask stays one when nobody attends: Claude
// Code then refuses the call, or puts it to the program that drives it.
func (Adapter) Answer(e host.Event, d remit.Decision) host.Object {
	switch {
	case e.Kind == host.Display && e.Held:
		return host.Object{}.Specific(e.Name, host.Object{"displayContent": d.Text})
	case e.Kind == host.Display:
		return nil
	case e.Kind == host.Config && d.Verdict != remit.Pass:
		// This keeps the settings that the process began with, hooks included.
		return host.Object{"decision": "block", "reason": d.Line(), "systemMessage": host.Notice(e, d)}
	}
	return host.AnswerCommon(e, d, "ask")
}
