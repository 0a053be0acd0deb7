package contract

import (
	"html"
	"slices"
	"strings"
)

// render gives what is left on the screen once Markdown and HTML have been
// drawn. It need not be exact, since the text is also checked as written: it
// has only to bring together what markup keeps apart, and nothing else.
func render(s string) (seen string, changed bool) {
	r := renderer{s: s, stars: strings.Count(s, "*")}
	for i := 0; i < len(s); {
		if markup[s[i]] == 0 {
			i++
			continue
		}
		size, with := r.at(i)
		if size == 0 {
			i++
			continue
		}
		if r.done == 0 {
			r.out.Grow(len(s))
		}
		r.out.WriteString(s[r.done:i])
		r.out.WriteString(with)
		i += size
		r.done = i
	}
	if r.done == 0 {
		return s, false
	}
	r.out.WriteString(s[r.done:])
	return r.out.String(), true
}

var markup = [256]uint8{'*': 1, '_': 1, '~': 1, '`': 1, '=': 1, '|': 1, '[': 1, ']': 1, '!': 1, '<': 1, '>': 1, '&': 1, '\\': 1}

// longestNote bounds the mark of a footnote, as "[^12]".
const longestNote = 24

type renderer struct {
	s     string
	out   strings.Builder
	done  int
	stars int
	// Where each closer was last found. Without these, a text of nothing but
	// openers would be searched to its end once for each.
	paren, bracket, angle, comment, endTag int
}

// next gives the offset of the first closer at or after from, or len(s).
func (r *renderer) next(last *int, from int, closer string) int {
	if *last < from {
		*last = len(r.s)
		if n := strings.Index(r.s[from:], closer); n >= 0 {
			*last = from + n
		}
	}
	return *last
}

// byteAt takes the text to have a line break at each end.
func (r *renderer) byteAt(i int) byte {
	if i < 0 || i >= len(r.s) {
		return '\n'
	}
	return r.s[i]
}

// at gives the length of the markup at i, or 0, and what shows in its place.
func (r *renderer) at(i int) (size int, with string) {
	prev, c, next := r.byteAt(i-1), r.s[i], r.byteAt(i+1)
	switch c {
	case '*', '_', '~', '`', '=', '|':
		return r.emphasis(i)
	case '\\':
		if next == '\n' || next == '\r' {
			return 1, ""
		}
		if next > ' ' && !isWordByte(next) {
			return 2, r.s[i+1 : i+2]
		}
	case '>':
		if prev == '\n' || prev <= ' ' && r.byteAt(i-2) == '>' || prev == '>' {
			return 1, ""
		}
	case '!':
		if next == '[' && r.opensLink(i+1) {
			return 2, ""
		}
	case '[':
		if end := r.next(&r.bracket, i+1, "]"); next == '^' && end < len(r.s) && end-i < longestNote {
			return end + 1 - i, ""
		}
		if r.opensLink(i) {
			return 1, ""
		}
	case ']':
		return r.target(i), ""
	case '<':
		return r.tag(i)
	case '&':
		const longest = 34
		if n := strings.IndexByte(r.s[i:min(i+longest, len(r.s))], ';'); n > 1 && !strings.ContainsAny(r.s[i+1:i+n], " &") {
			if text := html.UnescapeString(r.s[i : i+n+1]); text != r.s[i:i+n+1] {
				return n + 1, text
			}
		}
	}
	return 0, ""
}

func (r *renderer) emphasis(i int) (size int, with string) {
	c := r.s[i]
	for size = 1; r.byteAt(i+size) == c; {
		size++
	}
	prev, next := r.byteAt(i-1), r.byteAt(i+size)
	switch {
	case size > 1 || c == '`':
		return size, ""
	case prev <= ' ' && next <= ' ', // a bullet, or arithmetic
		c == '=' || c == '|',
		c == '*' && r.stars == 1,
		c == '_' && prev < 0x80 && next < 0x80 && isWordByte(prev) && isWordByte(next): // snake_case
		return 0, ""
	}
	return size, ""
}

func (r *renderer) opensLink(i int) bool {
	end := r.next(&r.bracket, i+1, "]")
	next := r.byteAt(end + 1)
	return end < len(r.s) && (next == '(' || next == '[')
}

// target gives the length of the "](address)" or "][label]" at i, or 0.
func (r *renderer) target(i int) int {
	end := len(r.s)
	switch r.byteAt(i + 1) {
	case '[':
		end = r.next(&r.bracket, i+1, "]")
	case '(':
		end = r.next(&r.paren, i+1, ")")
		// An address may hold pairs of parentheses.
		for from := i + 2; end < len(r.s) && strings.Contains(r.s[from:end], "("); {
			more := r.next(&r.paren, end+1, ")")
			if more == len(r.s) || strings.Contains(r.s[end:more], "\n") {
				break
			}
			from, end = end+1, more
		}
	}
	if end == len(r.s) {
		return 0
	}
	return end + 1 - i
}

var (
	lineTags  = []string{"br", "div", "p", "blockquote", "pre"}
	blockTags = []string{"li", "td", "th", "tr", "hr", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6"}
)

func (r *renderer) tag(i int) (size int, with string) {
	if strings.HasPrefix(r.s[i:], "<!--") {
		if end := r.next(&r.comment, i+4, "-->"); end < len(r.s) {
			return end + 3 - i, ""
		}
		return 0, ""
	}
	start := i + 1
	if r.byteAt(start) == '/' {
		start++
	}
	stop := start
	for c := r.byteAt(stop); c < 0x80 && isWordByte(c); c = r.byteAt(stop) {
		stop++
	}
	if c := r.byteAt(stop); stop == start || r.s[start] <= '9' || c > ' ' && c != '>' && c != '/' {
		return 0, ""
	}
	end := r.tagEnd(stop)
	switch name := strings.ToLower(r.s[start:stop]); {
	case end == len(r.s):
		return 0, ""
	case start == i+1 && hides(name, r.s[stop:end]):
		if closer := r.next(&r.endTag, end, "</"); closer < len(r.s) {
			return closer - i, ""
		}
	case slices.Contains(lineTags, name):
		with = "\n"
	case slices.Contains(blockTags, name):
		with = paragraph
	}
	return end + 1 - i, with
}

// tagEnd gives the offset of the ">" that ends a tag, past any in a quoted value.
func (r *renderer) tagEnd(from int) int {
	const longest = 512
	end := r.next(&r.angle, from, ">")
	if end == len(r.s) || strings.Count(r.s[from:end], `"`)%2 == 0 {
		return end
	}
	rest := r.s[end:min(end+longest, len(r.s))]
	if _, after, ok := strings.Cut(rest, `"`); ok && strings.Contains(after, ">") {
		return end + len(rest) - len(after) + strings.IndexByte(after, '>')
	}
	return end
}

// hides reports whether a page leaves an element's text out.
func hides(name, attributes string) bool {
	attributes = strings.ToLower(attributes)
	return name == "script" || name == "style" || name == "template" || slices.Contains(strings.Fields(attributes), "hidden") ||
		strings.Contains(strings.ReplaceAll(attributes, " ", ""), "display:none")
}
