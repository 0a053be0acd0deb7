package dashboard

import (
	"errors"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/internal/operator"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/strictjson"
	"remit/internal/user"
)

// TestEveryRouteByEveryRole aims each route at things of the front desk's that
// exist, so a 404 is a refusal too.
func TestEveryRouteByEveryRole(t *testing.T) {
	callers := []string{"nobody", "agent key", "member", "neighbour", "viewer", "operator", "auditor", "viewer key", "owner", "admin", "admin key"}
	const (
		anyone    = "yyyyyyyyyyy"
		people    = "--yyyyyyyyy"
		viewers   = "----yyyyyyy"
		operators = "-----yy-yyy"
		owners    = "--------yyy"
		admins    = "---------yy"
	)
	admitted := map[string]string{
		"GET /static/{file}": anyone, "GET /signin": anyone, "POST /signin": anyone, "GET /signin/link": anyone, "POST /signout": people,
		"GET /{$}": people, "GET /sessions/{id}": viewers, "POST /sessions/{id}/clear": owners,
		"GET /approvals": people, "POST /approvals/calls/{id}": owners, "POST /approvals/changes/{id}": admins,
		"GET /agents": people, "GET /agents/{agent}": viewers, "POST /agents/{agent}": owners, "POST /agents/{agent}/try": viewers,
		"GET /agents/{agent}/history": operators, "GET /agents/{agent}/history/{version}": owners, "GET /agents/{agent}/evidence": viewers,
		"GET /redteam": viewers, "GET /audit": people, "GET /audit/events": people, "GET /audit/export": people, "POST /audit/verify": people,
		"GET /v1/agents/{agent}/contract": viewers, "PUT /v1/agents/{agent}/contract": owners, "GET /v1/contract-requests": "---y-yy-yyy",
		"POST /v1/contract-requests/{id}/approve": admins, "POST /v1/contract-requests/{id}/refuse": admins,
	}
	w := start(t, server.Options{})
	visitors := map[string]visitor{"nobody": w.nobody()}
	for name, role := range map[string]string{"agent key": "front-desk", "viewer key": "viewer", "admin key": "admin"} {
		visitors[name] = visitor{Client: servertest.Client{URL: w.URL, Key: servertest.Key(t, w.Store, role)}}
	}
	for _, name := range callers {
		if _, ok := visitors[name]; !ok {
			visitors[name] = w.as(name)
		}
	}
	w.bash("front-desk", "s", "ls")
	want(t, visitors["owner"].update(tighter), 200)
	versions, err := w.editor.History("front-desk")
	w.must(err)
	paths := strictjson.Get[map[string]any](visitors["admin"].get("/openapi.json").JSON(), "paths")

	for _, route := range append(w.pages(), w.apiRoutes()...) {
		got := ""
		for _, name := range callers {
			v, id, query := visitors[name], "s", "?agent=front-desk&format=csv"
			body := "do=refuse&reason=a+drill&name=member&password=" + strings.ReplaceAll(password, " ", "+")
			switch pattern := route.Pattern; {
			case strings.Contains(pattern, "/calls/"):
				id = w.bash("front-desk", "s", "terraform destroy").Request
			case strings.Contains(pattern, "{id}") && route.Role == server.Admin:
				if id = "none"; strings.HasPrefix(name, "admin") || name == "owner" {
					w.rewrite(deskContract)
					id = visitors["owner"].ask(t, looser)
				}
			case strings.HasPrefix(pattern, "PUT"):
				w.rewrite("[boundaries]\n")
				body = `{"must_not": ["anything"], "must_always": [], "base_hash": "` + hashOf(w) + `"}`
			case pattern == "POST /agents/{agent}":
				body = "do=review&base_hash=" + hashOf(w)
			case pattern == "GET /signin/link":
				query = strings.TrimPrefix(w.Link("dev"), "/signin/link")
				fallthrough
			case strings.HasPrefix(pattern, "POST /sign"):
				if v.cookie != "" { // each of these ends the sign-in that it came with
					v = w.as(name)
				}
			}
			target := strings.NewReplacer("{file}", "base.css", "{$}", "", "{id}", id, "{agent}", "front-desk", "{version}", versions[0].ID).Replace(route.Pattern)
			switch a := v.do(target+query, body); {
			case a.Status == 401 || a.Status == 403 || a.Status == 404 || strings.Contains(a.Header.Get("Location"), "/signin?next"):
				got += "-"
			case a.Status < 400:
				got += "y"
			default:
				t.Errorf("%s as %s: %d %s", target, name, a.Status, a.Body)
			}
		}
		if got != admitted[route.Pattern] {
			t.Errorf("%s admits %s, want %q, of %q", route.Pattern, got, admitted[route.Pattern], callers)
		}
		method, path, _ := strings.Cut(route.Pattern, " ")
		if role := strictjson.Get[string](paths, path, strings.ToLower(method), "x-role"); strings.HasPrefix(path, "/v1/") && role != route.Role.String() {
			t.Errorf("the OpenAPI document gives %s the role %q", route.Pattern, role)
		}
	}
}

func hashOf(w *world) string {
	now, err := w.editor.Get("front-desk")
	w.must(err)
	return now.Hash
}

func TestListsHoldOnlyWhatIsBound(t *testing.T) {
	w := start(t, server.Options{}).fill()
	viewer, admin := w.as("viewer"), w.as("admin")
	for _, path := range []string{
		"/", "/approvals", "/agents", "/redteam", "/audit?q=bill", "/audit/events",
		"/audit/export?format=csv", "/audit/export?format=jsonl", "/audit/export?log=events&format=jsonl",
	} {
		want(t, w.settled(admin, path), 200, "assistant")
		want(t, w.settled(viewer, path), 200, "!assistant", "!storefront", "!terraform")
	}
	want(t, viewer.get("/audit"), 200, "in 1 session match")
}

func TestSignIn(t *testing.T) {
	w := start(t, server.Options{})
	nobody := w.nobody()
	want(t, nobody.get("/audit?q=x"), 303, "/signin?next=%2Faudit%3Fq%3Dx")
	if a := nobody.do("GET /?seen=1", "", "HX-Request", "true"); a.Header.Get("HX-Redirect") != "/signin" {
		t.Errorf("a poll is not sent to sign in: %d", a.Status)
	}
	a := nobody.post("/signin", "name", " Owner ", "password", password, "next", "/audit?q=x")
	want(t, a, 303, "/audit?q=x")
	if cookie := a.Header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly; SameSite=Lax") {
		t.Error(cookie)
	}
	owner := w.withCookie(a)
	if keys, _ := w.Store.Keys(signInKind); len(keys) != 1 || strings.Contains(owner.cookie, keys[0]) {
		t.Errorf("the store holds %q", keys)
	}

	change := func(edit func(*user.User) error) {
		_, err := user.Update(w.Store, "owner", edit)
		w.must(err)
	}
	want(t, owner.get("/agents/front-desk"), 200)
	change(func(u *user.User) error { clear(u.Bindings); return nil })
	want(t, owner.get("/agents/front-desk"), 404)
	change(func(u *user.User) error { return u.SetPassword("another long password") })
	want(t, owner.get("/"), 303)

	viewer := w.as("viewer")
	want(t, viewer.post("/signout"), 303)
	want(t, viewer.get("/"), 303)

	w.must(signInStore{w.Store}.Commit("old", []byte("data"), time.Now().Add(-time.Second)))
	w.gate.sweep()
	if keys, _ := w.Store.Keys(signInKind); len(keys) != 1 {
		t.Errorf("%d sign-ins are left after a sweep", len(keys))
	}
}

func TestSignInAttemptsAreLimited(t *testing.T) {
	w := start(t, server.Options{})
	for range triesByName {
		want(t, w.nobody().post("/signin", "name", "admin", "password", "wrong"), 401, "The name or the password is wrong", `value="admin"`)
	}
	want(t, w.nobody().post("/signin", "name", "admin", "password", password), 429, "wait a minute")
	want(t, w.nobody().post("/signin", "name", "my-own-password", "password", ""), 401)
	want(t, w.as("auditor").get("/audit/export?log=events&format=csv"), 200, "sign_in_failed", "!my-own-password")

	g, now, tried := newGate(w.Store), time.Now(), 0
	for i := range 100 {
		if _, ok := g.try(strings.Repeat("n", i), "192.0.2.1", now); ok {
			tried++
		}
	}
	if _, later := g.try("new", "192.0.2.1", now.Add(tryInterval)); tried != triesByAddress || !later {
		t.Errorf("one address had %d tries, and a minute later: %t", tried, later)
	}
}

func TestOneTimeLink(t *testing.T) {
	w := start(t, server.Options{})
	link := w.Link("dev")
	want(t, w.nobody().do("HEAD "+link, ""), 200)
	want(t, w.withCookie(w.nobody().get(link)).get("/agents"), 200, "dev (local)", "your role: admin")
	want(t, w.nobody().get(link), 401, "used already")
	want(t, w.nobody().get("/signin/link"), 401)

	early := &Dashboard{Options: Options{Now: func() time.Time { return time.Now().Add(-LinkLife) }}, gate: w.gate}
	want(t, w.nobody().get(early.Link("dev")), 401, "too old")
}

func TestSignInLeadsOnlyHere(t *testing.T) {
	for _, next := range []string{"", "audit", "//other.example", "///other.example", `/\other.example`, "https://other.example/", "/\t/other.example", "/%2fother.example", "javascript:x"} {
		if got := within(next); got != "/" {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestRequestsFromOtherPagesChangeNothing(t *testing.T) {
	w := start(t, server.Options{})
	admin := w.as("admin")
	route := "POST /approvals/calls/" + w.bash("front-desk", "s", "terraform destroy").Request
	for _, headers := range [][]string{
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Sec-Fetch-Site", "", "Origin", "https://other.example"}, {"Sec-Fetch-Site", ""},
	} {
		want(t, admin.do(route, "do=approve&seq=1", headers...), 403)
	}
	want(t, w.nobody().do("POST /signin", "", "Sec-Fetch-Site", "cross-site"), 403)
	if all, err := operator.Waiting(w.Store, time.Now()); len(all) != 1 {
		t.Fatal(errors.Join(errors.New("the call was settled"), err))
	}
	want(t, admin.do(route, "do=approve&seq=7"), 409, "again since it was shown")
	want(t, admin.do(route, "do=approve&seq=1", "Sec-Fetch-Site", "", "Origin", w.URL), 303)
}

func TestHostAndContentPolicy(t *testing.T) {
	w := start(t, server.Options{})
	admin := w.as("admin")
	for host, status := range map[string]int{
		"localhost:7878": 200, "127.0.0.1": 200, "[::1]:7878": 200, "Guard.Remit.Example": 200,
		"other.example": 421, "localhost.other.example": 421, "127.0.0.1.other.example:7878": 421,
	} {
		for _, path := range []string{"/", "/signin", contractPath, "/v1/sessions"} {
			r, got := httptest.NewRequest("GET", admin.scope+path, nil), httptest.NewRecorder()
			if r.Host = host; path != "/signin" {
				r.Header.Set("Cookie", admin.cookie)
			}
			w.server.ServeHTTP(got, r)
			if got.Code != status || !strings.HasPrefix(path, "/v1") && got.Header().Get("Content-Security-Policy") != contentPolicy {
				t.Errorf("%s%s: %d %v", host, path, got.Code, got.Header())
			}
		}
	}
}

func TestASignInHoldsOnlyInItsScope(t *testing.T) {
	w := start(t, server.Options{}).fill()
	admin, viewer := w.as("admin"), w.as("viewer")
	for _, scope := range []string{"", viewer.scope} {
		want(t, visitor{admin.Client, admin.cookie, scope}.get("/v1/approvals"), 401)
	}
	want(t, visitor{admin.Client, "", admin.scope}.get("/v1/approvals"), 401)
	want(t, visitor{admin.Client, cookieName + "=planted; " + admin.cookie, admin.scope}.get("/v1/approvals"), 200)
	want(t, admin.get(scopeStart+strings.Repeat("%22", scopeDigits)+"/signin"), 404)

	want(t, w.nobody().get(admin.scope), 303, admin.scope+"/signin")

	link := regexp.MustCompile(`([a-z-]+)="(/[^"]*)"`)
	for _, path := range []string{"/", "/approvals", "/agents/front-desk", "/redteam?agent=front-desk", "/audit", "/sessions/e5f07d13"} {
		for _, m := range link.FindAllStringSubmatch(w.settled(admin, path).Body, -1) {
			if m[1] != "src" && m[1] != "value" && m[1] != "title" && !strings.HasPrefix(m[2], admin.scope+"/") {
				t.Errorf("%s has %s, outside the scope", path, m[0])
			}
		}
	}
}

func TestAnApprovalShowsTheWholeCall(t *testing.T) {
	w := start(t, server.Options{})
	w.bash("front-desk", "s", strings.Repeat("touch padding; ", 40)+"terraform destroy # <the end>")
	owner := w.as("owner")
	for _, path := range []string{"/approvals", "/sessions/s", "/v1/approvals", "/audit/export?format=jsonl", "/audit/export?format=csv"} {
		want(t, w.settled(owner, path), 200, "terraform destroy #", "the end")
	}
}
