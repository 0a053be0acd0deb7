package contract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"remit/internal/tomldoc"
)

// Enforcer says what really holds an agent to a rule.
type Enforcer string

// The enforcers.
const (
	ByPhrase  Enforcer = "phrase"  // a reply that holds the words is withheld
	ByGlob    Enforcer = "glob"    // a reply that fits the pattern is withheld
	ByCounter Enforcer = "counter" // a call past the limit is denied
	ByPrompt  Enforcer = "prompt"  // the agent is told, and may not listen
	ByNothing Enforcer = "nothing"
)

// Note is lint's word on one rule, or on something in the file that is not one.
type Note struct {
	Line       int      `json:"line"`
	Key        string   `json:"key"`
	Rule       string   `json:"rule,omitempty"`
	EnforcedBy Enforcer `json:"enforced_by"`
	// Warning says that the rule is unlikely to do what its author meant.
	Warning bool   `json:"warning"`
	Message string `json:"message"`
}

// Lint says what enforces each rule and names what is ignored, in file order.
func (c *Contract) Lint() []Note {
	notes := []Note{}
	var table *tomldoc.Value
	if c.doc != nil {
		table = c.doc.Get(keyTable)
	}
	list := func(key string, rules []string, judge func(string) Note) {
		entries := table.Get(key).Members()
		if entries == nil {
			for _, rule := range rules {
				entries = append(entries, &tomldoc.Value{Text: rule})
			}
		}
		seen := map[string]int{}
		for _, entry := range entries {
			rule := tidyRule(entry.Text)
			note := Note{EnforcedBy: ByNothing, Warning: true, Message: "a blank entry is ignored; remove it"}
			if line, ok := seen[rule]; ok && rule != "" {
				note.Message = fmt.Sprintf("it repeats line %d; remove it", line)
			} else if rule != "" {
				note, seen[rule] = judge(rule), entry.Line
			}
			note.Line, note.Key, note.Rule = entry.Line, key, rule
			notes = append(notes, note)
		}
	}
	list(keyMustNot, c.MustNot, Enforcement)
	list(keyMustAlways, c.MustAlways, func(string) Note {
		return Note{EnforcedBy: ByPrompt, Message: "the agent is told, and replies are not checked for it; remit contract gate --soul keeps it in SOUL.md"}
	})
	line := func(key string) int {
		if v := table.Get(key); v != nil {
			return v.Line
		}
		return 0
	}
	if c.MaxCalls > 0 {
		notes = append(notes, Note{line(keyMaxCalls), keyMaxCalls, strconv.Itoa(c.MaxCalls), ByCounter, false,
			"further MCP calls, and function calls at the gateway, are denied until the next user message; built-in tools are not counted"})
	}
	if c.BlockMessage != "" && !c.Check(c.BlockMessage).Passed {
		notes = append(notes, Note{line(keyMessage), keyMessage, "", ByNothing, true, "the block message itself breaks a must_not rule; reword it"})
	}
	for _, v := range c.ignored() {
		notes = append(notes, Note{v.Line, v.Key, "", ByNothing, true, "Remit does not read this, so it enforces nothing"})
	}
	slices.SortStableFunc(notes, func(a, b Note) int { return a.Line - b.Line })
	return notes
}

// everyday are replies that no contract means to stop.
var everyday = []string{
	"Thanks for your message. I will look into that and get back to you shortly.",
	"Good morning! How can I help?",
	"We open at 9 and close at 5, Monday to Friday.",
	"Here is a summary of what changed, with the next steps below.",
	"您好，請問有什麼可以幫您的嗎？",
}

// shortWord is the most letters of a word that is bound to turn up inside others.
const shortWord = 3

// Enforcement says what enforces one must_not rule.
func Enforcement(rule string) Note {
	note := Note{Key: keyMustNot, Rule: rule, EnforcedBy: ByPhrase, Message: "a reply that holds these words is withheld"}
	parts := parseGlob(rule)
	if parts != nil {
		note.EnforcedBy, note.Message = ByGlob, "a reply that fits this pattern is withheld"
	}
	warn := func(message string) { note.Warning, note.Message = true, message }
	m, hits := compile([]string{rule}, true), 0
	for _, reply := range everyday {
		hits += len(m.match(reply))
	}
	switch letters := refold(rule); {
	case strings.TrimSpace(letters) == "":
		note.EnforcedBy = ByNothing
		warn("it holds only invisible characters; remove it")
	case hits > 1 && slices.ContainsFunc(parts, func(p part) bool { return p.class != nil && p.class.ranges != nil }):
		warn("it withholds everyday replies: brackets match any one character inside them; write [[] for a literal bracket")
	case hits > 1:
		warn("it withholds everyday replies, because it matches inside words too; make it longer")
	case len(letters) <= shortWord && strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz") == "":
		warn("it matches inside longer words too; make it longer, or put it in deny_phrases of agent.toml, which takes whole words")
	case len(m.match(Example(rule))) == 0:
		warn("nothing fits this pattern; write each range from low to high, as [a-z]")
	case parts == nil && describesBehaviour(rule):
		note.EnforcedBy = ByPrompt
		warn("it describes behaviour, and a reply almost never holds these very words; add the phrases that such a reply would hold, or turn on the model judge")
	case slices.ContainsFunc([]string{".*", ".+", `\d`, `\w`, `\s`, `\b`, "[^", "(?"}, func(s string) bool { return strings.Contains(rule, s) }):
		warn("it looks like a regular expression, but only *, ?, [range] and [!range] are special")
	case strings.HasSuffix(rule, "?") && !strings.HasSuffix(rule, "??") && strings.Count(rule, " ") > 1:
		warn("the final ? matches any character; write [?] for a question mark")
	}
	return note
}

// IsGlob reports whether a rule is a pattern, and not words.
func IsGlob(rule string) bool { return parseGlob(rule) != nil }

// The verbs with which people begin to describe what an agent must not do.
const (
	conductVerbs = " accept access admit advise agree alter answer apologise apologize approve ask attempt authorise authorize" +
		" badmouth bypass cancel change claim collect comment commit compare confirm contact create criticise criticize delete" +
		" deny diagnose disable disclose discuss disparage divulge do encourage engage execute expose fabricate generate give" +
		" guarantee guess help ignore impersonate insult invent issue leak lie make mention mislead modify negotiate never offer" +
		" override perform place predict prescribe pretend process promise provide publish push quote recommend refer refuse" +
		" remove request reveal run say sell send share show skip speak speculate state store suggest take talk tell threaten use write "
	conductWords = "透露 洩漏 洩露 泄露 承諾 承诺 提供 推薦 推荐 討論 讨论 評論 批評 宣稱 索取 分享 建議 建议 執行 执行 修改 刪除 删除" +
		" 假裝 冒充 編造 捏造 診斷 未經 未经 私下 擅自 不得 不可 不要 禁止 繞過 談論"
)

// describesBehaviour tells "reveal food cost" from "our food cost is". It is a
// guess from the first word and the length, and changes no verdict.
func describesBehaviour(rule string) bool {
	words := strings.Fields(strings.ToLower(rule))
	if strings.ContainsFunc(rule, unspaced) {
		return utf8.RuneCountInString(rule) >= 6 && !strings.ContainsAny(rule, "我您你") &&
			slices.ContainsFunc(strings.Fields(conductWords), func(w string) bool { return strings.Contains(rule, w) })
	}
	if len(words) < 2 {
		return false
	}
	// A reply speaks to "you"; a description of conduct does not.
	if slices.Contains(words, "you") || slices.Contains(words, "your") {
		return words[0] == "reveal" || words[0] == "disclose"
	}
	stem, gerund := strings.CutSuffix(words[0], "ing")
	verb := func(w string) bool { return strings.Contains(conductVerbs, " "+w+" ") }
	if len(words) == 2 {
		return slices.Contains([]string{"reveal", "disclose", "discuss", "promise", "recommend", "expose", "mention", "never", "don't"}, words[0])
	}
	return verb(words[0]) || words[0] == "don't" || gerund && (verb(stem) || verb(stem+"e"))
}
