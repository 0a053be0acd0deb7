package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// maxRepositories is the most that GitHub narrows a token to.
const maxRepositories = 500

// levels are a permission's values, narrowest first.
var levels = []string{"read", "write", "admin"}

// gitHub mints a GitHub App's installation tokens.
type gitHub struct {
	*Broker
	app, installation string
	key               source
	repositories      []string // "name" or "owner/name"
	permissions       map[string]string
	api               *url.URL
}

func readGitHub(s *settings) *gitHub {
	g := &gitHub{
		Broker:       s.Broker,
		app:          s.text("app_id", `[\w.]{1,40}`, "the App's id or client id"),
		installation: s.text("installation_id", `\d{1,20}`, "the number at the end of the installation's address"),
		key:          s.source("private_key"),
		repositories: s.list("repositories"),
		api:          s.address("api_url", "https://api.github.com"),
		permissions:  map[string]string{"contents": "write", "pull_requests": "write"},
	}
	// GitHub reads an empty list, of either kind, as everything that the App has.
	odd := slices.ContainsFunc(g.repositories, func(r string) bool { return !matches(`([\w.-]+/)?[\w.-]+`, r) })
	if n := len(g.repositories); odd || n == 0 || n > maxRepositories {
		s.fail("repositories", fmt.Sprintf(`must list 1 to %d repositories, each as "owner/name"`, maxRepositories))
	}
	if given := s.get("permissions"); given != nil {
		clear(g.permissions)
		table, _ := given.(map[string]any)
		for name, level := range table {
			if level, _ := level.(string); slices.Contains(levels, level) {
				g.permissions[name] = level
			}
		}
		if len(table) == 0 || len(table) != len(g.permissions) {
			s.fail("permissions", `must give at least one permission as read, write or admin, as in {"contents": "read"}`)
		}
	}
	return g
}

// site is where git finds the repositories.
func (g *gitHub) site() *url.URL {
	return &url.URL{Scheme: g.api.Scheme, Host: strings.TrimPrefix(g.api.Host, "api.")}
}

func (g *gitHub) home() (string, []string) { return "GITHUB_TOKEN", []string{g.site().Hostname()} }

func (g *gitHub) call(ctx context.Context, method, path, bearer, body string) (*answer, error) {
	return g.send(ctx, request{method: method, url: g.api.String() + path, body: body, secrets: []string{bearer}, header: map[string]string{
		"Authorization": "Bearer " + bearer, "Accept": "application/vnd.github+json", "Content-Type": "application/json", "X-GitHub-Api-Version": "2022-11-28",
	}})
}

func (g *gitHub) assertion() (string, error) {
	pem, err := g.key.read()
	if err != nil {
		return "", err
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(pem))
	if err != nil {
		return "", fmt.Errorf("%s is not an RSA private key in PEM form, with no passphrase: generate one in the App's settings", g.key)
	}
	// GitHub allows ten minutes. A minute is left at each end for the clocks.
	now := g.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: g.app, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(9 * time.Minute)),
	}).SignedString(key)
}

type installationToken struct {
	Token        string
	ExpiresAt    time.Time `json:"expires_at"`
	Permissions  map[string]string
	Selection    string `json:"repository_selection"`
	Repositories []struct {
		Name     string
		FullName string `json:"full_name"`
	}
}

func (g *gitHub) mint(ctx context.Context) (Token, error) {
	assertion, err := g.assertion()
	if err != nil {
		return Token{}, err
	}
	var names []string
	for _, r := range g.repositories {
		names = append(names, r[strings.IndexByte(r, '/')+1:])
	}
	body, _ := json.Marshal(map[string]any{"repositories": names, "permissions": g.permissions}) // texts always encode
	a, err := g.call(ctx, http.MethodPost, "/app/installations/"+g.installation+"/access_tokens", assertion, string(body))
	if err != nil {
		return Token{}, err
	}
	var got installationToken
	if err := g.refusal(a); err != nil {
		return Token{}, err
	} else if err := a.decode(&got); err != nil {
		return Token{}, err
	} else if !wellFormed(got.Token) || got.ExpiresAt.IsZero() {
		return Token{}, a.strange()
	}
	if excess := g.excess(got); len(excess) > 0 {
		err := fmt.Errorf("GitHub gave a token wider than configured (%s): check auth.github.repositories and the App's installation", some(excess))
		return Token{}, errors.Join(err, g.revoke(ctx, got.Token))
	}
	t := Token{Value: got.Token, Expires: got.ExpiresAt.Add(a.ahead).Truncate(time.Second), Env: map[string]string{"GITHUB_TOKEN": got.Token, "GH_TOKEN": got.Token}}
	if host := g.site().Host; host != "github.com" {
		t.Env["GH_HOST"], t.Env["GH_ENTERPRISE_TOKEN"] = host, got.Token
	}
	var granted []string
	for _, name := range slices.Sorted(maps.Keys(g.permissions)) {
		granted = append(granted, name+":"+g.permissions[name])
	}
	t.Reach = strings.Join(granted, ", ") + " on " + strings.Join(g.repositories, ", ")
	return t, nil
}

func (g *gitHub) refusal(a *answer) error {
	var mend string
	switch a.StatusCode {
	case http.StatusUnauthorized:
		if err := a.skewed(); err != nil {
			return err
		}
		mend = fmt.Sprintf("check that %s is a current key of the App in auth.github.app_id", g.key)
		// A proxy may have put its own Date on the answer, or none.
		if said := a.said(); strings.Contains(said, "'exp'") || strings.Contains(said, "'iat'") {
			mend = "this machine's clock is off; set it, or turn on network time"
		}
	case http.StatusForbidden:
		mend = "the installation may be suspended; see the App under the account's settings"
	case http.StatusNotFound:
		mend = "the App is not installed as auth.github.installation_id; install it, or mend that id"
	case http.StatusUnprocessableEntity:
		mend = "give the installation every repository and permission that auth.github lists, or list fewer"
	default:
		return nil
	}
	return fmt.Errorf("GitHub refused (%s): %s", a.said(), mend)
}

// excess names what a token has and was not asked to have.
func (g *gitHub) excess(t installationToken) (found []string) {
	if t.Selection == "all" || len(t.Repositories) == 0 {
		found = append(found, "all repositories")
	}
	for _, got := range t.Repositories {
		if !slices.ContainsFunc(g.repositories, func(r string) bool { return strings.EqualFold(r, got.FullName) || strings.EqualFold(r, got.Name) }) {
			found = append(found, got.FullName)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Permissions)) {
		level := t.Permissions[name]
		if name == "metadata" && level == "read" {
			continue // every token has it
		}
		if got := slices.Index(levels, level); got < 0 || got > slices.Index(levels, g.permissions[name]) {
			found = append(found, name+":"+level)
		}
	}
	return found
}

func (g *gitHub) revoke(ctx context.Context, token string) error {
	if !wellFormed(token) {
		return errors.New("that is not a token")
	}
	a, err := g.call(ctx, http.MethodDelete, "/installation/token", token, "")
	// A token that GitHub no longer knows is as good as revoked.
	if err == nil && a.StatusCode != http.StatusNoContent && a.StatusCode != http.StatusUnauthorized {
		err = fmt.Errorf("GitHub refused to revoke it (%s)", a.said())
	}
	return err
}
