package llm

import (
	"cmp"
	"net/http"
	"strings"

	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// StatusOverloaded is Anthropic's status for a model that is too busy.
const StatusOverloaded = 529

// Fault is what a provider says has gone wrong. Its texts hold no secret.
type Fault struct {
	Message, Code string
	// Status is the one that such a fault has, for one that came inside a success.
	Status int
}

// ReadFault reads the body of an error, or an event of a stream, that answered a
// request made with key. It reports whether the body says that it is an error.
func ReadFault(body any, key string) (f Fault, is bool) {
	const maxMessage, maxCode = 1000, 64
	if several, ok := body.([]any); ok && len(several) > 0 { // Gemini, in OpenAI's format
		body = several[0]
	}
	top := strictjson.Get[object](body)
	said := top["error"]
	if kind := top["type"]; kind == "response.failed" {
		said, is = strictjson.Get[object](top, "response")["error"], true
	} else if is = said != nil || kind == "error" || top["object"] == "error"; said == nil {
		said = top // with no wrapper, as in an event of Responses and from vLLM
	}
	text := func(keys ...string) string { return strictjson.Get[string](said, keys...) }
	clean := func(s string, most int) string {
		if key != "" {
			s = strings.ReplaceAll(s, key, "[key]")
		}
		return term.Clip(secret.Redact(s), most)
	}
	f = Fault{Message: clean(cmp.Or(text(), text("message"), text("detail")), maxMessage), Code: clean(text("code"), maxCode)}
	if f.Status = strictjson.Int(said, "code"); f.Status < http.StatusBadRequest || f.Status > 599 {
		f.Status = cmp.Or(statusOf(f.Code), statusOf(text("type")), http.StatusBadGateway)
	}
	return f, is
}

func statusOf(name string) int {
	switch name {
	case "invalid_request_error", "invalid_prompt", "context_length_exceeded":
		return http.StatusBadRequest
	case "rate_limit_error", "rate_limit_exceeded", "insufficient_quota":
		return http.StatusTooManyRequests
	case "overloaded_error":
		return StatusOverloaded
	}
	return 0
}
