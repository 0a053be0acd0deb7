package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"remit/internal/server"
	"remit/internal/term"
)

//go:embed all:templates static
var files embed.FS

// templates holds a set for each page, of the layout, the shared parts and the page.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/_*.html"))
	names, _ := fs.Glob(files, "templates/[a-z]*.html")
	sets := map[string]*template.Template{}
	for _, name := range names {
		sets[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return sets
})

// build names the static files' contents, so that browsers may keep them.
var build = sync.OnceValue(func() string {
	var all []byte
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		data, _ := files.ReadFile(name)
		all = append(all, data...)
	}
	return digest(all)
})

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func getStatic(w http.ResponseWriter, r *server.Request) error {
	data, err := files.ReadFile("static/" + r.PathValue("file"))
	if err != nil {
		return server.Errorf(http.StatusNotFound, "there is no such file")
	}
	if r.URL.Query().Get("v") == build() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r.Request, r.PathValue("file"), time.Time{}, bytes.NewReader(data))
	return nil
}

// A page names a template and holds what it shows.
type page struct {
	Name, Title, Section string
	Status               int
	Data                 any

	Caller  *server.Caller
	Now     time.Time
	Waiting int    // calls and changes that the caller can see
	Notice  string // what was just done
	// Live is the page's "live" block, which polls Poll and is replaced when it changes.
	Live template.HTML
	Poll string
}

// notices are named in a link's ?done=, so no link can put its own words on a page.
var notices = map[string]string{
	"cleared":   "Heat cleared.",
	"approved":  "Approved once. The call passes the next time that the agent makes it.",
	"refused":   "Refused.",
	"saved":     "Saved, and in force.",
	"requested": "Sent to an admin. The contract stays as it was until one approves.",
	"applied":   "Approved. The new contract is in force.",
	"signedout": "You are signed out.",
}

func redirect(w http.ResponseWriter, r *server.Request, to string) error {
	http.Redirect(w, r.Request, scopeOf(r.Request)+to, http.StatusSeeOther)
	return nil
}

func fromScript(r *server.Request) bool { return r.Header.Get("HX-Request") != "" }

func polling(r *server.Request) bool { return fromScript(r) && r.URL.Query().Has("seen") }

// show answers with a whole page, or a poll with its live block if that has changed.
func (d *Dashboard) show(w http.ResponseWriter, r *server.Request, p page) error {
	query := r.URL.Query()
	p.Notice = notices[query.Get("done")]
	if p.Caller = r.Caller; p.Caller != nil && p.Name != "error" {
		calls, changes, err := d.pending(p.Caller)
		if err != nil {
			return err
		}
		p.Waiting = len(calls) + len(changes)
	}
	if p.Now = d.Now(); templates()[p.Name].Lookup("live") != nil {
		var live bytes.Buffer
		if err := templates()[p.Name].ExecuteTemplate(&live, "live", &p); err != nil {
			return err
		}
		seen := digest(live.Bytes()) + "-" + strconv.Itoa(p.Waiting)
		if polling(r) && seen == query.Get("seen") {
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		query.Set("seen", seen)
		query.Del("done")
		p.Live, p.Poll = template.HTML(live.String()), r.URL.EscapedPath()+"?"+query.Encode() //nolint:gosec // a template's own output
		if polling(r) {
			return d.part(w, r, "poll", p)
		}
	}
	return d.part(w, r, "layout", p)
}

// part answers with one block of a page's templates.
func (d *Dashboard) part(w http.ResponseWriter, r *server.Request, block string, p page) error {
	var out bytes.Buffer
	p.Now = d.Now()
	if err := templates()[p.Name].ExecuteTemplate(&out, block, &p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = w.Write(scoped(out.Bytes(), scopeOf(r.Request))) // a client that has gone cannot be told
	return nil
}

func (d *Dashboard) refuse(w http.ResponseWriter, r *server.Request, e *server.Error) {
	protect(w.Header())
	if err, ok := d.checkHost(r.Request).(*server.Error); ok { //nolint:errorlint // it is not wrapped
		e = err
	}
	message := e.Message
	if e.Status == http.StatusUnauthorized {
		switch message = "you are not signed in, so nothing was changed; sign in from another tab, then go back and try again"; {
		case fromScript(r):
			w.Header().Set("HX-Redirect", scopeOf(r.Request)+"/signin")
		case r.Method == http.MethodGet:
			_ = redirect(w, r, "/signin?next="+url.QueryEscape(r.URL.RequestURI()))
			return
		}
	}
	if r.Caller != nil && r.Caller.Agent != "" {
		r = &server.Request{Request: r.Request}
	}
	_ = d.show(w, r, page{Name: "error", Title: http.StatusText(e.Status), Status: e.Status, Data: message})
}

// form reads the body of a form.
func form(r *server.Request) (url.Values, error) {
	const maxForm = 1 << 20
	if len(r.Data) > maxForm {
		return nil, server.Errorf(http.StatusRequestEntityTooLarge, "the form is larger than the limit of 1 MiB")
	}
	values, err := url.ParseQuery(string(r.Data))
	if err != nil {
		return nil, server.Errorf(http.StatusBadRequest, "the form cannot be read")
	}
	return values, nil
}

// number reads a whole number from the query, which is 0 if it is not there.
func number(r *server.Request, key string) (int, error) {
	n, err := strconv.ParseUint(cmp.Or(r.URL.Query().Get(key), "0"), 10, 31)
	if err != nil {
		return 0, server.Errorf(http.StatusBadRequest, "%s must be a whole number", key)
	}
	return int(n), nil
}

// A window is the part of a list that one page shows.
type window struct {
	From, To, Total int // From counts from 1
	Back, On        string
}

func paginate[T any](all []T, skip, size int, link func(skip string) string) ([]T, window) {
	skip = min(skip, max(len(all)-1, 0))
	w := window{From: skip + 1, To: min(skip+size, len(all)), Total: len(all)}
	if skip > 0 {
		w.Back = link(strconv.Itoa(max(skip-size, 0)))
	}
	if w.To < len(all) {
		w.On = link(strconv.Itoa(w.To))
	}
	return all[skip:w.To], w
}

var functions = template.FuncMap{
	// html/template keeps outside text from being markup. These also keep it from
	// hiding or reordering what stands beside it.
	"line": term.Safe, "text": term.SafeLines,

	"static":   func(name string) string { return "/static/" + name + "?v=" + build() },
	"segment":  url.PathEscape,
	"base":     func(dir string) string { return path.Base(strings.ReplaceAll(dir, `\`, "/")) },
	"short":    func(s string) string { return term.Safe(term.Clip(s, 16)) },
	"stamp":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05") },
	"clock":    func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
	"words":    func(s string) string { return strings.ReplaceAll(s, "_", " ") },
	"lower":    strings.ToLower,
	"strip":    strip,
	"sub":      func(a, b int) int { return a - b },
	"list":     func(items ...any) []any { return items },
	"ago":      ago,
	"count":    count,
	"thousand": thousands,
	"sentence": sentence,
	"diff":     diffLines,
	"marked":   marked,
	"origin":   func(origin string) string { return origins[origin] },
}

// strip draws a State.Strip. A page has over a thousand marks, and a template
// takes longer over them than over all the rest.
func strip(letters string) template.HTML {
	var b strings.Builder
	for _, letter := range letters {
		if strings.ContainsRune("nlmh", letter) {
			b.WriteString(`<i class="` + string(letter) + `"></i>`)
		}
	}
	return template.HTML(b.String()) //nolint:gosec // only those four letters reach it
}

func ago(now, t time.Time) string {
	switch since := now.Sub(t); {
	case t.IsZero():
		return "at an unknown time"
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%d min ago", int(since.Minutes()))
	case since < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(since.Hours()))
	}
	return t.UTC().Format("2 Jan 2006")
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return thousands(n) + " " + noun
}

// sentence turns a message of the engine's into one that can stand alone.
func sentence(s string) string {
	if s = term.SafeLines(s); s == "" {
		return ""
	}
	// A first word such as must_not or example.com is a name, and keeps its case.
	if first, _, _ := strings.Cut(s, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz,") == "" {
		s = strings.ToUpper(s[:1]) + s[1:]
	}
	return strings.TrimSuffix(s, ".") + "."
}

// A span is a piece of text and the class that it is shown in.
type span struct{ Class, Text string }

func diffLines(diff string) (lines []span) {
	for line := range strings.Lines(diff) {
		class := map[byte]string{'+': "add", '-': "del", '@': "hunk", '\\': "hunk"}[line[0]]
		lines = append(lines, span{class, term.SafeLines(strings.TrimRight(line, "\r\n"))})
	}
	return lines
}

// marked splits a text around each place that holds a value, in any case.
func marked(text, value string) (spans []span) {
	text, value = term.SafeLines(text), term.SafeLines(value)
	done := 0
	for at := range text {
		if end := at + len(value); value != "" && at >= done && end <= len(text) && strings.EqualFold(text[at:end], value) {
			spans, done = append(spans, span{"", text[done:at]}, span{"mark", text[at:end]}), end
		}
	}
	return append(spans, span{"", text[done:]})
}

// origins says who chose a value, by check.Origin.
var origins = map[string]string{
	"user":     "The user, in their prompt",
	"field":    "A system, in a field that it filled in",
	"agent":    "The agent itself",
	"prose":    "A stranger, in text that the agent read",
	"stranger": "A stranger",
}
