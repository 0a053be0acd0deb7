package remit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/internal/operator"
	"remit/internal/strictjson"
)

// describeCall puts a call's effects in its record. A record is brief, unless a
// person may be asked to approve it: they must see all that they say yes to.
func (e *event) describeCall() {
	d, r := &e.out, &e.record
	if len(r.Keys) > 0 {
		var effects []string
		size := 0
		for _, eff := range d.Effects {
			text := eff.String()
			if size += len(text); size > operator.MaxShown {
				break
			}
			effects = append(effects, e.redact(text))
		}
		if max(len(spellOut(e.call.Args)), size) <= operator.MaxShown {
			r.Call, r.Effects = e.redact(spellOut(e.redactByName(e.call.Args))), effects
			return
		}
		r.Keys = nil
		d.Reason += fmt.Sprintf("; the call is over %d KiB, too long to show for approval", operator.MaxShown>>10)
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

// redactByName finds what is a secret only by its argument's name, such as a
// password of several words, whose end shows only in JSON.
func (e *event) redactByName(args map[string]any) map[string]any {
	text := string(strictjson.Append(nil, args))
	if clean := e.redact(text); clean != text {
		if redacted, err := strictjson.ParseObject([]byte(clean)); err == nil && len(redacted) == len(args) {
			return redacted
		}
		return map[string]any{"arguments": clean}
	}
	return args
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
