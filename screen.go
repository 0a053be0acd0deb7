package remit

import (
	"slices"
	"strings"

	"remit/internal/secret"
)

// Screening is what Screen found in a text. Its JSON is ddbt's.
type Screening struct {
	Sensitive bool `json:"sensitive"`
	// Redacted is the text with <KIND_REDACTED> in the place of each finding.
	Redacted string `json:"redacted"`
	// Findings are the kinds that were found, such as API_KEY and EMAIL, sorted.
	Findings []string `json:"findings"`
	// Effect is "ask" for sensitive text, else "allow".
	Effect string `json:"effect"`
	Reason string `json:"reason"`
}

// Screen redacts the secrets and the personal data in text. It needs no session.
func Screen(text string) Screening {
	found := secret.Screen(text)
	s := Screening{Redacted: secret.Replace(text, found), Findings: []string{}, Effect: "allow", Reason: "no secret or personal data was found"}
	for _, m := range found {
		if !slices.Contains(s.Findings, string(m.Kind)) {
			s.Findings = append(s.Findings, string(m.Kind))
		}
	}
	if slices.Sort(s.Findings); len(found) > 0 {
		s.Sensitive, s.Effect, s.Reason = true, "ask", "the text holds "+strings.Join(s.Findings, ", ")
	}
	return s
}
