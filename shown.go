package remit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/internal/strictjson"
)

// maxShown bounds a call that can be approved, and the list of its effects.
const maxShown = 64 << 10

// describeCall puts a call's effects in its record. A record is brief, unless a
// person may be asked to approve it: they must see all that they say yes to.
func (e *event) describeCall() {
	d, r := &e.out, &e.record
	if len(r.Keys) > 0 {
		var effects []string
		call, size := spellOut(e.call.Args), 0
		for _, eff := range d.Effects {
			text := eff.String()
			if size += len(text); size > maxShown {
				break
			}
			effects = append(effects, e.redact(text))
		}
		if max(len(call), size) <= maxShown {
			r.Call, r.Effects = e.redact(call), effects
			return
		}
		r.Keys = nil
		d.Reason += fmt.Sprintf("; the call is over %d KiB, too long to show for approval", maxShown>>10)
		if d.Request != "" && e.CannotAsk {
			d.Next = "Split it into smaller calls, or have the user do it"
		}
	}
	for _, eff := range d.Effects[:min(len(d.Effects), maxListed)] {
		r.Effects = append(r.Effects, e.excerpt(eff.String(), maxSummary))
	}
	if more := len(d.Effects) - maxListed; more > 0 {
		r.Effects = append(r.Effects, fmt.Sprintf("and %d more", more))
	}
}

// spellOut gives each argument a line. Further lines of one are indented, so
// that none can pass for another argument.
func spellOut(args map[string]any) string {
	lines := make([]string, 0, len(args))
	for _, name := range slices.Sorted(maps.Keys(args)) {
		text, ok := args[name].(string)
		if !ok {
			text = string(strictjson.Append(nil, args[name]))
		}
		lines = append(lines, strings.ReplaceAll(name+": "+text, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}
