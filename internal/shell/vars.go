package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/effect"
)

const maxValues = 8 // that one variable is remembered to maybe hold

// variable is a shell variable.
type variable struct {
	values   []value // what it may hold, the latest first; or the elements of an array
	array    bool
	argument bool // it certainly holds an argument of the script
}

type binding struct {
	name string
	old  variable
}

func (r *reader) bind(name string, v variable) {
	r.undo = append(r.undo, binding{name, r.vars[name]})
	put(&r.vars, name, v)
}

func (r *reader) restore(mark int) {
	for i := len(r.undo) - 1; i >= mark; i-- {
		r.vars[r.undo[i].name] = r.undo[i].old
	}
	r.undo = r.undo[:mark]
}

// set assigns a variable. In a branch, it may also keep what it held.
func (r *reader) set(name string, v value) {
	values := []value{v}
	if old := r.vars[name]; r.maybe > 0 && !old.array {
		if old.values == nil && name == "HOME" {
			old.values = []value{lit(r.home)}
		}
		for _, o := range old.values {
			if o.s != v.s && o.s != "" && len(values) < maxValues {
				values = append(values, o)
			}
		}
	}
	r.bind(name, variable{values: values})
}

func (r *reader) assign(a *syntax.Assign) {
	if a.Name == nil {
		return
	}
	name := a.Name.Value
	if a.Index != nil {
		r.substitutions(a.Index)
	}
	if a.Array != nil || a.Index != nil {
		var elems []value
		if a.Append || a.Index != nil {
			elems = slices.Clip(r.vars[name].values)
		}
		if a.Array == nil {
			elems = append(elems, r.word(a.Value))
		} else {
			for _, e := range a.Array.Elems {
				if e.Value != nil {
					elems = append(elems, r.fields([]*syntax.Word{e.Value})...)
				}
			}
		}
		r.spend(64 * len(elems))
		r.bind(name, variable{values: append([]value{}, elems...), array: true})
		return
	}
	argument := a.Value != nil && !a.Append && r.maybe == 0 && a.Value.Lit() == "" && r.certain(a.Value)
	v := r.word(a.Value)
	if a.Append {
		v = concat(r.lookup(name), v)
	}
	if r.set(name, v); argument {
		r.vars[name] = variable{values: []value{v}, argument: true}
	}
}

func (r *reader) declare(x *syntax.DeclClause) value {
	named := false
	for _, a := range x.Args {
		switch {
		case a.Name == nil && a.Value != nil:
			start := len(r.effects)
			fields := r.fields([]*syntax.Word{a.Value})
			// export $(cat .env) loads settings, as source does.
			if len(r.effects) == start+1 && len(fields) == 1 && fields[0].blank() {
				r.soften(start, effect.Presents)
			}
			for _, f := range fields {
				if name, val, ok := strings.Cut(f.s, "="); ok {
					r.set(name, f.with(val))
				}
				named = named || !strings.HasPrefix(f.s, "-") || strings.ContainsAny(f.s, "fF")
			}
		case a.Naked:
			named = true
		default:
			named = true
			r.assign(a)
			r.hookVariable(a.Name.Value)
		}
	}
	if named || x.Variant.Value == "local" {
		return value{}
	}
	return r.environment(x.Variant.Value, "*")
}

// environment reads a variable, or with "*" all of them, to show it.
func (r *reader) environment(via, name string) value {
	r.emit(effect.Effect{Kind: effect.Read, Class: effect.Variable, Target: name, Verb: "read", Via: via})
	return value{s: computed, from: []string{"$" + name}}
}

// hookVariable reads the value of a variable that programs run as a command.
func (r *reader) hookVariable(name string) {
	switch {
	case in("GIT_SSH_COMMAND GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF GIT_ASKPASS EDITOR VISUAL PAGER MANPAGER PROMPT_COMMAND", name):
		r.within("$"+name, func() { r.subshell(func() value { return r.source(r.lookup(name), value{}) }) })
	case name == "BASH_ENV":
		(&call{reader: r, name: "bash", via: "BASH_ENV"}).script(r.lookup(name), "sh", nil)
	}
}

func (r *reader) param(n int) value {
	switch {
	case n < len(r.params):
		return r.params[n]
	case n == 0:
		return lit("bash")
	}
	return value{}
}

func (r *reader) arguments() []value { return r.params[min(1, len(r.params)):] }

// assigned gives a variable only if this call set it.
func (r *reader) assigned(name string) (value, bool) {
	v := r.vars[name]
	if len(v.values) == 0 {
		return value{}, v.array
	}
	if v.array {
		return v.values[0], true
	}
	r.picks = max(r.picks, len(v.values))
	return v.values[min(r.pick, len(v.values)-1)], true
}

func (r *reader) lookup(name string) value {
	if v, ok := r.assigned(name); ok {
		return v
	}
	if digits(name) {
		n, _ := strconv.Atoi(name)
		return r.param(n)
	}
	switch name {
	case "HOME", "USERPROFILE":
		return lit(r.home)
	case "PWD":
		return lit(r.dir)
	case "BASH_SOURCE":
		return r.param(0)
	case "IFS":
		return lit(" ")
	case "@", "*":
		return join(r.arguments(), " ")
	case "?", "$", "!", "#", "-", "_", "RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "OLDPWD", "OSTYPE", "HOSTNAME":
		return lit(computed)
	}
	v := value{s: unset, from: []string{"$" + name}}
	if r.world.Getenv != nil && r.host == "" && !secretName(name) {
		// Effects are shown and recorded, so what may be a credential stays unknown.
		if s := r.world.Getenv(name); strings.Contains(s, "@") {
			v.s = computed
		} else if s != "" {
			v.s = s
		}
	}
	if v.s != unset {
		return v
	}
	switch name {
	case "TMPDIR", "TMP", "TEMP", "RUNNER_TEMP":
		return lit("/tmp")
	case "USER", "LOGNAME":
		return lit(r.home[strings.LastIndexByte(r.home, '/')+1:])
	case "SHELL":
		return lit("/bin/sh")
	case "CLAUDE_PROJECT_DIR":
		return lit(slashed(r.world.Dir))
	}
	if r.nounset {
		v.s = computed
	}
	return v
}

func secretName(name string) bool {
	return contains(strings.ToUpper(name), "TOKEN KEY SECRET PASS AUTH CRED PRIVATE COOKIE SESSION DSN WEBHOOK _PAT _PWD")
}
