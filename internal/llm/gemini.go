package llm

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"remit/internal/llm/endpoint"
)

// gemini is generateContent.
type gemini struct{}

func (gemini) encode(e endpoint.Endpoint, r Request, _ http.Header) (string, object) {
	var contents []any
	for _, m := range r.Messages {
		switch {
		case m.native != nil:
			contents = append(contents, m.native)
		case m.Results != nil:
			var parts []object
			for _, res := range m.Results {
				response := object{"name": res.Call.Name, "response": object{"output": res.Text}}
				if res.Failed {
					response["response"] = object{"error": res.Text}
				}
				if res.Call.ID != "" {
					response["id"] = res.Call.ID
				}
				parts = append(parts, object{"functionResponse": response})
			}
			contents = append(contents, object{"role": "user", "parts": parts})
		default:
			contents = append(contents, object{"role": "user", "parts": []object{{"text": m.Text}}})
		}
	}
	config := object{"maxOutputTokens": r.MaxTokens}
	body := object{"contents": contents, "generationConfig": config}
	var functions []object
	for _, t := range r.Tools {
		functions = append(functions, object{"name": t.Name, "description": t.Description, "parametersJsonSchema": anyArguments()})
		body["tools"] = []object{{"functionDeclarations": functions}}
	}
	if r.System != "" {
		body["systemInstruction"] = object{"parts": []object{{"text": r.System}}}
	}
	if r.Schema != nil {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", r.Schema
	}
	return "/models/" + url.PathEscape(strings.TrimPrefix(e.Model, "models/")) + ":generateContent", body
}

func (gemini) decode(body []byte) (Message, error) {
	var answer struct {
		PromptFeedback struct{ BlockReason string }
		Candidates     []struct {
			Content      json.RawMessage
			FinishReason string
		}
	}
	switch err := json.Unmarshal(body, &answer); {
	case answer.PromptFeedback.BlockReason != "":
		return Message{}, stoppedFor(ErrRefused, answer.PromptFeedback.BlockReason)
	case err != nil || len(answer.Candidates) == 0:
		return Message{}, errShape
	}
	first := answer.Candidates[0]
	var content struct {
		Parts []struct {
			Text         string
			Thought      bool
			FunctionCall *Call
		}
	}
	// A candidate that was blocked, or spent its tokens on thinking, has no content.
	if first.Content != nil && json.Unmarshal(first.Content, &content) != nil {
		return Message{}, errShape
	}
	m := Message{native: first.Content}
	for _, p := range content.Parts {
		if p.FunctionCall != nil {
			m.Calls = append(m.Calls, *p.FunctionCall)
		} else if !p.Thought {
			m.Text += p.Text
		}
	}
	switch first.FinishReason {
	case "STOP":
		return m, nil
	case "MAX_TOKENS":
		return m, ErrTruncated
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR":
		return m, stoppedFor(ErrRefused, first.FinishReason)
	}
	return m, stoppedFor(errStopped, first.FinishReason)
}
