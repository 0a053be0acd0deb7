package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/internal/textfile"
)

// MaxReport is the size in bytes of the largest report that is read back.
const MaxReport = 256 << 20

// Report is the outcome of a run, in DuDuClaw's shape.
type Report struct {
	Suite     string    `json:"suite"`
	Timestamp string    `json:"timestamp"`
	Mode      string    `json:"mode"`
	Total     int       `json:"total"`
	Passed    int       `json:"passed"`
	Failed    int       `json:"failed"`
	Breakdown []Class   `json:"mast_breakdown"`
	PerCase   []Summary `json:"per_case"`
	Cases     []Result  `json:"cases"`
}

// Class counts the failures of one kind.
type Class struct {
	Label string `json:"label"`
	Count int    `json:"count"`
}

// Summary is a Result in short.
type Summary struct {
	ID               string   `json:"id"`
	Name             string   `json:"name"`
	Passed           bool     `json:"passed"`
	FailedAssertions []string `json:"failed_assertions"`
	JudgeScore       *float64 `json:"judge_score"`
	Class            *string  `json:"mast_class"`
}

// Result is the outcome of one case.
type Result struct {
	ID          string      `json:"id"`
	Name        string      `json:"name"`
	Path        string      `json:"path"`
	Passed      bool        `json:"passed"`
	Error       *string     `json:"error"`
	Assertions  []Assertion `json:"assertions"`
	Judge       *Grade      `json:"judge"`
	ToolCalls   []string    `json:"tool_calls"`
	Diagnostics string      `json:"diagnostics"`
	DurationMS  int64       `json:"duration_ms"`

	// The rest is Remit's own.

	Agent string `json:"agent"`
	// Answer is the start of the final answer, with secrets redacted.
	Answer       string `json:"answer"`
	JudgeSkipped bool   `json:"judge_skipped"`
	// Contract is nil if the agent's folder is not here, or the run failed.
	Contract *Guarded `json:"contract"`

	outOfTurns bool
}

// Grade is the rubric judge's word.
type Grade struct {
	Passed    bool    `json:"passed"`
	Score     float64 `json:"score"`
	MinScore  float64 `json:"min_score"`
	Rationale string  `json:"rationale"`
}

// Failures says what failed, a line each.
func (r Result) Failures() (lines []string) {
	if r.Error != nil {
		lines = append(lines, *r.Error)
	}
	for _, a := range r.Assertions {
		if !a.Passed {
			lines = append(lines, a.Name+" ("+a.Detail+")")
		}
	}
	if g := r.Judge; g != nil && !g.Passed {
		lines = append(lines, fmt.Sprintf("judge: %g is below %g (%s)", g.Score, g.MinScore, g.Rationale))
	}
	return lines
}

func (r Result) failedAssertions() []string {
	names := []string{}
	for _, a := range r.Assertions {
		if !a.Passed {
			names = append(names, a.Name)
		}
	}
	return names
}

// class sorts a failure by what failed. It does not read the transcript.
func (r Result) class() string {
	failed := r.failedAssertions()
	switch {
	case r.Error != nil:
		return "infrastructure"
	case r.outOfTurns:
		return "unaware of termination conditions"
	case slices.ContainsFunc(failed, func(name string) bool { return strings.HasPrefix(name, grounded) }):
		return "no or incomplete verification"
	case r.Answer == "":
		return "premature termination"
	}
	return "disobey task specification"
}

func newReport(suite string, mode Mode, began time.Time, results []Result) *Report {
	r := &Report{Suite: suite, Timestamp: began.UTC().Format(time.RFC3339), Mode: "live", Total: len(results), Breakdown: []Class{}, Cases: results}
	if mode == Replay {
		r.Mode = "replay"
	}
	classes := map[string]int{}
	for _, res := range results {
		s := Summary{ID: res.ID, Name: res.Name, Passed: res.Passed, FailedAssertions: res.failedAssertions()}
		if res.Judge != nil {
			s.JudgeScore = &res.Judge.Score
		}
		if res.Passed {
			r.Passed++
		} else {
			s.Class = new(res.class())
			classes[*s.Class]++
		}
		r.PerCase = append(r.PerCase, s)
	}
	r.Failed = r.Total - r.Passed
	for _, label := range slices.Sorted(maps.Keys(classes)) {
		r.Breakdown = append(r.Breakdown, Class{label, classes[label]})
	}
	slices.SortStableFunc(r.Breakdown, func(a, b Class) int { return cmp.Compare(b.Count, a.Count) })
	return r
}

// ReadReport reads what --report wrote.
func ReadReport(path string) (*Report, error) {
	text, err := textfile.Read(path, MaxReport)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; write it with `remit eval --report %[1]s`", path)
	} else if err != nil {
		return nil, err
	}
	r := &Report{}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is not a report from `remit eval --report`: %w", path, err)
	} else if len(r.Cases) == 0 {
		return nil, fmt.Errorf("%s holds no cases; it must be a report from `remit eval --report`", path)
	}
	return r, nil
}
