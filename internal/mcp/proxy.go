// Package mcp is the door for clients with no hooks: a proxy between a client
// and one MCP server. It relays JSON-RPC messages, so that it serves both
// generations of the protocol and passes on what it does not know, and reads
// only those that list tools, call them or bring back a stranger's text.
// docs/mcp.md is the manual.
package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit"
	"remit/internal/config"
	"remit/internal/integrity"
	"remit/internal/journal"
	"remit/internal/strictjson"
)

// Options set up a proxy or a listing.
type Options struct {
	Server integrity.Server
	// Stderr takes the server's own and the proxy's notices, from any goroutine.
	Stderr  io.Writer
	Timeout time.Duration
	// Noisy overlooks what a server prints that is no message.
	Noisy bool

	// Guard must name the Home.
	Guard   remit.Options
	Session string
}

type proxy struct {
	Options
	client *lines
	server *peer
	// guards[true] serves a client that can put a question to its user.
	// Recorders take results.
	guards, recorders map[bool]*remit.Guard
	store             journal.Store
	nonce             string // parts this proxy's call ids from its siblings'
	active            chan struct{}
	// listing is held while the proxy lists tools by itself.
	listing sync.Mutex

	mu      sync.Mutex
	elicits bool // as the client said in initialize
	owed    int  // requests that the client awaits an answer to
	calls   int
	pins    *integrity.Pins
	// listed says that the pins were compared since the server last changed its tools.
	listed bool
	// held maps the id of a request that has not gone to the server yet to the
	// question that it waits for, if any.
	held      map[jsonrpc.ID]jsonrpc.ID
	questions map[jsonrpc.ID]*call
	// resumes and tasks find the call that a retry, or a task, belongs to.
	resumes, tasks map[string]*call
}

// How long the proxy stays once one side has gone.
const (
	// lastAnswers lets a client that has closed its end read what it is owed.
	lastAnswers = 4 * time.Second
	// lastErrors lets a client learn why its server died.
	lastErrors = 2 * time.Second
)

// Tune suits a process to being nothing but a proxy. Its live heap is tiny and
// each message leaves buffers behind, so by default it would collect every few calls.
func Tune() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(8 * MaxMessage)
}

// Serve relays between a client and the server until either has gone or ctx
// ends. It leaves no process behind. The error is the server's failure.
func Serve(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	o.Timeout, o.Guard.Host = cmp.Or(o.Timeout, DefaultTimeout), remit.ProxyHost
	p := &proxy{
		Options: o, client: newLines(in, out), store: journal.Files(o.Guard.Home), nonce: rand.Text(), active: make(chan struct{}, 1),
		pins: &integrity.Pins{},
		held: map[jsonrpc.ID]jsonrpc.ID{}, questions: map[jsonrpc.ID]*call{}, resumes: map[string]*call{}, tasks: map[string]*call{},
	}
	p.openGuards()
	p.server = open(ctx, o, p.fromServer)
	defer p.server.close()
	p.show(p.guards[false].Start(remit.Start{Session: o.Session}))
	go p.server.read()
	left := make(chan error, 1)
	go func() { left <- p.readClient() }()

	select {
	case <-ctx.Done():
		return nil
	case err := <-left:
		for limit := time.After(lastAnswers); p.owes(); {
			select {
			case <-p.active:
			case <-ctx.Done():
				return err
			case <-limit:
				return err
			}
		}
		select {
		case <-p.server.dead:
		default:
			return err
		}
	case <-p.server.dead:
		p.server.close()
		// A client that has not spoken yet would see only a closed pipe.
		for quiet, waiting := (<-chan time.Time)(nil), true; waiting; {
			select {
			case <-p.active:
				quiet = time.After(lastErrors)
			case <-quiet:
				waiting = false
			case <-left:
				waiting = false
			case <-ctx.Done():
				waiting = false
			}
		}
	}
	return errors.New(strings.TrimPrefix(p.server.failure(jsonrpc.ID{}, p.server.fault).Error.Error(), "Remit: "))
}

// openGuards has each call read the config afresh, and a result reuse the latest.
func (p *proxy) openGuards() {
	var latest atomic.Pointer[config.Config]
	load := func(w config.Where) (*config.Config, error) {
		cfg, err := config.Load(w)
		if latest.Store(nil); err == nil {
			latest.Store(cfg)
		}
		return cfg, err
	}
	reuse := func(w config.Where) (*config.Config, error) {
		if cfg := latest.Load(); cfg != nil {
			return cfg, nil
		}
		return load(w)
	}
	p.guards, p.recorders = map[bool]*remit.Guard{}, map[bool]*remit.Guard{}
	for _, asks := range [...]bool{false, true} {
		o := p.Guard
		o.CannotAsk, o.Load = !asks, load
		p.guards[asks] = remit.Open(o)
		o.Load = reuse
		p.recorders[asks] = remit.Open(o)
	}
}

func (p *proxy) owes() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.owed > 0
}

// show puts what is meant for the user in the client's log.
func (p *proxy) show(d remit.Decision) {
	for line := range strings.Lines(d.Notice) {
		p.log("%s", strings.TrimRight(line, "\n"))
	}
	if d.Verdict != remit.Pass {
		p.log("%s", d.Line())
	}
}

func (p *proxy) send(msg jsonrpc.Message) {
	_ = p.client.Write(context.Background(), msg) // a client that has gone ends readClient
}

// answer settles a request of the client's.
func (p *proxy) answer(resp *jsonrpc.Response) {
	p.send(resp)
	p.settled()
}

func (p *proxy) settled() {
	p.mu.Lock()
	p.owed--
	p.mu.Unlock()
	select {
	case p.active <- struct{}{}:
	default:
	}
}

func (p *proxy) refuse(id jsonrpc.ID, code int64, text string) {
	p.answer(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: text}})
}

func (p *proxy) readClient() error {
	for {
		msg, err := p.client.Read(context.Background())
		if refused, junk := errors.AsType[*junkError](err); junk || errors.Is(err, errTooLarge) {
			// The SDK leaves out an id that is null.
			fault := object{"code": jsonrpc.CodeParseError, "message": "Remit: the client's input is refused: " + err.Error()}
			answer := object{"jsonrpc": "2.0", "id": nil, "error": fault}
			if junk && refused.id != "" {
				answer["id"], fault["code"] = refused.id, jsonrpc.CodeInvalidRequest
			}
			if _ = p.client.writeLine(encode(answer)); junk {
				continue
			}
			return fmt.Errorf("from the client: %w", err)
		} else if err != nil {
			return nil //nolint:nilerr // the client has gone, which is how a session ends
		}
		switch msg := msg.(type) {
		case *jsonrpc.Response:
			if !p.userAnswered(msg) {
				p.server.tell(msg)
			}
		case *jsonrpc.Request:
			if msg.IsCall() {
				p.fromClient(msg)
			} else {
				p.notified(msg)
			}
		}
	}
}

func (p *proxy) notified(req *jsonrpc.Request) {
	switch req.Method {
	case "tools/call", "resources/read":
		p.log("the client sent %s with no id, which was dropped", req.Method)
		return
	case "notifications/cancelled":
		id := cancelledID(req)
		if p.withdraw(id) {
			return
		} else if f := p.server.take(id); f != nil && f.req.Method != listenMethod {
			p.settled()
		}
	}
	p.server.tell(req)
}

func (p *proxy) fromClient(req *jsonrpc.Request) {
	p.mu.Lock()
	p.owed++
	p.mu.Unlock()
	var params object
	if len(req.Params) > 0 {
		value, err := strictjson.Parse(req.Params)
		if err != nil {
			p.refuse(req.ID, jsonrpc.CodeInvalidParams, "Remit: the parameters cannot be read: "+err.Error())
			return
		}
		params, _ = value.(object)
	}
	done := p.answer
	switch req.Method {
	case "tools/call", "resources/read":
		p.called(req, params)
		return
	case "initialize", "server/discover":
		if req.Method == "initialize" {
			p.mu.Lock()
			p.elicits = showsForms(params["capabilities"])
			p.mu.Unlock()
		}
		done = p.reading(func(result object) (bool, error) { return p.introduced(req.Method, result) })
	case listenMethod:
		p.settled() // a client that leaves is owed no end to its subscription
		done = func(resp *jsonrpc.Response) { p.send(resp) }
	case "tools/list":
		done = p.reading(p.filter)
	case "prompts/get":
		done = p.reading(func(result object) (bool, error) {
			var text []string
			strictjson.Strings(result["messages"], func(s string) { text = append(text, s) })
			p.record(&call{Call: p.newCall("get_prompt", params["arguments"])}, strings.Join(text, "\n"), false)
			return false, nil
		})
	case "tasks/get", "tasks/result":
		p.mu.Lock()
		c := p.tasks[strictjson.Get[string](params, "taskId")]
		p.mu.Unlock()
		if c == nil {
			c = &call{Call: p.newCall("get_task", nil)}
		}
		done = p.reading(func(result object) (bool, error) {
			if inner, ok := result["result"].(object); ok && req.Method == "tasks/get" {
				result = inner
			} else if req.Method == "tasks/get" {
				return false, nil
			}
			return p.returned(c, result), nil
		})
	}
	p.server.request(context.Background(), req, progressToken(params["_meta"]), done)
}

// reading gives a function that answers the client once look has seen the
// result. A result that look leaves alone goes on as the server wrote it.
func (p *proxy) reading(look func(result object) (changed bool, err error)) func(*jsonrpc.Response) {
	return func(resp *jsonrpc.Response) {
		if resp.Error == nil {
			result, err := strictjson.ParseObject(resp.Result)
			changed := false
			if err != nil {
				err = fmt.Errorf("its result cannot be read: %w", err)
			} else {
				changed, err = look(result)
			}
			if err != nil {
				resp = p.server.failure(resp.ID, err)
			} else if changed {
				resp.Result = encode(result)
			}
		} else {
			resp.Result = nil // a client might read it though nobody has checked it
		}
		p.answer(resp)
	}
}

func (p *proxy) fromServer(req *jsonrpc.Request) {
	// With such an id a server could have the user's answer to its own question
	// taken for their answer to Remit's.
	if id, _ := req.ID.Raw().(string); strings.HasPrefix(id, ownID+p.nonce) {
		go p.server.tell(&jsonrpc.Response{ID: req.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "that id is taken"}})
		return
	}
	if req.Method == "notifications/tools/list_changed" {
		p.mu.Lock()
		p.listed = false
		p.mu.Unlock()
	}
	p.send(req)
}
