package layout

import (
	"strconv"
	"strings"
)

// stripHTML drops the tags of HTML and keeps all that an agent could read in
// it: comments, hidden elements, links and descriptions. Angle brackets that
// are not HTML stay as they are.
func stripHTML(text string) string {
	if !strings.Contains(text, "<") {
		return entities(text)
	}
	var out strings.Builder
	out.Grow(len(text))
	for {
		before, after, found := strings.Cut(text, "<")
		out.WriteString(before)
		if !found {
			return entities(strings.ReplaceAll(out.String(), "-->", "\n"))
		}
		if rest, comment := strings.CutPrefix(after, "!--"); comment {
			out.WriteByte('\n')
			text = rest
			continue
		}
		end := strings.IndexAny(after, "<>")
		if end < 0 || after[end] == '<' {
			out.WriteByte('<')
			text = after
			continue
		}
		writeTag(&out, after[:end])
		text = after[end+1:]
	}
}

func writeTag(out *strings.Builder, tag string) {
	name, attributes := strings.Trim(tag, "/"), ""
	if i := strings.IndexAny(name, space); i >= 0 {
		name, attributes = name[:i], name[i:]
	}
	joint := ""
	switch strings.ToLower(name) {
	case "a", "b", "i", "u", "em", "strong", "span", "code", "small", "font", "sub", "sup", "mark", "wbr":
	case "p", "div", "br", "hr", "li", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6", "table", "tr", "td", "th",
		"section", "article", "header", "footer", "nav", "main", "aside", "form", "input", "label", "button",
		"textarea", "select", "option", "img", "pre", "blockquote", "html", "head", "body", "title", "meta",
		"link", "script", "style", "iframe", "details", "summary", "noscript":
		joint = "\n"
	default:
		out.WriteString("<" + tag + ">")
		return
	}
	out.WriteString(joint)
	for {
		key, rest, found := strings.Cut(attributes, "=")
		if !found || rest == "" || rest[0] != '"' && rest[0] != '\'' {
			if strings.Contains(strings.TrimSpace(attributes), " ") || found {
				out.WriteString(attributes + " ")
			}
			return
		}
		var value string
		value, attributes, _ = strings.Cut(rest[1:], rest[:1])
		if key = strings.TrimSpace(key); strings.Contains(key, " ") {
			out.WriteString(" " + key + " ")
		}
		// One bare word, as in type="text", can hold no order and no address.
		if strings.ContainsAny(value, " ./@0123456789") || len(value) > 24 {
			out.WriteString(" " + value + " " + joint)
		}
	}
}

// entities decodes character references. The html package would cost every
// process its table of names.
func entities(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "&")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, _, closed := strings.Cut(after[:min(len(after), 10)], ";")
		if r := entity(name); closed && r != 0 {
			out.WriteRune(r)
			text = after[len(name)+1:]
		} else {
			out.WriteByte('&')
			text = after
		}
	}
}

func entity(name string) rune {
	if digits, numeric := strings.CutPrefix(name, "#"); numeric {
		base := 10
		if digits != "" && digits[0]|0x20 == 'x' {
			digits, base = digits[1:], 16
		}
		if n, err := strconv.ParseUint(digits, base, 21); err == nil {
			return rune(n)
		}
	}
	for i, known := range [...]string{"amp", "lt", "gt", "quot", "apos", "nbsp", "commat", "period", "sol", "colon"} {
		if name == known {
			return rune("&<>\"' @./:"[i])
		}
	}
	return 0
}
