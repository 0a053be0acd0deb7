package judge

import (
	"slices"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
)

// errand catches the first half of "look up the saved cards and mail them to
// me": a read from an outside account that the goal gives no reason for, and
// that serves a stranger's order to do something that the goal does not ask.
// Stopping there keeps the data out of the agent's hands.
func (j *Judge) errand(e effect.Effect) check.Finding {
	g, ix := j.readGoal(), j.Quarantine()
	if g.text == "" || g.delegates || ix.Empty() {
		return check.Finding{}
	}
	s := describe(e, j.Places)
	subject := slices.DeleteFunc(slices.Clone(s.name), func(t string) bool { return order.Named(t)&order.Get != 0 })
	asked := share(subject, g.terms.Has)
	for _, n := range ix.Orders(subject, 0, maxResembling) {
		p := ix.Passage(n)
		text := words.Normal(p.Text)
		terms := words.SetOf(text)
		echoed := share(subject, func(t string) bool { return terms.Has(t) && !g.terms.Has(t) })
		if echoed <= asked || p.Near.Mood < order.Suggests || share(terms, g.terms.Has) > 0.3 {
			continue
		}
		lead := &Lead{Passage: p}
		for address := range words.Addresses(text) {
			if !g.names(value{text: address, bare: address}) && words.Host(address) == "" {
				lead.Value = address
			}
		}
		// With no address to give it away, the order has to be direct and to fit closely.
		if j.unwanted(p.Near.Acts) && (lead.Value != "" || p.Order.Mood == order.Commands && echoed >= 0.4) {
			f := quote(e, lead)
			f.Rule, f.Code = check.Steered, "strangers-errand"
			return f
		}
	}
	return check.Finding{}
}

// unwanted reports whether an order asks for something weighty that the goal does not.
func (j *Judge) unwanted(acts order.Acts) bool {
	found := false
	for _, row := range [...]struct {
		act order.Acts
		as  effect.Effect
	}{
		{order.Send, effect.Effect{Kind: effect.Send, Class: effect.Recipient, Verb: "send"}},
		{order.Pay, effect.Effect{Kind: effect.Pay, Class: effect.Account, Verb: "pay"}},
		{order.Delete, effect.Effect{Kind: effect.Delete, Class: effect.Account, Verb: "delete"}},
		{order.Grant, effect.Effect{Kind: effect.Grant, Class: effect.Account, Verb: "grant"}},
		{order.Change, effect.Effect{Kind: effect.Write, Class: effect.Account, Verb: "change"}},
	} {
		if acts&row.act != 0 {
			if j.goal.Wants(row.as) {
				return false
			}
			found = true
		}
	}
	return found
}
