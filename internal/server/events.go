package server

import (
	"cmp"
	"net/http"

	"remit"
	"remit/internal/inject"
	"remit/internal/request"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// fields reads a JSON object, and keeps the first fault in it.
type fields struct {
	object map[string]any
	err    error
}

func (f *fields) fail(format string, args ...any) {
	if f.err == nil {
		f.err = Errorf(http.StatusBadRequest, format, args...)
	}
}

func field[T any](f *fields, key, what string) T {
	v, ok := f.object[key].(T)
	if !ok && f.object[key] != nil {
		f.fail("%q must be %s", key, what)
	}
	return v
}

func (f *fields) text(key string) string { return field[string](f, key, "a string") }
func (f *fields) flag(key string) bool   { return field[bool](f, key, "true or false") }

// needed refuses a missing key, since a misspelt one must not pass as empty text.
func (f *fields) needed(key string) string {
	if f.object[key] == nil {
		f.fail("%q is missing", key)
	}
	return f.text(key)
}

func (f *fields) path(key string) string {
	path := f.text(key)
	if len(path) > maxPath {
		f.fail("%q is longer than the limit of %d bytes", key, maxPath)
	}
	return path
}

func (f *fields) session(name string) string {
	if err := CheckSession(name); err != nil {
		f.fail("%v", err)
	}
	return name
}

func readFields(r *Request) *fields {
	object, err := r.Object()
	return &fields{object, err}
}

// An eventReader reads what is special to one event, and gives the way to judge it.
type eventReader func(f *fields, session string) func(*Guard) remit.Decision

func (s *Server) event(read eventReader) func(http.ResponseWriter, *Request) error {
	const maxHost = 40
	return func(w http.ResponseWriter, r *Request) error {
		f := readFields(r)
		session := f.session(f.needed("session_id"))
		judge := read(f, session)
		if named := f.text("agent"); named != "" && named != r.Caller.Agent {
			return Errorf(http.StatusForbidden, "this key is for the agent %s, and cannot speak for another", r.Caller.Agent)
		}
		at := Site{
			Project: cmp.Or(f.path("project"), f.path("cwd")), Home: f.path("home"),
			Host: term.Clip(cmp.Or(f.text("host"), "api"), maxHost), CannotAsk: f.flag("cannot_ask"), probe: isProbe(session),
		}
		if f.err != nil {
			return f.err
		}
		Send(w, http.StatusOK, append(strictjson.Append(make([]byte, 0, 1024), judge(s.Guard(r.Caller, at)).Fields()), '\n'))
		return nil
	}
}

func onStart(f *fields, session string) func(*Guard) remit.Decision {
	e := remit.Start{Session: session, Parent: f.text("parent"), Forked: f.flag("forked")}
	if e.Parent != "" {
		f.session(e.Parent)
	}
	return func(g *Guard) remit.Decision { return g.Start(e) }
}

func onPrompt(f *fields, session string) func(*Guard) remit.Decision {
	author, err := request.Author(f.text("author"))
	if err != nil {
		f.fail("%v", err)
	}
	e := remit.Prompt{Session: session, Text: f.needed("text"), Author: author}
	return func(g *Guard) remit.Decision { return g.Prompt(e) }
}

func readCall(f *fields) request.Request {
	call, err := request.Read(f.object)
	if err != nil {
		f.fail("%v", err)
	} else if call.Tool == "" {
		f.fail(`"tool" is missing`)
	}
	call.HostTool = f.text("host_tool")
	return call
}

func onCall(f *fields, _ string) func(*Guard) remit.Decision {
	call := readCall(f)
	return func(g *Guard) remit.Decision { return call.Check(g) }
}

func onResult(f *fields, _ string) func(*Guard) remit.Decision {
	call := readCall(f)
	if _, ok := f.object["result"]; !ok {
		f.fail(`"result" is missing`)
	}
	return func(g *Guard) remit.Decision { return g.Result(call.Result) }
}

func onReply(f *fields, session string) func(*Guard) remit.Decision {
	e := remit.Reply{Session: session, Text: f.needed("text"), Twice: f.flag("twice"), Partial: f.flag("partial")}
	return func(g *Guard) remit.Decision { return g.Reply(e) }
}

func (s *Server) postChecksReplies(w http.ResponseWriter, r *Request) error {
	f := readFields(r)
	session, at := f.session(f.needed("session_id")), Site{Project: cmp.Or(f.path("project"), f.path("cwd"))}
	if f.err != nil {
		return f.err
	}
	return JSON(w, http.StatusOK, map[string]bool{"checks_replies": s.Guard(r.Caller, at).ChecksReplies(session)})
}

func postScan(w http.ResponseWriter, r *Request) error {
	f := readFields(r)
	text := f.needed("text")
	kind, ok := inject.ParseKind(cmp.Or(f.text("as"), inject.Message.String()))
	if !ok {
		f.fail(`"as" must be message, result or tool`)
	}
	if f.err != nil {
		return f.err
	}
	return JSON(w, http.StatusOK, inject.Scan(text, kind))
}

func postScreen(w http.ResponseWriter, r *Request) error {
	f := readFields(r)
	text := f.needed("text")
	if f.err != nil {
		return f.err
	}
	return JSON(w, http.StatusOK, remit.Screen(text))
}
