package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

// wrapper is a program that runs the rest of its command line.
type wrapper struct {
	names  string
	valued string // flags that take a value
	skip   int    // operands of its own before the command
	chdir  string // flags that name the folder to run in
}

var wrappers = [...]wrapper{
	{"sudo doas pkexec run0", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0, "-D --chdir"},
	{"exec", "-a", 0, ""},
	{"builtin nohup setsid busybox toybox caffeinate unbuffer chronic noglob nocorrect winpty fakeroot torsocks proxychains proxychains4 shx wsl catchsegv entr", "", 0, ""},
	{"time gtime", "-f -o --format --output", 0, ""},
	{"nice ionice", "-n -c --adjustment", 0, ""},
	{"stdbuf", "-i -o -e", 0, ""},
	{"timeout gtimeout", "-s -k --signal --kill-after", 1, ""},
	{"taskset chrt chroot faketime gosu su-exec setarch", "", 1, ""},
	{"strace ltrace valgrind", "-e -o -p -s", 0, ""},
	{"xvfb-run", "-n -s --server-args", 0, ""},
	{"sshpass", "-p -f", 0, ""},
	{"dotenv env-cmd", "-e -f -v -c", 0, ""},
	{"unshare nsenter firejail systemd-run", "-t --target --unit", 0, ""},
	{"direnv aws-vault", "", 2, ""},
}

func wrapperOf(name string) *wrapper {
	for i := range wrappers {
		if in(wrappers[i].names, name) {
			return &wrappers[i]
		}
	}
	return nil
}

func (c *call) wrapped() {
	w := wrapperOf(c.name)
	o := getopt(c.args, w.valued, leading)
	if c.name == "wsl" && o.has("--unregister") {
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.Disk, Target: o.arg(0).s, Verb: "erase"})
		return
	}
	argv := o.rest(w.skip)
	if len(argv) > 0 && (argv[0].s == "--" || c.name == "dotenv" && argv[0].s == "run") {
		argv = argv[1:]
	}
	if c.name == "sudo" && o.has("-s -i") && len(argv) <= 1 {
		c.shell(or(join(argv, ""), c.in))
		return
	}
	c.withAssignments(o.get(w.chdir), argv)
}

// withAssignments runs a command that may start with NAME=value words.
func (c *call) withAssignments(dir value, argv []value) {
	defer c.restore(len(c.undo))
	for len(argv) > 0 {
		name, val, ok := strings.Cut(argv[0].s, "=")
		if !ok || strings.Contains(name, "/") {
			break
		}
		c.set(name, argv[0].with(val))
		c.hookVariable(name)
		argv = argv[1:]
	}
	if dir.s == "" {
		c.run(argv)
	} else {
		c.runIn(dir, argv)
	}
}

func (c *call) env() {
	o := getopt(c.args, "-u -C -S --unset --chdir --split-string", leading)
	if o.arg(0).s == "-" {
		o.args = o.rest(1)
	}
	switch split := o.get("-S --split-string"); {
	case split.s != "":
		c.shell(concat(split.with(split.s+" "), quoted(o.args)))
	case len(o.args) == 0:
		c.out = c.environment(c.via, "*")
		c.out.taint(c.read(c.loaded, 0))
	default:
		c.withAssignments(o.get("-C --chdir"), o.args)
	}
}

// carrier reads the programs that are handed a command line as one string.
func (c *call) carrier() {
	switch o := getopt(c.args, "-n -w -S -t -p --interval --warmup --runs --names", leading); c.name {
	case "watch":
		c.shell(join(o.args, " "))
	case "concurrently", "hyperfine":
		for _, a := range c.parse("-n -c -w -r --names --prefix-colors --warmup --runs --export-json --export-markdown").args {
			c.shell(a)
		}
	case "tmux":
		sub := o.arg(0).s
		o = getopt(o.rest(1), "-t -s -n -c -x -y -e", leading)
		if sub == "send-keys" || sub == "send" {
			keys := join(o.args, " ")
			keys.s = strings.TrimSuffix(strings.TrimSuffix(keys.s, " Enter"), " C-m")
			c.typeKeys(keys)
		} else if hasPrefix(sub, "new split run respawn") {
			c.shell(join(o.args, " "))
		}
	case "expect":
		for line := range strings.FieldsFuncSeq(or(c.parse("-c").get("-c"), c.in).s, func(r rune) bool { return r == ';' || r == '\n' }) {
			if word, command, _ := strings.Cut(strings.TrimSpace(line), " "); in("spawn exec system", word) {
				c.loosely(lit(command))
			}
		}
	case "screen":
		if o.arg(0).s == "stuff" {
			c.typeKeys(o.arg(1).with(unescape(o.arg(1).s)))
		} else {
			c.run(o.args)
		}
	default:
		if c.name == "script" && !strings.HasPrefix(o.arg(0).s, "/dev/") {
			c.change(o.arg(0), "edit", 0) // its log
		}
		if code := c.parse("-c --command --run").get("-c --command --run"); code.s != "" && (c.name != "flock" || o.arg(1).s == "-c") {
			c.shell(code)
		} else if all := c.parse("-u"); all.dashes >= 0 {
			c.run(all.rest(all.dashes))
		} else if c.name == "flock" || c.name == "script" {
			c.run(o.rest(1))
		} else {
			c.shell(c.in)
		}
	}
}

// typeKeys reads keys that are sent to a terminal, where an agent may be waiting as well as a shell.
func (c *call) typeKeys(keys value) {
	c.do(effect.Effect{Kind: effect.Run, Class: effect.Agent, Target: "terminal", Verb: "tell", Text: keys.s})
	c.loosely(keys)
}

func isShell(name string) bool {
	return in("sh bash zsh dash ksh ash fish csh tcsh", programName(name))
}

func (c *call) sh() {
	o := getopt(c.args, "-o -O --rcfile --init-file", leading)
	switch {
	case o.has("-n"):
		c.readAll(o.args, effect.NamesOnly)
	case o.has("-c"):
		c.shell(o.arg(0), o.rest(1)...)
	case len(o.args) == 0 || o.has("-s") || o.arg(0).s == "-":
		c.piped("sh", o.args)
	default:
		c.script(o.args[0], "sh", o.rest(1))
	}
}

// piped reads the input as code.
func (c *call) piped(lang string, args []value) {
	code := c.in
	c.awaits(code)
	c.in = value{}
	switch {
	case code.source != "":
		c.runFetched(code.source)
	case code.blank() && len(code.from) == 1 && absolute(code.from[0]):
		c.script(lit(code.from[0]), lang, args)
	case code.blank() && code.s != "" && c.stored == 0:
		// Code that another program makes up, unpacks or decrypts could do anything.
		c.do(effect.Effect{Kind: effect.Run, Class: effect.Program, Target: "code that cannot be read beforehand", Traits: effect.Unresolved | effect.HighImpact})
	case code.blank():
		c.ran("run")
	default:
		c.interpret(lang, code, append([]value{lit(c.name)}, args...))
	}
}

func (c *call) interpret(lang string, code value, argv []value) {
	switch lang {
	case "sh", "bash", "shell", "terminal":
		c.shell(code, argv...)
	case "powershell", "cmd":
		c.windows(code, lang == "cmd")
	case "sql":
		c.sql(code, value{}, "")
	default:
		c.code(lang, code, argv)
	}
}

// maxEnd is how much is read at each end of a long program on disk that is not
// shell. Such a file is a bundle of libraries, and asking about each would be noise.
const maxEnd = MaxSize / 4

// script reads a program's file, as this call left it or as it is on disk.
func (c *call) script(f value, lang string, args []value) {
	if f.s == "/dev/stdin" {
		c.piped(lang, args)
		return
	}
	code := c.content(f)
	// A file that is not there yet may come out of an archive that was just downloaded.
	for dir := path.Dir(c.abs(f.s)); code.s == "" && len(c.files) > 0 && len(dir) > 1 && c.spend(len(dir)); dir = path.Dir(dir) {
		code = c.files[c.key(dir)+"/"]
	}
	if code.source != "" {
		c.runFetched(code.source)
		return
	}
	if !stream(f.s) {
		c.do(effect.Effect{Kind: effect.Run, Class: effect.Program, Target: c.abs(f.s), Args: texts(args)})
	}
	if lang == "" {
		lang = language(f.s, code.s)
	}
	if code.blank() || lang == "" {
		if c.host != "" && !c.throwaway {
			c.byTaskName(path.Base(f.s))
		}
		c.guess(args)
		return
	}
	_, fresh := c.files[c.key(f.s)]
	if !fresh && lang != "sh" && len(code.s) > 2*maxEnd {
		code.s = code.s[:maxEnd] + "\n" + code.s[len(code.s)-maxEnd:]
	}
	c.within(shown(c.abs(f.s)), func() {
		if !fresh {
			c.stored++
			defer func() { c.stored-- }()
		}
		c.interpret(lang, code, append([]value{f}, args...))
	})
}

// language tells a script's language from its first line or its name.
func language(name, code string) string {
	if line, ok := strings.CutPrefix(code, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for word := range strings.FieldsSeq(line) {
			if word = programName(word); isShell(word) {
				return "sh"
			} else if in("python node ruby perl php deno bun tsx uv", word) {
				return word
			}
		}
		return ""
	}
	switch ext := path.Ext(name); {
	case ext == ".py":
		return "python"
	case in(".js .mjs .cjs .ts", ext):
		return "node"
	case ext == ".ps1":
		return "powershell"
	case in(".bat .cmd", ext):
		return "cmd"
	case strings.Contains(code[:min(len(code), 1024)], "\x00"):
		return ""
	}
	return "sh"
}

// ownScript reads a program that is named by a path and is a script, whatever it is called.
func (c *call) ownScript() bool {
	if !strings.Contains(c.prog.s, "/") || hasPrefix(c.prog.s, "/usr/ /bin/ /sbin/ /opt/") || in("remit remit-hook gradlew mvnw configure", c.name) {
		return false
	}
	code := c.content(c.prog)
	if len(code.from) == 1 && code.source == "" && program(programName(code.from[0])) != nil { // a copy or a link under another name
		c.run(append([]value{lit(path.Base(code.from[0]))}, c.args...))
		return true
	}
	if _, fresh := c.files[c.key(c.prog.s)]; program(c.name) != nil && !fresh && (code.s == "" || strings.Contains(c.prog.s, "bin/")) {
		return false
	}
	c.script(c.prog, "", c.args)
	return true
}

// dot reads a file of commands into the current shell.
func (c *call) dot() {
	if len(c.args) == 0 {
		return
	}
	f := c.args[0]
	code := c.in
	if f.s != "/dev/stdin" {
		code = c.content(f)
	}
	_, fresh := c.files[c.key(f.s)]
	switch base := path.Base(f.s); {
	case code.source != "":
		c.runFetched(code.source)
	case !fresh && (strings.Contains(base, "env") && !strings.HasSuffix(base, ".sh") || strings.HasPrefix(base, "activate") || base == "nvm.sh" || RunsLater(c.abs(f.s))):
		// Settings are loaded, not shown; their values must not end up in effects.
		c.read(f, effect.Presents)
		if strings.HasPrefix(base, ".env") {
			c.loaded = f.with(c.abs(f.s))
		}
	default:
		c.read(f, effect.Presents)
		c.within(shown(c.abs(f.s)), func() {
			c.stored++
			c.out = c.source(code, c.in)
			c.stored--
		})
	}
}

// agent records the prompt that is handed to an agent's command line.
func (c *call) agent() {
	o := c.parse("--model -m --resume -r --session --session-id --output-format --input-format --allowedTools --allowed-tools --disallowedTools " +
		"--permission-mode --max-turns --settings --setting-sources --mcp-config --add-dir --system-prompt --append-system-prompt --prompt --message --sandbox --cd -C --agent")
	c.ran("run")
	if o.arg(0).s == "mcp" && in("add add-json", o.arg(1).s) {
		// The client starts the server in every later session.
		c.touch(lit(".mcp.json"), effect.Effect{Kind: effect.Write, Traits: effect.Keeps | effect.Later, Verb: "add", Text: join(o.rest(2), " ").s})
	}
	if in("mcp config plugin plugins login logout doctor update auth extensions", o.arg(0).s) {
		return
	}
	for in("exec run resume", o.arg(0).s) {
		if o.arg(0).s == "resume" && !o.has("--last") {
			o.args = o.rest(1)
		}
		o.args = o.rest(1)
	}
	prompt := join(append(o.args, o.all("--prompt --message")...), " ")
	if prompt.taint(c.in); !c.in.blank() {
		prompt.s = strings.TrimSpace(c.in.s + "\n" + prompt.s)
	}
	if prompt.s != "" || prompt.from != nil {
		c.do(effect.Effect{Kind: effect.Run, Class: effect.Agent, Target: c.name, Verb: "delegate", Args: texts(c.args), Text: prompt.s, From: prompt.from})
	}
}
