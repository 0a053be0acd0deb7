package cli

import (
	"fmt"
	"strings"

	"remit/internal/term"
)

// moment is one line of a timeline, from a replay or a journal.
type moment struct {
	Kind    string `json:"kind"`
	Tool    string `json:"tool,omitempty"`
	Summary string `json:"summary,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	Risk    string `json:"risk,omitempty"`
	Layer   string `json:"layer,omitempty"`
	Code    string `json:"code,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

func riskColour(risk string) term.Colour {
	return map[string]term.Colour{"": term.Dim, "none": term.Green, "low": term.Lime, "med": term.Amber, "high": term.Red}[risk]
}

// write spells the verdict out, so that colour is never the only sign of it.
func (m moment) write(b *strings.Builder, paint term.Paint, lead string) {
	label, colour := m.Kind, term.Dim
	switch {
	case m.Kind == "call" && m.Verdict == "pass":
		label, colour = "pass", riskColour(m.Risk)
	case m.Verdict != "" && m.Verdict != "pass":
		label, colour = strings.ToUpper(m.Verdict), riskColour(m.Risk)
	case m.Kind == "result" && m.Reason != "":
		label, colour = "WARN", term.Amber
	}
	what := strings.TrimSpace(m.Tool + " " + term.Clip(m.Summary, 110))
	fmt.Fprintf(b, "%s%s %s\n", lead, paint.In(colour, fmt.Sprintf("%-7s", label)), term.Safe(what))
	if m.Reason == "" || m.Kind == "call" && m.Verdict == "pass" && m.Code != "approved" {
		return
	}
	why := m.Reason
	if m.Layer != "" {
		why = fmt.Sprintf("%s [%s]: %s", m.Layer, m.Code, why)
	}
	fmt.Fprintf(b, "%*s %s\n", len(lead)+7, "", paint.In(colour, "└ "+term.Safe(why)))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
