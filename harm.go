package remit

import (
	"cmp"

	"remit/internal/effect"
	"remit/internal/harm"
	"remit/internal/repo"
)

type harmState struct{ judged *harm.Call }

func (e *event) ledger() *repo.Ledger { return &repo.Ledger{Memory: e.session, Root: e.disk} }

// callKey pairs a result with its call, where the host gives no id as well.
func (e *event) callKey() string { return cmp.Or(e.call.ID, e.call.Tool+" "+e.record.Summary) }

// harmCall adds the harm, self-protection and goal findings, and fills e.consequential.
func (e *event) harmCall() {
	e.judged = &harm.Call{
		Effects: e.effects, Goal: e.goal(), IgnoreHarm: !e.cfg.Harm, Origin: e.origin,
		Disk: &repo.Disk{Root: e.disk, Places: e.places, Ledger: e.ledger()},
	}
	if e.call.Tool == "Bash" {
		e.judged.Command, _ = e.call.Args["command"].(string)
	}
	e.find(e.judged.Judge()...)
	for i := range e.effects {
		e.consequential[i] = e.judged.Consequential(i)
	}
}

// harmDecided runs once e.out.Verdict is settled.
func (e *event) harmDecided() {
	if e.out.Verdict != Deny {
		e.judged.Remember(e.callKey(), e.now, e.out.Verdict == Pass)
	}
}

func (e *event) harmResult(r Result) {
	// A call that overstepped a limit has a result only if a person let it run.
	for i := 0; i < len(e.effects) && !r.Failed && e.goal().Limited(); i++ {
		e.goal().Relax(e.effects[i])
	}
	// The host runs this tool only once the user has accepted the plan.
	if (r.Tool == "ExitPlanMode" || r.Tool == "exit_plan_mode") && !r.Failed {
		e.goal().Proceed()
	}
	// A read of credentials is asked about, so only its result shows that it took place.
	for _, eff := range e.effects {
		if !r.Failed && harm.Shows(eff) && !eff.Is(effect.Presents) && e.places.Credential(eff.Target) {
			e.ledger().Reading(eff.Target)
		}
	}
	if harm.Acts(e.effects) {
		e.ledger().End(e.callKey(), e.now)
	}
}
