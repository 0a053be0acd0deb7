package gateway

import (
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"remit"
	"remit/internal/host"
	"remit/internal/llm"
	"remit/internal/strictjson"
)

type object = map[string]any

// A dialect is one provider's API. It translates, and decides nothing.
type dialect interface {
	// history reads the conversation that a request holds.
	history(request object) ([]item, error)
	// instruct adds text to the request's system prompt.
	instruct(request object, text string) edit
	// turns reads a whole answer. Nil means that it is not one.
	turns(answer object) []turn
	// unknown gives the fields round the turns that hold text.
	unknown(answer object) []field
	// blank gives an answer with one turn that says nothing.
	blank(request object) object
	assembler() assembler
	// render gives the events of an answer that are left once sent have gone.
	render(answer object, sent []event) []event
	// failure gives an error's body, and the name of its event in a stream.
	failure(*refusal) event
	// ping is what keeps a stream alive, ready to send.
	ping() string
}

// An assembler puts a streamed answer together.
type assembler interface {
	// add takes the next event, and reports whether it has to wait for the
	// verdicts: it is part of a call, or ends the answer.
	add(event) (waits bool)
	// whole gives nil if the stream broke off. Faithful is false if the events
	// say something that the answer does not, so that they must not be sent.
	whole() (answer object, faithful bool)
}

type itemKind uint8

const (
	said     itemKind = iota // by the user
	attached                 // to the user's message, by somebody else
	answered                 // by the model
	called
	returned
)

// item is one step of a conversation.
type item struct {
	kind itemKind
	// texts are a message's, or a result's.
	texts []text
	// call is whole for a call, and has the ID for a result.
	call   remit.Call
	failed bool
	// aside marks a user's message that also carries results.
	aside bool
	// annotate, if set, adds a note to a result.
	annotate func(note string) edit
}

// text is a string and its place in the request, as a JSON pointer.
type text struct{ value, at string }

func (it item) joined() string {
	values := make([]string, len(it.texts))
	for i, t := range it.texts {
		values[i] = t.value
	}
	return host.Join(values...)
}

// turn is one alternative that an answer offers; nearly always there is one.
type turn struct {
	// text is what a user would be shown, and rest all else that the model wrote:
	// thinking, refusals, citations and fields that Remit does not know.
	text, rest string
	calls      []call
	// ran holds the results of tools that the provider ran by itself.
	ran  []remit.Result
	mend func(mend)
}

type call struct {
	remit.Call
	unreadable bool
}

// mend is a change to a turn.
type mend struct {
	// wipe takes out everything but the calls, and drop marks the calls to take out.
	wipe bool
	drop []bool
	// add is text to put after what is left.
	add string
}

func (m mend) keepsCalls() bool { return slices.Contains(m.drop, false) }

func readCall(id, tool string, args any) call {
	if s, ok := args.(string); ok && strings.TrimSpace(s) == "" {
		args = nil
	}
	object, err := host.Args(args)
	return call{remit.Call{ID: id, Tool: tool, Args: object}, err != nil || tool == ""}
}

// freeForm gives the arguments of a tool that takes bare text.
func freeForm(input string) object { return object{"input": input} }

func str(v any, keys ...string) string { return strictjson.Get[string](v, keys...) }
func list(v any, keys ...string) []any { return strictjson.Get[[]any](v, keys...) }
func obj(v any, keys ...string) object { return strictjson.Get[object](v, keys...) }

// with gives a copy of an object with keys set. Pairs are key, value.
func with(o object, pairs ...any) object {
	out := make(object, len(o)+len(pairs)/2)
	maps.Copy(out, o)
	for i := 0; i < len(pairs); i += 2 {
		out[pairs[i].(string)] = pairs[i+1]
	}
	return out
}

// madeMark is in the ids of answers that no upstream has seen.
const madeMark = "remit"

func newID(prefix string) string { return prefix + madeMark + strings.ToLower(rand.Text()) }

func pointer(base string, index int) string { return base + "/" + strconv.Itoa(index) }

// texts reads content that is a string, or a list of blocks of which some have text.
func texts(content any, at string) (found []text) {
	switch content := content.(type) {
	case string:
		return []text{{content, at}}
	case []any:
		for i, block := range content {
			if s, ok := block.(string); ok {
				found = append(found, text{s, pointer(at, i)})
			} else if s, ok := obj(block)["text"].(string); ok {
				found = append(found, text{s, pointer(at, i) + "/text"})
			}
		}
	}
	return found
}

// result gives the item for what a call gave back, in the key of a message.
func result(id string, content any, at, blockType string) item {
	it := item{kind: returned, call: remit.Call{ID: id}}
	switch content.(type) {
	case string, []any:
		it.annotate = func(note string) edit { return appendText(content, at, blockType, note) }
	}
	if it.texts = texts(content, at); it.texts == nil {
		it.texts = []text{{value: prose(content)}}
	}
	return it
}

// prose gives the strings in values that a person could be shown, a line each.
func prose(values ...any) string {
	var lines []string
	eachProse(values, func(text string) { lines = append(lines, text) })
	return strings.Join(lines, "\n")
}

// eachProse leaves out labels and sealed data: a rule that forbids "assistant"
// must not stop every reply.
func eachProse(v any, visit func(string)) {
	switch v := v.(type) {
	case string:
		if v != "" {
			visit(v)
		}
	case []any:
		for _, member := range v {
			eachProse(member, visit)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !label(key) && !sealed(key, v) {
				eachProse(v[key], visit)
			}
		}
	}
}

// label reports whether a key names or classes a thing, so that a stream may repeat it.
func label(key string) bool {
	switch key {
	case "id", "type", "role", "status", "format", "phase", "object", "model", "finish_reason", "media_type":
		return true
	}
	return strings.HasSuffix(key, "_id")
}

func sealed(key string, in object) bool {
	switch kind := str(in, "type"); key {
	case "data":
		return kind != "text"
	case "result":
		return kind == "image_generation_call"
	}
	return strings.HasSuffix(key, "signature") || strings.HasPrefix(key, "encrypted") || key == "logprobs" || key == "image_url"
}

// edit is an operation of a JSON Patch.
type edit struct {
	op, at string
	value  any
}

// appendText adds text to content that is missing, a string or a list of blocks.
func appendText(content any, at, blockType, more string) edit {
	switch content := content.(type) {
	case []any:
		return edit{"add", at + "/-", object{"type": blockType, "text": more}}
	case string:
		more = paragraphs(content, more)
	}
	return edit{"add", at, more}
}

func paragraphs(first, second string) string { return first + parted(first, second) }

// parted gives text as it must be written to stand apart from what came before.
func parted(before, text string) string {
	if before == "" || text == "" {
		return text
	}
	return "\n\n" + text
}

// patch edits a request in place. Decoding and encoding it would reorder keys,
// and the order of a schema's properties changes what a model writes.
func patch(body []byte, edits []edit) ([]byte, error) {
	if len(edits) == 0 {
		return body, nil
	}
	ops := make([]any, len(edits))
	for i, e := range edits {
		ops[i] = object{"op": e.op, "path": e.at, "value": e.value}
	}
	root, err := hujson.Parse(body)
	if err == nil {
		err = root.Patch(strictjson.Append(nil, ops))
	}
	if err != nil {
		return nil, badRequest("the contract cannot be added to this request")
	}
	return root.Pack(), nil
}

// refusal is an error for the client, which a dialect gives its shape.
type refusal struct {
	Status  int
	Message string
	// code is the upstream's own, if it gave one.
	code string
}

func (r *refusal) Error() string { return r.Message }

// kind gives the name that both providers have for a status.
func (r *refusal) kind() string {
	switch status := r.Status; {
	case status == 401:
		return "authentication_error"
	case status == 403:
		return "permission_error"
	case status == 404:
		return "not_found_error"
	case status == 413:
		return "request_too_large"
	case status == 429:
		return "rate_limit_error"
	case status == llm.StatusOverloaded:
		return "overloaded_error"
	case status >= 500:
		return "api_error"
	}
	return "invalid_request_error"
}
