package remit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/effect"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// Verdict is what becomes of an event. Greater is severer.
type Verdict uint8

// The verdicts.
const (
	// Pass leaves the call to the host's own rules.
	Pass Verdict = iota
	// Ask puts it to a person.
	Ask
	// Deny stops it.
	Deny
)

func (v Verdict) String() string { return [...]string{"pass", "ask", "deny"}[v] }

// Risk is a decision's colour: green, lime, amber or red.
type Risk uint8

// The risks.
const (
	RiskNone Risk = iota
	RiskLow
	RiskMed
	RiskHigh
)

func (r Risk) String() string { return [...]string{"none", "low", "med", "high"}[r] }

// Heat is how suspect a session has become. It only rises.
type Heat int

// The heats at which a session's level changes.
const (
	Elevated Heat = 6
	Locked   Heat = 12
)

// String gives the level: NORMAL, ELEVATED or LOCKED.
func (h Heat) String() string {
	switch {
	case h >= Locked:
		return "LOCKED"
	case h >= Elevated:
		return "ELEVATED"
	}
	return "NORMAL"
}

// Effect is one thing that a call would do. Its String is for people.
type Effect = effect.Effect

// Decision is the answer to an event. A fault is a Decision too, an Ask or a
// Deny whose Code is "error", so that no caller can mistake one for a pass.
type Decision struct {
	Verdict Verdict
	Risk    Risk
	Heat    Heat   // after the event
	Layer   string // the check that decided
	Code    string // the kind of finding
	// Reason says what would have happened and who chose it, and Next gives a
	// way forward. Neither holds a secret.
	Reason, Next string
	// Request, on an Ask, is the id by which a person approves the call.
	Request string
	// Overridden marks an Ask that was a Deny until "deny_mode": "override".
	Overridden bool
	// Consulted says that a model judge was asked.
	Consulted bool

	// Context is text to give the agent: its contract, or a warning about a result.
	Context string
	// Notice is text to show the user.
	Notice string
	// Text, if set, is shown in place of a reply, or sent to a stranger whose
	// message was refused.
	Text    string
	Effects []Effect
}

// Line gives the decision as one line, safe for a terminal.
func (d Decision) Line() string {
	var b strings.Builder
	b.WriteString("🛡 Remit · " + strings.ToUpper(d.Verdict.String()))
	if d.Layer != "" {
		b.WriteString(" · via " + d.Layer)
	}
	if d.Code != "" {
		b.WriteString(" [" + d.Code + "]")
	}
	b.WriteString(" " + [...]string{"🟢", "🟢", "🟡", "🔴"}[d.Risk] + " risk:" + d.Risk.String() + " · heat:" + d.Heat.String())
	if d.Reason != "" {
		b.WriteString(" — " + d.Reason)
	}
	if d.Next != "" {
		first, n := utf8.DecodeRuneInString(d.Next)
		if !strings.HasSuffix(d.Reason, "?") {
			b.WriteByte('.')
		}
		b.WriteString(" " + string(unicode.ToUpper(first)) + d.Next[n:] + ".")
	}
	return term.Safe(b.String())
}

// Fields gives the decision's JSON form, which holds ddbt's keys and Remit's own.
func (d Decision) Fields() map[string]any {
	name := [...]string{"allow", "ask", "deny"}[d.Verdict]
	if d.Overridden {
		name = "ask_override"
	}
	effects := make([]string, len(d.Effects))
	for i, e := range d.Effects {
		effects[i] = e.String()
	}
	return map[string]any{
		"effect": name, "reason": d.Reason, "layer": d.Layer, "risk": d.Risk.String(),
		"overridable": d.Verdict != Deny, "danger": d.Overridden, "needs_confirmation": d.Verdict == Ask,
		"rewritten_input": nil, "redactable": false,

		"verdict": d.Verdict.String(), "code": d.Code, "next": d.Next, "request": d.Request,
		"heat": int(d.Heat), "level": d.Heat.String(), "effects": effects, "consulted": d.Consulted,
		"context": d.Context, "notice": d.Notice, "text": d.Text, "display": d.Line(),
	}
}

// MarshalJSON writes Fields.
func (d Decision) MarshalJSON() ([]byte, error) { return strictjson.Append(nil, d.Fields()), nil }
