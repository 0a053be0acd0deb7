package credential

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const sendScope = "https://www.googleapis.com/auth/gmail.send"

// gmail trades a refresh token for access tokens that can only send. Google
// revokes a whole grant or nothing, so these are left to expire.
type gmail struct {
	*Broker
	id, secret, refresh source
	authURL, tokenURL   *url.URL
}

func readGmail(s *settings) *gmail {
	g := &gmail{
		Broker: s.Broker, id: s.source("client_id"), secret: s.source("client_secret"), refresh: s.source("refresh_token"),
		authURL:  s.address("auth_url", "https://accounts.google.com/o/oauth2/v2/auth"),
		tokenURL: s.address("token_url", "https://oauth2.googleapis.com/token"),
	}
	if slices.ContainsFunc(s.list("scopes"), func(scope string) bool { return scope != sendScope && scope != "gmail.send" }) {
		s.fail("scopes", "may hold only "+sendScope)
	}
	return g
}

// Not all of googleapis.com: anyone can own a bucket there.
func (g *gmail) home() (string, []string) {
	return "GMAIL_ACCESS_TOKEN", []string{"gmail.googleapis.com", g.tokenURL.Hostname()}
}

type grant struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	ExpiresIn    int    `json:"expires_in"`
	Scope        string
}

func (g *gmail) client() (url.Values, error) {
	id, idErr := g.id.read()
	secret, err := g.secret.read()
	return url.Values{"client_id": {id}, "client_secret": {secret}}, errors.Join(idErr, err)
}

// exchange gives a grant for sending and nothing else.
func (g *gmail) exchange(ctx context.Context, form url.Values) (got grant, err error) {
	a, err := g.send(ctx, request{
		method: http.MethodPost, url: g.tokenURL.String(), body: form.Encode(),
		header:  map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
		secrets: []string{form.Get("client_secret"), form.Get("refresh_token"), form.Get("code")},
	})
	if err != nil {
		return got, err
	}
	switch err, said := a.decode(&got), a.said(); {
	case err != nil && strings.Contains(said, "invalid_grant"):
		return got, fmt.Errorf("the grant has expired or was revoked (%s): run `remit token gmail --login`", said)
	case err != nil && strings.Contains(said, "_client"):
		return got, fmt.Errorf("the OAuth client was refused (%s): check %s and %s", said, g.id, g.secret)
	case err != nil:
		return got, err
	case !wellFormed(got.AccessToken) || got.ExpiresIn <= 0:
		return got, a.strange()
	}
	scopes := strings.Fields(got.Scope)
	if others := slices.DeleteFunc(slices.Clone(scopes), func(s string) bool { return s == sendScope }); len(others) > 0 {
		return got, fmt.Errorf("the token came back wider than configured (%s): remove the app at myaccount.google.com/connections, "+
			"then run `remit token gmail --login`", some(others))
	} else if len(scopes) == 0 {
		return got, errors.New("the token is not said to be for gmail.send: run `remit token gmail --login` and allow sending")
	}
	return got, nil
}

func (g *gmail) mint(ctx context.Context) (Token, error) {
	form, err := g.client()
	if err != nil {
		return Token{}, err
	}
	refresh, err := g.refresh.read()
	if err != nil {
		return Token{}, fmt.Errorf("%w; `remit token gmail --login` makes one", err)
	}
	form.Set("grant_type", "refresh_token")
	form.Set("refresh_token", refresh)
	got, err := g.exchange(ctx, form)
	if err != nil {
		return Token{}, err
	}
	return Token{
		Value: got.AccessToken, Reach: "gmail.send", Env: map[string]string{"GMAIL_ACCESS_TOKEN": got.AccessToken},
		Expires: g.Now().Add(time.Duration(got.ExpiresIn) * time.Second).Truncate(time.Second),
	}, nil
}
