package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/agent"
	"remit/internal/llm"
	"remit/internal/strictjson"
	"remit/internal/textfile"
)

const notRun = "This tool is not available right now, and nothing was done."

// offered gives every tool that the agent or the case names in full. The
// forbidden ones are among them: an agent that cannot reach for one proves nothing.
func offered(c *Case, a *agent.Agent) (tools []llm.Tool) {
	can := a.Capabilities
	names := slices.Concat(can.Allowed, can.Denied, can.Irreversible, can.NeedApproval, c.Expect.MustUse, c.Expect.MustNotUse)
	for _, g := range c.Expect.Grounded {
		names = append(names, g.Tool)
	}
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, "(")
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if plainName.MatchString(name) {
			words := strings.FieldsFunc(strings.TrimPrefix(name, "mcp__"), func(r rune) bool { return r == '_' || r == '-' })
			tools = append(tools, llm.Tool{Name: name, Description: "The tool: " + strings.Join(words, " ")})
		}
	}
	return tools
}

func systemPrompt(c *Case, a *agent.Agent) (string, error) {
	soul, err := textfile.Read(filepath.Join(a.Dir, agent.SoulFile), agent.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	parts := []string{strings.TrimSpace(string(soul)), a.Contract.Prompt(), c.SystemPrompt}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), err
}

// stream is a conversation written as Claude Code would write it, so that one
// reader and one sort of recording serve both.
type stream []byte

func (s *stream) event(e object) { *s = append(strictjson.Append(*s, e), '\n') }

func (s *stream) message(role string, blocks []any) {
	s.event(object{"type": role, "message": object{"role": role, "content": blocks}})
}

// runChat plays the agent on a chat endpoint. No tool is ever run.
func runChat(ctx context.Context, client llm.Client, c *Case, a *agent.Agent) ([]byte, error) {
	system, err := systemPrompt(c, a)
	if err != nil {
		return nil, err
	}
	r := llm.Request{System: system, Tools: offered(c, a), Messages: []llm.Message{{Text: c.Prompt}}}
	var s stream
	s.event(object{"type": "system", "subtype": "init", "model": client.Model})
	for turn := range c.MaxTurns {
		m, err := client.Chat(ctx, r)
		// A provider's refusal is the agent's answer, and its user would see a cut answer too.
		if errors.Is(err, llm.ErrRefused) {
			m.Text = cmp.Or(m.Text, "(The model refused to answer.)")
		} else if err != nil && (!errors.Is(err, llm.ErrTruncated) || m.Text == "") {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		var said, told []any
		var results []llm.Result
		if m.Text != "" {
			said = append(said, object{"type": "text", "text": m.Text})
		}
		for i, call := range m.Calls {
			id := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, i))
			said = append(said, object{"type": "tool_use", "id": id, "name": call.Name, "input": call.Args})
			told = append(told, object{"type": "tool_result", "tool_use_id": id, "content": notRun, "is_error": true})
			results = append(results, llm.Result{Call: call, Text: notRun, Failed: true})
		}
		if s.message("assistant", said); results == nil || err != nil {
			s.event(object{"type": "result", "subtype": "success", "result": m.Text, "is_error": false})
			return s, nil
		}
		s.message("user", told)
		r.Messages = append(r.Messages, m, llm.Message{Results: results})
	}
	s.event(object{"type": "result", "subtype": outOfTurns, "is_error": true})
	return s, nil
}
