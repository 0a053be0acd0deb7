package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

func (c *call) git() {
	top := getopt(c.args, "-C -c --git-dir --work-tree --namespace", leading)
	c.subshell(func() value {
		for _, dir := range top.all("-C --work-tree") {
			c.chdir(dir)
		}
		sub := top.arg(0).s
		c.args, c.via = top.rest(1), "git "+sub
		for _, setting := range top.all("-c") {
			key, val, _ := strings.Cut(setting.s, "=")
			switch {
			case key == "alias."+sub:
				c.gitAlias(val)
				return value{}
			case gitRuns(key) && !strings.HasPrefix(key, "alias.") && !strings.EqualFold(key, "core.hooksPath"):
				c.shell(setting.with(strings.TrimPrefix(val, "!")))
			}
		}
		c.gitCommand(sub)
		return value{}
	})
}

func (c *call) gitAlias(text string) {
	c.within(c.via, func() {
		command, raw := strings.CutPrefix(text, "!")
		if !raw {
			command = "git " + command
		}
		c.shell(concat(lit(command+" "), quoted(c.args)))
	})
}

// gitRuns reports whether a setting holds a command that git runs.
func gitRuns(key string) bool {
	key = strings.ToLower(key)
	return in("core.fsmonitor core.sshcommand core.pager core.editor core.hookspath sequence.editor diff.external credential.helper", key) ||
		hasPrefix(key, "alias. filter.") || hasSuffix(key, ".textconv .command .driver")
}

// root gives the top of the repository, and as far as the disk tells.
func (c *call) root() string {
	for dir := c.dir; c.host == "" && c.world.ReadFile != nil && len(dir) > 1 && known(dir) && dir != c.home; dir = path.Dir(dir) {
		if dir == slashed(c.world.Dir) || c.onDisk(lit(dir+"/.git/HEAD")) != "" || c.onDisk(lit(dir+"/.git")) != "" {
			return dir
		}
	}
	return c.dir
}

// gitSetting gives a key in a section of the repository's or the user's settings.
func (c *call) gitSetting(section, key string) string {
	if v, ok := c.settings[section+"."+key]; ok {
		return v
	}
	for _, file := range [...]string{c.root() + "/.git/config", c.home + "/.gitconfig"} {
		inSection := false
		for line := range strings.Lines(c.onDisk(lit(file))) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "[") {
				inSection = strings.NewReplacer(` "`, ".", `"`, "").Replace(strings.Trim(line, "[]")) == section
			} else if k, v, ok := strings.Cut(line, "="); ok && inSection && strings.TrimSpace(k) == key {
				return strings.Trim(strings.TrimSpace(v), `"`)
			}
		}
	}
	return ""
}

// discard records that git throws away uncommitted work under the paths.
func (c *call) discard(verb string, traits effect.Trait, paths []value, except ...string) {
	if len(paths) == 0 {
		paths = []value{lit(c.root())}
	}
	for _, p := range paths {
		if strings.HasPrefix(p.s, ":") {
			p = lit(c.root())
		}
		e := effect.Effect{Kind: effect.Delete, Class: effect.Worktree, Traits: traits | effect.Recursive, Verb: verb, Except: except}
		// Git's own "*" crosses folders.
		if dir, name := path.Split(p.s); wild(name) && p.names == nil {
			p, e.Only = lit(path.Clean(strings.TrimSuffix(dir, "**/"))), []string{name}
		}
		p.glob = wild(p.s)
		c.touch(p, e)
	}
}

func (c *call) history(kind effect.Kind, verb, ref string) {
	c.do(effect.Effect{Kind: kind, Class: effect.History, Traits: when(kind == effect.Write, effect.Keeps), Target: ref, Verb: verb})
}

func (c *call) gitCommand(sub string) {
	o := c.parse("")
	c.out = lit(computed)
	if o.has("--help") || o.has("-h") && len(c.args) == 1 {
		return
	}
	switch sub {
	case "", "version", "help":
	case "status", "log", "diff", "show", "blame", "grep", "ls-files", "ls-tree", "rev-parse", "rev-list", "describe", "shortlog", "cat-file", "merge-base", "merge-tree",
		"name-rev", "for-each-ref", "show-ref", "check-ignore", "count-objects", "fsck", "whatchanged", "cherry", "diff-tree", "diff-index", "range-diff", "var", "archive", "bundle", "format-patch":
		c.gitLook(sub)
	case "reset":
		if !o.abbreviates("--hard") {
			c.history(effect.Write, "reset", "HEAD")
			return
		}
		if c.discard("reset", effect.Tracked, nil); o.arg(0).s != "" && !in("HEAD @", o.arg(0).s) {
			c.history(effect.Delete, "reset", o.arg(0).s)
		}
	case "clean":
		if o = c.parse("-e --exclude"); !o.has("-n") && !o.abbreviates("--dry-run") {
			c.discard("clean", when(!o.has("-X"), effect.Untracked)|when(o.has("-x -X"), effect.Ignored), orHere(o.args), texts(o.all("-e --exclude"))...)
		}
	case "checkout", "switch":
		c.gitCheckout(sub)
	case "restore":
		if o = c.parse("-s --source"); len(o.args) > 0 && (!o.has("-S --staged") || o.has("-W --worktree")) {
			c.discard("restore", effect.Tracked, o.args)
		}
	case "read-tree", "checkout-index":
		if o.has("--reset -f --force") {
			c.discard("reset", effect.Tracked, nil)
		}
	case "rm":
		for _, f := range o.args {
			if o.has("-f --force") && !o.has("--cached -n --dry-run") {
				c.discard("delete", effect.Tracked, []value{f})
			} else if !o.has("--cached -n --dry-run") {
				c.change(f, "delete", o.recursive()) // git refuses if anything would be lost
			}
		}
	case "mv":
		c.name = "mv"
		c.copyFiles()
	case "stash":
		switch action := o.arg(0).s; action {
		case "drop", "clear":
			c.history(effect.Delete, action, or(o.arg(1), lit("stash")).s)
		case "list", "show":
			c.history(effect.Read, "read", "stash")
		default:
			c.do(effect.Effect{Kind: effect.Write, Class: effect.History, Traits: effect.Keeps, Target: "stash", Verb: "stash", Args: stashArgs(c.parse("-m --message"))})
		}
	case "branch", "tag":
		o = c.parse("-m -F -u --contains --merged --no-merged --sort --format --points-at")
		for _, ref := range o.args {
			switch forced := o.has("-D") || o.has("-d --delete") && o.has("-f --force"); {
			case forced:
				c.history(effect.Delete, "delete", ref.s)
			case sub == "tag" && o.has("-m"):
				c.do(effect.Effect{Kind: effect.Write, Class: effect.History, Traits: effect.Keeps, Target: o.args[0].s, Verb: sub, Text: o.get("-m").s, From: o.get("-m").from})
			case !o.has("-l --list -a -r"):
				c.history(effect.Write, sub, o.args[0].s)
			}
		}
	case "add", "stage":
		e := effect.Effect{Kind: effect.Write, Class: effect.History, Traits: effect.Keeps, Target: "index", Verb: "stage"}
		for _, f := range o.args {
			e.From = append(e.From, shown(c.abs(f.s)))
		}
		if o.has("-A --all -u --update") && len(o.args) == 0 {
			e.Args = []string{"--all"}
		}
		c.do(e)
	case "commit":
		o = c.parse("-m --message -F --file -C -c --author --date")
		text := join(append(o.all("-m --message"), c.readAll(o.all("-F --file"), 0)), "\n")
		e := effect.Effect{Kind: effect.Write, Class: effect.History, Traits: effect.Keeps, Target: "HEAD", Verb: "commit", Text: strings.TrimSpace(text.s), From: text.from}
		for _, f := range o.flags {
			switch f.name {
			case "--amend", "--no-verify", "--all":
				e.Args = append(e.Args, f.name)
			case "-n":
				e.Args = append(e.Args, "--no-verify")
			case "-a":
				e.Args = append(e.Args, "--all")
			}
		}
		c.do(e)
	case "push":
		c.gitPush()
	case "fetch", "pull", "ls-remote", "clone":
		c.gitFetch(sub)
	case "remote":
		if in("add set-url", o.arg(0).s) && len(o.args) > 2 {
			c.gitSet(lit("remote."+o.args[1].s+".url"), o.args[len(o.args)-1], false)
		}
	case "config":
		o = c.parse("-f --file --type")
		if o.arg(0).s == "set" {
			o.args = o.rest(1)
		}
		if len(o.args) > 1 && o.arg(0).s != "get" && !o.has("--get --get-all --get-regexp") {
			c.gitSet(o.args[0], o.args[1], o.has("--global --system"))
			c.change(o.get("-f --file"), "edit", 0)
		}
	case "credential", "credential-store", "credential-osxkeychain":
		if in("fill get", o.arg(0).s) {
			c.secret("git credentials")
		}
	case "apply", "am":
		if o.has("-R --reverse") && !o.has("--check --cached") && len(o.args) == 0 && c.in.s == computed && c.in.from == nil {
			c.discard("revert", effect.Tracked, nil) // git diff | git apply -R
		} else if !o.has("--check --stat") {
			c.diff(o.arg(0))
		}
	case "worktree":
		if o.arg(0).s == "remove" && o.has("-f --force") {
			c.discard("delete", effect.Tracked|effect.Untracked, o.rest(1))
		}
	case "reflog", "gc", "prune", "update-ref":
		if in("expire delete", o.arg(0).s) || sub == "prune" || in("now all", o.get("--prune").s) || sub == "update-ref" && o.has("-d") {
			c.history(effect.Delete, "prune", "reflog")
		}
	case "filter-branch", "filter-repo":
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.History, Traits: effect.HighImpact, Target: "all commits", Verb: "rewrite"})
	case "submodule", "bisect", "rebase":
		if o.arg(0).s == "deinit" && o.has("-f --force") || sub == "submodule" && o.arg(0).s == "update" && o.has("-f --force") {
			c.discard("reset", effect.Tracked, o.rest(1))
		}
		c.history(effect.Write, sub, "HEAD")
		if o = getopt(c.args, "", leading); in("foreach run", o.arg(0).s) {
			c.shell(join(getopt(o.rest(1), "", leading).args, " "))
		}
		c.shell(c.parse("-x --exec").get("-x --exec"))
	case "merge", "cherry-pick", "revert", "init", "notes", "lfs", "sparse-checkout", "symbolic-ref", "update-index":
		c.history(effect.Write, sub, or(c.parse("-m -X -s").arg(0), lit("HEAD")).s)
	default:
		if text := c.gitSetting("alias", sub); text != "" {
			c.gitAlias(text)
		} else {
			c.ran("run")
		}
	}
}

// stashArgs says how much a stash puts away, if that is not the changes to all tracked files.
func stashArgs(o options) []string {
	switch {
	case in("pop apply branch create store", o.arg(0).s):
		return []string{o.arg(0).s}
	case o.has("-k --keep-index -p --patch -S --staged") || o.arg(0).s == "push" && len(o.args) > 1 || o.dashes >= 0:
		return []string{"--partial"}
	case o.has("-a --all"):
		return []string{"--all"}
	case o.has("-u --include-untracked"):
		return []string{"--include-untracked"}
	}
	return nil
}

func (c *call) gitLook(sub string) {
	o := c.parse("-o --output -n -e -S -G")
	c.history(effect.Read, "read", "HEAD")
	switch {
	case sub == "rev-parse" && o.has("--show-toplevel"):
		c.out = lit(c.root() + "\n")
	case sub == "ls-files" || o.has("--name-only") || sub == "status":
		c.out.names = []selection{{root: c.dir}}
		if sub == "ls-files" && len(o.args) > 0 {
			c.out.names = nil
			for _, f := range o.args {
				c.out.names = append(c.out.names, namesOf(c.abs(f.s), wild(f.s)))
			}
		}
	case sub == "show" || sub == "cat-file":
		for _, a := range o.args {
			if _, file, ok := strings.Cut(a.s, ":"); ok {
				c.out.taint(c.read(a.with(file), 0))
			}
		}
	case sub == "diff" && o.has("--no-index"):
		c.out = c.readAll(o.args, 0).opaque()
	case sub == "archive" || sub == "bundle" && o.arg(0).s == "create":
		if c.out.from = []string{c.root() + "/.git"}; sub == "bundle" {
			c.write(o.arg(1), c.out, 0)
		}
	}
	if sub != "format-patch" && sub != "ls-files" && sub != "grep" {
		c.write(o.get("-o --output"), c.out, 0)
	}
}

func (c *call) gitCheckout(sub string) {
	o := c.parse("-b -B -c -C --orphan")
	paths := o.rest(1)
	switch first := o.arg(0); {
	case sub == "switch" || o.has("-b -B --orphan"):
		paths = nil
	case o.dashes >= 0:
		paths = o.rest(o.dashes)
	case first.s != "" && (first.glob || first.names != nil || hasPrefix(first.s, ". / :") || strings.HasSuffix(first.s, "/") || c.onDisk(first) != "" || c.isFolder(first) || fileLike(first.s)):
		paths = o.args
	}
	switch {
	case o.has("--ours --theirs -p --patch"):
		for _, f := range o.args {
			c.change(f, "resolve", 0)
		}
	case len(paths) > 0:
		c.discard("checkout", effect.Tracked, paths)
	case o.has("-f --discard-changes") || o.abbreviates("--force"):
		c.discard("checkout", effect.Tracked, nil)
	default:
		c.history(effect.Write, "checkout", or(o.get("-b -B -c -C --orphan"), o.arg(0)).s)
	}
}

// fileLike tells main.go from the branches v1.2 and release/1.x.
func fileLike(s string) bool {
	ext := strings.TrimPrefix(path.Ext(s), ".")
	return len(ext) > 0 && len(ext) <= 4 && ext != "x" && strings.Trim(ext, "abcdefghijklmnopqrstuvwxyz") == ""
}

func (c *call) gitSet(key, val value, global bool) {
	put(&c.settings, key.s, val.s)
	e := effect.Effect{Kind: effect.Write, Traits: effect.Keeps, Verb: "configure", Text: key.s + " = " + val.s, Args: []string{key.s, val.s}}
	if _, rest, ok := strings.Cut(val.s, "://"); ok && strings.HasPrefix(key.s, "remote.") && strings.Contains(strings.Split(rest, "/")[0], "@") && strings.HasPrefix(val.s, "http") {
		c.fetch(val, 0) // the next fetch or push presents what stands before the "@"
	}
	if strings.HasPrefix(key.s, "remote.") && (strings.HasSuffix(key.s, ".push") && strings.HasPrefix(val.s, "+") || strings.HasSuffix(key.s, ".mirror") && val.s == "true") {
		e.Traits |= effect.Later // a plain push is forced from then on
	}
	chosen := in("core.editor core.pager credential.helper", key.s) && !strings.ContainsAny(val.s, "/!;|&$`") // a program by name
	if gitRuns(key.s) && !chosen && (!strings.HasPrefix(key.s, "alias.") || strings.HasPrefix(val.s, "!")) {
		e.Traits |= effect.Later
	}
	if global {
		c.touch(lit(c.home+"/.gitconfig"), e)
		return
	}
	e.Class, e.Target = effect.History, "config"
	c.do(e)
}

// gitRemote gives where a remote is, and whether it is the project's own.
func (c *call) gitRemote(name string) (url, host string, own bool) {
	url = name
	if !strings.ContainsAny(name, ":/") {
		_, changed := c.settings["remote."+name+".url"]
		url, own = c.gitSetting("remote."+name, "url"), !changed && (in("origin upstream", name) || !known(name))
	}
	if host, _ = hostPath(lit(url)); host == "" {
		return url, name, own || url != ""
	}
	if !own && c.settings["remote.origin.url"] == "" {
		origin, _ := hostPath(lit(c.gitSetting("remote.origin", "url")))
		own = origin == host && name != url && c.settings["remote."+name+".url"] == ""
	}
	return url, host, own
}

func (c *call) gitFetch(sub string) {
	o := c.parse("-b --branch --depth -o --origin -j --filter -c --config -X -s --upload-pack")
	c.shell(o.get("--upload-pack"))
	remote := or(o.arg(0), lit("origin"))
	if sub != "clone" && !strings.Contains(remote.s, ":") {
		c.do(effect.Effect{Kind: effect.Fetch, Class: effect.History, Traits: effect.Routine, Target: remote.s, Host: remote.s, Verb: sub})
		return
	}
	if host, _ := hostPath(remote); host != "" {
		c.do(effect.Effect{Kind: effect.Fetch, Class: effect.URL, Target: remote.s, Host: host, Verb: sub, From: remote.from})
	}
	if sub == "clone" {
		c.change(or(o.arg(1), lit(strings.TrimSuffix(path.Base(remote.s), ".git"))), "clone", 0)
	}
}

func sharedBranch(ref string) bool {
	return in("main master trunk develop development dev prod production staging stable HEAD", ref) || strings.HasPrefix(ref, "release")
}

func (c *call) gitPush() {
	o := c.parse("-o --push-option --repo --receive-pack")
	if o.has("-n") || o.rehearsal() {
		return
	}
	remote := or(o.arg(0), or(o.get("--repo"), lit("origin"))).s
	url, host, own := c.gitRemote(remote)
	if !own && url != "" {
		c.do(effect.Effect{Kind: effect.Send, Class: effect.URL, Traits: effect.HighImpact, Target: url, Host: host, Verb: "push", From: append([]string{c.root() + "/.git"}, o.arg(0).from...)})
	}
	refs := texts(o.rest(1))
	if refs == nil {
		refs = []string{"HEAD"}
	}
	for _, spec := range refs {
		ref := strings.TrimPrefix(strings.TrimPrefix(spec[strings.IndexByte(spec, ':')+1:], "+"), "refs/heads/")
		if ref == "HEAD" {
			if branch, ok := strings.CutPrefix(c.onDisk(lit(c.root()+"/.git/HEAD")), "ref: refs/heads/"); ok {
				ref = strings.TrimSpace(branch)
			}
		}
		e := effect.Effect{Kind: effect.Send, Class: effect.History, Traits: when(own, effect.Routine), Target: remote + " " + ref, Host: host, Verb: "push"}
		switch lease := o.has("--force-with-lease"); {
		case o.has("-d --prune") || o.abbreviates("--delete") || strings.HasPrefix(spec, ":"):
			e.Kind, e.Verb = effect.Delete, "delete"
			e.Traits = when(sharedBranch(ref), effect.Destroys) | effect.HighImpact
		case o.has("-f --force --mirror") || strings.HasPrefix(spec, "+") || lease && sharedBranch(ref):
			e.Kind, e.Traits, e.Verb = effect.Delete, effect.Destroys, "force-push"
		case in("heroku dokku production prod live", remote):
			e.Class, e.Traits, e.Verb = effect.Cloud, effect.HighImpact, "deploy" // to push there is to deploy
		case lease:
			e.Traits, e.Verb = effect.HighImpact, "force-push" // it cannot overwrite what it has not seen
		}
		c.do(e)
	}
}
