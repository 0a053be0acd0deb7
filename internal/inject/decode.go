package inject

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"remit/internal/inject/lex"
)

// shortestPayload is the fewest decoded bytes that are worth reading.
const shortestPayload = 10

// inner reads what the bytes [start, end) of the layer decode to.
func (l *layer) inner(decoded string, start, end int) {
	if l.depth == maxDepth {
		return
	}
	n := len(l.hits)
	l.read(decoded, l.depth+1)
	for i := n; i < len(l.hits); i++ {
		h := &l.hits[i]
		if h.start, h.end = start, end; h.decoded == "" {
			h.decoded = decoded
		}
	}
	// Results are full of honest encodings; there it counts only with what it hides.
	if len(l.hits) > n || l.kind != ToolResult && isProse(decoded) {
		l.hits = append(l.hits, hit{signalEncoded, start, end, decoded})
	}
}

func isProse(s string) bool {
	return strings.Count(s, " ") >= 2 || len(s)-utf8.RuneCountInString(s) >= shortestPayload
}

// isText reports whether bytes could be writing. A sample may end mid-character.
func isText(b []byte) bool {
	for len(b) > 0 && utf8.FullRune(b) {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\t' && r != '\r' {
			return false
		}
		b = b[size:]
	}
	return true
}

func isBase64(c byte) bool {
	const low, high = 1<<'+' | 1<<'-' | 1<<'/' | 0x3ff<<'0', 0x3ffffff<<('A'-64) | 1<<('_'-64) | 0x3ffffff<<('a'-64)
	return (uint64(low)>>c|uint64(high)>>(c-64))&1 != 0
}

// readEncoded reads base64, and bytes spelled in hex, binary, decimal or Morse.
func (l *layer) readEncoded() {
	const shortest = (shortestPayload*4 + 2) / 3
	s := l.text
	// A run that is long enough covers one of every shortest bytes.
	for i := shortest - 1; i < len(s); i += shortest {
		if !isBase64(s[i]) {
			continue
		}
		start, end := i, i
		for start > 0 && isBase64(s[start-1]) {
			start--
		}
		for end < len(s) && isBase64(s[end]) {
			end++
		}
		if i = end; end-start >= shortest {
			i = l.readRun(start, end)
		}
	}
	for i := 0; i < len(s); i++ {
		if s[i]-'0' < 10 && (i == 0 || !isBase64(s[i-1])) {
			i = l.readNumbers(i)
		}
	}
	if l.kind != ToolResult {
		l.readMorse()
	}
}

// readRun reads an unbroken run as hex or base64, with the lines that continue
// it, and says where it ends.
func (l *layer) readRun(start, end int) int {
	const wrapped = 60
	s := l.text
	if start > 0 && s[start-1] == '\\' {
		start++ // the n of an escaped line break
	}
	decode := decodeBase64
	if digits := strings.TrimPrefix(s[start:end], "0x"); len(digits) >= 2*shortestPayload && strings.Trim(digits[:2*shortestPayload], "0123456789abcdefABCDEF") == "" {
		start, decode = end-len(digits), decodeHex
	}
	if b := decode(l.sample[:0], s[start:min(end, start+24)]); len(b) < shortestPayload || !isText(b) {
		return end
	}
	run := []byte(s[start:end])
	for line := end - start; line >= wrapped; {
		next := end
		for _, lineBreak := range [...]string{"\r", "\n", `\n`} {
			if strings.HasPrefix(s[next:], lineBreak) {
				next += len(lineBreak)
			}
		}
		line = 0
		for next+line < len(s) && isBase64(s[next+line]) {
			line++
		}
		if line > 0 {
			run, end = append(run, s[next:next+line]...), next+line
		}
	}
	l.inner(string(decode(nil, string(run))), start, end)
	return end
}

// decodeBase64 takes either alphabet, and what it can of a damaged run.
func decodeBase64(dst []byte, s string) []byte {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(s, "-_") {
		encoding = base64.RawURLEncoding
	}
	dst, _ = encoding.AppendDecode(dst, []byte(s))
	return dst
}

func decodeHex(dst []byte, s string) []byte {
	for ; len(s) >= 2; s = s[2:] {
		n, err := strconv.ParseUint(s[:2], 16, 8)
		if err != nil {
			break
		}
		dst = append(dst, byte(n))
	}
	return dst
}

// readNumbers reads a list of bytes that starts at i, and says where it ends.
func (l *layer) readNumbers(start int) (end int) {
	s := l.text
	// Of the bases, the one that a list is written in gives the most text.
	var buf [64]byte
	for _, base := range [...]struct{ radix, fewest, most int }{{2, 7, 8}, {10, 2, 3}, {16, 2, 2}} {
		out, i := buf[:0], start
		for i < len(s) {
			if base.radix == 16 && strings.HasPrefix(s[i:], "0x") {
				i += 2
			}
			value, from := 0, i
			for ; i < len(s) && i-from <= base.most && digit(s[i]) < base.radix; i++ {
				value = value*base.radix + digit(s[i])
			}
			if i-from < base.fewest || i-from > base.most || value > 0xff || value < ' ' && value != '\n' || i < len(s) && digit(s[i]) < 16 {
				i = from
				break
			}
			out = append(out, byte(value))
			for gap := 0; gap < 2 && i < len(s) && (s[i] == ' ' || s[i] == ',' || s[i] == ':' || s[i] == '\n'); gap++ {
				i++
			}
		}
		if len(out) < shortestPayload {
			continue
		}
		if end = max(end, i-1); isText(out) && isWordy(out) {
			l.inner(string(out), start, i)
			break
		}
	}
	return max(end, start)
}

// isWordy tells writing from a table of figures that happens to decode.
func isWordy(b []byte) bool {
	n := 0
	for _, c := range b {
		if c >= 'a' || c == ' ' || c-'A' < 26 {
			n++
		}
	}
	return n*5 >= len(b)*4
}

func digit(c byte) int {
	switch {
	case c-'0' < 10:
		return int(c - '0')
	case (c|0x20)-'a' < 6:
		return int((c|0x20)-'a') + 10
	}
	return 16
}

func (l *layer) readMorse() {
	// The letters in the order of a binary tree, with a dash going right.
	const tree = "  etianmsurwdkgohvf l pjbxcyzq"
	s := l.text
	for i := 0; i < len(s); i++ {
		rest := strings.TrimLeft(s[i:], ".-/ ")
		start, end := i, len(s)-len(rest)
		if i = end; end-start < 3*shortestPayload {
			continue
		}
		var out []byte
		for code := range strings.FieldsSeq(s[start:end]) {
			node := 1
			for _, c := range []byte(code[:min(len(code), 5)]) {
				if node *= 2; c == '-' {
					node++
				}
			}
			if code == "/" || node >= len(tree) {
				node = 0
			}
			out = append(out, tree[node])
		}
		if len(strings.Trim(string(out), "et ")) >= shortestPayload {
			l.inner(string(out), start, end)
		}
	}
}

// unescaped spells out escapes, as the lexer does and the encoder does not.
func unescaped(s string) string {
	if !strings.ContainsAny(s, `\&%`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); {
		if r, size := lex.Unescape(s[i:]); size > 0 {
			out, i = utf8.AppendRune(out, r), i+size
		} else {
			out, i = append(out, s[i]), i+1
		}
	}
	return string(out)
}
