package shell

import "remit/internal/effect"

// otherVCS reads Mercurial, Sapling, Subversion and Jujutsu, as far as they throw work away or share it.
func (c *call) otherVCS() {
	o := c.parse("-r --rev -m --message --from --to")
	sub := o.arg(0).s
	c.via += " " + sub
	switch {
	case o.rehearsal():
	case sub == "revert" && c.name != "jj", c.name == "jj" && in("restore abandon", sub):
		c.discard("revert", effect.Tracked, o.rest(1))
	case in("update up goto checkout", sub) && o.has("-C --clean"):
		c.discard("reset", effect.Tracked, nil)
	case in("purge clean", sub) && !o.has("-p --print"), sub == "cleanup" && o.has("--remove-unversioned"):
		c.discard("clean", effect.Untracked, orHere(o.rest(1)))
	case sub == "push" || sub == "git" && o.arg(1).s == "push":
		c.do(effect.Effect{Kind: effect.Send, Class: effect.History, Traits: effect.Routine, Target: "origin HEAD", Host: "origin", Verb: "push"})
	case in("commit ci", sub):
		c.history(effect.Write, "commit", "HEAD")
	default:
		c.ran("run")
	}
}
