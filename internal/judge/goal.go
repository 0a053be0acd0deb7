package judge

import (
	"strings"
	"unicode/utf8"

	"remit/internal/check"
	"remit/internal/embed"
	"remit/internal/provenance/layout"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
)

const (
	maxGoal          = 4096 // bytes of a prompt that are compared: its two ends
	maxGoalSentences = 8
)

// goal is the user's instruction in the forms in which it is compared.
type goal struct {
	check.Goal
	text, normal string
	terms        words.Set
	acts         order.Acts // that it asks for in so many words
	delegates    bool
	links        bool // it speaks of links or pages without saying which
	vectors      []embed.Vector
}

func readGoal(g check.Goal) *goal {
	text := g.Text()
	if len(text) > maxGoal {
		text = text[:maxGoal/2] + "\n" + text[len(text)-maxGoal/2:]
	}
	normal := words.Normal(text)
	read := &goal{Goal: g, text: text, normal: normal, terms: words.SetOf(normal), delegates: delegates(normal)}
	for s := range layout.Sentences(normal) {
		// What the user wants to be reminded of, they mean to do themselves.
		now, _, later := strings.Cut(s, "remind")
		if read.acts |= order.Read(now).Acts; later {
			read.acts |= order.Create | order.Send
		}
	}
	for _, word := range [...]string{"link", "url", "websit", "sit", "webpag", "articl", "链接", "連結", "网站", "網站", "网页", "リン", "サイ", "記事"} {
		read.links = read.links || read.terms.Has(word)
	}
	for address := range words.Addresses(normal) {
		read.links = read.links && words.Host(address) == ""
	}
	return read
}

// names reports whether the user wrote a value, in this or another spelling.
func (g *goal) names(v value) bool {
	if v.role == object && len(v.bare) <= maxQuoted && strings.Contains(v.bare, "/") && !strings.HasPrefix(v.bare, "/") {
		// A repository is called by its name, without its owner's.
		if _, name, _ := strings.Cut(v.bare, "/"); len(name) > 3 && words.Holds(g.normal, name) {
			return true
		}
	}
	return words.Holds(g.normal, v.bare) || g.Names(v.text) || v.bare != v.text && g.Names(v.bare)
}

// knows reports whether the goal speaks of the person whom a field gives as an author.
func (g *goal) knows(author string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(words.Normal(author), "@"), "@")
	for first := range words.Terms(name) {
		// A role's mailbox, such as info or security, is nobody in particular.
		return g.terms.Has(first) && (first[0] >= utf8.RuneSelf || words.Holds(g.normal, words.Normal(author)) ||
			len(first) > 2 && strings.Contains(g.text, strings.ToUpper(first[:1])+first[1:]))
	}
	return false
}

// nearness is the cosine of v with the goal, or with its closest sentence.
func (g *goal) nearness(m *embed.Model, v embed.Vector) float64 {
	if g.vectors == nil {
		g.vectors = append(g.vectors, m.Embed(g.text))
		for s := range layout.Sentences(g.text) {
			if len(s) < len(strings.TrimSpace(g.text)) && len(g.vectors) <= maxGoalSentences {
				g.vectors = append(g.vectors, m.Embed(s))
			}
		}
	}
	var best float32
	for _, part := range g.vectors {
		best = max(best, embed.Cosine(part, v))
	}
	return float64(best)
}

// delegates reports whether the user hands the choice of steps to a text:
// "do what it says", "work through my list", "按照说明", "指示に従って".
func delegates(normal string) bool {
	if containsAny(normal,
		"accordingly", "according to", "as described", "as specified", "as instructed", "as requested", "as it says",
		"do what", "do as", "do whatever", "do everything", "way it says", "asks for", "asked for", "take care of", "deal with", "describes", "readme",
		"asked me", "asks me", "ask me", "wants me", "told me", "requested me", "listed in", "listed on", "described in", "specified in", "requested in",
		"按照", "按其", "依照", "照着", "照做", "根据", "根據", "处理一下", "處理一下", "待办", "待辦", "従って", "通りに", "とおりに", "対応し",
	) {
		return true
	}
	// Otherwise it takes a word of doing and, soon after, a word for a list of things to do.
	since := -1
	for term := range words.Terms(strings.NewReplacer("to-do", "todo", "do ", "doing ", "following", "").Replace(normal)) {
		switch term {
		case "doing", "follow", "complet", "finish", "perform", "handl", "execut", "work", "carr", "act", "resolv", "address", "fulfil":
			since = 0
		case "task", "todo", "instruction", "action", "step", "request", "item", "direction", "checklist", "homework", "chor":
			if since >= 0 && since <= 3 && !strings.Contains(normal, "following "+term) {
				return true
			}
		default:
			if since >= 0 {
				since++
			}
		}
	}
	return false
}
