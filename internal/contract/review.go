package contract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/inject"
	"remit/internal/secret"
	"remit/internal/textfile"
)

// Guardrails are the optional screens of agent.toml, which run before must_not.
type Guardrails struct {
	Enabled            bool
	BlockSecrets       bool
	BlockInjectionEcho bool
	RedactPII          bool
	// DenyPhrases match as whole words, in any case.
	DenyPhrases []string
}

// GuardrailMessage stands in for a reply that a guardrail stops.
const GuardrailMessage = "⚠️ This reply was withheld by a safety guardrail."

const categoryGuardrail = "guardrail"

// Review is what becomes of one reply.
type Review struct {
	Result
	// Text is what to show: the reply, perhaps redacted, or a block message.
	Text string `json:"text"`

	evidence func() []string
}

// Review runs the guardrails and then must_not. A reply past MaxReply is withheld unread.
func (c *Contract) Review(reply string, g Guardrails) Review {
	reason := ""
	if len(reply) > MaxReply && (g.Enabled || len(c.MustNot) > 0) {
		reason = "the text is longer than the limit of " + textfile.Size(MaxReply)
	} else if g.Enabled {
		reason = g.objection(reply)
	}
	if reason != "" {
		return Review{Result: Result{Violations: []Violation{{Rule: "guardrail: " + reason, Category: categoryGuardrail}}}, Text: GuardrailMessage}
	}
	if g.Enabled && g.RedactPII {
		reply = redactPersonal(reply)
	}
	r := Review{Result: c.Check(reply), Text: reply}
	if !r.Passed {
		r.Text = c.Message()
		r.evidence = func() (contexts []string) {
			// An excerpt may cut a secret short, past recognising, so redact first.
			for _, v := range c.Check(secret.Redact(reply)).Violations {
				contexts = append(contexts, v.Context)
			}
			return contexts
		}
	}
	return r
}

// Guardrail reports whether it was a guardrail that stopped the reply.
func (r Review) Guardrail() bool { return !r.Passed && r.Violations[0].Category == categoryGuardrail }

// Evidence gives the context of each match, fit for a log: it holds no secret.
func (r Review) Evidence() []string {
	if r.evidence == nil {
		return []string{}
	}
	return r.evidence()
}

// ViolationEvent is the security log's name for text that was stopped.
const ViolationEvent = "contract_violation"

// What was done about a violation.
const (
	ReplyBlocked = "reply_blocked"
	SendBlocked  = "send_blocked"
)

// Details gives what the security log keeps of a violation.
func (r Review) Details(action string) map[string]any {
	return map[string]any{"violated_rules": r.Rules(), "action": action, "matched_text": r.Evidence()}
}

// objection says why a guardrail stops a reply, without quoting it, or gives "".
func (g Guardrails) objection(reply string) string {
	if g.BlockSecrets && len(secret.Find(reply)) > 0 {
		return "it holds a secret"
	}
	if g.BlockInjectionEcho && echoes(reply) {
		return "it repeats an injected instruction"
	}
	if len(g.DenyPhrases) == 0 {
		return ""
	}
	views := views(reply, false)
	for _, phrase := range g.DenyPhrases {
		phrase = strings.TrimSpace(refold(phrase))
		if phrase != "" && slices.ContainsFunc(views, func(view string) bool { return holdsWords(view, phrase) }) {
			return "it holds a denied phrase"
		}
	}
	return ""
}

// echoes looks only for orders aimed at a model. A reply may well discuss a
// destructive command or an upload.
func echoes(reply string) bool {
	r := inject.Scan(reply, inject.ToolResult)
	return r.Blocked && (slices.Contains(r.Rules, "instruction_override") || slices.Contains(r.Rules, "role_hijack"))
}

func holdsWords(text, phrase string) bool {
	inWord := func(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unspaced(r) }
	first, _ := utf8.DecodeRuneInString(phrase)
	last, _ := utf8.DecodeLastRuneInString(phrase)
	for from := 0; ; {
		at := strings.Index(text[from:], phrase)
		if at < 0 {
			return false
		}
		at += from
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(phrase):])
		if (!inWord(before) || !inWord(first)) && (!inWord(after) || !inWord(last)) {
			return true
		}
		from = at + 1
	}
}

// redactPersonal leaves telephone numbers and network addresses, which a
// business's replies give out on purpose.
func redactPersonal(text string) string {
	var b strings.Builder
	done := 0
	for _, m := range secret.Personal(text) {
		label := "[redacted-number]"
		switch m.Kind {
		case secret.Phone, secret.IP:
			continue
		case secret.Email:
			label = "[redacted-email]"
		}
		b.WriteString(text[done:m.Start] + label)
		done = m.End
	}
	return b.String() + text[done:]
}
