// Package modeljudge writes the questions that a language model is asked, about
// a call, a reply or an eval case, and reads its answers. It does no I/O.
//
// A question keeps its instructions apart from its case. The case is one JSON
// value, so no text in it can end its own quotation, and an answer that does not
// fit the schema exactly is an error.
package modeljudge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/internal/config"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/textfile"
)

// MaxCase is the most, in bytes, that a model is shown. A larger case is refused,
// since what was cut off could be the part that matters.
const MaxCase = 256 << 10

const maxReason = 300

// Question is what a model is asked.
type Question struct {
	// Instructions are Remit's own words, for the system prompt.
	Instructions string
	// Case is what is judged, as JSON with secrets redacted, for the user's turn.
	Case string
	// Schema is the JSON Schema that the answer must fit.
	Schema string
}

// Model gives the text of a model's whole answer, or an error.
type Model func(context.Context, Question) (string, error)

// Dial reaches the provider of a config, with the keys that are found from where
// it was loaded. It is nil unless the program imports remit/llm.
var Dial func(*config.Config, config.Where) (Model, error)

type object = map[string]any

// field is one key of an answer, with its schema.
type field struct{ name, schema string }

// ask keeps the fields in order: a model that gives its reason first decides better.
// Schemas use no bounds, which Anthropic refuses.
func ask(instructions string, c object, redact func(string) string, fields ...field) (Question, error) {
	// A local server would take "<|im_start|>" and its like for the start of a turn.
	text := strings.ReplaceAll(string(strictjson.Append(nil, redacted(c, redact))), "<|", `\u003c|`)
	if len(text) > MaxCase {
		return Question{}, errors.New("there is more to judge than the model's limit of " + textfile.Size(MaxCase) + "; split it")
	}
	var properties, names []string
	for _, f := range fields {
		properties, names = append(properties, `"`+f.name+`":`+f.schema), append(names, `"`+f.name+`"`)
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(names, ",") + `],"additionalProperties":false}`
	return Question{Instructions: instructions, Case: text, Schema: schema}, nil
}

// redacted works on each string before it is escaped, or a key that spans lines
// would not be recognised.
func redacted(v any, redact func(string) string) any {
	switch v := v.(type) {
	case nil, bool, int:
		return v
	case string:
		return redact(v)
	case []string:
		return redactedList(v, redact)
	case []any:
		return redactedList(v, redact)
	case object:
		out := make(object, len(v))
		for key, value := range v {
			if text, ok := value.(string); ok && text != "" && secret.Named(key) {
				value = "[REDACTED]"
			}
			out[redact(key)] = redacted(value, redact)
		}
		return out
	}
	return redact(string(strictjson.Append(nil, v)))
}

func redactedList[T any](list []T, redact func(string) string) []any {
	out := make([]any, len(list))
	for i, item := range list {
		out[i] = redacted(item, redact)
	}
	return out
}

// read gives an answer that is one object with just these keys, of which the
// first holds the model's reason. A code fence round it is forgiven, since some
// servers take a schema as advice, and so is one block of thinking before it, which
// local servers leave in. Any other text could be a quoted verdict.
func read(answer string, keys ...string) (o object, reason string, err error) {
	if answer = strings.TrimSpace(answer); strings.HasPrefix(answer, "<think>") {
		// At the first end, so that one quoted from the evidence makes the answer unfit.
		_, answer, _ = strings.Cut(answer, "</think>")
		answer = strings.TrimSpace(answer)
	}
	if inner, ok := strings.CutPrefix(answer, "```"); ok {
		answer = strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```")
	}
	if o, err = strictjson.ParseObject([]byte(answer)); err != nil {
		return nil, "", unfit("it is not one JSON object")
	}
	for _, key := range keys {
		if o[key] == nil || len(o) != len(keys) {
			return nil, "", unfit("its keys must be " + strings.Join(keys, ", "))
		}
	}
	reason, ok := o[keys[0]].(string)
	if !ok {
		return nil, "", unfit(keys[0] + " must be a string")
	}
	return o, term.Clip(strings.Join(strings.Fields(reason), " "), maxReason), nil
}

func unfit(why string) error {
	return fmt.Errorf("the model's answer does not fit the schema: %s", why)
}

const anyText = `{"type":"string"}`
