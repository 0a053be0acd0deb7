package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"remit/internal/agent"
	"remit/internal/llm/endpoint"
	"remit/internal/server"
	"remit/internal/textfile"
)

// KeyVariable holds the key for the default upstream.
const KeyVariable = "REMIT_UPSTREAM_KEY"

// upstream is a provider, as the operator named it.
type upstream struct {
	base *url.URL
	// keyFrom is where the operator sets the key.
	key, keyFrom string
}

var versioned = regexp.MustCompile(`/v\d+[a-z]*(/|$)`)

// parseUpstream adds /v1 to an address that names no version, since OpenAI's base
// URLs have it and Anthropic's do not.
func parseUpstream(address string) (*url.URL, error) {
	u, exact, err := endpoint.ParseBase(address)
	if err != nil {
		return nil, fmt.Errorf("an upstream %w, as https://api.openai.com does", err)
	} else if !exact && !versioned.MatchString(u.Path) {
		u.Path += "/v1"
	}
	return u, nil
}

// upstreamOf never lends the default upstream's key to an agent's own.
func (g *gateway) upstreamOf(a *agent.Agent) (up upstream, err error) {
	up.base, up.keyFrom = g.fallback, "upstream_key_env in agent.toml"
	switch own := a.Gateway; {
	case own.Upstream != "":
		if up.base, err = parseUpstream(own.Upstream); err != nil {
			return up, server.Errorf(http.StatusInternalServerError, "[gateway] in this agent's agent.toml: %v", err)
		}
	case up.base == nil:
		return up, server.Errorf(http.StatusNotImplemented, "this agent has no upstream: start the server with --upstream URL, or set upstream under [gateway] in agent.toml")
	default:
		up.key, up.keyFrom = g.server.Getenv(KeyVariable), KeyVariable
	}
	if name := a.Gateway.KeyVariable; name != "" {
		if up.key, up.keyFrom = g.server.Getenv(name), name; up.key == "" {
			return up, server.Errorf(http.StatusInternalServerError, "the variable that upstream_key_env names is not set in the server")
		}
	}
	up.key = strings.TrimSpace(up.key)
	return up, nil
}

func newTransport() *http.Transport {
	const connectTime, kept = 10 * time.Second, 256
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DialContext = (&net.Dialer{Timeout: connectTime}).DialContext
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.WriteBufferSize, t.ReadBufferSize = kept, kept, 16<<10, 16<<10
	return t
}

// passedOn are the only headers of the client's that the upstream sees. Others
// could choose another account or, at a router, another provider.
var passedOn = [...]string{"Accept", "Anthropic-Beta", "Anthropic-Version", "Openai-Beta", "User-Agent"}

// passedQuery is the same for the query. Without the last three, a client that pages
// through the models would be given the first page for ever.
var passedQuery = [...]string{"beta", "limit", "after_id", "before_id"}

func passedBack(name string) bool {
	return strings.Contains(name, "Ratelimit") || strings.HasPrefix(name, "Retry-After") ||
		name == "Request-Id" || name == "X-Request-Id" || name == "X-Should-Retry"
}

var (
	errStalled = errors.New("the upstream stalled")
	errTooLong = errors.New("the upstream's answer is larger than the limit of " + textfile.Size(MaxAnswer))
)

// watched is an answer's body, which fails if it stalls or runs too long.
type watched struct {
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
	read     int
}

func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.patience)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if w.read += n; w.read > MaxAnswer {
		return 0, errTooLong
	} else if err != nil && !errors.Is(err, io.EOF) && w.ctx.Err() != nil {
		err = context.Cause(w.ctx)
	}
	return n, err
}

func (w *watched) Close() error {
	defer w.cancel(nil)
	w.timer.Stop()
	return w.body.Close()
}

// ask sends a request on. It uses the transport, not a client, so that a redirect
// is never followed with the key.
func (g *gateway) ask(r *server.Request, up upstream, path string, body []byte, format string) (*http.Response, error) {
	target := up.base.JoinPath(path)
	query := r.URL.Query()
	for _, name := range passedQuery {
		if query.Has(name) {
			target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+name+"="+url.QueryEscape(query.Get(name)), "&")
		}
	}
	w := &watched{patience: g.Patience}
	w.ctx, w.cancel = context.WithCancelCause(r.Context())
	req, err := http.NewRequestWithContext(w.ctx, r.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		w.cancel(nil)
		return nil, g.broke(r, err)
	}
	for _, name := range passedOn {
		if values := r.Header[name]; values != nil {
			req.Header[name] = values
		}
	}
	req.Header.Set("Content-Type", "application/json")
	endpoint.Authorize(req.Header, format, up.key)
	w.timer = time.AfterFunc(w.patience, func() { w.cancel(errStalled) })
	resp, err := g.transport.RoundTrip(req)
	if err != nil {
		w.timer.Stop()
		w.cancel(err)
		return nil, g.broke(r, context.Cause(w.ctx))
	}
	w.body, resp.Body = resp.Body, w
	return resp, nil
}

// broke logs what went wrong between here and the upstream, and words it for the
// client, who learns nothing of where that is.
func (g *gateway) broke(r *server.Request, cause error) error {
	if r.Context().Err() != nil {
		const clientClosed = 499
		return server.Errorf(clientClosed, "the client went away")
	}
	g.failures.WithLabelValues(r.Caller.Agent).Inc()
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err
	}
	g.server.Log.Warn("upstream failed", "agent", r.Caller.Agent, "error", cause.Error())
	switch {
	case errors.Is(cause, errStalled):
		return server.Errorf(http.StatusGatewayTimeout, "the upstream sent nothing for %s", g.Patience)
	case errors.Is(cause, errTooLong):
		return server.Errorf(http.StatusBadGateway, "%v", errTooLong)
	case errors.Is(cause, errNoAnswer), errors.Is(cause, errGarbled):
		return server.Errorf(http.StatusBadGateway, "the upstream's answer could not be read; the operator should check that it speaks this API")
	}
	return server.Errorf(http.StatusBadGateway, "the upstream could not be reached, or its answer broke off")
}
