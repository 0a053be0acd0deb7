package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func isTest(s *syntax.Stmt) bool {
	switch x := s.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.CallExpr:
		return len(x.Args) > 0 && in("[ test grep false", x.Args[0].Lit())
	}
	return false
}

// holds settles a condition that only compares a script's arguments with
// literal text, so that "./task.sh build" is not blamed for "./task.sh wipe".
// Ruling a branch out is the one way to lose an effect, so nothing else is tried.
func (r *reader) holds(s *syntax.Stmt) (holds, sure bool) {
	var a, b *syntax.Word
	var op string
	switch x := s.Cmd.(type) {
	case *syntax.CallExpr:
		if len(x.Args) != 5 || x.Args[0].Lit() != "[" || r.funcs["["] != nil || r.aliases["["] != "" {
			return false, false
		}
		a, op, b = x.Args[1], x.Args[2].Lit(), x.Args[3]
	case *syntax.TestClause:
		t, ok := x.X.(*syntax.BinaryTest)
		if !ok {
			return false, false
		}
		a, _ = t.X.(*syntax.Word)
		b, _ = t.Y.(*syntax.Word)
		op = t.Op.String()
	}
	if a == nil || b == nil || len(s.Redirs) > 0 || s.Background || !in("= == !=", op) || !r.certain(a) || !r.certain(b) {
		return false, false
	}
	x, y := r.word(a).s, r.word(b).s
	if strings.ContainsAny(x+y, "*?[( ") {
		return false, false
	}
	return (x == y) == (op != "!=") != s.Negated, true
}

// certain reports whether a word is made only of literal text and of the
// arguments of a script or function, directly or by way of a variable.
func (r *reader) certain(w *syntax.Word) bool {
	sure := len(r.params) > 0 && len(r.params) < 64
	if !sure {
		return false
	}
	syntax.Walk(w, func(n syntax.Node) bool {
		switch x := n.(type) {
		case *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst, *syntax.ExtGlob:
			sure = false
		case *syntax.ParamExp:
			plain := x.Param != nil && x.Repl == nil && x.Slice == nil && x.Index == nil && !x.Excl && !x.Length &&
				(x.Exp == nil || x.Exp.Op == syntax.DefaultUnsetOrNull || x.Exp.Op == syntax.DefaultUnset)
			sure = sure && plain && (digits(x.Param.Value) && x.Param.Value != "0" || r.vars[x.Param.Value].argument)
		}
		return sure
	})
	for _, p := range r.params {
		sure = sure && p.known() && !p.glob
	}
	return sure
}

// assume takes it that a test came out one way, until forget is called. It only
// learns that a file is absent, as in "[ -f .env ] || cp .env.example .env".
func (r *reader) assume(s *syntax.Stmt, outcome bool) (forget func()) {
	before := r.missing
	if file, exists := existence(s); file != nil && exists != outcome && plainWord(file) {
		r.missing = r.key(r.word(file).s)
	}
	return func() { r.missing = before }
}

// existence gives the file of a test that succeeds if it exists, or if it does not.
func existence(s *syntax.Stmt) (file *syntax.Word, exists bool) {
	const tests = "-e -f -s"
	exists = !s.Negated
	switch x := s.Cmd.(type) {
	case *syntax.CallExpr:
		args := x.Args
		if len(args) == 0 || !in("[ test", args[0].Lit()) {
			return nil, false
		}
		if args = args[1:]; len(args) > 0 && args[0].Lit() == "!" {
			args, exists = args[1:], !exists
		}
		if (len(args) == 2 || len(args) == 3 && args[2].Lit() == "]") && in(tests, args[0].Lit()) {
			file = args[1]
		}
	case *syntax.TestClause:
		t, _ := x.X.(*syntax.UnaryTest)
		if t != nil && t.Op == syntax.TsNot {
			t, _ = t.X.(*syntax.UnaryTest)
			exists = !exists
		}
		if t != nil && in(tests, t.Op.String()) {
			file, _ = t.X.(*syntax.Word)
		}
	}
	return file, exists
}

// plainWord reports whether expanding a word once more runs nothing.
func plainWord(w *syntax.Word) bool {
	plain := true
	syntax.Walk(w, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			plain = false
		}
		return plain
	})
	return plain
}
