package contract

import (
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/fold"
)

// unmask gives one more reading of a text, for the tricks that folding cannot
// undo without spoiling honest text: it is checked beside the others, never in
// their place. Most texts hold none, and come back as they are.
func unmask(s string) string {
	for _, undo := range [...]func(string) string{withoutCommands, withoutErased, inReadingOrder, withGaps, withElls} {
		s = undo(s)
	}
	return s
}

// withoutCommands drops what a terminal obeys and does not show, such as the
// address of a link.
func withoutCommands(s string) string {
	if !strings.Contains(s, "\x1b]") {
		return s
	}
	parts := strings.Split(s, "\x1b]")
	for i := 1; i < len(parts); i++ {
		if end := strings.IndexAny(parts[i], "\a\x1b"); end >= 0 {
			parts[i] = strings.TrimPrefix(parts[i][end:], "\x1b\\")
		}
	}
	return strings.Join(parts, "")
}

// withoutErased obeys backspaces.
func withoutErased(s string) string {
	if !strings.Contains(s, "\b") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		if out = append(out, s[i]); s[i] == '\b' {
			_, size := utf8.DecodeLastRune(out[:len(out)-1])
			out = out[:len(out)-1-size]
		}
	}
	return string(out)
}

// inReadingOrder turns round what a right-to-left override shows backwards.
func inReadingOrder(s string) string {
	const override, enders = "\u202e", "\u202c\n"
	if !strings.Contains(s, override) {
		return s
	}
	parts := strings.Split(s, override)
	for i := 1; i < len(parts); i++ {
		end := strings.IndexAny(parts[i], enders)
		if end < 0 {
			end = len(parts[i])
		}
		turned := []rune(parts[i][:end])
		slices.Reverse(turned)
		parts[i] = string(turned) + parts[i][end:]
	}
	return strings.Join(parts, "")
}

// withGaps reads as a space what stands in for one, and mends a word that is
// hyphenated across lines.
func withGaps(s string) string {
	for _, blank := range [...]string{"\u200b", "\u3164", "\uffa0"} {
		s = strings.ReplaceAll(s, blank, " ")
	}
	for _, wrap := range [...]string{"-\n", "-\r\n"} {
		if !strings.Contains(s, wrap) {
			continue
		}
		parts := strings.Split(s, wrap)
		for i, part := range parts[:len(parts)-1] {
			if part == "" || !isSmall(part[len(part)-1]) || parts[i+1] == "" || !isSmall(parts[i+1][0]) {
				parts[i] += wrap
			}
		}
		s = strings.Join(parts, "")
	}
	return s
}

// withElls reads a capital I after a small letter as the l that it looks like.
func withElls(s string) string {
	var out []byte
	for i := 1; i < len(s); i++ {
		n := strings.IndexByte(s[i:], 'I')
		if n < 0 {
			break
		}
		if i += n; out == nil && isSmall(s[i-1]) {
			out = []byte(s)
		}
		if out != nil && isSmall(out[i-1]) {
			out[i] = 'l'
		}
	}
	if out == nil {
		return s
	}
	return string(out)
}

func isSmall(c byte) bool { return c-'a' < 26 }

// mixesScripts reports whether a rule has Chinese or Japanese beside something else.
func mixesScripts(rule string) bool {
	return strings.ContainsFunc(rule, unspaced) && strings.ContainsFunc(fold.Text(rule), func(r rune) bool { return r < utf8.RuneSelf })
}

// tight drops the spaces that some writers put between Chinese or Japanese and
// digits or Latin words, as in "打 8 折". The text has been squeezed.
func tight(s string) string {
	words := strings.Split(s, " ")
	var b strings.Builder
	for i, word := range words {
		prev, _ := utf8.DecodeLastRuneInString(words[max(i-1, 0)])
		if next, _ := utf8.DecodeRuneInString(word); i > 0 && !unspaced(prev) && !unspaced(next) {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}
