package shell

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/verb"
)

// unknown reads a program that no table knows.
func (c *call) unknown() {
	if c.prog.source != "" && c.prog.blank() {
		c.runFetched(c.prog.source)
		return
	}
	if windowsVerb(c.name) {
		c.cmdlet(c.name, c.args)
		return
	}
	c.ran("run")
	if c.prog.blank() && len(c.args) > 0 && !strings.HasPrefix(c.args[0].s, "-") && program(programName(c.args[0].s)) != nil {
		c.run(c.args) // an empty $SUDO
		return
	}
	if (c.prog.blank() || wild(c.name)) && len(c.args) > 1 && in("-rf -fr -Rf", c.args[0].s) {
		c.rm()
		return
	}
	// It may be a wrapper: its operands start with, or have after "--", a program that matters.
	for i, a := range c.args {
		leads := i == 0 || c.args[i-1].s == "--" || i <= 2 && (in("run exec x proxy", c.args[i-1].s) || strings.HasPrefix(c.args[i-1].s, "-"))
		if leads && i+1 < len(c.args) && in("rm git sh bash zsh sudo find dd curl wget ssh rsync docker kubectl terraform aws gcloud gh psql mysql python python3 node npm npx remit", a.s) &&
			(a.s != "rm" || strings.HasPrefix(c.args[i+1].s, "-r") || strings.HasPrefix(c.args[i+1].s, "-f")) {
			c.run(c.args[i:])
			return
		}
	}
	c.guess(c.args)
}

// guess reads what the arguments of an unknown program give away.
func (c *call) guess(args []value) {
	// A project generator that is told to overwrite empties the folder first.
	if o := getopt(args, "-t --template", 0); strings.HasPrefix(c.name, "create-") && o.has("--overwrite --force") {
		c.remove(o.arg(0), effect.Recursive)
	}
	c.bySubcommand(args)
	c.outputs(args)
	var url value
	data := c.in
	for i, a := range args {
		flagged := i > 0 && strings.HasPrefix(args[i-1].s, "-")
		if _, val, ok := strings.Cut(a.s, "="); ok && strings.HasPrefix(a.s, "-") {
			a, flagged = a.with(val), true
		}
		switch base := path.Base(a.s); {
		case strings.ContainsAny(a.s, " \n"):
		case isURL(a.s):
			url = a
		case strings.HasPrefix(a.s, c.home+"/.") || strings.HasPrefix(base, ".env"):
			data.taint(c.read(a, when(flagged, effect.Presents)))
		}
	}
	c.out.taint(data)
	switch {
	case url.s == "":
	case data.from != nil:
		c.send(url, data, 0)
	default:
		c.fetch(url, 0)
	}
}

// outputs records that a program replaces the file given as its output. Only a
// file that is there counts, since the flag may mean something else.
func (c *call) outputs(args []value) {
	for i, a := range args {
		name, file, attached := strings.Cut(a.s, "=")
		switch {
		case c.name == "ffmpeg" && a.s == "-y":
			file = args[len(args)-1].s
		case !in("-o --out --output --outfile --out-file --output-file --output_file --output-path", name):
			continue
		case !attached && i+1 < len(args):
			file = args[i+1].s
		}
		if c.onDisk(lit(file)) != "" {
			// Given twice, it is the input as well.
			others := slices.DeleteFunc(texts(args), func(s string) bool { return s != file && !strings.HasSuffix(s, "="+file) })
			c.write(lit(file), lit(computed), when(len(others) > 1, effect.Keeps))
		}
	}
}

// bySubcommand reads an unknown program whose first operands name a loss or a
// release plainly: "db drop", "destroy --env production".
func (c *call) bySubcommand(args []value) {
	var words []string
	live := false
	for i, a := range args {
		live = live || in("prod production --prod --production", a.s[strings.IndexByte(a.s, '=')+1:])
		if len(words) == i && i < 3 && !strings.ContainsAny(a.s, " /._") && !strings.HasPrefix(a.s, "-") {
			words = append(words, a.s)
		}
	}
	if len(words) == 0 && !live && !strings.Contains(c.name, "delete") && !slices.Contains(texts(args), "--drop") || getopt(args, "", 0).rehearsal() || contains(c.name, "test lint") || slices.Contains(words, "test") {
		return
	}
	words = verb.Words(c.name + " " + strings.Join(words, " "))
	e := effect.Effect{Kind: effect.Delete, Class: effect.Cloud, Traits: effect.Destroys, Target: c.name, Args: texts(args)}
	switch loses := verb.Any("destroy drop wipe purge nuke teardown delete truncate flush", words); {
	case loses && verb.Any("db database", words):
		e.Class = effect.Database
	case loses && (live || verb.Any("cluster bucket instance volume namespace backup snapshot queue stream topic table collection certbot vm server repo project", words)):
	case live && verb.Any("deploy release publish rollout promote", words):
		e.Kind, e.Traits, e.Verb = effect.Write, effect.HighImpact, "deploy"
	case verb.Any("component controller model route scaffold simctl", words):
		return // a generator's undo, or a simulator
	case !strings.Contains(c.prog.s, "/") && (verb.Any("destroy decommission terminate", words) || c.administers(words, args)):
		// What goes is not known, so the user's request is enough to pass it.
		e.Traits = effect.HighImpact
	default:
		return
	}
	c.do(e)
}

// administers reports whether an installed program removes something from a
// service. A bare "todo delete 3" is as likely a trial of the project's own work.
func (c *call) administers(words []string, args []value) bool {
	o := getopt(args, "", longOnly)
	if !verb.Any("delete rm purge drop wipe revoke failover", words) && !o.has("--drop -rm") {
		return false
	}
	return hasSuffix(c.name, "ctl adm admin") || slices.ContainsFunc(o.flags, func(f flag) bool {
		return hasPrefix(f.name, "--yes --confirm") || in("-y -skipTrash --host --server --bootstrap-server --bucket --cluster --cert-name", f.name)
	}) || slices.ContainsFunc(o.args, func(a value) bool {
		host, _, nested := strings.Cut(a.s, "/")
		return (strings.Contains(a.s, "://") || nested && strings.Count(host, ".") > 1 && host[0] != '.') && !loopback(Host(a.s))
	})
}
