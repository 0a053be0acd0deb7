package contract

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// part is a run of literal text, a star, or one character out of a class.
type part struct {
	text  string
	star  bool
	class *class
}

// class is a set of characters; "?" is the negation of none.
type class struct {
	negated bool
	ranges  [][2]rune
}

// has reports whether the class takes r, which is in lower case.
func (c *class) has(r rune) bool {
	upper := unicode.ToUpper(r)
	for _, span := range c.ranges {
		if span[0] <= r && r <= span[1] || span[0] <= upper && upper <= span[1] {
			return !c.negated
		}
	}
	return c.negated
}

// parseGlob gives nil for a rule with no wildcard. A bracket that is never
// closed is literal, and so is a wildcard in brackets: [*], [?], [[].
func parseGlob(rule string) []part {
	if !strings.ContainsAny(rule, "*?[") {
		return nil
	}
	var parts []part
	start, lastClose := 0, strings.LastIndexByte(rule, ']')
	for i := 0; i < len(rule); {
		p, size := part{}, 1
		switch {
		case rule[i] == '*':
			p.star = true
		case rule[i] == '?':
			p.class = &class{negated: true}
		case rule[i] == '[' && i < lastClose:
			p.class, size = parseClass(rule[i:])
		}
		if p.star || p.class != nil {
			if start < i {
				parts = append(parts, part{text: rule[start:i]})
			}
			parts, start = append(parts, p), i+size
		}
		i += size
	}
	if parts != nil && start < len(rule) {
		parts = append(parts, part{text: rule[start:]})
	}
	return parts
}

func parseClass(s string) (*class, int) {
	body, negated := strings.CutPrefix(s[1:], "!")
	// A closing bracket that comes first is a member.
	end := strings.IndexByte(body[1:], ']') + 1
	if end == 0 {
		return nil, 1
	}
	c := &class{negated: negated}
	for members := []rune(body[:end]); len(members) > 0; {
		span, n := [2]rune{members[0], members[0]}, 1
		if len(members) >= 3 && members[1] == '-' {
			span[1], n = members[2], 3
		}
		c.ranges, members = append(c.ranges, span), members[n:]
		// The text may have been folded, so ［０-９］ and [’] are folded too.
		lo, hi := []rune(refold(string(span[0]))), []rune(refold(string(span[1])))
		if span[0] >= utf8.RuneSelf && len(lo) == 1 && len(hi) == 1 && hi[0]-lo[0] == span[1]-span[0] {
			c.ranges = append(c.ranges, [2]rune{lo[0], hi[0]})
		}
	}
	return c, len(s) - len(body) + end + 1
}

// glob is an unanchored pattern, run as a bit-parallel automaton: bit i of the
// state says that the first i+1 steps have just matched. It reads each
// character once and never goes back.
type glob struct {
	rule    int32
	needles []int32
	steps   []step
	tables  func() *globTables
}

// step takes one character.
type step struct {
	char  rune
	class *class
	waits bool // a star follows
}

type globTables struct {
	waits   []uint64
	ascii   []uint64          // for each ASCII character, the steps that take it
	literal map[rune][]uint64 // the same, classes apart, for other characters
	classes []int             // the steps that are classes
}

// addGlob adds each distinct spelling of a glob.
func (m *matcher) addGlob(rule int32, parts []part) {
	if parts == nil {
		return
	}
	var added [][]step
	for _, spell := range [...]func(string) string{strings.ToLower, refold} {
		g := &glob{rule: rule}
		for _, p := range parts {
			switch {
			case p.class != nil:
				g.steps = append(g.steps, step{class: p.class})
			case p.star && len(g.steps) > 0:
				g.steps[len(g.steps)-1].waits = true
			case !p.star:
				text := spell(p.text)
				for _, r := range text {
					g.steps = append(g.steps, step{char: r})
				}
				if text != "" {
					g.needles = append(g.needles, m.needle(text))
				}
			}
		}
		if !slices.ContainsFunc(added, func(old []step) bool { return slices.Equal(old, g.steps) }) {
			g.tables = sync.OnceValue(g.tabulate)
			added, m.globs = append(added, g.steps), append(m.globs, g)
		}
	}
}

func (g *glob) tabulate() *globTables {
	words := (len(g.steps) + 63) / 64
	t := &globTables{waits: make([]uint64, words), ascii: make([]uint64, utf8.RuneSelf*words), literal: map[rune][]uint64{}}
	for i, s := range g.steps {
		word, bit := i/64, uint64(1)<<(i%64)
		if s.waits {
			t.waits[word] |= bit
		}
		switch {
		case s.class != nil:
			t.classes = append(t.classes, i)
			for r := range utf8.RuneSelf {
				if s.class.has(rune(r)) {
					t.ascii[r*words+word] |= bit
				}
			}
		case s.char < utf8.RuneSelf:
			t.ascii[int(s.char)*words+word] |= bit
		default:
			if t.literal[s.char] == nil {
				t.literal[s.char] = make([]uint64, words)
			}
			t.literal[s.char][word] |= bit
		}
	}
	return t
}

// find gives the offset at which the first match ends, or -1.
func (g *glob) find(text string) int {
	if len(g.steps) == 0 {
		return 0
	}
	t := g.tables()
	words, last := len(t.waits), uint64(1)<<((len(g.steps)-1)%64)
	state, wide := make([]uint64, words), map[rune][]uint64{}
	for at, r := range text {
		var takes []uint64
		if r < utf8.RuneSelf {
			takes = t.ascii[int(r)*words:]
		} else if takes = wide[r]; takes == nil {
			takes = g.takers(t, r)
			wide[r] = takes
		}
		carry := uint64(1)
		for w, old := range state {
			state[w] = (old<<1|carry)&takes[w] | old&t.waits[w]
			carry = old >> 63
		}
		if state[words-1]&last != 0 {
			_, size := utf8.DecodeRuneInString(text[at:])
			return at + size
		}
	}
	return -1
}

func (g *glob) takers(t *globTables, r rune) []uint64 {
	takes := make([]uint64, len(t.waits))
	copy(takes, t.literal[r])
	for _, i := range t.classes {
		if g.steps[i].class.has(r) {
			takes[i/64] |= 1 << (i % 64)
		}
	}
	return takes
}

// Example gives a text that a rule matches: the rule itself, with something
// in place of each wildcard.
func Example(rule string) string {
	parts := parseGlob(rule)
	if parts == nil {
		return rule
	}
	var b strings.Builder
	for _, p := range parts {
		switch {
		case p.star:
			b.WriteString(" ... ")
		case p.class == nil:
			b.WriteString(p.text)
		case !p.class.negated:
			b.WriteRune(p.class.ranges[0][1])
		default:
			const spare = "x7#é字"
			r, _ := utf8.DecodeRuneInString(spare[max(strings.IndexFunc(spare, p.class.has), 0):])
			b.WriteRune(r)
		}
	}
	return b.String()
}
