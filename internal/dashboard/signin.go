package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/maphash"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/alexedwards/scs/v2"
	"golang.org/x/time/rate"

	"remit/internal/journal"
	"remit/internal/server"
	"remit/internal/user"
)

const (
	cookieName = "remit_signin"
	signInLife = 12 * time.Hour
	// LinkLife is how long a one-time link is good for.
	LinkLife = 5 * time.Minute

	// Wrong passwords allowed at once, and then one more in each tryInterval.
	triesByName, triesByAddress = 5, 20
	tryInterval                 = time.Minute
	hashesAtOnce                = 2
)

// gate keeps who is signed in. Sign-ins are in the store, so they hold on every
// replica and through a restart.
type gate struct {
	store   journal.Store
	signIns *scs.SessionManager
	hashing chan struct{}

	mu    sync.Mutex
	links map[[sha256.Size]byte]link
	// The tables are fixed, so that a flood of names or addresses costs no memory.
	byName, byAddress [4096]*rate.Limiter
}

type link struct {
	name  string
	until time.Time
}

func newGate(store journal.Store) *gate {
	g := &gate{store: store, signIns: scs.New(), hashing: make(chan struct{}, hashesAtOnce), links: map[[sha256.Size]byte]link{}}
	g.signIns.Store, g.signIns.Lifetime = signInStore{store}, signInLife
	return g
}

const signInKind = "sign-ins"

// signInStore is an scs.Store. It keeps a token's hash, and before the data the
// time at which it ends.
type signInStore struct{ journal.Store }

func signInKey(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func current(doc []byte) bool {
	return len(doc) > 8 && binary.BigEndian.Uint64(doc) > uint64(time.Now().Unix())
}

func (s signInStore) Find(token string) ([]byte, bool, error) {
	doc, err := s.Get(signInKind, signInKey(token))
	if !current(doc) {
		return nil, false, err
	}
	return doc[8:], true, err
}

func (s signInStore) Commit(token string, data []byte, until time.Time) error {
	return journal.Put(s.Store, signInKind, signInKey(token), append(binary.BigEndian.AppendUint64(nil, uint64(until.Unix())), data...))
}

func (s signInStore) Delete(token string) error {
	return journal.Put(s.Store, signInKind, signInKey(token), nil)
}

// sweep removes ended sign-ins. What it fails to, the next sweep does.
func (g *gate) sweep() {
	keys, _ := g.store.Keys(signInKind)
	for _, key := range keys {
		if doc, _ := g.store.Get(signInKind, key); doc != nil && !current(doc) {
			_ = g.store.Swap(signInKind, key, doc, nil)
		}
	}
}

// tokenOf gives the token that fits a request's scope. A server on another port
// can set cookies of the same name.
func tokenOf(r *http.Request) string {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if scopeFor(cookie.Value) == scopeOf(r) {
			return cookie.Value
		}
	}
	return ""
}

func (g *gate) load(r *http.Request) (context.Context, error) {
	return g.signIns.Load(r.Context(), tokenOf(r))
}

// The keys of a sign-in: a user's name and stamp, or the name of who ran remit serve --open.
const nameKey, stampKey, localKey = "name", "stamp", "local"

var roles = map[string]server.Role{
	user.Admin: server.Admin, user.Auditor: server.Operator,
	user.Owner: server.Owner, user.Operator: server.Operator, user.Viewer: server.Viewer,
}

// identify reads the user's rights afresh for every request.
func (d *Dashboard) identify(r *http.Request) (*server.Caller, error) {
	if tokenOf(r) == "" {
		return nil, nil
	}
	if err := d.checkHost(r); err != nil {
		return nil, err
	}
	// The server has refused what came from another site. What does not say where
	// it came from may be an old browser doing the same.
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Get("Origin") == "" && r.Header.Get("Sec-Fetch-Site") == "" {
		return nil, server.Errorf(http.StatusForbidden, "this request does not say which page it came from; programs use a key from `remit key new`")
	}
	m := d.gate.signIns
	ctx, err := d.gate.load(r)
	if err != nil {
		return nil, err
	} else if name := m.GetString(ctx, localKey); name != "" {
		return &server.Caller{Name: name + " (local)", Everywhere: server.Admin}, nil
	}
	u, err := user.Get(d.server.Store, m.GetString(ctx, nameKey))
	if errors.Is(err, user.ErrUnknown) || err == nil && u.Stamp != m.GetString(ctx, stampKey) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c := &server.Caller{Name: u.Name, Everywhere: roles[u.Role], Bindings: map[string]server.Role{}}
	for agent, role := range u.Bindings {
		c.Bindings[agent] = min(roles[role], server.Owner)
	}
	return c, nil
}

func setCookie(w http.ResponseWriter, r *server.Request, token string, maxAge int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // plain HTTP on loopback cannot take a Secure cookie
		Name: cookieName, Value: token, Path: scopeFor(token) + "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// admit starts a sign-in under a new token, whatever the browser held before.
func (d *Dashboard) admit(w http.ResponseWriter, r *server.Request, name, next string, values map[string]string) error {
	m := d.gate.signIns
	ctx, err := d.gate.load(r.Request)
	if err == nil {
		err = m.Destroy(ctx)
	}
	if err != nil {
		return err
	}
	for key, value := range values {
		m.Put(ctx, key, value)
	}
	token, _, err := m.Commit(ctx)
	if err == nil {
		err = d.raise("signed_in", journal.Info, r, name)
	}
	if err != nil {
		return err
	}
	setCookie(w, r, token, int(signInLife.Seconds()))
	http.Redirect(w, r.Request, scopeFor(token)+within(next), http.StatusSeeOther)
	return nil
}

// within gives a path on this server, whatever it is given.
func within(next string) string {
	if u, err := url.Parse(next); err == nil && strings.HasPrefix(next, "/") && !strings.HasPrefix(u.Path, "//") &&
		u.Host == "" && !strings.Contains(u.Path, `\`) && !strings.HasPrefix(next, "//") {
		return u.RequestURI()
	}
	return "/"
}

func address(r *server.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

func (d *Dashboard) raise(event, severity string, r *server.Request, name string) error {
	return journal.Raise(d.server.Store, journal.Event{
		Time: d.Now(), Type: event, Agent: "system", Severity: severity, Details: map[string]any{"user_id": name, "from": address(r)},
	})
}

type signInForm struct{ Name, Next, Fault string }

func (d *Dashboard) signInPage(w http.ResponseWriter, r *server.Request, status int, f signInForm) error {
	return d.show(w, &server.Request{Request: r.Request}, page{Name: "signin", Title: "Sign in", Status: status, Data: f})
}

func (d *Dashboard) getSignIn(w http.ResponseWriter, r *server.Request) error {
	return d.signInPage(w, r, http.StatusOK, signInForm{Next: within(r.URL.Query().Get("next"))})
}

// try takes one attempt from a name and an address, and gives a function that
// hands it back. It is taken first so that attempts made at once all count.
func (g *gate) try(name, address string, now time.Time) (refund func(), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	take := func(table *[4096]*rate.Limiter, key string, tries int) *rate.Reservation {
		slot := &table[maphash.String(seed, key)%uint64(len(table))]
		if *slot == nil {
			*slot = rate.NewLimiter(rate.Every(tryInterval), tries)
		}
		return (*slot).ReserveN(now, 1)
	}
	a, b := take(&g.byName, name, triesByName), take(&g.byAddress, address, triesByAddress)
	refund = func() { a.CancelAt(now); b.CancelAt(now) }
	if a.DelayFrom(now) > 0 || b.DelayFrom(now) > 0 {
		refund()
		return nil, false
	}
	return refund, true
}

func (d *Dashboard) postSignIn(w http.ResponseWriter, r *server.Request) error {
	values, err := form(r)
	if err != nil {
		return err
	}
	f := signInForm{Name: strings.ToLower(strings.TrimSpace(values.Get("name"))), Next: within(values.Get("next"))}
	refund, ok := d.gate.try(f.Name, address(r), d.Now())
	if !ok {
		w.Header().Set("Retry-After", "60")
		f.Fault = "there have been too many wrong passwords; wait a minute and try again"
		return d.signInPage(w, r, http.StatusTooManyRequests, f)
	}
	d.gate.hashing <- struct{}{}
	u, err := user.Check(d.server.Store, f.Name, values.Get("password"))
	<-d.gate.hashing
	if errors.Is(err, user.ErrPassword) {
		// A name that is nobody's may be a password, typed in the wrong box.
		name := "(unknown)"
		if _, err := user.Get(d.server.Store, f.Name); err == nil {
			name = f.Name
		}
		if err := d.raise("sign_in_failed", journal.Warning, r, name); err != nil {
			return err
		}
		f.Fault = err.Error()
		return d.signInPage(w, r, http.StatusUnauthorized, f)
	}
	if refund(); err != nil {
		return err
	}
	return d.admit(w, r, u.Name, f.Next, map[string]string{nameKey: u.Name, stampKey: u.Stamp})
}

// Link gives a path that signs one browser in as an admin, once, within LinkLife.
func (d *Dashboard) Link(name string) string {
	token := rand.Text()
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	d.gate.links[sha256.Sum256([]byte(token))] = link{name, d.Now().Add(LinkLife)}
	return "/signin/link?token=" + token
}

func (d *Dashboard) getLink(w http.ResponseWriter, r *server.Request) error {
	if r.Method == http.MethodHead { // a link checker must not spend it
		return nil
	}
	key := sha256.Sum256([]byte(r.URL.Query().Get("token")))
	d.gate.mu.Lock()
	l := d.gate.links[key]
	delete(d.gate.links, key)
	d.gate.mu.Unlock()
	switch {
	case d.Now().Before(l.until):
		return d.admit(w, r, l.name+" (local)", "/", map[string]string{localKey: l.name})
	case r.Caller != nil:
		return redirect(w, r, "/")
	}
	return d.signInPage(w, r, http.StatusUnauthorized, signInForm{Fault: "this link was used already, or is too old; `remit serve --open` makes a new one"})
}

func (d *Dashboard) postSignOut(w http.ResponseWriter, r *server.Request) error {
	ctx, err := d.gate.load(r.Request)
	if err == nil {
		err = d.gate.signIns.Destroy(ctx)
	}
	if err != nil {
		return err
	}
	setCookie(w, r, tokenOf(r.Request), -1)
	return redirect(w, r, "/signin?done=signedout")
}
