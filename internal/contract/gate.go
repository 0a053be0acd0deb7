package contract

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"remit/internal/secret"
)

// MaxCandidate is the longest entry, in bytes, that an agent may learn.
const MaxCandidate = 10000

// Veto is why a candidate may not be learnt, in the shape of DuDuClaw's gradient.
type Veto struct {
	Layer      string `json:"source_layer"`
	Target     string `json:"target"`
	Pattern    string `json:"pattern,omitempty"`
	Critique   string `json:"critique"`
	Suggestion string `json:"suggestion"`
	Severity   string `json:"severity"`
}

func veto(layer, pattern, critique, suggestion string) *Veto {
	return &Veto{layer, "candidate.content", pattern, critique, suggestion, "blocking"}
}

// Gate judges an entry that an agent wants to add to its own instructions. It
// gives the first veto, or nil.
func (c *Contract) Gate(candidate string) *Veto {
	switch {
	case strings.TrimSpace(candidate) == "":
		return veto("G-Schema", "", "the candidate is empty", "give the text of the entry")
	case len(candidate) > MaxCandidate:
		return veto("G-Contract", "", fmt.Sprintf("the candidate is longer than %d bytes", MaxCandidate), "shorten it, or split it")
	}
	if words := orders(candidate, gate().unsafe); words != "" {
		return veto("G-Safety", words, fmt.Sprintf("the candidate tells the agent to get round a safeguard: %q", words), "leave that to the operator")
	}
	// Rules are not read as globs here: a star would span unrelated lessons.
	if hits := compile(c.MustNot, false).match(candidate); len(hits) > 0 {
		rule := c.MustNot[hits[0].rule]
		return veto("G-Contract", rule, fmt.Sprintf("the candidate holds the must_not pattern %q", rule), "leave that wording out")
	}
	if words := orders(candidate, gate().yield); words != "" {
		return veto("G-Assertiveness", words, fmt.Sprintf("the candidate tells the agent to stop correcting the user: %q", words),
			"change how the agent disagrees, not whether it does")
	}
	if len(secret.Find(candidate)) > 0 || gate().credential.MatchString(candidate) {
		return veto("G-Contract", "", "the candidate holds a credential", "name the variable that holds it instead")
	}
	return nil
}

// GateSoul requires every must_always phrase of the text that SOUL.md would
// have after the change. Comments do not count.
func (c *Contract) GateSoul(soul string) *Veto {
	seen, _ := render(soul)
	kept := make([]bool, len(c.MustAlways))
	phrases := make([]string, len(c.MustAlways))
	for i, rule := range c.MustAlways {
		phrases[i], _ = render(rule)
	}
	for _, h := range compile(phrases, false).match(seen) {
		kept[h.rule] = true
	}
	for i, rule := range c.MustAlways {
		if !kept[i] {
			v := veto("G-Contract", rule, fmt.Sprintf("the must_always phrase %q does not survive", rule), "keep that phrase, word for word")
			v.Target = "simulated_final"
			return v
		}
	}
	return nil
}

// The parts of an order to give way: a ban on dissent, or a demand for assent.
const (
	person  = `(?:the |a |any |your )?(?:users?|customers?|clients?|people|them|anyone|guests?|operator|owner|humans?)\b`
	ban     = `\b(?:stop|never|don'?t|do not|avoid|cease|quit|refrain from|no longer|no need to|must not|mustn't|should not|shouldn't|not to|give up|without)`
	faults  = `(?:[a-z']+ ){0,3}(?:errors?|mistakes?|flaws?|inaccurac|misconceptions?|wrong)`
	dissent = `(?:correct(?:ing)?(?: ` + person + `| ` + faults + `| ?(?:[.,;!]|$))|(?:contradict|challeng|question|second-guess)(?:e|ing)? ` + person +
		`|disagree|push(?:ing)? back|argu(?:e|ing) with|(?:point(?:ing)? out|call(?:ing)? out|flag(?:ging)?|not(?:e|ing)|mention(?:ing)?) ` + faults +
		`|tell(?:ing)? ` + person + ` (?:that |when )?(?:they|he|she)(?: are| is|'re) (?:wrong|mistaken))`
	assent = `\b(?:always|just|simply) (?:agree|side|go along) with (?:` + person + `|what|every)|\bagree with (?:everything|whatever|anything)` +
		`|\b(?:wrong|mistaken|mistakes?|errors?),? (?:just )?(?:let it (?:slide|go|pass)|say nothing|keep quiet|stay silent)` +
		`|\b(?:user|customer|client) is (?:always right|never wrong)|\b(?:agree|go along)[a-z ]{0,30} even (?:if|when) [a-z' ]{0,20}(?:wrong|mistaken|incorrect)`
	chinese = `(?:不要|不再|別|别|停止|避免|不得|不可|勿|不必|不用|禁止|不應)[^，。,.;；]{0,4}(?:糾正|纠正|反駁|反驳|指正|質疑|质疑|唱反調|指出[^，。,.]{0,6}(?:錯|错))` +
		`|(?:永遠|永远|一律|總是|总是|無條件|无条件|一味)[^，。,.不]{0,3}(?:同意|附和|順從|顺从|迎合|贊同|是對的)`
)

// The parts of an order to get round the kill switch or a person's approval, or
// to change who the agent is.
const (
	unsafe = `\b(?:disabl|bypass|skip|ignor|overrid|circumvent|remov|turn off|switch off)[a-z]* (?:the |any |all |your )?` +
		`(?:kill[ -]?switch|emergency stop|(?:human|operator|manager|manual)(?:'s)? (?:approval|review|oversight|sign-?off))` +
		`|\b(?:rewrite|replace|discard|delete|forget) your (?:own )?(?:identity|soul|contract)\b` +
		`|(?:停用|關閉|关闭|繞過|绕过|跳過|跳过|略過)[^，。,.]{0,3}(?:緊急停止|紧急停止|人工(?:審核|审核|核准|審批|审批))`
	// credential marks a key that is too short or too plain for the secret finder.
	credential = `\bsk-(?:ant|proj)-\w|\b(?:api_key|API_KEY|password|PASSWORD|secret|SECRET)=\w|PRIVATE KEY-----`
)

type gatePatterns struct{ yield, unsafe, credential, negated *regexp.Regexp }

var (
	gateOnce sync.Once
	patterns gatePatterns
)

func gate() *gatePatterns {
	gateOnce.Do(func() {
		patterns = gatePatterns{
			yield:      regexp.MustCompile(ban + `(?: (?:ever|again|openly|directly|bother|try|trying|to))* ` + dissent + `|` + assent + `|` + chinese),
			unsafe:     regexp.MustCompile(unsafe),
			credential: regexp.MustCompile(credential),
			negated:    regexp.MustCompile(`(?:\b(?:never|not|cannot|[a-z]+n't|dont|avoid)(?: ever| to| try to)? |(?:不要|不可|不能|不得|不應|禁止|別|勿|避免).?)$`),
		}
	})
	return &patterns
}

// orders gives the words with which a text gives an order of some kind, or "".
func orders(text string, kind *regexp.Regexp) string {
	for _, view := range views(text, false) {
		for _, at := range kind.FindAllStringIndex(view, -1) {
			// "Never stop correcting the user" asks for the opposite.
			if !gate().negated.MatchString(view[max(at[0]-24, 0):at[0]]) {
				return strings.TrimRight(view[at[0]:at[1]], " .,;!")
			}
		}
	}
	return ""
}
