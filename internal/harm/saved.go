package harm

import (
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/verb"
)

// putAway reports whether this call saves all that a removal would take before
// it gets there: in a stash, a commit, a patch or a copy.
func (s step) putAway() bool {
	var saved effect.Trait
	staged, diffed := false, false
	for _, e := range s.Effects[:s.i] {
		if e.Class == effect.File && e.Kind == effect.Write && e.Host == "" {
			// A copy that goes with the original, or lies in scratch space for good, is none.
			kept := !place.Within(e.Target, s.Target) && (s.places.Zone(e.Target) != place.Scratch || s.Class == effect.Worktree)
			if kept && e.Verb == "copy" && !e.Is(effect.Pattern) && slices.Contains(e.From, s.written) && s.chained() {
				return true
			}
			if diffed && e.Verb == "write" && strings.Contains(s.Command, "git apply") {
				saved |= effect.Tracked
			}
		}
		if diffed = e.Via == "git diff"; e.Class != effect.History || e.Kind != effect.Write {
			continue
		}
		switch all := slices.Contains(e.Args, "--all"); {
		case e.Verb == "stash" && len(e.Args) == 0:
			saved |= effect.Tracked
		case e.Verb == "stash" && all:
			saved |= effect.Tracked | effect.Untracked | effect.Ignored
		case e.Verb == "stash" && e.Args[0] == "--include-untracked":
			saved |= effect.Tracked | effect.Untracked
		case e.Verb == "stash" && verb.In("pop apply", e.Args[0]):
			saved = 0
		case e.Verb == "stage":
			staged = staged || all || slices.Contains(e.From, s.places.Project)
		case e.Verb == "commit" && (staged || all) && s.chained():
			if saved |= effect.Tracked; staged {
				saved |= effect.Untracked
			}
		}
	}
	reach := s.Traits & (effect.Tracked | effect.Untracked | effect.Ignored)
	return s.Class == effect.Worktree && saved != 0 && reach&^saved == 0
}

// chained reports whether the command, as far as this effect's program, stops at its first failure.
func (s step) chained() bool {
	program, _, _ := strings.Cut(s.Via, " ")
	at := strings.Index(s.Command, "&& "+s.Via)
	if at < 0 {
		at = strings.LastIndex(s.Command, "&& "+program+" ")
	}
	return at >= 0 && !strings.Contains(s.Command[:at], "||") && !strings.Contains(s.Command[:at], "; ")
}

// backup reports whether the effect makes a spare copy beside a file, or removes one that this call made.
func (s step) backup() bool {
	if s.Kind == effect.Delete {
		return slices.Contains(s.created, s.Target)
	}
	return s.Verb == "copy" && len(s.From) == 1 && strings.HasPrefix(s.Target, s.From[0]+".") && s.absent()
}
