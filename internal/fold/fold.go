// Package fold reduces text to what a reader sees, so that two spellings that
// look the same compare equal. It undoes case, width and other compatibility
// forms, invisible characters, terminal escapes and look-alike letters. It never
// joins words, reads digits as letters or strips an accent or voicing mark that
// makes a different letter.
package fold

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxMarks bounds the marks normalised with one letter, which keeps time linear.
const maxMarks = 8

// Text folds s. Every kind of space becomes ' ' and every kind of line break
// '\n' (CRLF gives one), but runs of them are kept. The result is valid UTF-8.
func Text(s string) string {
	for i := range len(s) {
		if c := s[i]; c >= 0x7f || c < ' ' && c != '\n' {
			return string(Append(make([]byte, 0, len(s)), s))
		}
	}
	return strings.ToLower(s)
}

// Append appends the folded form of s to dst.
func Append(dst []byte, s string) []byte {
	for i := 0; i < len(s); {
		if c := s[i]; c-' ' < 0x7f-' ' && (i+1 == len(s) || s[i+1] < utf8.RuneSelf) {
			if c-'A' < 26 {
				c |= 0x20
			}
			dst = append(dst, c)
			i++
			continue
		}
		dst, i = Step(dst, s, i)
	}
	return dst
}

// Step folds the one character at s[i], with its marks, onto dst, and says where
// the next begins. It appends nothing for what cannot be seen. Callers that need
// offsets into s loop over it.
func Step(dst []byte, s string, i int) (out []byte, next int) {
	r, size := utf8.DecodeRuneInString(s[i:])
	end := i + size
	switch {
	case r == 0x1b:
		return dst, EscapeEnd(s, i)
	case r == '\r' && end < len(s) && s[end] == '\n':
		return append(dst, '\n'), end + 1
	case r == '\n' || r == '\r' || r == '\v' || r == '\f' || r == 0x85 || r == 0x2028 || r == 0x2029:
		return append(dst, '\n'), end
	case r == '\t' || r == 0x1680 || r == 0x2800:
		return append(dst, ' '), end
	case Invisible(r) || decoration(r):
		return dst, end
	case r >= 0x4e00 && r <= 0x9fff:
		return append(dst, s[i:end]...), end
	case r == 'ß' || r == 'ẞ':
		return append(dst, "ss"...), end
	}

	// Most text is such letters with no mark after them, and needs no normalising.
	if (r >= 0x410 && r < 0x450 || r > 0xff00 && r < 0xff5f) && (end == len(s) || s[end] < 0xcc || s[end]&^1 == 0xd0 || s[end]-0xe4 < 6) {
		if r > 0xff00 {
			return append(dst, byte(unicode.ToLower(r-0xfee0))), end
		}
		if r < 0x430 {
			return utf8.AppendRune(dst, lookAlike(r+0x20)), end
		}
		if amongLatin(r) == 0 {
			return utf8.AppendRune(dst, lookAlike(r)), end
		}
	}

	var buf [utf8.UTFMax * (maxMarks + 1)]byte
	letter := utf8.AppendRune(buf[:0], r)
	next = end
	for n := 0; n < maxMarks && next < len(s) && s[next] >= utf8.RuneSelf; n++ {
		m, size := utf8.DecodeRuneInString(s[next:])
		if !Invisible(m) {
			if norm.NFKC.PropertiesString(s[next:]).BoundaryBefore() {
				break
			}
			letter = utf8.AppendRune(letter, m)
		}
		next += size
	}
	alone := len(letter) == utf8.RuneLen(r)
	if alone {
		if c := amongLatin(r); c != 0 && (i > 0 && isLatin(s[i-1]) || next < len(s) && isLatin(s[next])) {
			return append(dst, c), next
		}
		if r < utf8.RuneSelf || lookAlike(r) != r || norm.NFKC.PropertiesString(s[i:]).Decomposition() == nil {
			return utf8.AppendRune(dst, plain(r)), next
		}
	}
	for _, r := range norm.NFKC.String(string(letter)) {
		if !decoration(r) {
			dst = utf8.AppendRune(dst, plain(r))
		}
	}
	return dst, next
}

// plain gives a letter and its capital the same form, or a rule in Greek or
// Russian would stop matching in any case.
func plain(r rune) rune {
	if r >= 0x3000 && r < 0xa000 {
		return r
	}
	return lookAlike(unaccented(unicode.ToLower(r)))
}

// unaccented drops the accents of Greek, which its capitals do not carry.
func unaccented(r rune) rune {
	const accented, bare = "άέήίόύώϊϋΐΰ", "αεηιουωιυιυ"
	if r >= 'ΐ' && r <= 'ώ' {
		if i := strings.IndexRune(accented, r); i >= 0 {
			r, _ = utf8.DecodeRuneInString(bare[i:])
		}
	}
	return r
}

func isLatin(c byte) bool { return (c|0x20)-'a' < 26 }

// decoration reports a mark that only ornaments the letter before it, such as a
// strike or an underline. It is asked of marks that composed with nothing.
func decoration(r rune) bool {
	return r >= 0x300 && r <= 0x36f || r >= 0x1ab0 && r <= 0x1aff || r >= 0x1dc0 && r <= 0x1dff ||
		r >= 0x20d0 && r <= 0x20ff || r >= 0xfe20 && r <= 0xfe2f
}

// Invisible reports whether r takes no room on a screen: a control other than
// white space, or one of Unicode's default-ignorable code points.
func Invisible(r rune) bool {
	switch {
	case r < 0xa0:
		return r < '\t' || r > '\r' && r < ' ' || r >= 0x7f && r != 0x85
	case r < 0x2000:
		return r == 0xad || r == 0x34f || r == 0x61c || r == 0x115f || r == 0x1160 ||
			r == 0x17b4 || r == 0x17b5 || r >= 0x180b && r <= 0x180f
	case r < 0x2070:
		return r >= 0x200b && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x2060
	case r < 0xfe00:
		return r == 0x3164
	}
	return r <= 0xfe0f || r == 0xfeff || r == 0xffa0 || r >= 0xfff0 && r <= 0xfffb ||
		r >= 0x1bca0 && r <= 0x1bca3 || r >= 0x1d173 && r <= 0x1d17a || r >= 0xe0000 && r <= 0xe0fff
}

// EscapeEnd gives the end of the terminal escape that starts at s[i]. Only a
// control sequence (colours, cursor moves) is taken whole. The body of any other
// escape stays, since it may hold words that a model reads.
func EscapeEnd(s string, i int) int {
	const longest = 64
	if i+1 < len(s) && s[i+1] == '[' {
		for j := i + 2; j < len(s) && j < i+longest && s[j] > ' ' && s[j] <= '~'; j++ {
			if s[j] >= '@' {
				return j + 1
			}
		}
	}
	return i + 1
}
