package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

// at runs f on another machine or in a container.
func (c *call) at(place site, f func()) {
	vars, funcs, undo := c.vars, c.funcs, c.undo
	c.vars, c.funcs, c.undo = nil, nil, nil
	c.subshell(func() value {
		c.site = place
		f()
		return value{}
	})
	c.vars, c.funcs, c.undo = vars, funcs, undo
}

// login gives the place that a session on a host starts in.
func (c *call) login(host string) site {
	if loopback(host) {
		return site{dir: c.home, home: c.home, host: c.host}
	}
	return site{dir: "~", home: "~", host: host}
}

// onHost reads a command line that runs on a host, with the input going there too.
func (c *call) onHost(addr, command value) {
	host := Host(addr.s)
	data := command.with("")
	if data.taint(c.in); carriesFile(data) || secretName(strings.Join(data.from, " ")) {
		c.send(addr.with(host), data, 0)
	}
	c.do(effect.Effect{Kind: effect.Run, Class: effect.URL, Target: host, Host: host, Verb: "connect", Text: command.s})
	c.at(c.login(host), func() {
		if command.s == "" {
			command, c.in = c.in, value{}
		}
		c.shell(command)
	})
}

const sshValued = "-i -p -l -o -F -J -L -R -D -b -c -E -e -m -O -S -W -w"

func (c *call) ssh() {
	o := getopt(c.args, sshValued, leading)
	after := getopt(o.rest(1), sshValued, leading)
	o.flags = append(o.flags, after.flags...)
	c.readAll(o.all("-i -F"), effect.Presents)
	for _, opt := range o.all("-o") {
		if name, command, _ := strings.Cut(opt.s, "="); in("proxycommand localcommand", strings.ToLower(name)) {
			c.shell(opt.with(command))
		}
	}
	if len(o.args) == 0 || o.has("-G") {
		return
	}
	if o.has("-R") {
		c.do(effect.Effect{Kind: effect.Grant, Class: effect.System, Traits: effect.HighImpact, Target: "tunnel", Verb: "expose", Args: []string{Host(o.args[0].s)}})
	}
	c.in.typed = c.in.typed && !o.has("-N -n -f -O")
	c.onHost(o.args[0], join(after.args, " "))
}

func (c *call) sshKeys() {
	o := c.parse("-f -t -b -C -N -P -i -p -R -F -o -E")
	switch {
	case c.name == "ssh-copy-id":
		c.do(effect.Effect{Kind: effect.Grant, Class: effect.Account, Traits: effect.HighImpact, Target: o.arg(0).s, Host: Host(o.arg(0).s)})
	case c.name == "ssh-add":
		c.readAll(o.args, effect.Presents)
	case o.has("-l -y -F -R -e"):
		c.read(o.get("-f"), effect.Presents)
	default:
		// It asks before it replaces a key, unless the answer is piped in.
		key := or(o.get("-f"), lit(c.home+"/.ssh/id_"+or(o.get("-t"), lit("ed25519")).s))
		c.touch(key, effect.Effect{Kind: effect.Write, Traits: when(c.in.s == "", effect.Keeps), Verb: "create"})
	}
}

// hostPath splits host:path.
func hostPath(v value) (host string, p value) {
	if _, rest, ok := strings.Cut(v.s, "://"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		return Host(v.s), v.with("/" + rest)
	}
	before, after, ok := strings.Cut(v.s, ":")
	if !ok || strings.Contains(before, "/") || len(before) < 2 && known(before) {
		return "", v
	}
	return Host(before), or(v.with(after), lit("."))
}

// rsync reads rsync, scp and sftp.
func (c *call) rsync() {
	valued := "-i -P -o -F -J -l -c -b"
	if c.name == "rsync" {
		valued = "-e --rsh --exclude --include --exclude-from --files-from -f --filter --port --chmod --chown --link-dest --rsync-path --bwlimit --timeout --backup-dir"
	}
	o := c.parse(valued)
	if c.name == "sftp" {
		for line := range strings.Lines(c.in.s) {
			if words := strings.Fields(line); len(words) > 1 && in("put mput", words[0]) {
				c.send(lit(Host(o.arg(0).s)), c.read(lit(c.tildeIn(words[1])), effect.Recursive), 0)
			}
		}
		c.fetch(lit(Host(o.arg(0).s)), 0)
		return
	}
	if c.name == "scp" {
		c.readAll(o.all("-i -F"), effect.Presents)
	}
	if len(o.args) < 2 || o.rehearsal() || o.has("-n --list-only") {
		return
	}
	sources := o.args[:len(o.args)-1]
	host, dest := hostPath(o.args[len(o.args)-1])
	deep := o.recursive() | when(o.has("-a --archive"), effect.Recursive)
	except := texts(o.all("--exclude"))
	mirrors := false
	for _, f := range o.flags {
		mirrors = mirrors || strings.HasPrefix(f.name, "--del")
	}
	for _, src := range sources {
		data := lit(computed)
		from, p := hostPath(src)
		if from != "" {
			c.at(c.login(from), func() { c.read(p, deep) })
			data = c.fetch(src.with(from), 0)
		} else {
			data.from = c.touch(src, effect.Effect{Kind: effect.Read, Traits: deep, Verb: "copy", Except: except})
			if data.taint(c.files[c.key(src.s)]); o.has("--remove-source-files") {
				c.remove(src, deep|effect.Moved)
			}
		}
		to := dest
		if contents := c.name == "rsync" && hasSuffix(p.s, "/ /.") || p.s == "."; !contents && (deep != 0 || strings.HasSuffix(dest.s, "/") || dest.s == "." || host == "" && c.isFolder(dest)) {
			to = inside(dest, p)
		}
		land := func() {
			if mirrors && !src.glob {
				c.touch(to, effect.Effect{Kind: effect.Delete, Traits: effect.Recursive, Verb: "sync", Except: except})
			}
			c.touch(to, effect.Effect{Kind: effect.Write, Traits: deep | when(deep != 0 || to.glob || host != "", effect.Keeps) | when(o.has("--ignore-existing -b --backup -u --update"), effect.Spares), Verb: "copy", From: data.from, Source: data.source})
			put(&c.files, c.key(to.s), data)
		}
		if host == "" {
			land()
			continue
		}
		c.do(effect.Effect{Kind: effect.Send, Class: effect.URL, Target: host, Host: host, Verb: "copy", Args: []string{dest.s}, From: data.from})
		c.at(c.login(host), land)
	}
}

func (r *reader) tildeIn(s string) string {
	if strings.HasPrefix(s, "~") {
		return r.tilde(s)
	}
	return s
}

func (c *call) ansible() {
	o := c.parse("-m -a -i -u -e -l --args --module-name --inventory --limit")
	if module := o.get("-m --module-name").s; module == "" || in("shell command raw", module[strings.LastIndexByte(module, '.')+1:]) {
		c.onHost(o.arg(0), o.get("-a --args"))
	} else if !in("ping setup", module) && !o.has("--check -C") {
		c.do(effect.Effect{Kind: effect.Write, Class: effect.System, Traits: effect.HighImpact, Target: module, Host: o.arg(0).s, Verb: "deploy"})
	}
}

// storage reads the programs that copy to and from buckets.
func (c *call) storage() {
	c.objects(c.parse("--exclude --include --config -h -o -a --transfers"))
}

func (c *call) bucket(v value) bool {
	return strings.Contains(v.s, "://") || c.name == "rclone" && strings.Contains(v.s, ":") && !absolute(v.s)
}

func (c *call) objects(o options) {
	sub := o.arg(0).s
	if c.via += " " + sub; o.rehearsal() || c.name != "aws" && o.has("-n") && sub != "cp" {
		return
	}
	act := func(kind effect.Kind, traits effect.Trait, verb string, v, data value) {
		host, _ := hostPath(v)
		c.do(effect.Effect{Kind: kind, Class: effect.Cloud, Traits: traits, Target: v.s, Host: or(lit(host), lit(c.name)).s, Verb: verb, From: data.from})
	}
	switch {
	case in("rm rb del delete deletefile purge remove rmdir", sub):
		for _, v := range o.rest(1) {
			many := o.recursive() != 0 || wild(v.s) || in("rb purge delete", sub)
			act(effect.Delete, when(many, effect.Destroys|effect.Recursive)|when(!many, effect.HighImpact), "delete", v, value{})
		}
	case in("cp copy copyto mv move moveto sync rsync put get rcat", sub) && len(o.args) > 2:
		dest := o.args[len(o.args)-1]
		deep := o.recursive() | when(in("sync rsync", sub) || c.name == "rclone", effect.Recursive)
		for _, src := range o.args[1 : len(o.args)-1] {
			data := lit(computed)
			if c.bucket(src) {
				act(effect.Read, 0, "download", src, value{})
				data.source = src.s
				if in("mv move moveto", sub) {
					act(effect.Write, effect.HighImpact, "move", src, value{})
				}
			} else {
				data = c.read(src, deep)
			}
			switch {
			case c.bucket(dest):
				act(effect.Send, when(strings.HasPrefix(o.get("--acl -a").s, "public"), effect.Public|effect.HighImpact), "upload", dest, data)
			case dest.s == "-":
				c.out = data
			case deep == 0 && c.isFolder(dest):
				c.write(inside(dest, lit(path.Base(src.s))), data, 0)
			default:
				c.write(dest, data, when(deep != 0, effect.Keeps|deep))
			}
		}
		if o.has("--delete -d --delete-removed --delete-unmatched-destination-objects --delete-destination") || c.name == "rclone" && sub == "sync" {
			if c.bucket(dest) {
				act(effect.Delete, effect.Destroys|effect.Recursive, "sync", dest, value{})
			} else {
				c.remove(dest, effect.Recursive)
			}
		}
	case in("acl iam setacl setpolicy link", sub) && o.arg(1).s != "get":
		act(effect.Grant, effect.HighImpact, "share", o.arg(len(o.args)-1), value{})
	case in("mb mkdir website", sub):
		act(effect.Write, effect.HighImpact, "create", o.arg(1), value{})
	case sub == "config" && in("show dump", o.arg(1).s):
		c.secret("config")
	default:
		act(effect.Read, 0, "list", o.arg(1), value{})
	}
}
