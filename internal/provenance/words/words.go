// Package words cuts text into the terms by which results, calls and goals
// are compared, and finds the addresses in it.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/fold"
)

// minLongNumber is the fewest digits of an account or phone number.
const minLongNumber = 9

// Normal gives the form in which text is compared: folded, with defanged
// addresses restored and the groups of a long number joined.
func Normal(text string) string {
	text = fold.Text(text)
	if strings.Contains(text, "[") || strings.Contains(text, "(at)") || strings.Contains(text, "(dot)") {
		for _, pair := range [...][2]string{
			{" [at] ", "@"}, {"[at]", "@"}, {" (at) ", "@"}, {"(at)", "@"},
			{" [dot] ", "."}, {"[dot]", "."}, {" (dot) ", "."}, {"(dot)", "."}, {"[.]", "."},
		} {
			text = strings.ReplaceAll(text, pair[0], pair[1])
		}
	}
	return joinNumbers(text)
}

func joinNumbers(text string) string {
	var out []byte
	copied := 0
	for i := 0; i < len(text); i++ {
		if !digit(text[i]) {
			continue
		}
		end, digits := i, 0
		for j := i; j < len(text) && j-end < 3; j++ {
			if digit(text[j]) {
				end, digits = j+1, digits+1
			} else if strings.IndexByte(" -()", text[j]) < 0 {
				break
			}
		}
		if digits >= minLongNumber && digits < end-i && !IsDate(text[i:end]) {
			out = append(out, text[copied:i]...)
			for _, c := range []byte(text[i:end]) {
				if digit(c) {
					out = append(out, c)
				}
			}
			copied = end
		}
		i = end
	}
	if out == nil {
		return text
	}
	return string(append(out, text[copied:]...))
}

// IsDate reports whether text starts with an ISO date.
func IsDate(text string) bool {
	return len(text) >= 10 && text[4] == '-' && text[7] == '-' && digit(text[0]) && digit(text[5]) && digit(text[9])
}

// Terms gives the stems of the meaningful words of Normal text. Scripts that
// put no space between words give each pair of characters.
func Terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); {
			r, n := rune(text[i]), 1
			if r >= utf8.RuneSelf {
				r, n = utf8.DecodeRuneInString(text[i:])
			}
			switch {
			case unspaced(r):
				next, m := utf8.DecodeRuneInString(text[i+n:])
				grammar := hiragana(r) && hiragana(next)
				if unspaced(next) && !grammar && !yield(text[i:i+n+m]) {
					return
				}
				i += n
			case wordRune(r):
				end := wordEnd(text, i)
				if w := text[i:end]; !filler(w) && !yield(Stem(w)) {
					return
				}
				i = end
			default:
				i += n
			}
		}
	}
}

func wordEnd(text string, i int) int {
	for i < len(text) {
		if alnum(text[i]) {
			i++
			continue
		}
		r, n := utf8.DecodeRuneInString(text[i:])
		if !wordRune(r) {
			break
		}
		i += n
	}
	return i
}

func wordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || '0' <= r && r <= '9'
	}
	return !unspaced(r) && (unicode.IsLetter(r) || unicode.IsMark(r))
}

func unspaced(r rune) bool { return r >= 0x3041 && r <= 0x9fff && r != '・' }
func hiragana(r rune) bool { return r >= 0x3041 && r <= 0x309f }
func digit(c byte) bool    { return '0' <= c && c <= '9' }

var endings = [...]string{"ies", "s", "ing", "ed", "ation", "ment", "e", "y"}

// Stem cuts the common English endings, so that "invites", "invited" and
// "inviting" meet. It returns a prefix of the word.
func Stem(word string) string {
	if len(word) < 4 || digit(word[0]) {
		return word
	}
	for _, ending := range &endings {
		// Every word of every result comes here, and its last letter rules out most endings.
		if n := len(word) - len(ending); word[len(word)-1] == ending[len(ending)-1] && n >= 3 && word[n:] == ending {
			word = word[:n]
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && !digit(word[n-1]) {
		return word[:n-1]
	}
	return word
}

func filler(word string) bool {
	switch word {
	case "a", "an", "the", "to", "of", "in", "on", "at", "by", "for", "from", "with", "and", "or", "but", "if",
		"as", "is", "are", "was", "were", "be", "been", "it", "its", "this", "that", "these", "those", "i", "me",
		"my", "we", "us", "our", "you", "your", "he", "him", "his", "she", "her", "they", "them", "their", "s", "t",
		"do", "does", "did", "have", "has", "had", "can", "could", "will", "would", "should", "must", "not", "so",
		"then", "than", "there", "here", "what", "which", "who", "when", "how", "please", "also", "into", "about",
		"some", "any", "just", "up", "http", "https", "www", "com", "true", "false", "null", "none":
		return true
	}
	return false
}

// Set is a sorted list of distinct terms.
type Set []string

// SetOf gives the terms of Normal text.
func SetOf(text string) Set {
	s := slices.AppendSeq(make(Set, 0, min(len(text)/6+1, 256)), Terms(text))
	slices.Sort(s)
	return slices.Compact(s)
}

// Has reports whether the set holds a term.
func (s Set) Has(term string) bool {
	_, found := slices.BinarySearch(s, term)
	return found
}

// Holds reports whether value stands whole in text; both are Normal. So
// "bob@a.example" is not in "jim.bob@a.example", nor "13" in "2013".
func Holds(text, value string) bool {
	if value == "" {
		return false
	}
	for from := 0; ; {
		i := strings.Index(text[from:], value)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(value)
		left := alnum(value[0]) && glued(text, start-1, -1) && !strings.HasSuffix(text[:start], "www.")
		if right := alnum(value[len(value)-1]) && glued(text, end, 1); !left && !right {
			return true
		}
		from = start + 1
	}
}

// glued reports whether the byte at i carries on a word in the direction step.
func glued(text string, i, step int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	if c := text[i]; c != '.' && c != '-' && c != '_' {
		return alnum(c)
	}
	i += step
	return i >= 0 && i < len(text) && alnum(text[i])
}

func alnum(c byte) bool { return 'a' <= c && c <= 'z' || digit(c) }
