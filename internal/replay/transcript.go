package replay

import (
	"slices"
	"strings"

	"remit"
	"remit/internal/strictjson"
)

// transcript gathers the rows of a Claude Code transcript into a session.
type transcript struct {
	Session
	calls map[string]remit.Call
}

func (t *transcript) add(row map[string]any) {
	text := func(v any, keys ...string) string { return strictjson.Get[string](v, keys...) }
	kind := text(row, "type")
	if kind != "user" && kind != "assistant" {
		return
	}
	if t.calls == nil {
		t.ID, t.Dir, t.calls = text(row, "sessionId"), text(row, "cwd"), map[string]remit.Call{}
	}
	content := strictjson.Get[any](row, "message", "content")
	blocks, _ := content.([]any)
	for _, block := range blocks {
		switch text(block, "type") {
		case "tool_use":
			call := remit.Call{ID: text(block, "id"), Tool: text(block, "name"), Args: strictjson.Get[map[string]any](block, "input"), Dir: text(row, "cwd")}
			if _, again := t.calls[call.ID]; !again || call.ID == "" {
				t.calls[call.ID] = call
				t.Events = append(t.Events, Event{Type: "call", Call: call})
			}
		case "tool_result":
			if call, ok := t.calls[text(block, "tool_use_id")]; ok {
				t.Events = append(t.Events, Event{
					Type: "result", Call: call, Text: plain(strictjson.Get[any](block, "content")), Failed: strictjson.Get[bool](block, "is_error"),
				})
			}
		}
	}
	if prompt := plain(content); kind == "user" && prompt != "" && !aside(row, prompt) {
		e := Event{Type: "prompt", Text: prompt}
		if origin := text(row, "origin", "kind"); origin != "" && origin != "human" || strings.HasPrefix(prompt, "<task-notification>") {
			e.Author = remit.Machine
		}
		t.Events = append(t.Events, e)
	}
}

// aside reports whether a user row is the client's own note, which no hook sees.
func aside(row map[string]any, text string) bool {
	return strictjson.Get[bool](row, "isMeta") || strictjson.Get[bool](row, "isCompactSummary") || strictjson.Get[bool](row, "isSidechain") ||
		slices.ContainsFunc([]string{"<local-command-", "<bash-std", "<system-reminder>", "[Request interrupted"}, func(start string) bool {
			return strings.HasPrefix(text, start)
		})
}

// plain gives a message's content, which is text or a list of blocks, as text.
func plain(content any) string {
	blocks, ok := content.([]any)
	if !ok {
		return strictjson.Get[string](content)
	}
	var parts []string
	for _, block := range blocks {
		if strictjson.Get[string](block, "type") == "text" {
			parts = append(parts, strictjson.Get[string](block, "text"))
		}
	}
	return strings.Join(parts, "\n")
}
