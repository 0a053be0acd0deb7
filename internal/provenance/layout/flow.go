package layout

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const space = " \t\r\n"

// startsFlow reports whether text opens like JSON or a Python repr, and not
// like a Markdown link or a log line's "[INFO]".
func startsFlow(text string) bool {
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	rest := strings.TrimLeft(text[1:], space)
	return rest != "" && strings.IndexByte(`"'{[`, rest[0]) >= 0
}

// flow reads one bracketed value and returns what follows it.
func (s splitter) flow(text string) string {
	type frame struct {
		key   string
		isMap bool
	}
	var stack []frame
	previous := ""
	for i := 0; i < len(text); {
		var scalar string
		switch c := text[i]; c {
		case '{', '[':
			f := frame{isMap: c == '{'}
			if !f.isMap && len(stack) > 0 {
				f.key = stack[len(stack)-1].key
			}
			if f.isMap && !s.written && (len(stack) == 0 || !stack[len(stack)-1].isMap) {
				*s.item++
			}
			stack = append(stack, f)
			i++
			continue
		case '}', ']':
			i++
			if stack = stack[:len(stack)-1]; len(stack) == 0 {
				return text[i:]
			}
			continue
		case ' ', '\t', '\r', '\n', ',', ':':
			i++
			continue
		case '"', '\'':
			end := closingQuote(text, i, stack[len(stack)-1].isMap)
			scalar, i = unescape(text[i+1:end]), min(end+1, len(text))
		default:
			n := strings.IndexAny(text[i:], ",{}[]\n")
			if n < 0 {
				n = len(text) - i
			}
			scalar, i = text[i:i+n], i+n
		}
		top := &stack[len(stack)-1]
		switch {
		case top.isMap && strings.HasPrefix(strings.TrimLeft(text[i:], space), ":"):
			top.key = scalar
			if !s.written || !fieldShaped(scalar) || strings.ContainsAny(scalar, " .@") {
				s.value("", scalar)
			}
			continue
		case s.nesting == 0 && envelope(top.key, previous, len(stack)):
			inner := s
			inner.nesting++
			inner.document(scalar)
		default:
			s.value(top.key, scalar)
		}
		previous = scalar
	}
	return ""
}

// envelope reports whether a key only wraps the tool's real answer, as a
// shell's stdout and MCP's text blocks do.
func envelope(key, previous string, depth int) bool {
	if key == "text" {
		return previous == "text" && depth <= 3
	}
	return depth == 1 && (key == "stdout" || key == "output" || key == "result")
}

// closingQuote finds the end of the string that opens at start, or len(text).
// Templates often paste text between quotes without escaping it, so a quote
// closes only where the structure goes on after it.
func closingQuote(text string, start int, inMap bool) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == quote && resumes(text[i+1:], inMap) {
			return i
		}
	}
	return len(text)
}

func resumes(rest string, inMap bool) bool {
	rest = strings.TrimLeft(rest, space)
	if rest == "" || rest[0] != ',' {
		return rest == "" || strings.IndexByte(":}]", rest[0]) >= 0
	}
	if !inMap {
		return true
	}
	rest = strings.TrimLeft(rest[1:], space)
	if rest == "" || rest[0] != '"' && rest[0] != '\'' {
		return rest == "" || rest[0] == '}'
	}
	end := strings.IndexByte(rest[1:], rest[0])
	return end < 0 || strings.HasPrefix(strings.TrimLeft(rest[end+2:], space), ":")
}

// unescape undoes the backslash escapes of JSON, Python and YAML strings.
func unescape(text string) string { return decode(text, true) }

// loosen undoes the escapes that would glue or hide words where encoded text
// was pasted into prose. Other backslashes stay, as in a Windows path.
func loosen(text string) string { return decode(text, false) }

func decode(text string, all bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		out = append(out, before...)
		if !found || after == "" {
			return string(out)
		}
		text = after[1:]
		if r, n := codePoint(after); n > 0 {
			out, text = utf8.AppendRune(out, r), after[n:]
			continue
		}
		switch c := after[0]; {
		case c == 'n':
			out = append(out, '\n')
		case !all:
			out = append(out, '\\', c)
		case c == 't' || c == 'r':
			out = append(out, ' ')
		case c == '\n' || c == '\r': // YAML continues a line this way
			text = strings.TrimLeft(text, space)
		case strings.IndexByte(`"'\/ `, c) >= 0:
			out = append(out, c)
		default:
			out = append(out, '\\', c)
		}
	}
}

// codePoint reads the escape "xNN", "uNNNN" or "UNNNNNNNN", and a surrogate
// pair as one. It returns the bytes used, or 0.
func codePoint(text string) (rune, int) {
	r, n := hexEscape(text)
	if utf16.IsSurrogate(r) && strings.HasPrefix(text[n:], `\u`) {
		low, m := hexEscape(text[n+1:])
		return utf16.DecodeRune(r, low), n + 1 + m
	}
	return r, n
}

func hexEscape(text string) (rune, int) {
	kind := strings.IndexByte("xuU", text[0])
	if kind < 0 || len(text) <= 2<<kind {
		return 0, 0
	}
	n := 1 + 2<<kind
	v, err := strconv.ParseUint(text[1:n], 16, 21)
	if err != nil {
		return 0, 0
	}
	return rune(v), n
}
