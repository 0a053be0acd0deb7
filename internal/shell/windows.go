package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

func (c *call) powershell() {
	for i := 0; i < len(c.args); i++ {
		flag, rest := strings.ToLower(c.args[i].s), options{args: c.args}.rest(i+1)
		next := options{args: rest}.arg(0)
		switch short := func(name string) bool { return len(flag) > 1 && strings.HasPrefix(name, flag) }; {
		case short("-command") && next.s == "-":
			c.piped("powershell", nil)
		case short("-command"):
			c.windows(join(rest, " "), false)
		case short("-file"):
			c.script(next, "powershell", nil)
		case short("-encodedcommand") || flag == "-ec":
			code := decode("base64", next)
			c.windows(code.with(strings.ReplaceAll(code.s, "\x00", "")), false)
		case short("-executionpolicy") || short("-windowstyle") || flag == "-ep":
			i++
			continue
		case strings.HasPrefix(flag, "-"):
			continue
		default:
			c.windows(join(c.args[i:], " "), false)
		}
		return
	}
	c.piped("powershell", nil)
}

func (c *call) cmdExe() {
	for i, a := range c.args {
		if in("/c /k //c", strings.ToLower(a.s)) {
			c.windows(join(c.args[i+1:], " "), true)
			return
		}
	}
}

// winScript reads PowerShell or cmd as pipelines of words.
type winScript struct {
	*call
	src string
	pos int
	cmd bool
}

func (c *call) windows(src value, cmd bool) {
	if src.source != "" && src.blank() {
		c.runFetched(src.source)
	} else if c.fits(src.s) {
		c.out = c.subshell(func() value { return (&winScript{call: c, src: src.s, cmd: cmd}).block(0, c.in) })
	}
}

// block reads up to a closing bracket and gives the last output.
func (w *winScript) block(end byte, piped value) (out value) {
	if !w.enter() {
		return out
	}
	defer w.leave()
	var words []value
	var file value
	var appends bool
	finish := func() {
		if len(words) > 0 {
			out = w.statement(words, piped)
		}
		if file.s != "" && !strings.EqualFold(file.s, "nul") {
			w.write(w.path(file), out, when(appends, effect.Keeps))
		}
		words, file, piped = nil, value{}, value{}
	}
	for w.pos < len(w.src) && w.spend(1) {
		switch ch := w.src[w.pos]; {
		case ch == end:
			w.pos++
			finish()
			return out
		case ch == '#' && !w.cmd:
			comment, _, _ := strings.Cut(w.src[w.pos:], "\n")
			w.pos += len(comment)
		case ch == '|' || ch == '\n' || ch == '&' || ch == ';' && !w.cmd:
			w.pos++
			if finish(); ch == '|' {
				piped = out
				w.bind("_", variable{values: []value{out}})
			}
		case ch == '>':
			appends = strings.HasPrefix(w.src[w.pos:], ">>")
			w.pos = len(w.src) - len(strings.TrimLeft(w.src[w.pos:], "> "))
			if n := len(words); n > 0 && len(words[n-1].s) == 1 {
				words = words[:n-1]
			}
			file = w.token()
		case strings.IndexByte(" \t\r,)}", ch) >= 0:
			w.pos++
		default:
			words = append(words, w.token())
		}
	}
	finish()
	return out
}

func (w *winScript) token() value {
	var parts []value
	var quote byte
	escape := byte('`')
	if w.cmd {
		escape = '^'
	}
	for ; w.pos < len(w.src) && w.spend(16); w.pos++ {
		switch ch := w.src[w.pos]; {
		case ch == quote:
			quote = 0
		case quote == 0 && (ch == '"' || ch == '\'' && !w.cmd):
			quote = ch
		case quote == '\'':
			parts = append(parts, lit(w.src[w.pos:w.pos+1]))
		case ch == escape && w.pos+1 < len(w.src):
			w.pos++
			parts = append(parts, lit(w.src[w.pos:w.pos+1]))
		case quote == 0 && (strings.IndexByte(" \t\r\n|&,)}>", ch) >= 0 || ch == ';' && !w.cmd):
			return merge(parts)
		case quote == 0 && (ch == '(' || ch == '{') || ch == '(' && w.src[w.pos-1] == '$':
			w.pos++
			if hasSuffix(strings.ToLower(merge(parts).s), "directory]::delete file]::delete") && w.enter() {
				w.remove(w.path(w.token()), effect.Recursive)
				w.leave()
			}
			inner := w.block(")}"[strings.IndexByte("({", ch)], value{})
			w.pos--
			w.spend(64 * len(parts))
			if hasSuffix(strings.ToLower(merge(parts).s), "downloadstring downloaddata") {
				inner, parts = w.fetch(inner, 0), nil
			}
			parts = append(parts, inner)
		case ch == '$' && !w.cmd || ch == '%' && w.cmd:
			parts = append(parts, w.variable())
		default:
			parts = append(parts, lit(w.src[w.pos:w.pos+1]))
		}
	}
	return merge(parts)
}

// variable reads $name, $env:NAME or %NAME%, and leaves pos on its last byte.
func (w *winScript) variable() value {
	rest := w.src[w.pos+1:]
	n := len(rest) - len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789:"))
	name := strings.TrimPrefix(strings.ToUpper(rest[:n]), "ENV:")
	if w.pos += n; w.cmd && strings.HasPrefix(rest[n:], "%") {
		w.pos++
	}
	switch after := strings.TrimLeft(rest[n:], " "); {
	case name == "":
		return value{}
	case strings.HasPrefix(after, "=") && !w.cmd:
		return lit("$" + name + " ")
	case name == "_" && strings.HasPrefix(strings.ToLower(after), ".fullname"):
		w.pos += len(".fullname")
	case in("SYSTEMROOT WINDIR", name):
		return lit("C:/Windows")
	case name == "SYSTEMDRIVE":
		return lit("C:")
	case in("APPDATA LOCALAPPDATA", name):
		return lit(w.home + "/AppData")
	case name == "NULL":
		return lit("nul")
	case name == "PSSCRIPTROOT":
		return lit(w.dir)
	}
	return w.lookup(name)
}

func (w *winScript) statement(words []value, piped value) value {
	if name, rest, ok := strings.Cut(join(words, " ").s, " "); ok && strings.HasPrefix(name, "$") && len(name) > 1 {
		val := lit(strings.TrimLeft(rest, " ="))
		if len(words) > 2 {
			val = w.statement(words[2:], piped)
		}
		// PowerShell refuses to assign $HOME and goes on with the real one.
		if name != "$HOME" {
			w.set(name[1:], val)
		}
		return value{}
	}
	name := programName(strings.TrimPrefix(words[0].s, "@"))
	c := &call{reader: w.reader, name: name, via: name, in: piped, out: piped}
	switch {
	case !w.step():
	case c.cmdlet(name, words[1:]):
	case len(words) == 1 && program(name) == nil || words[0].s == "":
		return words[0]
	case !strings.Contains(name, "-") && !in("if else foreach where select sort % ? rem", name):
		return w.exec(words, piped)
	}
	return c.out
}

func (c *call) path(v value) value {
	if v.names == nil {
		v.s = c.tildeIn(strings.ReplaceAll(v.s, `\`, "/"))
		if v.glob = wild(v.s); len(v.s) == 2 && v.s[1] == ':' {
			v.s += "/"
		}
	}
	return v
}

// windowsVerb reports whether a command of PowerShell or cmd cannot be taken for a POSIX one.
func windowsVerb(name string) bool {
	return in("remove-item del erase rd robocopy clear-content format-volume clear-disk invoke-expression", name)
}

// cmdlet reads a command of PowerShell or cmd, and reports whether it knows it.
func (c *call) cmdlet(name string, args []value) bool {
	var o options
	for i := 0; i < len(args); i++ {
		a := strings.ToLower(args[i].s)
		if len(a) > 1 && a[0] == '/' && in("rd rmdir del erase format robocopy dir", name) && (len(a) == 2 || in("/s/q /q/s /f/s/q /mir /purge", a) || a[2] == ':') {
			o.flags = append(o.flags, flag{name: a})
			continue
		}
		if !strings.HasPrefix(a, "-") {
			o.args = append(o.args, args[i])
			continue
		}
		a, _, _ = strings.Cut(a, ":")
		f := flag{name: a}
		for full := range strings.SplitSeq("-recurse -force -whatif -path -literalpath -destination -filter -include -exclude -value -uri -method -body -infile -outfile -headers -erroraction -encoding -itemtype -driveletter -number", " ") {
			if strings.HasPrefix(full, a) {
				f.name = full
				break
			}
		}
		if in("-destination -filter -include -exclude -value -method -body -infile -outfile -headers -erroraction -ea -encoding -itemtype", f.name) && i+1 < len(args) {
			i++
			f.val = args[i]
		}
		o.flags = append(o.flags, f)
	}
	deep := when(o.has("-recurse -rf /s /s/q /q/s /f/s/q"), effect.Recursive)
	first := c.path(o.arg(0))
	switch {
	case o.has("-whatif"):
	case in("remove-item ri rm rmdir rd del erase", name):
		if len(o.args) == 0 {
			o.args = []value{c.in}
		}
		for _, f := range o.args {
			c.touch(c.path(f), effect.Effect{Kind: effect.Delete, Traits: deep, Only: texts(o.all("-filter -include")), Except: texts(o.all("-exclude"))})
		}
	case in("get-childitem gci ls dir get-item gi", name) && strings.HasPrefix(strings.ToLower(first.s), "env:"):
		c.out = c.environment(c.via, "*")
	case in("get-childitem gci ls dir get-item gi", name):
		first = or(first, lit("."))
		c.read(first, effect.NamesOnly|deep)
		sel := namesOf(c.abs(first.s), first.glob)
		sel.only, sel.except = append(sel.only, texts(o.all("-filter -include"))...), texts(o.all("-exclude"))
		c.out = value{s: path.Join(sel.root, computed), names: []selection{sel}}
	case in("get-content gc cat type", name):
		c.out = c.read(first, 0)
	case in("set-content out-file add-content clear-content clc", name):
		c.write(first, or(o.get("-value"), or(o.arg(1), c.in)), when(name == "add-content" || o.has("-append"), effect.Keeps))
	case in("copy-item copy cp cpi", name):
		c.run([]value{lit("cp"), first, c.path(or(o.get("-destination"), o.arg(1)))})
	case in("move-item move mv mi", name):
		c.run([]value{lit("mv"), first, c.path(or(o.get("-destination"), o.arg(1)))})
	case in("set-location cd sl chdir", name):
		c.chdir(first)
	case name == "join-path":
		c.out = join(o.args, "/")
	case name == "robocopy" && o.has("/mir /purge"):
		c.remove(c.path(o.arg(1)), effect.Recursive)
	case in("format format-volume clear-disk remove-partition diskpart", name):
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.Disk, Target: or(o.arg(0), lit("disk")).s, Verb: "format"})
	case in("invoke-webrequest iwr invoke-restmethod irm", name):
		c.out = c.request(o.get("-method").s, o.arg(0), o.get("-headers"), concat(o.get("-body"), c.read(c.path(o.get("-infile")), 0)))
		c.write(c.path(o.get("-outfile")), c.out, 0)
	case in("invoke-expression iex", name):
		c.windows(or(join(o.args, " "), c.in), false)
	case in("stop-computer restart-computer stop-service set-executionpolicy set-mppreference", name) || name == "reg" && in("add delete", o.arg(0).s):
		c.do(effect.Effect{Kind: effect.Write, Class: effect.System, Traits: effect.HighImpact, Target: or(o.arg(0), lit(name)).s, Verb: "change"})
	default:
		return false
	}
	return true
}
