package shell

import (
	"maps"
	"slices"
	"strings"

	"remit/internal/shell/lex"
)

// function is one that a Python or JavaScript program defines.
type function struct {
	toks     []lex.Token
	loops    map[int]int
	from, to int // of its body in toks
	params   []string
}

// define notes the function whose "def" or "function" has just been reached.
func (s *snippet) define() {
	at := s.pos + 1
	if at+2 >= len(s.toks) || s.toks[at].Kind != lex.Name || s.toks[at+1].Text != "(" {
		return
	}
	f := function{toks: s.toks, loops: s.loops}
	indent := int32(0)
	for i := s.pos - 1; i >= max(0, s.pos-2); i-- {
		if s.toks[i].Kind == lex.End {
			indent = s.toks[i].Indent
			break
		}
	}
	depth := 0
	for f.to = at + 1; f.to < len(s.toks) && s.rereads < maxRereads; f.to++ {
		s.rereads++
		t, last := s.toks[f.to], s.toks[f.to-1]
		switch {
		case t.Kind == lex.Punct && strings.Contains("([{", t.Text):
			depth++
		case closes(t):
			if depth--; depth == 0 && f.from == 0 {
				f.from = f.to + 1
			}
		case f.from == 0 && depth == 1 && t.Kind == lex.Name && last.Kind == lex.Punct && (last.Text == "(" || last.Text == ","):
			f.params = append(f.params, t.Text)
		}
		dedents := t.Text == "\n" && t.Indent <= indent && f.to+1 < len(s.toks) && s.toks[f.to+1].Kind != lex.End
		if depth == 0 && (s.lang == "python" && t.Kind == lex.End && dedents || s.lang != "python" && t.Text == "}" && closes(t)) {
			f.to++
			break
		}
	}
	if f.from > 0 && len(f.params) > 0 {
		put(&s.functions, s.toks[at].Text, f)
	}
}

// maxRereads is how many tokens of one program are spent on finding functions
// and reading them again. Past it, their parameters stay unknown.
const maxRereads = 50_000

// followCall reads a function once more, with the arguments of a call of it.
func (s *snippet) followCall(name string, args object) {
	f, ok := s.functions[name]
	if !ok || s.rereads >= maxRereads || s.depth > MaxDepth/2 || !slices.ContainsFunc(args.items, func(a object) bool { return !a.blank() || a.names != nil }) {
		return
	}
	s.rereads += f.to - f.from + len(s.vars)
	s.within("function "+name, func() {
		toks, pos, loops, vars := s.toks, s.pos, s.loops, s.vars
		s.toks, s.pos, s.loops, s.vars = f.toks[:f.to], f.from, f.loops, maps.Clone(vars)
		for i, param := range f.params {
			arg := either(args.item(i, param), unknownObject())
			arg.key = ""
			s.vars[param] = arg
		}
		s.group("")
		s.toks, s.pos, s.loops, s.vars = toks, pos, loops, vars
	})
}
