// Package server is the HTTP door: a table of routes, each with the role that
// may use it, behind one frame that does keys, limits, logs and metrics. The
// gateway and the dashboard mount their routes on it. docs/server.md is the manual.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"remit/internal/journal"
	"remit/internal/policy"
)

// Options set up a Server. Home and Store are needed.
type Options struct {
	Home  string
	Store journal.Store
	// Shared says that other replicas use the Store, so policy files go through it.
	Shared bool
	Getenv func(string) string // nil means os.Getenv
	Log    *slog.Logger        // nil logs nothing
	Limits Limits
}

// Server is an http.Handler. Mount routes and set SignIn before it serves.
type Server struct {
	Options
	// Policy is the config and the agents in force.
	Policy *policy.Set
	// SignIn, if set, says who sent a request that has no key, as from a cookie.
	// Nil with no error means nobody.
	SignIn func(*http.Request) (*Caller, error)
	// Rewrite, if set, may replace a request before it is routed.
	Rewrite func(*http.Request) *http.Request

	mux     *http.ServeMux
	routes  []Route
	api     map[string]any // the OpenAPI document
	keys    keyring
	load    load
	metrics *metrics
	origin  *http.CrossOriginProtection
	workers []func(context.Context)
	closing chan struct{}
}

// New gives a server with the API mounted.
func New(opts Options) (*Server, error) {
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.Limits.fill()
	s := &Server{
		Options: opts, mux: http.NewServeMux(), api: map[string]any{}, metrics: newMetrics(),
		origin: http.NewCrossOriginProtection(), closing: make(chan struct{}),
	}
	var err error
	if s.Policy, err = policy.Load(policy.Source{Home: s.Home, Store: s.Store, Shared: s.Shared, Getenv: s.Getenv, Log: s.Log}); err != nil {
		return nil, err
	}
	s.Go(func(ctx context.Context) { Every(ctx, policy.Interval, s.Policy.Reload) })
	s.Mount(s.apiRoutes()...)
	s.mux.HandleFunc("/", s.unrouted)
	return s, s.Describe(openAPI)
}

// Mount adds routes. As with http.ServeMux, two that clash are a panic.
func (s *Server) Mount(routes ...Route) {
	for _, route := range routes {
		if route.Role == 0 {
			panic("server: the route " + route.Pattern + " names no role")
		}
		s.routes = append(s.routes, route)
		s.mux.Handle(route.Pattern, s.frame(route))
	}
}

// Routes gives the table of routes.
func (s *Server) Routes() []Route { return slices.Clone(s.routes) }

// Go adds work that runs for as long as Serve does.
func (s *Server) Go(work func(context.Context)) { s.workers = append(s.workers, work) }

// Closing is closed when the server begins to shut down. A handler that never
// ends by itself must end then.
func (s *Server) Closing() <-chan struct{} { return s.closing }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.Rewrite != nil {
		r = s.Rewrite(r)
	}
	s.mux.ServeHTTP(w, r)
}

// Grace is how long requests have to finish once the server is told to stop.
const Grace = 25 * time.Second

// Serve answers until ctx ends, and then lets the requests in hand finish. A nil
// config means plain HTTP. It may be called once.
func (s *Server) Serve(ctx context.Context, l net.Listener, config *tls.Config) error {
	hs := &http.Server{
		Handler: s, TLSConfig: config, MaxHeaderBytes: maxHeader,
		ReadHeaderTimeout: min(headerTime, s.Limits.BodyTime), ReadTimeout: s.Limits.BodyTime, IdleTimeout: idleTime,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for _, work := range s.workers {
		workers.Go(func() { work(working) })
	}
	failed := make(chan error, 1)
	go func() {
		if l := netutil.LimitListener(l, maxConnections); config != nil {
			failed <- hs.ServeTLS(l, "", "")
		} else {
			failed <- hs.Serve(l)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	close(s.closing)
	s.Log.Info("shutting down")
	grace, cancel := context.WithTimeout(working, Grace)
	defer cancel()
	if err := hs.Shutdown(grace); err != nil {
		return errors.Join(errors.New("some requests were cut off by the shutdown"), hs.Close())
	}
	return nil
}

// Every runs work now and then at each interval, until ctx ends.
func Every(ctx context.Context, interval time.Duration, work func()) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		work()
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
