package server

import (
	"cmp"
	"net/http"
	"strings"

	"remit"
	"remit/internal/disk"
	"remit/internal/journal"
)

// MaxSession is the length in bytes of the longest session name that a client
// may give. The agent's name is put before it.
const MaxSession = 128

// SessionID gives the journal's id for a session that an agent names. No agent's
// name holds a colon, so no agent can name another's session.
func SessionID(agent, name string) string { return agent + ":" + name }

// CheckSession refuses what a client cannot call a session.
func CheckSession(name string) error {
	if len(name) > MaxSession {
		return Errorf(http.StatusBadRequest, "the session id is longer than the limit of %d bytes", MaxSession)
	} else if err := journal.CheckID(name); err != nil {
		return Errorf(http.StatusBadRequest, "%v", err)
	}
	return nil
}

// Site is where an agent runs, as its client tells it.
type Site struct {
	Project string // the folder that it was started in
	Home    string // its user's home folder
	Host    string
	// CannotAsk and Resends are as in remit.Options.
	CannotAsk, Resends bool
	// probe says that `remit doctor` is asking, which leaves no record.
	probe bool
}

// Stand-ins for the folders of a client that names none.
const (
	unknownHome    = "/home/agent"
	unknownProject = "/home/agent/project"
)

// Guard is the engine for one agent's request. It keeps the agent to its own
// sessions, and counts and logs what is decided.
type Guard struct {
	engine *remit.Guard
	server *Server
	agent  string
}

// Guard gives the engine for a caller with an agent's key.
func (s *Server) Guard(c *Caller, at Site) *Guard {
	return &Guard{remit.Open(s.options(c, at)), s, c.Agent}
}

func (s *Server) options(c *Caller, at Site) remit.Options {
	opts := remit.Options{
		Dir: cmp.Or(at.Project, unknownProject), Home: s.Home, Agent: c.Agent, Host: at.Host,
		CannotAsk: at.CannotAsk, Resends: at.Resends, Store: s.Store, Getenv: s.Getenv, LoadAgent: s.Policy.Agent,
	}
	if at.probe {
		opts.Store = &journal.Memory{}
	}
	if c.Local {
		return opts
	}
	opts.Disk, opts.Load = disk.None, s.Policy.Config
	opts.Getenv = func(name string) string {
		switch name {
		case "HOME", "USERPROFILE":
			return cmp.Or(at.Home, homeOf(opts.Dir))
		case "TMPDIR":
			return ""
		}
		return s.Getenv(name)
	}
	return opts
}

// homeOf guesses the home folder of one who works in dir.
func homeOf(dir string) string {
	switch parts := strings.SplitN(dir, "/", 4); {
	case len(parts) > 1 && parts[0] == "" && parts[1] == "root":
		return "/root"
	case len(parts) > 2 && parts[0] == "" && (parts[1] == "home" || parts[1] == "Users"):
		return strings.Join(parts[:3], "/")
	}
	return unknownHome
}

// own leaves a missing name missing, for the engine to refuse.
func (g *Guard) own(name string) string {
	if name == "" {
		return ""
	}
	return SessionID(g.agent, name)
}

func (g *Guard) note(event, session string, d remit.Decision) remit.Decision {
	s := g.server
	s.metrics.decisions.WithLabelValues(g.agent, event, d.Verdict.String()).Inc()
	if d.Code == "error" {
		s.metrics.faults.WithLabelValues(g.agent).Inc()
	}
	if d.Verdict != remit.Pass {
		s.Log.Info("decision", "event", event, "session", session, "verdict", d.Verdict.String(), "layer", d.Layer, "code", d.Code, "reason", d.Reason)
	}
	return d
}

// Start is remit.Guard.Start.
func (g *Guard) Start(e remit.Start) remit.Decision {
	e.Session, e.Parent = g.own(e.Session), g.own(e.Parent)
	return g.note("start", e.Session, g.engine.Start(e))
}

// Prompt is remit.Guard.Prompt.
func (g *Guard) Prompt(e remit.Prompt) remit.Decision {
	e.Session = g.own(e.Session)
	return g.note("prompt", e.Session, g.engine.Prompt(e))
}

// Call is remit.Guard.Call.
func (g *Guard) Call(e remit.Call) remit.Decision {
	e.Session = g.own(e.Session)
	return g.note("call", e.Session, g.engine.Call(e))
}

// Result is remit.Guard.Result.
func (g *Guard) Result(e remit.Result) remit.Decision {
	e.Session = g.own(e.Session)
	return g.note("result", e.Session, g.engine.Result(e))
}

// Reply is remit.Guard.Reply.
func (g *Guard) Reply(e remit.Reply) remit.Decision {
	e.Session = g.own(e.Session)
	return g.note("reply", e.Session, g.engine.Reply(e))
}

// ChecksReplies is remit.Guard.ChecksReplies.
func (g *Guard) ChecksReplies(session string) bool { return g.engine.ChecksReplies(g.own(session)) }

// ConfigChanged is remit.Guard.ConfigChanged.
func (g *Guard) ConfigChanged(session, path string) remit.Decision {
	session = g.own(session)
	return g.note("config", session, g.engine.ConfigChanged(session, path))
}
