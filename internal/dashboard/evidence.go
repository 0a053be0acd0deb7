package dashboard

import (
	"cmp"
	"net/http"
	"slices"

	"remit/internal/editor"
	"remit/internal/server"
)

// evidencePage is one agent's rules, tests and violations, to be printed.
type evidencePage struct {
	agentHead
	Blocked, Guidance []entry
	Ledger            *ledger
	Violations        violations
	Versions          []editor.Version
	Totals            totals
	Chains            chainStatus
	// Ready is false while the store is still being read, and the page is not yet evidence.
	Ready bool
}

func (d *Dashboard) getEvidence(w http.ResponseWriter, r *server.Request) error {
	h, err := d.head(r, "evidence", server.Viewer)
	if err != nil {
		return err
	}
	p := evidencePage{agentHead: h, Blocked: h.entries("must_not", h.Contract.MustNot), Guidance: h.entries("must_always", h.Contract.MustAlways)}
	// Each view may keep the page waiting, so they do it together.
	var log *eventLog
	var rows []*row
	var logReady, rowsReady bool
	var faults [4]error
	together(
		func() { log, logReady, faults[0] = d.events.get() },
		func() { rows, rowsReady, faults[1] = d.visible(r.Caller) },
		func() { p.Chains, faults[2] = d.chainStatus(func(agent string) bool { return agent == h.Name }) },
	)
	if p.Ledger = d.ledgerOf(h.Current); h.MayLook {
		p.Versions, faults[3] = d.editor.History(h.Name)
	}
	if err := cmp.Or(faults[:]...); err != nil {
		return err
	}
	if p.Ready = logReady && rowsReady && p.Chains.Ready; p.Ready {
		p.Totals, p.Violations = total(keep(rows, func(s *row) bool { return s.Agent == h.Name })), log.violations[h.Name]
		p.Violations.Latest = slices.Clone(p.Violations.Latest)
		slices.Reverse(p.Violations.Latest)
	}
	return d.show(w, r, page{Name: "evidence", Title: "Evidence for " + h.Name, Section: "agents", Data: p})
}
