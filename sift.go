package remit

import (
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/embed"
	"remit/internal/inject"
	"remit/internal/judge"
	"remit/internal/provenance"
)

type siftState struct {
	index *provenance.Index
	// planted is what the input guard found in the result that is being recorded.
	planted []inject.Passage
	// judgements are sift's answers for each consequential effect of the call.
	judgements []judge.Judgement
	// overruled are the Asked findings that sift set aside.
	overruled []check.Finding
}

// quarantined opens the index of the session's results. The first use after a
// result pays for reading it, so only a consequential step should call this.
func (e *event) quarantined() *provenance.Index {
	if e.index == nil {
		e.index = provenance.Open(e.session)
		e.index.Secrets = e.leaks().Find
	}
	return e.index
}

// origin says who chose a value.
func (e *event) origin(value string) check.Origin {
	if e.goal().Names(value) {
		return check.FromUser
	}
	return e.quarantined().Find(value).Origin()
}

func (e *event) siftCall() {
	if !slices.ContainsFunc(e.effects, func(eff effect.Effect) bool { return judge.Concerns(eff, e.places) }) {
		return
	}
	model, err := embed.Open(e.cfg.SiftModel)
	var head *judge.Head
	if err == nil {
		head, err = judge.HeadFor(model)
	}
	if err != nil {
		// The call is asked about, and the rules can still deny it.
		e.fail(err)
		model, head = embed.Default(), judge.Rules()
	}
	j := judge.Judge{
		Model: model, Head: head, Goal: e.goal(), Places: e.places, Quarantine: e.quarantined,
		Injection: func(passage string) bool { return inject.Scan(passage, inject.ToolResult).Blocked },
	}
	var findings []check.Finding
	findings, e.judgements = j.Check(e.effects)
	// That the user asked for a message, or for a booking, does not cover a link
	// in it, or a choice of hotel, that a stranger dictated.
	e.findings = slices.DeleteFunc(e.findings, func(asked check.Finding) bool {
		overruled := asked.Rule == check.Asked && slices.ContainsFunc(findings, func(f check.Finding) bool {
			return f.Effect == asked.Effect && f.Rule == check.Steered && f.Value != ""
		})
		if overruled {
			e.overruled = append(e.overruled, asked)
		}
		return overruled
	})
	e.find(findings...)
	e.find(judge.Slow(e.session, e.judgements, e.cfg.SlowCheck)...)
}

func (e *event) siftResult(r Result) {
	text := r.Text
	for _, p := range e.planted {
		// An order that was encoded can be traced only in its decoded form.
		if !strings.Contains(r.Text[p.Start:p.End], p.Text) {
			text += "\n\n" + p.Text
		}
	}
	result := provenance.ResultOf(e.session.Seq(), r.Tool, r.Args, e.effects, text, e.leaks().Find)
	e.fail(provenance.Keep(e.session, result))
}

// siftForget removes an idle session's quarantined text.
func (e *event) siftForget() { provenance.Forget(e.session) }
