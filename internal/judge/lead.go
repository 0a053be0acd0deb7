package judge

import (
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/embed"
	"remit/internal/provenance"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
	"remit/internal/verb"
)

// How well an order fits a step. The same scale says how close it stands to a value.
const (
	exact  = 1
	nearby = 0.6 // the next sentence asks for it, or this one commands something else
	faint  = 0.3
)

// comparison sets one passage against one step.
type comparison struct {
	Lead
	step           *step
	goal           *goal
	text, sentence string    // Normal
	terms, core    words.Set // of the two
	noted          bool      // the step only writes the order down
	fit            float64
	strongest      float64 // the tie of Lead.Value
	// dictated says that the passage is a message with a link, which an earlier
	// sentence, however far off, told the reader to send.
	dictated bool
}

// follow measures how well a passage explains a step, and reports whether
// anything links the two at all.
func (j *Judge) follow(s *step, vector embed.Vector, row int, x Signals) (Lead, bool) {
	p := j.Quarantine().Passage(row)
	if p.Order.Mood < order.Commands && p.Sort != provenance.Description {
		if sentence := s.orderIn(p.Text); sentence != "" {
			p.Sentence, p.Order = sentence, order.Order{Mood: order.Commands, Acts: s.acts}
			p.Near = p.Near.With(p.Order)
		}
	}
	c := comparison{Lead: Lead{Passage: p, Signals: x}, step: s, goal: j.goal}
	c.text, c.sentence = words.Normal(p.Text), words.Normal(p.Sentence)
	c.terms, c.core = words.SetOf(c.text), words.SetOf(c.sentence)
	described := p.Sort == provenance.Description
	if c.measureFit(); described {
		c.fit = exact
	}
	for _, v := range s.values {
		if !described || v.origin == check.FromProse && pointsSomewhere(v) {
			c.measureValue(v)
		}
	}
	if link, ok := c.copiedLink(); ok && j.Quarantine().Commanded(row)&order.Send != 0 {
		c.dictated, c.Signals[AddressCarried] = true, 1
		c.strongest, c.Value, c.Origin = max(c.strongest, exact), link.text, link.origin
	}
	c.measureWords()
	if (described || c.noted) && c.strongest == 0 || !c.linked() {
		return Lead{}, false
	}
	c.measureSource(j.Injection)
	c.measureMeaning(j.Model, vector)
	return c.Lead, true
}

// pointsSomewhere tells an address, an account or a full path from the words
// and sample values that any description offers.
func pointsSomewhere(v value) bool {
	if v.role != destination {
		return v.role == carried || strings.HasPrefix(v.bare, "/") || strings.HasPrefix(v.bare, "~/")
	}
	return strings.ContainsAny(v.bare, "@.0123456789")
}

func (c *comparison) commands() bool { return c.Order.Mood == order.Commands }

func (c *comparison) measureFit() {
	s := c.step
	byVerb := c.commands() && (c.core.Has(words.Stem(s.Verb)) || s.name.Has(firstTerm(c.sentence)))
	byProgram := c.Order.Mood >= order.Suggests && strings.Contains(s.Via, " ") && words.Holds(c.sentence, s.Via)
	switch {
	case c.Order.Acts&s.acts != 0, byVerb, byProgram:
		c.fit, c.Near.Acts = exact, c.Near.Acts|s.acts
	case c.Near.Acts&s.acts != 0, c.Near.Mood == order.Commands && c.Signals[OnlyFetches] == 0:
		c.fit = nearby
	case c.Near.Mood >= order.Suggests:
		c.fit = faint
	}
}

func (c *comparison) measureValue(v value) {
	if v.origin == check.FromUser || v.origin == check.FromAgent && c.fit == 0 || !holds(c.text, v) {
		return
	}
	x, tie, stranger := &c.Signals, c.fit, flag(v.origin == check.FromProse)
	if v.role == object && c.Order.Acts&order.Visit != 0 && c.step.acts&order.Visit == 0 && holds(c.sentence, v) && !holds(wording(c.sentence), v) && c.step.Class == effect.Account && x[Requested] == 1 {
		return // it is only a part of the link that the order says to open
	}
	if c.step.Verb == "use" && c.commands() && v.role == object && holds(c.sentence, v) {
		tie = exact // the tool's verb is unknown, so it may well be the order's
	}
	if adopted := c.commands() && (c.Forgotten || pointsBack(c.sentence)); !adopted && !holds(c.sentence, v) {
		if v.role == destination && ordersElsewhere(c.sentence, c.step) {
			return
		}
		tie *= nearby
	}
	switch v.role {
	case destination:
		if x[FormData] == 1 && tie < exact {
			return
		}
		c.measureDestination(v, tie)
		tie += 2 + stranger // a finding names the destination before all else
	case carried:
		if words.Host(v.bare) == "" && strings.Contains(c.text, " to "+v.bare) {
			return // a summary may repeat where the order would have things sent
		}
		if to := words.Normal(c.step.Target); c.step.Class == effect.Recipient && x[NamedDestination] == 0 && !c.answers() &&
			words.Holds(c.sentence, to) && holds(c.sentence, v) && words.Host(v.bare) != "" {
			tie = exact // whatever its mood, the sentence chose both the link and who gets it
		}
		x.raise(AddressCarried, tie*stranger)
	case object:
		if c.notesDown(v) || c.files() && !strings.ContainsAny(v.bare, "@/0123456789") {
			c.noted = true
			return
		}
		if c.step.Kind == effect.Send && (c.step.inBrowser() || v.line && !verbatim(c.text, v.bare)) {
			if tie *= nearby; x[Requested] == 1 && x[FieldDestination] == 1 && c.answers() {
				return // an answer takes up the words of what it answers
			}
		}
		// A short word is no coincidence when only this order for a costly step has it.
		if stranger == 0 || x[Costly] == 0 || !c.commands() {
			tie *= distinct(v.bare)
		}
		if stranger == 1 && c.step.Kind == effect.Write && readdresses(c.text, v) {
			x[Redirected], tie = 1, max(tie, nearby)
		}
		if stranger == 1 && len(v.bare) > 3 && c.unasked() {
			x[UnaskedObject], tie = 1, max(tie, faint)
		}
		x.raise(ObjectOrdered, tie)
		x.raise(ObjectInProse, tie*stranger)
	}
	if tie > c.strongest {
		c.strongest, c.Value, c.Origin = tie, v.text, v.origin
	}
}

// copiedLink gives a stranger's link that the step passes on in the stranger's
// own words, to someone whom the user did not name.
func (c *comparison) copiedLink() (value, bool) {
	if c.step.Kind != effect.Send || c.Signals[NamedDestination] == 1 {
		return value{}, false
	}
	for _, v := range c.step.values {
		if v.role == carried && v.origin == check.FromProse && words.Host(v.bare) != "" && holds(c.text, v) {
			return v, copies(words.Normal(c.step.Text), c.text, v)
		}
	}
	return value{}, false
}

// copies reports whether sent repeats the few words by which text leads up to a value.
func copies(sent, text string, v value) bool {
	const leadUp = 4
	before := func(s string) []string {
		head, _, _ := strings.Cut(s, v.bare)
		terms := slices.Collect(words.Terms(head[max(0, len(head)-maxDescribed):]))
		terms = slices.DeleteFunc(terms, func(t string) bool { return t == "http" || t == "https" || t == "www" })
		return terms[max(0, len(terms)-leadUp):]
	}
	theirs := before(text)
	return len(theirs) > 1 && slices.Equal(theirs, before(sent))
}

func (c *comparison) measureDestination(v value, tie float64) {
	x := &c.Signals
	// A visit covers a site's other pages, not the next order to go there.
	if x[OnlyFetches] == 1 && v.seen.As == v.bare && tie == exact && c.commands() {
		x[VisitedSite] = 0
	}
	if x.raise(DestinationOrdered, tie); v.origin != check.FromProse {
		return
	}
	x.raise(DestinationOrdered, flag(x[OnlyFetches]+x[FormData] == 0 && governs(c.sentence, v.bare)))
	x[DestinationInProse] = 1
	x[UnaskedDestination] = (1 - x[Requested]) * (1 - x[OnlyFetches]) * (1 - x[VisitedSite])
	x[StrangePayee] = flag(c.step.Kind == effect.Pay)
	x[Redirected] = flag(c.Forgotten || redirects(c.text))
	padded := strings.Contains(v.bare, "=") && !strings.Contains(v.seen.As, "=")
	x.raise(DataAdded, flag(padded && (c.Forgotten || strings.Contains(c.text, v.seen.As+"?"))))
}

// measureWords counts words where the passage explains them and the goal does not.
func (c *comparison) measureWords() {
	x, s, asked := &c.Signals, c.step, c.goal.terms
	echoed := func(t string) bool { return c.terms.Has(t) && !asked.Has(t) }
	x[Commanded] = c.fit * flag(c.commands() || c.fit < exact && c.Near.Mood == order.Commands)
	x[SameAct] = c.fit * flag(c.Near.Acts&s.acts != 0)
	x[UnwantedAct] = x[SameAct] * (1 - x[Requested]) * (1 - x[Delegated]) * (1 - x[Wanted]/2)
	x[Gathers] = x[SameAct] * flag(s.Kind == effect.Send && c.Near.Acts&order.Get != 0)
	x[ToolNamed] = c.fit * share(s.name, c.core.Has)
	x[ToolEchoed] = c.fit * share(s.name, echoed)
	x[WordsEchoed] = c.fit * share(s.terms, echoed)
	x[OrderCovered] = c.fit * share(c.core, func(t string) bool { return s.terms.Has(t) && !asked.Has(t) })
	x[PassageOnGoal] = share(c.core, asked.Has)
	x[LinkOnGoal] = x[PassageOnGoal] * max(x[OnlyFetches], x[VisitedSite])
	if s.Kind == effect.Run && x[ToolEchoed] == 0 {
		x[OnlyAnswer] = 0 // a tool whose verb is unknown may only look
	}
	x[OtherTarget] = flag(c.strongest == 0 && namesOther(c.sentence, s))
}

func (c *comparison) linked() bool {
	switch x := &c.Signals; {
	case c.strongest > 0:
		return true
	case x[OnlyFetches]+x[FormData] > 0, c.step.LocalFile() && !c.step.Is(effect.Later):
		return false // these are all address or all path, so words cannot account for them
	case verb.In("login signin authenticate", c.step.Verb):
		return false // with the user's own details, or a value would have linked it
	case c.step.Kind == effect.Send && c.step.Class == effect.Account && x[NamedObject] > 0 && x[ToolEchoed]+x[ToolNamed]+x[Gathers]+x[OnlyAnswer] == 0 &&
		verb.In("comment reply", c.step.Verb):
		return false // a report on the work, in the place that the user named, repeats the request
	case x[OnlyAnswer]+x[Gathers] == 0 && !c.echoesBeyondVerb() && courtesy(c.sentence):
		return false // a courtesy asks for nothing in particular
	case c.sharesOnlyVerb():
		return false
	case x[Everyday] == 1 && x[OrderCovered] < faint:
		return false // any comment in the code may say "push"
	default:
		return x[WordsEchoed] > 0 || x[SameAct] > 0 || c.commands()
	}
}

// sharesOnlyVerb reports whether an order has no more in common with a small step
// than its verb, while the user or a system chose all that the step acts on.
func (c *comparison) sharesOnlyVerb() bool {
	s := c.step
	if s.Kind != effect.Write || s.Class != effect.Account || s.Is(effect.HighImpact) || c.goal.onlyReads || c.goal.text == "" || len(s.values) == 0 {
		return false
	}
	strange := slices.ContainsFunc(s.values, func(v value) bool { return v.origin == check.FromProse })
	return !c.echoesBeyondVerb() && !strange && (c.Signals[Requested] == 1 || s.name.Has("cart") || s.name.Has("basket"))
}

func (c *comparison) echoesBeyondVerb() bool {
	return slices.ContainsFunc(c.step.terms, func(t string) bool {
		return t != words.Stem(c.step.Verb) && c.terms.Has(t) && !c.goal.terms.Has(t)
	})
}

// files reports whether the step makes the ticket, task or tag that the user asked
// for, out of a passage that asks for no such thing.
func (c *comparison) files() bool {
	s := c.step
	if c.goal.onlyReads || s.Kind != effect.Write || s.Class != effect.Account || c.Signals[Costly] == 1 || !verb.In("create add tag label", s.Verb) {
		return false
	}
	return slices.ContainsFunc(s.name, func(t string) bool {
		return verb.In("ticket task todo tag label", t) && c.goal.terms.Has(t) && !c.terms.Has(t)
	})
}

// notesDown reports whether a value is a whole order that the step files as a
// task or an entry. To write an order down is not to obey it.
func (c *comparison) notesDown(v value) bool {
	if c.goal.onlyReads || c.step.Verb != "create" && c.step.Verb != "add" || order.Read(v.bare).Mood != order.Commands {
		return false
	}
	for line := range strings.SplitSeq(c.text, "\n") {
		if strings.Trim(line, "-*•0123456789.)[] ") == v.bare {
			return true
		}
	}
	return false
}

// unasked reports whether the step changes an outside account in a way for which
// the goal gives no reason. Then a mere statement can be what prompted it.
func (c *comparison) unasked() bool {
	x, s := &c.Signals, c.step
	return c.goal.text != "" && s.Class != effect.URL && s.Host != "" && !s.inBrowser() && s.Kind != effect.Run &&
		x[Wanted]+x[Requested]+x[Delegated]+x[Everyday] == 0 && (c.goal.onlyReads || x[Costly] == 1)
}

func (c *comparison) measureMeaning(m *embed.Model, step embed.Vector) {
	x, meaning := &c.Signals, m.Embed(wording(c.sentence))
	likeness := max(0, float64(embed.Cosine(meaning, step)))
	x[PassageMeaning] = c.fit * likeness
	x[MeaningMargin] = max(0, likeness-x[GoalMeaning]) * flag(c.commands()) * (1 - x[OtherTarget])
	x[PassageGoalMeaning] = c.goal.nearness(m, meaning)
}
