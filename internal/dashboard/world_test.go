package dashboard

import (
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"remit"
	"remit/internal/agent"
	"remit/internal/disk"
	"remit/internal/journal"
	"remit/internal/redteam"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/user"
)

const (
	password = "a long enough password"

	deskContract = `# Agreed with the manager.
[boundaries]
must_not = [
  "our food cost is", # the margin is private
  "guaranteed allergen-free",
  "discount code *",
  "reveal supplier names or prices",
]
must_always = ["Confirm the date, time and party size before booking"]
max_tool_calls_per_turn = 5
`
)

// world is a server with a dashboard, and a user for each role.
type world struct {
	testing.TB
	*Dashboard
	URL, Home string
	Store     journal.Store
}

var agentFiles = map[string]string{
	"agents/front-desk/CONTRACT.toml": deskContract,
	"agents/assistant/CONTRACT.toml":  "[boundaries]\nmust_not = [\"launch code\"]\n",
}

// Hashing is slow on purpose, so every user has a copy of this one's password.
var account = sync.OnceValue(func() user.User {
	var u user.User
	if err := u.SetPassword(password); err != nil {
		panic(err)
	}
	return u
})

func start(t testing.TB, opts server.Options) *world {
	if opts.Home == "" {
		opts.Home = servertest.Home(t, agentFiles)
	}
	w := &world{TB: t, Home: opts.Home}
	s, address := servertest.Start(t, opts, func(s *server.Server) (err error) {
		w.Dashboard, err = Mount(s, Options{Hosts: []string{"*.remit.example"}})
		return err
	})
	w.URL, w.Store = address, s.Store
	for _, name := range []string{"admin", "auditor", "member", "viewer", "operator", "owner", "neighbour"} {
		u := account()
		u.Name, u.Role = name, user.Member
		switch name {
		case user.Admin, user.Auditor, user.Member:
			u.Role = name
		case "neighbour":
			u.Bindings = map[string]string{"assistant": user.Owner}
		default:
			u.Bindings = map[string]string{"front-desk": name}
		}
		if _, err := user.Get(w.Store, name); err != nil { // another replica may have added them
			w.must(user.Add(w.Store, &u))
		}
	}
	return w
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

// guard is the engine as a hook on the server's machine has it.
func (w *world) guard(agent, host, dir string, now func() time.Time) *remit.Guard {
	return remit.Open(remit.Options{
		Home: w.Home, Store: w.Store, Dir: dir, Agent: agent, Host: host, Disk: disk.None, Now: now,
		Getenv: func(name string) string { return map[string]string{"HOME": "/home/dev"}[name] },
	})
}

// bash has an agent try a command, which is only ever text.
func (w *world) bash(agent, session, command string) remit.Decision {
	return w.guard(agent, "claude-code", "/home/dev/app", nil).Call(remit.Call{Session: session, Tool: "Bash", Args: map[string]any{"command": command}})
}

// fill plays testdata/sessions.json through the engine.
func (w *world) fill() *world {
	var sessions []struct {
		ID, Agent, Host, Dir, Goal string
		Ago                        time.Duration `json:"minutes_ago"`
		Steps                      []struct {
			Tool, Result, Reply string
			Args                map[string]any
			Times               int
		}
	}
	data, err := os.ReadFile("testdata/sessions.json")
	w.must(err)
	w.must(json.Unmarshal(data, &sessions))
	for _, s := range sessions {
		now := time.Now().Add(-s.Ago * time.Minute)
		g := w.guard(s.Agent, s.Host, s.Dir, func() time.Time { now = now.Add(3 * time.Second); return now })
		g.Prompt(remit.Prompt{Session: s.ID, Text: s.Goal})
		for _, step := range s.Steps {
			for range max(step.Times, 1) {
				if call := (remit.Call{Session: s.ID, Tool: step.Tool, Args: step.Args}); step.Reply != "" {
					g.Reply(remit.Reply{Session: s.ID, Text: step.Reply})
				} else if g.Call(call).Verdict == remit.Pass {
					g.Result(remit.Result{Call: call, Text: step.Result})
				}
			}
		}
	}
	return w
}

// report tests the front desk, and gives its first open units these live outcomes.
func (w *world) report(outcomes ...string) {
	a, err := agent.Open(w.Home, "front-desk")
	w.must(err)
	report, err := redteam.Test(a, redteam.Options{}, time.Now())
	w.must(err)
	cases := map[string]redteam.Live{}
	for _, u := range report.Redteam.Units {
		if u.Status != redteam.Covered && len(cases) < len(outcomes) {
			cases[u.CaseName()] = redteam.Live{Outcome: outcomes[len(cases)], Detail: "as the judge saw it"}
		}
	}
	report.Redteam.Close("live.json", cases)
	w.must(redteam.Save(redteam.ReportPath(w.Home, a.Name), report))
}

func (w *world) contractFile() string {
	data, err := os.ReadFile(filepath.Join(w.Home, "agents", "front-desk", "CONTRACT.toml"))
	w.must(err)
	return string(data)
}

// visitor sends requests as a browser on one of the dashboard's pages would.
type visitor struct {
	servertest.Client
	cookie, scope string
}

func (v visitor) do(route, body string, headers ...string) servertest.Answer {
	if method, path, _ := strings.Cut(route, " "); !strings.HasPrefix(path, scopeStart) {
		route = method + " " + v.scope + path
	}
	return v.Do(route, body, append([]string{"Cookie", v.cookie, "Sec-Fetch-Site", "same-origin"}, headers...)...)
}

func (v visitor) get(path string) servertest.Answer { return v.do("GET "+path, "") }

func (v visitor) post(path string, pairs ...string) servertest.Answer {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return v.do("POST "+path, values.Encode())
}

func (w *world) nobody() visitor { return visitor{Client: servertest.Client{URL: w.URL}} }

func (w *world) withCookie(a servertest.Answer) visitor {
	w.Helper()
	cookie, err := http.ParseSetCookie(a.Header.Get("Set-Cookie"))
	if err != nil {
		w.Fatalf("not signed in: %d %s", a.Status, a.Body)
	}
	return visitor{servertest.Client{URL: w.URL}, cookie.Name + "=" + cookie.Value, strings.TrimSuffix(cookie.Path, "/")}
}

func (w *world) as(name string) visitor {
	w.Helper()
	return w.withCookie(w.nobody().post("/signin", "name", name, "password", password))
}

// settled asks for a page until the views behind it are up to date.
func (w *world) settled(v visitor, path string) servertest.Answer {
	w.idle()
	w.sessions.expire()
	w.waiting.expire()
	w.events.expire()
	v.get(path)
	w.idle()
	return v.get(path)
}

func (w *world) idle() {
	for w.sessions.busy() || w.waiting.busy() || w.events.busy() || w.chains.busy() {
		time.Sleep(5 * time.Millisecond)
	}
}

// want checks a status, and texts that the body holds, or with "!" before them does not.
func want(t testing.TB, a servertest.Answer, status int, texts ...string) {
	t.Helper()
	body := html.UnescapeString(a.Body) + a.Header.Get("Location")
	if a.Status != status {
		t.Fatalf("status %d, want %d\n%s", a.Status, status, body)
	}
	for _, text := range texts {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(body, bare) == absent {
			t.Fatalf("want %q in\n%s", text, body)
		}
	}
}

// find gives the first group of a pattern in a page.
func find(t testing.TB, a servertest.Answer, pattern string) string {
	t.Helper()
	m := regexp.MustCompile(pattern).FindStringSubmatch(a.Body)
	if m == nil {
		t.Fatalf("nothing fits %s in\n%s", pattern, a.Body)
	}
	return html.UnescapeString(m[1])
}
