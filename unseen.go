package remit

import (
	"remit/internal/check"
	"remit/internal/effect"
)

// unseenCall asks about a program that would wait for commands, where the host
// lets the agent type them with no event; see Call.OpenStdin.
func (e *event) unseenCall() {
	for i, eff := range e.effects {
		if eff.Is(effect.Interactive) {
			e.find(check.Finding{
				Rule: check.Confirm, Effect: i, Layer: "host", Code: "unseen-input",
				Reason: "it would leave " + eff.Target + " waiting for commands, which this host passes on without showing them to Remit",
				Next:   "Put the commands in the call itself, as an argument or a here-document",
			})
		}
	}
}
