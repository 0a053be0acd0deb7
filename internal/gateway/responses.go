package gateway

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"remit"
	"remit/internal/strictjson"
)

// responses is OpenAI's Responses.
type responses struct{}

func (responses) history(request object) (items []item, err error) {
	if strictjson.Get[bool](request, "background") {
		return nil, badRequest("a background response would be fetched unchecked, so the gateway does not relay one")
	}
	switch input := request["input"].(type) {
	case nil, []any:
	case string:
		return []item{{kind: said, texts: texts(input, "/input")}}, nil
	default:
		return nil, badRequest(`"input" must be a string or a list`)
	}
	for i, v := range list(request, "input") {
		at := pointer("/input", i)
		switch role := str(v, "role"); {
		case obj(v) == nil:
			return nil, badRequest("item %d of the input is not an object", i)
		case role == "user":
			items = append(items, item{kind: said, texts: texts(obj(v)["content"], at+"/content")})
		case role == "assistant":
			items = append(items, item{kind: answered})
		case strings.HasSuffix(str(v, "type"), "_output"):
			items = append(items, result(cmp.Or(str(v, "call_id"), str(v, "id")), obj(v)["output"], at+"/output", "input_text"))
		case isCallItem(v):
			items = append(items, item{kind: called, call: callItem(v).Call})
		}
	}
	return items, nil
}

// isCallItem reports whether an item is for the client to run or to allow.
func isCallItem(v any) bool {
	kind := str(v, "type")
	return kind == "function_call" || kind == "mcp_approval_request" || strings.HasSuffix(kind, "_call") && str(v, "call_id") != ""
}

func callItem(v any) call {
	id, name, o := cmp.Or(str(v, "call_id"), str(v, "id")), str(v, "name"), obj(v)
	if space := strings.TrimRight(str(v, "namespace"), "_"); strings.HasPrefix(space, "mcp__") {
		name = space + "__" + name
	}
	switch kind := str(v, "type"); kind {
	case "function_call":
		return readCall(id, name, o["arguments"])
	case "custom_tool_call":
		return readCall(id, name, freeForm(str(v, "input")))
	case "mcp_approval_request":
		return readCall(id, "mcp__"+str(v, "server_label")+"__"+name, o["arguments"])
	case "shell_call":
		c := readCall(id, "Bash", object{"command": prose(list(v, "action", "commands"))})
		c.HostTool = "shell"
		return c
	case "apply_patch_call":
		verb := map[string]string{"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}[str(v, "operation", "type")]
		c := readCall(id, "apply_patch", freeForm("*** Begin Patch\n*** "+verb+" File: "+str(v, "operation", "path")+"\n"+str(v, "operation", "diff")+"\n*** End Patch"))
		c.unreadable = verb == ""
		return c
	default:
		args := obj(v, "action")
		if args == nil {
			args = with(o, "id", nil, "call_id", nil)
		}
		return readCall(id, strings.TrimSuffix(kind, "_call"), args)
	}
}

func (responses) instruct(request object, text string) edit {
	return edit{"add", "/instructions", paragraphs(str(request, "instructions"), text)}
}

// unecho puts the client's own instructions back into a response, which would
// otherwise hand over the contract with every phrase that it forbids.
func unecho(response, request object) (changed bool) {
	if changed = response["instructions"] != nil; changed {
		response["instructions"] = request["instructions"]
	}
	return changed
}

func (responses) turns(answer object) []turn {
	output, ok := answer["output"].([]any)
	if !ok {
		return nil
	}
	var t turn
	var shown strings.Builder
	var rest []any
	for _, v := range output {
		switch kind := str(v, "type"); {
		case isCallItem(v):
			t.calls = append(t.calls, callItem(v))
		case kind == "message":
			for _, part := range list(v, "content") {
				shown.WriteString(str(part, "text"))
				rest = append(rest, with(obj(part), "text", nil))
			}
		case kind == "mcp_list_tools": // the operator's own tools
		case strings.HasSuffix(kind, "_call"):
			ran := remit.Call{ID: str(v, "id"), Tool: strings.TrimSuffix(kind, "_call")}
			t.ran = append(t.ran, remit.Result{Call: ran, Text: prose(obj(v)["output"], obj(v)["outputs"], obj(v)["results"])})
			fallthrough
		default:
			rest = append(rest, v)
		}
	}
	if t.text = shown.String(); str(answer, "output_text") != t.text {
		rest = append(rest, answer["output_text"])
	}
	t.rest = prose(rest)
	t.mend = func(m mend) {
		part := object{"type": "output_text", "text": parted(t.shownAfter(m), m.add), "annotations": []any{}}
		note := object{"type": "message", "id": newID("msg_"), "role": "assistant", "status": "completed", "content": []any{part}}
		answer["output"], answer["status"], answer["incomplete_details"] = mendList(output, m, isCallItem, note), "completed", nil
		delete(answer, "output_text")
	}
	return []turn{t}
}

func (responses) blank(request object) object {
	return object{
		"id": newID("resp_"), "object": "response", "created_at": time.Now().Unix(), "model": request["model"], "output": []any{},
		"error": nil, "parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{},
		"usage": object{
			"input_tokens": 0, "output_tokens": 0, "total_tokens": 0,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
		},
	}
}

// responseStream has each text up to four times: in deltas, in the event that ends
// them, in the item and in the response. Clients differ in which they read.
type responseStream struct {
	response object
	items    map[int]any
	// heard holds, by item, the joined deltas and whatever else the events said.
	heard map[int]object
	calls map[int]bool
}

func (responses) assembler() assembler {
	return &responseStream{items: map[int]any{}, heard: map[int]object{}, calls: map[int]bool{}}
}

func (s *responseStream) add(e event) (waits bool) {
	kind, index := str(e.data, "type"), strictjson.Int(e.data, "output_index")
	if s.heard[index] == nil {
		s.heard[index] = object{}
	}
	switch item := e.data["item"]; {
	case e.data == nil:
		return true
	case kind == "response.completed", kind == "response.incomplete":
		s.response = obj(e.data, "response")
		return true
	case isCallItem(item), strings.Contains(kind, "function_call"), strings.Contains(kind, "tool_call"):
		s.calls[index] = true
	}
	said := with(e.data, "obfuscation", nil, "response", obj(e.data, "response")["output"], "partial_image_b64", nil)
	if kind == "response.output_item.done" {
		s.items[index] = e.data["item"]
	} else if delta, ok := e.data["delta"].(string); ok {
		part := strictjson.Append([]byte(kind), []any{e.data["content_index"], e.data["summary_index"]})
		accrue(s.heard[index], object{string(part): delta})
	} else {
		eachProse(said, func(text string) { s.heard[index]["more"] = append(list(s.heard[index], "more"), text) })
	}
	return s.calls[index]
}

func (s *responseStream) whole() (object, bool) {
	if s.response == nil {
		return nil, false
	}
	faithful := true
	for i, v := range list(s.response, "output") {
		if streamed, ok := s.items[i]; !ok {
			s.items[i] = v
		} else if prose(streamed) != prose(v) || str(streamed, "type") != str(v, "type") {
			faithful = false
		}
	}
	for index, heard := range s.heard {
		known := prose(s.items[index])
		faithful = faithful && (!s.calls[index] || isCallItem(s.items[index]))
		strictjson.Strings(settle(heard), func(text string) { faithful = faithful && strings.Contains(known, text) })
	}
	output := []any{}
	for _, index := range slices.Sorted(maps.Keys(s.items)) {
		output = append(output, s.items[index])
	}
	return with(s.response, "output", output), faithful
}

func (responses) render(answer object, sent []event) (events []event) {
	reached, sequence := map[int]string{}, 0
	for _, e := range sent {
		sequence = max(sequence, strictjson.Int(e.data, "sequence_number")) + 1
		if kind := str(e.data, "type"); strings.HasPrefix(kind, "response.output_item.") {
			reached[strictjson.Int(e.data, "output_index")] = kind
		}
	}
	emit := func(kind string, pairs ...any) {
		events = append(events, typed("response."+kind, append(pairs, "sequence_number", sequence+len(events))...))
	}
	if len(sent) == 0 {
		emit("created", "response", with(answer, "status", "in_progress", "output", []any{}, "output_text", nil, "usage", nil))
	}
	for i, v := range list(answer, "output") {
		about := func(pairs ...any) []any { return append(pairs, "output_index", i, "item_id", obj(v)["id"]) }
		switch kind := str(v, "type"); {
		case reached[i] == "response.output_item.done":
			continue
		case reached[i] != "":
		case kind == "message":
			emit("output_item.added", "output_index", i, "item", with(obj(v), "content", []any{}, "status", "in_progress"))
			for j, part := range list(v, "content") {
				key, name := "text", "output_text"
				if str(part, "type") == "refusal" {
					key, name = "refusal", "refusal"
				}
				emit("content_part.added", about("content_index", j, "part", with(obj(part), key, ""))...)
				emit(name+".delta", about("content_index", j, "delta", str(part, key), "logprobs", []any{})...)
				emit(name+".done", about("content_index", j, key, str(part, key), "logprobs", []any{})...)
				emit("content_part.done", about("content_index", j, "part", part)...)
			}
		case kind == "function_call":
			emit("output_item.added", "output_index", i, "item", with(obj(v), "arguments", "", "status", "in_progress"))
			emit("function_call_arguments.delta", about("delta", str(v, "arguments"))...)
			emit("function_call_arguments.done", about("arguments", str(v, "arguments"), "name", str(v, "name"))...)
		default:
			emit("output_item.added", "output_index", i, "item", v)
		}
		emit("output_item.done", "output_index", i, "item", v)
	}
	if str(answer, "status") == "incomplete" {
		emit("incomplete", "response", answer)
	} else {
		emit("completed", "response", answer)
	}
	return events
}

// failure has the fields of the API's error event, and the object that its
// clients raise an exception for.
func (responses) failure(r *refusal) event {
	inner := obj(chat{}.failure(r).data, "error")
	return typed("error", "code", inner["code"], "message", r.Message, "param", nil, "error", inner)
}

func (responses) ping() string { return chat{}.ping() }
