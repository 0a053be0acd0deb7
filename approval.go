package remit

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"remit/internal/check"
	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/journal"
	"remit/internal/operator"
	"remit/internal/toolcall"
)

func (e *event) subject() string { return toolcall.Subject(e.call.Tool, e.call.Args) }

// requestID is the same for a call and its result.
func (e *event) requestID() string { return digest(8, e.session.ID, e.call.Tool, e.subject()) }

// approvalKey binds an approval to one effect, its target, and the row that the
// person was shown: a yes to a harmless message must not pass a leak to the same
// place. On this machine it holds for the project, since a headless client is
// run again under a new session id; a server's sessions are different people.
func (e *event) approvalKey(r ruling) string {
	parts := []string{e.places.Project, e.Agent, strconv.Itoa(int(r.Rule)), r.Code}
	if e.disk == disk.None {
		parts = append(parts, e.session.ID)
	}
	if r.Effect == check.Whole {
		return digest(32, append(parts, e.call.Tool, e.subject())...)
	}
	eff := e.effects[r.Effect]
	parts = append(parts, eff.String(), eff.Verb, strconv.Itoa(int(eff.Traits)),
		strings.Join(eff.Args, "\n"), strings.Join(eff.From, "\n"), strings.Join(eff.Only, "\n"))
	if eff.Kind == effect.Pay {
		parts = append(parts, e.subject())
	}
	return digest(32, parts...)
}

// decideWithApprovals decides, and lets a refused call through if a person has
// approved every part of it that was refused. Only then are approvals spent.
func (e *event) decideWithApprovals() (ruling, []ruling) {
	worst, each := e.decide()
	if worst.verdict == Pass {
		return worst, each
	}
	var keys []string
	var lifts []check.Finding
	for _, r := range each {
		if r.verdict == Pass {
			continue
		}
		if r.Rule == check.Untouchable || r.Rule == check.Ticket && e.cfg.DenyMode != "override" {
			return worst, each
		}
		keys = append(keys, e.approvalKey(r))
		lifts = append(lifts, check.Finding{Rule: check.Approved, Effect: r.Effect, Layer: "approval", Code: "approved", Reason: "the user approved it"})
	}
	slices.Sort(keys)
	e.record.Keys = slices.Compact(keys)
	if !e.spend(e.record.Keys) {
		return worst, each
	}
	e.record.Keys = nil
	e.findings = slices.DeleteFunc(e.findings, func(f check.Finding) bool { return f.Rule == check.Ticket })
	e.find(lifts...)
	e.lift()
	return e.decide()
}

func (e *event) spend(keys []string) bool {
	for _, key := range keys {
		// A store that fails has approved nothing, and the commit will name it.
		if ok, _ := operator.Approved(e.Store, key, e.now); !ok {
			return false
		}
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return operator.Spend(e.Store, key) != nil })
}

func (e *event) fileRequest() error {
	return operator.Wait(e.Store, operator.RequestFor(e.out.Request, e.session.ID, e.record))
}

// answered notices the result of a call that was asked about: a person said yes
// in the host's own prompt. Where nobody can be asked, the "result" is only the
// host's report of the refusal.
func (e *event) answered() {
	if e.session.Asks == 0 || e.CannotAsk {
		return
	}
	request, err := operator.Answered(e.Store, e.requestID())
	if !errors.Is(err, journal.ErrChanged) {
		e.fail(err)
	}
	if request.ID != "" {
		e.record.Source = request.Seq
		e.lift()
	}
}
