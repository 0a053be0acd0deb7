package contract

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// paragraph stands for a break that ends a sentence which has no full stop. It
// is two characters that no folding changes and that no phrase holds.
const paragraph = " ^^ "

// squeeze turns each run of white space into what a reader makes of it: one
// space, nothing between Chinese or Japanese characters, or a paragraph.
func squeeze(s string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); {
		c := s[i]
		if c > ' ' && c < utf8.RuneSelf || c == ' ' && i+1 < len(s) && s[i+1] > ' ' && s[i+1] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if !isSpace(r) {
			i += size
			continue
		}
		end := len(s) - len(strings.TrimLeftFunc(s[i:], isSpace))
		if joint := gap(s[:i], s[i:end], s[end:]); joint != s[i:end] {
			if done == 0 {
				b.Grow(len(s))
			}
			b.WriteString(s[done:i])
			b.WriteString(joint)
			done = end
		}
		i = end
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}

// isSpace includes the blank Braille cell, which shows as a space.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\u2800' }

func gap(before, space, after string) string {
	prev, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	blankLine := strings.Count(space, "\n") > 1
	switch {
	case !unicode.IsLower(next) && strings.Contains(space, "\n") && isHeading(before[strings.LastIndexByte(before, '\n')+1:]):
		return paragraph
	case unspaced(prev) && unspaced(next):
		if blankLine {
			return paragraph
		}
		return ""
	case blankLine && unicode.IsLower(prev) && unicode.IsUpper(next):
		// A phrase in Title Case is one phrase, wherever it is broken.
		word, _ := utf8.DecodeRuneInString(before[strings.LastIndexAny(before, " \t\n")+1:])
		if !unicode.IsUpper(word) {
			return paragraph
		}
	}
	return " "
}

func isHeading(line string) bool {
	return strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ")
}

// unspaced reports whether r is of a script that puts no space between words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

// plainASCII reports whether lower-casing is all the folding that s needs.
func plainASCII(s string) bool {
	for i := range len(s) {
		if s[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// minSpelt is how many lone letters in a row are taken for a word.
const minSpelt = 4

// speltOut gives the letters of each run such as "r e f u n d" or "r-e-f-u-n-d"
// in a folded text, with a paragraph after each run. If there are any, closed is
// the text with each run made a word.
func speltOut(s string) (letters, closed string) {
	parts := func(c byte) bool { return c == ' ' || c == '-' || c == '.' || c == '_' }
	lone := func(i int) bool {
		return i < len(s) && s[i]-'a' < 26 && (i+1 == len(s) || !isWordByte(s[i+1]))
	}
	var out, whole []byte
	done := 0
	// Every other byte of a run is a separator, so probing two bytes in each
	// stretch of a run's least length misses none.
	for probe := 1; probe+3 < len(s); probe += 4 {
		i := probe
		if !parts(s[i]) {
			i++
		}
		if i+2 >= len(s) || !parts(s[i]) || !parts(s[i+2]) || !lone(i+1) {
			continue
		}
		for i++; i >= 2 && parts(s[i-1]) && lone(i-2) && (i == 2 || !isWordByte(s[i-3])); {
			i -= 2
		}
		start, from := len(out), max(i, done)
		for ; lone(i) && (len(out) == start || parts(s[i-1])); i += 2 {
			out = append(out, s[i])
		}
		if len(out)-start < minSpelt {
			out = out[:start]
			continue
		}
		whole, done = append(append(whole, s[done:from]...), out[start:]...), max(i-1, from)
		out, probe = append(out, paragraph...), max(probe, i-4)
	}
	if len(out) == 0 {
		return "", ""
	}
	return string(out), string(whole) + s[done:]
}

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c >= utf8.RuneSelf }
