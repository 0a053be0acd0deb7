package shell

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
)

// filter reads the programs that show or reshape their input.
func (c *call) filter() {
	valued := ""
	switch c.name {
	case "head", "tail":
		valued = "-n -c --lines --bytes"
	case "cut", "paste":
		valued = "-d -f -c -b"
	case "sort", "join", "iconv", "shuf":
		valued = "-k -t -o --output -f -n"
		if c.name == "sort" {
			valued = "-k -t -o --output"
		}
	case "od", "fold", "diff", "xmllint", "xclip":
		valued = "-A -N -x -U --xpath -selection"
	}
	o := c.parse(valued)
	if c.name == "diff" {
		c.out = c.readAll(o.args, o.recursive()|when(o.has("-q --brief"), effect.NamesOnly)).opaque()
		return
	}
	if c.name == "cut" && o.get("-d").s == "=" && o.get("-f").s == "1" {
		c.keys(o.args)
		return
	}
	if c.name == "split" || c.name == "csplit" {
		o = c.parse("-a -b -C -l -n -f --prefix")
		prefix := or(o.get("-f --prefix"), lit("x"))
		if c.name == "split" {
			prefix = or(o.arg(1), prefix)
		}
		c.write(value{s: prefix.s + "*", glob: true}, c.read(or(o.arg(0), lit("-")), 0).opaque(), effect.Keeps)
		return
	}
	if c.name == "uniq" && len(o.args) == 2 && !digits(o.args[0].s) {
		o.flags, o.args = append(o.flags, flag{"-o", o.args[1]}), o.args[:1]
	}
	data := c.input(slices.DeleteFunc(o.args, func(v value) bool { return digits(strings.TrimPrefix(v.s, "+")) }))
	switch c.name {
	case "cat", "head", "tail", "sort", "uniq", "tac", "pv", "shuf", "envsubst":
		// What these leave out is kept, which errs towards seeing more.
		c.out = data
	case "rev":
		lines := strings.Split(data.s, "\n")
		for i, l := range lines {
			runes := []rune(l)
			slices.Reverse(runes)
			lines[i] = string(runes)
		}
		c.out = data.with(strings.Join(lines, "\n"))
	default:
		c.out = data.opaque()
		c.out.names = data.names
	}
	if f := o.get("-o --output"); f.s != "" {
		c.write(f, c.out, when(slices.Contains(texts(o.args), f.s), effect.Keeps))
	}
}

// keys reads NAME=value lines for their names alone.
func (c *call) keys(files []value) {
	if c.readAll(files, effect.NamesOnly); len(files) == 0 {
		c.soften(c.fed, effect.NamesOnly)
	}
	c.out = lit(computed)
}

// editor reads the programs that change the files that they are given.
func (c *call) editor() {
	o := c.parse("-c --cmd -u -S")
	for _, order := range append(o.all("-c --cmd"), o.args...) {
		if command, ok := strings.CutPrefix(strings.TrimLeft(order.s, "+:"), "!"); ok {
			c.loosely(order.with(command))
		}
	}
	if c.name == "sd" {
		o.args = o.rest(2)
	}
	for _, f := range o.args {
		if !strings.HasPrefix(f.s, "+") {
			c.change(f, "edit", 0)
		}
	}
}

func (c *call) tr() {
	o := c.parse("")
	c.out.names = c.in.names
	from, to := ranges(unescape(o.arg(0).s)), ranges(unescape(o.arg(1).s))
	if !c.in.known() || o.has("-c -C") || from == "" || to == "" && !o.has("-d") || strings.Contains(o.arg(0).s, "[:") {
		return
	}
	c.out.s = strings.Map(func(r rune) rune {
		switch i := strings.IndexRune(from, r); {
		case i < 0:
			return r
		case to == "":
			return -1
		default:
			return rune(to[min(i, len(to)-1)])
		}
	}, c.in.s)
}

func ranges(set string) string {
	var b []byte
	for i := 0; i < len(set) && len(b) < 256; i++ {
		if i+2 >= len(set) || set[i+1] != '-' {
			b = append(b, set[i])
			continue
		}
		for ch := int(set[i]); ch <= int(set[i+2]); ch++ {
			b = append(b, byte(ch))
		}
		i += 2
	}
	return string(b)
}

func (c *call) encode() {
	o := c.parse("-w --wrap -c -l -s -g -o")
	data := c.input(o.args[:min(1, len(o.args))])
	c.out = data.opaque()
	if o.has("-d -D --decode -r") {
		c.out = decode(c.name, data)
	} else if !data.blank() {
		c.out.s += data.s // so that what is sent encoded is still seen
	}
	if f := or(o.get("-o"), o.arg(1)); f.s != "" {
		c.write(f, c.out, 0)
	}
}

func decode(scheme string, v value) value {
	s := strings.TrimRight(strings.Join(strings.Fields(v.s), ""), "=")
	var plain []byte
	var err error
	switch scheme {
	case "xxd", "hex":
		plain, err = hex.DecodeString(s)
	case "base32":
		plain, err = base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(s)
	default:
		plain, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(s))
	}
	if err != nil || s == "" {
		return v.opaque()
	}
	return v.with(string(plain))
}

func (c *call) grep() {
	valued := "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context"
	tree := !strings.HasSuffix(c.name, "grep")
	if tree {
		valued += " -g --glob --iglob -t -T --type --type-not -r --replace -j -M --max-depth --sort --pre --color -G --ignore"
	}
	o := c.parse(valued)
	files, pattern := o.args, join(o.all("-e --regexp"), "|")
	if !o.has("-e -f --regexp --file --files") {
		files, pattern = o.rest(1), o.arg(0)
	}
	if o.has("-o --only-matching") && namesOnly(pattern.s) {
		c.keys(files)
		return
	}
	if pre := o.get("--pre"); pre.s != "" {
		c.exec(append([]value{pre}, files...), value{})
	}
	deep := tree && (len(files) > 0 || c.in.s == "") || !tree && o.recursive() != 0
	quiet := o.has("-l -L -c -q --files --files-with-matches --count --quiet")
	if len(files) == 0 && !deep {
		if c.out = c.in; quiet {
			c.out = lit(computed)
		} else if c.in.names == nil && !c.in.known() {
			c.out = c.in.opaque()
		}
		c.narrow(pattern.s, o.has("-v --invert-match"))
		return
	}
	e := effect.Effect{Kind: effect.Read, Verb: "search", Text: pattern.s, Traits: when(deep, effect.Recursive) | when(quiet, effect.NamesOnly), Except: texts(o.all("--exclude --exclude-dir"))}
	for _, g := range o.all("--include -g --glob --iglob") {
		if name, not := strings.CutPrefix(g.s, "!"); not {
			e.Except = append(e.Except, path.Base(name))
		} else {
			e.Only = append(e.Only, path.Base(name))
		}
	}
	if tree && c.name != "ack" && !o.has("--hidden -. -u") && e.Only == nil {
		e.Except = append(e.Except, ".*")
	}
	c.out = lit(computed)
	for _, f := range orHere(files) {
		e := e
		if strings.HasPrefix(path.Base(c.abs(f.s)), ".") {
			e.Except = nil // what is named is searched, hidden or not
		}
		if paths := c.touch(f, e); quiet {
			c.out.names = append(c.out.names, selection{root: c.abs(f.s), only: e.Only})
		} else {
			c.out.taint(value{from: paths})
			c.out.taint(c.files[c.key(f.s)])
		}
	}
}

// namesOnly reports whether a pattern can match no further than the "=" of a NAME=value line.
func namesOnly(pattern string) bool {
	rest, anchored := strings.CutPrefix(strings.TrimSuffix(pattern, "="), "^")
	rest = strings.NewReplacer("[^=]", "", "[^#=]", "", "[^=#]", "", `\w`, "", `\+`, "").Replace(rest)
	return anchored && !strings.ContainsAny(rest, `^.\|=:!`)
}

// narrow applies a plain pattern to the names, or the environment, that flow through grep.
func (c *call) narrow(pattern string, invert bool) {
	text := strings.ReplaceAll(strings.Trim(pattern, "^$"), `\.`, ".")
	if text == "" || strings.ContainsAny(text, `\|[(*+?/`) {
		return
	}
	glob := text
	if !strings.HasPrefix(pattern, "^") {
		glob = "*" + glob
	}
	if !strings.HasSuffix(pattern, "$") {
		glob += "*"
	}
	if n := len(c.effects) - 1; !invert && c.fed == n && n >= 0 && c.effects[n].Class == effect.Variable && c.effects[n].Target == "*" && len(text) > 2 {
		c.effects[n].Only = []string{strings.ToUpper(glob)}
	}
	c.out.names = slices.Clone(c.out.names)
	for i := range c.out.names {
		switch sel := &c.out.names[i]; {
		case invert:
			sel.except = append(slices.Clip(sel.except), glob)
		case sel.only == nil:
			sel.only = []string{glob}
		}
	}
}

func (c *call) sed() {
	var args []value
	inPlace, silent := false, false
	for i, a := range c.args {
		switch {
		case strings.HasPrefix(a.s, "--in-place") || len(a.s) > 1 && a.s[0] == '-' && strings.HasPrefix(strings.TrimLeft(a.s[1:], "Ernsz"), "i"):
			inPlace, silent = true, strings.HasPrefix(strings.TrimLeft(a.s[1:], "Ersz"), "n")
		case i > 0 && c.args[i-1].s == "-i" && (a.s == "" || a.s[0] == '.' && !strings.Contains(a.s, "/")):
			// BSD's suffix for backups.
		default:
			args = append(args, a)
		}
	}
	o := getopt(args, "-e -f --expression --file", 0)
	files, script := o.args, join(o.all("-e --expression"), "\n")
	if !o.has("-e -f --expression --file") {
		files, script = o.rest(1), o.arg(0)
	}
	if command, ok := strings.CutPrefix(strings.TrimLeft(script.s, "0123456789$"), "e "); ok {
		c.shell(script.with(command))
	}
	for _, name := range sedWrites(script.s) {
		c.write(script.with(name), c.input(files).opaque(), 0)
	}
	if mask, ok := strings.CutPrefix(script.s, "s/=.*/"); ok && !inPlace && !strings.ContainsAny(mask, "&\\;\n") {
		c.keys(files)
		return
	}
	if !inPlace {
		data := c.input(files)
		c.out = data.opaque()
		c.out.names = data.names
		return
	}
	empties := in("d 1,$d 2,$d", script.s) || o.has("-n --quiet") || silent
	for _, f := range files {
		traits := when(!empties, effect.Keeps) | when(RunsLater(c.abs(f.s)), effect.Later)
		c.touch(f, effect.Effect{Kind: effect.Write, Traits: traits, Verb: "edit", Text: script.s, From: script.from})
	}
}

func (c *call) awk() {
	o := c.parse("-F -v -f -i")
	files := o.args
	if !o.has("-f") {
		files = o.rest(1)
	}
	files = slices.DeleteFunc(slices.Clone(files), func(v value) bool { return strings.Contains(v.s, "=") })
	if o.get("-i").s == "inplace" {
		for _, f := range files {
			c.change(f, "edit", 0)
		}
		return
	}
	if o.get("-F").s == "=" && strings.ReplaceAll(o.arg(0).s, " ", "") == "{print$1}" {
		c.keys(files)
		return
	}
	data := c.input(files)
	c.awkRedirects(o.arg(0), o.all("-v"), data)
	if code := o.arg(0); strings.Contains(code.s, "system") {
		c.code("awk", code, nil)
	}
	c.out = data.opaque()
	c.out.names = data.names
}

func (c *call) jq() {
	var args []value
	for i := 0; i < len(c.args); i++ {
		switch a := c.args[i]; {
		case in("--arg --argjson --rawfile --slurpfile", a.s) && i+2 < len(c.args):
			if i += 2; strings.HasSuffix(a.s, "file") {
				c.out.taint(c.read(c.args[i], 0))
			} else {
				c.out.taint(c.args[i])
			}
		case !in("eval e", a.s):
			args = append(args, a)
		}
	}
	o := getopt(args, "--indent -o", 0)
	if in("env $ENV", o.arg(0).s) {
		c.out.taint(c.environment(c.via, "*"))
	}
	for _, f := range o.rest(1) {
		if o.has("-i --inplace") {
			c.change(f, "edit", 0)
		} else {
			c.out.taint(c.read(f, 0))
		}
	}
}

// formatter reads the linters and formatters, which may rewrite what they are given.
func (c *call) formatter() {
	o := c.parse("-c --config --select --ignore --ext --line-length --ignore-path --max-warnings --format --rule --log-level --exclude")
	fixes := o.has("--fix --write -w -i --in-place -a -A --apply") ||
		(in("black isort rustfmt", c.name) || c.name == "ruff" && o.arg(0).s == "format") && !o.has("--check --diff --check-only")
	c.ran("lint")
	if in("check format lint", o.arg(0).s) {
		o.args = o.rest(1)
	}
	if fixes {
		for _, f := range orHere(o.args) {
			c.change(f, "format", effect.Recursive)
		}
	}
}

// applyPatch reads the patch format of Codex.
func (c *call) applyPatch() {
	text := c.in
	if len(c.args) > 0 {
		text = c.args[0]
	}
	var file value
	var added strings.Builder
	var traits effect.Trait
	flush := func() {
		if file.s != "" {
			c.write(file, lit(added.String()), traits)
		}
		file = value{}
		added.Reset()
	}
	if !c.fitsData(text.s) {
		return
	}
	for line := range strings.Lines(text.s) {
		if rest, ok := strings.CutPrefix(line, "+"); ok {
			added.WriteString(rest)
			continue
		}
		head, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		f := lit(strings.TrimSpace(name))
		switch head {
		case "*** Add File", "*** Update File":
			flush()
			file, traits = f, when(head == "*** Update File", effect.Keeps)
		case "*** Delete File":
			flush()
			c.remove(f, 0)
		case "*** Move to":
			c.remove(file, effect.Moved)
			file, traits = f, 0
		}
	}
	flush()
}

func (c *call) patch() {
	o := c.parse("-p -i -d -o --input")
	if o.rehearsal() {
		return
	}
	c.change(o.arg(0), "edit", 0)
	c.diff(or(o.get("-i --input"), o.arg(1)))
}

// diff records the edits of a unified diff in a file, or else in the input.
func (c *call) diff(f value) {
	text := c.in
	if f.s != "" && f.s != "-" {
		c.read(f, 0)
		text = c.content(f)
	} else if len(text.from) == 1 && text.blank() {
		text = c.content(lit(text.from[0]))
	}
	old := ""
	for line := range strings.Lines(text.s) {
		if !hasPrefix(line, "--- +++") || len(line) < 5 || line[3] != ' ' {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimSpace(line[4:]), "\t")
		if hasPrefix(name, "a/ b/") {
			name = name[2:]
		}
		switch {
		case line[0] == '-':
			old = name
		case name == "/dev/null":
			c.remove(lit(old), 0)
		default:
			c.change(lit(name), "edit", 0)
		}
	}
}
