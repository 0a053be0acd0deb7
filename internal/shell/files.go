package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/effect"
)

func when(cond bool, t effect.Trait) effect.Trait {
	if cond {
		return t
	}
	return 0
}

func (o options) recursive() effect.Trait {
	return when(o.has("-r -R") || o.abbreviates("--recursive"), effect.Recursive)
}

func (c *call) rm() {
	o := c.parse("-n -s")
	if c.name != "shred" {
		o = c.parse("")
	}
	for _, f := range o.args {
		c.remove(f, o.recursive()|when(in("rimraf del-cli trash trash-put", c.name), effect.Recursive))
	}
}

func (c *call) gio() {
	if o := c.parse(""); in("trash remove", o.arg(0).s) {
		c.name, c.args = "trash", o.rest(1)
		c.rm()
	}
}

// create reads the programs that lose nothing: mkdir, touch, and rmdir, which takes only empty folders.
func (c *call) create() {
	verb := "create"
	if c.name == "rmdir" {
		verb = "delete"
	}
	for _, f := range c.parse("-m --mode -t -d -r --date --reference").args {
		if c.change(f, verb, 0); c.name == "mkdir" {
			put(&c.files, c.key(f.s)+"/", value{})
		}
	}
}

// copyFiles reads cp, mv, install and ln.
func (c *call) copyFiles() {
	o := c.parse("-t --target-directory -S --suffix -m --mode -o --owner -g --group")
	if c.name == "install" && o.has("-d") {
		for _, f := range o.args {
			c.change(f, "create", 0)
		}
		return
	}
	sources, dest := o.args, o.get("-t --target-directory")
	folder := dest.s != ""
	switch {
	case !folder && len(sources) == 1 && c.name == "ln":
		dest, folder = lit("."), true
	case !folder && len(sources) < 2:
		return
	case !folder:
		sources, dest = sources[:len(sources)-1], sources[len(sources)-1]
		folder = !o.has("-T --no-target-directory") && (len(sources) > 1 || sources[0].glob && !dest.glob || c.isFolder(dest))
	}
	traits := when(o.has("-n --no-clobber -i -b --backup") || c.name == "ln" && !o.has("-f --force"), effect.Keeps)
	traits |= when(traits != 0 && o.has("-r -R -a --recursive --archive"), effect.Spares)
	deep := o.recursive() | when(o.has("-a --archive"), effect.Recursive)
	if c.name == "cp" && o.has("-l -s --link --symbolic-link") {
		c.name = "ln"
	}
	for _, src := range sources {
		to := dest
		if folder {
			to = inside(dest, src)
		}
		c.transfer(src, to, traits, deep)
	}
}

// inside gives the path that src takes in a folder.
func inside(folder, src value) value {
	return value{s: path.Join(folder.s, path.Base(src.s)), glob: src.glob || folder.glob}
}

// transfer copies, moves or links one file or tree.
func (c *call) transfer(src, to value, traits, deep effect.Trait) {
	verb, how := "copy", deep
	switch c.name {
	case "mv":
		verb, how = "move", effect.NamesOnly
	case "ln":
		verb, how = "link", effect.NamesOnly
	}
	data := value{s: computed}
	if how == effect.NamesOnly {
		data = c.content(src)
		if data.s == "" {
			data.s = computed
		}
		e := effect.Effect{Kind: effect.Read, Traits: how, Verb: verb}
		if c.name == "mv" {
			e = effect.Effect{Kind: effect.Delete, Traits: effect.Recursive | when(to.s != "/dev/null", effect.Moved), Verb: verb}
		}
		data.taint(value{from: c.touch(src, e)})
	} else {
		data = c.read(src, how)
	}
	_, fresh := c.files[c.key(src.s)]
	edited := fresh && slices.Contains(data.from, c.abs(to.s)) // by way of a temporary file
	// A tree is merged into what is there, and a name that is not known is more likely new than not.
	traits |= when(deep != 0 || to.glob || !to.known() || edited, effect.Keeps) | when(RunsLater(c.abs(to.s)), effect.Later)
	c.touch(to, effect.Effect{Kind: effect.Write, Traits: traits | deep, Verb: verb, From: data.from, Source: data.source})
	put(&c.files, c.key(to.s), data)
	if c.name == "ln" && src.names == nil {
		if !absolute(src.s) {
			src.s = path.Join(path.Dir(to.s), src.s)
		}
		put(&c.links, c.abs(to.s), c.follow(c.abs(src.s), true))
	}
}

func (c *call) tee() {
	o := c.parse("")
	for _, f := range o.args {
		edits := c.name == "sponge" && slices.Contains(c.in.from, c.abs(f.s))
		c.write(f, c.in, when(edits || o.has("-a --append"), effect.Keeps))
	}
	c.out = c.in
}

func (c *call) truncate() {
	o := c.parse("-s --size -r --reference -l")
	for _, f := range o.args {
		c.write(f, value{}, when(strings.HasPrefix(o.get("-s --size").s, "+") || c.name == "fallocate", effect.Keeps))
	}
}

func (c *call) dd() {
	data, to := c.in, value{}
	var traits effect.Trait
	for _, a := range c.args {
		key, val, _ := strings.Cut(a.s, "=")
		if strings.HasPrefix(val, "~") {
			val = c.tilde(val)
		}
		switch key {
		case "if":
			data = c.read(a.with(val), 0)
		case "of":
			to = a.with(val)
		case "oflag":
			traits = when(strings.Contains(val, "append"), effect.Keeps)
		}
	}
	if c.out = data; to.s != "" {
		c.write(to, data, traits)
	}
}

// chmod reads chmod, chown and their kin. Only opening a file to everyone,
// letting it run as its owner, or shutting its owner out, is a grant.
func (c *call) chmod() {
	var args []value
	var deep effect.Trait
	for _, a := range c.args {
		switch {
		case a.s == "--recursive" || strings.HasPrefix(a.s, "-") && strings.Contains(a.s, "R"):
			deep = effect.Recursive
		case !strings.HasPrefix(a.s, "-") || len(args) == 0 && strings.Trim(a.s, "-rwxi") == "":
			args = append(args, a)
		}
	}
	if len(args) < 2 {
		return
	}
	mode := args[0].s
	bits, err := strconv.ParseUint(mode, 8, 32)
	who, what, adds := strings.Cut(strings.ReplaceAll(mode, "=", "+"), "+")
	opens := c.name == "chmod" && (err == nil && bits&0o6002 != 0 ||
		adds && (strings.Contains(what, "s") || strings.ContainsAny(who, "oa") && strings.Contains(what, "w")))
	who, what, takes := strings.Cut(mode, "-")
	shuts := c.name == "chmod" && (err == nil && bits&0o400 == 0 || takes && strings.Contains(what, "r") && (who == "" || strings.ContainsAny(who, "ua")))
	for _, f := range args[1:] {
		e := effect.Effect{Kind: effect.Write, Traits: effect.Keeps | deep, Verb: c.name, Args: []string{mode}}
		if p := c.abs(f.s); !strings.HasPrefix(p, "/tmp/") && (shuts && deep != 0 || (opens || shuts || deep != 0) && !strings.HasPrefix(p+"/", slashed(c.world.Dir)+"/")) {
			e.Kind, e.Traits = effect.Grant, deep|when(opens || shuts || strings.Count(p, "/") < 3, effect.HighImpact)
		}
		c.touch(f, e)
	}
}

func (c *call) mktemp() {
	o := c.parse("-p --tmpdir --suffix")
	c.temps++
	p := tempPrefix + strconv.Itoa(c.temps)
	if o.has("-d --directory") {
		put(&c.files, c.key(p)+"/", value{})
	}
	c.out = lit(p + "\n")
}

func (c *call) ls() {
	o := c.parse("-I --ignore -L -P")
	if c.name == "ls" {
		o = c.parse("-I --ignore")
	}
	c.readAll(orHere(o.args), effect.NamesOnly)
	c.out = lit(computed)
	for _, f := range orHere(o.args) {
		if f.glob || o.has("-d") || len(o.args) > 1 || fileLike(f.s) {
			c.out = concat(c.out, value{names: []selection{namesOf(c.abs(f.s), f.glob)}})
		} else {
			c.out.names = append(c.out.names, selection{root: c.dir})
		}
	}
}

func namesOf(p string, glob bool) selection {
	if glob && path.Base(p) != "*" {
		return selection{root: path.Dir(p), only: []string{path.Base(p)}}
	}
	return selection{root: p}
}

func (c *call) find() {
	args := c.args
	for len(args) > 0 && in("-H -L -P -E -x", args[0].s) {
		args = args[1:]
	}
	n := 0
	for n < len(args) && !hasPrefix(args[n].s, "- ( !") {
		n++
	}
	roots, args := orHere(args[:n]), args[n:]
	c.readAll(roots, effect.NamesOnly|effect.Recursive)
	var sel selection
	// narrowed says that the current alternative has a name to match; open, that an earlier one had none.
	negate, narrowed, open, acted := false, false, false, false
	mark := 0
	found := func() value {
		v := value{s: path.Join(roots[0].s, computed)}
		c.spend(256 * len(roots))
		one := sel
		if open || !narrowed {
			one.only = nil
		}
		if len(one.only) == 1 {
			v.s = path.Join(roots[0].s, computed+strings.TrimLeft(one.only[0], "*"))
		}
		for _, root := range roots {
			if one.root = c.abs(root.s); strings.HasPrefix(root.s, unset+"/") {
				one.root = root.s
			}
			v.names = append(v.names, one)
		}
		return v
	}
	var outs []value
	for i := 0; i < len(args) && c.err == nil; i++ {
		next := options{args: args}.arg(i + 1)
		switch a := args[i].s; a {
		case "!", "-not":
			negate = true
			continue
		case "-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex":
			name := path.Base(strings.TrimSuffix(next.s, "/*"))
			if strings.HasSuffix(a, "regex") {
				name = "*"
			}
			if i++; negate {
				sel.except = append(sel.except, name)
			} else if name != "*" {
				sel.only, narrowed = append(sel.only, name), true
			}
		case "-prune":
			if later := (options{args: args}).arg(i + 1).s; later == "-o" || later == ")" {
				sel.only, sel.except = sel.only[:mark], append(sel.except, sel.only[mark:]...)
				sel.only = sel.only[:len(sel.only):len(sel.only)]
				if narrowed = false; later == "-o" {
					i++
				}
			}
		case "-o", "-or":
			open, narrowed = open || !narrowed, false
		case "-empty":
			sel.empty = !negate
		case "-delete":
			c.remove(found(), 0)
		case "-fprint", "-fprintf", "-fls", "-fprint0":
			c.write(next, lit(computed), 0)
		case "-exec", "-execdir", "-ok", "-okdir":
			end := i + 1
			for end < len(args) && args[end].s != ";" && args[end].s != "+" {
				end++
			}
			outs, acted = append(outs, c.exec(substitute(args[i+1:end], "{}", found()), value{})), true
			i = end
		}
		negate = false
	}
	if c.out = found(); acted {
		c.out.taint(join(outs, ""))
	}
}

// substitute puts item in the place of a marker.
func substitute(argv []value, marker string, item value) []value {
	out := make([]value, len(argv))
	for i, a := range argv {
		switch {
		case a.s == marker:
			a = item
		case strings.Contains(a.s, marker):
			text := item.s
			if len(text)*strings.Count(a.s, marker) > MaxSize {
				text = computed
			}
			a.s = strings.ReplaceAll(a.s, marker, text)
			a.taint(item)
		}
		out[i] = a
	}
	return out
}

func (c *call) fd() {
	args, command := c.args, []value(nil)
	for i, a := range args {
		if in("-x -X --exec --exec-batch", a.s) {
			args, command = args[:i], args[i+1:]
			break
		}
	}
	o := getopt(args, "-e --extension -t --type -E --exclude -d --max-depth", 0)
	sel := selection{except: texts(o.all("-E --exclude"))}
	for _, ext := range o.all("-e --extension") {
		sel.only = append(sel.only, "*."+ext.s)
	}
	if name := strings.Trim(strings.ReplaceAll(o.arg(0).s, `\`, ""), "^$*"); sel.only == nil && name != "" && name != "." {
		sel.only = []string{"*" + name + "*"}
	}
	c.out = lit(computed)
	for _, root := range orHere(o.rest(1)) {
		c.read(root, effect.NamesOnly|effect.Recursive)
		sel.root = c.abs(root.s)
		c.out.names = append(c.out.names, sel)
	}
	if len(command) > 0 {
		c.each(command, "{}", c.out)
	}
}

func (c *call) xargs() {
	o := getopt(c.args, "-I -n -P -L -d -E -s -a -J -j --max-args --max-procs --delimiter --arg-file --jobs", leading)
	items := c.in
	if f := o.get("-a --arg-file"); f.s != "" {
		c.read(f, 0)
		items = or(c.content(f), lit(computed))
	}
	for i, a := range o.args {
		if a.s == ":::" {
			o.args, items = o.args[:i], join(o.args[i+1:], "\n")
			break
		}
	}
	if len(o.args) == 0 {
		c.out = items
		return
	}
	if o.args[0].s == "rm" && items.s == computed && items.names == nil && len(items.from) == 1 && absolute(items.from[0]) {
		items = or(c.content(lit(items.from[0])), items) // a list on disk
	}
	if c.name == "parallel" && len(o.args) == 1 {
		o.args = lits(strings.Fields(o.args[0].s))
	}
	c.each(o.args, or(o.get("-I -J --replace"), lit("{}")).s, or(items, lit(computed)))
}

// each runs a command on the items of a list.
func (c *call) each(argv []value, marker string, list value) {
	items := []value{list}
	marked := strings.Contains(join(argv, " ").s, marker)
	if list.names == nil {
		items = nil
		for _, s := range strings.FieldsFunc(list.s, func(r rune) bool { return r == '\n' || !marked && (r == ' ' || r == '\t') }) {
			items = append(items, list.with(strings.Trim(s, `"'`)))
		}
	}
	if !marked {
		c.out = c.exec(append(argv[:len(argv):len(argv)], items...), value{})
		return
	}
	var outs []value
	for _, item := range items {
		if c.err == nil {
			outs = append(outs, c.exec(substitute(argv, marker, item), value{}))
		}
	}
	c.out = join(outs, "")
}
