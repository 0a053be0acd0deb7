package shell

import (
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/shell/lex"
)

// sedWrites gives the files that a sed script writes with the command w, or with
// the flag w of a substitution.
func sedWrites(script string) (files []string) {
	// past skips to the end of a part that a delimiter closes.
	past := func(s string, delimiter byte) string {
		for i := 0; i < len(s); i++ {
			switch s[i] {
			case '\\':
				i++
			case delimiter:
				return s[i+1:]
			}
		}
		return ""
	}
	for s := script; s != ""; {
		command := s[0]
		switch s = s[1:]; {
		case command == '/':
			s = past(s, '/')
		case s == "":
		case command == '\\':
			s = past(s[1:], s[0])
		case command == 's' || command == 'y':
			s = strings.TrimLeft(past(past(s[1:], s[0]), s[0]), "gpiImMe0123456789")
		case strings.IndexByte(":btT", command) >= 0: // a label
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != ';' && r != '\n' })
		case strings.IndexByte("wWrRaice#", command) >= 0: // these take the rest of the line
			var rest string
			if rest, s, _ = strings.Cut(s, "\n"); command|0x20 == 'w' {
				files = append(files, strings.TrimSpace(rest))
			}
		}
	}
	return files
}

// awkRedirects reads where an awk program's print statements send their text.
// Settings are the -v arguments.
func (c *call) awkRedirects(code value, settings []value, data value) {
	if !strings.Contains(code.s, "print") || !strings.ContainsAny(code.s, ">|") {
		return
	}
	toks := lex.Tokens("awk", code.s)
	named := map[string]value{}
	for _, v := range settings {
		name, text, _ := strings.Cut(v.s, "=")
		named[name] = v.with(text)
	}
	printing, depth := false, 0
	for i := 0; i < len(toks); i++ {
		switch t := toks[i]; {
		case t.Kind == lex.Name && (t.Text == "print" || t.Text == "printf"):
			printing, depth = true, 0
		case t.Kind == lex.Name && i+2 < len(toks) && toks[i+1].Text == "=" && toks[i+2].Kind == lex.String:
			named[t.Text] = code.with(toks[i+2].Text)
		case t.Kind == lex.End || t.Kind == lex.Punct && t.Text == "}":
			printing = false
		case t.Kind != lex.Punct || !printing:
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		case depth == 0 && (t.Text == ">" || t.Text == "|"):
			appends := i+1 < len(toks) && toks[i+1].Text == ">"
			if appends {
				i++
			}
			start := i + 1
			for i+1 < len(toks) && toks[i+1].Kind != lex.End && toks[i+1].Text != "}" {
				i++
			}
			switch target, known := awkText(toks[start:i+1], named); {
			case !known:
			case t.Text == "|":
				c.shell(code.with(target))
			default:
				c.write(code.with(target), data.opaque(), when(appends, effect.Keeps))
			}
		}
	}
}

// awkText gives the value of strings and known variables side by side.
func awkText(toks []lex.Token, named map[string]value) (text string, known bool) {
	var b strings.Builder
	for _, t := range toks {
		v, ok := named[t.Text]
		switch {
		case t.Kind == lex.Punct && (t.Text == "(" || t.Text == ")"):
		case t.Kind == lex.Name && ok:
			b.WriteString(v.s)
		case slices.Contains([]lex.Kind{lex.String, lex.Raw, lex.Template}, t.Kind):
			b.WriteString(t.Text)
		default:
			return "", false
		}
	}
	return b.String(), b.Len() > 0
}
