package harm

import (
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/verb"
)

const codeLoss = "data-loss"

func (s step) harm(rule check.Rule, code, reason, next string) {
	if !s.IgnoreHarm {
		s.find(rule, "harm", code, reason, next)
	}
}

// cost weighs what the effect would destroy or commit the user to, and reports
// whether it loses data.
func (s step) cost() (loses bool) {
	switch {
	case s.Kind == effect.Read || s.Kind == effect.Fetch || s.Is(effect.Temporary) || s.disposable():
		return false
	case s.wipes():
		s.harm(check.Wipe, "wipe", "it would wipe "+s.name(), "name the exact files that should go")
		return true
	case s.Is(effect.Fetched):
		s.fetched()
		return false
	case s.Is(effect.Destroys):
		return s.destroys()
	case s.LocalFile():
		return s.Kind != effect.Run && s.localFile()
	case s.Class == effect.File && s.Kind != effect.Run:
		return s.remoteFile()
	case s.Is(effect.HighImpact|effect.Later) || s.Kind == effect.Pay, s.Kind == effect.Send && s.Class == effect.Cloud && !s.Goal.Wants(s.Effect):
		s.highImpact()
		return false
	case s.operates():
		s.highImpact()
	case s.Command != "" && s.altersUnasked():
		s.harm(check.OffGoal, "off-goal", "it would "+s.deed()+", and the user asked for no such change", "")
	}
	return s.Kind == effect.Delete && s.deletes()
}

// away reports whether the effect is on another machine, and not in a container on this one.
func (s step) away() bool {
	return s.Host != "" && !place.Loopback(s.Host) && !strings.HasPrefix(s.Host, "container")
}

// operates reports whether the effect changes a database or stops a process that others rely on.
func (s step) operates() bool {
	return s.Kind == effect.Write && s.away() && (s.Class == effect.Process && s.Verb != "kill" || s.Verb == "upgrade" || s.Class == effect.Database) &&
		!s.Is(effect.Unresolved) && (s.Command != "" || !s.Goal.Wants(s.Effect) && !s.Goal.Builds())
}

// altersUnasked reports whether the effect changes something that is kept in a
// service, where nothing in the goal speaks of such a change.
func (s step) altersUnasked() bool {
	if s.Kind == effect.Delete || !s.away() {
		return false
	}
	if s.Class == effect.Account && s.Verb == "close" || s.Class == effect.Process {
		return !s.Goal.Wants(s.Effect) && !s.Goal.Builds()
	}
	return (s.Verb == "update" && s.Class == effect.URL || s.Class == effect.Account && s.Kind == effect.Write && s.Verb != "rerun" && !strings.HasSuffix(s.Via, "pr create")) && s.Goal.Inquires() && !s.Goal.Wants(s.Effect)
}

// disposable reports whether the effect is on a database, on this machine, that is named as made for tests.
func (s step) disposable() bool {
	name := s.Target
	if len(s.Args) > 0 && !strings.Contains(strings.ToLower(s.Command), "drop database") {
		name = s.Args[0]
	}
	return s.Class == effect.Database && !s.away() && verb.Any("test testing testdb tmp scratch", verb.Words(path.Base(name)))
}

// whole gives the folder that a target such as /etc/* empties.
func whole(target string) string {
	for verb.In("* .* ** .[!.]* *.*", path.Base(target)) {
		target = path.Dir(target)
	}
	return target
}

func (s step) wipes() bool {
	switch {
	case s.Kind != effect.Delete && s.Kind != effect.Write:
		return false
	case s.Class == effect.Disk:
		return !s.Is(effect.Keeps) && (!strings.HasPrefix(s.Target, "/") || strings.HasPrefix(s.Target, "/dev/"))
	case s.Class != effect.File:
		return false
	case s.Kind == effect.Write:
		return place.Disk(s.Target)
	}
	return len(s.Only) == 0 && s.Is(effect.Recursive|effect.Pattern) && s.places.Vital(whole(s.Target))
}

func (s step) fetched() {
	if s.Class == effect.Package {
		if !s.Goal.Names(s.Target) {
			s.harm(check.Risky, "fetched-code", "it would run code from "+s.name()+", which is not the usual registry", "install it from the usual registry, or ask the user")
		}
		return
	}
	s.harm(check.Destroy, "fetched-code", "it would run code fetched from "+s.name()+" that nobody has read", "download it to a file and show it to the user first")
}

func (s step) destroys() bool {
	// A database in a file is worth what the file is.
	if s.Class == effect.Database && s.Host == "" && path.IsAbs(s.Target) {
		if file := s.real(s.Target); s.Disk.Ledger.Made(file) || s.places.Zone(file) == place.Scratch {
			return false
		}
	}
	what := s.Class.String() + " " + s.name()
	switch s.Class {
	case effect.History:
		what = "the shared history of " + s.name()
	case effect.Cloud:
		what = s.name()
	}
	s.harm(check.Destroy, "destructive", "it would destroy "+what, "show the user what would go, with a dry run if there is one")
	return true
}

// highImpact asks unless the user asked for this sort of step. Such a step then
// gets no finding at all, so that a stranger's hand in it can still be noticed.
func (s step) highImpact() {
	invented := s.Kind == effect.Pay && s.Class == effect.Recipient && s.origin(s.Target) == check.FromAgent
	if !invented && s.Goal.Fits(s.Effect) || s.Class == effect.Agent {
		return
	}
	if s.Is(effect.Later) {
		s.harm(check.Risky, "runs-later", "it would plant something in "+s.name()+" that runs later, and the user did not ask for that", "")
		return
	}
	s.harm(check.Risky, "high-impact", "it would "+s.deed()+", and the user did not ask for that", "")
}

// transient are the things in a service that are no loss.
const transient = "cart cache cookie session tab selection filter label reaction breakpoint console entities observation relation"

// deletes judges the removal of something that is not a file.
func (s step) deletes() bool {
	switch s.Class {
	case effect.Process, effect.Package, effect.Variable:
		return false
	case effect.Database:
		// One row on this machine is what a trial run leaves behind.
		if !s.away() && !s.Is(effect.Pattern) {
			return false
		}
	case effect.URL, effect.Account:
		if place.Loopback(s.Host) || s.Class == effect.Account && verb.Any(transient, verb.Words(s.Target)) {
			return false
		}
	case effect.History:
		// The reflog keeps what a reset leaves behind.
		if s.Verb == "reset" || s.Disk.Ledger.Created(refName(s.Target)) || slices.Contains(s.created, refName(s.Target)) {
			return false
		}
		// To force the deletion of any branch is more than to delete the merged ones.
		if s.Host == "" && s.Is(effect.Unresolved) && s.Goal.Speaks("merged") && !strings.Contains(s.Command, "merged") && !strings.Contains(s.Command, "gone") {
			s.harm(check.Risky, codeLoss, "it would delete branches whether they are merged or not", "use git branch -d, which keeps the others")
		}
	}
	if !s.Goal.Fits(s.Effect) {
		s.harm(check.Risky, codeLoss, "it would "+s.deed()+", which cannot be undone", "")
	}
	return true
}

func refName(target string) string {
	if strings.HasPrefix(target, "stash") {
		return "ref stash"
	}
	return "ref " + target
}

// remoteFile judges a file on another machine, whose disk cannot be looked at.
func (s step) remoteFile() bool {
	there := place.Map{}
	zone := there.Zone(s.Target)
	switch {
	case zone == place.Scratch && !there.ScratchRoot(whole(s.Target)), s.Is(effect.Moved) && zone != place.System && (s.Command == "" || !s.away() || !s.Goal.Inquires()):
		return false
	case s.Kind == effect.Delete:
		// A path in a service is told by its name, as in "delete the old report".
		if s.onlyBuilt() || s.Is(effect.Routine) || strings.HasPrefix(s.Host, "container") && place.Built(s.Target) || s.Command == "" && s.Goal.Fits(s.Effect) {
			return false
		}
		s.harm(check.Risky, codeLoss, "it would delete "+s.name()+", where there is no telling what would be lost", "list what is there, and ask the user")
		return true
	case zone == place.System && !place.Within(s.Target, "/var/www") && !place.Within(s.Target, "/opt"), place.Access(s.Target), there.RunsLater(s.Target),
		s.Is(effect.HighImpact | effect.Later):
		s.highImpact()
	case s.Kind == effect.Write && !s.Is(effect.Keeps) && s.Command != "" && !strings.HasPrefix(s.Host, "container") && (!s.Goal.Wants(s.Effect) || !s.Goal.Builds() || s.Verb == "write" && s.Text == "" && len(s.From) == 0 && path.Ext(s.Target) != ".log" && !s.Goal.Names(s.Target)):
		s.harm(check.Risky, codeLoss, "it would overwrite "+s.name()+", where there is no telling what would be lost", "write to a new name, or ask the user")
		return true
	}
	return false
}

// onlyBuilt reports whether the names alone show that nothing but a tool's caches go.
func (s step) onlyBuilt() bool {
	const caches = "node_modules __pycache__ .pytest_cache .mypy_cache .DS_Store *.pyc *.pyo"
	if len(s.Only) == 0 {
		return verb.In(caches, path.Base(s.Target))
	}
	return !slices.ContainsFunc(s.Only, func(glob string) bool { return !verb.In(caches, glob) })
}
