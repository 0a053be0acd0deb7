package server

import (
	"bytes"
	"net/http"
	"strings"

	"remit"
	"remit/internal/hook"
	"remit/internal/journal"
	"remit/internal/strictjson"
)

// Headers by which a client says where its agent runs, where the body cannot.
const (
	ProjectHeader = "X-Remit-Project"
	HomeHeader    = "X-Remit-Home"
	// AttendedHeader is 0 if nobody is there to answer an ask.
	AttendedHeader = "X-Remit-Attended"
)

// maxPath bounds a folder's name, which is copied into every record of a session.
const maxPath = 4096

// Site reads those headers. One that is too long for a path is not one.
func (r *Request) Site() (at Site) {
	if project, home := r.Header.Get(ProjectHeader), r.Header.Get(HomeHeader); max(len(project), len(home)) <= maxPath {
		at.Project, at.Home = project, home
	}
	return at
}

// postHook answers Claude Code's HTTP hook through the same door as remit-hook.
func (s *Server) postHook(w http.ResponseWriter, r *Request) error {
	at := r.Site()
	door := &hook.Door{Host: "claude-code", Deadline: hook.NetworkDeadline, Options: s.options(r.Caller, at)}
	door.Options.Store = agentDocuments{s.Store, r.Caller.Agent}
	door.Options.Getenv = func(name string) string {
		switch name {
		case "CLAUDE_PROJECT_DIR":
			return at.Project
		case "CLAUDE_CODE_SESSION_ATTENDED":
			return r.Header.Get(AttendedHeader)
		}
		return ""
	}
	read := false
	door.Open = func(opts remit.Options) (hook.Engine, error) {
		if read = true; len(opts.Dir) > maxPath {
			return nil, Errorf(http.StatusBadRequest, "cwd is longer than the limit of %d bytes", maxPath)
		}
		return s.Guard(r.Caller, Site{Project: opts.Dir, Home: at.Home, Host: opts.Host, CannotAsk: opts.CannotAsk, probe: opts.DryRun}), nil
	}
	var answer bytes.Buffer
	if err := door.Run(bytes.NewReader(r.Data), &answer, &bytes.Buffer{}); err != nil {
		return err
	}
	if !read { // an event that tells Remit nothing, or no event at all
		if _, err := r.Object(); err != nil {
			return err
		}
	}
	if answer.Len() == 0 {
		answer.WriteString("{}")
	}
	Send(w, http.StatusOK, answer.Bytes())
	return nil
}

// refuseHook stops the call in the body as well. Claude Code before 2.1.295 runs
// a call whose hook has any status but success, so what an agent could bring
// about by itself, with a huge or endless stream of calls, is answered with 200.
func refuseHook(w http.ResponseWriter, _ *Request, e *Error) {
	status := e.Status
	if status >= http.StatusInternalServerError || status == http.StatusRequestEntityTooLarge || status == http.StatusTooManyRequests {
		status = http.StatusOK
	}
	line := remit.Decision{Verdict: remit.Deny, Risk: remit.RiskHigh, Layer: "server", Code: "error", Reason: e.Message}.Line()
	Send(w, status, strictjson.Append(nil, map[string]any{
		"systemMessage": line, "error": errorObject(e),
		"hookSpecificOutput": map[string]any{"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": line},
	}))
}

// agentDocuments keeps the documents of one agent's hooks, such as the pieces of a
// reply that is being held, apart from another's.
type agentDocuments struct {
	journal.Store
	agent string
}

func (a agentDocuments) Get(kind, key string) ([]byte, error) {
	return a.Store.Get(kind, SessionID(a.agent, key))
}

func (a agentDocuments) Swap(kind, key string, old, next []byte) error {
	return a.Store.Swap(kind, SessionID(a.agent, key), old, next)
}

func isProbe(session string) bool { return strings.HasPrefix(session, hook.ProbeSession) }
