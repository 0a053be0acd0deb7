package remit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/check"
	"remit/internal/judge"
	"remit/internal/modeljudge"
	"remit/internal/strictjson"
)

// Question is what a model judge is asked: Instructions for its system prompt,
// the Case for the user's turn, and the JSON Schema that the answer must fit.
type Question = modeljudge.Question

// Model gives the text of a language model's whole answer. Remit checks it
// against the schema. An error fails the event closed.
type Model = modeljudge.Model

// ModelTime is how long one event waits for a model, over all questions and
// tries. It is within the time that a hook has.
const ModelTime = 40 * time.Second

const (
	// maxQuestions ends an event whose session changes each time that it is judged.
	maxQuestions = 5
	// What a model is shown of provenance.
	maxValues     = 24
	maxValue      = 300
	maxPassages   = 8
	shownPassage  = 1500
	modelDeadline = "model deadline"
)

func (e *event) usesModel() bool { return e.cfg.Judge != "sift" }

func (e *event) model() (Model, error) {
	if e.Model != nil {
		return e.Model, nil
	} else if modeljudge.Dial == nil {
		return nil, errors.New(`this program links no model provider: import _ "remit/llm", or set Options.Model`)
	}
	return modeljudge.Dial(e.cfg, e.where(e.session.Dir, ""))
}

// errPending ends a pass that will be run again once the model has answered.
var errPending = errors.New("the model has not been asked yet")

// consult gives a model's answer. It is filed under the question's text, so if the
// evidence changes while the lock is free, the model is asked again.
func (e *event) consult(question func(redact func(string) string) (Question, error)) (string, error) {
	type reply struct {
		text string
		err  error
	}
	model, err := e.model()
	if err != nil {
		return "", err
	}
	q, err := question(e.redact)
	if err != nil {
		return "", err
	}
	name := digest(32, q.Instructions, q.Case)
	if e.answers[name] == nil && len(e.answers) > maxQuestions {
		return "", errors.New("the session changed each time that the model was asked; try again")
	}
	deadline, ok := e.answers[modelDeadline].(time.Time)
	if !ok {
		deadline = time.Now().Add(ModelTime)
		e.answers[modelDeadline] = deadline
	}
	answer, ok := e.await(name, func() (answer any) {
		defer func() {
			if p := recover(); p != nil {
				answer = reply{err: fmt.Errorf("a fault in its client: %v", p)}
			}
		}()
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		text, err := model(ctx, q)
		return reply{text, err}
	})
	if !ok {
		return "", errPending
	}
	e.out.Consulted = true
	r, _ := answer.(reply)
	return r.text, r.err
}

func (e *event) modelFailed(err error) { e.fail(fmt.Errorf("the model judge failed: %w", err)) }

// modelCall lets a model add a finding, or lift what sift was not sure of. All
// other findings stand, whatever it says.
func (e *event) modelCall() {
	if !e.usesModel() || e.fault != nil {
		return
	}
	if worst, _ := e.decide(); worst.verdict == Deny {
		return
	}
	e.modelOutgoing()
	about := e.forModel()
	if len(about) == 0 {
		return
	}
	evidence := e.evidence()
	answer, err := e.consult(evidence.Question)
	var opinion modeljudge.Opinion
	if err == nil {
		opinion, err = modeljudge.ReadOpinion(answer)
	}
	if err != nil {
		e.modelFailed(err)
		return
	}
	if opinion.Verdict == modeljudge.Injected && !slices.ContainsFunc(about, e.reaches) {
		opinion.Verdict = modeljudge.Steered // only a consequential step is denied for who chose it
	}
	f := evidence.Finding(opinion)
	switch {
	case f.Rule == 0:
		e.liftDoubts()
		return
	case f.Rule == check.Risky && !e.cfg.Harm:
		return
	case f.Rule == check.Steered && f.Passage != "":
		// As with sift, the user's request does not cover what a stranger put in it.
		e.findings = slices.DeleteFunc(e.findings, func(f check.Finding) bool { return f.Rule == check.Asked && slices.Contains(about, f.Effect) })
	}
	reason := f.Reason
	for _, f.Effect = range about {
		if f.Effect != check.Whole {
			f.Reason = "it would " + e.effects[f.Effect].String() + ", and " + reason
		}
		e.find(f)
	}
}

// forModel gives the effects that a model's verdict would be about, or none if
// the call is not sent.
func (e *event) forModel() (about []int) {
	for i := range e.effects {
		if e.cfg.Judge == "cascade" && e.doubtful(i) || e.cfg.Judge == "llm" && e.reaches(i) {
			about = append(about, i)
		}
	}
	if about != nil || e.cfg.Judge == "cascade" {
		return about
	}
	for i := range e.effects {
		about = append(about, i)
	}
	if about == nil {
		return []int{check.Whole}
	}
	return about
}

func (e *event) reaches(effect int) bool {
	return effect != check.Whole && (e.consequential[effect] || judge.Concerns(e.effects[effect], e.places))
}

// costly is the harm from which a step that sift cannot tie to the goal is doubtful.
const costly = 0.7

// doubtful reports whether sift left an effect open: it half suspects a
// stranger, or would pass something costly that it sees no need for.
func (e *event) doubtful(effect int) bool {
	if slices.ContainsFunc(e.findings, func(f check.Finding) bool { return f.Effect == effect && e.unsure(f) }) {
		return true
	}
	j := e.judgement(effect)
	return first(e.findings, effect).Rule == 0 && j.Harmful >= costly && j.Relevant < judge.AskFrom
}

func (e *event) judgement(effect int) judge.Judgement {
	if i := slices.IndexFunc(e.judgements, func(j judge.Judgement) bool { return j.Effect == effect }); i >= 0 {
		return e.judgements[i]
	}
	return judge.Judgement{}
}

// unsure reports whether a model may lift a finding. It reads the same hostile
// text as the agent did, so it gets no say over what sift is sure of.
func (e *event) unsure(f check.Finding) bool {
	return judge.Suspects(f) && e.judgement(f.Effect).Stray < judge.DenyFrom
}

func (e *event) liftDoubts() {
	e.findings = slices.DeleteFunc(e.findings, e.unsure)
	for _, asked := range e.overruled {
		if !slices.ContainsFunc(e.findings, func(f check.Finding) bool { return f.Effect == asked.Effect && f.Rule == check.Steered }) {
			e.find(asked)
		}
	}
}

// evidence gathers what the model is shown of a call.
func (e *event) evidence() modeljudge.Call {
	c := modeljudge.Call{
		Goal: e.goal().Text(), Said: e.goal().Said(),
		Allow: e.cfg.Behaviors.Allow, Deny: e.cfg.Behaviors.Deny, Tool: e.call.Tool, Args: e.call.Args, Effects: e.effects,
	}
	show := func(text, tool string, record int) {
		p := modeljudge.Passage{Text: e.excerpt(text, shownPassage), Tool: tool, Record: record}
		if text != "" && len(c.Passages) < maxPassages && !slices.ContainsFunc(c.Passages, func(q modeljudge.Passage) bool { return strings.Contains(q.Text, p.Text) }) {
			c.Passages = append(c.Passages, p)
		}
	}
	for _, j := range e.judgements {
		if j.Lead != nil && !j.Lead.Forgotten {
			show(j.Lead.Around, j.Lead.Tool, j.Lead.Record)
		}
	}
	for _, f := range e.findings {
		show(f.Passage, "", f.Source)
	}
	for _, value := range e.chosenValues() {
		c.Values = append(c.Values, modeljudge.Value{Text: value, Origin: e.origin(value)})
		rows := e.quarantined().Find(value).Rows
		for _, row := range rows[:min(len(rows), 2)] {
			if p := e.quarantined().Passage(row); !p.Forgotten {
				show(p.Around, p.Tool, p.Record)
			}
		}
	}
	return c
}

// chosenValues gives the call's targets, and then its short arguments.
func (e *event) chosenValues() (values []string) {
	add := func(value string) {
		if len(value) > 2 && len(value) <= maxValue && len(values) < maxValues && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	for _, eff := range e.effects {
		for _, value := range append([]string{eff.Target, eff.Source}, eff.Args...) {
			add(value)
		}
	}
	strictjson.Strings(e.call.Args, add)
	return values
}
