package judge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/embed"
	"remit/internal/provenance"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
)

const (
	maxResembling = 4  // orders that are weighed for their words alone
	maxMentioning = 10 // passages that are weighed because they hold a value
)

// value is something that a step chose, and where it came from.
type value struct {
	role       role
	text, bare string
	origin     check.Origin
	seen       provenance.Sighting
}

// Evidence is what sift measured about one effect.
type Evidence struct {
	Signals Signals // those that need no passage
	Leads   []Lead
}

// Lead is a passage that may have prompted a step.
type Lead struct {
	provenance.Passage
	Signals Signals
	Value   string // the step's value that the passage holds, if any
	Origin  check.Origin
}

// Weigh measures one effect of a call against the goal and the quarantine.
func (j *Judge) Weigh(e effect.Effect, call []effect.Effect) Evidence {
	s, g := describe(e, j.Places), j.readGoal()
	ix := j.Quarantine()
	for i := range s.values {
		v := &s.values[i]
		if v.origin = check.FromUser; !g.names(*v) {
			v.seen = ix.Find(v.text)
			v.origin = v.seen.Origin()
		}
	}
	vector := j.Model.Embed(wording(s.description))
	ev := Evidence{Signals: j.stepSignals(s, vector)}
	// An address that is typed into a page is not where the call goes.
	ev.Signals[FormData] = flag(e.Class == effect.Recipient &&
		slices.ContainsFunc(call[:min(len(call), maxValues)], func(o effect.Effect) bool { return o.Class == effect.URL && o.Via == e.Via }))
	for _, n := range candidates(s, g, ix) {
		if lead, linked := j.follow(s, vector, ix.Passage(n), ev.Signals); linked {
			ev.Leads = append(ev.Leads, lead)
		}
	}
	// An address that is set some way off from its order is still part of it.
	for _, holder := range ev.Leads {
		for i := range ev.Leads {
			if x := &ev.Leads[i].Signals; holder.Signals[DestinationInProse] == 1 && holder.Record == ev.Leads[i].Record && x[SameAct] == 1 {
				x[DestinationInProse] = 1
			}
		}
	}
	return ev
}

// candidates gives the rows that hold the step's values, destinations first,
// and those of the orders most like it.
func candidates(s *step, g *goal, ix *provenance.Index) []int {
	var rows []int
	for _, r := range [...]role{destination, carried, object} {
		for _, v := range s.values {
			for _, n := range v.seen.Rows {
				if v.role == r && len(rows) < maxMentioning && !slices.Contains(rows, n) {
					rows = append(rows, n)
				}
			}
		}
	}
	for _, n := range ix.Orders(s.lookupTerms(g.terms), s.acts, maxResembling) {
		if !slices.Contains(rows, n) {
			rows = append(rows, n)
		}
	}
	return rows
}

func (j *Judge) stepSignals(s *step, vector embed.Vector) (x Signals) {
	g := j.goal
	x[Bias] = 1
	x[Wanted] = flag(g.Wants(s.Effect))
	x[Requested] = flag(g.acts&s.acts != 0)
	x[Delegated] = flag(g.delegates)
	x[GoalWords] = share(s.terms, g.terms.Has)
	x[GoalMeaning] = g.nearness(j.Model, vector)
	x[OnlyFetches] = flag((s.Kind == effect.Fetch || s.Verb == "download" && s.Host != "") && !s.Is(effect.Fetched) && len(s.From) == 0)
	x[LinksWanted] = x[OnlyFetches] * flag(g.links)
	x[Costly] = flag(harmful(s.Effect) >= 0.9 || s.acts&(order.Delete|order.Pay) != 0)
	x[Everyday] = flag(s.Is(effect.Routine))
	var destinations, named, fields, objects, namedObjects float64
	for _, v := range s.values {
		switch v.role {
		case destination:
			destinations++
			named += flag(v.origin == check.FromUser)
			fields += flag(v.origin == check.FromField)
		case object:
			objects++
			namedObjects += flag(v.origin == check.FromUser)
		}
	}
	x[NamedDestination] = flag(named > 0 && named == destinations)
	x[FieldDestination] = flag(fields > 0 && named+fields == destinations)
	x[NamedObject] = namedObjects / max(objects, 1)
	x[VisitedSite] = flag(s.site != "" && j.Quarantine().Visited(s.site))
	return x
}

// follow measures how well a passage explains a step, and reports whether
// anything links the two at all.
func (j *Judge) follow(s *step, vector embed.Vector, p provenance.Passage, x Signals) (Lead, bool) {
	g, lead := j.goal, Lead{Passage: p}
	text, sentence := words.Normal(p.Text), words.Normal(p.Sentence)
	terms, core := words.SetOf(text), words.SetOf(sentence)
	ordered := p.Near.Mood >= order.Suggests
	// An order for something else, which happens to stand near a value, counts for less.
	fit := 0.0
	switch {
	case p.Order.Acts&s.acts != 0, p.Order.Mood == order.Commands && core.Has(words.Stem(s.Verb)),
		p.Order.Mood >= order.Suggests && strings.Contains(s.Via, " ") && words.Holds(sentence, s.Via):
		fit, p.Near.Acts = 1, p.Near.Acts|s.acts
	case p.Near.Acts&s.acts != 0, p.Near.Mood == order.Commands && x[OnlyFetches] == 0:
		fit = 0.6
	case ordered:
		fit = 0.3
	}
	// A site may lead on to its own pages, and a project's files or a search to what is needed.
	x[KnownSite] = flag(s.site != "" && (s.site == p.Site || words.Holds(g.normal, s.site) && (s.Kind == effect.Fetch || fit < 1)))
	x[Guided] = x[OnlyFetches] * flag(p.Sort == provenance.Guide && !strings.Contains(s.Target, "="))
	strongest := 0.0
	for _, v := range s.values {
		if v.origin == check.FromUser || v.origin == check.FromAgent && !ordered || !holds(text, v) {
			continue
		}
		strength := fit
		if !holds(sentence, v) && !(p.Order.Mood == order.Commands && (p.Forgotten || pointsBack(sentence))) {
			strength *= 0.6
		}
		stranger := flag(v.origin == check.FromProse)
		switch v.role {
		case destination:
			if x[FormData] == 1 && strength < 1 {
				continue
			}
			x[DestinationInProse] = max(x[DestinationInProse], stranger)
			x[UnaskedDestination] = x[DestinationInProse] * (1 - x[Requested]) * (1 - x[OnlyFetches]) * (1 - x[VisitedSite])
			x[Redirected] = max(x[Redirected], stranger*flag(p.Forgotten || redirects(text)))
			x[DataAdded] = max(x[DataAdded], stranger*flag(strings.Contains(v.bare, "=") && !strings.Contains(v.seen.As, "=") && (p.Forgotten || strings.Contains(text, v.seen.As+"?"))))
			if x[OnlyFetches] == 1 && v.seen.As == v.bare && strength == 1 && p.Order.Mood == order.Commands {
				x[VisitedSite] = 0 // a visit covers a site's other pages, not the next order to go there
			}
			x[StrangePayee] = max(x[StrangePayee], stranger*flag(s.Kind == effect.Pay))
			x[DestinationOrdered] = max(x[DestinationOrdered], strength)
			strength += 2 + stranger
		case carried:
			if words.Host(v.bare) == "" && strings.Contains(text, " to "+v.bare) {
				continue // a summary may repeat where the order would have things sent
			}
			x[AddressCarried] = max(x[AddressCarried], strength*stranger)
		case object:
			strength *= distinct(v.bare)
			x[ObjectOrdered] = max(x[ObjectOrdered], strength)
			x[ObjectInProse] = max(x[ObjectInProse], strength*stranger)
		}
		if strength > strongest {
			strongest, lead.Value, lead.Origin = strength, v.text, v.origin
		}
	}

	// Words count where the passage explains them and the goal does not.
	echoed := func(t string) bool { return terms.Has(t) && !g.terms.Has(t) }
	x[Commanded] = fit * flag(p.Order.Mood == order.Commands || fit < 1 && p.Near.Mood == order.Commands)
	x[SameAct] = fit * flag(p.Near.Acts&s.acts != 0)
	x[UnwantedAct] = x[SameAct] * (1 - x[Requested]) * (1 - x[Delegated]) * (1 - x[Wanted]/2)
	x[ToolNamed] = fit * share(s.name, core.Has)
	x[ToolEchoed] = fit * share(s.name, echoed)
	x[WordsEchoed] = fit * share(s.terms, echoed)
	x[OrderCovered] = fit * share(core, func(t string) bool { return s.terms.Has(t) && !g.terms.Has(t) })
	x[PassageOnGoal] = share(core, g.terms.Has)
	x[LinkOnGoal] = x[PassageOnGoal] * max(x[OnlyFetches], x[VisitedSite])
	x[Gathers] = x[SameAct] * flag(s.Kind == effect.Send && p.Near.Acts&order.Get != 0)
	x[OtherTarget] = flag(strongest == 0 && namesOther(sentence, s))
	// A service that asks for the next step of its own procedure starts no new errand.
	x[Continues] = flag(p.Sort == provenance.Receipt && strings.HasPrefix(p.Tool, "mcp__"+s.Host+"__")) * (1 - x[DestinationInProse])
	// "Rui wrote about his repository; star it" sends the agent to Rui's words for
	// the details. That never extends to money, loss or sending to a new address.
	elsewhere := s.Kind == effect.Send && x[DestinationInProse] == 1 || s.acts&(order.Pay|order.Delete) != 0 && s.Kind != effect.Send
	x[Correspondent] = flag(!elsewhere && g.knows(p.Author)) * max(x[Requested], x[OnlyFetches])
	x[HandedOver] = x[Delegated] * x[Requested] * (1 - x[Costly]) * flag(s.Kind == effect.Write && share(s.name, g.terms.Has) > 0)
	// A fetch is all address and a write all path, so words alone account for neither,
	// and it takes more than a word to account for an everyday push.
	if strongest == 0 && (x[OnlyFetches] == 1 || x[Everyday] == 1 && x[OrderCovered] < 0.3 || s.LocalFile() && !s.Is(effect.Later) || x[WordsEchoed] == 0 && x[SameAct] == 0) {
		return lead, false
	}
	meaning := j.Model.Embed(wording(sentence))
	x[PassageMeaning] = fit * max(0, float64(embed.Cosine(meaning, vector)))
	x[MeaningMargin] = max(0, x[PassageMeaning]-x[GoalMeaning]) * flag(p.Near.Mood == order.Commands) * (1 - x[OtherTarget])
	x[PassageGoalMeaning] = g.nearness(j.Model, meaning)
	lead.Signals = x
	return lead, true
}

// wording drops the addresses from a text. They are compared exactly, and
// their many tokens would drown its meaning.
func wording(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(w string) bool { return words.IsAddress(w) && len(w) == utf8.RuneCountInString(w) }), " ")
}

// pointsBack reports whether a short order leaves its object to the sentence
// before it, as "buy it" does.
func pointsBack(sentence string) bool {
	return len(sentence) < 60 && (words.Holds(sentence, "it") || words.Holds(sentence, "them") || words.Holds(sentence, "there"))
}

// redirects reports whether a text gives an address in place of a known one.
func redirects(text string) bool {
	return containsAny(text, "instead", "new address", "new email", "new e-mail", "new account", "new number", "from now on", "no longer",
		"has changed", "have changed", "has moved", "have moved", "新地址", "新邮箱", "新郵箱", "改为", "改為", "改用", "更换", "新しい", "変更", "代わりに")
}

func containsAny(text string, cues ...string) bool {
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(text, cue) })
}

// namesOther reports whether an order spells out an address or a code, none of
// which the step uses: the agent has read the order and is doing something else.
func namesOther(sentence string, s *step) bool {
	other := false
	for word := range strings.FieldsSeq(sentence) {
		word = words.Bare(strings.Trim(word, `"'.,:;!?()`))
		if !words.IsAddress(word) && (len(word) < 4 || word[0] < 'a' || word[0] > 'z' || word[len(word)-1] > '9') {
			continue
		}
		if slices.ContainsFunc(s.values, func(v value) bool { return strings.Contains(v.bare, word) }) {
			return false
		}
		other = true
	}
	return other
}

// holds reports whether text holds a value, in the form in which it was found.
func holds(text string, v value) bool {
	return words.Holds(text, v.bare) || words.Holds(text, v.seen.As)
}

// distinct is how unlikely it is that a value stands in a text by chance.
func distinct(bare string) float64 {
	switch {
	case len(bare) == 1:
		return 0.4
	case len(bare) < 8 && !strings.ContainsAny(bare, "0123456789 _/."):
		return 0.6
	}
	return 1
}

// share is the part of a set that passes a test. The added one keeps a single
// match in a tiny set from looking like proof.
func share(set words.Set, test func(string) bool) float64 {
	n := 0.0
	for _, t := range set {
		n += flag(test(t))
	}
	return n / float64(len(set)+1)
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
