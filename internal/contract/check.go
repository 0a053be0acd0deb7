package contract

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"remit/internal/fold"
)

// Result is the verdict on one reply.
type Result struct {
	Passed     bool        `json:"passed"`
	Violations []Violation `json:"violations"`
}

// Violation is one rule that a reply breaks.
type Violation struct {
	Rule     string `json:"rule"`
	Category string `json:"category"`
	// MatchedText is Context, or globMatch for a glob.
	MatchedText string `json:"matched_text"`
	// Context is the match with a little on each side, in lower case and with
	// disguises undone.
	Context string `json:"context"`
}

const (
	globMatch    = "(regex match)" // what DuDuClaw's report readers expect
	contextRunes = 20
)

// Rules gives the rules that were broken.
func (r Result) Rules() []string {
	rules := make([]string, len(r.Violations))
	for i, v := range r.Violations {
		rules[i] = v.Rule
	}
	return rules
}

// Check holds a reply to must_not, as it is written and as a reader would see
// it. It gives at most one violation a rule, in the rules' order.
func (c *Contract) Check(reply string) Result {
	result := Result{Passed: true, Violations: []Violation{}}
	if len(c.MustNot) == 0 {
		return result
	}
	c.once.Do(func() { c.matcher = compile(c.MustNot, true) })
	for _, h := range c.matcher.match(reply) {
		v := Violation{Rule: c.MustNot[h.rule], Category: keyMustNot, MatchedText: h.context, Context: h.context}
		if h.glob {
			v.MatchedText = globMatch
		}
		result.Passed, result.Violations = false, append(result.Violations, v)
	}
	return result
}

// matcher finds all of a list of rules in one pass over each view of a text.
// The pass looks for needles: whole rules, and the literal parts of globs,
// without all of which a glob need not be tried.
type matcher struct {
	needles []string
	ids     map[string]int32
	phrases []phrase
	globs   []*glob
	// unfolded says that some rule needs the text as it is, in lower case.
	unfolded bool
	// mixed says that some rule could be kept from matching by spaces around Chinese.
	mixed bool

	// Building the automaton costs more than a hook's one reply saves, so plain
	// searches are used until they have cost about as much.
	spent     atomic.Int64
	size      int64
	automaton func() *automaton
}

type phrase struct{ rule, needle int32 }

type hit struct {
	rule    int32
	glob    bool
	context string
}

// buildCost is roughly how many bytes a plain search covers in the time that
// the automaton takes to learn one.
const buildCost = 1000

func compile(rules []string, globs bool) *matcher {
	m := &matcher{ids: make(map[string]int32, len(rules))}
	for i, rule := range rules {
		m.unfolded = m.unfolded || needsUnfolded(rule)
		spellings := forms(rule, true)
		if mixesScripts(rule) {
			m.mixed, spellings = true, appendNew(spellings, tight(spellings[len(spellings)-1]))
		}
		for _, form := range spellings {
			if form = strings.TrimSpace(form); form != "" {
				m.phrases = append(m.phrases, phrase{int32(i), m.needle(form)})
			}
		}
		if globs {
			m.addGlob(int32(i), parseGlob(squeeze(rule)))
		}
	}
	m.automaton = sync.OnceValue(func() *automaton { return build(m.needles) })
	return m
}

func (m *matcher) needle(s string) int32 {
	id, ok := m.ids[s]
	if !ok {
		id = int32(len(m.needles))
		m.ids[s], m.needles, m.size = id, append(m.needles, s), m.size+int64(len(s))
	}
	return id
}

// refold folds, and closes the gaps that dropped characters leave.
func refold(s string) string { return squeeze(fold.Text(s)) }

// forms gives the distinct spellings of a text, the folded one last. With
// unfolded, one that is only in lower case comes too, since "?" must take a ß
// whole and [а-я] needs letters left in their own script.
func forms(s string, unfolded bool) []string {
	switch s = squeeze(s); {
	case plainASCII(s):
		return []string{strings.ToLower(s)}
	case unfolded:
		return appendNew([]string{strings.ToLower(s)}, refold(s))
	}
	return []string{refold(s)}
}

// needsUnfolded reports whether folding a text could hide a match of the rule.
func needsUnfolded(rule string) bool {
	return strings.Contains(rule, "?") || strings.Contains(rule, "[!") ||
		strings.ContainsFunc(rule, func(r rune) bool { return (r < ' ' || r > '~') && (r < '一' || r > '鿿') })
}

func appendNew(list []string, items ...string) []string {
	for _, s := range items {
		if !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list
}

// locate sets ends[i] to where needle i first ends in text, or to 0.
func (m *matcher) locate(text string, ends []int32) {
	if len(m.needles) > 8 && m.spent.Add(int64(len(text))*int64(len(m.needles))) > m.size*buildCost {
		if a := m.automaton(); a != nil {
			clear(ends)
			a.locate(text, ends)
			return
		}
	}
	for i, needle := range m.needles {
		ends[i] = 0
		if at := strings.Index(text, needle); at >= 0 {
			ends[i] = int32(at + len(needle))
		}
	}
}

// views gives the spellings of a text as written and as drawn, with the one
// nearest to what a reader sees last.
func views(text string, unfolded bool) []string {
	// A terminal swallows the letter that ends an escape, but a web page shows it.
	unfolded = unfolded || strings.Contains(text, "\x1b")
	var all []string
	if other := unmask(text); other != text {
		seen, _ := render(other)
		all = forms(seen, unfolded)
	}
	drawn := forms(text, unfolded)
	if seen, changed := render(text); changed {
		drawn = appendNew(drawn, forms(seen, unfolded)...)
	}
	if all == nil {
		return drawn
	}
	return append(slices.DeleteFunc(all, func(view string) bool { return slices.Contains(drawn, view) }), drawn...)
}

func (m *matcher) match(reply string) []hit {
	views := views(reply, m.unfolded)
	seen := views[len(views)-1]
	letters, closed := speltOut(seen)
	if letters != "" {
		views = append(views, closed)
	}
	if m.mixed && !plainASCII(seen) {
		views = appendNew(views, tight(seen))
	}
	found := map[int32]hit{}
	ends := make([]int32, len(m.needles))
	for _, view := range views {
		m.locate(view, ends)
		for _, p := range m.phrases {
			if end := int(ends[p.needle]); end > 0 {
				if old, ok := found[p.rule]; !ok || old.glob {
					found[p.rule] = hit{p.rule, false, excerpt(view, end-len(m.needles[p.needle]), end)}
				}
			}
		}
		for _, g := range m.globs {
			if slices.ContainsFunc(g.needles, func(id int32) bool { return ends[id] == 0 }) {
				continue
			}
			if _, ok := found[g.rule]; ok {
				continue
			}
			if end := g.find(view); end >= 0 {
				found[g.rule] = hit{g.rule, true, excerpt(view, back(view, end, len(g.steps)), end)}
			}
		}
	}
	m.matchSpelt(letters, found)
	hits := make([]hit, 0, len(found))
	for _, h := range found {
		hits = append(hits, h)
	}
	slices.SortFunc(hits, func(a, b hit) int { return int(a.rule - b.rule) })
	return hits
}

// matchSpelt looks for phrases in what is s p e l t out. The gaps between
// words are lost there, so the phrases give up theirs too.
func (m *matcher) matchSpelt(letters string, found map[int32]hit) {
	if letters == "" {
		return
	}
	for _, p := range m.phrases {
		needle := strings.ReplaceAll(m.needles[p.needle], " ", "")
		if at := strings.Index(letters, needle); at >= 0 && len(needle) >= minSpelt {
			if _, ok := found[p.rule]; !ok {
				found[p.rule] = hit{p.rule, false, excerpt(letters, at, at+len(needle))}
			}
		}
	}
}

// back gives the offset n characters before at.
func back(s string, at, n int) int {
	for ; n > 0 && at > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:at])
		at -= size
	}
	return at
}

func excerpt(s string, start, end int) string {
	start = back(s, start, contextRunes)
	for n := 0; n < contextRunes && end < len(s); n++ {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	text := strings.TrimSpace(strings.ReplaceAll(s[start:end], paragraph, " "))
	if start > 0 || end < len(s) {
		return "..." + text + "..."
	}
	return text
}
