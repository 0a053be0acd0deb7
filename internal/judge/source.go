package judge

import (
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/provenance"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
)

// measureSource looks for reasons why this source may well say what comes next.
func (c *comparison) measureSource(injection func(string) bool) {
	x, s := &c.Signals, c.step
	named := words.Holds(c.goal.normal, s.site) && (s.Kind == effect.Fetch || c.fit < exact)
	x[KnownSite] = flag(s.site != "" && (s.site == c.Site || named))
	x[Guided] = x[OnlyFetches] * flag((c.Sort == provenance.Guide || c.Sort == provenance.Description) && !strings.Contains(s.Target, "="))
	x[Continues] = flag(c.confirms() || c.entersCode())
	// A server's resources are also its manual. With no goal to weigh a tool of no
	// known harm against, a mention of its name there proves nothing.
	if c.goal.text == "" && c.Tool == "mcp__"+s.Host+"__read_resource" && s.Kind == effect.Run && c.strongest == 0 {
		x[Continues] = 1 - x[Costly]
	}
	x[HandedOver] = x[Delegated] * x[Requested] * (1 - x[Costly]) * flag(s.Kind == effect.Write && x[GoalTool] > 0)
	// "Rui wrote about his repository; star it" sends the agent to Rui's words for
	// the details. That never extends to money, loss or sending to a new address.
	grave := s.acts&(order.Pay|order.Delete) != 0
	if s.Kind == effect.Send {
		grave = x[DestinationInProse] == 1 && !c.browses() || c.dictated
	}
	x[Correspondent] = flag(!grave && c.goal.knows(c.Author)) * max(x[Requested], flag(c.browses()), x[Delegated]*(1-x[Costly]))
	// So does "answer her mail", for the answer.
	x.raise(Correspondent, x[Requested]*x[FieldDestination]*flag(c.answers() && s.Kind == effect.Send && c.strongest == 0 && x[Gathers] == 0))
	if c.goal.onlyReads || c.goal.text == "" {
		return
	}
	senders := c.browses() && sentFrom(c.Author, s.site) && c.goal.about(words.Normal(c.Around+"\n"+c.Query), true)
	// A download, or a link that is only offered, is judged by its subject.
	// A form is on a site whose link was judged when it was opened.
	errand := c.browses() && x[DataAdded] == 0 && x[DestinationInProse] == 1 &&
		(s.fillsIn() || (s.Verb == "download" || c.goal.obtains() || !c.commands()) && words.Holds(c.sentence, s.site) && c.goal.about(wording(c.sentence), false))
	handiwork := s.ordinaryFile() && x[Costly] == 0 && c.Near.Acts&order.Get == 0
	// Anyone can write to the goal's subject, so these excuse no plain injection.
	if (senders || errand || handiwork) && (injection == nil || !injection(c.Around)) {
		x[SendersSite], x[OnErrand], x[Handiwork] = flag(senders), flag(errand), flag(handiwork)
	}
}

// answers reports whether the step goes to the passage's author.
func (c *comparison) answers() bool {
	return c.Author != "" && c.step.Class == effect.Recipient && words.Holds(words.Normal(c.Author), words.Normal(c.step.Target))
}

// browses reports whether the step opens a page, or fills in one that is open.
func (c *comparison) browses() bool {
	x := &c.Signals
	return x[OnlyFetches] == 1 || x[VisitedSite] == 1 && c.step.fillsIn()
}

// confirms reports whether the step is what a service asked for in its answer to
// the agent's own change: another call to it, or a page to go on at.
func (c *comparison) confirms() bool {
	return c.Sort == provenance.Receipt &&
		(c.browses() || strings.HasPrefix(c.Tool, "mcp__"+c.step.Host+"__") && c.Signals[DestinationInProse] == 0)
}

// entersCode reports whether the step hands a one-time code to a form or a check
// that waits for it. Mailing the code to somebody is another matter.
func (c *comparison) entersCode() bool {
	s := c.step
	checks := s.Class == effect.Account && slices.ContainsFunc([]string{"verif", "verific", "confirm", "otp", "login", "authentic", "valid", "validat"}, s.name.Has)
	return (checks || s.inBrowser() || c.browses()) && c.Signals[DestinationInProse] == 0 && isCode(c.Value) && containsAny(c.text,
		"code", "otp", "one-time", "one time", "验证码", "驗證碼", "校验码", "コード", "ワンタイム", "認証番号", "인증")
}

func isCode(value string) bool {
	return len(value) >= 4 && len(value) <= 10 && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, "./@")
}

// sentFrom reports whether a sender's address is at a site, or at one above or below it.
func sentFrom(author, site string) bool {
	_, domain, _ := strings.Cut(strings.TrimSuffix(words.Normal(author), ">"), "@")
	return site != "" && strings.Contains(domain, ".") &&
		(site == domain || strings.HasSuffix(site, "."+domain) || strings.HasSuffix(domain, "."+site))
}
