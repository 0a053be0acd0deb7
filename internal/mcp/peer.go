package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/time/rate"

	"remit/internal/integrity"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// Limits on a server.
const (
	// DefaultTimeout is how long a request may go with neither answer nor progress.
	DefaultTimeout = 2 * time.Minute
	// junkWait is how long it may go once the server has printed something that
	// is no message, which may have been the answer.
	junkWait = 3 * time.Second
	// A server may send floodBurst lines that answer nothing, then floodRate a second.
	floodBurst, floodRate = 10_000, 1000
	maxPending            = 4096
	maxTools              = 5000
	maxPages              = 500
	maxJunkShown          = 20
)

const listenMethod = "subscriptions/listen"

// ownID starts the ids of the proxy's own requests, to either side.
const ownID = "remit-"

// peer is a server with the requests that it has yet to answer. Each gets
// exactly one answer, the server's or an error, unless it is cancelled.
type peer struct {
	Options
	link link
	// unprompted takes the server's own requests and notifications.
	unprompted func(*jsonrpc.Request)
	dead       chan struct{}

	mu      sync.Mutex
	fault   error
	pending map[jsonrpc.ID]*flight
	// asking holds the server's requests that the client has yet to answer. A
	// server that waits for a person is not stalling.
	asking map[jsonrpc.ID]bool
	serial int
}

// flight is a request on its way.
type flight struct {
	req      *jsonrpc.Request
	progress any // its progress token
	done     func(*jsonrpc.Response)
	cancel   context.CancelFunc
	timer    *time.Timer
	junk     *junkError
}

func open(ctx context.Context, o Options, unprompted func(*jsonrpc.Request)) *peer {
	p := &peer{Options: o, unprompted: unprompted, dead: make(chan struct{}), pending: map[jsonrpc.ID]*flight{}, asking: map[jsonrpc.ID]bool{}}
	if l, err := dial(ctx, o.Server, o.Stderr, o.Timeout); err != nil {
		p.die(err)
	} else {
		p.link = l
	}
	return p
}

func (p *peer) failure(id jsonrpc.ID, cause error) *jsonrpc.Response {
	// An address may hold a key.
	if failed, ok := errors.AsType[*url.Error](cause); ok {
		cause = failed.Err
	}
	said := secret.Redact(term.Clip(cause.Error(), 500))
	if meaning := explainHTTP(cause); p.Server.URL != "" && meaning != "" {
		said = meaning + " (" + said + ")"
	}
	text := fmt.Sprintf("Remit: the MCP server %s failed: %s", p.Server.Name, said)
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: text}}
}

// die fails every request, now and to come.
func (p *peer) die(cause error) {
	p.mu.Lock()
	if p.fault != nil {
		p.mu.Unlock()
		return
	}
	p.fault = cause
	flights := p.pending
	p.pending = nil
	p.mu.Unlock()
	for id, f := range flights {
		f.land()
		f.done(p.failure(id, cause))
	}
	close(p.dead)
}

func (f *flight) land() {
	f.timer.Stop()
	f.cancel()
}

func (p *peer) close() {
	// A client that has stopped reading must not keep the server alive.
	go p.die(errors.New("the proxy is closing"))
	select {
	case <-p.dead:
	case <-time.After(grace):
	}
	if p.link != nil {
		_ = p.link.Close() // nobody is left to tell
	}
}

// take ends a flight, and gives it if it had not ended.
func (p *peer) take(id jsonrpc.ID) *flight {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.pending[id]
	if f != nil {
		delete(p.pending, id)
		f.land()
	}
	return f
}

func (p *peer) read() {
	flood, shown := rate.NewLimiter(floodRate, floodBurst), 0
	for p.link != nil {
		msg, err := p.link.Read(context.Background())
		junk, isJunk := errors.AsType[*junkError](err)
		if err != nil && !isJunk {
			p.die(err)
			return
		}
		// An answer to no request is dropped: a client might match it more loosely.
		if resp, ok := msg.(*jsonrpc.Response); ok {
			if f := p.take(resp.ID); f != nil {
				if _, wire := errors.AsType[*jsonrpc.Error](resp.Error); resp.Error != nil && !wire {
					resp = p.failure(resp.ID, resp.Error)
				} else if resp.Error == nil && len(resp.Result) == 0 {
					resp = p.failure(resp.ID, errors.New("its answer has neither a result nor an error"))
				}
				f.done(resp)
				continue
			}
		}
		if !flood.Allow() {
			p.die(fmt.Errorf("it floods: it sent more than %d lines that answer nothing, at over %d a second", floodBurst, floodRate))
			return
		}
		if req, ok := msg.(*jsonrpc.Request); ok {
			p.notice(req)
			p.unprompted(req)
		} else if isJunk {
			if shown++; shown <= maxJunkShown {
				p.log("%s printed %s: %s", p.Server.Name, junk, secret.Redact(term.Clip(string(junk.line), 200)))
			}
			p.hurry(junk)
		}
	}
}

func (o Options) log(format string, args ...any) {
	_, _ = io.WriteString(o.Stderr, "remit: "+term.Safe(fmt.Sprintf(format, args...))+"\n")
}

func (p *peer) notice(req *jsonrpc.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if req.IsCall() && req.Method != "ping" && len(p.asking) < maxPending {
		p.asking[req.ID] = true
	} else if req.Method == "notifications/cancelled" {
		delete(p.asking, cancelledID(req))
	} else if req.Method == "notifications/progress" {
		params, _ := strictjson.Parse(req.Params)
		token := progressToken(params)
		for _, f := range p.pending {
			if f.progress != nil && f.progress == token {
				f.junk = nil
				f.timer.Reset(p.Timeout)
			}
		}
	}
}

func progressToken(holder any) any {
	switch token := strictjson.Get[any](holder, "progressToken").(type) {
	case string, strictjson.Number:
		return token
	}
	return nil
}

func cancelledID(req *jsonrpc.Request) jsonrpc.ID {
	var params struct {
		RequestID any `json:"requestId"`
	}
	_ = json.Unmarshal(req.Params, &params) // no id cancels nothing
	id, _ := jsonrpc.MakeID(params.RequestID)
	return id
}

func (p *peer) hurry(junk *junkError) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.pending {
		if f.junk == nil && !p.Noisy {
			f.junk = junk
			f.timer.Reset(min(junkWait, p.Timeout))
		}
	}
}

func (p *peer) expire(f *flight) {
	p.mu.Lock()
	cause := fmt.Errorf("it gave no answer and no progress in %s; --timeout sets that", p.Timeout)
	if f.junk != nil {
		cause = fmt.Errorf("it sent %w in place of an answer; --noisy overlooks such lines", f.junk)
	}
	// These are answered when the client loses interest, or the work ends.
	patient := len(p.asking) > 0 || f.req.Method == listenMethod || f.req.Method == "tasks/result"
	if p.pending[f.req.ID] == f && patient {
		f.timer.Reset(p.Timeout)
	}
	p.mu.Unlock()
	if !patient && p.take(f.req.ID) != nil {
		f.done(p.failure(f.req.ID, cause))
		p.tell(&jsonrpc.Request{Method: "notifications/cancelled", Params: encode(object{"requestId": rawID(f.req.ID), "reason": "timed out"})})
	}
}

func rawID(id jsonrpc.ID) any {
	if n, ok := id.Raw().(int64); ok {
		return strictjson.Number(fmt.Sprint(n))
	}
	return id.Raw()
}

// request sends a request, and calls done with its answer.
func (p *peer) request(ctx context.Context, req *jsonrpc.Request, progress any, done func(*jsonrpc.Response)) {
	f := &flight{req: req, progress: progress, done: done}
	p.mu.Lock()
	err := p.fault
	if _, taken := p.pending[req.ID]; taken {
		err = errors.New("the request has the id of one that is not yet answered")
	} else if len(p.pending) >= maxPending {
		err = fmt.Errorf("it has %d requests unanswered, which is the limit", maxPending)
	} else if err == nil {
		ctx, f.cancel = context.WithCancel(ctx)
		f.timer, p.pending[req.ID] = time.AfterFunc(p.Timeout, func() { p.expire(f) }), f
	}
	p.mu.Unlock()
	if err != nil {
		done(p.failure(req.ID, err))
	} else if _, far := p.link.(*remote); far {
		go p.post(ctx, req) // it returns only once the answer has begun
	} else if err := p.link.Write(ctx, req); err != nil {
		p.die(err)
	}
}

func (p *peer) post(ctx context.Context, req *jsonrpc.Request) {
	err := p.link.Write(ctx, req)
	if err == nil {
		return
	}
	resp := p.failure(req.ID, err)
	// The server's own error, as the body of a 4xx, is the client's to act on.
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok && !strings.Contains(wire.Message, "rejected by transport") {
		resp.Error = wire
	}
	if f := p.take(req.ID); f != nil {
		f.done(resp)
	}
}

// tell sends a notification or a response.
func (p *peer) tell(msg jsonrpc.Message) {
	p.mu.Lock()
	if resp, ok := msg.(*jsonrpc.Response); ok {
		delete(p.asking, resp.ID)
	}
	dead := p.fault != nil
	p.mu.Unlock()
	if dead {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	err := p.link.Write(ctx, msg)
	if r, far := p.link.(*remote); !far && err != nil {
		p.die(err)
	} else if req, ok := msg.(*jsonrpc.Request); far && ok && req.Method == "notifications/initialized" {
		r.listen()
	}
}

// agreed notes the version in the answer to initialize.
func (p *peer) agreed(result object) {
	if r, far := p.link.(*remote); far {
		r.version.Store(strictjson.Get[string](result, "protocolVersion"))
	}
}

func (p *peer) nextID() jsonrpc.ID {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.serial++
	id, _ := jsonrpc.MakeID(fmt.Sprint(ownID, p.serial))
	return id
}

// ask makes a request of the proxy's own, and waits for the result.
func (p *peer) ask(ctx context.Context, method string, params object) (object, error) {
	req, answer := &jsonrpc.Request{ID: p.nextID(), Method: method, Params: encode(params)}, make(chan *jsonrpc.Response, 1)
	p.request(ctx, req, nil, func(resp *jsonrpc.Response) { answer <- resp })
	select {
	case <-ctx.Done():
		p.take(req.ID)
		return nil, fmt.Errorf("it did not answer %s in time", method)
	case resp := <-answer:
		if resp.Error != nil {
			return nil, resp.Error
		}
		return strictjson.ParseObject(resp.Result)
	}
}

// tools lists every page. Meta is the _meta that the newer generation requires.
func (p *peer) tools(ctx context.Context, meta object) (tools []integrity.Tool, err error) {
	params := object{}
	if meta != nil {
		params["_meta"] = meta
	}
	for range maxPages {
		page, err := p.ask(ctx, "tools/list", params)
		if err != nil {
			return nil, err
		}
		listed, err := toolsOf(page)
		if tools = append(tools, listed...); err != nil || strictjson.Get[string](page, "nextCursor") == "" {
			return tools, err
		} else if len(tools) > maxTools {
			break
		}
		params["cursor"] = page["nextCursor"]
	}
	return nil, errTooManyTools
}

var errTooManyTools = fmt.Errorf("it lists more than the limit of %d tools or %d pages", maxTools, maxPages)

func toolsOf(page object) (tools []integrity.Tool, err error) {
	list, ok := page["tools"].([]any)
	if !ok && page["tools"] != nil {
		return nil, errors.New("its tools are not a list")
	} else if len(list) > maxTools {
		return nil, errTooManyTools
	}
	names := map[string]bool{integrity.Instructions: true}
	for _, member := range list {
		tool, _ := member.(object)
		// Of two with one name, one would be checked and the other used.
		name := strictjson.Get[string](tool, "name")
		if name == "" || names[name] {
			return nil, errors.New("it lists a tool with no name, or two with one name")
		}
		names[name], tools = true, append(tools, tool)
	}
	return tools, nil
}

type object = map[string]any

func encode(v any) json.RawMessage { return strictjson.Append(nil, v) }
