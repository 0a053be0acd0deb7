package mcp

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/integrity"
	"remit/internal/strictjson"
)

const versionHeader = "Mcp-Protocol-Version"

// remote is a server on Streamable HTTP. The SDK's connection does the POSTs.
// What it learns only from the SDK's own client is made up for here: the agreed
// version, the stream of unprompted messages, and parameters that go in headers.
type remote struct {
	sdk.Connection
	server   integrity.Server
	client   *http.Client
	version  atomic.Value // string
	incoming chan received
	ctx      context.Context
	cancel   context.CancelFunc
}

type received struct {
	msg jsonrpc.Message
	err error
}

// CheckURL refuses what cannot be a server's address.
func CheckURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return errors.New("the server's address must begin with http:// or https://")
	}
	return nil
}

func connect(ctx context.Context, server integrity.Server) (r *remote, err error) {
	if err := CheckURL(server.URL); err != nil {
		return nil, err
	}
	r = &remote{server: server, incoming: make(chan received)}
	r.client = &http.Client{Transport: r, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if first := via[0].URL; req.URL.Host != first.Host || req.URL.Scheme != first.Scheme || len(via) > 3 {
			return errors.New("it redirects to another address, which was not trusted")
		}
		return nil
	}}
	transport := &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: r.client, MaxEventSize: MaxMessage, MaxRetries: 2}
	if r.Connection, err = transport.Connect(ctx); err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for err := error(nil); err == nil; {
			var msg jsonrpc.Message
			msg, err = r.Connection.Read(r.ctx)
			r.deliver(received{msg, err})
		}
	}()
	return r, nil
}

func (r *remote) deliver(got received) {
	select {
	case r.incoming <- got:
	case <-r.ctx.Done():
	}
}

func (r *remote) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case got := <-r.incoming:
		return got.msg, got.err
	case <-r.ctx.Done():
		return nil, io.EOF
	}
}

func (r *remote) Close() error {
	defer r.cancel()
	// A server that stalls must not hold the proxy's exit.
	done := make(chan error, 1)
	go func() { done <- r.Connection.Close() }()
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return nil
	}
}

// httpFaults say what the transport's errors mean to a user. Most have no type,
// so they are known by their words.
var httpFaults = [...]struct{ words, meaning string }{
	{"too large", errTooLarge.Error()},
	{"event exceeded", errTooLarge.Error()},
	{"failed to decode", "it sent something that is not JSON-RPC"},
	{"unsupported content type", "it does not answer as an MCP server does: check that the address is its Streamable HTTP endpoint"},
	{"Unauthorized", "it wants credentials: check those given by --header; the proxy cannot do an OAuth sign-in"},
	{"Forbidden", "it refuses these credentials: check those given by --header"},
	{"session not found", "it has dropped the session, or the address is wrong: restart this server in the client"},
	{"Too Many Requests", "it has hit a rate limit: try again later"},
	{"dial tcp", "it cannot be reached: check the address, and that it is running"},
	{"EOF", "it closed the connection with no answer"},
}

func explainHTTP(cause error) string {
	for _, fault := range httpFaults {
		if strings.Contains(cause.Error(), fault.words) {
			return fault.meaning
		}
	}
	return ""
}

type headersKey struct{}

// RoundTrip adds the headers that the SDK cannot know, and bounds what it reads whole.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range r.server.Headers {
		req.Header.Set(name, value)
	}
	if extra, ok := req.Context().Value(headersKey{}).(http.Header); ok {
		maps.Copy(req.Header, extra)
	}
	if version, _ := r.version.Load().(string); version != "" && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, version)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && (!isStream(resp) || resp.StatusCode != http.StatusOK) {
		resp.Body = http.MaxBytesReader(nil, resp.Body, MaxMessage)
	}
	return resp, err
}

func isStream(resp *http.Response) bool {
	return strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
}

// paramHeaders mirrors the arguments that a schema marks with x-mcp-header.
func paramHeaders(into http.Header, schema any, args map[string]any) {
	for name, property := range strictjson.Get[map[string]any](schema, "properties") {
		header := strictjson.Get[string](property, "x-mcp-header")
		switch value := args[name].(type) {
		case map[string]any:
			paramHeaders(into, property, value)
		case string, bool, strictjson.Number:
			text := fmt.Sprint(value)
			if text != strings.TrimSpace(text) || strings.HasPrefix(text, "=?base64?") && strings.HasSuffix(text, "?=") ||
				strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
				text = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
			}
			if header != "" {
				into.Set("Mcp-Param-"+header, text)
			}
		}
	}
}

// listen holds open the stream on which a server of the handshake generation
// speaks unprompted. It returns once the server has answered the first attempt,
// or has been given a moment to, so that early notices are not missed.
func (r *remote) listen() {
	opened := make(chan struct{}, 1)
	go func() {
		for wait := grace; r.stream(opened); wait = min(2*wait, time.Minute) {
			select {
			case <-time.After(wait):
			case <-r.ctx.Done():
				return
			}
		}
	}()
	select {
	case <-opened:
	case <-time.After(grace / 4):
	}
}

func (r *remote) stream(opened chan<- struct{}) (again bool) {
	req, _ := http.NewRequestWithContext(r.ctx, http.MethodGet, r.server.URL, nil) // connect has parsed it
	req.Header.Set("Accept", "text/event-stream")
	if id := r.SessionID(); id != "" {
		req.Header.Set("Mcp-Session-Id", id)
	}
	resp, err := r.client.Do(req)
	select {
	case opened <- struct{}{}:
	default:
	}
	if err != nil {
		return true
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK || !isStream(resp) {
		return false // it offers none
	}
	events := bufio.NewScanner(resp.Body)
	events.Buffer(nil, MaxMessage)
	for data := []byte(nil); events.Scan() && len(data) <= MaxMessage; {
		if part, ok := strings.CutPrefix(events.Text(), "data:"); ok {
			data = append(append(data, part...), '\n')
		} else if events.Text() == "" {
			if msg, err := jsonrpc.DecodeMessage(data); err == nil {
				r.deliver(received{msg: msg})
			}
			data = nil
		}
	}
	return true
}
