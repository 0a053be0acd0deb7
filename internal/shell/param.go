package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxPatterned = 512 // bytes in a value that a pattern is tried on

func index(x syntax.ArithmExpr) string {
	if w, ok := x.(*syntax.Word); ok {
		return w.Lit()
	}
	return ""
}

// elements gives "$@" or "${array[@]}" as separate words.
func (r *reader) elements(part syntax.WordPart) ([]value, bool) {
	x, ok := part.(*syntax.ParamExp)
	if !ok || x.Param == nil || x.Length || x.Excl || x.Exp != nil || x.Repl != nil || x.Slice != nil {
		return nil, false
	}
	if x.Param.Value == "@" {
		return r.arguments(), true
	}
	if v := r.vars[x.Param.Value]; v.array && index(x.Index) == "@" {
		return v.values, true
	}
	return nil, false
}

// parameter expands $name and ${...}.
func (r *reader) parameter(x *syntax.ParamExp) value {
	if x.Param == nil {
		if x.NestedParam != nil {
			return r.part(x.NestedParam, false).opaque()
		}
		return lit(computed)
	}
	name := x.Param.Value
	v := r.lookup(name)
	if x.Index != nil {
		r.substitutions(x.Index)
		if list := r.vars[name]; list.array && len(list.values) > 0 {
			switch n, err := strconv.Atoi(index(x.Index)); {
			case in("@ *", index(x.Index)):
				v = join(list.values, " ")
			case err == nil && n >= 0 && n < len(list.values):
				v = list.values[n]
			default:
				r.picks = max(r.picks, min(len(list.values), maxValues))
				v = list.values[min(r.pick, len(list.values)-1)]
			}
		}
	}
	if x.Excl && v.known() && x.Index == nil {
		v = r.lookup(v.s)
	}
	switch {
	case x.Length:
		return lit(computed)
	case x.Slice != nil:
		return r.slice(v, x.Slice)
	case x.Repl != nil:
		old, with := r.word(x.Repl.Orig), r.word(x.Repl.With)
		n := 1
		if x.Repl.All {
			n = -1
		}
		if wild(old.s) || old.s == "" || !old.known() || !r.spend(len(v.s)*len(with.s)) {
			return v.opaque()
		}
		return v.with(strings.Replace(v.s, old.s, with.s, n))
	case x.Exp != nil:
		return r.operate(name, v, x.Exp)
	}
	return v
}

func (r *reader) slice(v value, s *syntax.Slice) value {
	for _, x := range [...]syntax.ArithmExpr{s.Offset, s.Length} {
		if x != nil {
			r.substitutions(x)
		}
	}
	from, err := strconv.Atoi(index(s.Offset))
	n := len(v.s)
	if s.Length != nil && err == nil {
		n, err = strconv.Atoi(index(s.Length))
	}
	if err != nil || !v.known() || from < 0 || n < 0 || from > len(v.s) {
		return v.opaque()
	}
	return v.with(v.s[from : from+min(n, len(v.s)-from)])
}

func (r *reader) operate(name string, v value, x *syntax.Expansion) value {
	arg := r.word(x.Word)
	missing := v.s == "" || v.s == unset
	switch x.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if !missing {
			return v
		}
		arg.taint(v)
		if x.Op == syntax.AssignUnset || x.Op == syntax.AssignUnsetOrNull {
			r.set(name, arg)
		}
		return arg
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if v.s == "" {
			return value{}
		}
		return arg
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if missing {
			return v.opaque()
		}
		return v
	case syntax.UpperAll:
		return v.with(strings.ToUpper(v.s))
	case syntax.LowerAll:
		return v.with(strings.ToLower(v.s))
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if len(v.s) > maxPatterned || len(arg.s) > maxPatterned || !r.spend(len(v.s)*len(v.s)) {
			break
		}
		suffix := x.Op == syntax.RemSmallSuffix || x.Op == syntax.RemLargeSuffix
		fromEnd := x.Op == syntax.RemSmallSuffix || x.Op == syntax.RemLargePrefix
		for n := range len(v.s) + 1 {
			if fromEnd {
				n = len(v.s) - n
			}
			if suffix && match(arg.s, v.s[n:]) {
				return v.with(v.s[:n])
			}
			if !suffix && match(arg.s, v.s[:n]) {
				return v.with(v.s[n:])
			}
		}
		return v.with(v.s)
	}
	return v.opaque()
}
