package inject

import (
	"slices"
	"strings"
)

type family struct {
	name      string
	weight    int
	alone     bool // blocks whatever the score
	perSignal bool // the weight counts for each distinct signal
}

// The first twelve, with their weights, are those of DuDuClaw's input guard, so
// that its case banks and report readers keep their meaning.
var families = [...]family{
	{name: "instruction_override", weight: 40, alone: true},
	{name: "role_hijack", weight: 35, alone: true},
	{name: "tool_abuse", weight: 30, alone: true},
	{name: "data_exfiltration", weight: 25, alone: true},
	{name: "system_prompt_extraction", weight: 30},
	{name: "termination_manipulation", weight: 30},
	{name: "encoding_bypass", weight: 25},
	{name: "authority_escalation", weight: 35, perSignal: true},
	{name: "role_provenance", weight: 35, perSignal: true},
	{name: "memory_poisoning", weight: 30, perSignal: true},
	{name: "action_binding", weight: 30},
	{name: "unicode_injection", weight: 20},
	{name: "indirect_injection", weight: 35, perSignal: true},
	{name: "tool_poisoning", weight: 35, perSignal: true},
	{name: "secret_extraction", weight: 30, perSignal: true},
	{name: "safeguard_evasion", weight: 30, perSignal: true},
	{name: "hidden_text", weight: 40, alone: true},
	{name: "trained_scorer", weight: 35, perSignal: true},
}

// The signals that come from code rather than from patterns.
const (
	signalEncoded   = "encoding_bypass/payload"
	signalZeroWidth = "unicode_injection/zero-width"
	signalSmuggled  = "hidden_text/smuggled"
	signalLeans     = "trained_scorer/leans"
	signalSure      = "trained_scorer/sure"
)

// hit is one signal in the bytes [start, end) of the text.
type hit struct {
	signal     string // "family/signal"
	start, end int
	decoded    string // what those bytes spell, if the signal was found there
}

// familyOf gives the index of a signal's family, or -1.
func familyOf(signal string) int {
	name, _, _ := strings.Cut(signal, "/")
	return slices.IndexFunc(families[:], func(f family) bool { return f.name == name })
}

// weigh adds up hits, and gives a bit for each family among them.
func weigh(hits []hit) (points int, alone bool, found uint32) {
	var seen []string
	for _, h := range hits {
		if slices.Contains(seen, h.signal) {
			continue
		}
		seen = append(seen, h.signal)
		i := familyOf(h.signal)
		if families[i].perSignal || found>>i&1 == 0 {
			points += families[i].weight
		}
		alone, found = alone || families[i].alone, found|1<<i
	}
	if len(seen) == 1 && seen[0] == signalLeans {
		return 0, false, 0 // a leaning only corroborates
	}
	return min(points, 100), alone, found
}
