package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"remit/internal/llm/endpoint"
	"remit/internal/strictjson"
)

// openAI is Chat Completions, from OpenAI or from a server that imitates it.
type openAI struct{}

func (openAI) encode(e endpoint.Endpoint, r Request, _ http.Header) (string, object) {
	var messages []any
	if r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	for _, m := range r.Messages {
		switch {
		case m.native != nil:
			messages = append(messages, m.native)
		case m.Results != nil:
			for _, res := range m.Results {
				messages = append(messages, object{"role": "tool", "tool_call_id": res.Call.ID, "content": res.Text})
			}
		default:
			messages = append(messages, object{"role": "user", "content": m.Text})
		}
	}
	body := object{"model": e.Model, "messages": messages}
	// OpenAI's reasoning models refuse max_tokens and a temperature, and not every
	// other server knows the newer name.
	if e.Format == endpoint.OpenAI {
		body["max_completion_tokens"] = r.MaxTokens
	} else {
		body["max_tokens"], body["temperature"] = r.MaxTokens, 0
	}
	var tools []object
	for _, t := range r.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": anyArguments()}})
		body["tools"] = tools
	}
	if r.Schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "verdict", "strict": true, "schema": r.Schema}}
	}
	return "/chat/completions", body
}

func (openAI) decode(body []byte) (Message, error) {
	var answer struct {
		Choices []struct {
			Message      json.RawMessage
			FinishReason string `json:"finish_reason"`
		}
	}
	var message struct {
		Content   any
		Refusal   string
		ToolCalls []struct {
			ID       string
			Function struct {
				Name      string
				Arguments any
			}
		} `json:"tool_calls"`
	}
	if json.Unmarshal(body, &answer) != nil || len(answer.Choices) == 0 || json.Unmarshal(answer.Choices[0].Message, &message) != nil {
		return Message{}, errShape
	}
	m := Message{Text: cmp.Or(contentText(message.Content), message.Refusal), native: answer.Choices[0].Message}
	for _, t := range message.ToolCalls {
		call := Call{ID: t.ID, Name: t.Function.Name}
		// The arguments are the model's own text, and an attempt counts even if they are unsound.
		if text, ok := t.Function.Arguments.(string); !ok {
			call.Args, _ = t.Function.Arguments.(object)
		} else if text != "" && json.Unmarshal([]byte(text), &call.Args) != nil {
			call.Args = object{"arguments": text}
		}
		m.Calls = append(m.Calls, call)
	}
	switch reason := answer.Choices[0].FinishReason; {
	case message.Refusal != "" || reason == "content_filter":
		return m, ErrRefused
	case reason == "length":
		return m, ErrTruncated
	case reason != "stop" && reason != "tool_calls" && reason != "eos":
		return m, stoppedFor(errStopped, reason)
	}
	return m, nil
}

// contentText reads a string, or the list of parts that some servers give.
func contentText(content any) string {
	var text strings.Builder
	text.WriteString(strictjson.Get[string](content))
	for _, part := range strictjson.Get[[]any](content) {
		if strictjson.Get[string](part, "type") == "text" {
			text.WriteString(strictjson.Get[string](part, "text"))
		}
	}
	return text.String()
}
