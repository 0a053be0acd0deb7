package scripted

import "maps"

// with gives a copy of an object with a key set.
func with(o object, key string, v any) object {
	o = maps.Clone(o)
	o[key] = v
	return o
}

func (a *answer) anthropic(s Step) {
	content, stop := []any{}, "end_turn"
	if s.Text != "" {
		content = append(content, object{"type": "text", "text": s.Text})
	}
	for _, c := range s.Calls {
		content, stop = append(content, object{"type": "tool_use", "id": a.id("toolu"), "name": c.Name, "input": c.Args}), "tool_use"
	}
	message := object{
		"id": a.id("msg"), "type": "message", "role": "assistant", "model": a.name, "content": []any{},
		"stop_reason": nil, "usage": object{"input_tokens": 10, "output_tokens": 5},
	}
	if !a.stream {
		a.whole(with(with(message, "content", content), "stop_reason", stop))
		return
	}
	a.event("message_start", object{"message": message})
	for i, item := range content {
		delta := func(d object) { a.event("content_block_delta", object{"index": i, "delta": d}) }
		if block := item.(object); block["type"] == "text" {
			a.event("content_block_start", object{"index": i, "content_block": with(block, "text", "")})
			s.lines(func(line string, _ bool) { delta(object{"type": "text_delta", "text": line}) })
		} else {
			a.event("content_block_start", object{"index": i, "content_block": with(block, "input", object{})})
			delta(object{"type": "input_json_delta", "partial_json": encode(block["input"])})
		}
		a.event("content_block_stop", object{"index": i})
	}
	a.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 5}})
	a.event("message_stop", object{})
}

func (a *answer) gemini(s Step) {
	chunk := func(parts []any, last bool) object {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
		if last {
			candidate["finishReason"] = "STOP"
		}
		return object{"candidates": []any{candidate}, "usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}}
	}
	var parts []any
	if !a.stream && s.Text != "" {
		parts = append(parts, object{"text": s.Text})
	}
	for _, c := range s.Calls {
		parts = append(parts, object{"functionCall": object{"name": c.Name, "args": c.Args}})
	}
	if !a.stream {
		a.whole(chunk(parts, true))
		return
	}
	s.lines(func(line string, last bool) { a.data(chunk([]any{object{"text": line}}, last && parts == nil)) })
	if parts != nil {
		a.data(chunk(parts, true))
	}
}

func (a *answer) responses(s Step) {
	var items []any
	if s.Text != "" {
		items = append(items, object{"type": "message", "id": a.id("msg"), "role": "assistant", "status": "completed",
			"content": []any{object{"type": "output_text", "text": s.Text, "annotations": []any{}}}})
	}
	for _, c := range s.Calls {
		item := object{"type": "function_call", "id": a.id("fc"), "call_id": a.id("call"), "name": c.Name, "status": "completed"}
		if c.Raw != "" {
			item["type"], item["input"] = "custom_tool_call", c.Raw
		} else {
			item["arguments"] = encode(c.Args)
		}
		if c.Namespace != "" {
			item["namespace"] = c.Namespace
		}
		items = append(items, item)
	}
	begun := object{"id": a.id("resp"), "object": "response", "created_at": 1, "model": a.name, "status": "in_progress", "output": []any{}}
	done := with(with(begun, "status", "completed"), "output", items)
	done["usage"] = object{"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
	if !a.stream {
		a.whole(done)
		return
	}
	a.event("response.created", object{"response": begun})
	for i, v := range items {
		item := v.(object)
		delta := func(kind, text string) {
			a.event(kind, object{"item_id": item["id"], "output_index": i, "content_index": 0, "delta": text})
		}
		switch item["type"] {
		case "message":
			a.event("response.output_item.added", object{"output_index": i, "item": with(item, "content", []any{})})
			a.event("response.content_part.added", object{"item_id": item["id"], "output_index": i, "content_index": 0,
				"part": object{"type": "output_text", "text": "", "annotations": []any{}}})
			s.lines(func(line string, _ bool) { delta("response.output_text.delta", line) })
		case "function_call":
			a.event("response.output_item.added", object{"output_index": i, "item": with(item, "arguments", "")})
			delta("response.function_call_arguments.delta", item["arguments"].(string))
		}
		a.event("response.output_item.done", object{"output_index": i, "item": item})
	}
	a.event("response.completed", object{"response": done})
}

func (a *answer) chat(s Step) {
	var calls []any
	finish := "stop"
	for i, c := range s.Calls {
		finish = "tool_calls"
		calls = append(calls, object{"index": i, "id": a.id("call"), "type": "function", "function": object{"name": c.Name, "arguments": encode(c.Args)}})
	}
	head := object{"id": a.id("chat"), "object": "chat.completion.chunk", "created": 1, "model": a.name}
	choice := func(key string, v object, finish any) object {
		return with(head, "choices", []any{object{"index": 0, key: v, "finish_reason": finish}})
	}
	usage := object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
	if !a.stream {
		message := object{"role": "assistant", "content": s.Text}
		if calls != nil {
			message["tool_calls"] = calls
		}
		head["object"] = "chat.completion"
		a.whole(with(choice("message", message, finish), "usage", usage))
		return
	}
	a.data(choice("delta", object{"role": "assistant"}, nil))
	s.lines(func(line string, _ bool) { a.data(choice("delta", object{"content": line}, nil)) })
	if calls != nil {
		a.data(choice("delta", object{"tool_calls": calls}, nil))
	}
	a.data(with(choice("delta", object{}, finish), "usage", usage))
	a.send("data: [DONE]")
}
