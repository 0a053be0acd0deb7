package remit

import (
	"strconv"
	"strings"
	"time"

	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/journal"
)

const (
	// latestKind maps a project to its latest session, for a fork whose parent
	// the host does not name.
	latestKind = "latest"
	// authoredKind holds "expiry session" for each prompt that an agent wrote
	// for a subagent, a schedule or another session.
	authoredKind = "authored"
	// authoredLife outlasts the hosts' recurring schedules.
	authoredLife = 30 * 24 * time.Hour
	maxGoal      = 120
)

func (e *event) onStart(s Start) {
	parent := s.Parent
	if parent == "" && s.Forked {
		latest, err := e.Store.Get(latestKind, e.projectKey())
		e.fail(err)
		parent = string(latest)
	}
	e.adopt(parent)
	e.untrustedNotice()
	e.contractStart()
	e.integrityStart()
}

func (e *event) projectKey() string { return digest(32, e.places.Project, e.Agent) }

// adopt makes a new session a part of its parent, so that it sheds neither heat
// nor quotas nor what is known of secrets. The event goes on in the parent.
func (e *event) adopt(parent string) {
	child := e.session
	if parent == "" || parent == child.ID || child.ID == lostSession || child.Calls > 0 || child.Goal != "" {
		return
	}
	if err := journal.CheckID(parent); err != nil {
		e.fail(err)
		return
	}
	child.Parent = parent
	e.fail(child.Commit(&journal.Record{Kind: "link", Time: e.now, Summary: "continues in " + parent}, true))
	e.fail(child.Close())
	e.session = nil
	e.open(parent, e.dir)
}

func (e *event) untrustedNotice() {
	for _, file := range e.cfg.Files {
		if len(file.Ignored) > 0 {
			e.notify("Remit ignores " + strings.Join(file.Ignored, ", ") + " in " + file.Path + " until you run `remit trust`.")
		}
	}
}

func (e *event) onPrompt(p Prompt) {
	if len(p.Text) > MaxPrompt {
		e.oversize("prompt", MaxPrompt)
		return
	}
	if e.resent("prompt", p.ID) {
		// Sending a refused message again must not get it through.
		if e.seen("refused", p.ID) {
			e.refuseMessage()
		}
		return
	}
	if author, ok := e.authorOf(p.Text); ok && p.Author != Stranger {
		e.adopt(author)
		// The agent's own words are not a stranger's either, and what they name
		// keeps the origin that it had.
		e.record.Summary, e.record.Origin = p.Text, "agent"
		return
	}
	e.record.Summary = p.Text
	switch p.Author {
	case Machine:
		e.record.Kind, e.record.Tool = "result", "Agent"
		e.call = Call{Session: p.Session, Tool: "Agent"}
		e.quarantine(Result{Call: e.call, Text: p.Text})
		return
	case Stranger:
		e.record.Origin = "stranger"
		if e.injectMessage(p); e.out.Verdict != Pass {
			e.resent("refused", p.ID)
			return
		}
	case User:
		if e.ownDisk() == "" && e.session.ID != lostSession {
			e.fail(journal.Put(e.Store, latestKind, e.projectKey(), []byte(e.session.ID)))
		}
	}
	e.leakPrompt(p)
	e.goalPrompt(p)
	e.contractPrompt(p)
	e.session.Goal = e.excerpt(e.goal().Text(), maxGoal)
}

// promptKey forgives the spacing and quoting that a prompt loses on its way.
// On a server, one agent's words must not draw another's session into its own.
func (e *event) promptKey(text string) string {
	if e.disk == disk.None {
		text = e.Agent + ":" + strings.TrimLeft(strings.TrimSpace(text), `"' `)
	}
	return digest(32, strings.Trim(strings.Join(strings.Fields(text), " "), `"' `))
}

// rememberPrompts notes the prompts that a call hands to an agent.
func (e *event) rememberPrompts() {
	for _, eff := range e.effects {
		if eff.Class == effect.Agent && strings.TrimSpace(eff.Text) != "" {
			entry := strconv.FormatInt(e.now.Add(authoredLife).Unix(), 10) + " " + e.session.ID
			e.fail(journal.Put(e.Store, authoredKind, e.promptKey(eff.Text), []byte(entry)))
		}
	}
}

// authorOf gives the session whose agent wrote a prompt, if one did.
func (e *event) authorOf(text string) (session string, ok bool) {
	entry, err := e.Store.Get(authoredKind, e.promptKey(text))
	e.fail(err)
	expiry, session, _ := strings.Cut(string(entry), " ")
	until, _ := strconv.ParseInt(expiry, 10, 64)
	return session, e.now.Unix() < until
}
