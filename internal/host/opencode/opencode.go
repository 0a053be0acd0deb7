// Package opencode translates the callbacks of OpenCode, which has no command
// hooks. Its plug-in passes each one on as {"input", "output", "cwd"}.
package opencode

import (
	"errors"
	"strings"

	"remit"
	"remit/internal/host"
	"remit/internal/strictjson"
)

// Adapter is the host.Adapter of OpenCode.
type Adapter struct{}

func kind(name string) host.Kind {
	switch name {
	case "session.created":
		return host.Start
	case "chat.message":
		return host.Prompt
	case "tool.execute.before":
		return host.Call
	case "tool.execute.after":
		return host.Result
	case "experimental.text.complete":
		return host.Display
	}
	return host.Ignored
}

func tool(name string, servers []any) string {
	switch name {
	case "bash":
		return "Bash"
	case "read":
		return "Read"
	case "write":
		return "Write"
	case "edit":
		return "Edit"
	case "patch":
		return "apply_patch"
	case "grep":
		return "Grep"
	case "glob":
		return "Glob"
	case "list":
		return "LS"
	case "webfetch":
		return "WebFetch"
	case "websearch", "codesearch":
		return "WebSearch"
	case "task":
		return "Agent"
	case "question":
		return "AskUserQuestion"
	}
	// MCP tools are server_tool, which only the list of servers can part.
	longest := ""
	for _, v := range servers {
		if server, _ := v.(string); len(server) > len(longest) && strings.HasPrefix(name, server+"_") {
			longest = server
		}
	}
	if longest == "" {
		return ""
	}
	return "mcp__" + longest + "__" + name[len(longest)+1:]
}

// Read implements host.Adapter.
func (Adapter) Read(name string, in host.Payload, _ host.Machine) (e host.Event, err error) {
	e.CannotAsk = true // OpenCode never calls a plug-in's permission.ask
	if name == "" {
		return e, errors.New("the payload does not name its event: run the hook as `opencode EVENT`")
	}
	e.Kind, e.Name, e.Dir = kind(name), name, in.Str("cwd")
	e.Session, e.Parent = in.Str("input", "sessionID"), in.Str("parentID")
	switch e.Kind {
	case host.Start:
		e.Forked = in.Is("output", "resumed")
	case host.Prompt:
		e.Prompts = prompts(strictjson.Get[[]any](in["output"], "parts"), host.AuthorIf(e.Parent))
	case host.Call, host.Result:
		holder := in["output"]
		if e.Kind == host.Result {
			holder = in["input"]
			e.Text = host.Join(in.Str("output", "output"), host.Text(strictjson.Get[any](in["output"], "content")))
			e.Failed = in.Is("output", "isError") || strictjson.Int(in["output"], "metadata", "exit") != 0
		}
		e.Call.Tool, e.Call.ID = in.Str("input", "tool"), in.Str("input", "callID")
		e.Call.Args, err = host.Args(strictjson.Get[any](holder, "args"))
		host.Rename(&e.Call, tool(e.Call.Tool, strictjson.Get[[]any](in["servers"])))
		host.RenameFileArgs(e.Call, "filePath", "file_path", "oldString", "old_string", "newString", "new_string")
		if e.Call.Tool == "Read" {
			e.Text = fileText(e.Text)
		}
	case host.Display:
		e.Text, e.Piece.Final = in.Str("output", "text"), true
	}
	return e, err
}

// prompts parts what was typed from the synthetic parts, which hold attached files.
func prompts(parts []any, author remit.Author) []remit.Prompt {
	var typed, added string
	for _, part := range parts {
		if text := strictjson.Get[string](part, "text"); strictjson.Get[bool](part, "synthetic") {
			added = host.Join(added, text)
		} else {
			typed = host.Join(typed, text)
		}
	}
	var all []remit.Prompt
	if typed != "" {
		all = host.Prompts(typed, author)
	}
	if added != "" {
		all = append(all, remit.Prompt{Text: added, Author: remit.Machine})
	}
	return all
}

// fileText takes the wrapping and the line numbers off a file that was read.
func fileText(output string) string {
	_, body, ok := strings.Cut(output, "</type>\n<content>\n")
	if !ok {
		return output
	}
	var b strings.Builder
	for line := range strings.Lines(body) {
		if text, ok := strings.CutPrefix(strings.TrimLeft(line, "0123456789"), ": "); ok {
			b.WriteString(text)
		} else if !strings.HasPrefix(line, "(End of file - ") && strings.TrimSpace(line) != "</content>" {
			b.WriteString(line)
		}
	}
	return b.String()
}

// Answer implements host.Adapter.
func (Adapter) Answer(e host.Event, d remit.Decision) host.Object {
	out := host.Object{}.Set("notice", host.Notice(e, d))
	switch {
	case e.Kind == host.Call && d.Verdict != remit.Pass:
		return out.Set("deny", host.Refusal(d))
	case e.Kind == host.Display && e.Held && d.Text != e.Text:
		return out.Set("text", d.Text)
	}
	return out.Set("context", d.Context)
}
