package credential

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"

	"remit/internal/journal"
	"remit/internal/textfile"
)

// loginWait is how long a person has to give consent.
const loginWait = 5 * time.Minute

// Login is the outcome of Gmail's consent flow.
type Login struct {
	// File is where the refresh token was stored, if the config names a file.
	File string `json:"file,omitempty"`
	// Otherwise it is for the user to put RefreshToken in Variable.
	Variable     string `json:"variable,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
}

// Login gets a Gmail refresh token. Show is given the address to open in a browser.
func (b *Broker) Login(ctx context.Context, show func(address string)) (Login, error) {
	a, err := b.account("gmail")
	if err != nil {
		return Login{}, b.refuse("gmail", err)
	}
	g := a.provider.(*gmail)
	token, err := g.consent(ctx, show)
	out := Login{Variable: g.refresh.variable, RefreshToken: token}
	if path := g.refresh.path; err == nil && path != "" {
		out, err = Login{File: path}, keep(path, token)
	}
	if err != nil {
		return Login{}, b.refuse("gmail", err)
	}
	return out, b.audit("token_login", journal.Info, map[string]any{"service": "gmail", "reach": "gmail.send"})
}

func keep(path, token string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A file that is replaced keeps its mode.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return textfile.WriteAtomic(path, []byte(token+"\n"), 0o600)
}

func (g *gmail) consent(ctx context.Context, show func(string)) (string, error) {
	form, err := g.client()
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	state, verifier, back := rand.Text(), oauth2.GenerateVerifier(), make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: timeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the sign-in that Remit is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "Remit has your answer. You can close this page.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // before the server is closed
		select {
		case back <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	app := oauth2.Config{
		ClientID: form.Get("client_id"), Scopes: []string{sendScope}, RedirectURL: "http://" + listener.Addr().String(),
		Endpoint: oauth2.Endpoint{AuthURL: g.authURL.String()},
	}
	show(app.AuthCodeURL(state, oauth2.AccessTypeOffline, oauth2.ApprovalForce, oauth2.S256ChallengeOption(verifier)))
	var query url.Values
	select {
	case query = <-back:
	case <-time.After(loginWait):
		return "", fmt.Errorf("no answer came from the browser in %s: run the command again", loginWait)
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if query.Get("code") == "" {
		return "", fmt.Errorf("consent was not given (%s): run the command again and allow sending", some(query["error"]))
	}
	form.Set("grant_type", "authorization_code")
	form.Set("code", query.Get("code"))
	form.Set("code_verifier", verifier)
	form.Set("redirect_uri", app.RedirectURL)
	got, err := g.exchange(ctx, form)
	if err == nil && !wellFormed(got.RefreshToken) {
		err = errors.New("no refresh token came back: make the OAuth client a Desktop app")
	}
	return got.RefreshToken, err
}
