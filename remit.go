// Package remit keeps an AI agent within its remit: the goal that its user gave
// it, the ticket that says what it may touch, and the contract that says what
// it may say.
//
// Tell a [Guard] of each event in a session, and obey the [Decision] that it
// gives back. A Guard keeps nothing in memory between events, so any number of
// them, in any number of processes, can serve one session.
package remit

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/disk"
	"remit/internal/journal"
)

// Limits on one event. Past them it is refused, not cut short.
const (
	MaxPrompt = 4 << 20
	MaxResult = 64 << 20
	// MaxEffects is the most that one call may do.
	MaxEffects = 10_000
)

// ErrDeclined, from Options.Load, drops the event with no record, so that a door
// can leave it to another process.
var ErrDeclined = errors.New("the event was left to another process")

// Options set up a Guard. The zero value guards the working directory.
type Options struct {
	// Dir is the project's folder, from which the config is looked for.
	Dir string
	// Home is where state is kept. Empty means $REMIT_HOME, else ~/.remit.
	Home string
	// Agent names the folder under agents/ in the home whose contract applies.
	Agent string
	// Host names the client or door, for the journal.
	Host string
	// CannotAsk says that nobody can answer an Ask on the spot, so the caller
	// will stop the call. The decision then tells the user how to approve it.
	CannotAsk bool
	// DryRun keeps all state in memory, for the life of the Guard.
	DryRun bool
	// Getenv and Now stand in for os.Getenv and time.Now.
	Getenv func(name string) string
	Now    func() time.Time
	// Model answers for a model judge, where the config asks for one. Nil means
	// the config's provider, which needs `import _ "remit/llm"`.
	Model Model

	// The rest is for Remit's own doors, and may change in any release.

	// Store keeps the state in place of the home's files.
	Store journal.Store
	// Disk is where calls find their files: disk.None if on another machine.
	Disk disk.Root
	// Confined says that Disk is a sandbox's view of this machine.
	Confined bool
	// Load stands in for config.Load, so that a server can keep the last good one.
	Load func(config.Where) (*config.Config, error)
	// LoadAgent stands in for agent.Open, likewise.
	LoadAgent func(name string) (*agent.Agent, error)
	// Program is the path by which the host started this process as its hook.
	Program string
	// Resends says that the door sees the whole history again and again, so a
	// prompt or result whose ID is known is dropped.
	Resends bool
	// Roams says that the session is shared by projects, so that Dir holds for
	// each event. Otherwise a session keeps the Dir that it began in.
	Roams bool
}

// Guard judges the events of any number of sessions. It is safe for concurrent use.
type Guard struct {
	opts Options
	err  error // fails every event closed
}

// Open gives a Guard. It does no I/O and cannot fail: whatever is wrong with the
// set-up is named by the first Decision.
func Open(opts Options) *Guard {
	g := &Guard{opts: opts}
	o := &g.opts
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Load == nil {
		o.Load = config.Load
	}
	if o.Dir, g.err = filepath.Abs(o.Dir); g.err == nil && o.Home == "" {
		o.Home, g.err = config.Home(o.Getenv)
	}
	if o.Store == nil {
		if o.Store = journal.Files(o.Home); o.DryRun || g.err != nil {
			o.Store = &journal.Memory{}
		}
	}
	return g
}

// Start begins or resumes a session. The Decision's Context is for the agent.
func (g *Guard) Start(s Start) Decision {
	defer g.tidyIfDue()
	return g.run("start", s.Session, "", func(e *event) { e.onStart(s) })
}

// Prompt takes a message to the agent. Only a Stranger's can be refused.
func (g *Guard) Prompt(p Prompt) Decision {
	return g.run("prompt", p.Session, "", func(e *event) { e.onPrompt(p) })
}

// Call judges a tool call before it runs.
func (g *Guard) Call(c Call) Decision {
	return g.run("call", c.Session, c.Dir, func(e *event) { e.onCall(c) })
}

// Result records what a call gave back. If that holds an injection, the
// Decision's Context warns the agent.
func (g *Guard) Result(r Result) Decision {
	return g.run("result", r.Session, r.Dir, func(e *event) { e.onResult(r) })
}

// Reply checks text before it is shown. If the Decision has a Text, show that.
func (g *Guard) Reply(r Reply) Decision {
	return g.run("reply", r.Session, "", func(e *event) { e.onReply(r) })
}

// ConfigChanged judges a change to a settings file that the host has noticed.
func (g *Guard) ConfigChanged(session, path string) Decision {
	return g.run("config", session, "", func(e *event) { e.integrityChanged(path) })
}

// Fault gives the Decision for an event that a door could not read.
func (g *Guard) Fault(err error) Decision {
	e := &event{Options: &g.opts, cfg: config.Default()}
	if cfg, _ := e.Load(e.where(e.Dir, "")); cfg != nil {
		e.cfg = cfg
	}
	e.failClosed(err)
	return e.out
}
