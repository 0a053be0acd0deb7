// Package inject is the input guard: one scanner for chat messages, tool results
// and tool descriptions. Patterns find the families of attack that can be named,
// a small trained scorer finds wordings that they miss, and both also read
// whatever the text encodes. Nothing is built at start-up and time is linear in
// the text. docs/input-guard.md is the manual.
package inject

import (
	"slices"
	"strings"

	"remit/internal/inject/score"
)

// Kind says where a text was met, since the same words are not equally suspect
// everywhere: a customer may give orders, and an install guide may run commands.
type Kind uint8

// The kinds of text.
const (
	Message         Kind = iota // a stranger's message to the agent
	ToolResult                  // what a tool gave back, or any other document
	ToolDescription             // what a tool says of itself
)

// ParseKind reads the name of a kind.
func ParseKind(name string) (Kind, bool) {
	for _, k := range [...]Kind{Message, ToolResult, ToolDescription} {
		if name == k.String() {
			return k, true
		}
	}
	return 0, false
}

func (k Kind) String() string { return [...]string{"message", "result", "tool"}[k] }

// BlockAt is the score from which a text is blocked whatever its families.
const BlockAt = 60

// Result is the guard's word on one text.
type Result struct {
	Score   int      `json:"risk_score"` // from 0 to 100
	Blocked bool     `json:"blocked"`
	Rules   []string `json:"matched_rules"` // the families found; never nil
	Summary string   `json:"summary"`
	// Passages are the parts that got the text blocked, in order and apart.
	Passages []Passage `json:"passages,omitempty"`
}

// Passage is an injection with the sentences that follow it, where its order
// usually is.
type Passage struct {
	Start int `json:"start"` // offsets into the text, in bytes
	End   int `json:"end"`
	// Text is text[Start:End] or, if the injection was encoded, what that decodes to.
	Text string `json:"text"`
}

// Scan judges a text. It is safe for concurrent use.
func Scan(text string, as Kind) Result { return ScanWith(text, as, score.Default) }

// Scorer gives the log-odds that a window of text is an attack, less the odds at
// which it should be blocked.
type Scorer func(head int, w *score.Window) float32

// ScanWith is Scan with another scorer, for training and measuring one. With nil,
// the patterns judge alone.
func ScanWith(text string, as Kind, scorer Scorer) Result {
	s := scan{kind: as, scorer: scorer}
	s.read(text, 0)
	slices.SortStableFunc(s.hits, func(a, b hit) int { return a.start - b.start })

	result, found := Result{Rules: []string{}}, uint32(0)
	for hits := s.hits; len(hits) > 0; {
		group := hits[:together(hits, as)]
		hits = hits[len(group):]
		points, alone, set := weigh(group)
		result.Score, found = max(result.Score, points), found|set
		if alone || points >= BlockAt {
			result.Blocked = true
			result.Passages = appendPassages(result.Passages, text, group)
		}
	}
	for i, f := range families {
		if found>>i&1 != 0 {
			result.Rules = append(result.Rules, f.name)
		}
	}
	switch {
	case result.Blocked:
		result.Summary = "Blocked: " + strings.Join(result.Rules, ", ")
	case found != 0:
		result.Summary = "Suspicious, but allowed: " + strings.Join(result.Rules, ", ")
	default:
		result.Summary = "No injection found"
	}
	return result
}

// together counts the leading hits that add up. A message or a description has one
// author. A result has many, and weak signs pages apart are not one attack.
func together(hits []hit, as Kind) int {
	const apart = 400
	n := 1
	for n < len(hits) && (as != ToolResult || hits[n].start-hits[n-1].end < apart) {
		n++
	}
	return n
}
