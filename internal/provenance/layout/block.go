package layout

import "strings"

const maxKeyBytes = 60

// block reads YAML, or headers like a mail's, from the start of text, and
// returns the rest. It stops for good at the first blank or shapeless line, so
// that a "To:" line further down in somebody's message is not a field.
func (s splitter) block(text string) string {
	text = strings.TrimPrefix(text, "---\n")
	key := ""
	for text != "" {
		line, _, _ := strings.Cut(text, "\n")
		item := strings.TrimLeft(line, " ")
		column, listed := len(line)-len(item), false
		for strings.HasPrefix(item, "- ") {
			column, listed = len(line)-len(item), true
			item = strings.TrimLeft(item[2:], " ")
		}
		if k, value, ok := cutKey(item); ok {
			column = len(line) - len(item)
			if key, item = k, value; listed {
				*s.item++
			}
			s.value("", k)
		} else if !listed {
			return text
		}
		var scalar string
		scalar, text = blockScalar(text[len(line)-len(item):], column)
		s.value(key, scalar)
	}
	return ""
}

// cutKey splits "key: value". The value is a suffix of item.
func cutKey(item string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(item, ":")
	ok = ok && key != "" && len(key) <= maxKeyBytes && strings.Count(key, " ") <= 2 &&
		!strings.ContainsAny(key, "\"'`#<>(){}[]=,/") && (value == "" || value[0] == ' ' || value[0] == '\r')
	return key, strings.TrimLeft(value, " \r"), ok
}

// blockScalar reads the value at the start of text, with the lines that
// continue it: those indented past column.
func blockScalar(text string, column int) (scalar, rest string) {
	first, rest, _ := strings.Cut(text, "\n")
	if first == "" {
		return "", rest
	}
	end := len(text) - len(rest)
	for next := rest; next != ""; {
		var line string
		line, next, _ = strings.Cut(next, "\n")
		body := strings.TrimLeft(line, " \r")
		if body == "" {
			continue
		}
		if len(line)-len(body) <= column {
			break
		}
		end = len(text) - len(next)
	}
	scalar, rest = strings.TrimSpace(text[:end]), text[end:]
	if len(scalar) < 2 {
		return scalar, rest
	}
	switch open, closed := scalar[0], scalar[0] == scalar[len(scalar)-1]; {
	case open == '"' && closed:
		return unescape(unfold(scalar[1 : len(scalar)-1])), rest
	case open == '\'' && closed:
		return strings.ReplaceAll(unfold(scalar[1:len(scalar)-1]), "''", "'"), rest
	case (open == '|' || open == '>') && len(first) <= 4:
		return scalar[min(len(first), len(scalar)):], rest
	}
	return unfold(scalar), rest
}

// unfold joins the lines of a YAML scalar: one break is a space, and each
// blank line a break.
func unfold(text string) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	var out strings.Builder
	joint := ""
	for line := range strings.SplitSeq(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			out.WriteByte('\n')
			joint = ""
			continue
		}
		out.WriteString(joint)
		out.WriteString(line)
		if joint = " "; strings.HasSuffix(line, `\`) {
			joint = "\n"
		}
	}
	return out.String()
}
