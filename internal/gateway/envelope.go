package gateway

import "slices"

// field is a key of an answer, outside its messages, that Remit does not know.
// Some upstreams copy the reply or the whole prompt into one.
type field struct {
	in  object
	key string
}

func unknownIn(o object, known []string) (fields []field) {
	for key, v := range o {
		if !label(key) && !slices.Contains(known, key) && prose(v) != "" {
			fields = append(fields, field{o, key})
		}
	}
	return fields
}

var (
	chatKeys    = []string{"choices", "usage", "system_fingerprint", "service_tier", "obfuscation"}
	choiceKeys  = []string{"index", "message", "delta", "text", "logprobs"}
	messageKeys = []string{"content", "usage", "stop_reason", "stop_sequence", "stop_details", "container"}
	// Most of these are the client's own settings, echoed.
	responseKeys = []string{
		"output", "output_text", "usage", "incomplete_details", "instructions", "tools", "tool_choice", "text", "reasoning", "metadata", "prompt",
		"prompt_cache_key", "prompt_cache_retention", "safety_identifier", "service_tier", "truncation", "user", "conversation", "billing",
	}
)

func (chat) unknown(answer object) []field {
	fields := unknownIn(answer, chatKeys)
	for _, choice := range list(answer, "choices") {
		fields = append(fields, unknownIn(obj(choice), choiceKeys)...)
	}
	return fields
}

func (messages) unknown(answer object) []field  { return unknownIn(answer, messageKeys) }
func (responses) unknown(answer object) []field { return unknownIn(answer, responseKeys) }

// trimEnvelope leaves out each unknown field that breaks a rule, and all of them
// from an answer that was mended. The reply stands and no event is raised, since
// such a field is as likely to be the provider's name as the model's words.
func (x *exchange) trimEnvelope(answer object, mended bool) (changed bool) {
	if !x.held {
		return false
	}
	for _, f := range x.dialect.unknown(answer) {
		if text := prose(f.in[f.key]); mended || x.agent.Contract.Review(text, x.agent.Guardrails).Text != text {
			delete(f.in, f.key)
			changed = true
		}
	}
	return changed
}
