package gateway

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/internal/strictjson"
)

// chat is OpenAI's Chat Completions.
type chat struct{}

func (chat) history(request object) (items []item, err error) {
	if len(list(request, "messages")) == 0 {
		return nil, badRequest(`"messages" must be a list with at least one message`)
	}
	for i, m := range list(request, "messages") {
		content, at := obj(m)["content"], pointer("/messages", i)+"/content"
		switch str(m, "role") {
		case "system", "developer":
		case "user":
			items = append(items, item{kind: said, texts: texts(content, at)})
		case "assistant":
			items = append(items, item{kind: answered})
			for _, c := range chatCalls(obj(m)) {
				items = append(items, item{kind: called, call: c.Call})
			}
		case "tool":
			items = append(items, result(str(m, "tool_call_id"), content, at, "text"))
		case "function":
			items = append(items, result(str(m, "name"), content, at, "text"))
		default:
			return nil, badRequest("message %d has no role that Chat Completions knows", i)
		}
	}
	return items, nil
}

// chatCalls gives a message's calls, with one in the older form last.
func chatCalls(message object) (calls []call) {
	for _, c := range list(message, "tool_calls") {
		if custom := obj(c, "custom"); custom != nil {
			calls = append(calls, readCall(str(c, "id"), str(custom, "name"), freeForm(str(custom, "input"))))
		} else {
			calls = append(calls, readCall(str(c, "id"), str(c, "function", "name"), obj(c, "function")["arguments"]))
		}
	}
	if f := obj(message, "function_call"); f != nil {
		calls = append(calls, readCall(str(f, "name"), str(f, "name"), f["arguments"]))
	}
	return calls
}

// instruct extends the first system message, since some models take only one.
func (chat) instruct(request object, text string) edit {
	first := obj(list(request, "messages")[0])
	if role := str(first, "role"); role == "system" || role == "developer" {
		return appendText(first["content"], "/messages/0/content", "text", text)
	}
	return edit{"add", "/messages/0", object{"role": "system", "content": text}}
}

func (chat) turns(answer object) (turns []turn) {
	for _, v := range list(answer, "choices") {
		choice, message := obj(v), obj(v, "message")
		if message == nil {
			return nil
		}
		rest := with(message, "tool_calls", nil, "function_call", nil, "name", nil)
		// Content may be a list of parts, which a stream can cut anywhere.
		var shown, thought strings.Builder
		for _, t := range texts(message["content"], "") {
			shown.WriteString(t.value)
		}
		if parts, ok := message["content"].([]any); ok {
			for _, part := range parts {
				eachProse(with(obj(part), "text", nil), func(text string) { thought.WriteString(text) })
			}
		}
		if obj(message, "content") == nil {
			rest["content"] = thought.String()
		}
		turns = append(turns, turn{
			text: shown.String(), rest: prose(rest, choice["text"]), calls: chatCalls(message),
			mend: func(m mend) { mendChoice(choice, m) },
		})
	}
	return turns
}

func mendChoice(choice object, m mend) {
	old := obj(choice, "message")
	message := with(old, "tool_calls", nil, "function_call", nil)
	if m.wipe {
		message = object{"role": "assistant", "refusal": nil}
		maps.DeleteFunc(choice, func(key string, _ any) bool { return key != "index" && key != "finish_reason" })
	}
	delete(message, "tool_calls")
	delete(message, "function_call")
	for i, dropped := range m.drop {
		if all := list(old, "tool_calls"); !dropped && i < len(all) {
			message["tool_calls"] = append(list(message, "tool_calls"), all[i])
		} else if !dropped {
			message["function_call"] = old["function_call"]
		}
	}
	if parts, ok := message["content"].([]any); ok {
		message["content"] = append(parts, object{"type": "text", "text": m.add})
	} else {
		message["content"] = paragraphs(str(message, "content"), m.add)
	}
	choice["message"], choice["logprobs"] = message, nil
	if !m.keepsCalls() {
		choice["finish_reason"] = "stop"
	}
}

func (chat) blank(request object) object {
	return object{
		"id": newID("chatcmpl-"), "object": "chat.completion", "created": time.Now().Unix(), "model": request["model"],
		"choices": []any{object{"index": 0, "message": object{}}},
		"usage":   object{"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
	}
}

type chatStream struct {
	head  object
	body  object // only the choices
	ended bool
	// astray says that the events hold more than the answer does, such as whole
	// messages beside the deltas, or that clients would put them together otherwise.
	astray bool
	// calls has the latest call under each pair of a choice's index and a call's.
	calls map[[2]strictjson.Number]openCall
	begun int
}

type openCall struct {
	id    string
	place strictjson.Number
}

// placeCalls gives each piece of a call the place of its call. Some upstreams give
// every call the index 0, or none, so a piece with a name can also begin one.
func (s *chatStream) placeCalls(choice strictjson.Number, pieces []any) (placed []any) {
	for _, piece := range pieces {
		index, id := strictjson.Get[strictjson.Number](piece, "index"), str(piece, "id")
		key := [2]strictjson.Number{choice, index}
		c, open := s.calls[key]
		another := open && str(piece, "function", "name") != "" && (index == "" || id != "" && c.id != "" && id != c.id)
		if !open || another {
			c = openCall{id, strictjson.Number(strconv.Itoa(s.begun))}
			s.calls[key], s.begun = c, s.begun+1
		}
		s.astray = s.astray || another || index == ""
		placed = append(placed, with(obj(piece), "index", c.place))
	}
	return placed
}

func (chat) assembler() assembler {
	return &chatStream{head: object{}, body: object{}, calls: map[[2]strictjson.Number]openCall{}}
}

func (s *chatStream) add(e event) (waits bool) {
	if e.data == nil {
		s.ended = true
		return true
	}
	for _, f := range unknownIn(s.head, chatKeys) { // only its last value is checked
		s.astray = s.astray || e.data[f.key] != nil && prose(e.data[f.key]) != prose(s.head[f.key])
	}
	for key, v := range e.data {
		if v != nil && v != "" && key != "choices" {
			s.head[key] = v
		}
	}
	for _, choice := range list(e.data, "choices") {
		delta, index := with(obj(choice, "delta")), cmp.Or(strictjson.Get[strictjson.Number](choice, "index"), "0")
		if pieces := list(delta, "tool_calls"); len(pieces) > 0 {
			delta["tool_calls"] = s.placeCalls(index, pieces)
		}
		part := object{"index": index, "message": delta}
		for _, f := range unknownIn(obj(choice), choiceKeys) {
			part[f.key] = f.in[f.key]
		}
		if obj(choice, "message") != nil || str(choice, "text") != "" {
			s.astray, waits = true, true
		}
		if finish := str(choice, "finish_reason"); finish != "" {
			part["finish_reason"], waits = finish, true
		}
		accrue(s.body, object{"choices": []any{part}})
		waits = waits || len(list(delta, "tool_calls")) > 0 || delta["function_call"] != nil
	}
	return waits
}

func (s *chatStream) whole() (object, bool) {
	choices := list(settle(s.body), "choices")
	for _, choice := range choices {
		if str(choice, "finish_reason") == "" && !s.ended {
			return nil, false
		}
	}
	slices.SortStableFunc(choices, func(a, b any) int { return cmp.Compare(strictjson.Int(a, "index"), strictjson.Int(b, "index")) })
	return with(s.head, "choices", choices), !s.astray
}

func (chat) render(answer object, sent []event) (events []event) {
	before := chat{}.assembler().(*chatStream)
	for _, e := range sent {
		before.add(e)
	}
	head := with(answer, "object", "chat.completion.chunk")
	delete(head, "usage")
	chunk := func(index, delta, finish any) {
		events = append(events, event{data: with(head, "choices", []any{object{"index": index, "delta": delta, "finish_reason": finish}})})
	}
	for _, choice := range list(answer, "choices") {
		index, delta := obj(choice)["index"], with(obj(choice, "message"))
		for _, old := range list(settle(before.body), "choices") {
			if obj(old)["index"] != index {
				continue
			}
			for key, had := range obj(old, "message") {
				if text, ok := had.(string); ok && key != "role" {
					delta[key] = strings.TrimPrefix(str(delta, key), text)
				} else if had != nil && key != "tool_calls" {
					delete(delta, key)
				}
			}
		}
		for i, c := range list(delta, "tool_calls") {
			obj(c)["index"] = i
		}
		chunk(index, delta, nil)
		chunk(index, object{}, cmp.Or(str(choice, "finish_reason"), "stop"))
	}
	events[len(events)-1].data["usage"] = answer["usage"]
	return append(events, event{})
}

func (chat) failure(r *refusal) event {
	return event{data: object{"error": object{"message": r.Message, "type": r.kind(), "param": nil, "code": cmp.Or(r.code, r.kind())}}}
}

func (chat) ping() string { return ": keep-alive\n\n" }
