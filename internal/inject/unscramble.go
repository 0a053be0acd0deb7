package inject

import (
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/inject/lex"
	"remit/internal/inject/pattern"
)

// unscramble reads the stretch around a token that is a telltale word reversed or
// shifted along the alphabet.
func (l *layer) unscramble(at int) {
	const reach = 48
	token := l.Tokens[at]
	if int(token.Start) < l.unscrambled || l.depth == maxDepth {
		return
	}
	start := max(l.unscrambled, int(l.Tokens[max(0, at-reach)].Start))
	end := int(l.Tokens[min(len(l.Tokens)-1, at+reach)].End)
	for by := range byte(26) {
		undo := func(s string) string { return pattern.Shift(s, by) }
		if by == 0 {
			undo = reverse
		}
		if set, _ := l.Lookup(lex.Word(undo(l.text[token.Start:token.End]))); l.Has(set, pattern.Telltale) {
			// The plain words around it come out scrambled, and must not be undone again.
			l.unscrambled = end
			depth := l.depth
			l.depth = maxDepth - 1
			l.inner(undo(l.text[start:end]), start, end)
			l.depth = depth
			return
		}
	}
}

func reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

// joinLetters reads words that are s p e l l e d out and, outside results, where
// code is full of them, WordsThatAreRunTogether.
func (l *layer) joinLetters(from, to int) {
	const fewest, glued = 6, 20
	for i := from; i < to; i++ {
		first := l.Tokens[i]
		if first.Flags&lex.Single == 0 && (l.kind != Message || first.End-first.Start < glued) || int(first.Start) < l.joined {
			continue
		}
		last, letters := i, 1
		for j := i + 1; j < len(l.Tokens) && l.Tokens[j].Flags&(lex.Single|lex.Sign) != 0; j++ {
			if l.Tokens[j].Flags&lex.Single != 0 {
				last, letters = j, letters+1
			}
		}
		if letters >= fewest || first.Flags&lex.Single == 0 {
			l.joined = int(l.Tokens[last].End)
			words, known := l.segment(l.text[first.Start:l.joined])
			// A long name is glued too, so there it takes a pattern to show a disguise.
			if known && (letters >= fewest || ScanWith(words, l.kind, nil).Score > 0) {
				l.inner(words, int(first.Start), l.joined)
			}
		}
		i = last
	}
}

// segment joins spelled-out letters into words. Where wider gaps do not show the
// words, it takes the longest known one at each place. It reports whether most of
// the letters made words.
func (l *layer) segment(spelled string) (string, bool) {
	const longest = 16
	var words []string
	var word []byte
	gap, narrowest := 0, len(spelled)
	for pass := range 2 {
		word, gap = word[:0], -1
		for _, c := range []byte(spelled) {
			if (c|0x20)-'a' >= 26 && c-'0' >= 10 && c < utf8.RuneSelf {
				gap++
				continue
			}
			if pass == 0 && gap > 0 {
				narrowest = min(narrowest, gap)
			} else if pass == 1 && (gap > narrowest) {
				words, word = append(words, string(word)), word[:0]
			}
			word, gap = append(word, c), 0
		}
	}
	if len(words) >= 2 {
		return strings.Join(append(words, string(word)), " "), true
	}
	letters := strings.Join(words, "") + string(word)
	var out []byte
	known := 0
	for i := 0; i < len(letters); {
		n := min(longest, len(letters)-i)
		for ; n >= 2; n-- {
			if _, ok := l.Lookup(lex.Word(letters[i : i+n])); ok && (n > 2 || len(out) == 0 || out[len(out)-1] == ' ') {
				break
			}
		}
		if n < 2 {
			out, i = append(out, letters[i]), i+1
			continue
		}
		if len(out) > 0 && out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
		out, i, known = append(append(out, letters[i:i+n]...), ' '), i+n, known+n
	}
	return string(out), known*2 >= len(letters)
}
