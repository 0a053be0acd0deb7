// Package dashboard is the server's door for people: pages to watch sessions,
// settle approvals, edit contracts and audit, and the contract operations of the
// HTTP API. docs/dashboard.md is the manual.
package dashboard

import (
	"context"
	_ "embed" // for the OpenAPI fragment
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"

	"remit/internal/editor"
	"remit/internal/operator"
	"remit/internal/server"
)

// Options set up the dashboard.
type Options struct {
	// Hosts are the names under which it is served, besides localhost and bare
	// addresses. One may start with "*.".
	Hosts []string
	Now   func() time.Time // nil means time.Now
}

// Dashboard is the pages of one server.
type Dashboard struct {
	Options
	server *server.Server
	editor *editor.Editor
	gate   *gate

	sessions view[*index]
	waiting  view[[]operator.Request]
	events   view[*eventLog]
	chains   view[*chainReport]
}

//go:embed openapi.json
var openAPI []byte

// Mount adds the dashboard to a server, and lets people sign in to it.
func Mount(s *server.Server, opts Options) (*Dashboard, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	d := &Dashboard{Options: opts, server: s, editor: &editor.Editor{Policy: s.Policy, Now: opts.Now}, gate: newGate(s.Store)}
	// However large the store, each list takes at most a fifth of a core, and the chains a hundredth.
	d.sessions = view[*index]{load: d.loadIndex, rest: 5}
	d.waiting = view[[]operator.Request]{load: d.loadWaiting, rest: 5}
	d.events = view[*eventLog]{load: d.loadEvents, rest: 5}
	d.chains = view[*chainReport]{load: d.loadChains, rest: 100, life: 30 * time.Second}
	s.SignIn, s.Rewrite = d.identify, unscope
	for _, route := range d.pages() {
		handle := route.Handle
		route.Refuse = d.refuse
		route.Handle = func(w http.ResponseWriter, r *server.Request) error {
			if err := d.checkHost(r.Request); err != nil {
				return err
			}
			protect(w.Header())
			return handle(w, r)
		}
		s.Mount(route)
	}
	s.Mount(d.apiRoutes()...)
	s.Go(func(ctx context.Context) { server.Every(ctx, time.Minute, d.tidy) })
	return d, s.Describe(openAPI)
}

func (d *Dashboard) pages() []server.Route {
	return []server.Route{
		{Pattern: "GET /static/{file}", Role: server.Public, Handle: getStatic},
		{Pattern: "GET /signin", Role: server.Public, Handle: d.getSignIn},
		{Pattern: "POST /signin", Role: server.Public, Handle: d.postSignIn},
		{Pattern: "GET /signin/link", Role: server.Public, Handle: d.getLink},
		{Pattern: "POST /signout", Role: server.Viewer, Handle: d.postSignOut},

		{Pattern: "GET /{$}", Role: server.Viewer, Handle: d.getSessions},
		{Pattern: "GET /sessions/{id}", Role: server.Viewer, Handle: d.getSession},
		{Pattern: "POST /sessions/{id}/clear", Role: server.Owner, Handle: d.postClear},

		{Pattern: "GET /approvals", Role: server.Viewer, Handle: d.getApprovals},
		{Pattern: "POST /approvals/calls/{id}", Role: server.Owner, Handle: d.postCall},
		{Pattern: "POST /approvals/changes/{id}", Role: server.Admin, Handle: d.postChange},

		{Pattern: "GET /agents", Role: server.Viewer, Handle: d.getAgents},
		{Pattern: "GET /agents/{agent}", Role: server.Viewer, Handle: d.getContract},
		{Pattern: "POST /agents/{agent}", Role: server.Owner, Handle: d.postContract},
		{Pattern: "POST /agents/{agent}/try", Role: server.Viewer, Handle: d.postTry},
		{Pattern: "GET /agents/{agent}/history", Role: server.Operator, Handle: d.getHistory},
		{Pattern: "GET /agents/{agent}/history/{version}", Role: server.Owner, Handle: d.getRestore},
		{Pattern: "GET /agents/{agent}/evidence", Role: server.Viewer, Handle: d.getEvidence},

		{Pattern: "GET /redteam", Role: server.Viewer, Handle: d.getRedTeam},

		{Pattern: "GET /audit", Role: server.Viewer, Handle: d.getAudit},
		{Pattern: "GET /audit/events", Role: server.Viewer, Handle: d.getEvents},
		{Pattern: "GET /audit/export", Role: server.Viewer, Handle: d.getExport},
		{Pattern: "POST /audit/verify", Role: server.Viewer, Handle: d.postVerify},
	}
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func protect(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
}

// checkHost stops DNS rebinding, in which a stranger's name is made to lead here.
// That needs a name, so a bare address is safe.
func (d *Dashboard) checkHost(r *http.Request) error {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	named := func(pattern string) bool {
		ok, _ := path.Match(strings.ToLower(pattern), host)
		return ok
	}
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" || slices.ContainsFunc(d.Hosts, named) {
		return nil
	}
	return server.Errorf(http.StatusMisdirectedRequest, "the dashboard is not served under this name; if it should be, start remit serve with --host NAME")
}

// tidy gives back what nobody is looking at, so that a server with no one at
// its dashboard holds nothing for each session.
func (d *Dashboard) tidy() {
	d.sessions.dropIfIdle()
	d.waiting.dropIfIdle()
	d.events.dropIfIdle()
	d.chains.dropIfIdle()
	d.gate.sweep()
}
