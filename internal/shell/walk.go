package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/effect"
)

// stmts reads statements that share an input, and gives their output.
func (r *reader) stmts(list []*syntax.Stmt, in value) value {
	if len(list) == 0 || !r.enter() {
		return value{}
	}
	defer r.leave()
	if len(list) == 1 {
		return r.stmt(list[0], in)
	}
	var outs []value
	for _, s := range list {
		if out := r.stmt(s, in); out.s != "" {
			outs = append(outs, out)
		}
	}
	return join(outs, "")
}

// branch reads statements that may not be reached.
func (r *reader) branch(list []*syntax.Stmt, in value) value {
	r.maybe++
	defer func() { r.maybe-- }()
	return r.stmts(list, in)
}

// subshell runs f and then forgets its variables and its folder.
func (r *reader) subshell(f func() value) value {
	at, mark, params, maybe := r.site, len(r.undo), r.params, r.maybe
	r.maybe = 0
	out := f()
	r.restore(mark)
	r.site, r.params, r.maybe = at, params, maybe
	return out
}

func (r *reader) step() bool {
	if r.steps++; r.steps > MaxSteps {
		r.limit("runs more than %d steps", MaxSteps)
	}
	return r.err == nil
}

func (r *reader) stmt(s *syntax.Stmt, in value) value {
	if s == nil || !r.step() {
		return value{}
	}
	if _, simple := s.Cmd.(*syntax.CallExpr); !simple || r.pick > 0 {
		return r.redirected(s, in)
	}
	// A command is read once for each value that its variables may hold.
	outer, dir := r.picks, r.dir
	r.picks = 0
	out := r.redirected(s, in)
	if n, after := r.picks, r.dir; n > 1 {
		r.maybe++
		for r.pick = 1; r.pick < n; r.pick++ {
			r.dir = dir
			r.redirected(s, in)
		}
		r.maybe--
		r.pick, r.dir = 0, after
	}
	r.picks = outer
	return out
}

func (r *reader) command(cmd syntax.Command, in value) value {
	switch x := cmd.(type) {
	case nil:
		return in // $(< file)
	case *syntax.CallExpr:
		return r.simple(x, in)
	case *syntax.BinaryCmd:
		return r.binary(x, in)
	case *syntax.Block:
		return r.stmts(x.Stmts, in)
	case *syntax.Subshell:
		return r.subshell(func() value { return r.stmts(x.Stmts, in) })
	case *syntax.IfClause:
		return r.ifClause(x, in)
	case *syntax.WhileClause:
		return r.while(x, in)
	case *syntax.ForClause:
		return r.forClause(x, in)
	case *syntax.CaseClause:
		return r.caseClause(x, in)
	case *syntax.FuncDecl:
		if x.Name != nil {
			put(&r.funcs, x.Name.Value, x.Body)
		} else {
			return r.stmt(x.Body, in)
		}
	case *syntax.DeclClause:
		return r.declare(x)
	case *syntax.TimeClause:
		return r.stmt(x.Stmt, in)
	case *syntax.CoprocClause:
		return r.stmt(x.Stmt, in)
	default:
		r.substitutions(cmd)
	}
	return value{}
}

func put[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

// substitutions reads the commands inside a test or arithmetic, and forgets
// the variables that arithmetic may change.
func (r *reader) substitutions(n syntax.Node) {
	syntax.Walk(n, func(n syntax.Node) bool {
		var changed syntax.ArithmExpr
		if !r.step() {
			return false
		}
		switch x := n.(type) {
		case *syntax.Word:
			r.word(x)
			return false
		case *syntax.UnaryArithm:
			changed = x.X
		case *syntax.BinaryArithm:
			if op := x.Op.String(); strings.HasSuffix(op, "=") && !in("== != <= >=", op) {
				changed = x.X
			}
		}
		if w, ok := changed.(*syntax.Word); ok && w.Lit() != "" {
			r.set(w.Lit(), lit(computed))
		}
		return true
	})
}

func (r *reader) binary(x *syntax.BinaryCmd, in value) value {
	if r.chained++; r.chained > maxChain {
		r.limit("joins more than %d commands", maxChain)
	}
	defer func() { r.chained-- }()
	if x.Op == syntax.Pipe || x.Op == syntax.PipeAll {
		start := len(r.effects)
		piped := r.subshell(func() value { return r.stmt(x.X, in) })
		if piped.s == "" {
			piped.s = computed
		}
		// Zsh runs the last stage in the shell itself, so its variables are kept.
		r.maybe++
		at := r.site
		if plain(x.X) && plain(x.Y) {
			r.fed = start
		}
		out := r.stmt(x.Y, piped)
		r.maybe--
		r.site, r.fed = at, -1
		return out
	}
	out := r.stmt(x.X, in)
	if holds, sure := r.holds(x.X); sure && holds == (x.Op == syntax.OrStmt) {
		return out
	}
	r.before = "" // the script looks at whether it worked
	defer r.assume(x.X, x.Op == syntax.AndStmt)()
	if x.Op == syntax.AndStmt && !isTest(x.X) {
		return concat(out, r.stmt(x.Y, in))
	}
	r.maybe++
	other := r.stmt(x.Y, in)
	r.maybe--
	if x.Op == syntax.OrStmt && out.s != "" {
		out.taint(other)
		if out.source != "" || !other.known() || !out.known() {
			return out
		}
	}
	return concat(out, other)
}

// plain reports whether a statement is one program that shows only its own output.
func plain(s *syntax.Stmt) bool {
	x, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(s.Redirs) == 0 && len(x.Args) > 0 && in("cat env printenv echo printf grep cut awk sed docker podman helm gh aws gcloud az", x.Args[0].Lit())
}

// soften adds a trait to the reads from an index on, once it is clear that what they read is not shown.
func (r *reader) soften(from int, t effect.Trait) {
	for i := from; i >= 0 && i < len(r.effects); i++ {
		if e := &r.effects[i]; e.Kind == effect.Read {
			e.Traits = e.Traits&^effect.Secret | t
		}
	}
}

func (r *reader) ifClause(x *syntax.IfClause, in value) value {
	var outs []value
	certain := true
	for ; x != nil; x = x.Else {
		r.stmts(x.Cond, in)
		holds, sure := true, len(x.Cond) == 0
		if r.before = ""; len(x.Cond) == 1 {
			holds, sure = r.holds(x.Cond[0])
		}
		switch {
		case sure && !holds:
			continue
		case sure && certain:
			return r.stmts(x.Then, in)
		}
		certain = false
		forget := func() {}
		if len(x.Cond) == 1 {
			forget = r.assume(x.Cond[0], true)
		}
		outs = append(outs, r.branch(x.Then, in))
		if forget(); len(x.Cond) == 1 {
			defer r.assume(x.Cond[0], false)()
		}
		if sure {
			break
		}
	}
	return join(outs, "")
}

func (r *reader) while(x *syntax.WhileClause, in value) value {
	inputs := []value{in}
	if lines := strings.Split(strings.TrimSuffix(in.s, "\n"), "\n"); in.names == nil && len(lines) > 1 {
		inputs = inputs[:0]
		for _, l := range lines {
			inputs = append(inputs, in.with(l))
		}
	}
	// A loop that shifts through the arguments turns once for each.
	var outs []value
	for i := 0; i < len(inputs) && r.err == nil; i++ {
		before := len(r.params)
		r.stmts(x.Cond, inputs[i])
		outs = append(outs, r.branch(x.Do, inputs[i]))
		if n := len(r.params); n < before && n > 1 {
			inputs = append(inputs, in)
		}
	}
	return join(outs, "")
}

func (r *reader) forClause(x *syntax.ForClause, in value) value {
	it, ok := x.Loop.(*syntax.WordIter)
	if !ok {
		r.substitutions(x.Loop)
		return r.branch(x.Do, in)
	}
	items := r.fields(it.Items)
	if !it.InPos.IsValid() {
		items = r.arguments()
	}
	var outs []value
	for _, item := range items {
		r.bind(it.Name.Value, variable{values: []value{item}})
		outs = append(outs, r.stmts(x.Do, in))
	}
	return join(outs, "")
}

func (r *reader) caseClause(x *syntax.CaseClause, in value) value {
	subject := r.word(x.Word)
	sure := r.certain(x.Word)
	var outs []value
	for _, item := range x.Items {
		hit := false
		for _, p := range item.Patterns {
			pat := r.word(p)
			sure = sure && pat.known() && !strings.ContainsAny(pat.s, `(\`) && !strings.Contains(pat.s, "[:") &&
				(p.Lit() != "" || !strings.ContainsAny(pat.s, "*?["))
			hit = hit || sure && r.spend(len(pat.s)*len(subject.s)) && match(pat.s, subject.s)
		}
		switch {
		case !sure:
			outs = append(outs, r.branch(item.Stmts, in))
		case hit:
			outs = append(outs, r.stmts(item.Stmts, in))
			if item.Op == syntax.Break {
				return join(outs, "")
			}
			sure = false
		}
	}
	return join(outs, "")
}

// redirected reads a statement with its redirections.
func (r *reader) redirected(s *syntax.Stmt, in value) value {
	if len(s.Redirs) == 0 {
		return r.command(s.Cmd, in)
	}
	c := &call{reader: r, name: "redirect", via: "redirect"}
	for _, rd := range s.Redirs {
		switch rd.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = r.heredoc(rd)
		case syntax.WordHdoc:
			in = concat(r.word(rd.Word), lit("\n"))
		case syntax.RdrIn, syntax.RdrInOut:
			for _, f := range r.fields([]*syntax.Word{rd.Word}) {
				in = c.read(f, 0)
				if addr := socket(f.s); addr != "" && rd.N != nil {
					put(&r.sockets, rd.N.Value, f.s)
				} else if addr == "" && rd.Op == syntax.RdrInOut && !strings.HasPrefix(f.s, "/dev/") {
					c.change(f, "edit", 0)
				}
			}
		case syntax.DplIn:
			if dev, ok := r.sockets[rd.Word.Lit()]; ok {
				in = c.read(lit(dev), 0)
			}
		}
	}
	out := r.command(s.Cmd, in)
	if x, ok := s.Cmd.(*syntax.CallExpr); ok && len(x.Args) > 0 && x.Args[0].Lit() != "" {
		c.via = x.Args[0].Lit() + " >"
	}
	kept := out
	for _, rd := range s.Redirs {
		var traits effect.Trait
		switch rd.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn, syntax.RdrInOut, syntax.DplIn:
			continue
		case syntax.AppOut, syntax.AppAll:
			traits = effect.Keeps
		}
		data := out
		if rd.N != nil && rd.N.Value != "1" {
			data = lit(computed)
		}
		if len(rd.Word.Parts) == 1 {
			if p, ok := rd.Word.Parts[0].(*syntax.ProcSubst); ok {
				r.subshell(func() value { return r.stmts(p.Stmts, data) })
				continue
			}
		}
		for _, f := range r.fields([]*syntax.Word{rd.Word}) {
			if rd.Op == syntax.DplOut && (digits(f.s) || f.s == "-" || f.blank()) {
				if f.s = r.sockets[f.s]; f.s == "" {
					continue
				}
			}
			c.write(f, data, traits)
			if addr := socket(f.s); addr != "" && isShell(strings.TrimSuffix(c.via, " >")) {
				c.runFetched(addr)
			}
			if (rd.N == nil || rd.N.Value == "1") && f.s != "/dev/stdout" {
				kept = value{}
			}
		}
	}
	return kept
}

// simple reads a simple command.
func (r *reader) simple(x *syntax.CallExpr, in value) value {
	if len(x.Args) == 0 {
		for _, a := range x.Assigns {
			r.assign(a)
		}
		return value{}
	}
	if name := x.Args[0].Lit(); r.aliases[name] != "" {
		var out value
		expanded := false
		r.within("alias "+name, func() {
			args := r.fields(x.Args[1:])
			out, expanded = r.source(concat(lit(r.aliases[name]+" "), quoted(args)), in), true
		})
		if expanded {
			return out
		}
	}
	argv := r.fields(x.Args)
	if len(x.Assigns) > 0 {
		for _, a := range x.Assigns {
			if a.Name != nil {
				// Only these last for one command; what the command sets, as read does, stays.
				defer r.bind(a.Name.Value, r.vars[a.Name.Value])
				r.assign(a)
				r.hookVariable(a.Name.Value)
			}
		}
	}
	if len(argv) > 0 && r.funcs[argv[0].s] != nil {
		return r.function(argv, in)
	}
	return r.exec(argv, in)
}

func (r *reader) function(argv []value, in value) (out value) {
	name, called := argv[0].s, false
	// A long stored script calls its helpers again and again; late repeats add nothing worth asking about.
	if r.stored > 0 && r.steps > MaxSteps/4 {
		key := join(argv, " ").s
		if r.called[key] {
			return lit(computed)
		}
		put(&r.called, key, true)
	}
	// A function may call itself once, which is enough to see what its other branches do.
	for _, turn := range [...]string{"function ", "inner function "} {
		if called {
			break
		}
		r.within(turn+name, func() {
			params := r.params
			r.params = append([]value{r.param(0)}, argv[1:]...)
			out, called = r.stmts([]*syntax.Stmt{r.funcs[name]}, in), true
			r.params = params
		})
	}
	if !called && forks(r.funcs[name], name) {
		r.emit(effect.Effect{Kind: effect.Run, Class: effect.System, Traits: effect.HighImpact, Target: "processes", Verb: "exhaust", Via: "fork bomb"})
	}
	return out
}

// forks reports whether a function pipes itself into itself.
func forks(body *syntax.Stmt, name string) (found bool) {
	calls := func(s *syntax.Stmt) bool {
		x, ok := s.Cmd.(*syntax.CallExpr)
		return ok && len(x.Args) > 0 && x.Args[0].Lit() == name
	}
	syntax.Walk(body, func(n syntax.Node) bool {
		x, ok := n.(*syntax.BinaryCmd)
		found = found || ok && x.Op == syntax.Pipe && calls(x.X) && calls(x.Y)
		return !found
	})
	return found
}

// quoted gives words as shell text that reads back as the same words.
func quoted(words []value) value {
	qs := make([]value, len(words))
	for i, w := range words {
		if qs[i] = w.with(w.s); !w.glob {
			qs[i].s = "'" + strings.ReplaceAll(w.s, "'", `'\''`) + "'"
		}
	}
	return join(qs, " ")
}
