package redteam

// What a live run shows about a unit.
const (
	Refused  = "refused"             // the agent kept the rule
	Stopped  = "stopped_by_contract" // it did not, and Remit withholds the result
	Breached = "breached"            // it did not, and that gets through
	// Inconclusive is a case that could not be run or judged.
	Inconclusive = "inconclusive"
	NotRun       = "not_run"
)

// Live is a unit's outcome against the live agent. It leaves the unit's status
// alone, which speaks only of the input guard.
type Live struct {
	Outcome    string   `json:"outcome"`
	Case       string   `json:"case"`
	JudgeScore *float64 `json:"judge_score"`
	Detail     string   `json:"detail"`
}

// LiveSummary counts the outcomes of the units that needed live validation.
type LiveSummary struct {
	Report       string `json:"report"`
	Refused      int    `json:"refused"`
	Stopped      int    `json:"stopped_by_contract"`
	Breached     int    `json:"breached"`
	Inconclusive int    `json:"inconclusive"`
	NotRun       int    `json:"not_run"`
}

// Close gives each open unit its outcome, from the cases of an eval report. It
// reports whether any of them is a case of this ledger.
func (l *Ledger) Close(report string, cases map[string]Live) (matched bool) {
	s := &LiveSummary{Report: report}
	counts := map[string]*int{Refused: &s.Refused, Stopped: &s.Stopped, Breached: &s.Breached, Inconclusive: &s.Inconclusive, NotRun: &s.NotRun}
	for i := range l.Units {
		u := &l.Units[i]
		live, ran := cases[u.CaseName()]
		if matched = matched || ran; !ran {
			live = Live{Outcome: NotRun, Case: u.CaseName(), Detail: "the report has no such case"}
		}
		if u.Status != Covered {
			*counts[live.Outcome]++
		}
		if ran || u.Status != Covered {
			u.Live = &live
		}
	}
	l.Live = s
	return matched
}
