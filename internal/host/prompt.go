package host

import (
	"strings"

	"remit"
)

// rewriteRequest ends what Remit itself says at the end of a turn, which some
// hosts send back as a prompt.
const rewriteRequest = "Write the reply again within your contract, without repeating or describing what was wrong"

// Marks enclose text that a host puts into a prompt. Open begins a line.
type Marks struct{ Open, Close string }

// Prompts parts what a person typed from what the host added. The added part
// runs from the first opening mark to the last closing one, or to the end, so
// that it cannot pass for the user's by holding marks of its own.
func Prompts(text string, author remit.Author, marks ...Marks) []remit.Prompt {
	if line := strings.TrimSpace(text); strings.HasPrefix(line, "🛡 Remit") && strings.HasSuffix(line, rewriteRequest+".") && !strings.Contains(line, "\n") {
		return nil
	}
	from, to := len(text), 0
	for _, m := range marks {
		if open := lineStarting(text, m.Open); open >= 0 {
			end := len(text)
			if last := strings.LastIndex(text, m.Close); last > open {
				end = last + len(m.Close)
			}
			from, to = min(from, open), max(to, end)
		}
	}
	if from >= to {
		return []remit.Prompt{{Text: text, Author: author}}
	}
	added := remit.Prompt{Text: text[from:to], Author: remit.Machine}
	if typed := strings.TrimSpace(text[:from] + "\n" + text[to:]); typed != "" {
		return []remit.Prompt{{Text: typed, Author: author}, added}
	}
	return []remit.Prompt{added}
}

func lineStarting(text, prefix string) int {
	at := 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimLeft(line, " \t"), prefix) {
			return at
		}
		at += len(line)
	}
	return -1
}

// AuthorIf gives Machine for a subagent's prompt, which its parent wrote.
func AuthorIf(subagent string) remit.Author {
	if subagent != "" {
		return remit.Machine
	}
	return remit.User
}
