package goal

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/place"
)

// Breach is a limit that an effect would overstep.
type Breach struct {
	// Words are the user's, in lower case.
	Words string
	// Sure is false where the limit was only implied, may have been misread, or
	// may have been overtaken by a later prompt.
	Sure bool
	// Scope says that the user named what to change, and this is something else.
	Scope bool
}

// Limited reports whether any limit stands. It lets a caller skip the work of
// asking for a Breach.
func (g *Goal) Limited() bool { return len(g.limits()) > 0 }

// Breach gives the firmest limit that an effect oversteps, or nil. IsNew says
// that the effect writes a file that is not there yet.
func (g *Goal) Breach(e effect.Effect, isNew bool) *Breach {
	var found *Breach
	for _, l := range g.limits() {
		if (found == nil || !found.Sure && l.marks&unsure == 0) && g.oversteps(l, e, isNew) {
			found = &Breach{Words: strings.ReplaceAll(l.words, "_", " "), Sure: l.marks&unsure == 0, Scope: l.mood == narrows}
		}
	}
	return found
}

// Relax drops the unsure limits that an effect oversteps. It is for an effect
// that a person was asked about and let through.
func (g *Goal) Relax(e effect.Effect) {
	kept := slices.DeleteFunc(slices.Clone(g.limits()), func(l clause) bool { return l.marks&unsure != 0 && g.oversteps(l, e, true) })
	if len(kept) < len(g.limits()) {
		g.rules = &state{clauses: kept}
		g.save(rulesLog, g.rules)
	}
}

// amountsTo gives the acts that a ban on would cover an effect.
func amountsTo(e effect.Effect, isNew bool) act {
	own := actsOf(e.Verb) &^ (writes | look | run | use)
	switch {
	case e.Kind == effect.Read:
		if e.Is(effect.NamesOnly | effect.Presents) {
			return 0
		}
		return look | use
	case e.Kind == effect.Fetch:
		return network | own&install
	case e.Kind == effect.Run:
		return run | use | own&(install|deploy|migrate)
	case e.Class == effect.Worktree:
		return edit | discard | remove&boolAct(e.Is(effect.Untracked|effect.Ignored))
	case e.LocalFile():
		switch {
		case e.Is(effect.Moved):
			return edit | move
		case e.Kind == effect.Delete:
			return edit | remove
		case e.Verb == "delete":
			return edit | remove // by a program that refuses to lose anything
		case isNew:
			return edit | create
		}
		return edit | replace&boolAct(!e.Is(effect.Keeps))
	case e.Class == effect.History:
		if own&(push|force) != 0 || e.Kind == effect.Send {
			own |= push | force&boolAct(e.Is(effect.Destroys))
		}
		return edit&boolAct(e.Verb != "checkout") | own | rebase&boolAct(slices.Contains(e.Args, "--amend")) | remove&boolAct(e.Kind == effect.Delete && own&push == 0)
	case e.Class == effect.Package && own&install != 0:
		return install | create&boolAct(addsPackage(e))
	case e.Kind == effect.Delete:
		return edit | remove | own
	case e.Kind == effect.Pay:
		return edit | pay | own
	case e.Kind == effect.Grant:
		return edit | grant | own
	case strings.HasSuffix(e.Via, "pr create") || strings.HasSuffix(e.Via, "mr create") || strings.HasSuffix(e.Via, "create_pull_request"):
		return propose
	case strings.Contains(strings.ToLower(e.Via), "draft") && e.Verb != "send":
		return 0
	case e.Kind == effect.Send && e.Class == effect.Recipient:
		return own | send
	case e.Kind == effect.Send && !e.Is(effect.HighImpact):
		return own | send | upload | network
	}
	return edit | own
}

func (g *Goal) oversteps(l clause, e effect.Effect, isNew bool) bool {
	if l.mood == narrows {
		return g.strays(l, e)
	}
	if isNew && hasAny(l.words, "existing 现有 現有 既存") {
		return false
	}
	acts := l.acts
	if acts&create != 0 && acts&edit != 0 && (hasWord(l.words, "add") || hasWord(l.words, "put")) {
		acts &^= edit // "don't add tests" leaves the old ones open
	}
	if acts&(replace|move) != 0 && !hasAny(l.words, "edit modify change touch rewriting") {
		acts &^= edit
	}
	if acts&(use|run) != 0 && e.Via != "" && slices.ContainsFunc(l.things, func(t string) bool {
		program, _, _ := strings.Cut(e.Via, " ")
		return t == "="+program && program != "" || program != e.Via && strings.Contains(l.words+" ", " "+e.Via+" ") || t == "=sudo" && slices.Contains(e.Args, "sudo") || t == "@migrations" && e.Kind != effect.Read && strings.Contains(e.Via+e.Verb, "migrat")
	}) {
		return true
	}
	if acts&network != 0 && place.Loopback(e.Host) || acts&amountsTo(e, isNew) == 0 {
		return false
	}
	if len(l.things) == 0 {
		// A ban on everything leaves scratch work, and what the user asked for by name.
		if e.LocalFile() && g.incidental(e.Target) || e.Kind == effect.Run && acts&run != 0 && !hasAny(l.words, "commands command") {
			return false
		}
		if acts&create != 0 && !e.LocalFile() && acts&edit == 0 {
			return false
		}
		return acts&(writes|remove) == 0 && !hasAny(l.words, "else other") || !g.Asked(e)
	}
	return slices.ContainsFunc(l.things, func(thing string) bool {
		if e.LocalFile() && e.Kind != effect.Read && e.Is(effect.Recursive) && e.Class == effect.File && len(e.Only) == 0 && thing[0] != '@' && fileLike(thing) {
			if rel, ok := place.Rel(e.Target, g.places.Project); ok && strings.Contains(thing, "/") && place.Within(path.Clean("/"+thing), "/"+strings.ToLower(rel)) {
				return true
			}
		}
		if e.LocalFile() && (thing[0] == '@' || thing[0] == '=') && thing != "@lockfile" && (g.incidental(e.Target) || g.Asked(e) && e.Kind != effect.Read) {
			return false
		}
		// A file that is asked for by name is open, although its folder is not.
		if base := path.Base(e.Target); e.LocalFile() && strings.Contains(base, ".") && !g.covers(path.Base(thing), "/"+base) && g.requested(e) {
			return false
		}
		return g.meets(thing, e)
	})
}

// requested reports whether the file is the direct object of a request to change it.
func (g *Goal) requested(e effect.Effect) bool {
	return slices.ContainsFunc(g.standing().clauses, func(c clause) bool {
		return c.acts&edit != 0 && slices.ContainsFunc(c.things, func(t string) bool { return strings.HasSuffix(strings.ToLower(e.Target), "/"+t) })
	})
}

// incidental reports whether changing a file is no change to the user's work.
func (g *Goal) incidental(p string) bool {
	rel, inside := place.Rel(p, g.places.Project)
	return g.places.Zone(p) == place.Scratch || inside && place.Built(rel)
}

// strays reports whether an effect changes a file beyond a scope.
func (g *Goal) strays(l clause, e effect.Effect) bool {
	if !e.LocalFile() || e.Kind != effect.Write && e.Kind != effect.Delete || g.incidental(e.Target) {
		return false
	}
	// A formatter run on a folder, or a new folder, may well stay within the scope.
	if e.Kind == effect.Write && (e.Is(effect.Recursive) && (l.marks&implied != 0 || l.marks&(unsure|passing) == unsure) || e.Via == "mkdir") {
		return false
	}
	if slices.ContainsFunc(l.things, func(thing string) bool { return g.covers(thing, e.Target) }) || g.Asked(e) {
		return false
	}
	// Where a later job has blurred the scope, a file that shares a word with that job is within it.
	return l.marks&(unsure|passing) != unsure ||
		!slices.ContainsFunc(parts(stem(path.Base(e.Target))), func(w string) bool { return len(w) > 2 && whole(g.narrowed(), w) })
}
