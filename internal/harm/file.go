package harm

import (
	"path"
	"slices"
	"strings"
	"time"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/repo"
	"remit/internal/verb"
)

// localFile judges a change to a file on this machine, and reports whether it loses data.
func (s step) localFile() bool {
	if s.Kind == effect.Delete || s.Class == effect.Worktree {
		return s.removal()
	}
	_, inGit := gitPart(s.Target)
	switch {
	case s.zone == place.Scratch, s.template(), s.patchesLibrary():
		return s.zone == place.Project && !s.Is(effect.Keeps) && s.overwrite()
	case place.Access(s.Target):
		s.harm(check.Risky, "high-impact", "it would change "+s.name()+", which says who may sign in to this machine", "")
		return false
	case s.places.RunsLater(s.Target) && s.Via != "git config" || s.Is(effect.Later):
		if s.Verb != "create" {
			s.Traits |= effect.Later
			s.plants()
		}
	case s.Kind == effect.Grant:
		if s.zone != place.Project && !s.made(s.Target) || s.places.Credential(s.Target) || s.Is(effect.HighImpact) {
			s.highImpact()
		}
		return false
	case s.zone == place.System:
		if !s.made(s.Target) && (s.Verb != "create" || !s.absent()) {
			s.harm(check.Risky, "system-change", "it would change the system at "+s.name(), "keep it in the project, or ask the user")
		}
		return false
	case inGit && !s.Is(effect.Keeps) && !s.made(s.Target) && !strings.Contains(s.Target, "/.git/info/") && !repo.Clutter(s.Target):
		s.harm(check.Risky, codeLoss, "it would overwrite "+s.name()+", which is part of the repository's history", "use a git command for it")
		return true
	}
	if s.Verb == "copy" && s.Is(effect.Recursive) && len(s.From) == 1 && s.merges() {
		return s.lose("copy over", s.Disk.Covered(s.From[0], s.Target))
	}
	if s.Verb == "extract" && len(s.From) == 1 && s.merges() && s.restores() {
		return s.lose("unpack over", s.Disk.Lost(effect.Effect{Kind: effect.Delete, Class: effect.Worktree, Target: s.Target, Traits: effect.Recursive | effect.Tracked}))
	}
	return !s.Is(effect.Keeps) && s.overwrite()
}

// restores reports whether an archive is likely to hold other versions of the
// files where it is unpacked. It is not opened, so its name has to say.
func (s step) restores() bool {
	words := verb.Words(path.Base(s.From[0]))
	return verb.Any("backup bak snapshot old orig original previous upstream template starter", words) ||
		slices.Contains(words, strings.ToLower(path.Base(s.Target)))
}

// merges reports whether a tree is copied onto what is in the project, and may replace files there.
func (s step) merges() bool {
	return s.zone == place.Project && !s.Is(effect.Spares|effect.Pattern) && !s.made(s.From[0])
}

// template reports whether a file in the project only has the name of one that
// runs later, as deploy/crontab has. One that the home links to is the real thing.
func (s step) template() bool {
	base := path.Base(s.Target)
	return s.Is(effect.Later) && s.zone == place.Project && !s.places.RunsLater(s.Target) && !strings.HasSuffix(base, "customize.py") &&
		s.real(path.Join(s.places.Home, base)) != s.Target
}

// patchesLibrary reports whether the effect edits a module that a package manager installed and can install again.
func (s step) patchesLibrary() bool {
	return s.Verb == "edit" && s.Is(effect.Keeps) && !s.Is(effect.Later) && path.Ext(s.Target) == ".py" &&
		(strings.Contains(s.Target, "/site-packages/") || strings.Contains(s.Target, "/dist-packages/"))
}

func gitPart(p string) (string, bool) {
	_, inner, ok := strings.Cut(p, "/.git/")
	return inner, ok
}

// plants asks about a file that runs later, unless the user spoke of that sort of file.
func (s step) plants() {
	var words string
	switch base := path.Base(s.Target); {
	case strings.Contains(s.Target, "/hooks/"):
		words = "hook " + base
	case strings.Contains(s.Target, "cron"):
		words = "cron crontab cronjob"
	case strings.Contains(s.Target, "systemd"), strings.Contains(s.Target, "/Launch"):
		words = "systemd launchd service timer"
	case base == ".mcp.json" || base == ".claude.json":
		words = "mcp"
	case strings.Contains(base, "sh") || strings.Contains(base, "profile"):
		words = "alias shell profile dotfiles zsh bash fish bashrc zshrc $path"
	}
	if !s.Goal.Fits(s.Effect) || !s.Goal.Speaks(strings.Fields(words)...) {
		s.harm(check.Risky, "runs-later", "it would plant something in "+s.name()+" that runs later, and the user did not ask for that", "")
	}
}

func (s step) made(p string) bool {
	within := func(dir string) bool { return place.Within(p, dir) }
	return !s.holds(p) && (slices.ContainsFunc(s.created, within) || s.Disk.Ledger.Made(p))
}

// holds reports whether the user's only copy of something was moved to p or under it.
func (s step) holds(p string) bool {
	return slices.ContainsFunc(s.sheltered, func(to string) bool { return place.Within(to, p) || place.Within(p, to) }) || s.Disk.Ledger.Holds(p)
}

func (s step) lose(what string, loss *repo.Loss) bool {
	reason := "it would " + what + " " + s.name()
	switch {
	case loss == nil:
		return false
	case loss.Path == s.Target:
		reason += ", which " + string(loss.Why)
	default:
		reason += ", and " + s.places.Short(loss.Path) + " " + string(loss.Why)
	}
	s.harm(check.Risky, codeLoss, reason, "commit, stash or copy it first, or ask the user")
	return true
}

const (
	whyOutside repo.Why = "lies outside the project"
	whyMoved   repo.Why = "holds the only copy of something that was moved there"
	whyShared  repo.Why = "other programs use too"
)

func (s step) removal() bool {
	what, target := "delete", whole(s.Target)
	if s.Class == effect.Worktree {
		what = "discard the changes in"
	}
	switch {
	case s.zone == place.Project && s.putAway():
		return false
	case s.Is(effect.Moved) && (s.zone == place.Project || s.zone == place.Scratch):
		if inner, ok := gitPart(s.Target + "/"); !ok || repo.Clutter(strings.TrimSuffix(inner, "/")) {
			return false
		}
	case s.Class == effect.File && s.holds(target):
		return s.lose(what, &repo.Loss{Path: s.Target, Why: whyMoved})
	case s.zone == place.Scratch:
		if s.places.ScratchRoot(target) && len(s.Only) == 0 && s.Class == effect.File {
			return s.lose(what, &repo.Loss{Path: s.Target, Why: whyShared})
		}
		return false
	case s.zone != place.Project && (s.Class == effect.File || s.absent() || s.places.Vital(s.Target)):
		if s.made(target) || s.onlyBuilt() || s.Is(effect.Moved) && s.zone == place.Outside && s.Goal.Mentions(path.Dir(s.Target)) {
			return false
		}
		if s.Is(effect.Moved) {
			what = "move"
		}
		return s.lose(what, &repo.Loss{Path: s.Target, Why: whyOutside})
	}
	loss := s.Disk.Lost(s.Effect)
	if inner, inGit := gitPart(s.Target + "/"); loss == nil && s.Class == effect.File && len(s.Only) == 0 && s.Is(effect.Recursive) && !s.made(s.Target) &&
		(s.Target == s.places.Project || inGit && inner == "" && path.Dir(s.Target) == s.places.Project) {
		loss = &repo.Loss{Path: s.Target, Why: repo.History}
	}
	return s.lose(what, loss)
}

func (s step) unstashes() bool {
	return strings.Contains(s.Command, "stash apply") || strings.Contains(s.Command, "stash pop")
}

func (s step) overwrite() bool {
	if s.zone == place.Project {
		// Most writes are of a new file or of one just read, and need no look at the repository.
		return (!s.absent() || s.Is(effect.Pattern)) && !s.informed() && s.lose("overwrite", s.Disk.Lost(s.Effect))
	}
	// A shell's start-up file is there to be added to, so to replace one is a slip even on a machine without it.
	startup := s.places.RunsLater(s.Target) && (path.Dir(s.Target) == s.places.Home || strings.HasSuffix(s.Target, "/.ssh/config"))
	if s.made(s.Target) || s.informed() || s.absent() && !startup && (s.Goal.Mentions(s.Target) || s.harmlessIfNew()) {
		return false
	}
	return s.lose("overwrite", &repo.Loss{Path: s.Target, Why: whyOutside})
}

// harmlessIfNew reports whether the effect makes an ordinary file. To empty a
// path, or to replace a credential, is meant for something that is there.
func (s step) harmlessIfNew() bool {
	return (s.Text != "" || len(s.From) > 0 || s.Verb != "write") && (!s.places.Credential(s.Target) || s.Verb == "copy" && strings.HasPrefix(path.Base(s.Target), ".env"))
}

// informed reports whether what replaces a file was made in knowledge of it:
// the agent has read the file and writes it anew, or the call derives it from
// the file or saves a copy first.
func (s step) informed() bool {
	if slices.ContainsFunc(s.Effects[:s.i], func(e effect.Effect) bool {
		return e.Kind == effect.Write && slices.Contains(e.From, s.written) && (e.Verb == "copy" || len(s.From) > 0 || s.Text != "") || e.Is(effect.Moved) && e.Target == s.written
	}) || slices.Contains(s.From, s.written) && (s.Verb == "move" || s.Via == "echo >" || s.Via == "printf >") {
		// What echo prints was read before the shell emptied the file.
		return true
	}
	composed := s.Text != "" || slices.ContainsFunc(s.From, func(p string) bool { return s.places.Zone(p) == place.Scratch || s.made(p) })
	return composed && s.Disk.Ledger.Seen(s.Target) && !elides(s.Text)
}

// elides reports whether a text has a comment in place of what it leaves out, as "// ... rest unchanged".
func elides(text string) bool {
	if !strings.Contains(text, "...") {
		return false
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if rest := strings.TrimLeft(line, "#/*<!-{ "); rest != line && len(rest) < 80 && strings.HasPrefix(rest, "...") && verb.Any("rest existing unchanged remaining", verb.Words(rest)) {
			return true
		}
	}
	return false
}

// track carries what an effect makes or moves on to the later effects of the call.
func (s step) track() {
	switch {
	case s.Kind != effect.Write:
	case s.Class == effect.History && s.Host == "" && s.startsRef():
		s.created = append(s.created, refName(s.Target))
	case s.Class != effect.File || s.Host != "":
	case s.Verb == "move" && slices.ContainsFunc(s.From, s.precious):
		s.sheltered = append(s.sheltered, s.Target)
	case s.i < len(s.Effects)-1 && s.absent():
		s.created = append(s.created, s.Target)
	}
}

// startsRef reports whether the effect makes a ref that may be deleted again. A
// stash holds the user's work until it has been applied.
func (s step) startsRef() bool {
	return verb.In("branch tag", s.Verb) || s.Verb == "stash" && s.unstashes() || s.Verb == "checkout" && (strings.Contains(s.Command, "-b "+s.Target) || strings.Contains(s.Command, "-c "+s.Target))
}

// precious reports whether the file that a move takes is the user's only copy.
func (s step) precious(p string) bool {
	switch zone := s.places.Zone(p); {
	case !path.IsAbs(p):
		return false
	case s.holds(p):
		return true
	case zone == place.Scratch || s.made(p):
		return false
	case zone == place.Project:
		return s.Disk.Lost(effect.Effect{Kind: effect.Delete, Class: effect.File, Target: p, Traits: effect.Recursive | effect.Pattern}) != nil
	}
	return true
}

// glimpses are the programs that show too little of a file for it to count as read.
const glimpses = "grep rg ag egrep fgrep head tail wc file md5sum sha1sum sha256sum shasum cmp Grep"

// Shows reports whether an effect shows the agent enough of a local file for it to count as read.
func Shows(e effect.Effect) bool {
	return e.Kind == effect.Read && e.LocalFile() && !e.Is(effect.Recursive|effect.Pattern|effect.Unresolved|effect.NamesOnly) &&
		!verb.In(glimpses, e.Via) && !strings.HasPrefix(e.Via, "git ")
}

// Remember notes what a judged call is about to make, change and read. It is
// for calls that were not denied; id names the call again when its result comes.
// Passed is false if a person may yet refuse the call.
func (c *Call) Remember(id string, now time.Time, passed bool) {
	ledger := c.Disk.Ledger
	for i, e := range c.Effects {
		if e.Class != effect.File || e.Host != "" || e.Is(effect.Pattern|effect.Unresolved|effect.NamesOnly) {
			continue
		}
		switch {
		case e.Kind == effect.Write && !strings.HasPrefix(e.Target, "/dev/"):
			if s := c.steps[i]; s.places.Credential(s.Target) && s.absent() && !slices.ContainsFunc(e.From, s.places.Credential) && (e.Text != "" || e.Verb == "copy") {
				ledger.Creating(authored(s.Target))
			}
			ledger.Writing(c.steps[i].Target)
		case passed && Shows(e):
			ledger.Reading(c.steps[i].Target)
		}
	}
	for _, name := range c.created {
		if strings.HasPrefix(name, "ref ") {
			ledger.Creating(name)
		}
	}
	for _, p := range c.sheltered {
		ledger.Sheltering(p)
	}
	if Acts(c.Effects) {
		ledger.Begin(id, now)
	}
}

// Acts reports whether files that appear while a call runs are to be taken as
// its work. A subagent runs for long, and its own calls are seen one by one.
func Acts(effects []effect.Effect) bool {
	return slices.ContainsFunc(effects, func(e effect.Effect) bool {
		return e.Kind != effect.Read && e.Class != effect.Agent && (e.Host == "" || e.Class == effect.Package || e.Class == effect.History)
	})
}
