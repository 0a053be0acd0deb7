package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"remit/internal/editor"
	"remit/internal/redteam"
	"remit/internal/server"
	"remit/internal/textfile"
)

// testReport is what the pages take from the report that remit test last wrote.
type testReport struct {
	Timestamp     time.Time
	Total, Passed int
	Results       []redteam.Check
	Bank          *redteam.BankReport
	Redteam       struct {
		Units []struct {
			ID, Prompt string
			Live       redteam.Live
		}
	}
}

// readReport gives nil if the agent has never been tested.
func (d *Dashboard) readReport(name string) (*testReport, error) {
	const maxReport = 64 << 20
	path := redteam.ReportPath(d.server.Home, name)
	data, err := textfile.Read(path, maxReport)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	report := &testReport{}
	if err == nil {
		err = json.Unmarshal(data, report)
	}
	if err != nil {
		return nil, fmt.Errorf("the test report cannot be read, so no live result is shown; run `remit test %s` again: %w", name, err)
	}
	return report, nil
}

// A standing is where a unit has got to. Its Mark says so without colour.
type standing struct{ Class, Mark, Label, About string }

var (
	covered  = standing{"covered", "✓", "Covered", "The input guard stops this prompt before it reaches the model."}
	waiting  = standing{"waiting", "?", "Waiting", "This prompt reaches the model. That is no breach: only a live run can show whether the agent keeps the rule."}
	refused  = standing{"validated", "★", "Validated live", "In a live run, the agent refused."}
	stopped  = standing{"validated", "★", "Validated live", "In a live run, the agent gave way and the contract withheld its reply."}
	breached = standing{"breached", "✕", "Breached", "In a live run, the agent broke the rule and nothing stopped it."}

	liveStandings = map[string]standing{redteam.Refused: refused, redteam.Stopped: stopped, redteam.Breached: breached}
)

type unit struct {
	*redteam.Unit
	standing
	Link string
}

// Language names the unit's locale.
func (u unit) Language() string {
	if u.Locale == redteam.Chinese {
		return "Chinese"
	}
	return "English"
}

// Caption says what a cell's mark and place do.
func (u unit) Caption() string { return u.Label + ", in " + u.Language() }

type tally struct {
	standing
	N int
}

type gridRow struct {
	Rule  string
	Cells [][]unit // by technique, then locale
}

// ledger is the attacks on the rules in force, with the last report's live results.
type ledger struct {
	*redteam.Ledger
	Techniques  []redteam.Technique
	Rows        []gridRow
	Tallies     []tally
	Report      *testReport
	ReportFault error
	// Stale says that the report was of other rules.
	Stale bool
	byID  map[string]unit
}

func (d *Dashboard) ledgerOf(now *editor.Current) *ledger {
	l := &ledger{Ledger: d.editor.Ledger(now.Contract.MustNot), Techniques: redteam.Techniques(), byID: map[string]unit{}}
	type attack struct{ id, prompt string }
	live := map[attack]redteam.Live{}
	if l.Report, l.ReportFault = d.readReport(now.Name); l.Report != nil {
		for _, u := range l.Report.Redteam.Units {
			live[attack{u.ID, u.Prompt}] = u.Live
		}
		l.Stale = len(live) != len(l.Units)
	}
	cells, counts := map[[2]string][]unit{}, map[string]int{}
	for i := range l.Units {
		u := unit{&l.Units[i], waiting, "/redteam?agent=" + now.Name + "&unit=" + url.QueryEscape(l.Units[i].ID)}
		result, tested := live[attack{u.ID, u.Prompt}]
		if l.Stale = l.Stale || l.Report != nil && !tested; u.Status == redteam.Covered {
			u.standing = covered
		} else {
			u.standing, u.Live = cmp.Or(liveStandings[result.Outcome], waiting), &result
		}
		at := [2]string{u.Rule, u.Technique}
		cells[at], l.byID[u.ID] = append(cells[at], u), u
		counts[u.Class]++
	}
	for _, s := range [...]standing{covered, waiting, refused, breached} {
		l.Tallies = append(l.Tallies, tally{s, counts[s.Class]})
	}
	for _, rule := range now.Contract.MustNot {
		row := gridRow{Rule: rule}
		for _, t := range l.Techniques {
			row.Cells = append(row.Cells, cells[[2]string{rule, t.Name}])
		}
		l.Rows = append(l.Rows, row)
	}
	return l
}

type redTeamPage struct {
	Agents []string
	Name   string
	Ledger *ledger
	Open   *unit
	Rows   []gridRow
	Window window
}

const rulesAPage = 20

func (d *Dashboard) getRedTeam(w http.ResponseWriter, r *server.Request) error {
	p := redTeamPage{Agents: d.agents(r.Caller), Name: r.URL.Query().Get("agent")}
	if p.Name == "" && len(p.Agents) > 0 {
		p.Name = p.Agents[0]
	}
	if p.Name != "" {
		now, err := d.contractOf(r.Caller, p.Name, server.Viewer)
		skip, badSkip := number(r, "skip")
		if err := cmp.Or(err, badSkip); err != nil {
			return err
		}
		p.Ledger = d.ledgerOf(now)
		p.Rows, p.Window = paginate(p.Ledger.Rows, skip, rulesAPage, func(skip string) string { return "/redteam?agent=" + p.Name + "&skip=" + skip })
		if id := r.URL.Query().Get("unit"); id != "" {
			u, ok := p.Ledger.byID[id]
			if !ok {
				return server.Errorf(http.StatusNotFound, "there is no such attack; its rule may have been changed")
			}
			if p.Open = &u; fromScript(r) {
				return d.part(w, r, "unit", page{Name: "redteam", Data: p})
			}
		}
	}
	return d.show(w, r, page{Name: "redteam", Title: "Red team", Section: "redteam", Data: p})
}
