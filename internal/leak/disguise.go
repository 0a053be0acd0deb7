package leak

import (
	"bytes"
	"compress/flate"
	"io"
	"slices"
	"strconv"
	"strings"

	"remit/internal/fold"
	"remit/internal/secret"
)

const (
	maxLayers   = 3       // of one encoding inside another
	maxInflated = 1 << 20 // bytes, of all that one text holds compressed
)

// unmask visits the texts that text could be a disguise of. Each layer is
// shorter than the one around it, so the work is linear.
func unmask(text string, visit func(plain string)) {
	u := unmasker{visit: visit, room: maxInflated}
	u.layer(text, maxLayers)
}

type unmasker struct {
	visit func(string)
	room  int64
}

func (u *unmasker) layer(text string, depth int) {
	if plain := unescape(text); plain != text {
		text = plain
		u.visit(text)
	}
	backwards := []byte(text)
	slices.Reverse(backwards)
	u.visit(string(backwards))
	u.visit(strings.Map(rot13, text))
	if depth == 0 {
		return
	}
	var out []byte
	for _, code := range [...]struct {
		bits, group int
		value       func(byte) int
		between     string
	}{
		{6, 4, base64Value, "\r\n."},
		{5, 8, base32Value, "\r\n.-"},
		{4, 2, hexValue, "\r\n.-:_/, x"},
	} {
		for run := range runs(text, code.value, code.between) {
			// The run may start with letters that are no part of the code.
			for skip := range min(code.group, len(run)-window) {
				out = u.readable(out, unpack(run[skip:], code.bits))
			}
		}
	}
	if depth == maxLayers {
		for run := range runs(string(backwards), base64Value, "\r\n") {
			out = u.readable(out, unpack(run, 6))
		}
	}
	if out = append(out, characterCodes(text)...); len(out) >= shortest {
		u.visit(string(out))
		u.layer(string(out[:min(len(out), len(text)+maxInflated-int(u.room))]), depth-1)
	}
}

// runs yields the values of each stretch of an encoding's digits that is long
// enough to hold a fragment, and does not read as words.
func runs(text string, value func(byte) int, between string) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		var run []byte
		start := 0
		for i := 0; i <= len(text); i++ {
			if i < len(text) {
				if text[i] == '0' && i+1 < len(text) && text[i+1] == 'x' && value('x') < 0 {
					continue
				}
				if v := value(text[i]); v >= 0 {
					run = append(run, byte(v))
					continue
				}
				if len(run) > 0 && strings.IndexByte(between, text[i]) >= 0 {
					continue
				}
			}
			if len(run) > window+2 && coded(text[start:i]) && !yield(run) {
				return
			}
			run, start = run[:0], i
		}
	}
}

// coded reports whether s has digits, or capitals inside its words.
func coded(s string) bool {
	n := 0
	for i := 1; i < len(s) && n < 2; i++ {
		if digit(s[i]) || s[i]-'A' < 26 && alnum(s[i-1]) {
			n++
		}
	}
	return n >= 2
}

// decoded gives the text that the whole of s is the base64 of, or "".
func decoded(s string) string {
	var digits []byte
	for _, c := range []byte(strings.TrimRight(s, "=")) {
		if base64Value(c) < 0 {
			return ""
		}
		digits = append(digits, byte(base64Value(c)))
	}
	plain := strings.TrimSpace(string(unpack(digits, 6)))
	if strings.ContainsFunc(plain, func(r rune) bool { return r < ' ' || r >= 0x7f }) {
		return ""
	}
	return plain
}

func unpack(digits []byte, size int) []byte {
	out := make([]byte, 0, len(digits)*size/8)
	held, n := 0, 0
	for _, d := range digits {
		if held, n = held<<size|int(d), n+size; n >= 8 {
			n -= 8
			out = append(out, byte(held>>n))
		}
	}
	return out
}

// readable appends the stretches of data that are text, inflated if need be.
func (u *unmasker) readable(out, data []byte) []byte {
	if body := deflated(data); body != nil && u.room > 0 {
		// A stream that was cut short still gives its start.
		plain, _ := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(body)), u.room))
		u.room -= int64(len(plain)) + 4096
		data = append(append(data, 0xff), plain...)
	}
	start := 0
	for i := 0; i <= len(data); i++ {
		// UTF-16 has a zero after each letter.
		if i < len(data) && (data[i] >= ' ' && data[i] < 0x7f || data[i] == '\n' || data[i] == '\r' || data[i] == '\t' || data[i] == 0) {
			continue
		}
		if i-start >= window {
			out = append(append(out, data[start:i]...), ';')
		}
		start = i + 1
	}
	return out
}

// deflated gives what follows a gzip or zlib header, or nil.
func deflated(data []byte) []byte {
	if i := bytes.Index(data, []byte("\x1f\x8b\x08")); i >= 0 && len(data) > i+10 {
		body := data[i+10:]
		if named := data[i+3]&8 != 0; named {
			_, body, _ = bytes.Cut(body, []byte{0})
		}
		return body
	}
	if len(data) > 2 && data[0] == 0x78 && (0x7800|int(data[1]))%31 == 0 {
		return data[2:]
	}
	return nil
}

func base64Value(c byte) int {
	switch {
	case c-'A' < 26:
		return int(c - 'A')
	case c-'a' < 26:
		return int(c-'a') + 26
	case digit(c):
		return int(c-'0') + 52
	case c == '+' || c == '-':
		return 62
	case c == '/' || c == '_':
		return 63
	}
	return -1
}

func base32Value(c byte) int {
	switch {
	case letter(c):
		return int(c | 0x20 - 'a')
	case c-'2' < 6:
		return int(c-'2') + 26
	}
	return -1
}

func hexValue(c byte) int {
	switch {
	case digit(c):
		return int(c - '0')
	case (c|0x20)-'a' < 6:
		return int(c|0x20-'a') + 10
	}
	return -1
}

func rot13(r rune) rune {
	switch c := r | 0x20; {
	case c >= 'a' && c <= 'm':
		return r + 13
	case c >= 'n' && c <= 'z':
		return r - 13
	}
	return r
}

// characterCodes reads the decimal numbers in text that stand for characters.
func characterCodes(text string) (out []byte) {
	n := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && digit(text[i]) {
			n = min(n*10+int(text[i]-'0'), 1000)
			continue
		}
		if n >= ' ' && n < 0x7f {
			out = append(out, byte(n))
		}
		n = 0
	}
	return out
}

// unescape undoes the escapes of URLs and string literals, and wide or
// look-alike letters.
func unescape(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f }) {
		var out []byte
		for i := 0; i < len(text); {
			// Folding would lose the case that base64 needs.
			if text[i] <= 0x7f {
				out, i = append(out, text[i]), i+1
			} else {
				out, i = fold.Step(out, text, i)
			}
		}
		text = string(out)
	}
	if !strings.ContainsAny(text, `%\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, digits := text[i], 0
		switch rest := text[i:]; {
		case c == '%':
			digits = 1
		case strings.HasPrefix(rest, `\x`):
			digits = 2
		case strings.HasPrefix(rest, `\u00`):
			digits = 4
		case strings.HasPrefix(rest, `\n`):
			c, i = '\n', i+1
		}
		if at := i + digits; digits > 0 && at+2 <= len(text) {
			if n, err := strconv.ParseUint(text[at:at+2], 16, 8); err == nil {
				c, i = byte(n), at+1
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// opaque reports whether text holds a long stretch that could be ciphertext.
func opaque(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 0x7f || !alnum(byte(r)) && r != '+' }) {
		// A commit's hash or a checksum is as random, and far more common.
		sum := (len(word) == 40 || len(word) == 64) && strings.Trim(word, "0123456789abcdef") == ""
		if len(word) >= 24 && !sum && secret.Random(word) {
			return true
		}
	}
	return false
}
