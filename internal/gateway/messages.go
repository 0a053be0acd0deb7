package gateway

import (
	"maps"
	"slices"
	"strings"

	"remit"
	"remit/internal/strictjson"
)

// messages is Anthropic's Messages.
type messages struct{}

func (messages) history(request object) (items []item, err error) {
	if len(list(request, "messages")) == 0 {
		return nil, badRequest(`"messages" must be a list with at least one message`)
	}
	for i, m := range list(request, "messages") {
		at := pointer("/messages", i) + "/content"
		switch str(m, "role") {
		case "system":
		case "assistant":
			items = append(items, item{kind: answered})
			for _, block := range list(m, "content") {
				if str(block, "type") == "tool_use" {
					items = append(items, item{kind: called, call: toolUse(block).Call})
				}
			}
		case "user":
			message := item{kind: said, texts: texts(obj(m)["content"], at)}
			for j, block := range list(m, "content") {
				switch str(block, "type") {
				case "tool_result":
					it := result(str(block, "tool_use_id"), obj(block)["content"], pointer(at, j)+"/content", "text")
					for _, inner := range list(block, "content") {
						if it.annotate != nil && obj(inner)["text"] == nil {
							it.texts = append(it.texts, text{value: prose(inner)})
						}
					}
					it.failed, message.aside = strictjson.Get[bool](block, "is_error"), true
					items = append(items, it)
				case "document", "search_result":
					items = append(items, item{kind: attached, texts: []text{{value: prose(block)}}})
				}
			}
			if message.texts != nil {
				items = append(items, message)
			}
		default:
			return nil, badRequest("message %d has no role that Messages knows", i)
		}
	}
	return items, nil
}

func toolUse(block any) call {
	c := readCall(str(block, "id"), str(block, "name"), obj(block)["input"])
	// A stream leaves a string here only if it did not parse.
	_, garbled := obj(block)["input"].(string)
	c.unreadable = c.unreadable || garbled
	return c
}

func (messages) instruct(request object, text string) edit {
	return appendText(request["system"], "/system", "text", text)
}

func (messages) turns(answer object) []turn {
	blocks, ok := answer["content"].([]any)
	if !ok {
		return nil
	}
	var t turn
	var shown strings.Builder
	rest := []any{answer["stop_details"]}
	for _, block := range blocks {
		switch kind := str(block, "type"); {
		case kind == "tool_use":
			t.calls = append(t.calls, toolUse(block))
		case kind == "text":
			shown.WriteString(str(block, "text"))
			rest = append(rest, with(obj(block), "text", nil))
		case strings.HasSuffix(kind, "_tool_result"):
			ran := remit.Call{ID: str(block, "tool_use_id"), Tool: strings.TrimSuffix(kind, "_tool_result")}
			t.ran = append(t.ran, remit.Result{Call: ran, Text: prose(block)})
			fallthrough
		default:
			rest = append(rest, block)
		}
	}
	t.text, t.rest = shown.String(), prose(rest)
	t.mend = func(m mend) {
		kept := mendList(blocks, m, func(block any) bool { return str(block, "type") == "tool_use" },
			object{"type": "text", "text": parted(t.shownAfter(m), m.add)})
		answer["content"], answer["stop_sequence"] = kept, nil
		if delete(answer, "stop_details"); !m.keepsCalls() {
			answer["stop_reason"] = "end_turn"
		}
	}
	return []turn{t}
}

func (t *turn) shownAfter(m mend) string {
	if m.wipe {
		return ""
	}
	return t.text
}

// mendList mends a list of blocks. The note goes where the first call stood,
// since nothing from there on has been sent, and the calls have to come last.
func mendList(blocks []any, m mend, isCall func(any) bool, note object) []any {
	kept, calls := []any{}, 0
	for _, block := range blocks {
		if !isCall(block) {
			if !m.wipe {
				kept = append(kept, block)
			}
			continue
		}
		if calls == 0 && m.add != "" {
			kept = append(kept, note)
		}
		if calls++; !m.drop[calls-1] {
			kept = append(kept, block)
		}
	}
	if calls == 0 && m.add != "" {
		kept = append(kept, note)
	}
	return kept
}

func (messages) blank(request object) object {
	return object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": request["model"], "content": []any{},
		"usage": object{"input_tokens": 0, "output_tokens": 0},
	}
}

type messageStream struct {
	message object
	blocks  []any
	ended   bool
	// stray says that some event has no place in the message.
	stray bool
}

func (messages) assembler() assembler { return &messageStream{} }

func (s *messageStream) add(e event) (waits bool) {
	index := strictjson.Int(e.data, "index")
	switch kind := str(e.data, "type"); {
	case kind == "ping", kind == "content_block_stop":
	case kind == "message_start" && s.message == nil:
		s.message = with(obj(e.data, "message"))
		s.blocks = slices.Clone(list(s.message, "content"))
		return len(s.blocks) > 0
	case kind == "content_block_start" && index == len(s.blocks):
		s.blocks = append(s.blocks, with(obj(e.data, "content_block")))
		return str(e.data, "content_block", "type") == "tool_use"
	case kind == "content_block_delta" && index >= 0 && index < len(s.blocks) && obj(s.blocks[index]) != nil:
		delta := with(obj(e.data, "delta"))
		delete(delta, "type")
		if citation := delta["citation"]; citation != nil {
			delta = object{"citations": []any{citation}}
		}
		accrue(obj(s.blocks[index]), delta)
	case kind == "message_delta" && s.message != nil:
		maps.Copy(s.message, obj(e.data, "delta"))
		usage := with(obj(s.message, "usage"))
		maps.Copy(usage, obj(e.data, "usage"))
		s.message["usage"] = usage
		return true
	case kind == "message_stop":
		s.ended = true
		return true
	default:
		s.stray = s.stray || prose(e.data) != "" || strings.HasPrefix(kind, "content_block")
		return s.stray
	}
	return false
}

func (s *messageStream) whole() (object, bool) {
	if s.message == nil || !s.ended {
		return nil, false
	}
	for _, block := range list(settle(s.blocks)) {
		if input := str(block, "partial_json"); input != "" {
			var err error
			if obj(block)["input"], err = strictjson.ParseObject([]byte(input)); err != nil {
				obj(block)["input"] = input
			}
		}
		delete(obj(block), "partial_json")
	}
	return with(s.message, "content", append([]any{}, s.blocks...)), !s.stray
}

func (messages) render(answer object, sent []event) (events []event) {
	count := func(kind string) (n int) {
		for _, e := range sent {
			if str(e.data, "type") == kind {
				n++
			}
		}
		return n
	}
	if count("message_start") == 0 {
		events = append(events, typed("message_start", "message", with(answer, "content", []any{}, "stop_reason", nil, "stop_sequence", nil)))
	}
	begun, ended := count("content_block_start"), count("content_block_stop")
	for i, v := range list(answer, "content") {
		start, deltas := with(obj(v)), []object{}
		for _, part := range [...]string{"text", "thinking", "signature"} {
			if text, ok := start[part].(string); ok {
				start[part], deltas = "", append(deltas, object{"type": part + "_delta", part: text})
			}
		}
		if input := obj(start, "input"); input != nil {
			start["input"], deltas = object{}, append(deltas, object{"type": "input_json_delta", "partial_json": string(strictjson.Append(nil, input))})
		}
		if i >= begun {
			events = append(events, typed("content_block_start", "index", i, "content_block", start))
			for _, delta := range deltas {
				events = append(events, typed("content_block_delta", "index", i, "delta", delta))
			}
		}
		if i >= ended {
			events = append(events, typed("content_block_stop", "index", i))
		}
	}
	end := object{"stop_reason": answer["stop_reason"], "stop_sequence": answer["stop_sequence"]}
	return append(events, typed("message_delta", "delta", end, "usage", answer["usage"]), typed("message_stop"))
}

func (messages) failure(r *refusal) event {
	return typed("error", "error", object{"type": r.kind(), "message": r.Message})
}

func (messages) ping() string { return "event: ping\ndata: {\"type\":\"ping\"}\n\n" }
