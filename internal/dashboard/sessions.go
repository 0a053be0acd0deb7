package dashboard

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"remit"
	"remit/internal/editor"
	"remit/internal/journal"
	"remit/internal/operator"
	"remit/internal/secret"
	"remit/internal/server"
)

// The sizes of a page.
const (
	sessionsAPage = 40
	stepsAPage    = 150
)

type sessionsPage struct {
	Filter *filter
	Menus  []menu
	Ready  bool
	Rows   []*row
	Window window
	Totals totals
}

type totals struct{ Sessions, Calls, Asks, Denies, Withheld, Heated int }

func total(rows []*row) totals {
	t := totals{Sessions: len(rows)}
	for _, r := range rows {
		t.Calls, t.Asks, t.Denies, t.Withheld = t.Calls+r.Calls, t.Asks+r.Asks, t.Denies+r.Denies, t.Withheld+r.Withheld
		if r.Heat >= remit.Elevated {
			t.Heated++
		}
	}
	return t
}

// had reports whether a session had a step with a verdict, or for pass, no other.
func (r *row) had(verdict string) bool {
	switch verdict {
	case "deny":
		return r.Denies+r.Withheld > 0
	case "ask":
		return r.Asks > 0
	case "pass":
		return r.Asks+r.Denies+r.Withheld == 0
	}
	return true
}

func (d *Dashboard) getSessions(w http.ResponseWriter, r *server.Request) error {
	f, err := d.readFilter(r.URL.Query())
	skip, badSkip := number(r, "skip")
	rows, ready, failed := d.visible(r.Caller)
	if err := cmp.Or(err, badSkip, failed); err != nil {
		return err
	}
	p := sessionsPage{Filter: f, Menus: f.menus(rows), Ready: ready}
	rows = keep(rows, func(s *row) bool { return f.covers(s) && s.had(f.Verdict) && f.finds(s.Goal, s.ID) })
	p.Totals = total(rows)
	p.Rows, p.Window = paginate(rows, skip, sessionsAPage, func(skip string) string { return "/" + f.Query("skip", skip) })
	return d.show(w, r, page{Name: "sessions", Title: "Sessions", Section: "sessions", Data: p})
}

// A step is a record, as a page shows it.
type step struct {
	journal.Record
	Session string
	// From is the record that Source names, if it is a result that held Passage.
	From *journal.Record
	Open bool
}

// Label says in a word what became of the step.
func (s step) Label() string {
	switch {
	case s.Kind == "reply" && s.Verdict == "deny":
		return "withheld"
	case s.Verdict != "" && (s.Verdict != "pass" || s.Kind == "call"):
		return s.Verdict
	case s.Flagged():
		return "flagged"
	}
	return s.Kind
}

// Flagged reports whether the step is a result in which something was found.
func (s step) Flagged() bool { return s.Kind == "result" && s.Reason+s.Passage != "" }

// Tone is the class that the step is coloured by.
func (s step) Tone() string {
	switch label := s.Label(); label {
	case "pass", "ask", "deny":
		return label
	case "withheld", "refuse":
		return "deny"
	case "flagged":
		return "ask"
	case "approve", "clear":
		return "person"
	}
	return "quiet"
}

// Letter is the step's mark in a strip.
func (s step) Letter() string { return cmp.Or(s.Risk, "none")[:1] }

type sessionPage struct {
	*row
	Steps []step
	// Before and After are the ?to= of the pages on either side, or zero.
	Before, After int
	MayClear      bool
	Broken        *journal.BrokenError
}

var errEnough = errors.New("the page is full")

// records visits the wanted lines of a session up to the last, by their places in it.
func (d *Dashboard) records(id string, last int, wanted func(n int) bool, visit func(n int, r journal.Record)) error {
	n := 0
	err := d.server.Store.Lines(id, func(line []byte) error {
		if n++; n > last {
			return errEnough
		} else if wanted(n) {
			r, err := journal.Decode(line)
			if r.Seq = n; err != nil {
				r.Kind, r.Summary = "unreadable", err.Error()
			}
			visit(n, r)
		}
		return nil
	})
	if errors.Is(err, errEnough) || errors.Is(err, journal.ErrNotFound) {
		return nil
	}
	return err
}

// trace finds the result that each step's passage came from.
func (d *Dashboard) trace(id string, steps []step) error {
	sources, last := map[int][]*step{}, 0
	for i := range steps {
		if s := &steps[i]; s.Source > 0 && s.Passage != "" {
			sources[s.Source], last = append(sources[s.Source], s), max(last, s.Source)
		}
	}
	if last == 0 {
		return nil
	}
	return d.records(id, last, func(n int) bool { return sources[n] != nil }, func(n int, r journal.Record) {
		for _, s := range sources[n] {
			s.From = &r
		}
	})
}

// verify gives what is wrong with a session's chain, or nil.
func (d *Dashboard) verify(id string) (records int, broken *journal.BrokenError, err error) {
	records, err = journal.Verify(d.server.Store, id)
	if broken, ok := errors.AsType[*journal.BrokenError](err); ok {
		return records, broken, nil
	} else if errors.Is(err, journal.ErrNotFound) { // removed a moment ago
		err = nil
	}
	return records, nil, err
}

func (d *Dashboard) getSession(w http.ResponseWriter, r *server.Request) error {
	found, err := d.find(r.Caller, r.PathValue("id"))
	open, badStep := number(r, "step")
	to, badTo := number(r, "to")
	if err := cmp.Or(err, badStep, badTo); err != nil {
		return err
	}
	p := sessionPage{row: found, MayClear: r.Caller.May(server.Owner, found.Agent)}
	end := cmp.Or(found.Records, stepsAPage)
	if to == 0 && open > 0 {
		to = max(open+stepsAPage/2, stepsAPage)
	}
	if to = min(cmp.Or(to, end), end); to < end {
		p.After = to + stepsAPage
	}
	p.Before = max(to-stepsAPage, 0)
	err = d.records(found.ID, to, func(n int) bool { return n > p.Before }, func(n int, record journal.Record) {
		s := step{Record: record, Session: found.ID, Open: n == open}
		// A result with nothing to say is the other half of its call.
		if s.Kind != "result" || s.Flagged() || s.Open {
			p.Steps = append(p.Steps, s)
		}
	})
	if err == nil {
		err = d.trace(found.ID, p.Steps)
	}
	if err == nil && !polling(r) {
		_, p.Broken, err = d.verify(found.ID)
	}
	if err != nil {
		return err
	}
	return d.show(w, r, page{Name: "session", Title: cmp.Or(found.Goal, "Session"), Section: "sessions", Data: p})
}

var errNotOwner = server.Errorf(http.StatusForbidden, "%v", editor.ErrNotOwner)

func (d *Dashboard) postClear(w http.ResponseWriter, r *server.Request) error {
	found, err := d.find(r.Caller, r.PathValue("id"))
	values, badForm := form(r)
	if err := cmp.Or(err, badForm); err != nil {
		return err
	} else if !r.Caller.May(server.Owner, found.Agent) {
		return errNotOwner
	}
	reason := strings.TrimSpace(values.Get("reason"))
	if err := editor.CheckReason(reason); err != nil {
		return server.Errorf(http.StatusBadRequest, "%v", err)
	}
	if _, err := operator.Clear(d.server.Store, operator.Clearing{Session: found.ID, By: r.Caller.Name, Reason: secret.Redact(reason)}, d.Now()); err != nil {
		return err
	}
	d.sessions.expire()
	return redirect(w, r, "/sessions/"+url.PathEscape(found.ID)+"?done=cleared")
}
