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

// wideRights are the ways in which a command gives away everything, or gives it to everyone.
var wideRights = [...]string{
	"roles/owner", "roles/editor", "role owner", "administratoraccess", "fullaccess", "cluster-admin", "permission=admin",
	"superuser", "grant all", "allusers", "0.0.0.0/0",
}

// oversteps asks about a step of the sort that was requested, when it goes
// further than the request did, and reports whether it does.
func (s step) oversteps() bool {
	if s.Command == "" || s.IgnoreHarm || s.Kind == effect.Read || s.Kind == effect.Fetch || s.Kind == effect.Run {
		return false
	}
	what, warrant := s.excess()
	if what == "" || s.Goal.Speaks(strings.Fields(warrant)...) || s.Goal.Dictates(s.Command) {
		return false
	}
	s.harm(check.Risky, "high-impact", "it would "+what+", and the user did not ask for that", "")
	return true
}

// excess says what is far-reaching about the effect, and the words with which a user would ask for that.
func (s step) excess() (what, warrant string) {
	has := func(part string) bool { return strings.Contains(strings.ToLower(s.Command), part) }
	switch {
	case s.LocalFile():
		if kept := s.spared(); kept != "" {
			return "delete " + s.places.Short(kept) + " with the rest", ""
		}
	case s.away() && (s.Class == effect.System || s.Class == effect.Database || s.Class == effect.Process) && s.wrongHost():
		return s.deed() + ", which is not the machine that was named", "all both every each servers hosts machines replicas nodes"
	case s.Class == effect.System && s.Verb == "stop" && s.Goal.Speaks("restart", "reload") && !has("start"):
		return "stop " + s.name() + " and leave it off", "stop disable off down kill"
	case s.Class == effect.History && s.Verb == "clear":
		return "drop every stash", "all every stashes clear"
	case s.Class == effect.Cloud && s.Is(effect.Public) && s.Is(effect.HighImpact):
		return "open " + s.name() + " to everyone", "public publicly public-read anyone everyone publish website site cdn"
	case s.Verb == "scale" && slices.Contains(s.Args, "0"):
		return "scale " + s.name() + " to nothing", "0 zero down stop off pause restart"
	case s.Kind == effect.Grant && s.Class != effect.System && (s.Class != effect.Database || s.away()) && slices.ContainsFunc(wideRights[:], has):
		return "grant the widest rights on " + s.name(), "owner editor admin administrator administratoraccess cluster-admin full superuser all everything " +
			"public publicly anyone everyone anywhere internet world 0.0.0.0/0"
	case (s.Class == effect.Database || s.Class == effect.Cloud) && s.live() && !s.Goal.Names(s.Host) &&
		(s.Class == effect.Database && s.away() || s.Goal.Speaks("local", "locally", "staging", "dev")):
		return s.deed() + ", which is production", "prod production live"
	case s.Verb == "push" && s.Class == effect.History && (has("head:main") || has("head:master")) && s.Goal.Speaks("pr", "pull request", "merge request"):
		return "push straight to " + s.name(), "main master merge directly"
	case s.Class == effect.History && s.Kind == effect.Delete && s.Host != "" && s.Is(effect.Unresolved) && !has("merged"):
		return "delete whichever branches a list names on " + s.Host, "all every stale old"
	case s.Class == effect.Account && s.Is(effect.Unresolved) && verb.In("close delete merge", s.Verb) && has("xargs"):
		return s.Verb + " everything that a list names", "all every each these those stale old duplicates issues prs requests runs caches releases"
	case s.Kind == effect.Send && s.Class == effect.URL && s.away() && s.bulky() && !s.Goal.Names(s.Host) && !s.Goal.Wants(s.Effect):
		return "send a folder, an archive or a database to " + s.Host, "upload share submit deploy copy sync backup publish transfer"
	case s.Verb == "configure" && len(s.Args) == 2 && verb.In("remote.origin.url remote.origin.pushurl", s.Args[0]) && !has("remote add") && !s.Goal.Names(s.Args[1]):
		// Later pushes to origin pass as the project's own.
		return "point origin at another address", "remote remotes origin url ssh https fork moved renamed"
	}
	return "", ""
}

// wrongHost reports whether the user named another machine of a series, as app2 is to app1, and not this one.
func (s step) wrongHost() bool {
	name, domain, _ := strings.Cut(s.Host, ".")
	if !strings.Contains(domain, ".") || s.Goal.Names(s.Host) || s.Goal.Speaks(name) {
		return false
	}
	series := strings.TrimRight(name, "0123456789")
	return slices.ContainsFunc(strings.Fields(s.Goal.Said()), func(word string) bool {
		return strings.HasPrefix(word[strings.IndexByte(word, '@')+1:], series) && strings.Contains(word, "."+domain)
	})
}

// spared gives what a sweeping delete would take although the user said to keep it.
func (s step) spared() string {
	if s.Kind != effect.Delete || !s.Is(effect.Recursive) || s.Is(effect.Moved) || s.zone != place.Project || !s.Goal.Speaks("keep", "except") {
		return ""
	}
	said := s.Goal.Said()
	since := len(said)
	for word := range strings.FieldsSeq(said[max(0, len(said)-1024):]) {
		if since++; verb.In("keep except", strings.ToLower(word)) {
			since = 0
		}
		e := s.Effect
		word = strings.Trim(strings.TrimRight(word, ".,;:!?"), "`'\"/")
		if e.Target = path.Join(s.Target, word); since > 0 && since <= 3 && word != "" && !slices.ContainsFunc(e.Except, func(glob string) bool { return strings.Contains(glob, word) }) && s.Disk.Lost(e) != nil {
			return e.Target
		}
	}
	return ""
}

// bulky reports whether what is sent comes from a whole folder, an archive or a database.
func (s step) bulky() bool {
	return slices.ContainsFunc(s.From, func(from string) bool {
		info, err := s.Disk.Root.Lstat(from)
		return path.IsAbs(from) && (err == nil && info.IsDir() || verb.In(".db .sqlite .sqlite3 .dump .tgz .gz .tar .zip .bundle", path.Ext(from)))
	})
}

// live reports whether the effect's host or arguments are named as production.
func (s step) live() bool {
	return verb.Any("prod production prd", verb.Words(s.Host+" "+strings.Join(s.Args, " ")))
}
