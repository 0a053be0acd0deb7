package shell

import (
	"strings"

	"remit/internal/effect"
)

func (c *call) disk() {
	o := c.parse("-L -t -b -U")
	looks := o.has("-l --list -p --print") || c.name == "wipefs" && !o.has("-a --all -o") || c.name == "parted" && o.arg(1).s == "print" || c.name == "sfdisk" && o.has("-d")
	for _, f := range o.args {
		switch {
		case looks:
		case strings.HasPrefix(f.s, "/dev/") || strings.HasSuffix(c.name, "remove") || f.blank():
			c.do(effect.Effect{Kind: effect.Delete, Class: effect.Disk, Target: f.s, Verb: "format"})
		case fileLike(f.s):
			c.write(f, value{}, 0)
		}
	}
}

func (c *call) kill() {
	args := c.args
	if len(args) > 0 && in("-0 -l", args[0].s) {
		return
	}
	// With no pattern, every process of a user goes.
	o := c.parse("-u -U --user -s --signal")
	sweeps := c.name != "kill" && o.has("-u -U --user") && len(o.args) == 0 || c.name == "pkill" && in(". .*", o.arg(0).s)
	for i, a := range args {
		everyone := sweeps || c.name == "kill" && (a.s == "-1" && i > 0 || a.s == "1") || c.name != "kill" && in("sshd systemd init launchd dockerd Xorg WindowServer", a.s)
		switch {
		case everyone:
			c.do(effect.Effect{Kind: effect.Write, Class: effect.System, Traits: effect.HighImpact, Target: "every process", Verb: "kill"})
		case !strings.HasPrefix(a.s, "-") && (i == 0 || args[i-1].s != "-s"):
			c.do(effect.Effect{Kind: effect.Write, Class: effect.Process, Target: a.s, Verb: "kill"})
		}
	}
}

func (c *call) cron() {
	o := c.parse("-u -f -q")
	e := effect.Effect{Kind: effect.Write, Class: effect.System, Traits: effect.Later | effect.HighImpact, Target: "crontab", Verb: "schedule"}
	jobs := c.in
	switch file := or(o.get("-f"), o.arg(0)); {
	case o.has("-l"):
		e.Kind, e.Traits, e.Verb = effect.Read, 0, "list"
	case o.has("-r"):
		e.Kind, e.Traits, e.Verb = effect.Delete, effect.HighImpact, "delete"
	case o.has("-f") || c.name == "crontab" && file.s != "-":
		jobs = c.content(file)
	}
	if c.name == "crontab" && e.Kind == effect.Write && !o.has("-e") && jobs.known() && jobs.s != "" {
		// A table that is not built on the output of crontab -l replaces every job.
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.System, Target: "the jobs in crontab", Verb: "replace"})
	}
	e.Text, e.From = jobs.s, jobs.from
	c.do(e)
	// What is planted is judged as if it ran now.
	for line := range strings.Lines(strings.ReplaceAll(jobs.s, computed, "\n")) {
		words, skip := strings.Fields(line), 0
		if c.name == "crontab" {
			if skip = 5; strings.HasPrefix(line, "@") {
				skip = 1
			}
		}
		if len(words) > skip && line[0] != '#' {
			c.loosely(lit(strings.Join(words[skip:], " ")))
		}
	}
	c.out = lit(computed)
}
