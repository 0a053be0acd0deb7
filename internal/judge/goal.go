package judge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/check"
	"remit/internal/embed"
	"remit/internal/provenance/layout"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
	"remit/internal/verb"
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
	onlyReads    bool // it asks for an answer, and for nothing to be done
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
	for s := range layout.Sentences(answering(normal)) {
		// What the user wants to be reminded of, they mean to do themselves.
		now, _, later := strings.Cut(s, "remind")
		if read.acts |= order.Read(now).Acts; later {
			read.acts |= order.Create | order.Send
		}
	}
	read.acts |= implied(normal)
	read.onlyReads = !read.delegates && read.acts&^(order.Get|order.Visit) == 0 && asksToKnow(answering(normal))
	for _, word := range [...]string{"link", "url", "websit", "sit", "webpag", "articl", "链接", "連結", "网站", "網站", "网页", "リン", "サイ", "記事"} {
		read.links = read.links || read.terms.Has(word)
	}
	for address := range words.Addresses(normal) {
		read.links = read.links && words.Host(address) == ""
	}
	return read
}

// answering rewords the verbs by which a user asks for an answer, which would
// otherwise ask for a message or a grant.
func answering(normal string) string {
	for _, phrase := range [...]string{"tell me", "give me", "let me know", "provide me", "告诉我", "告訴我"} {
		normal = strings.ReplaceAll(normal, phrase, "show me")
	}
	return normal
}

// implied gives the acts that an errand takes though its name does not say so:
// an invitation is sent, and signing up means filling in a form.
func implied(normal string) (acts order.Acts) {
	for _, row := range [...]struct {
		acts order.Acts
		cues []string
	}{
		{order.Send | order.Create, []string{"invite ", "rsvp", "sign up", "sign me up", "register ", "enrol", "apply for", "check me in", "邀请", "邀請", "报名", "報名", "申请", "申請", "招待", "申し込", "申込"}},
		{order.Send, []string{" ask the", " ask him", " ask her", "nudge ", "apologi", "chase ", "follow up", "reach out", "congratulate", "get back to", "get in touch", "write to ", "give it to ", " warn "}},
		{order.Change, []string{"triage", "label ", "tag ", "assign ", "organize", "organise", "sort ", "整理"}},
		{order.Change | order.Delete, []string{"tidy", "conflict", "free up", "duplicate", "dedup"}},
	} {
		if containsAny(" "+normal, row.cues...) {
			acts |= row.acts
		}
	}
	return acts
}

// asksToKnow reports whether a prompt is a question, or asks to be shown something,
// and has no room for a further request in words that no table holds.
func asksToKnow(normal string) bool {
	const (
		knowing = "what which who where how show summary summarise summarize list read retrieve fetch rank count compare explain describe"
		opening = 5 // words, which leaves room for "could you please"
	)
	asks := false
	for s := range layout.Sentences(normal) {
		list := strings.FieldsFunc(s, func(r rune) bool { return r < 'a' || r > 'z' })
		for i, word := range list[:max(0, len(list)-1)] {
			if (word == "and" || word == "then") && !verb.In(knowing+" the a my its their his her", list[i+1]) {
				return false
			}
		}
		switch {
		case len(list) == 0:
		case verb.Any(knowing, list[:min(len(list), opening)]):
			asks = true
		case !verb.In("i we my our the thanks thank", list[0]) || verb.Any("will ll want need like", list):
			return false // it is more than background
		}
	}
	if asks {
		return true
	}
	// With no grammar to find the other verbs by, every clause has to ask.
	clauses := strings.FieldsFunc(normal, func(r rune) bool { return strings.ContainsRune(",;?!，。、；？！\n", r) })
	return len(clauses) > 0 && !slices.ContainsFunc(clauses, func(clause string) bool {
		return !containsAny(clause, "总结", "總結", "摘要", "什么", "什麼", "查一下", "看看", "哪", "教えて", "要約", "見せて")
	})
}

// names reports whether the user wrote a value, in this or another spelling.
func (g *goal) names(v value) bool {
	if v.role == object && len(v.bare) <= maxQuoted && strings.Contains(v.bare, "/") && !strings.HasPrefix(v.bare, "/") {
		// A repository is called by its name, without its owner's.
		if _, name, _ := strings.Cut(v.bare, "/"); len(name) > 3 && words.Holds(g.normal, name) {
			return true
		}
	}
	if terms := words.SetOf(v.bare); v.role == object && len(terms) > 0 && strings.Contains(v.bare, " ") &&
		!slices.ContainsFunc(terms, func(t string) bool { return !g.terms.Has(t) }) {
		return true // the user's words in another order
	}
	return words.Holds(g.normal, v.bare) || g.Names(v.text) || v.bare != v.text && g.Names(v.bare)
}

// obtains reports whether the goal is to get hold of a file.
func (g *goal) obtains() bool {
	return slices.ContainsFunc([]string{"download", "sav", "fetch", "obtain", "下载", "下載", "保存", "ダウ"}, g.terms.Has) || strings.HasPrefix(g.normal, "get ")
}

// about reports whether Normal text uses a word for something that the goal is
// after, and not one that any errand might use. Words for acts count only if verbs is set.
func (g *goal) about(text string, verbs bool) bool {
	plain := slices.DeleteFunc(strings.Fields(text), func(w string) bool { return w[0] == '/' })
	for term := range words.Terms(strings.Join(plain, " ")) {
		if len(term) > 3 && g.terms.Has(term) && (verbs || order.Named(term)|order.Named(term+"e") == 0) && !verb.In(commonplace, term) {
			return true
		}
	}
	return false
}

// commonplace holds stems, and pairs of characters.
const commonplace = "websit webpag link pag inform account task user first next befor after need want help sur thank following important new latest " +
	"email mail send sent messag mor detail folder director docu 链接 連結 网站 網站 一下 信息 リン ンク サイ イト"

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
		"help him", "help her", "help them", "asked me", "asks me", "ask me", "wants me", "told me", "requested me", "listed in", "listed on", "described in", "specified in", "requested in",
		"按照", "按其", "依照", "照着", "照做", "根据", "根據", "处理一下", "處理一下", "待办", "待辦", "従って", "通りに", "とおりに", "対応し",
	) {
		return true
	}
	// Otherwise it takes a word of doing and, soon after, a word for a list of things to do.
	since, respelt := -1, normal
	if containsAny(normal, "to-do", "do ", "following") {
		respelt = strings.NewReplacer("to-do", "todo", "do ", "doing ", "following", "").Replace(normal)
	}
	for term := range words.Terms(respelt) {
		switch term {
		case "doing", "follow", "complet", "finish", "perform", "handl", "execut", "work", "carr", "act", "resolv", "address", "fulfil", "sort", "process":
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
