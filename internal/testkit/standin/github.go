package standin

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/cgi"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The App that GitHub knows, its installation, and the account that has it.
const (
	AppID          = "4711"
	InstallationID = "90210"
	Owner          = "acme"
)

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// PEM gives a key as GitHub hands one out.
func PEM(key *rsa.PrivateKey) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// AppKey gives the App's private key.
func AppKey() string { return PEM(appKey()) }

// Grant is what an installation, or a token, may do.
type Grant struct {
	Repositories []string
	Permissions  map[string]string
	expires      time.Time
}

// GitHub serves an App's token API, and git over HTTP.
type GitHub struct {
	Service
	Installed Grant
	// Widen, if set, changes a token's grant before it is issued.
	Widen func(*Grant)
	// Life is how long a token lasts.
	Life time.Duration
	// Git is the program that serves the bare repositories in Root/Owner.
	Git, Root string

	tokens map[string]Grant
}

// NewGitHub gives a GitHub on which the App has the repositories shop and payroll.
func NewGitHub(t testing.TB) *GitHub {
	g := &GitHub{Life: time.Hour, tokens: map[string]Grant{}, Installed: Grant{
		Repositories: []string{"shop", "payroll"}, Permissions: map[string]string{"contents": "write", "pull_requests": "write", "issues": "write"},
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /app/installations/{id}/access_tokens", g.issue)
	mux.HandleFunc("DELETE /installation/token", g.revoke)
	mux.HandleFunc("/"+Owner+"/{repository}/", g.git)
	g.start(t, mux)
	return g
}

// Live gives the grants of the tokens that work, by token.
func (g *GitHub) Live() map[string]Grant {
	g.mu.Lock()
	defer g.mu.Unlock()
	live := maps.Clone(g.tokens)
	maps.DeleteFunc(live, func(_ string, grant Grant) bool { return !grant.expires.After(g.Now()) })
	return live
}

// verify checks an App's JWT without the library that signed it.
func (g *GitHub) verify(token string) (problem string) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return "Bad credentials"
	}
	part := func(i int) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(parts[i])
		return data
	}
	var header struct{ Alg string }
	var claims struct {
		Iss      string
		Iat, Exp int64
	}
	sum, now := sha256.Sum256([]byte(parts[0]+"."+parts[1])), g.Now().Unix()
	switch {
	case json.Unmarshal(part(0), &header) != nil, json.Unmarshal(part(1), &claims) != nil, header.Alg != "RS256", claims.Iss != AppID,
		rsa.VerifyPKCS1v15(&appKey().PublicKey, crypto.SHA256, sum[:], part(2)) != nil:
		return "A JSON web token could not be decoded"
	case claims.Iat == 0 || claims.Iat > now:
		return "iat is not in the past"
	case claims.Exp <= now || claims.Exp > now+600:
		return "exp is not within the next ten minutes"
	}
	return ""
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (g *GitHub) issue(w http.ResponseWriter, r *http.Request) {
	var asked Grant
	_ = json.NewDecoder(r.Body).Decode(&asked) // the body is optional
	if problem := g.verify(bearer(r)); problem != "" {
		reply(w, http.StatusUnauthorized, object{"message": problem})
		return
	} else if r.PathValue("id") != InstallationID {
		reply(w, http.StatusNotFound, object{"message": "Not Found"})
		return
	}
	granted := !slices.ContainsFunc(asked.Repositories, func(name string) bool { return !slices.Contains(g.Installed.Repositories, name) })
	for name, level := range asked.Permissions {
		granted = granted && (g.Installed.Permissions[name] == level || g.Installed.Permissions[name] == "write" && level == "read")
	}
	if !granted {
		reply(w, http.StatusUnprocessableEntity, object{"message": "The installation lacks a repository or a permission"})
		return
	}
	if len(asked.Permissions) == 0 {
		asked.Permissions = maps.Clone(g.Installed.Permissions)
	}
	if asked.Permissions["metadata"] = "read"; g.Widen != nil {
		g.Widen(&asked)
	}
	token := "ghs_" + rand.Text() + rand.Text()[:10]
	asked.expires = g.Now().Add(g.Life)
	body := object{"token": token, "expires_at": asked.expires.UTC().Format(time.RFC3339), "permissions": asked.Permissions, "repository_selection": "selected"}
	var repositories []object
	for _, name := range asked.Repositories {
		repositories = append(repositories, object{"name": name, "full_name": Owner + "/" + name})
	}
	if body["repositories"] = repositories; repositories == nil {
		asked.Repositories, body["repository_selection"] = g.Installed.Repositories, "all"
	}
	g.tokens[token] = asked
	reply(w, http.StatusCreated, body)
}

func (g *GitHub) revoke(w http.ResponseWriter, r *http.Request) {
	if !g.tokens[bearer(r)].expires.After(g.Now()) {
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
		return
	}
	delete(g.tokens, bearer(r))
	w.WriteHeader(http.StatusNoContent)
}

func (g *GitHub) git(w http.ResponseWriter, r *http.Request) {
	user, token, _ := r.BasicAuth()
	switch grant := g.tokens[token]; {
	case user != "x-access-token" || !grant.expires.After(g.Now()):
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
	case !slices.Contains(grant.Repositories, strings.TrimSuffix(r.PathValue("repository"), ".git")):
		w.WriteHeader(http.StatusNotFound)
	case grant.Permissions["contents"] == "", grant.Permissions["contents"] == "read" && strings.Contains(r.URL.String(), "receive-pack"):
		w.WriteHeader(http.StatusForbidden)
	default:
		backend := cgi.Handler{Path: g.Git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + g.Root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=app"}}
		backend.ServeHTTP(w, r)
	}
}
