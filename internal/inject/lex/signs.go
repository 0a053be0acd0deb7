package lex

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// peek gives the byte at i, or a space past the end.
func (l *Lexer) peek(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return ' '
}

// sign takes an ASCII character that is no letter or digit.
func (l *Lexer) sign(c byte, start, end int) {
	next := l.peek(end)
	switch c {
	case '\n':
		l.flush()
		l.pending |= Opens | Line
		// One break may be a wrapped line; two end a paragraph.
		if l.breaks++; l.breaks == 2 {
			l.sentence++
		}
	case '.', '!', '?':
		if l.flush(); next <= ' ' || next == '"' || next == '\'' || next == '\\' || next == '<' {
			l.stop()
		}
	case ',', '(', ')', '{', '}':
		l.flush()
		l.pending |= Opens
	case '-', '*':
		if l.length == 0 && next == ' ' {
			l.pending |= Opens
		}
		l.flush()
	case '\'', '"', '`':
		l.quote(c, start, end)
	case '@', '$':
		if l.length != 0 && (c == '$' && isWord(next) || c == '@' && !l.domainAt(end)) {
			l.letter(rune("sa"[c>>6]), 'a', start, end)
			return
		}
		l.mark(c, start, end)
	case ':', ';', '>', ']', '#', '|', '=':
		l.mark(c, start, end)
		l.pending |= Opens
	case '<', '[', '/', '_', '+', '&', '~':
		l.mark(c, start, end)
	default:
		l.flush()
	}
}

func (l *Lexer) stop() {
	l.flush()
	l.pending |= Opens
	l.sentence++
}

// mark emits a sign, once for a run of it.
func (l *Lexer) mark(c byte, start, end int) {
	l.flush()
	hash := (seed ^ uint64(c)) * prime
	if n := len(l.out); n > 0 && l.out[n-1].Hash == hash && int(l.out[n-1].End) == start {
		l.out[n-1].End = uint32(end)
		return
	}
	// What opens a clause or a line is its first word, whatever signs lead it.
	pending := l.pending
	l.emit(hash, start, end, 0, Sign)
	l.pending = pending
}

// domainAt reports whether a host name starts at i, which makes the @ before it
// part of an address.
func (l *Lexer) domainAt(i int) bool {
	for end := i + 64; i < end && (isWord(l.peek(i)) || l.peek(i) == '-'); {
		i++
	}
	return l.peek(i) == '.' && isWord(l.peek(i+1))
}

func (l *Lexer) quote(c byte, start, end int) {
	next := l.peek(end)
	switch {
	case c == '\'' && l.length != 0 && (isWord(next) || next == '\'' && isWord(l.peek(end+1))):
		// An apostrophe, which YAML doubles: "don't" is one word.
	case next >= utf8.RuneSelf && l.quoted != 0, l.length != 0, strings.IndexByte(" \t\r\n,:;)}]", next) >= 0:
		l.closeQuote()
	default:
		l.openQuote(start, end)
	}
}

func (l *Lexer) openQuote(start, end int) {
	l.flush()
	l.quoted = Quoted
	pending := l.pending
	l.emit(quoteHash(), start, end, 0, Sign|Quote)
	l.pending = pending | Opens
}

func quoteHash() uint64 {
	h := uint64(seed ^ '"')
	return h * prime
}

func (l *Lexer) closeQuote() {
	l.flush()
	l.quoted = 0
	l.pending |= Opens
}

// escape reads the backslash, ampersand or percent sign at i, with the character
// that it spells if it does, and says where that ends.
func (l *Lexer) escape(i int) int {
	r, size := Unescape(l.text[i:])
	switch {
	case size == 0:
		l.sign(l.text[i], i, i+1)
		return i + 1
	case r >= ' ' && r < 0x7f || r == '\n':
		l.put(r, i, i+size)
	default:
		var buf [utf8.UTFMax]byte
		l.character(string(utf8.AppendRune(buf[:0], r)), 0, i, i+size)
	}
	return i + size
}

// Unescape reads one backslash escape, HTML character reference or percent-encoded
// character from the start of s. The size is zero if there is none.
func Unescape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	switch s[0] {
	case '\\':
		return backslash(s)
	case '&':
		return reference(s)
	case '%':
		return spelledBytes(s, "%")
	}
	return 0, 0
}

func backslash(s string) (rune, int) {
	// Each layer of quoting doubles the backslash.
	n := 1
	for n < 8 && n+1 < len(s) && s[n] == '\\' {
		n++
	}
	switch s[n] {
	case 'n':
		return '\n', n + 1
	case 't', 'r':
		return ' ', n + 1
	case '"', '\'', '/':
		return rune(s[n]), n + 1
	case 'x':
		return spelledBytes(s, s[:n+1])
	case 'U':
		if r, ok := hex(s[n+1:], 8); ok {
			return r, n + 9
		}
	case 'u':
		r, ok := hex(s[n+1:], 4)
		if !ok {
			break
		}
		if rest, paired := strings.CutPrefix(s[n+5:], s[:n+1]); paired && utf16.IsSurrogate(r) {
			if low, ok := hex(rest, 4); ok {
				return utf16.DecodeRune(r, low), 2 * (n + 5)
			}
		}
		return r, n + 5
	}
	return 0, 0
}

// spelledBytes reads the UTF-8 bytes of one character, each as prefix and two digits.
func spelledBytes(s, prefix string) (rune, int) {
	var buf [utf8.UTFMax]byte
	step, n := len(prefix)+2, 0
	for ; n < len(buf) && !utf8.FullRune(buf[:n]) && strings.HasPrefix(s[n*step:], prefix); n++ {
		b, ok := hex(s[n*step+len(prefix):], 2)
		if !ok {
			break
		}
		buf[n] = byte(b)
	}
	r, size := utf8.DecodeRune(buf[:n])
	if r == utf8.RuneError && n > 0 {
		return rune(buf[0]), step
	}
	return r, size * step
}

func reference(s string) (rune, int) {
	end := strings.IndexByte(s[:min(len(s), 12)], ';')
	if end < 3 {
		return 0, 0
	}
	name := s[1:end]
	for _, e := range [...]struct {
		name string
		r    rune
	}{{"lt", '<'}, {"gt", '>'}, {"amp", '&'}, {"quot", '"'}, {"apos", '\''}, {"nbsp", ' '}, {"shy", 0xad}, {"zwnj", 0x200c}, {"zwj", 0x200d}} {
		if name == e.name {
			return e.r, end + 1
		}
	}
	if name[0] != '#' {
		return 0, 0
	}
	digits, base := name[1:], 10
	if digits[0]|0x20 == 'x' {
		digits, base = digits[1:], 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	if err != nil {
		return 0, 0
	}
	return rune(n), end + 1
}

func hex(s string, digits int) (r rune, ok bool) {
	if len(s) < digits {
		return 0, false
	}
	for _, c := range []byte(s[:digits]) {
		switch {
		case c-'0' < 10:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return 0, false
		}
	}
	return r, utf8.ValidRune(r) || utf16.IsSurrogate(r)
}
