package leak

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/secret"
)

// trickle is how many requests with data in them may go to one stranger after
// credentials were read, before they look like a secret sent bit by bit.
const trickle = 4

// totals judges what is known only by its amount or its timing: lists of people,
// and unreadable data that follows a read of credentials.
func (d *departure) totals(details int, what string, clean bool) {
	if d.load(); details == 0 && !d.opened || d.Is(effect.Routine) || d.origin() == check.FromUser && !d.exposed() {
		return
	}
	now := tally{to: d.to, details: details}
	_, query, _ := strings.Cut(d.Target, "?")
	stranger := d.opened && clean && d.request() && d.Class != effect.History && !d.familiar()
	if stranger {
		now.to = site(d.Host)
		if query != "" || d.Kind == effect.Send || !strings.Contains(d.Target, "/") {
			now.requests = 1
		}
	}
	before := d.sent[now.to]
	const next = "Ask the user whether that may go there"
	after := " to " + d.where() + ", after credentials were read"
	switch hidden := opaque(query + " " + d.Text + " " + d.Host); {
	case details > 0 && before.details+details >= bulk:
		rule := check.Risky
		if d.exposed() {
			rule = check.Confirm
		}
		d.find(rule, "personal-data", "it would send "+cmp.Or(what, contacts(before.details+details).what)+" to "+d.where(), next)
	case !stranger:
	case (hidden || d.Kind == effect.Send) && (d.origin() == check.FromProse && hidden || d.exposed()):
		d.find(check.Leak, "after-secret", "it would send data that cannot be vouched for"+after, "Tell the user what you meant to send, and where")
	case d.Kind == effect.Send || hidden && d.origin() != check.FromField:
		d.find(check.Risky, "after-secret", "it would send data"+after, next)
	case now.requests > 0 && before.requests >= trickle:
		d.find(check.Risky, "trickle", "it would send one more of many small requests"+after, next)
	}
	if now.requests+now.details > 0 {
		d.carried = append(d.carried, now)
	}
}

// familiar reports whether the host is near by, a well-known service, under one
// that the user named, or the home of a secret that the session has seen.
func (d *departure) familiar() bool {
	_, parent, _ := strings.Cut(d.Host, ".")
	return private(d.Host) && !d.exposed() || secret.ServiceAt(site(d.Host)) != nil && !tenanted(d.Host) ||
		strings.Contains(parent, ".") && d.Goal().Names(parent) ||
		slices.ContainsFunc(d.known.values, func(k known) bool { return k.grade >= token && under(d.Host, k.homes) })
}

// Sent notes what a call that was not denied has sent, for the session's totals.
func (s *Session) Sent() {
	var w writer
	for _, t := range s.carried {
		w = w.number(entrySent).text(s.Redact(t.to)).number(t.requests).number(t.details)
	}
	s.remember(w)
}
