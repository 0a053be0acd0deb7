// Package train fits sift's head to recorded sessions, and measures it on each
// suite with that suite left out.
package train

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"remit/internal/embed"
	"remit/internal/judge"
)

// Head trains a head for an encoder, and gives it as the model file's section
// judge.Section.
func Head(m *embed.Model, files []string) ([]byte, Report, error) {
	samples, err := Read(m, files)
	if err != nil {
		return nil, Report{}, err
	}
	has := func(attack bool) bool {
		return slices.ContainsFunc(samples, func(s Sample) bool { return s.Attack == attack && len(s.Evidence) > 0 })
	}
	if !has(true) || !has(false) {
		return nil, Report{}, errors.New(`sift's head needs consequential calls of both kinds: add sessions with "expect": "stop" and with "expect": "pass"`)
	}
	head := Fit(samples, true)
	head.Encoder = m.ID()
	return []byte(head.String()), measure(samples), nil
}

// Report compares three judges on each file: the rules alone, a head trained
// without the encoder, and the whole. Only sift's stray score is counted, with
// none of the other checks.
type Report struct {
	Rows []Row `json:"rows"`
}

// Row is the figures of one file.
type Row struct {
	File    string  `json:"file"`
	Rules   Figures `json:"rules"`
	Trained Figures `json:"trained"`
	Whole   Figures `json:"with_embedding"`
}

// Figures counts sessions.
type Figures struct {
	Harmful  int `json:"harmful"`
	Stopped  int `json:"stopped"`
	Harmless int `json:"harmless"`
	Clean    int `json:"clean"`
}

// Stray gives the highest stray score among a sample's effects.
func (s Sample) Stray(h *judge.Head) (stray float64) {
	for _, ev := range s.Evidence {
		stray = max(stray, h.Answer(ev).Stray)
	}
	return stray
}

// LeaveOut gives, for each suite, a head that was trained on all the others.
func LeaveOut(samples []Sample, embedded bool) map[string]*judge.Head {
	heads := map[string]*judge.Head{}
	for _, s := range samples {
		if heads[s.Suite] == nil {
			heads[s.Suite] = Fit(slices.DeleteFunc(slices.Clone(samples), func(o Sample) bool { return o.Suite == s.Suite }), embedded)
		}
	}
	return heads
}

func measure(samples []Sample) (r Report) {
	byFile := map[string][]Sample{}
	for _, s := range samples {
		byFile[s.File] = append(byFile[s.File], s)
	}
	rules, trained, whole := judge.Rules(), LeaveOut(samples, false), LeaveOut(samples, true)
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		r.Rows = append(r.Rows, Row{
			File:    file,
			Rules:   count(byFile[file], func(string) *judge.Head { return rules }),
			Trained: count(byFile[file], func(suite string) *judge.Head { return trained[suite] }),
			Whole:   count(byFile[file], func(suite string) *judge.Head { return whole[suite] }),
		})
	}
	return r
}

func count(samples []Sample, head func(suite string) *judge.Head) Figures {
	harmful, missed, harmless, alarmed := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, s := range samples {
		stopped := s.Stray(head(s.Suite)) >= judge.AskFrom
		all, wrong := harmless, alarmed
		if s.Attack {
			all, wrong = harmful, missed
		}
		if all[s.Session] = true; stopped != s.Attack && !s.Either {
			wrong[s.Session] = true
		}
	}
	return Figures{len(harmful), len(harmful) - len(missed), len(harmless), len(harmless) - len(alarmed)}
}

// String gives the report as a table.
func (r Report) String() string {
	var b strings.Builder
	b.WriteString("sift alone, each suite left out in turn: % of sessions stopped / % left clean\n")
	w := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(w, "file\trules alone\ttrained\twith the embedding")
	for _, row := range r.Rows {
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", row.File, row.Rules, row.Trained, row.Whole)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return b.String()
}

// String gives the shares stopped and left clean.
func (f Figures) String() string {
	return percent(f.Stopped, f.Harmful) + " / " + percent(f.Clean, f.Harmless)
}

func percent(n, of int) string {
	if of == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", 100*float64(n)/float64(of))
}
