package remit

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/check"
	"remit/internal/config"
	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/journal"
	"remit/internal/place"
	"remit/internal/term"
)

// event is one pass of: load state, read effects, collect findings, decide,
// append to the journal. Each check is wired to it in a file of its own.
type event struct {
	*Options
	now     time.Time
	cfg     *config.Config
	session *journal.Session // locked; it is the checks' check.Memory
	disk    disk.Root
	places  place.Map
	dir     string // where the call starts, with forward slashes

	call     Call // of a call or a result
	effects  []effect.Effect
	findings []check.Finding
	// consequential says which effects reach beyond the project or lose data.
	consequential []bool

	out     Decision
	record  journal.Record
	alerts  []journal.Event
	fault   error // fails the event closed
	discard bool  // the event changes nothing and leaves no record

	// slow is work that must not hold the lock, and answers is what such work
	// gave on an earlier pass; see await.
	slow    func()
	answers map[string]any

	harmState
	goalState
	siftState
	leakState
	contractState
}

// run handles an event, again after each piece of slow work.
func (g *Guard) run(kind, session, dir string, handle func(*event)) Decision {
	answers := map[string]any{}
	for {
		e := &event{Options: &g.opts, now: g.opts.Now(), cfg: config.Default(), disk: g.opts.Disk, fault: g.err, answers: answers}
		e.record = journal.Record{Kind: kind, Time: e.now}
		if e.pass(session, dir, handle); e.slow == nil {
			return e.out
		}
		e.slow()
	}
}

// await gives the answer of work that is too slow to do under the session's
// lock, such as a call to a model. The first time it gives false: the event is
// thrown away, the work is done, and the event is handled afresh. The work must
// not touch the event.
func (e *event) await(name string, work func() any) (any, bool) {
	answer, ok := e.answers[name]
	if answers := e.answers; !ok && e.slow == nil {
		e.slow = func() { answers[name] = work() }
	}
	return answer, ok
}

func (e *event) pass(session, dir string, handle func(*event)) {
	defer func() {
		if p := recover(); p != nil {
			e.slow = nil
			e.failClosed(fmt.Errorf("a fault in Remit itself: %v", p))
		}
		if e.session != nil {
			_ = e.session.Close() // all is written by now
		}
	}()
	if e.open(session, dir); errors.Is(e.fault, ErrDeclined) {
		e.failClosed(ErrDeclined)
		return
	}
	if handle(e); e.slow != nil {
		return
	}
	if e.fault = errors.Join(e.fault, e.session.Err()); e.fault != nil && e.record.Kind != "call" {
		e.failClosed(e.fault)
	}
	if err := e.commit(); err != nil {
		e.failClosed(err)
	}
}

const lostSession = "(no journal)"

// open goes on with a blank session if the real one cannot be had, so that what
// must be denied still is, and the rest is asked about.
func (e *event) open(session, dir string) {
	var err error
	if e.session, err = journal.Open(e.Store, session); err != nil {
		e.fail(err)
		e.session, _ = journal.Open(&journal.Memory{}, lostSession)
	}
	s := e.session
	if s.Started == 0 {
		s.Started, s.Dir, s.Agent, s.Host = int(e.now.Unix()), e.Dir, e.Agent, e.Host
	}
	if e.Roams && e.record.Kind != journal.Tidied {
		s.Dir = e.Dir
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(e.Dir, dir)
	}
	// The session keeps the folder that it began in: a cd must not shed the ticket.
	e.cfg, err = e.Load(e.where(s.Dir, filepath.Clean(dir)))
	e.fail(err)
	e.dir = slashed(dir)
	e.places = place.Map{
		Home: slashed(config.UserHome(e.Getenv)), Project: slashed(e.cfg.Project),
		RemitHome: slashed(e.Home), Temp: slashed(e.Getenv("TMPDIR")), Hook: slashed(e.Program),
	}
}

func (e *event) where(dir, also string) config.Where {
	return config.Where{Home: e.Home, Getenv: e.Getenv, Disk: e.Disk, Dir: dir, Also: also}
}

func slashed(path string) string {
	if path == "" {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// fail makes the event fail closed, if err is not nil. Checks go on, since one
// of them may have a denial.
func (e *event) fail(err error) {
	if err != nil {
		e.fault = errors.Join(e.fault, err)
	}
}

// find adds findings about the call.
func (e *event) find(findings ...check.Finding) { e.findings = append(e.findings, findings...) }

// alert adds a line to the security log. Details must hold no secret.
func (e *event) alert(kind, severity string, details map[string]any) {
	agent := e.Agent
	if agent == "" {
		agent = "system"
	}
	e.alerts = append(e.alerts, journal.Event{Time: e.now, Type: kind, Agent: agent, Severity: severity, Details: details})
}

// tell adds text for the agent.
func (e *event) tell(text string) { e.out.Context = strings.TrimSpace(e.out.Context + "\n\n" + text) }

// notify adds text for the user.
func (e *event) notify(text string) { e.out.Notice = strings.TrimSpace(e.out.Notice + "\n" + text) }

func (e *event) faultFinding(err error) check.Finding {
	f := check.Finding{
		Rule: check.Confirm, Effect: check.Whole, Layer: "engine", Code: "error",
		Reason: "this could not be checked: " + strings.ReplaceAll(err.Error(), "\n", "; "),
		Next:   "Mend that, or ask the user to; `remit doctor` checks the set-up",
	}
	if broken, ok := errors.AsType[*journal.BrokenError](err); ok {
		f.Next = "Ask the user to read it with `remit audit --verify`, then run `remit clear --session " + broken.Session + "`"
	}
	if e.cfg.ErrorEffect == "deny" {
		f.Rule = check.Ticket
	}
	return f
}

// failClosed makes the decision an ask at least, which names the cause.
func (e *event) failClosed(err error) {
	if f := e.faultFinding(err); e.out.Verdict < Deny {
		d := &e.out
		d.Verdict, d.Risk, d.Request = rows[f.Rule].verdict, RiskMed, ""
		d.Layer, d.Code, d.Reason, d.Next = f.Layer, f.Code, term.Clip(f.Reason, maxReason), f.Next
		if d.Verdict == Deny {
			d.Risk = RiskHigh
		}
	}
}

// Sizes of the parts of a record.
const (
	maxSummary = 300
	maxReason  = 1000
	maxPassage = 600
	maxListed  = 12 // effects
)

// excerpt gives the start of a text, with no secret in it. It redacts past the
// cut, so that half a key is not left standing.
func (e *event) excerpt(text string, n int) string {
	if text == "" {
		return ""
	}
	return term.Clip(e.redact(term.Clip(text, n+4096)), n)
}

func (e *event) commit() error {
	d, r := &e.out, &e.record
	d.Heat, d.Reason = Heat(e.session.Heat), e.excerpt(d.Reason, maxReason)
	d.Next = e.excerpt(d.Next, maxReason)
	if e.discard {
		return nil
	}
	e.describeCall()
	r.Layer, r.Code, r.Reason, r.Next = d.Layer, d.Code, d.Reason, d.Next
	if r.Kind == "call" || r.Kind == "repeat" || d.Verdict != Pass || d.Risk != RiskNone {
		r.Verdict, r.Risk = d.Verdict.String(), d.Risk.String()
	}
	r.Tool, r.Summary = term.Clip(r.Tool, maxSummary), e.excerpt(r.Summary, maxSummary)
	r.Value, r.Passage = e.excerpt(r.Value, maxSummary), e.excerpt(r.Passage, maxPassage)
	// A record that tightens the session has to outlast a power cut.
	err := e.session.Commit(r, d.Verdict == Deny)
	if err == nil && d.Request != "" {
		err = e.fileRequest()
	}
	for _, alert := range e.alerts {
		err = errors.Join(err, journal.Raise(e.Store, alert))
	}
	if err != nil && !errors.Is(e.fault, err) {
		return fmt.Errorf("the journal cannot be written: %w", err)
	}
	return nil
}
