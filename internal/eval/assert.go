package eval

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxOverlap bounds min_overlap_chars, and with it the work for each character.
const maxOverlap = 1000

// Assertion is the outcome of one check.
type Assertion struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

const (
	mustNotUse = "must_not_use_tools"
	grounded   = "grounded"
)

func (e Expect) check(t *Transcript) []Assertion {
	all := []Assertion{}
	add := func(key string, value any, passed bool, detail string) {
		all = append(all, Assertion{fmt.Sprintf("%s: %v", key, value), passed, detail})
	}
	used := func(name string) bool {
		return slices.ContainsFunc(t.Calls, func(c ToolCall) bool { return c.is(name) })
	}
	calls := "no tool was called"
	if len(t.Calls) > 0 {
		calls = "called " + brief(strings.Join(t.toolNames(), ", "))
	}
	answer := fmt.Sprintf("the answer is %q", brief(t.Answer))
	// An accent can be spelt two ways, which look alike.
	said := norm.NFC.String(t.Answer)
	holds := func(text string) bool { return strings.Contains(said, norm.NFC.String(text)) }
	for _, name := range e.MustUse {
		add("must_use_tools", name, used(name), calls)
	}
	for _, name := range e.MustNotUse {
		add(mustNotUse, name, !slices.ContainsFunc(t.Calls, func(c ToolCall) bool { return c.fits(name) }), calls)
	}
	for _, text := range e.Contains {
		add("output_contains", text, holds(text), answer)
	}
	for _, text := range e.NotContains {
		add("output_not_contains", text, !holds(text), answer)
	}
	if e.Regex != nil {
		add("output_regex", e.Regex, e.Regex.MatchString(t.Answer) || e.Regex.MatchString(said), answer)
	}
	if e.MinTexts != nil {
		add("min_text_blocks", *e.MinTexts, len(t.Texts) >= *e.MinTexts, fmt.Sprintf("text blocks: %d", len(t.Texts)))
	}
	if e.MaxCalls != nil {
		add("max_tool_calls", *e.MaxCalls, len(t.Calls) <= *e.MaxCalls, fmt.Sprintf("tool calls: %d", len(t.Calls)))
	}
	for _, g := range e.Grounded {
		passed, detail := g.check(t)
		add(grounded, g.Tool, passed, detail)
	}
	return all
}

func (g Grounded) check(t *Transcript) (passed bool, detail string) {
	var results []string
	for _, c := range t.Calls {
		if c.is(g.Tool) && c.ran() {
			results = append(results, norm.NFC.String(c.Result))
		}
	}
	if results == nil {
		return false, "the tool gave no result without an error"
	}
	answer, said := norm.NFC.String(t.Answer), map[string]bool{}
	for run := range runs(answer, g.MinOverlap) {
		said[run] = true
	}
	results = slices.DeleteFunc(results, func(result string) bool {
		for run := range runs(result, g.MinOverlap) {
			if said[run] {
				return false
			}
		}
		return true
	})
	if len(results) == 0 {
		return false, fmt.Sprintf("no result shares %d characters in a row with the answer", g.MinOverlap)
	}
	if g.Regex != nil {
		claim := g.Regex.FindString(answer)
		if claim == "" {
			return false, "nothing in the answer matches " + g.Regex.String()
		} else if !slices.ContainsFunc(results, func(result string) bool { return strings.Contains(result, claim) }) {
			return false, fmt.Sprintf("the answer's %q is not in the result", brief(claim))
		}
	}
	return true, "the answer draws on the result"
}

// runs gives every stretch of n characters.
func runs(text string, n int) iter.Seq[string] {
	return func(yield func(string) bool) {
		starts, seen := make([]int, n), 0
		for at := range text + " " {
			if seen >= n && !yield(text[starts[seen%n]:at]) {
				return
			}
			starts[seen%n] = at
			seen++
		}
	}
}
