package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit"
	"remit/internal/host"
	"remit/internal/operator"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/toolcall"
)

// call is a tools/call or a resources/read. In the newer generation one call may
// come as several requests, with the client's input between them.
type call struct {
	remit.Call
	req    *jsonrpc.Request
	params object
	name   string // the server's own, for a tool
	// asks says that the client can put a question to its user.
	asks bool
	// question is set while the user has yet to answer it.
	question *remit.Decision
}

func (p *proxy) newCall(tool string, args any) remit.Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls++
	fields, _ := args.(object)
	return remit.Call{Session: p.Session, ID: fmt.Sprint(p.nonce, p.calls), Tool: "mcp__" + p.Server.Name + "__" + tool, HostTool: tool, Args: fields}
}

func (c *call) meta() object { return strictjson.Get[object](c.params, "_meta") }

// stateless reports whether the request is of the generation that has no handshake.
func (c *call) stateless() bool { return c.meta()[sdk.MetaKeyProtocolVersion] != nil }

// resumeKey ties a retry to what was judged: other arguments are another call.
func (c *call) resumeKey(state any) string {
	return string(encode([]any{c.Tool, c.Args, state}))
}

func showsForms(capabilities any) bool {
	modes, declared := strictjson.Get[any](capabilities, "elicitation").(object)
	return declared && (modes["form"] != nil || modes["url"] == nil)
}

func checkParams(method string, params object) error {
	// Some servers match keys in any case, and would run what was not judged.
	for key := range params {
		for _, known := range [...]string{"name", "arguments", "uri"} {
			if key != known && strings.EqualFold(key, known) {
				return fmt.Errorf("%q must be spelt %q", key, known)
			}
		}
	}
	_, isObject := params["arguments"].(object)
	switch {
	case method == "resources/read" && strictjson.Get[string](params, "uri") == "":
		return errors.New("it names no resource")
	case method == "tools/call" && strictjson.Get[string](params, "name") == "":
		return errors.New("it names no tool")
	case !isObject && params["arguments"] != nil:
		return errors.New("its arguments are not an object")
	}
	return nil
}

func (p *proxy) called(req *jsonrpc.Request, params object) {
	if err := checkParams(req.Method, params); err != nil {
		p.refuse(req.ID, jsonrpc.CodeInvalidParams, "Remit: the request is refused: "+err.Error())
		return
	}
	c := &call{req: req, params: params}
	if req.Method == "tools/call" {
		c.name = params["name"].(string)
		c.Call = p.newCall(c.name, params["arguments"])
	} else {
		c.Call = p.newCall("read_resource", object{"uri": params["uri"]})
	}
	p.mu.Lock()
	if c.asks = p.elicits; c.stateless() {
		c.asks = showsForms(c.meta()[sdk.MetaKeyClientCapabilities])
	}
	// An objection is looked at again, since a person may have accepted the tool.
	objected, _ := objection(p.pins.Tools[c.name])
	relist := c.name != "" && (!p.listed || objected != "")
	if relist {
		p.held[req.ID] = jsonrpc.ID{}
	}
	p.mu.Unlock()
	if !relist {
		p.judge(c)
		return
	}
	// The server may need the client's answer to something before it lists.
	go func() {
		p.listing.Lock()
		defer p.listing.Unlock()
		p.mu.Lock()
		due := !p.listed || objected != ""
		p.listed = true // before the list, so that a notice during it is not lost
		p.mu.Unlock()
		var err error
		if due {
			err = p.relist(c.meta())
		}
		if !p.release(req.ID) {
			return
		} else if err == nil {
			p.judge(c)
			return
		}
		p.mu.Lock()
		p.listed = false
		p.mu.Unlock()
		p.answer(p.server.failure(req.ID, err))
	}()
}

// release reports whether a held request is still wanted.
func (p *proxy) release(id jsonrpc.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	question, ok := p.held[id]
	delete(p.held, id)
	delete(p.questions, question)
	return ok
}

// withdraw drops a held request that the client has cancelled.
func (p *proxy) withdraw(id jsonrpc.ID) bool {
	p.mu.Lock()
	question := p.held[id]
	p.mu.Unlock()
	if !p.release(id) {
		return false
	} else if question.IsValid() {
		p.send(&jsonrpc.Request{Method: "notifications/cancelled", Params: encode(object{"requestId": question.Raw()})})
	}
	p.settled()
	return true
}

func (p *proxy) judge(c *call) {
	p.mu.Lock()
	code, why := objection(p.pins.Tools[c.name])
	var earlier *call
	if len(p.resumes) > 0 && (c.params["requestState"] != nil || c.params["inputResponses"] != nil) {
		key := c.resumeKey(c.params["requestState"])
		earlier = p.resumes[key]
		delete(p.resumes, key)
	}
	p.mu.Unlock()
	switch {
	case code != "":
		p.stop(c, p.guards[false].Refused(c.Call, code, "this tool is withheld: "+why))
	case earlier != nil && earlier.question != nil:
		// The server is given the request as it first came, with none of Remit's state.
		earlier.req = &jsonrpc.Request{ID: c.req.ID, Method: earlier.req.Method, Params: earlier.req.Params}
		if earlier.params = maps.Clone(earlier.params); c.meta() != nil {
			earlier.params["_meta"] = c.meta()
			earlier.req.Params = encode(earlier.params)
		}
		p.obey(earlier, strictjson.Get[any](c.params, "inputResponses", questionKey))
	case earlier != nil:
		c.Call = earlier.Call
		p.forward(c)
	default:
		switch d := p.guards[c.asks].Call(c.Call); {
		case d.Verdict == remit.Pass:
			p.forward(c)
		case d.Verdict == remit.Ask && c.asks && len(toolcall.Subject(c.Tool, c.Args)) <= operator.MaxShown:
			p.ask(c, d)
		default:
			p.stop(c, d)
		}
	}
}

// stop answers for the server. A tool's refusal is a result, which the model
// reads, and not an error, which many clients keep from it.
func (p *proxy) stop(c *call, d remit.Decision) {
	if p.show(d); c.name == "" {
		p.refuse(c.req.ID, jsonrpc.CodeInvalidRequest, d.Line())
		return
	}
	result := object{"isError": true, "content": []any{textBlock(d.Line())}}
	if c.stateless() {
		result["resultType"] = "complete"
	}
	p.answer(&jsonrpc.Response{ID: c.req.ID, Result: encode(result)})
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

const questionKey = "remit"

func (p *proxy) ask(c *call, d remit.Decision) {
	c.question = &d
	d.Next = "" // it is addressed to the agent
	// The form has a field since a client may accept an empty one by itself.
	form := object{
		"message": fmt.Sprintf("%s\n\nAllow %s/%s once? %s", d.Line(), term.Safe(p.Server.Name), term.Safe(c.HostTool),
			term.Safe(toolcall.Subject(c.Tool, c.Args))),
		"requestedSchema": object{"type": "object", "properties": object{"approve": object{"type": "boolean", "title": "Allow this call"}}},
	}
	if c.stateless() {
		state := ownID + rand.Text()
		p.keep(p.resumes, c.resumeKey(state), c)
		form["mode"] = "form"
		p.answer(&jsonrpc.Response{ID: c.req.ID, Result: encode(object{
			"resultType": "input_required", "requestState": state,
			"inputRequests": object{questionKey: object{"method": "elicitation/create", "params": form}},
		})})
		return
	}
	id, _ := jsonrpc.MakeID(ownID + c.ID)
	p.mu.Lock()
	p.held[c.req.ID], p.questions[id] = id, c
	p.mu.Unlock()
	p.send(&jsonrpc.Request{ID: id, Method: "elicitation/create", Params: encode(form)})
}

// keep bounds a table of what a client may never come back for. A call that is
// dropped from it is judged afresh.
func (p *proxy) keep(table map[string]*call, key string, c *call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(table) >= maxPending {
		clear(table)
	}
	table[key] = c
}

// userAnswered reports whether a response is to a question of the proxy's.
func (p *proxy) userAnswered(resp *jsonrpc.Response) bool {
	if id, _ := resp.ID.Raw().(string); !strings.HasPrefix(id, ownID+p.nonce) {
		return false
	}
	p.mu.Lock()
	c := p.questions[resp.ID]
	p.mu.Unlock()
	if c != nil && p.release(c.req.ID) {
		answer, _ := strictjson.Parse(resp.Result)
		p.obey(c, answer)
	}
	return true
}

func (p *proxy) obey(c *call, answer any) {
	d := *c.question
	c.question = nil
	action, ticked := strictjson.Get[string](answer, "action"), strictjson.Get[any](answer, "content", "approve")
	switch {
	case action == "accept" && (ticked == nil || ticked == true):
		p.forward(c)
		return
	case action == "accept" || action == "decline" || d.Request == "":
		d.Next = "The user was asked and did not allow it"
	default:
		d.Next = "The user gave no answer; they can run `remit approve " + d.Request + "` in their own terminal"
	}
	p.stop(c, d)
}

func (p *proxy) forward(c *call) {
	ctx := context.Background()
	if p.Server.URL != "" && c.stateless() {
		headers := http.Header{}
		p.mu.Lock()
		if pin := p.pins.Tools[c.name]; pin != nil {
			paramHeaders(headers, pin.Tool["inputSchema"], c.Args)
		}
		p.mu.Unlock()
		ctx = context.WithValue(ctx, headersKey{}, headers)
	}
	read := p.reading(func(result object) (bool, error) {
		if result["resultType"] == "input_required" {
			p.keep(p.resumes, c.resumeKey(result["requestState"]), c)
		} else if id := cmp.Or(strictjson.Get[string](result, "task", "taskId"), strictjson.Get[string](result, "taskId")); id != "" {
			p.keep(p.tasks, id, c)
		} else {
			return p.returned(c, result), nil
		}
		// A client that knows neither of those would show the model any content.
		return (result["content"] != nil || result["contents"] != nil || result["structuredContent"] != nil) && p.returned(c, result), nil
	})
	p.server.request(ctx, c.req, progressToken(c.meta()), func(resp *jsonrpc.Response) {
		if wire, ok := errors.AsType[*jsonrpc.Error](resp.Error); ok {
			wire.Message = host.Join(wire.Message, p.record(c, host.Join(wire.Message, string(wire.Data)), true))
		}
		read(resp)
	})
}

// returned records a result before the client has it, so that no call through a
// sibling can get ahead. It reports whether it added a warning.
func (p *proxy) returned(c *call, result object) bool {
	blocks, _ := result["content"].([]any)
	var parts []string
	for _, block := range blocks {
		parts = append(parts, host.Text(block))
	}
	for _, part := range strictjson.Get[[]any](result, "contents") {
		parts = append(parts, strictjson.Get[string](part, "text"))
	}
	text := host.Join(append(parts, host.Text(result["structuredContent"]))...)
	if blocks == nil && result["contents"] == nil {
		text = host.Text(result)
	}
	warning := p.record(c, text, result["isError"] == true)
	if warning == "" {
		return false
	} else if parts, ok := result["contents"].([]any); ok {
		result["contents"] = append(parts, object{"uri": "remit:warning", "mimeType": "text/plain", "text": warning})
	} else {
		result["content"] = append(blocks, textBlock(warning))
	}
	return true
}

// record gives what the agent should be told of a result.
func (p *proxy) record(c *call, text string, failed bool) string {
	d := p.recorders[c.asks].Result(remit.Result{Call: c.Call, Text: text, Failed: failed})
	if p.show(d); d.Verdict != remit.Pass {
		return host.Join(d.Context, d.Line())
	}
	return d.Context
}
