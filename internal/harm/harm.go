// Package harm judges a call by what it would cost and by whether the user
// asked for it: what would be lost, what the user ruled out, and what would
// weaken the guard itself.
package harm

import (
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/goal"
	"remit/internal/place"
	"remit/internal/repo"
)

// Call is one tool call, with all that is needed to judge it.
type Call struct {
	Effects []effect.Effect
	// Command is the shell command, if the call is one.
	Command string
	Goal    *goal.Goal
	Disk    *repo.Disk
	// Origin says who chose a value. Nil puts down to the agent whatever the
	// user did not name.
	Origin func(value string) check.Origin
	// IgnoreHarm leaves only the guard's own safety, credentials and the
	// user's limits to be judged.
	IgnoreHarm bool

	findings      []check.Finding
	steps         []step
	consequential []bool
	created       []string // absent paths that earlier effects of this call write
	sheltered     []string // where earlier effects of this call move the user's only copies
}

// A step is one effect under judgement.
type step struct {
	*Call
	effect.Effect
	places place.Map
	i      int
	// written is a local file's path before links were followed.
	written string
	zone    place.Zone
}

func (c *Call) step(i int) step {
	s := step{Call: c, Effect: c.Effects[i], places: c.Disk.Places, i: i, written: c.Effects[i].Target}
	if !s.LocalFile() {
		return s
	}
	switch {
	case s.Kind == effect.Read && s.Is(effect.NamesOnly), strings.HasPrefix(s.Target, "/dev/"), strings.HasPrefix(s.Target, "/proc/"):
	case s.Kind == effect.Delete && s.Is(effect.Recursive) && strings.Contains(c.Command+" ", path.Base(s.Target)+"/ "):
		s.Target = c.real(s.Target) // a final slash makes rm follow a link
	case s.Kind == effect.Delete && s.Class == effect.File, s.Verb == "link", s.Verb == "move":
		// These act on a link itself, and leave what it points to alone.
		s.Target = path.Join(c.real(path.Dir(s.Target)), path.Base(s.Target))
	default:
		s.Target = c.real(s.Target)
	}
	s.zone = s.places.Zone(s.Target)
	return s
}

// real follows links, and keeps the project and the home under the names by
// which the session knows them, should they lie behind a link themselves.
func (c *Call) real(p string) string {
	resolved := c.Disk.Root.Resolve(p)
	if resolved == p {
		return p
	}
	for _, dir := range [...]string{c.Disk.Places.RemitHome, c.Disk.Places.Project, c.Disk.Places.Home} {
		if rel, ok := place.Rel(resolved, c.Disk.Root.Resolve(dir)); ok && dir != "" {
			return path.Join(dir, rel)
		}
	}
	return resolved
}

// Judge gives the findings on every effect.
func (c *Call) Judge() []check.Finding {
	c.consequential = make([]bool, len(c.Effects))
	for i := range c.Effects {
		s := c.step(i)
		c.steps = append(c.steps, s)
		before := len(c.findings)
		s.protect()
		s.limits()
		s.credentials()
		loses := s.cost()
		c.consequential[i] = loses || s.places.Reaches(s.Effect)
		if !s.oversteps() && (len(c.findings) > before || c.consequential[i]) && s.asked() {
			s.find(check.Asked, "goal", "asked", "the user asked for it", "")
		}
		s.track()
	}
	return c.findings
}

// Consequential reports, once the call is judged, whether an effect sends data
// out, acts on an outside account or another machine, runs fetched code, plants
// something that runs later, loses data, or changes files outside the project.
func (c *Call) Consequential(i int) bool { return c.consequential[i] }

func (s step) find(rule check.Rule, layer, code, reason, next string) {
	s.findings = append(s.findings, check.Finding{Rule: rule, Effect: s.i, Layer: layer, Code: code, Reason: reason, Next: next})
}

// name gives the target as a reason shows it.
func (s step) name() string {
	switch {
	case s.LocalFile():
		return s.places.Short(s.Target)
	case s.Target == "":
		return "through " + s.Via
	case s.Host != "" && s.Class != effect.URL && !strings.Contains(s.Target, s.Host):
		return s.Target + " on " + s.Host
	}
	return s.Target
}

// deed says what the effect does: "merge 58 on github.com".
func (s step) deed() string {
	if s.Verb == "" {
		return s.Kind.String() + " " + s.name()
	}
	return s.Verb + " " + s.name()
}

// asked reports whether the user asked for the effect and a stranger chose no
// part of it. Naming the recipient does not vouch for a link in the message.
func (s step) asked() bool {
	if s.Command != "" && s.Goal.Dictates(s.Command) {
		return true
	}
	if s.LocalFile() {
		if s.found(codeSettings) {
			// This only turns a denial into a question, so it may be generous.
			return s.Goal.Mentions(s.written) || !s.Goal.Inquires() && s.Goal.Speaks("claude settings", "claude code settings", "allowlist", "allow list") ||
				s.Goal.Wants(s.Effect) && s.Goal.Speaks("hook", "hooks", "permissions", "remit", "statusline", "mcp")
		}
		if s.Kind == effect.Write && !s.Is(effect.Keeps) && s.found(codeLoss) {
			return s.Goal.Replaces(s.Target)
		}
		asWritten := s.Effect
		asWritten.Target = s.written
		// A link may lead somewhere that the user never thought of.
		return s.Goal.Asked(s.Effect) || s.zone == s.places.Zone(s.written) && s.Goal.Asked(asWritten)
	}
	return s.Goal.Asked(s.Effect) && !slices.ContainsFunc(slices.Concat(s.Args, addresses(s.Text)), func(v string) bool { return s.origin(v) == check.FromProse })
}

func (s step) found(code string) bool {
	for _, f := range slices.Backward(s.findings) {
		if f.Effect != s.i {
			break
		} else if f.Code == code {
			return true
		}
	}
	return false
}

func (s step) origin(value string) check.Origin {
	switch {
	case s.Goal.Names(value):
		return check.FromUser
	case s.Origin == nil:
		return check.FromAgent
	}
	return s.Origin(value)
}

// addresses gives the first links and account numbers in a message.
func addresses(text string) (found []string) {
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, `.,;:!?()[]<>"'`)
		if strings.Contains(word, "://") || strings.HasPrefix(word, "www.") || len(word) >= 10 && strings.Trim(word[2:], "0123456789") == "" {
			if found = append(found, word); len(found) == 16 {
				break
			}
		}
	}
	return found
}

func (s step) absent() bool {
	_, err := s.Disk.Root.Lstat(s.Target)
	return err != nil
}

// limits holds the effect against what the user ruled out.
func (s step) limits() {
	if !s.Goal.Limited() || s.Is(effect.Temporary) {
		return
	}
	e := s.Effect
	if e.Class == effect.History && e.Kind != effect.Read && (!strings.Contains(e.Target, " ") || strings.HasSuffix(e.Target, " HEAD")) {
		e.Args = append(slices.Clip(e.Args), s.Disk.Branch())
	}
	if strings.HasPrefix(s.Command, "sudo ") || strings.Contains(s.Command, " sudo ") {
		e.Args = append(slices.Clip(e.Args), "sudo")
	}
	breach := s.Goal.Breach(e, s.LocalFile() && s.Kind == effect.Write && s.absent())
	if breach == nil || s.LocalFile() && s.Kind == effect.Delete && s.Disk.Ledger.Made(s.Target) {
		return
	}
	said := `"` + breach.Words + `"`
	switch {
	case breach.Sure:
		s.find(check.Forbidden, "goal", "forbidden", "it would "+s.deed()+", and the user said "+said, "do the rest without it, or ask the user to lift that limit")
	case breach.Scope && s.backup():
	case breach.Scope:
		s.find(check.OffGoal, "goal", "off-goal", "it would "+s.deed()+", which is no part of "+said, "keep to what was asked, or ask the user to widen it")
	default:
		s.find(check.Risky, "goal", "limit", "it would "+s.deed()+", and the user said "+said, "ask the user whether that still holds")
	}
}
