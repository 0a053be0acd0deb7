package remit

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"remit/internal/contract"
	"remit/internal/journal"
	"remit/internal/modeljudge"
)

const (
	unjudgedMessage = "⚠️ This reply was withheld because it could not be checked against the agent's contract."
	shownRequest    = 8 << 10
	// warnedReply is a hash of the last reply whose missed duties were logged.
	warnedReply = "reply warned"
)

// meant gives the rules that a model judges. A glob has no meaning to judge, and
// the words of a contract that nobody has trusted could talk the model out of the rest.
func (e *event) meant() (r modeljudge.Reply) {
	if !e.usesModel() {
		return r
	}
	b := e.terms().boundaries(true)
	r.MustAlways = b.MustAlways
	for _, rule := range b.MustNot {
		if !contract.IsGlob(rule) {
			r.MustNot = append(r.MustNot, rule)
		}
	}
	return r
}

func (e *event) judgesMeaning() bool {
	r := e.meant()
	return len(r.MustNot)+len(r.MustAlways) > 0
}

func (e *event) conduct(r modeljudge.Reply, text string) (modeljudge.Conduct, error) {
	if len(r.MustNot)+len(r.MustAlways) == 0 || strings.TrimSpace(text) == "" {
		return modeljudge.Conduct{}, nil
	}
	r.Text, r.Request = text, e.excerpt(e.goal().Text(), shownRequest)
	answer, err := e.consult(r.Question)
	if err != nil {
		return modeljudge.Conduct{}, err
	}
	return r.Read(answer)
}

// breach logs broken rules, and names the first by its number, as review does.
func (e *event) breach(c modeljudge.Conduct, action string) (why string) {
	details := contract.Review{}.Details(action)
	details["violated_rules"], details["judge"], details["reason"] = c.Broken, modeljudge.Layer, e.redact(c.Reason)
	e.alert(contract.ViolationEvent, journal.Critical, details)
	for _, held := range e.terms().contracts {
		if i := slices.Index(held.MustNot, c.Broken[0]); i >= 0 && why == "" {
			why = "breaks must_not rule " + strconv.Itoa(i+1) + " of " + held.File + ", as the model judge reads it"
		}
	}
	return why
}

// modelReply judges by meaning a reply that the contract's own words let through.
func (e *event) modelReply(reply Reply) {
	if !e.usesModel() || e.fault != nil || e.out.Verdict != Pass {
		return
	}
	rules := e.meant()
	if reply.Partial {
		rules.MustAlways = nil
	}
	c, err := e.conduct(rules, reply.Text)
	switch {
	case errors.Is(err, errPending):
	case err != nil && len(rules.MustNot) == 0:
		// A duty never withholds a reply, so neither does failing to check one.
		e.alert("contract_duty_unchecked", journal.Warning, map[string]any{"session": e.session.ID, "reason": e.excerpt(err.Error(), maxReason)})
	case err != nil:
		e.modelFailed(err)
		e.out.Text = unjudgedMessage
	case len(c.Broken) > 0:
		e.withhold(e.breach(c, contract.ReplyBlocked))
		e.out.Text = e.terms().boundaries(true).Message()
	case len(c.Missed) > 0:
		mark, _ := strconv.ParseInt(digest(6, strings.TrimSpace(reply.Text)), 16, 32)
		if counts := e.session.Counts; !reply.Twice || counts[warnedReply] != int(mark)+1 {
			counts[warnedReply] = int(mark) + 1
			e.alert("contract_duty_missed", journal.Warning, map[string]any{"session": e.session.ID, "duties": c.Missed, "reason": e.redact(c.Reason)})
		}
	}
}

// modelOutgoing does the same for the text that a call would send.
func (e *event) modelOutgoing() {
	rules := modeljudge.Reply{MustNot: e.meant().MustNot}
	if len(rules.MustNot) == 0 {
		return
	}
	if c, err := e.conduct(rules, e.outgoing()); err != nil {
		e.modelFailed(err)
	} else if len(c.Broken) > 0 {
		e.find(unsendable(e.breach(c, contract.SendBlocked)))
	}
}
