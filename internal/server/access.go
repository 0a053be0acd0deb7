package server

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"remit/internal/apikey"
)

// Role says who may use a route. The last four are also what a person may do
// with an agent, each with the rights of the one before.
type Role uint8

// The roles.
const (
	Public   Role = iota + 1 // anybody at all: health and sign-in
	Agent                    // an agent's key, and nothing else
	Known                    // any key or person; the handler shows only what Caller.Sees
	Viewer                   // a person, or a key that is not an agent's
	Operator                 // a Viewer who also reads a contract's history
	Owner                    // one who owns some agent; the handler asks Caller.May about which
	Admin
)

func (r Role) String() string {
	return [...]string{"none", "public", "agent", "known", "viewer", "operator", "owner", "admin"}[r]
}

// Caller is who sent a request.
type Caller struct {
	// Name is for the audit trail.
	Name string
	// Agent is set for an agent's key, which has no other right.
	Agent string
	// Local says that the agent's calls run on this machine.
	Local bool
	// Everywhere is the caller's role for all agents, and for sessions with none.
	Everywhere Role
	// Bindings gives a role, from Viewer to Owner, for single agents.
	Bindings map[string]Role

	inFlight *atomic.Int64 // a key's requests
}

// May reports whether the caller has a person's role, or a higher one, for an agent.
func (c *Caller) May(role Role, agent string) bool {
	return c != nil && c.Agent == "" && max(c.Everywhere, c.Bindings[agent]) >= max(role, Viewer)
}

// Sees reports whether the caller may read an agent's sessions.
func (c *Caller) Sees(agent string) bool {
	return c != nil && c.Agent != "" && c.Agent == agent || c.May(Viewer, agent)
}

func (c *Caller) admitted(role Role) bool {
	switch role {
	case Known:
		return true
	case Agent:
		return c.Agent != ""
	case Viewer:
		return c.Agent == ""
	case Operator, Owner:
		for agent := range c.Bindings {
			if c.May(role, agent) {
				return true
			}
		}
	}
	return c.Agent == "" && c.Everywhere >= role
}

// keyLife is how long a key is believed without asking the store again.
const keyLife = 500 * time.Millisecond

// keyring holds the keys that were found good, by hash, so it is no larger than
// the store's list.
type keyring struct {
	mu   sync.Mutex
	held map[string]*heldKey
}

type heldKey struct {
	caller  *Caller
	rate    *rate.Limiter
	checked time.Time // under the ring's lock
}

func token(r *http.Request) string {
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && rest != "" {
		return strings.TrimSpace(rest)
	}
	return r.Header.Get("X-Api-Key")
}

var (
	errNoKey  = Errorf(http.StatusUnauthorized, "no key was given: send `Authorization: Bearer KEY`, with one from `remit key new`")
	errBadKey = Errorf(http.StatusUnauthorized, "the key is unknown or revoked: make one with `remit key new`")
)

// Identify gives who sent a request, or nil for one that does not say.
func (s *Server) Identify(r *http.Request) (*Caller, error) {
	token := token(r)
	if token == "" {
		if err := s.origin.Check(r); err != nil {
			return nil, Errorf(http.StatusForbidden, "this request came from another site's page")
		} else if s.SignIn == nil {
			return nil, nil
		}
		return s.SignIn(r)
	}
	key, err := s.key(token, r.RemoteAddr)
	if err != nil {
		return nil, err
	} else if !key.rate.Allow() {
		return nil, Errorf(http.StatusTooManyRequests, "this key is past its limit of %d requests a second", s.Limits.Rate)
	}
	return key.caller, nil
}

func (s *Server) key(token, from string) (*heldKey, error) {
	hash, ring := apikey.Hash(token), &s.keys
	ring.mu.Lock()
	held := ring.held[hash]
	fresh := held != nil && time.Since(held.checked) < keyLife
	if held != nil && !fresh {
		held.checked = time.Now() // so that only one request waits for a store that hangs
	}
	ring.mu.Unlock()
	if fresh {
		return held, nil
	}
	guesses := s.load.guesses(from)
	if held == nil && guesses.Tokens() < 1 {
		return nil, Errorf(http.StatusTooManyRequests, "too many wrong keys have come from this address")
	}
	k, err := apikey.Check(s.Store, token)

	ring.mu.Lock()
	defer ring.mu.Unlock()
	switch {
	case errors.Is(err, apikey.ErrUnknown):
		guesses.Allow()
		delete(ring.held, hash)
		return nil, errBadKey
	case err != nil && (held == nil || held.caller.Agent == ""):
		delete(ring.held, hash)
		return nil, err
	case held == nil && ring.held[hash] != nil:
		return ring.held[hash], nil
	case held == nil:
		held = &heldKey{checked: time.Now(), caller: callerOf(k), rate: rate.NewLimiter(rate.Limit(s.Limits.Rate), s.Limits.Rate)}
		if ring.held == nil {
			ring.held = map[string]*heldKey{}
		}
		ring.held[hash] = held
	}
	// With the store down, an agent that was known still gets decisions. They all
	// fail closed, which an HTTP error does not in every client.
	return held, nil
}

func callerOf(k apikey.Key) *Caller {
	c := &Caller{Name: strings.TrimSpace("key " + k.ID + " " + k.Label), Agent: k.Agent, Local: k.Local, inFlight: new(atomic.Int64)}
	switch k.Role {
	case apikey.Viewer:
		c.Everywhere = Viewer
	case apikey.Admin:
		c.Everywhere = Admin
	}
	return c
}
