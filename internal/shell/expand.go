package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxBraces = 1024 // words that the braces of one word expand to

// splitter builds the fields of a word.
type splitter struct {
	done  []value
	parts []value
	wild  bool // the current field has an unquoted wildcard
}

func (s *splitter) add(v value) { s.parts = append(s.parts, v) }

func (s *splitter) end(r *reader) {
	if len(s.parts) == 0 {
		return
	}
	v := merge(s.parts)
	if r.spend(len(v.s) + 64); s.wild {
		s.done = append(s.done, r.glob(v)...)
	} else {
		s.done = append(s.done, v)
	}
	s.parts, s.wild = s.parts[:0], false
}

// merge joins the parts of one word. A name with more text around it is no
// longer a name that the search found, unless that text is only a slash.
func merge(parts []value) value {
	v := join(parts, "")
	if len(parts) > 1 {
		if strings.TrimRight(v.s, "/") != parts[0].s {
			v.names = nil
		}
		for _, p := range parts {
			v.glob = v.glob || p.glob
		}
	}
	return v
}

// fields expands words as the arguments of a command.
func (r *reader) fields(words []*syntax.Word) []value {
	s := splitter{done: make([]value, 0, len(words))}
	for _, w := range words {
		if len(w.Parts) == 1 {
			if l, ok := w.Parts[0].(*syntax.Lit); ok && !strings.ContainsAny(l.Value, `\{*?[~`) {
				s.done = append(s.done, lit(l.Value))
				continue
			}
		}
		for _, parts := range r.braces(w) {
			for i, p := range parts {
				r.split(&s, p, i == 0)
			}
			s.end(r)
		}
	}
	r.spend(16 * len(words))
	return s.done
}

func (r *reader) split(s *splitter, part syntax.WordPart, first bool) {
	switch x := part.(type) {
	case *syntax.Lit:
		s.wild = s.wild || wild(x.Value)
		s.add(r.part(x, first))
	case *syntax.ExtGlob:
		s.wild = true
		s.add(lit("*"))
	case *syntax.DblQuoted:
		if len(x.Parts) == 0 {
			s.add(value{})
		}
		for _, p := range x.Parts {
			list, ok := r.elements(p)
			if !ok {
				s.add(r.quotedPart(p, "$`\"\\"))
			}
			for i, v := range list {
				if i > 0 {
					s.end(r)
				}
				s.add(v)
			}
		}
	case *syntax.ParamExp, *syntax.CmdSubst:
		v := r.part(x, false)
		if v.names != nil {
			s.add(v)
			return
		}
		gaps := " \t\n"
		if ifs, ok := r.assigned("IFS"); ok {
			gaps += ifs.s
		}
		for rest := v.s; rest != "" && r.err == nil; {
			i := strings.IndexAny(rest, gaps)
			if i < 0 {
				i = len(rest)
			}
			if i > 0 {
				s.wild = s.wild || wild(rest[:i])
				s.add(v.with(rest[:i]))
			}
			if i < len(rest) {
				s.end(r)
				i++
			}
			rest = rest[i:]
		}
	default:
		s.add(r.part(part, first))
	}
}

// word expands a word that is not split, as in an assignment.
func (r *reader) word(w *syntax.Word) value {
	if w == nil {
		return value{}
	}
	parts := make([]value, len(w.Parts))
	for i, p := range w.Parts {
		parts[i] = r.part(p, i == 0)
	}
	v := merge(parts)
	if !r.spend(len(v.s)) {
		return value{}
	}
	return v
}

func (r *reader) part(part syntax.WordPart, first bool) value {
	switch x := part.(type) {
	case *syntax.Lit:
		if first && strings.HasPrefix(x.Value, "~") {
			return lit(r.tilde(unquote(x.Value, "")))
		}
		return lit(unquote(x.Value, ""))
	case *syntax.SglQuoted:
		if x.Dollar {
			return lit(unescape(x.Value))
		}
		return lit(x.Value)
	case *syntax.DblQuoted:
		return r.quotedParts(x.Parts, "$`\"\\")
	case *syntax.ParamExp:
		if !r.enter() {
			return value{}
		}
		defer r.leave()
		return r.parameter(x)
	case *syntax.CmdSubst:
		v := r.subshell(func() value { return r.stmts(x.Stmts, value{}) })
		if v.s = strings.TrimRight(v.s, "\n"); v.s == "" && len(x.Stmts) > 0 {
			v.s = computed
		}
		return v
	case *syntax.ProcSubst:
		v := r.subshell(func() value { return r.stmts(x.Stmts, value{}) })
		r.temps++
		name := "/dev/fd/" + strconv.Itoa(62+r.temps)
		if x.Op == syntax.CmdOut {
			put(&r.sinks, name, x)
		}
		put(&r.files, name, v)
		return lit(name)
	case *syntax.ArithmExp:
		if x.X != nil && r.enter() {
			r.substitutions(x.X)
			r.leave()
		}
	}
	return lit(computed)
}

func (r *reader) quotedPart(p syntax.WordPart, escapable string) value {
	if l, ok := p.(*syntax.Lit); ok {
		return lit(unquote(l.Value, escapable))
	}
	return r.part(p, false)
}

func (r *reader) quotedParts(parts []syntax.WordPart, escapable string) value {
	vs := make([]value, len(parts))
	for i, p := range parts {
		vs[i] = r.quotedPart(p, escapable)
	}
	return merge(vs)
}

func (r *reader) heredoc(rd *syntax.Redirect) value {
	if rd.Hdoc == nil {
		return value{}
	}
	if end := rd.Word.Lit(); end == "" || strings.Contains(end, `\`) {
		return lit(rd.Hdoc.Lit())
	}
	return r.quotedParts(rd.Hdoc.Parts, "$`\\")
}

func (r *reader) tilde(s string) string {
	user, rest, slash := strings.Cut(s[1:], "/")
	if slash {
		rest = "/" + rest
	}
	home := r.lookup("HOME").s
	switch {
	case user == "" || strings.HasSuffix(home, "/"+user):
		return home + rest
	case user == "+":
		return r.dir + rest
	case user == "-":
		return computed + rest
	case user == "root":
		return "/root" + rest
	case strings.HasPrefix(home, "/Users/"):
		return "/Users/" + user + rest
	}
	return "/home/" + user + rest
}

// unquote removes the backslashes before the escapable bytes, or before any.
func unquote(s, escapable string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (escapable == "" || strings.IndexByte(escapable, s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// unescape reads the escapes of $'...', printf and echo -e.
func unescape(s string) string {
	var b strings.Builder
	for {
		before, after, ok := strings.Cut(s, `\`)
		b.WriteString(before)
		if !ok || after == "" {
			return b.String()
		}
		set, base, width, skip := "0123456789abcdefABCDEF", 16, 0, 1
		switch c := after[0]; {
		case c == 'x':
			width = 2
		case c == 'u':
			width = 4
		case c == 'U':
			width = 8
		case '0' <= c && c <= '7':
			set, base, width, skip = "01234567", 8, 3, 0
		}
		n := skip
		for n < len(after) && n < skip+width && strings.IndexByte(set, after[n]) >= 0 {
			n++
		}
		code, err := strconv.ParseInt(after[skip:n], base, 32)
		switch i := strings.IndexByte(`abefnrtv\'"`, after[0]); {
		case err == nil && code == 0:
			b.WriteByte('\n') // a separator, for xargs -0
		case err == nil:
			b.WriteRune(rune(code))
		case i >= 0:
			b.WriteByte("\a\b\x1b\f\n\r\t\v\\'\""[i])
		default:
			b.WriteString(`\` + after[:1])
		}
		s = after[n:]
	}
}

// braces gives the parts of each word that w expands to.
func (r *reader) braces(w *syntax.Word) [][]syntax.WordPart {
	opens := 0
	for _, p := range w.Parts {
		if l, ok := p.(*syntax.Lit); ok {
			opens += strings.Count(l.Value, "{")
		}
	}
	if opens > MaxDepth {
		r.limit("has more than %d braces in one word", MaxDepth)
	}
	split := *w // SplitBraces changes the word, which a loop reads again
	if opens == 0 || r.err != nil || !syntax.SplitBraces(&split) {
		return [][]syntax.WordPart{w.Parts}
	}
	return r.product(split.Parts)
}

func (r *reader) product(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, p := range parts {
		choices := [][]syntax.WordPart{{p}}
		switch b, ok := p.(*syntax.BraceExp); {
		case ok && b.Sequence:
			choices = sequence(b)
		case ok:
			choices = nil
			for _, e := range b.Elems {
				choices = append(choices, r.product(e.Parts)...)
			}
		default:
			if l, ok := p.(*syntax.Lit); ok && l.Value == "" {
				continue
			}
		}
		if len(words)*len(choices) > maxBraces {
			r.limit("has braces that expand to more than %d words", maxBraces)
		}
		if !r.spend(16 * len(words) * len(choices) * len(parts)) {
			return nil
		}
		var next [][]syntax.WordPart
		for _, w := range words {
			for _, c := range choices {
				next = append(next, append(w[:len(w):len(w)], c...))
			}
		}
		words = next
	}
	return words
}

// sequence spells out a range of letters. Numbers change nothing about what a
// command does, so they are left unknown.
func sequence(b *syntax.BraceExp) (choices [][]syntax.WordPart) {
	from, to := b.Elems[0].Lit(), b.Elems[1].Lit()
	if len(from) != 1 || len(to) != 1 || digits(from) {
		return [][]syntax.WordPart{{&syntax.Lit{Value: computed}}}
	}
	for c := rune(min(from[0], to[0])); c <= rune(max(from[0], to[0])); c++ {
		choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: string(c)}})
	}
	return choices
}
