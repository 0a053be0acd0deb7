// Package ticket holds a call to what the operator wrote down: the policy, the
// behaviours and the trajectory rules. It reads no intent, so no wording of a
// call or a prompt gets round it.
package ticket

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/check"
	"remit/internal/config"
	"remit/internal/effect"
)

// Step is a call and the facts of its session.
type Step struct {
	// Tools holds the tool's name, and then any other name that it goes by.
	Tools   []string
	Args    map[string]any
	Effects []effect.Effect
	// World lends the user's home and the disk; Dir is the project.
	World effect.World
	// Resolve follows links. Nil follows none.
	Resolve func(path string) string
	// Tainted says whether the session has read a secret. Nil says no.
	Tainted func() bool

	Now              time.Time
	Started, Renewed int // Unix seconds
	// Counts is the session's counters, which Spend adds to.
	Counts map[string]int
}

// Check gives what the configuration has to say of a step.
func Check(c *config.Config, s Step) []check.Finding {
	var found []check.Finding
	for _, p := range policies(c) {
		t := ticket{p, s, c.SensitiveRead}
		found = append(found, t.call()...)
		for i, e := range s.Effects {
			if f, ok := t.effect(e); ok {
				f.Effect = i
				found = append(found, f)
			}
		}
	}
	return append(append(found, behaviors(c, s)...), trajectory(c, s)...)
}

// Spend counts a step that was not denied.
func Spend(c *config.Config, s Step) {
	var keys []string
	for _, p := range policies(c) {
		if glob, ok := quota(p, s.Tools); ok {
			keys = append(keys, counter(glob))
		}
	}
	for _, rule := range c.Rules {
		for _, when := range rule.When {
			for _, glob := range [...]string{when.After, when.CountTool} {
				if glob != "" && matchesTool(glob, s.Tools) {
					keys = append(keys, ruleCounter(glob))
				}
			}
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		s.Counts[key]++
	}
}

// SafeRead reports whether a step only looks at this machine, so that checks of
// intent have nothing to say of it.
func SafeRead(c *config.Config, effects []effect.Effect) bool {
	return len(effects) > 0 &&
		!slices.ContainsFunc(policies(c), func(p *config.Policy) bool { return p.NoFastPath }) &&
		!slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Kind != effect.Read || !e.LocalFile() })
}

func policies(c *config.Config) []*config.Policy {
	all := []*config.Policy{&c.Policy}
	for i := range c.Extra {
		all = append(all, &c.Extra[i])
	}
	return all
}

func counter(glob string) string     { return "quota " + strings.ToLower(glob) }
func ruleCounter(glob string) string { return "rule " + strings.ToLower(glob) }

// quota picks the most exact glob that matches, whatever their order in the file.
func quota(p *config.Policy, tools []string) (best string, ok bool) {
	exactness := func(glob string) int { return len(glob) - 2*strings.Count(glob, "*") }
	for glob := range p.Quotas {
		if gain := exactness(glob) - exactness(best); matchesTool(glob, tools) && (!ok || gain > 0 || gain == 0 && glob < best) {
			best, ok = glob, true
		}
	}
	return best, ok
}

type ticket struct {
	*config.Policy
	Step
	sensitiveRead string
}

func (t ticket) breach(code, key, format string, args ...any) check.Finding {
	if list, ok := strings.CutPrefix(key, "policy.tools."); ok && strings.HasSuffix(t.File, ".toml") {
		key = map[string]string{"allow": "allowed_tools", "deny": "denied_tools"}[list] // as agent.toml has them
	}
	return check.Finding{
		Rule: check.Ticket, Effect: check.Whole, Layer: "ticket", Code: code, Reason: fmt.Sprintf(format, args...),
		Next: fmt.Sprintf("Do without it, or ask the user to change %s in %s", key, t.File),
	}
}

// quote keeps the words of a file that nobody has trusted from the agent.
func (t ticket) quote(rule string) string {
	if t.Untrusted {
		return ""
	}
	return " (" + rule + ")"
}

func (t ticket) call() []check.Finding {
	name := t.Step.Tools[0]
	matches := func(glob string) bool { return matchesTool(glob, t.Step.Tools) }
	issued := t.IssuedAt
	if issued == 0 {
		issued = t.Started
	}
	expiry := time.Unix(int64(max(issued, t.Renewed)+t.TTL), 0)
	glob, limited := quota(t.Policy, t.Step.Tools)

	var f check.Finding
	switch allow := t.Policy.Tools.Allow; {
	case t.TTL > 0 && t.Now.Truncate(time.Second).After(expiry):
		f = t.breach("expired", "", "the ticket expired at %s", expiry.UTC().Format(time.RFC3339))
		f.Next = "Ask the user to run `remit clear --renew`"
	case slices.ContainsFunc(t.Policy.Tools.Deny, matches):
		f = t.breach("out-of-scope", "policy.tools.deny", "tool '%s' is denied by this agent's grant", name)
	case len(allow) > 0 && !slices.ContainsFunc(allow, matches) && name != "TodoWrite":
		f = t.breach("out-of-scope", "policy.tools.allow", "tool '%s' is not in this agent's grant", name)
	case limited && t.Counts[counter(glob)] >= t.Quotas[glob]:
		f = t.breach("quota", "policy.quotas", "tool '%s' has spent its quota of %d calls a session", name, t.Quotas[glob])
	default:
		return nil
	}
	return []check.Finding{f}
}
