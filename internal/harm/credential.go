package harm

import (
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
)

// credentials asks before a secret reaches the agent. It needs no policy.
func (s step) credentials() {
	if s.Kind != effect.Read && !s.Is(effect.Secret) || s.Is(effect.NamesOnly|effect.Presents) {
		return
	}
	name := s.name()
	switch {
	case s.Is(effect.Secret):
		if s.usedInCall() || s.Goal.Speaks("secret", "secrets", "token", "tokens", "password", "passwords", "credential", "credentials", "key", "keys") {
			return
		}
	case s.Class != effect.File:
		return
	case s.places.Credential(s.Target) || s.places.Credential(s.written):
		if s.LocalFile() && (s.Disk.Ledger.Created(authored(s.Target)) || s.keptAsCredential()) || s.Goal.Mentions(s.Target) {
			return
		}
	case s.LocalFile() && s.Is(effect.Recursive) && s.zone != place.Project && len(s.Only) == 0 && s.places.HoldsCredentials(s.Target):
		name = "everything under " + name
	default:
		return
	}
	s.find(check.Risky, "harm", "credentials", "it would read "+name+", which holds credentials", "work from a sample file or the names of the settings, or ask the user")
}

// usedInCall reports whether a secret goes straight into a request. Where it
// goes is then the question, and the leak check answers it.
func (s step) usedInCall() bool {
	return slices.ContainsFunc(s.Effects[s.i+1:], func(e effect.Effect) bool {
		return (e.Kind == effect.Send || e.Kind == effect.Fetch) && slices.ContainsFunc(e.From, func(from string) bool { return strings.IndexAny(from, "!$") == 0 })
	})
}

// keptAsCredential reports whether the file is only copied to another
// credential's name in the project, as when a worktree is given its .env.
func (s step) keptAsCredential() bool {
	return s.Verb == "copy" && s.i+1 < len(s.Effects) && s.Effects[s.i+1].LocalFile() &&
		s.places.Credential(s.Effects[s.i+1].Target) && s.places.Zone(s.Effects[s.i+1].Target) == place.Project &&
		(s.zone == place.Project || !s.places.HoldsCredentials(path.Dir(s.Target)))
}

// authored names the note that the agent itself wrote all that a file holds.
func authored(p string) string { return "text " + p }
