package credential

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"remit"
	"remit/internal/config"
	"remit/internal/journal"
	"remit/internal/testkit/standin"
)

const refreshToken = "1//made-up-refresh-token"

// office is a user's machine, set up for all three services.
type office struct {
	*testing.T
	github     *standin.GitHub
	google     *standin.Google
	jira       *standin.Jira
	home, text string
	env        map[string]string
	// skew is added to this machine's clock, and passed to every clock.
	skew, passed time.Duration
}

func newOffice(t *testing.T) *office {
	o := &office{T: t, github: standin.NewGitHub(t), google: standin.NewGoogle(t), jira: standin.NewJira(t), home: t.TempDir()}
	for _, s := range []*standin.Service{&o.github.Service, &o.google.Service, &o.jira.Service} {
		s.Now = func() time.Time { return time.Now().Add(o.passed) }
	}
	o.google.Grants[refreshToken] = standin.SendScope
	o.env = map[string]string{
		"HOME": o.home, "REMIT_HOME": o.home, "G_ID": standin.ClientID, "G_SECRET": standin.ClientSecret, "G_REFRESH": refreshToken, "J_TOKEN": o.jira.Token,
		"GITHUB_TOKEN": "the-owners-own",
	}
	o.write("app.pem", standin.AppKey())
	o.text = fmt.Sprintf(`{"auth": {
  "github": {"app_id": 4711, "installation_id": "90210", "private_key_path": "~/app.pem", "repositories": ["acme/shop"], "api_url": %q},
  "gmail": {"client_id_env": "G_ID", "client_secret_env": "G_SECRET", "refresh_token_env": "G_REFRESH", "scopes": ["gmail.send"], "auth_url": %q, "token_url": %q},
  "jira": {"base_url": %q, "bot_email": "bot@example.com", "api_token_env": "J_TOKEN", "project_key": "OPS"}
}}`, o.github.URL, o.google.URL+"/auth", o.google.URL+"/token", o.jira.URL)
	return o
}

func (o *office) must(err error) {
	if o.Helper(); err != nil {
		o.Fatal(err)
	}
}

func (o *office) write(name, text string) {
	o.must(os.WriteFile(filepath.Join(o.home, name), []byte(text), 0o600))
}

func (o *office) edit(old, new string) {
	if !strings.Contains(o.text, old) {
		o.Fatalf("the config has no %s", old)
	}
	o.text = strings.Replace(o.text, old, new, 1)
}

func (o *office) getenv(name string) string { return o.env[name] }

func (o *office) open() (*Broker, error) {
	o.write("remit.json", o.text)
	cfg, err := config.Load(config.Where{Home: o.home, Getenv: o.getenv, Dir: o.home})
	o.must(err)
	return Open(cfg, Options{Store: journal.Files(o.home), Getenv: o.getenv, Now: func() time.Time { return time.Now().Add(o.skew + o.passed) }})
}

func (o *office) broker() *Broker {
	b, err := o.open()
	o.must(err)
	return b
}

func (o *office) token(b *Broker, service string) Token {
	o.Helper()
	t, err := b.Token(o.Context(), service)
	o.must(err)
	return t
}

func (o *office) log() string {
	text, _ := os.ReadFile(filepath.Join(o.home, "security_audit.jsonl"))
	return string(text)
}

func TestGitHubTokenIsNarrowRenewedAndRevoked(t *testing.T) {
	o := newOffice(t)
	o.edit(`"repositories"`, `"permissions": {"contents": "read"}, "repositories"`)
	b := o.broker()
	first := o.token(b, "github")
	if got := fmt.Sprint(o.github.Live()[first.Value].Repositories, o.github.Live()[first.Value].Permissions); got != "[shop] map[contents:read metadata:read]" {
		t.Errorf("the token has %s", got)
	}
	if o.passed = 50 * time.Minute; o.token(b, "github").Value != first.Value {
		t.Error("a token with ten minutes left was replaced")
	}
	if o.passed = 56 * time.Minute; o.token(b, "github").Value == first.Value || len(o.github.Live()) != 2 {
		t.Error("a token with four minutes left was not renewed, or was ended while in use")
	}
	o.must(b.Close(t.Context()))
	if log := o.log(); len(o.github.Live()) != 0 || strings.Count(log, "token_issued") != 2 || strings.Count(log, "token_revoked") != 2 || strings.Contains(log, first.Value) {
		t.Errorf("%d tokens are live, and the log is:\n%s", len(o.github.Live()), log)
	}
}

func TestFailedRevocationIsReported(t *testing.T) {
	o := newOffice(t)
	b := o.broker()
	o.token(b, "github")
	o.github.Instead = status(http.StatusBadGateway)
	if err := b.Close(t.Context()); err == nil || !strings.Contains(o.log(), "token_not_revoked") {
		t.Errorf("got %v, and the log:\n%s", err, o.log())
	}
}

func TestGmailTokenSendsUntilItExpires(t *testing.T) {
	o := newOffice(t)
	send := func(token Token) int {
		req, _ := http.NewRequest(http.MethodPost, o.google.URL+"/send", nil)
		req.Header.Set("Authorization", "Bearer "+token.Value)
		res, err := http.DefaultClient.Do(req)
		o.must(err)
		defer res.Body.Close()
		return res.StatusCode
	}
	b := o.broker()
	first := o.token(b, "gmail")
	got := []int{send(first)}
	o.passed = time.Hour
	if got = append(got, send(first), send(o.token(b, "gmail"))); !slices.Equal(got, []int{200, 401, 200}) {
		t.Errorf("a fresh, an old and a renewed token gave %v", got)
	}
}

func TestLogin(t *testing.T) {
	o := newOffice(t)
	browser := func(address string) {
		_, back, _ := strings.Cut(address, "redirect_uri=http%3A%2F%2F127.0.0.1%3A")
		port, _, _ := strings.Cut(back, "&")
		for visit, want := range map[string]int{"http://127.0.0.1:" + port + "/?state=other&code=other": 400, address: 200} {
			res, err := http.Get(visit)
			if o.must(err); res.StatusCode != want {
				t.Errorf("%s gave %d", visit, res.StatusCode)
			}
			res.Body.Close()
		}
	}
	got, err := o.broker().Login(t.Context(), browser)
	if o.must(err); got.Variable != "G_REFRESH" || o.google.Grants[got.RefreshToken] != standin.SendScope || strings.Contains(o.log(), got.RefreshToken) {
		t.Errorf("got %+v", got)
	}
	o.edit(`"refresh_token_env": "G_REFRESH"`, `"refresh_token_path": "keys/gmail"`)
	if got, err = o.broker().Login(t.Context(), browser); err != nil || got.RefreshToken != "" {
		t.Fatalf("got %+v, %v", got, err)
	}
	o.token(o.broker(), "gmail")
	o.google.Declines = true
	if _, err := o.broker().Login(t.Context(), browser); err == nil || !strings.Contains(err.Error(), "access_denied") {
		t.Errorf("got %v", err)
	}
}

func TestTokensGoOnlyToTheirService(t *testing.T) {
	o := newOffice(t)
	b, guard := o.broker(), remit.Open(remit.Options{Dir: t.TempDir(), Getenv: o.getenv})
	for service, own := range map[string]string{"github": o.github.URL, "gmail": "https://gmail.googleapis.com", "jira": o.jira.URL} {
		for to, denied := range map[string]bool{own: false, "https://storage.googleapis.com": true} {
			command := fmt.Sprintf("curl -H 'Authorization: Bearer %s' %s/x", o.token(b, service).Value, to)
			if d := guard.Call(remit.Call{Session: rand.Text(), Tool: "Bash", Args: map[string]any{"command": command}}); (d.Verdict == remit.Deny) != denied {
				t.Errorf("%s token to %s: %s", service, to, d.Line())
			}
		}
	}
}

func TestGitHelperAnswersForItsSiteAlone(t *testing.T) {
	o := newOffice(t)
	b, own := o.broker(), "protocol=http\nhost="+strings.TrimPrefix(o.github.URL, "http://")+"\n\n"
	for _, c := range [][3]string{{"get", own, "password=ghs_"}, {"get", "protocol=https\nhost=example.com\n", ""}, {"get", "", ""}, {"store", own, ""}, {"newer", own, ""}} {
		if got, err := b.Git(t.Context(), c[0], strings.NewReader(c[1])); err != nil || !strings.Contains(got, c[2]) || c[2] == "" && got != "" {
			t.Errorf("%q gave %q, %v", c, got, err)
		}
	}
	o.github.Instead = status(http.StatusNotFound)
	if got, err := o.broker().Git(t.Context(), "get", strings.NewReader(own)); got != GitStop || err == nil {
		t.Errorf("a failure gave %q, %v", got, err)
	}
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(code)
	}
}

func TestRefusals(t *testing.T) {
	const inline = "hunter2-Xq81LmZp0vTt"
	edit := func(old, new string) func(*office) { return func(o *office) { o.edit(old, new) } }
	widen := func(f func(*standin.Grant)) func(*office) { return func(o *office) { o.github.Widen = f } }
	for name, c := range map[string]struct {
		spoil func(*office)
		want  string
	}{
		"github inline key":      {edit(`"private_key_path": "~/app.pem"`, `"private_key": "`+inline+`"`), "private_key holds a secret"},
		"github key as its path": {edit(`"~/app.pem"`, fmt.Sprintf("%q", standin.AppKey())), "private_key_path holds a secret"},
		"github no key":          {edit("app.pem", "gone.pem"), "does not exist"},
		"github folder as key":   {edit("~/app.pem", "."), "is not a file"},
		"github empty key":       {func(o *office) { o.write("app.pem", "\n") }, "is empty"},
		"github bad key":         {func(o *office) { o.write("app.pem", inline) }, "not an RSA private key"},
		"github open key": {func(o *office) {
			if o.must(os.Chmod(filepath.Join(o.home, "app.pem"), 0o644)); runtime.GOOS == "windows" {
				o.Skip("Windows has no such mode")
			}
		}, "chmod 600"},
		"github another key": {func(o *office) {
			key, _ := rsa.GenerateKey(rand.Reader, 1024)
			o.write("app.pem", standin.PEM(key))
		}, "is a current key"},
		"github clock ahead":  {func(o *office) { o.skew = 10 * time.Minute }, "ahead of that of"},
		"github clock behind": {func(o *office) { o.skew = -time.Hour }, "behind that of"},
		"github clock behind a proxy": {func(o *office) {
			o.github.Instead = func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, `{"message": "'Expiration time' claim ('exp') is too far in the future"}`, http.StatusUnauthorized)
			}
		}, "clock is off"},
		"github uninstalled":       {edit("90210", "1"), "not installed"},
		"github path as id":        {edit("90210", "1/../2"), "installation_id must be"},
		"github no repositories":   {edit(`["acme/shop"]`, "[]"), "must list 1 to 500"},
		"github no permissions":    {edit(`"api_url"`, `"permissions": {}, "api_url"`), "at least one permission"},
		"github misspelt key":      {edit(`"api_url"`, `"permisions": {}, "api_url"`), "permisions is not a setting"},
		"github ungranted":         {edit("acme/shop", "acme/vault"), "give the installation"},
		"github another owner":     {edit("acme/shop", "other/shop"), "wider than configured (acme/shop)"},
		"github more repositories": {widen(func(g *standin.Grant) { g.Repositories = []string{"shop", "payroll"} }), "(acme/payroll)"},
		"github all repositories":  {widen(func(g *standin.Grant) { g.Repositories = nil }), "(all repositories)"},
		"github more permissions":  {widen(func(g *standin.Grant) { g.Permissions["issues"] = "read" }), "(issues:read)"},
		"github rate limit":        {func(o *office) { o.github.Instead = status(403, "X-RateLimit-Remaining", "0") }, "rate limit: try again in 1m"},
		"github redirect":          {func(o *office) { o.github.Instead = status(307, "Location", o.jira.URL) }, "redirects"},
		"github not the API":       {func(o *office) { o.github.Instead = status(200) }, "did not answer as"},
		"gmail inline":             {edit(`"client_secret_env": "G_SECRET"`, `"client_secret": "`+inline+`"`), "client_secret holds a secret"},
		"gmail secret as a name":   {edit("G_SECRET", inline), "must be the name of a variable"},
		"gmail unset":              {func(o *office) { delete(o.env, "G_REFRESH") }, "G_REFRESH, which auth.gmail.refresh_token_env names, is not set"},
		"gmail revoked":            {func(o *office) { clear(o.google.Grants) }, "revoked (400 invalid_grant): run `remit token gmail --login`"},
		"gmail wrong client":       {func(o *office) { o.env["G_SECRET"] = inline }, "check $G_ID and $G_SECRET"},
		"gmail wider":              {func(o *office) { o.google.Grants[refreshToken] += " https://mail.google.com/" }, "wider than configured (https://mail.google.com/)"},
		"gmail no scope":           {func(o *office) { o.google.Grants[refreshToken] = "" }, "not said to be for gmail.send"},
		"gmail wide config":        {edit("gmail.send", "gmail.modify"), "may hold only"},
		"gmail echo": {func(o *office) {
			o.google.Instead = func(w http.ResponseWriter, r *http.Request) {
				http.Error(w, `{"error":"\u001b[2J `+r.FormValue("refresh_token")+`"}`, http.StatusBadRequest)
			}
		}, "REDACTED"},
		"jira inline":          {edit(`"project_key"`, `"api_token": "`+inline+`", "project_key"`), "api_token holds a secret"},
		"jira password in URL": {edit(`"base_url": "http://`, `"base_url": "http://bot:`+inline+`@`), "base_url holds a secret"},
		"jira plain HTTP":      {edit(`"base_url": "http://127.0.0.1`, `"base_url": "http://jira.invalid`), "must be an https:// address"},
		"jira wider":           {func(o *office) { o.jira.Projects = []string{"OPS", "HR"} }, "reaches more than OPS (HR)"},
		"jira wider on page 2": {func(o *office) { o.jira.Projects, o.jira.PageSize = []string{"OPS", "HR"}, 1 }, "2 projects in all"},
		"jira no project":      {func(o *office) { o.jira.Projects = nil }, "cannot reach OPS"},
		"jira expired":         {func(o *office) { o.jira.Expires, o.jira.Public = time.Time{}, []string{"OPS"} }, "has expired"},
		"jira rate limit":      {func(o *office) { o.jira.Instead = status(429, "Retry-After", "30") }, "try again in 30s"},
		"jira misnamed":        {edit(`"jira"`, `"jura"`), "auth.jura is not a service"},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t)
			c.spoil(o)
			b, err := o.open()
			if err == nil {
				_, err = b.Token(t.Context(), strings.Fields(name)[0])
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want %q", err, c.want)
			} else if !strings.Contains(o.log(), "token_refused") || len(o.github.Live()) > 0 {
				t.Errorf("the refusal is not on record, or left a token alive:\n%s", o.log())
			}
			for _, secret := range []string{inline, refreshToken, standin.ClientSecret, o.jira.Token, "MII", "ghs_", "ya29.", "\x1b"} {
				if strings.Contains(err.Error()+o.log(), secret) {
					t.Errorf("%q is shown in %q or in the log", secret, err)
				}
			}
		})
	}
}

func TestKeyFileAsWindowsSavesIt(t *testing.T) {
	o := newOffice(t)
	o.write("app.pem", "\uFEFF"+strings.ReplaceAll(standin.AppKey(), "\n", "\r\n"))
	o.token(o.broker(), "github")
}
