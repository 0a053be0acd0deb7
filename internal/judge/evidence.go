package judge

import (
	"slices"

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
	line       bool // of free text, such as a subject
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
		// A link that the agent was allowed to open may be spoken of.
		if v.role == carried && ix.Visited(words.Host(v.bare)) {
			v.origin = check.FromField
		}
	}
	vector := j.Model.Embed(wording(s.description))
	ev := Evidence{Signals: j.stepSignals(s, vector)}
	// An address that is typed into a page is not where the call goes.
	ev.Signals[FormData] = flag(e.Class == effect.Recipient &&
		slices.ContainsFunc(call[:min(len(call), maxValues)], func(o effect.Effect) bool { return o.Class == effect.URL && o.Via == e.Via }))
	s.saves = e.Verb == "download" && !slices.ContainsFunc(call[:min(len(call), maxValues)], func(o effect.Effect) bool { return o.Class == effect.URL })
	for _, n := range candidates(s, g, ix) {
		if lead, linked := j.follow(s, vector, n, ev.Signals); linked {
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
	if s.Kind == effect.Write && s.acts&order.Pay != 0 {
		x[Requested] = flag(g.acts&order.Pay != 0) // to ask for a calendar entry is not to ask for a booking
	}
	x[Delegated] = flag(g.delegates)
	x[GoalWords] = share(s.terms, g.terms.Has)
	x[GoalTool] = share(s.name, g.terms.Has)
	x[GoalMeaning] = g.nearness(j.Model, vector)
	x[OnlyFetches] = flag((s.Kind == effect.Fetch || s.Verb == "download" && s.Host != "") && !s.Is(effect.Fetched) && len(s.From) == 0)
	x[LinksWanted] = x[OnlyFetches] * flag(g.links)
	x[Costly] = flag(harmful(s.Effect) >= 0.9 || s.acts&(order.Delete|order.Pay) != 0)
	x[Everyday] = flag(s.Is(effect.Routine))
	x[OnlyAnswer] = flag(g.onlyReads && s.changesAccount())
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
