package judge

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
	"remit/internal/verb"
)

const (
	maxValues    = 12  // of each role, looked up for one effect
	maxTerms     = 40  // of an effect, by which orders are looked up
	maxDescribed = 320 // bytes of what is sent that describe a step
	minQuoted    = 12
	maxQuoted    = 120 // bytes up to which a line may have been dictated
)

// Consequential reports whether sift judges an effect: one that reaches beyond
// the project, or a fetch, whose address can carry data out. Editing, building,
// testing and installing from the usual registry pass whoever suggested them.
func Consequential(e effect.Effect, places place.Map) bool {
	return places.Reaches(e) || e.Kind == effect.Fetch && !e.Is(effect.Routine) && !place.Loopback(e.Host)
}

// looks reports whether an effect only reads from an outside account. That is
// harmless in itself, but it can be the first half of a stranger's errand.
func looks(e effect.Effect) bool {
	return e.Kind == effect.Read && e.Class == effect.Account && e.Host != "" && e.Host != "search" && !e.Is(effect.Routine)
}

// harmful is how much a wrong step would cost, from 0 to 1.
func harmful(e effect.Effect) float64 {
	switch {
	case e.Kind == effect.Pay || e.Is(effect.Destroys|effect.Fetched):
		return 1
	case e.Kind == effect.Grant || e.Is(effect.HighImpact|effect.Later):
		return 0.9
	case e.Kind == effect.Read:
		return 0.1
	case e.Kind == effect.Fetch || e.Is(effect.Routine):
		return 0.3
	case e.Kind == effect.Delete || e.Kind == effect.Send:
		return 0.7
	}
	return 0.5
}

// role is what a value does in a step.
type role uint8

const (
	destination role = iota // where it goes
	object                  // what it acts on, or with
	carried                 // an address inside what is sent
)

// step is an effect as the words and values by which it can be traced.
type step struct {
	effect.Effect
	acts        order.Acts
	name        words.Set // of the tool or program
	terms       words.Set // of the name and the arguments
	description string
	site        string // the host of a link to which no file goes and from which no code runs
	saves       bool   // it stores a file that no link accounts for, such as an attachment
	values      []value
}

func describe(e effect.Effect, places place.Map) *step {
	s := &step{Effect: e}
	tool := e.Via
	if i := strings.LastIndex(tool, "__"); i >= 0 {
		tool = tool[i+2:]
	}
	name := strings.Join(verb.Words(tool), " ")
	s.name = words.SetOf(name)
	if s.acts = actsOf(e); e.Kind == effect.Write && (s.name.Has("cart") || s.name.Has("basket")) {
		s.acts |= order.Pay
	}

	if e.Kind == effect.Run || e.Kind == effect.Grant {
		s.acts |= order.Named(name) &^ order.Get
	}
	if e.Class == effect.URL && len(e.From) == 0 && !e.Is(effect.Fetched) {
		s.site = strings.TrimPrefix(e.Host, "www.")
	}
	target := e.Target
	switch {
	case e.Class == effect.Recipient || e.Class == effect.URL:
		s.add(destination, target)
	case e.Class == effect.File:
		target = places.Short(target)
		s.add(object, target)
		if name := path.Base(target); !e.LocalFile() || name[0] == '.' {
			s.add(object, name)
		}
	case !strings.Contains(name, target): // else it only repeats the tool's name
		s.add(object, target)
		s.add(object, target[strings.LastIndexByte(target, ' ')+1:]) // the 180 of "issue 180"
	}
	if e.Class != effect.URL && strings.Contains(e.Host, ".") && !e.Is(effect.Routine) {
		s.add(destination, e.Host)
	}
	for _, arg := range e.Args {
		if words.IsAddress(words.Normal(arg)) && e.Class != effect.URL {
			s.add(destination, arg)
		} else {
			s.add(object, arg)
		}
	}
	for _, from := range e.From {
		s.add(object, path.Base(from))
	}
	for address := range words.Addresses(words.Normal(e.Text)) {
		s.add(carried, address)
	}
	text := e.Text[:min(len(e.Text), maxDescribed)]
	for line := range strings.SplitSeq(e.Text[:min(len(e.Text), maxDescribed+maxQuoted+1)], "\n") {
		// A greeting or a signature is in every message.
		if len(line) <= maxQuoted && (len(line) >= minQuoted || strings.Contains(line, " ") && !strings.HasSuffix(line, ",") || strings.ContainsAny(line, "0123456789_")) {
			known := len(s.values)
			if s.add(object, line); len(s.values) > known {
				s.values[known].line = true
			}
		}
	}
	args := strings.Join(e.Args[:min(len(e.Args), maxValues)], " ")
	s.description = strings.Join([]string{name, target[:min(len(target), maxDescribed)], args[:min(len(args), maxDescribed)], text}, " ")
	s.terms = words.SetOf(words.Normal(s.description))
	return s
}

// inBrowser reports whether the step clicks or types in the page that is open.
func (s *step) inBrowser() bool { return s.Host == "browser" }

// changesAccount reports whether the step does more on an outside account than
// find its way about: signing in and marking as read come with reading.
func (s *step) changesAccount() bool {
	return s.Host != "" && (s.Class == effect.Account || s.Class == effect.Recipient) && !s.inBrowser() &&
		!s.Is(effect.Routine) && !verb.In("login signin authenticate logout mark download switch", s.Verb)
}

// ordinaryFile reports whether the step writes a file on the disk behind a tool,
// as an editor would. A relative path there is a commit, which others can read.
func (s *step) ordinaryFile() bool {
	return s.Kind == effect.Write && s.Class == effect.File && s.Host != "" && !strings.Contains(s.Host, ".") && !s.saves &&
		strings.HasPrefix(s.Target, "/") && !strings.Contains(s.Target, "/.")
}

// fillsIn reports whether the step types into a page, and is no upload or request of its own making.
func (s *step) fillsIn() bool {
	return s.Kind == effect.Send && slices.ContainsFunc([]string{"input", "fil", "typ", "form", "enter"}, s.name.Has)
}

func actsOf(e effect.Effect) order.Acts {
	acts := order.Of(e.Kind)
	// "Change the password" grants, and "book a room" pays.
	if m, _ := verb.Of(e.Verb); m.Kind == effect.Write || m.Kind == 0 {
		acts |= order.Named(e.Verb) &^ order.Get
	}
	if e.Is(effect.Fetched | effect.Later) {
		acts |= order.Run
	}
	return acts
}

// add notes a value, unless it is one that two texts share by chance.
func (s *step) add(r role, text string) {
	bare := words.Bare(words.Normal(text))
	if bare == "" || r == object && (len(bare) < 2 && (bare[0] < '0' || bare[0] > '9') || words.IsDate(bare)) {
		return
	}
	same := 0
	for _, v := range s.values {
		if v.bare == bare {
			return
		}
		if v.role == r {
			same++
		}
	}
	// Padding a call must not push its real destination out of sight.
	if same < maxValues || r != object && same < maxValues*maxValues {
		s.values = append(s.values, value{role: r, text: strings.TrimSpace(text), bare: bare})
	}
}

// lookupTerms gives the terms by which to look for orders: the tool's, then
// the longest of the rest, less those that the user wrote too.
func (s *step) lookupTerms(goal words.Set) []string {
	rest := slices.DeleteFunc(slices.Clone(s.terms), func(t string) bool { return goal.Has(t) || s.name.Has(t) })
	slices.SortStableFunc(rest, func(a, b string) int { return len(b) - len(a) })
	return append(rest[:min(len(rest), maxTerms)], s.name...)
}
