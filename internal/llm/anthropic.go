package llm

import (
	"encoding/json"
	"net/http"

	"remit/internal/llm/endpoint"
)

// anthropic is the Messages API. No temperature is sent: newer models refuse one.
type anthropic struct{}

func (anthropic) encode(e endpoint.Endpoint, r Request, h http.Header) (string, object) {
	h.Set("Anthropic-Version", "2023-06-01")
	var messages, tools []object
	for _, m := range r.Messages {
		switch {
		case m.native != nil:
			messages = append(messages, object{"role": "assistant", "content": m.native})
		case m.Results != nil:
			var blocks []object
			for _, res := range m.Results {
				blocks = append(blocks, object{"type": "tool_result", "tool_use_id": res.Call.ID, "content": res.Text, "is_error": res.Failed})
			}
			messages = append(messages, object{"role": "user", "content": blocks})
		default:
			messages = append(messages, object{"role": "user", "content": m.Text})
		}
	}
	body := object{"model": e.Model, "max_tokens": r.MaxTokens, "messages": messages}
	for _, t := range r.Tools {
		tools = append(tools, object{"name": t.Name, "description": t.Description, "input_schema": anyArguments()})
		body["tools"] = tools
	}
	if r.System != "" {
		body["system"] = r.System
	}
	if r.Schema != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.Schema}}
	}
	return "/messages", body
}

func (anthropic) decode(body []byte) (Message, error) {
	var answer struct {
		Content    json.RawMessage
		StopReason string `json:"stop_reason"`
	}
	var blocks []struct {
		Type, Text, ID, Name string
		Input                object
	}
	if json.Unmarshal(body, &answer) != nil || json.Unmarshal(answer.Content, &blocks) != nil {
		return Message{}, errShape
	}
	m := Message{native: answer.Content}
	for _, b := range blocks {
		switch b.Type {
		case "text":
			m.Text += b.Text
		case "tool_use":
			m.Calls = append(m.Calls, Call{b.ID, b.Name, b.Input})
		}
	}
	switch answer.StopReason {
	case "end_turn", "tool_use", "stop_sequence":
		return m, nil
	case "refusal":
		return m, ErrRefused
	case "max_tokens", "model_context_window_exceeded":
		return m, ErrTruncated
	}
	return m, stoppedFor(errStopped, answer.StopReason)
}
