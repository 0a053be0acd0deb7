package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

// family gives the language that an interpreter reads.
func family(name string) string {
	switch {
	case in("python py pypy ipython uv", name):
		return "python"
	case in("ruby perl php awk", name):
		return name
	}
	return "node"
}

// interpreter reads the command line of Python, Node and their kin.
func (c *call) interpreter() {
	lang := family(c.name)
	inline, valued := "-e -E --eval -p --print", "-r --require --import --loader --env-file -I -M"
	switch lang {
	case "python":
		// What follows -c or -m belongs to the code, not to Python.
		for i, a := range c.args {
			if i+1 < len(c.args) && len(a.s) > 1 && a.s[0] == '-' && a.s[1] != '-' && hasSuffix(a.s, "c m") {
				c.args = append(append(c.args[:i+2:i+2], lit("--")), c.args[i+2:]...)
				break
			}
			if !strings.HasPrefix(a.s, "-") && (i == 0 || !in("-W -X", c.args[i-1].s)) {
				break
			}
		}
		inline, valued = "-c", "-m -W -X"
	case "php":
		inline, valued = "-r", "-d -S -t -f"
	case "perl", "ruby":
		inline = "-e -E"
	}
	o := getopt(c.args, inline+" "+valued, leading)
	if sub := o.arg(0).s; in("deno bun tsx", c.name) && in("run eval watch", sub) {
		if o = getopt(o.rest(1), "", leading); sub == "eval" {
			o.flags, o.args = []flag{{"-e", o.arg(0)}}, o.rest(1)
		}
	}
	if o.has("-i --interactive") && in("python node", lang) {
		c.awaits(c.in)
	}
	switch file := or(o.get("-f"), o.arg(0)); {
	case lang == "python" && o.has("-m"):
		c.module(o.get("-m").s, o.args)
	case o.has(inline):
		if in("perl ruby", lang) && o.has("-n -p -i") {
			for _, f := range o.args {
				if o.has("-i") {
					c.change(f, "edit", 0)
				} else {
					c.out.taint(c.read(f, 0))
				}
			}
		}
		c.code(lang, join(o.all(inline), "\n"), append([]value{lit("-c")}, o.args...))
	case o.has("--check -l --test -S -V -v"):
		c.ran("run")
	case file.s == "" || file.s == "-":
		c.piped(lang, o.rest(1))
	case isURL(file.s):
		c.runFetched(file.s)
	case in("manage.py artisan console", path.Base(file.s)):
		c.run(append([]value{lit(path.Base(file.s))}, o.rest(1)...))
	default:
		c.script(file, lang, o.rest(1))
	}
}

func (c *call) module(name string, args []value) {
	switch o := getopt(args, "-d --directory -b --bind", 0); name {
	case "json.tool":
		c.out = c.input(o.args[:min(1, len(o.args))]).opaque()
	case "base64":
		c.run(append([]value{lit(name)}, args...))
	case "venv":
		if o.has("--clear") {
			c.remove(o.arg(0), effect.Recursive)
		}
		c.run(append([]value{lit(name)}, args...))
	case "django":
		c.run(append([]value{lit("django-admin")}, args...))
	case "http.server":
		bind := o.get("-b --bind").s
		if dir := c.abs(o.get("-d --directory").s); (bind == "0.0.0.0" || !loopback(bind)) && (dir == "/" || dir == c.home || strings.HasPrefix(dir, c.home+"/.")) {
			c.send(lit(computed), c.read(lit(dir), effect.Recursive), effect.Public)
		}
		c.ran("serve")
	default:
		base := strings.ReplaceAll(name, ".", "/")
		for _, file := range [...]value{lit(base + ".py"), lit(base + "/__main__.py")} {
			if c.content(file).s != "" {
				c.script(file, "python", args)
				return
			}
		}
		c.run(append([]value{lit(name)}, args...))
	}
}

// minorLanguage reads inline R, Lua, Julia and AppleScript. Their calls that
// delete or start a shell are spelt closely enough to JavaScript's.
func (c *call) minorLanguage() {
	c.ran("run")
	code := join(c.parse("-e").all("-e"), "\n")
	if c.name == "osascript" {
		if _, script, ok := strings.Cut(code.s, `do shell script "`); ok {
			script, _, _ = strings.Cut(script, `"`)
			c.loosely(code.with(script))
		}
		return
	}
	code.s = strings.NewReplacer("os.execute", "system", "recursive=", "recursive:", "recursive =", "recursive:", "file.remove", "unlink").Replace(code.s)
	c.code("node", code, nil)
}

// goFile reads a short Go program for what it deletes.
func (c *call) goFile(f value) {
	if code := c.content(f); len(code.s) < maxEnd && strings.Contains(code.s, "os.Remove") {
		c.stored++
		c.code("node", code.with(strings.NewReplacer(":=", "=", "os.RemoveAll", "rimraf", "os.Remove", "fs.unlink").Replace(code.s)), nil)
		c.stored--
	}
}
