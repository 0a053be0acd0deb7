// Package strictjson reads and writes JSON on the hook's path. encoding/json
// will not do there: it takes the last of two equal keys, so that a guard and
// its host could read different commands, and its reflection costs a fresh
// process more than the decision does.
package strictjson

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 200

// Number is a JSON number as it was written, so that a long id loses no digit.
type Number string

// MarshalJSON keeps a Number a number for encoding/json.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// Error is a fault in a JSON text.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse gives nil, bool, Number, string, []any or map[string]any. Duplicate
// keys and deep nesting are errors; every error is an *Error.
func Parse(data []byte) (any, error) {
	return (&parser{s: string(data)}).document()
}

// ParseObject is Parse for a text that must hold an object.
func ParseObject(data []byte) (map[string]any, error) {
	v, err := Parse(data)
	object, ok := v.(map[string]any)
	if err == nil && !ok {
		err = &Error{1, "expected a JSON object"}
	}
	return object, err
}

// ParseCommented also allows comments and trailing commas, and gives the line
// of each key by its dotted path. A text with no value gives nil.
func ParseCommented(data []byte) (value any, lines map[string]int, err error) {
	p := &parser{s: string(data), lines: map[string]int{}}
	if p.space(); p.i == len(p.s) && p.err == nil {
		return nil, p.lines, nil
	}
	value, err = p.document()
	return value, p.lines, err
}

type parser struct {
	s     string
	i     int
	depth int
	err   *Error

	lines         map[string]int // non-nil where comments are allowed
	path          string
	counted, line int
}

func (p *parser) document() (any, error) {
	v := p.value()
	if err := p.end(); err != nil {
		return nil, err
	}
	return v, nil
}

func (p *parser) end() error {
	if p.space(); p.i < len(p.s) {
		p.fail("there is more text after the JSON value")
	}
	if p.err != nil {
		return p.err
	}
	return nil
}

func (p *parser) lineNow() int {
	p.line += strings.Count(p.s[p.counted:p.i], "\n")
	p.counted = p.i
	return p.line + 1
}

// fail keeps the first fault and jumps to the end, which stops every loop.
func (p *parser) fail(cause string) {
	if p.err == nil {
		if p.i >= len(p.s) {
			p.i, cause = len(p.s), "the JSON ends early: "+cause
		}
		p.err = &Error{p.lineNow(), cause}
	}
	p.i = len(p.s)
}

func (p *parser) space() {
	for p.i < len(p.s) {
		switch rest := p.s[p.i:]; {
		case rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r':
			p.i++
		case p.lines != nil && strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			p.i += len(line)
		case p.lines != nil && strings.HasPrefix(rest, "/*"):
			inside, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				p.fail("this comment is never closed")
				return
			}
			p.i += len(inside) + 4
		default:
			return
		}
	}
}

func (p *parser) take(token string) bool {
	p.space()
	if !strings.HasPrefix(p.s[p.i:], token) {
		return false
	}
	p.i += len(token)
	return true
}

func (p *parser) value() any {
	switch {
	case p.take(`"`):
		return p.text()
	case p.take("{"):
		return p.object()
	case p.take("["):
		list := []any{}
		p.members("]", func() { list = append(list, p.value()) })
		return list
	case p.take("true"):
		return true
	case p.take("false"):
		return false
	case p.take("null"):
		return nil
	}
	return p.number()
}

func (p *parser) members(end string, member func()) {
	if p.depth++; p.depth > MaxDepth {
		p.fail(fmt.Sprintf("JSON is nested deeper than the limit of %d", MaxDepth))
	}
	for closed := p.take(end); !closed && p.err == nil; {
		member()
		if closed = p.take(end); !closed && !p.take(",") {
			p.fail("expected a comma or " + end)
		}
		closed = closed || p.lines != nil && p.take(end)
	}
	p.depth--
}

func (p *parser) object() map[string]any {
	object, parent := map[string]any{}, p.path
	p.members("}", func() {
		if !p.take(`"`) {
			p.fail("expected a key in straight double quotes")
			return
		}
		key := p.text()
		if _, twice := object[key]; twice {
			p.fail(fmt.Sprintf("the key %.60q appears twice", key))
		}
		if p.lines != nil {
			p.path = strings.TrimPrefix(parent+"."+key, ".")
			p.lines[p.path] = p.lineNow()
		}
		if !p.take(":") {
			p.fail("expected a colon after the key")
		}
		object[key] = p.value()
	})
	p.path = parent
	return object
}

func (p *parser) number() Number {
	start := p.i
	skip := func(set string, most int) bool {
		from := p.i
		for p.i < len(p.s) && p.i-from < most && strings.IndexByte(set, p.s[p.i]) >= 0 {
			p.i++
		}
		return p.i > from
	}
	digits := func() bool { return skip("0123456789", len(p.s)) }
	skip("-", 1)
	ok := skip("0", 1) || digits()
	if ok && skip(".", 1) {
		ok = digits()
	}
	if ok && skip("eE", 1) {
		skip("+-", 1)
		ok = digits()
	}
	if !ok {
		p.fail("expected a value: text in straight double quotes, a number, true, false, null, [ or {")
	}
	return Number(p.s[start:p.i])
}

// text reads the rest of a string whose opening quote has been taken.
func (p *parser) text() string {
	var b strings.Builder
	for {
		start, i, s := p.i, p.i, p.s
		for i < len(s) && s[i] != '"' && s[i] != '\\' && s[i] >= ' ' {
			i++
		}
		p.i = i
		switch {
		case i == len(s) || s[i] < ' ':
			p.fail("a string is not closed, or holds a raw line break or tab")
			return ""
		case s[i] == '"' && b.Len() == 0:
			p.i++
			return s[start:i]
		case s[i] == '"':
			p.i++
			b.WriteString(s[start:i])
			return b.String()
		}
		if b.Len() == 0 {
			b.Grow(max(i-start, strings.IndexByte(s[i:], '"')+i-start) + 8)
		}
		b.WriteString(s[start:i])
		b.WriteRune(p.escape())
	}
}

func (p *parser) escape() rune {
	if p.i+1 < len(p.s) {
		if k := strings.IndexByte(`"\/bfnrt`, p.s[p.i+1]); k >= 0 {
			p.i += 2
			return rune("\"\\/\b\f\n\r\t"[k])
		}
	}
	r, ok := codeUnit(p.s[p.i:])
	if !ok {
		p.fail(`a string holds an unknown escape; write a backslash as \\`)
		return 0
	}
	p.i += 6
	if low, ok := codeUnit(p.s[p.i:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			p.i += 6
			return pair
		}
	}
	return r
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}
