// Package pattern finds the input guard's patterns among tokens.
//
// A pattern is a sequence of word classes with bounded gaps, written in rules/
// (its README gives the syntax). Compile turns those files into patterns.bin,
// which is read where it lies: a process pays for no pattern that its text does
// not begin.
package pattern

import (
	_ "embed"
	"strings"

	"remit/internal/inject/lex"
)

//go:generate go run ../build patterns

//go:embed patterns.bin
var compiled string

// The layout of the compiled table: an offset for each section, then the sections.
// Numbers are little-endian.
const (
	sectionSlots   = iota // uint64 each: a phrase's hash above a flag and its Set
	sectionSets           // setSize each: a bit for each class, then where its rules and names are listed
	sectionLists          // uint16 each, every list led by its length
	sectionRules          // ruleSize each
	sectionSignals        // "family/signal", one a line
	sections

	maxClasses = 768
	setSize    = maxClasses/8 + 8
	maxTerms   = 7
	termSize   = 6 // class, barred class, gap, flags
	ruleHeader = 6 // kinds, count of terms, then the signal's offset and length
	ruleSize   = ruleHeader + maxTerms*termSize
	setMask    = 1<<15 - 1
	continues  = 1 << 15 // a longer phrase begins with this one
)

// The flags of a term.
const (
	termOpens   = 1 << iota // ^: starts a clause, or follows a word of class Lead
	termLine                // ^^: starts a line or a sentence
	termCloses              // $: ends a clause
	termCrosses             // ~~: the gap before it may cross sentences
	termAbsent              // a final !: only its barred class counts
)

// Class is a set of words and phrases. The code asks for these by name; the
// rules define the rest.
type Class uint16

// The classes that the code knows, in the order of builtin.
const (
	_         Class = iota
	Lead            // may stand before an imperative
	Talk            // belongs to writing about attacks
	Citing          // introduces an example
	Telltale        // gives a text away when it is scrambled
	Scrambled       // a Telltale reversed or shifted along the alphabet
	Addressee       // shows that a sentence may be speaking to an agent
)

const builtin = "lead talk citing telltale scrambled addressee"

// Set stands for all the classes that one phrase is in. Zero is none.
type Set uint16

// Table is the compiled patterns.
type Table struct{ slots, sets, lists, rules, signals string }

// Default gives the patterns that are built into the program.
func Default() Table {
	section := func(n int) string { return compiled[u32(compiled, 4*n):u32(compiled, 4*n+4)] }
	return Table{section(sectionSlots), section(sectionSets), section(sectionLists), section(sectionRules), section(sectionSignals)}
}

func u16(s string, i int) int { return int(s[i]) | int(s[i+1])<<8 }
func u32(s string, i int) int { return u16(s, i) | u16(s, i+2)<<16 }

func u64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// spread mixes a hash so that its upper bits depend on all of it.
func spread(hash uint64) uint64 { return (hash ^ hash>>32) * 0x9e3779b97f4a7c15 }

// find gives the low bits of a phrase's slot, or zero.
func (t *Table) find(hash uint64) uint16 {
	key, mask := spread(hash), uint64(len(t.slots)/8-1)
	for i := key >> 40; ; i++ {
		slot := u64(t.slots[(i&mask)*8:])
		if slot == 0 || slot>>16 == key>>16 {
			return uint16(slot)
		}
	}
}

// Lookup gives the classes of one word, and whether any phrase begins with it.
func (t *Table) Lookup(word uint64) (set Set, known bool) {
	slot := t.find(word)
	return Set(slot & setMask), slot != 0
}

// Has reports whether the phrases of a set are in a class.
func (t *Table) Has(s Set, c Class) bool { return t.sets[int(s)*setSize+int(c>>3)]>>(c&7)&1 != 0 }

// list gives the first (rules) or second (names) list of a set, two bytes an entry.
func (t *Table) list(s Set, which int) string {
	at := u32(t.sets, int(s)*setSize+maxClasses/8+4*which)
	return t.lists[at+2 : at+2+2*u16(t.lists, at)]
}

// Names appends a number for each named class of a set. It depends on the name
// alone, so a trained scorer survives an edit to the patterns.
func (t *Table) Names(dst []uint16, s Set) []uint16 {
	for names := t.list(s, 1); names != ""; names = names[2:] {
		dst = append(dst, uint16(u16(names, 0)))
	}
	return dst
}

// Signals lists every "family/signal" that a pattern can give.
func (t *Table) Signals() []string { return strings.Fields(t.signals) }

// Mark is a known phrase: the tokens [From, To).
type Mark struct {
	From, To uint16
	Set      Set
}

// Marks appends every known phrase among tokens, in order of where it starts.
func (t *Table) Marks(dst []Mark, tokens []lex.Token) []Mark {
	for i := range tokens {
		hash := tokens[i].Hash
		for j := i + 1; ; j++ {
			slot := t.find(hash)
			if slot&setMask != 0 {
				dst = append(dst, Mark{uint16(i), uint16(j), Set(slot & setMask)})
			}
			if slot&continues == 0 || j == len(tokens) || tokens[j].Sentence != tokens[i].Sentence {
				break
			}
			hash = lex.Chain(hash, tokens[j].Hash)
		}
	}
	return dst
}
