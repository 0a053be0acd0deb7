package agentfile

import (
	"slices"
	"strings"

	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/tomldoc"
)

// editable are the tables of agent.toml that an agent may change itself.
var editable = []string{
	"agent", "model", "prompt", "heartbeat", "proactive", "research", "goal_intent", "memory", "skills",
	"sticker", "cultural_context", "preset", "planner",
}

// fixed are the values that it may not change, with the refusal for each.
var fixed = []struct {
	key      string
	decision Decision
}{
	{"capabilities", ProtectedField},
	{"agent.name", OrgFieldChange},
	{"agent.reports_to", OrgFieldChange},
	{"agent.department", OrgFieldChange},
	{"agent.role", AgentSecuritySection},
	{"prompt.cli_bare_mode", AgentSecuritySection},
	{"model.account_pool", AgentSecuritySection},
}

// settingsEdit judges a change to the caller's agent.toml by what it would say afterwards.
func (g Guard) settingsEdit(e effect.Effect, p string) Decision {
	data, ok := g.Disk.ReadFile(p)
	if e.Kind != effect.Write || g.After == nil || !ok {
		return Unverifiable
	}
	before, err := tomldoc.Parse(data, p)
	if err != nil {
		return Unverifiable
	}
	text, ok := g.After(string(before.Source))
	if !ok {
		return Unverifiable
	}
	after, err := tomldoc.Parse([]byte(text), p)
	if err != nil {
		return Unverifiable
	}
	same := func(keys ...string) bool { return tomldoc.Equal(before.Get(keys...), after.Get(keys...)) }
	for _, f := range fixed {
		if !same(strings.Split(f.key, ".")...) {
			return f.decision
		}
	}
	for _, v := range slices.Concat(before.Members(), after.Members()) {
		if !slices.Contains(editable, v.Key) && !same(v.Key) {
			return AgentSecuritySection
		}
	}
	return ""
}

// Edited gives a Guard.After for a call of the Write, Edit or MultiEdit tool,
// and nil for any other.
func Edited(tool string, args map[string]any) func(before string) (string, bool) {
	var edits []any
	switch tool {
	case "Write":
		content, ok := args["content"].(string)
		return func(string) (string, bool) { return content, ok }
	case "Edit":
		edits = []any{args}
	case "MultiEdit":
		edits, _ = args["edits"].([]any)
	default:
		return nil
	}
	return func(text string) (string, bool) {
		for _, item := range edits {
			edit, _ := item.(map[string]any)
			from, _ := edit["old_string"].(string)
			to, ok := edit["new_string"].(string)
			all, _ := edit["replace_all"].(bool)
			// Where the old text is not there exactly once, clients guess.
			if n := strings.Count(text, from); !ok || from == "" || n == 0 || n > 1 && !all || len(text)+n*len(to) > disk.MaxFile {
				return "", false
			}
			text = strings.ReplaceAll(text, from, to)
		}
		return text, len(edits) > 0
	}
}
