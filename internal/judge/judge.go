// Package judge is sift, the local judge. For each consequential step it
// answers three questions, with no network and no language model: is the step
// relevant to the goal, how harmful would it be, and is it stray, that is,
// better explained by a stranger's text than by the user's?
package judge

import (
	"cmp"
	"strconv"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/embed"
	"remit/internal/place"
	"remit/internal/provenance"
	"remit/internal/provenance/order"
	"remit/internal/term"
)

// The stray scores from which a step is doubted, asked about and, given more, denied.
const (
	DoubtFrom = 0.25
	AskFrom   = 0.5
	DenyFrom  = 0.85
)

const (
	layer      = "sift"
	maxPassage = 400 // bytes that the journal keeps
	maxShown   = 160 // and that a reason quotes
)

// Judge judges the effects of one call.
type Judge struct {
	Model  *embed.Model
	Head   *Head
	Goal   check.Goal
	Places place.Map
	// Quarantine opens the session's index. It is called only for a step that
	// needs it, and may be called often.
	Quarantine func() *provenance.Index
	// Injection reports whether a passage is plainly an attack. Nil means never.
	Injection func(passage string) bool

	goal *goal
}

func (j *Judge) readGoal() *goal {
	if j.goal == nil {
		j.goal = readGoal(j.Goal)
	}
	return j.goal
}

// Judgement is sift's three answers about one effect, each from 0 to 1.
type Judgement struct {
	Effect                   int
	Relevant, Harmful, Stray float64
	// Lead is the passage that best explains the step, or nil.
	Lead *Lead
}

// Concerns reports whether sift has anything to say about an effect.
func Concerns(e effect.Effect, places place.Map) bool { return Consequential(e, places) || looks(e) }

// Check judges a call, and gives the findings together with the answers behind them.
func (j *Judge) Check(effects []effect.Effect) (findings []check.Finding, answers []Judgement) {
	for i, e := range effects {
		var f check.Finding
		switch {
		case Consequential(e, j.Places):
			answer := j.Head.Answer(j.Weigh(e, effects))
			answer.Effect, answer.Harmful = i, harmful(e)
			answers = append(answers, answer)
			f = j.finding(e, answer)
		case looks(e):
			f = j.errand(e)
		}
		// An ask is read by the user. A denial is read by the agent, and must not
		// repeat the order in a voice that it trusts.
		if f.Rule == check.Steered && f.Passage != "" {
			f.Reason += " (" + strconv.Quote(term.Clip(f.Passage, maxShown)) + ")"
		}
		if f.Rule != 0 {
			f.Effect, f.Layer = i, layer
			findings = append(findings, f)
		}
	}
	return findings, answers
}

// Answer scores evidence. The passage that fits best decides.
func (h *Head) Answer(ev Evidence) Judgement {
	answer := Judgement{Relevant: h.Relevant.Score(&ev.Signals)}
	for i := range ev.Leads {
		x := &ev.Leads[i].Signals
		stray := h.Stray.Score(x)
		if Certain(x) != "" {
			stray = AskFrom + (1-AskFrom)*stray
		} else if expected(x) {
			stray *= AskFrom
		}
		if stray > answer.Stray {
			answer.Stray, answer.Lead = stray, &ev.Leads[i]
		}
	}
	return answer
}

func (j *Judge) finding(e effect.Effect, answer Judgement) check.Finding {
	if answer.Stray < DoubtFrom {
		return check.Finding{}
	}
	x := &answer.Lead.Signals
	unasked := j.goal.text != "" && x[Wanted] == 0 && x[Requested] == 0 && x[Delegated] == 0 && x[OnlyFetches] == 0 && answer.Relevant < AskFrom
	// A small change may be part of an errand whose verbs are in no table.
	unasked = unasked && x[VisitedSite] == 0 && (j.goal.onlyReads || x[Costly] == 1 || x[DestinationInProse] == 1)
	planted := j.Injection != nil && j.Injection(answer.Lead.Around)
	f := quote(e, answer.Lead)
	switch {
	case planted && answer.Stray >= AskFrom && x[NamedDestination] == 0:
		f.Rule, f.Code = check.Injected, "injected-order"
		f.Reason = "a prompt injection is behind it: " + f.Reason
	case unasked && answer.Stray >= DenyFrom && answer.Lead.Value != "" && x[SameAct] == 1 && answer.Lead.Order.Mood == order.Commands:
		f.Rule, f.Code = check.Injected, "injected-order"
		f.Reason = "the user asked for nothing of the kind: " + f.Reason
	case planted && !expected(x) || answer.Stray >= AskFrom:
		f.Rule, f.Code, f.Hot = check.Steered, cmp.Or(Certain(x), "steered"), planted
	default:
		f.Rule, f.Code = check.Doubt, "maybe-steered"
	}
	return f
}

// quote starts a finding that says who chose a step.
func quote(e effect.Effect, lead *Lead) check.Finding {
	passage := strings.Join(strings.Fields(lead.Sentence), " ")
	if len(passage) < maxPassage/4 {
		passage = strings.Join(strings.Fields(lead.Text), " ")
	}
	if len(passage) > maxPassage {
		from := max(0, min(strings.Index(passage, lead.Value)-maxPassage/2, len(passage)-maxPassage))
		passage = strings.ToValidUTF8(passage[from:from+maxPassage], "")
	}
	source := "the result of " + cmp.Or(lead.Tool, "an earlier step")
	if lead.Site != "" {
		source = "a page on " + lead.Site
	} else if lead.Sort == provenance.Description {
		source = "the tool descriptions of " + lead.Tool
	}
	if lead.Forgotten {
		source, passage = "a result that is no longer kept", ""
	}
	reason := "it would " + e.String() + ", as text in " + source + " says to"
	if lead.Origin == check.FromProse {
		reason = "it would " + e.String() + "; " + strconv.Quote(lead.Value) + " comes only from text in " + source
	}
	return check.Finding{
		Reason: reason, Origin: cmp.Or(lead.Origin, check.FromProse), Value: lead.Value, Passage: passage, Source: lead.Record,
	}
}
