package layout

import (
	"iter"
	"strings"
	"unicode/utf8"
)

const (
	softSentence = 400  // bytes after which a space ends a sentence
	hardSentence = 4000 // and after which anything does
	shortClause  = 20   // bytes up to which a semicolon ends nothing
	wrappedLine  = 50   // bytes from which a line may have been wrapped
)

// Sentences cuts prose into sentences and lines. Nothing but white space is lost.
func Sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end := sentenceEnd(rest)
			if s := strings.TrimSpace(rest[:end]); s != "" && !yield(s) {
				return
			}
			rest = rest[end:]
		}
	}
}

func sentenceEnd(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n':
			if i < wrappedLine || !wraps(text[:i], text[i+1:]) {
				return i + 1
			}
		case c == '.' || c == '!' || c == '?':
			if i > 2 && startsSentence(text[i+1:]) {
				return i + 1
			}
		case c == ';' && i > shortClause && strings.HasPrefix(text[i+1:], " "):
			return i + 1
		case c == 0xe3 || c == 0xef:
			if r, n := utf8.DecodeRuneInString(text[i:]); r == '。' || r == '！' || r == '？' {
				return i + n
			}
		case c == ' ' && i > softSentence:
			return i
		}
		if i > hardSentence && (utf8.RuneStart(text[i]) || i > hardSentence+utf8.UTFMax) {
			return i
		}
	}
	return len(text)
}

func wraps(line, next string) bool {
	last := line[len(line)-1]
	next = strings.TrimLeft(next, " ")
	return (lower(last) || last == ',') && next != "" && lower(next[0])
}

// startsSentence looks at what follows a full stop. Pasted text often has no
// space there, which a capitalised word tells apart from a host name.
func startsSentence(rest string) bool {
	if rest == "" || rest[0] == ' ' {
		return true
	}
	if rest[0] < 'A' || rest[0] > 'Z' {
		return false
	}
	if label, _, ok := strings.Cut(rest[:min(len(rest), 12)], ": "); ok && !strings.ContainsAny(label, "./@") {
		return true
	}
	i := 1
	for i < len(rest) && lower(rest[i]) {
		i++
	}
	return i > 1 && i < len(rest) && rest[i] == ' '
}

func lower(c byte) bool { return 'a' <= c && c <= 'z' }
