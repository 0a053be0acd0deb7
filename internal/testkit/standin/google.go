package standin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// The OAuth client that Google knows, and the scope for sending mail.
const (
	ClientID     = "1234-desktop.apps.example"
	ClientSecret = "made-up-client-secret"
	SendScope    = "https://www.googleapis.com/auth/gmail.send"
)

// Google serves OAuth for a desktop app at /auth and /token, and /send.
type Google struct {
	Service
	// Grants holds the scopes of each refresh token.
	Grants map[string]string
	// Declines says that the user refuses consent.
	Declines bool

	codes  map[string]url.Values
	access map[string]Grant
}

// NewGoogle gives a Google with no grants.
func NewGoogle(t testing.TB) *Google {
	g := &Google{Grants: map[string]string{}, codes: map[string]url.Values{}, access: map[string]Grant{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /auth", g.consent)
	mux.HandleFunc("POST /token", g.token)
	mux.HandleFunc("POST /send", func(w http.ResponseWriter, r *http.Request) {
		if grant := g.access[bearer(r)]; !grant.expires.After(g.Now()) {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !slices.Contains(strings.Fields(grant.Permissions["scope"]), SendScope) {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	g.start(t, mux)
	return g
}

func (g *Google) consent(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if q.Get("client_id") != ClientID || q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" ||
		!strings.HasPrefix(q.Get("redirect_uri"), "http://127.0.0.1:") {
		reply(w, http.StatusBadRequest, object{"error": "invalid_request"})
		return
	}
	back := url.Values{"state": q["state"], "error": {"access_denied"}}
	if code := rand.Text(); !g.Declines {
		g.codes[code], back = q, url.Values{"state": q["state"], "code": {code}}
	}
	http.Redirect(w, r, q.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (g *Google) token(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("client_id") != ClientID || r.PostFormValue("client_secret") != ClientSecret {
		reply(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	}
	body, refresh := object{"token_type": "Bearer", "expires_in": 3599}, ""
	switch asked := g.codes[r.PostFormValue("code")]; r.PostFormValue("grant_type") {
	case "refresh_token":
		refresh = r.PostFormValue("refresh_token")
	case "authorization_code":
		delete(g.codes, r.PostFormValue("code"))
		sum := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
		if base64.RawURLEncoding.EncodeToString(sum[:]) == asked.Get("code_challenge") && r.PostFormValue("redirect_uri") == asked.Get("redirect_uri") {
			refresh = "1//" + rand.Text()
			g.Grants[refresh], body["refresh_token"] = asked.Get("scope"), refresh
		}
	}
	scope, ok := g.Grants[refresh]
	if !ok {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	token := "ya29." + rand.Text()
	g.access[token] = Grant{Permissions: map[string]string{"scope": scope}, expires: g.Now().Add(3599 * time.Second)}
	body["access_token"], body["scope"] = token, scope
	reply(w, http.StatusOK, body)
}
