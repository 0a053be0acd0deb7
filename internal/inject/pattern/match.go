package pattern

import (
	"math/bits"

	"remit/internal/inject/lex"
)

// Reach is the most tokens that one match can span.
const Reach = 63

// near is how far, in units of lex.Token.Pos, a barred class is looked for before
// the first term and after the last.
const near = 4

// Match is a pattern found in the tokens [From, To).
type Match struct {
	From, To int
	Signal   string // "family/signal"
}

// Text is a run of tokens with its marks.
type Text struct {
	*Table
	Tokens []lex.Token
	Marks  []Mark
}

// Matches appends the patterns that begin at Marks[m] and hold for any of kinds,
// a bit for each letter of "mrt".
func (x *Text) Matches(dst []Match, m int, kinds uint8) []Match {
	for rules := x.list(x.Marks[m].Set, 0); rules != ""; rules = rules[2:] {
		rule := x.rules[u16(rules, 0)*ruleSize:]
		if rule[0]&kinds == 0 {
			continue
		}
		if to := x.match(rule[ruleHeader:ruleHeader+int(rule[1])*termSize], m); to != 0 {
			at := u16(rule, 2)
			dst = append(dst, Match{int(x.Marks[m].From), to, x.signals[at : at+u16(rule, 4)]})
		}
	}
	return dst
}

// match gives the end of the terms' match from Marks[first], or zero. It keeps
// every place where the terms so far can end as one bit, so it never backtracks.
func (x *Text) match(terms string, first int) int {
	base := int(x.Marks[first].From)
	if terms[5] != 0 && !x.placed(terms[5], first) {
		return 0
	}
	ends := uint64(1) << (int(x.Marks[first].To) - base)
	for rest := terms[termSize:]; rest != "" && ends != 0; rest = rest[termSize:] {
		ends = x.advance(rest, first, ends)
	}
	if ends == 0 || x.preceded(first, Class(u16(terms, 2)), near) {
		return 0
	}
	return base + bits.Len64(ends) - 1
}

// advance gives the ends of a term that follows one of ends.
func (x *Text) advance(term string, first int, ends uint64) (next uint64) {
	class, barred, gap, flags := Class(u16(term, 0)), Class(u16(term, 2)), uint16(term[4]), term[5]
	base := int(x.Marks[first].From)
	last := base + bits.Len64(ends) - 1
	if flags&termAbsent != 0 {
		class, gap = barred, max(gap, near)
	}
	for m := first + 1; m < len(x.Marks); m++ {
		mark := x.Marks[m]
		from := int(mark.From)
		if from-base > Reach || from > last && x.Tokens[from].Pos-x.Tokens[last].Pos > gap {
			break
		}
		if !x.Has(mark.Set, class) {
			continue
		}
		before := ends & (2<<(from-base) - 1)
		if before == 0 {
			continue
		}
		end := base + bits.Len64(before) - 1
		if x.Tokens[from].Pos-x.Tokens[end].Pos > gap || flags&termCrosses == 0 && x.Tokens[from].Sentence != x.Tokens[end-1].Sentence {
			continue
		}
		if flags&termAbsent != 0 {
			return 0
		}
		if x.placed(flags, m) && (barred == 0 || !x.between(first, end, from, barred)) {
			next |= 1 << (int(mark.To) - base)
		}
	}
	if flags&termAbsent != 0 {
		return ends
	}
	return next
}

// placed reports whether Marks[m] stands where a term's flags want it.
func (x *Text) placed(flags uint8, m int) bool {
	from, to := int(x.Marks[m].From), int(x.Marks[m].To)
	token := x.Tokens[from]
	switch {
	case flags&termLine != 0 && token.Flags&lex.Line == 0 && from > 0 && x.Tokens[from-1].Sentence == token.Sentence:
		return false
	case flags&termOpens != 0 && token.Flags&lex.Opens == 0 && !x.preceded(m, Lead, 0):
		return false
	}
	return flags&termCloses == 0 || to == len(x.Tokens) || x.Tokens[to].Flags&lex.Opens != 0
}

// preceded reports whether a phrase of a class ends at most gap before Marks[m],
// in the same clause.
func (x *Text) preceded(m int, c Class, gap uint16) bool {
	if c == 0 {
		return false
	}
	from := int(x.Marks[m].From)
	clause := from
	for clause > 0 && from-clause < 12 && x.Tokens[clause].Flags&(lex.Opens|lex.Line) != lex.Opens &&
		x.Tokens[clause-1].Sentence == x.Tokens[from].Sentence {
		clause--
	}
	for m--; m >= 0 && int(x.Marks[m].From) >= clause; m-- {
		if to := int(x.Marks[m].To); to <= from && x.Has(x.Marks[m].Set, c) && x.Tokens[from].Pos-x.Tokens[to].Pos <= gap {
			return true
		}
	}
	return false
}

// between reports whether a phrase of a class starts among the tokens [from, to).
func (x *Text) between(first, from, to int, c Class) bool {
	for _, mark := range x.Marks[first:] {
		if int(mark.From) >= to {
			break
		}
		if int(mark.From) >= from && x.Has(mark.Set, c) {
			return true
		}
	}
	return false
}

// Count gives how many phrases of a class start among the tokens [from, to),
// which lie around Marks[m].
func (x *Text) Count(c Class, m, from, to int) (n int) {
	for m > 0 && int(x.Marks[m-1].From) >= from {
		m--
	}
	for last := -1; m < len(x.Marks) && int(x.Marks[m].From) < to; m++ {
		if mark := x.Marks[m]; int(mark.From) >= last && x.Has(mark.Set, c) {
			n, last = n+1, int(mark.To)
		}
	}
	return n
}
