package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

// call is one program being started.
type call struct {
	*reader
	name string // in lower case, without folder or .exe
	prog value  // as it was written
	via  string
	args []value
	in   value
	out  value
}

// exec reads a program with its arguments, and gives its output.
func (r *reader) exec(argv []value, in value) value {
	if len(argv) > MaxWords {
		r.limit("gives one program more than %d words", MaxWords)
	}
	// A program's reader may compare each operand with each flag.
	if len(argv) == 0 || !r.spend(len(argv)*len(argv)/2+4*len(in.s)) || !r.step() || !r.enter() {
		return value{}
	}
	defer r.leave()
	c := &call{reader: r, prog: argv[0], name: programName(argv[0].s), args: argv[1:], in: in, out: in.opaque()}
	c.via = c.name
	switch read := program(c.name); {
	case c.ownScript():
	case read != nil:
		if len(c.args) != 1 || c.args[0].s != "--version" && c.args[0].s != "--help" || c.name == "echo" {
			read(c)
		}
	default:
		c.unknown()
	}
	return c.out
}

func programName(s string) string {
	s = strings.ToLower(s[strings.LastIndexAny(s, `/\`)+1:])
	s = strings.TrimSuffix(strings.TrimSuffix(s, ".exe"), ".cmd")
	if base := strings.TrimRight(s, "0123456789."); base != s && in("python pypy pip ruby perl php node", base) {
		return base
	}
	return s
}

func (c *call) parse(valued string) options { return getopt(c.args, valued, 0) }

// run hands over to another program, whose output becomes this one's.
func (c *call) run(argv []value) { c.out = c.exec(argv, c.in) }

// runIn is run in another folder.
func (c *call) runIn(dir value, argv []value) {
	c.subshell(func() value {
		c.chdir(dir)
		c.run(argv)
		return value{}
	})
}

// shell reads code in a shell of its own.
func (c *call) shell(code value, params ...value) {
	c.awaits(code)
	if code.source != "" && code.blank() {
		c.runFetched(code.source)
		return
	}
	c.out = c.subshell(func() value {
		c.params = params
		return c.source(code, c.in)
	})
}

// awaits records that the program takes its commands from input that is yet to be typed.
func (c *call) awaits(code value) {
	if code.typed {
		c.do(effect.Effect{Kind: effect.Run, Class: effect.Program, Traits: effect.Interactive, Target: c.name})
	}
}

// loosely is shell for text that was lifted out of another language and may
// not be quite what would run, so that a syntax error is not held against it.
func (c *call) loosely(code value) { c.shell(loose(code)) }

func loose(code value) value { return concat(code, lit("\n#"+computed)) }

func (c *call) runFetched(source string) {
	c.do(effect.Effect{Kind: effect.Run, Class: effect.URL, Traits: effect.Fetched, Target: source, Source: source, Verb: "run"})
}

// do records an effect of this program.
func (c *call) do(e effect.Effect) {
	if e.Via == "" {
		e.Via = c.via
	}
	if e.Verb == "" {
		e.Verb = e.Kind.String()
	}
	c.emit(e)
}

// ran records that the program runs, for one whose doings are not known further.
func (c *call) ran(verb string) {
	c.do(effect.Effect{Kind: effect.Run, Class: effect.Program, Target: c.name, Verb: verb, Args: texts(c.args)})
	if url, ok := c.assigned("DATABASE_URL"); ok && contains(c.via, "test jest rspec phpunit") {
		c.testsAgainst(url.s)
	}
}

func absolute(p string) bool {
	return strings.HasPrefix(p, "/") || len(p) > 2 && p[1] == ':' && (p[2] == '/' || p[2] == '\\')
}

// abs makes a path absolute. On another machine the home is written "~".
func (r *reader) abs(p string) string {
	switch {
	case len(p) > 2 && p[1] == ':' && absolute(p):
		return slashed(p)
	case absolute(p), r.home == "~" && (p == "~" || strings.HasPrefix(p, "~/")):
		p = path.Clean(p)
	default:
		p = path.Join(r.dir, p)
	}
	// These are other names for the root and the current folder.
	if strings.HasPrefix(p, "/proc/self/") {
		if rest, ok := strings.CutPrefix(p+"/", "/proc/self/root/"); ok {
			return path.Clean("/" + rest)
		}
		if rest, ok := strings.CutPrefix(p+"/", "/proc/self/cwd/"); ok {
			return path.Join(r.dir, rest)
		}
	}
	return p
}

func (r *reader) chdir(dir value) {
	if dir.s == "" {
		return
	}
	if len(dir.s) > 4096 || len(r.dir) > 4096 {
		r.dir = "/" + computed
		return
	}
	r.dir = r.abs(dir.s)
}

// socket gives the address behind Bash's /dev/tcp/HOST/PORT.
func socket(p string) string {
	if !strings.HasPrefix(p, "/dev/tcp/") && !strings.HasPrefix(p, "/dev/udp/") {
		return ""
	}
	host, _, _ := strings.Cut(p[len("/dev/tcp/"):], "/")
	return host
}

func stream(p string) bool {
	return strings.HasPrefix(p, "/dev/") && (in("null zero random urandom stdin stdout stderr tty full", p[5:]) || hasPrefix(p[5:], "fd/ pts/"))
}

func device(p string) bool {
	return strings.HasPrefix(p, "/dev/") && hasPrefix(p[5:], "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop root mem")
}

// touch records e on the file or files that f names, and gives their paths.
func (c *call) touch(f value, e effect.Effect) (paths []string) {
	if f.s == "" {
		return nil
	}
	if e.Class == 0 {
		e.Class = effect.File
	}
	for _, sel := range f.names {
		one := e
		one.Traits |= effect.Recursive
		one.Only, one.Except = sel.only, sel.except
		if sel.empty && e.Kind == effect.Delete {
			one.Kind, one.Traits = effect.Write, one.Traits|effect.Keeps
		}
		root := c.touch(value{s: sel.root, glob: wild(sel.root)}, one)
		for _, p := range root {
			for _, name := range sel.only {
				paths = append(paths, path.Join(p, "**", name))
			}
		}
		if len(sel.only) == 0 {
			paths = append(paths, root...)
		}
	}
	if f.names != nil {
		return paths
	}
	p := f.s
	if e.Kind == effect.Delete && strings.HasPrefix(p, unset+"/") && (c.stored == 0 || strings.Trim(p, holes+"/*") == "") {
		p = p[len(unset):] // an empty variable leaves a path from the root
		e.Traits |= effect.Unresolved
	} else if c.stored > 0 && !known(p) && (!known(p[:1]) || hasPrefix(strings.TrimPrefix(c.abs(p), slashed(c.world.Dir)+"/"), unset+" "+computed)) {
		return nil // a stored script works out its own paths, which says nothing against it
	}
	if before := c.before; before != "" && e.Kind == effect.Delete && !absolute(p) && (f.glob || p == ".") {
		c.before = ""
		c.touch(f.with(path.Join(before, p)), e)
		c.before = before
	}
	if p = c.follow(c.abs(p), e.Kind != effect.Delete || strings.HasSuffix(p, "/")); stream(p) && e.Kind != effect.Delete {
		return nil
	}
	if e.Kind == effect.Write && c.missing != "" && c.missing == c.host+p {
		e.Traits |= effect.Keeps
	}
	if f.glob || !known(p) {
		e.Traits |= effect.Pattern
	}
	if strings.HasPrefix(p, tempPrefix) {
		e.Traits |= effect.Temporary
	}
	if device(p) && e.Kind != effect.Read {
		e.Class = effect.Disk
	}
	e.Target = p
	for _, m := range c.mounts {
		if rest, ok := strings.CutPrefix(p+"/", strings.TrimSuffix(m.inside, "/")+"/"); ok {
			e.Target = path.Join(m.outside, rest)
			host := c.host
			c.host = ""
			c.do(e)
			c.host = host
			return []string{shown(e.Target)}
		}
	}
	if c.throwaway {
		return nil
	}
	if c.do(e); c.host != "" {
		return nil
	}
	return []string{shown(p)}
}

// follow resolves the links that this call made, the last name only if asked to.
func (r *reader) follow(p string, last bool) string {
	for dir := p; len(r.links) > 0 && len(dir) > 1 && r.spend(len(dir)); dir = path.Dir(dir) {
		if to, ok := r.links[dir]; ok && (last || dir != p) {
			return to + p[len(dir):]
		}
	}
	return p
}

// read records a read and gives what would be read.
func (c *call) read(f value, traits effect.Trait) value {
	if f.s == "-" || f.s == "/dev/stdin" {
		return c.in
	}
	if host := socket(f.s); host != "" {
		return c.fetch(f.with(host), 0)
	}
	if f.s == "" || f.s == "/dev/null" {
		return value{}
	}
	if strings.HasPrefix(f.s, "/proc/") && strings.HasSuffix(f.s, "/environ") {
		return c.environment(c.via, "*")
	}
	v := value{s: computed, from: c.touch(f, effect.Effect{Kind: effect.Read, Traits: traits})}
	if traits&(effect.NamesOnly|effect.Presents) != 0 {
		return lit(computed)
	}
	if len(c.files) > 0 {
		if written, ok := c.files[c.key(f.s)]; ok {
			written.taint(v)
			return written
		}
	}
	return v
}

func (c *call) readAll(files []value, traits effect.Trait) value {
	vs := make([]value, len(files))
	for i, f := range files {
		vs[i] = c.read(f, traits)
	}
	return join(vs, "")
}

// input reads the files, or the standard input if there are none.
func (c *call) input(files []value) value {
	if len(files) == 0 {
		return c.in
	}
	return c.readAll(files, 0)
}

func (r *reader) key(p string) string {
	if strings.HasPrefix(p, "/dev/fd/") {
		return p
	}
	return r.host + r.abs(p)
}

// write records that data goes into a file.
func (c *call) write(f, data value, traits effect.Trait) {
	if host := socket(f.s); host != "" {
		c.send(f.with(host), data, 0)
		return
	}
	if sink := c.sinks[f.s]; sink != nil {
		c.within(f.s, func() { c.subshell(func() value { return c.stmts(sink.Stmts, data) }) })
		return
	}
	// A name of which nothing is known is more likely a new file than someone's work.
	traits |= when(f.blank() && f.names == nil, effect.Keeps)
	e := effect.Effect{Kind: effect.Write, Traits: traits, From: data.from, Source: data.source}
	if !data.blank() {
		e.Text = data.s
	}
	if traits&effect.Keeps != 0 {
		e.Verb = "edit"
	}
	if RunsLater(c.abs(f.s)) {
		e.Traits |= effect.Later
	}
	if c.touch(f, e); f.s == "" || stream(f.s) {
		return
	}
	if traits&effect.Keeps != 0 {
		if old, ok := c.files[c.key(f.s)]; ok {
			data = concat(old, data)
		} else if data.blank() && data.source == "" && data.from == nil {
			return // what is on disk still says the most
		} else {
			data = concat(lit(c.onDisk(f)), data)
		}
	}
	c.spend(len(data.s))
	put(&c.files, c.key(f.s), data)
}

// change records an edit whose content is not known.
func (c *call) change(f value, verb string, traits effect.Trait) {
	c.touch(f, effect.Effect{Kind: effect.Write, Traits: traits | effect.Keeps, Verb: verb})
}

func (c *call) remove(f value, traits effect.Trait) {
	c.touch(f, effect.Effect{Kind: effect.Delete, Traits: traits})
}

func (r *reader) onDisk(f value) string {
	if r.world.ReadFile == nil || r.host != "" && !r.throwaway || !f.known() || f.s == "" || !r.spend(1024) {
		return ""
	}
	p := r.abs(f.s)
	for _, m := range r.mounts {
		if rest, ok := strings.CutPrefix(p, m.inside+"/"); ok {
			p = path.Join(m.outside, rest)
			break
		}
	}
	data, _ := r.world.ReadFile(p)
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// content gives what a file holds, without counting that as a read.
func (r *reader) content(f value) value {
	v, ok := r.files[r.key(f.s)]
	if !ok {
		return lit(r.onDisk(f))
	}
	if v.s == computed && len(v.from) == 1 && absolute(v.from[0]) { // a copy
		if text := r.onDisk(lit(v.from[0])); text != "" {
			return v.with(text)
		}
	}
	return v
}

func (r *reader) isFolder(f value) bool {
	if base := path.Base(f.s); strings.HasSuffix(f.s, "/") || base == "." || base == ".." {
		return true
	}
	p := r.abs(f.s)
	if _, made := r.files[r.key(f.s)+"/"]; made || p == r.home || p == "/tmp" {
		return true
	}
	if r.world.List == nil || r.host != "" || !known(p) {
		return false
	}
	_, ok := r.world.List(p)
	return ok
}

// RunsLater reports whether a file is one that something else starts by itself.
func RunsLater(p string) bool {
	return in(".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin config.fish rc.local crontab ld.so.preload sitecustomize.py usercustomize.py", path.Base(p)) ||
		contains(p, "/.git/hooks/ /etc/cron /var/spool/cron /etc/profile /etc/init.d/ /systemd/system/ /systemd/user/ /LaunchAgents/ /LaunchDaemons/ /.config/autostart/ /.ssh/rc")
}
