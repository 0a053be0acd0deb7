// Package gateway is the door that stands between an agent and its model. It
// relays OpenAI's Chat Completions and Responses and Anthropic's Messages, tells
// the engine of what passes, and changes an answer only where the engine says so.
// docs/server.md is the manual.
package gateway

import (
	"cmp"
	"context"
	_ "embed" // for the OpenAPI document
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"remit/internal/agent"
	"remit/internal/server"
	"remit/internal/strictjson"
)

// MaxAnswer is the size in bytes of the largest answer, as it is on the wire.
const MaxAnswer = 64 << 20

// The default times.
const (
	DefaultPatience  = 5 * time.Minute
	DefaultKeepAlive = 5 * time.Second
	sweepInterval    = 6 * time.Hour
)

// Options set up the gateway. The zero value serves agents that name their own upstream.
type Options struct {
	// Upstream is the provider's URL for the other agents.
	Upstream string
	// Patience is how long an upstream may send nothing, and KeepAlive how long
	// a stream to the client may.
	Patience, KeepAlive time.Duration
}

type gateway struct {
	Options
	server    *server.Server
	fallback  *url.URL
	transport *http.Transport
	told      recent
	failures  *prometheus.CounterVec
}

//go:embed openapi.json
var openAPI []byte

// Mount adds the gateway's routes to a server.
func Mount(s *server.Server, opts Options) (err error) {
	opts.Patience, opts.KeepAlive = cmp.Or(opts.Patience, DefaultPatience), cmp.Or(opts.KeepAlive, DefaultKeepAlive)
	g := &gateway{Options: opts, server: s, transport: newTransport()}
	if opts.Upstream != "" {
		if g.fallback, err = parseUpstream(opts.Upstream); err != nil {
			return err
		}
	}
	g.failures = s.Counter("upstream_failures", "Exchanges in which the upstream failed.", "agent")
	route := func(method, path string, d dialect, handle func(*exchange) error) server.Route {
		return server.Route{
			Pattern: method + " /agents/{name}/v1/" + path, Role: server.Agent,
			Handle: func(w http.ResponseWriter, r *server.Request) error {
				x := &exchange{gateway: g, dialect: dialectOf(d, r), w: w, r: r, path: path}
				if err := x.open(); err != nil {
					return err
				}
				return x.fail(handle(x))
			},
			Refuse: func(w http.ResponseWriter, r *server.Request, e *server.Error) {
				server.Send(w, e.Status, strictjson.Append(nil, dialectOf(d, r).failure(&refusal{Status: e.Status, Message: e.Message}).data))
			},
		}
	}
	s.Mount(
		route("POST", "chat/completions", chat{}, (*exchange).converse),
		route("POST", "responses", responses{}, (*exchange).converse),
		route("POST", "messages", messages{}, (*exchange).converse),
		route("POST", "messages/count_tokens", messages{}, (*exchange).count),
		route("GET", "models", nil, func(x *exchange) error { return x.relay(nil) }),
		route("GET", "models/{id}", nil, (*exchange).model),
		route("POST", "{other...}", nil, (*exchange).unrelayed),
		route("GET", "{other...}", nil, (*exchange).unrelayed),
	)
	s.Go(func(ctx context.Context) {
		server.Every(ctx, sweepInterval, func() { g.sweep(ctx) })
		g.transport.CloseIdleConnections()
	})
	return s.Describe(openAPI)
}

// dialectOf goes by the client where both providers have the route.
func dialectOf(d dialect, r *server.Request) dialect {
	switch {
	case d != nil:
		return d
	case r.Header.Get("Anthropic-Version") != "":
		return messages{}
	}
	return chat{}
}

func badRequest(format string, args ...any) error {
	return server.Errorf(http.StatusBadRequest, format, args...)
}

func (x *exchange) open() (err error) {
	if x.r.PathValue("name") != x.r.Caller.Agent {
		return server.Errorf(http.StatusForbidden, "this key is for the agent %s: its base URL ends in /agents/%[1]s", x.r.Caller.Agent)
	}
	if x.agent, err = x.server.Policy.Agent(x.r.Caller.Agent); errors.Is(err, agent.ErrUnknown) {
		return server.Errorf(http.StatusNotFound, "the server has no agent %s; make it with `remit agent new %[1]s`", x.r.Caller.Agent)
	} else if err != nil {
		return server.Errorf(http.StatusServiceUnavailable, "this agent's contract or settings cannot be read; `remit contract check` says why")
	}
	x.up, err = x.upstreamOf(x.agent)
	return err
}

func (x *exchange) unrelayed() error {
	if strings.HasPrefix(x.r.PathValue("other"), "v1/") {
		return server.Errorf(http.StatusNotFound, "this client adds /v1 itself: end its base URL in /agents/%s", x.agent.Name)
	}
	return server.Errorf(http.StatusNotFound, "the gateway relays only what it can check: a POST to chat/completions, responses or messages")
}

// modelName has no part that could lead to another of the upstream's routes.
var modelName = regexp.MustCompile(`^\w[\w.:@-]*(/\w[\w.:@-]*)*$`)

func (x *exchange) model() error {
	id := x.r.PathValue("id")
	if !modelName.MatchString(id) {
		return badRequest("that is not the name of a model")
	}
	x.path = "models/" + url.PathEscape(id)
	return x.relay(nil)
}

// count relays a request for a count of tokens, with the contract that the real
// request would have.
func (x *exchange) count() (err error) {
	if x.request, err = x.r.Object(); err != nil {
		return err
	}
	body, err := x.body(nil)
	if err != nil {
		return err
	}
	return x.relay(body)
}

// relay is for answers that no model wrote.
func (x *exchange) relay(body []byte) error {
	resp, err := x.send(body)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return x.broke(x.r, err)
	} else if _, err := strictjson.Parse(data); err != nil {
		return x.broke(x.r, errNoAnswer)
	}
	server.Send(x.w, http.StatusOK, data)
	return nil
}
