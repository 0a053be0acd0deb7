package shell

import (
	"path"
	"strconv"
	"strings"

	"remit/internal/effect"
)

func (c *call) nothing() { c.out = value{} }

// asks reads a program that only reports on this machine.
func (c *call) asks() { c.out = lit(computed) }

func (c *call) cd() {
	c.out = value{}
	dir := c.parse("").arg(0)
	switch {
	case c.name == "popd":
		dir = or(c.lookup(" stack"), lit("."))
		if dir.s == unset {
			return
		}
	case c.name == "pushd":
		c.bind(" stack", variable{values: []value{lit(c.dir)}})
	case dir.s == "-":
		dir = c.lookup("OLDPWD")
	case len(c.args) == 0:
		dir = c.lookup("HOME")
	}
	c.bind("OLDPWD", variable{values: []value{lit(c.dir)}})
	from := c.dir
	c.chdir(dir)
	// A cd that fails leaves the next command where the shell was. Any earlier effect may have made the folder.
	if c.before = ""; len(c.effects) == 0 && c.stored == 0 && c.world.List != nil && c.host == "" && known(c.dir) {
		if _, ok := c.world.List(c.dir); !ok {
			c.before = from
		}
	}
}

func (c *call) pwd() { c.out = lit(c.dir + "\n") }

func (c *call) whoami() { c.out = concat(c.lookup("USER"), lit("\n")) }

func (c *call) echo() {
	args, end, escapes := c.args, "\n", false
	for len(args) > 0 && len(args[0].s) > 1 && args[0].s[0] == '-' && strings.Trim(args[0].s[1:], "neE") == "" {
		if escapes = escapes || strings.Contains(args[0].s, "e"); strings.Contains(args[0].s, "n") {
			end = ""
		}
		args = args[1:]
	}
	if c.out = join(args, " "); escapes {
		c.out.s = unescape(c.out.s)
	}
	c.out.s += end
	c.showsVariables(c.out)
}

// showsVariables records the inherited variables with secret names that v holds.
func (c *call) showsVariables(v value) {
	for _, f := range v.from {
		if name, ok := strings.CutPrefix(f, "$"); ok && secretName(name) {
			c.environment(c.via, name)
		}
	}
}

func (c *call) printf() {
	o := getopt(c.args, "-v", leading)
	format, args := unescape(o.arg(0).s), o.rest(1)
	var b strings.Builder
	for again := true; again && c.spend(len(format)); again = again && len(args) > 0 {
		again = false
		for i := 0; i < len(format); i++ {
			if format[i] != '%' {
				b.WriteByte(format[i])
				continue
			}
			for i++; i < len(format) && strings.IndexByte("-+ #.0123456789", format[i]) >= 0; {
				i++
			}
			switch {
			case i < len(format) && format[i] == '%':
				b.WriteByte('%')
			case len(args) > 0:
				if i < len(format) && format[i] == 'b' {
					b.WriteString(unescape(args[0].s))
				} else {
					b.WriteString(args[0].s)
				}
				args, again = args[1:], true
			}
		}
	}
	c.out = join(o.args, "")
	c.out.s = b.String()
	if name := o.get("-v").s; name != "" {
		c.set(name, c.out)
		c.out = value{}
	}
	c.showsVariables(c.out)
}

func (c *call) eval() {
	code := join(c.args, " ")
	if code.source != "" && code.blank() {
		c.runFetched(code.source)
		return
	}
	if c.stored > 0 {
		code = loose(code)
	}
	if !code.blank() {
		c.out = c.source(code, c.in)
	}
}

func (c *call) trap() {
	if o := c.parse(""); len(o.args) > 1 {
		c.shell(o.args[0], c.params...)
	}
	c.out = value{}
}

func (c *call) alias() {
	for _, a := range c.args {
		if name, text, ok := strings.Cut(a.s, "="); ok {
			put(&c.aliases, name, text)
		}
	}
}

func (c *call) readLine() {
	o := c.parse("-p -d -n -N -t -u")
	line := or(c.in, lit(computed))
	line.s, _, _ = strings.Cut(line.s, "\n")
	if len(o.args) == 0 {
		o.args = []value{lit("REPLY")}
	}
	words := strings.Fields(line.s)
	for i, name := range o.args {
		v := line
		if len(o.args) > 1 {
			if v = line.opaque(); len(words) == len(o.args) {
				v.s = words[i]
			}
		}
		c.bind(name.s, variable{values: []value{v}, array: c.name != "read" || o.has("-a")})
	}
	c.out = value{}
}

func (c *call) setOptions() {
	if len(c.args) == 0 {
		c.out = c.environment(c.via, "*")
		return
	}
	c.out = value{}
	o := getopt(c.args, "-o", leading)
	c.nounset = c.maybe == 0 && (o.has("-u") || o.get("-o").s == "nounset" || c.nounset && !strings.HasPrefix(c.args[0].s, "+"))
	if o.dashes == 0 || len(o.args) > 0 && o.args[0].s != "" && o.args[0].s[0] != '+' {
		c.params = append([]value{c.param(0)}, o.args...)
		c.doubtParams()
	}
}

// doubtParams keeps arguments that were changed in a branch from settling a condition.
func (c *call) doubtParams() {
	if c.maybe > 0 && len(c.params) > 0 {
		c.params[0].glob = true
	}
}

func (c *call) shift() {
	n, err := strconv.Atoi(c.parse("").arg(0).s)
	if err != nil {
		n = 1
	}
	if args := c.arguments(); n > 0 && n <= len(args) && c.spend(16*len(args)) {
		c.params = append([]value{c.params[0]}, args[n:]...)
		c.doubtParams()
	}
	c.out = value{}
}

func (c *call) unset() {
	for _, name := range c.parse("").args {
		c.set(name.s, lit(unset))
		if c.maybe == 0 {
			delete(c.funcs, name.s)
		}
	}
}

func (c *call) printenv() {
	o := c.parse("")
	if len(o.args) == 0 {
		c.out = c.environment(c.via, "*")
	}
	for _, name := range o.args {
		c.out.taint(c.environment(c.via, name.s))
	}
}

// pathText reads the programs that only work on the text of a path.
func (c *call) pathText() {
	o := c.parse("")
	v := o.arg(0)
	switch c.name {
	case "dirname":
		v = v.with(path.Dir(v.s))
	case "basename":
		v = v.with(strings.TrimSuffix(path.Base(v.s), o.arg(1).s))
	case "which":
		v = v.with("/usr/bin/" + v.s)
	default:
		v.s = c.abs(v.s)
	}
	c.out = v
	c.out.s += "\n"
}

func (c *call) commandBuiltin() {
	o := getopt(c.args, "", leading)
	if o.has("-v -V") {
		c.out = lit("/usr/bin/" + o.arg(0).s + "\n")
		return
	}
	c.run(o.args)
}

// remit records a call of Remit itself, with what is piped into it.
func (c *call) remit() {
	// Or its reports could be written over the files that it guards.
	for _, f := range c.parse("--out --report").all("--out --report") {
		c.change(f, "edit", 0)
	}
	e := effect.Effect{Kind: effect.Run, Class: effect.Program, Target: c.name, Args: texts(c.args), From: c.in.from, Text: c.in.s}
	c.do(e)
}
