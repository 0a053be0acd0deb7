package shell

import "strings"

// options is a command line taken apart.
type options struct {
	flags []flag
	args  []value
	// dashes is how many operands stood before "--", or -1.
	dashes int
}

type flag struct {
	name string
	val  value
}

// style is how a program reads its command line.
type style uint8

const (
	leading  style = 1 << iota // flags end at the first operand
	longOnly                   // -name is one flag, not a cluster
)

// getopt takes args apart. valued lists the flags that take a value.
func getopt(args []value, valued string, how style) options {
	o := options{dashes: -1}
	for i := 0; i < len(args); i++ {
		a := args[i]
		next := func() (v value) {
			if i++; i < len(args) {
				v = args[i]
			}
			return v
		}
		switch {
		case a.s == "--":
			o.dashes = len(o.args)
			o.args = append(o.args, args[i+1:]...)
			return o
		case len(a.s) < 2 || a.s[0] != '-':
			if how&leading != 0 {
				o.args = args[i:len(args):len(args)]
				return o
			}
			o.args = append(o.args, a)
		case a.s[1] == '-' || how&longOnly != 0 || in(valued, a.s):
			name, val, attached := strings.Cut(a.s, "=")
			f := flag{name: name}
			if attached {
				f.val = a.with(val)
			} else if in(valued, name) {
				f.val = next()
			}
			o.flags = append(o.flags, f)
		default:
			for j := 1; j < min(len(a.s), 64); j++ {
				f := flag{name: "-" + a.s[j:j+1]}
				if in(valued, f.name) {
					if f.val = a.with(a.s[j+1:]); f.val.s == "" {
						f.val = next()
					}
					j = len(a.s)
				}
				o.flags = append(o.flags, f)
			}
		}
	}
	return o
}

// has reports whether one of the flags is given, and not as --flag=false.
func (o options) has(names string) bool {
	for _, f := range o.flags {
		if in(names, f.name) && f.val.s != "false" {
			return true
		}
	}
	return false
}

// abbreviates is has for a long flag that GNU programs and git let be cut short.
func (o options) abbreviates(name string) bool {
	for _, f := range o.flags {
		if len(f.name) > 2 && strings.HasPrefix(name, f.name) {
			return true
		}
	}
	return false
}

// get gives the last value of any of the flags.
func (o options) get(names string) (v value) {
	for _, f := range o.flags {
		if in(names, f.name) {
			v = f.val
		}
	}
	return v
}

func (o options) all(names string) (vs []value) {
	for _, f := range o.flags {
		if in(names, f.name) {
			vs = append(vs, f.val)
		}
	}
	return vs
}

func (o options) arg(i int) value {
	if i >= 0 && i < len(o.args) {
		return o.args[i]
	}
	return value{}
}

func (o options) rest(i int) []value { return o.args[min(i, len(o.args)):] }

// rehearsal reports whether the command only says what it would do.
func (o options) rehearsal() bool {
	for _, f := range o.flags {
		if in("--dry-run --dryrun -dry-run --what-if --whatif --help -help --pretend", f.name) && !in("false none", f.val.s) {
			return true
		}
	}
	return false
}

func or(a, b value) value {
	if a.s != "" {
		return a
	}
	return b
}

func orHere(args []value) []value {
	if len(args) == 0 {
		return []value{lit(".")}
	}
	return args
}
