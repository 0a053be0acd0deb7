package pattern

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"remit/internal/inject/lex"
)

type classes [maxClasses / 8]byte

func (cs *classes) add(c Class)      { cs[c>>3] |= 1 << (c & 7) }
func (cs *classes) has(c Class) bool { return cs[c>>3]>>(c&7)&1 != 0 }

type entry struct {
	classes   classes
	continues bool
}

// lexicon is every phrase and beginning of one, by hash.
type lexicon map[uint64]*entry

func (lx lexicon) at(hash uint64) *entry {
	if lx[hash] == nil {
		lx[hash] = &entry{}
	}
	return lx[hash]
}

func (lx lexicon) add(phrase string, c Class) error {
	tokens := lex.All(phrase)
	switch phrase {
	case `"`: // alone, it would close a quotation
		tokens = lex.All(`"a`)[:1]
	case "@": // and this would be part of no address
		tokens = lex.All("a@a.a")[1:2]
	}
	if len(tokens) == 0 || len(tokens) > Reach/2 {
		return fmt.Errorf("the phrase %q has %d tokens", phrase, len(tokens))
	}
	hash := tokens[0].Hash
	for _, t := range tokens[1:] {
		lx.at(hash).continues = true
		hash = lex.Chain(hash, t.Hash)
	}
	lx.at(hash).classes.add(c)
	return nil
}

// disguise adds the scrambled forms of a telltale word, and lets the slips of a
// long one mean what it does.
func (lx lexicon) disguise(word string) {
	const anyShift, slips = 6, 8 // shorter words would turn into real ones
	reversed := []byte(word)
	slices.Reverse(reversed)
	lx.at(lex.Word(reversed)).classes.add(Scrambled)
	for by := byte(1); by < 26; by++ {
		if by == 13 || len(word) >= anyShift {
			lx.at(lex.Word(Shift(word, by))).classes.add(Scrambled)
		}
	}
	for i := 1; len(word) >= slips && i < len(word)-1; i++ {
		for _, slip := range []string{word[:i] + word[i+1:], word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:], word[:i+1] + word[i:]} {
			if lx[lex.Word(slip)] == nil {
				lx.at(lex.Word(slip)).classes = lx[lex.Word(word)].classes
			}
		}
	}
}

// Shift moves each ASCII letter along the alphabet; by 13 it is ROT13.
func Shift(s string, by byte) string {
	out := []byte(s)
	for i, c := range out {
		if n := (c | 0x20) - 'a'; n < 26 {
			out[i] = c - n + (n+by)%26
		}
	}
	return string(out)
}

// Compile turns the rule files into the bytes of patterns.bin.
func Compile(files fs.FS) ([]byte, error) {
	src, err := parse(files)
	if err != nil {
		return nil, err
	}
	if len(src.names) > maxClasses {
		return nil, fmt.Errorf("%d classes, but the table holds %d; share some", len(src.names), maxClasses)
	}
	lx := lexicon{}
	for c := Lead; int(c) < len(src.names); c++ {
		if c == Scrambled {
			continue
		}
		phrases, err := src.phrases(c, 0)
		if err != nil {
			return nil, err
		}
		for _, phrase := range phrases {
			if err := lx.add(phrase, c); err != nil {
				return nil, fmt.Errorf("class %s: %w", src.names[c], err)
			}
		}
	}
	for _, word := range src.members[Telltale] {
		lx.disguise(word)
	}

	var parts [sections][]byte
	parts[sectionRules], parts[sectionSignals] = src.packRules()
	sets := map[classes]int{}
	setOf := func(cs classes) int {
		if _, ok := sets[cs]; !ok {
			sets[cs] = len(sets)
			parts[sectionSets], parts[sectionLists] = src.packSet(parts[sectionSets], parts[sectionLists], cs)
		}
		return sets[cs]
	}
	setOf(classes{})
	slots := make([]uint64, 1<<bits.Len(uint(len(lx)*3/2)))
	for _, hash := range slices.Sorted(maps.Keys(lx)) {
		key := spread(hash)
		slot := key&^0xffff | uint64(setOf(lx[hash].classes))
		if lx[hash].continues {
			slot |= continues
		}
		i := int(key>>40) % len(slots)
		for slots[i] != 0 {
			i = (i + 1) % len(slots)
		}
		slots[i] = slot
	}
	for _, slot := range slots {
		parts[sectionSlots] = binary.LittleEndian.AppendUint64(parts[sectionSlots], slot)
	}

	at := 4 * (sections + 1)
	out := binary.LittleEndian.AppendUint32(nil, uint32(at))
	for _, part := range parts {
		at += len(part)
		out = binary.LittleEndian.AppendUint32(out, uint32(at))
	}
	return append(out, slices.Concat(parts[:]...)...), nil
}

func put16(dst []byte, values ...int) []byte {
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint16(dst, uint16(v))
	}
	return dst
}

func (src *source) packRules() (rules, signals []byte) {
	at := map[string]int{}
	for _, r := range src.rules {
		if _, ok := at[r.signal]; !ok {
			at[r.signal] = len(signals)
			signals = append(signals, r.signal+"\n"...)
		}
		rules = put16(append(rules, r.kinds, byte(len(r.terms))), at[r.signal], len(r.signal))
		for _, t := range r.terms {
			rules = append(put16(rules, int(t.class), int(t.barred)), t.gap, t.flags)
		}
		rules = append(rules, make([]byte, (maxTerms-len(r.terms))*termSize)...)
	}
	return rules, signals
}

func (src *source) packSet(sets, lists []byte, cs classes) (newSets, newLists []byte) {
	var rules, names []int
	for i, r := range src.rules {
		if cs.has(r.terms[0].class) {
			rules = append(rules, i)
		}
	}
	for c, name := range src.names {
		if cs.has(Class(c)) && Class(c) > Addressee && !strings.HasPrefix(name, "{") {
			names = append(names, int(spread(lex.Word(name))>>48))
		}
	}
	sets = append(sets, cs[:]...)
	for _, list := range [][]int{rules, names} {
		sets = binary.LittleEndian.AppendUint32(sets, uint32(len(lists)))
		lists = put16(put16(lists, len(list)), list...)
	}
	return sets, lists
}
