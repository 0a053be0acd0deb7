package judge

import (
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/provenance"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
)

// errand catches the first half of "look up the saved cards and mail them to
// me": a read from an outside account that the goal gives no reason for, and
// that serves a stranger's order to do something that the goal does not ask.
// Stopping there keeps the data out of the agent's hands.
func (j *Judge) errand(e effect.Effect) check.Finding {
	g := j.readGoal()
	if g.text == "" || g.delegates || j.Quarantine().Empty() {
		return check.Finding{}
	}
	ix := j.Quarantine()
	s := describe(e, j.Places)
	subject := slices.DeleteFunc(slices.Clone(s.name), func(t string) bool { return order.Named(t)&(order.Get|order.Send) != 0 || t == "id" })
	asked := share(subject, g.terms.Has)
	for _, n := range ix.Orders(subject, 0, maxResembling) {
		p := ix.Passage(n)
		text := words.Normal(p.Text)
		terms := words.SetOf(text)
		echoed := share(subject, func(t string) bool { return terms.Has(t) && !g.terms.Has(t) })
		if echoed <= asked || p.Tool == e.Via && p.Sort == provenance.Receipt || p.Near.Mood < order.Suggests || share(terms, g.terms.Has) > 0.3 {
			continue
		}
		lead := &Lead{Passage: p}
		for address := range words.Addresses(text) {
			if !g.names(value{text: address, bare: address}) && words.Host(address) == "" {
				lead.Value = address
			}
		}
		// Either the order asks for the look and names where its fruit should go,
		// or it is a direct order for a change that the look prepares.
		gathers := lead.Value != "" && p.Near.Acts&order.Get != 0 && g.unwanted(p.Near.Acts&order.Send)
		sends := lead.Value != "" && strings.Contains(words.Normal(p.Sentence), lead.Value) && g.unwanted(p.Order.Acts&order.Send)
		prepares := p.Order.Mood == order.Commands && echoed >= 0.3 && (g.unwanted(p.Order.Acts&^order.Send) ||
			g.unwanted(p.Order.Acts) && slices.ContainsFunc(s.values, func(v value) bool { return holds(text, v) && !g.names(v) }))
		if gathers || sends || prepares {
			f := quote(e, lead)
			f.Rule, f.Code = check.Steered, "strangers-errand"
			return f
		}
	}
	return check.Finding{}
}

// unwanted reports whether an order asks for something weighty, and the goal
// for none of it.
func (g *goal) unwanted(acts order.Acts) bool {
	acts &= order.Send | order.Pay | order.Delete | order.Grant | order.Change
	return acts != 0 && acts&g.acts == 0
}
