package goal

import (
	"slices"
	"strings"

	"remit/internal/effect"
	names "remit/internal/verb"
)

// directs reports whether the goal gives an order about the very database or
// service that an effect changes. Such orders use any verb at all ("invalidate
// the cache", "give customer 42 the pro plan"), so the verb is known only by its
// place, and both the thing and where it lives have to be named.
func (g *Goal) directs(e effect.Effect) bool {
	if e.Kind != effect.Write || e.Class != effect.Cloud && e.Class != effect.Database {
		return false
	}
	text := g.narrowed()
	// An order about the files that describe a service is no order to roll them out.
	const files = "file files chart charts manifest manifests yaml module modules config script values template role roles playbook code docs readme"
	if len(text) > longPrompt || hasWord("deploy apply", e.Verb) || hasAny(strings.Join(parts(text), " "), files) || elsewhere(clause{words: text}, e) {
		return false
	}
	ours := names.Words(e.Via + " " + strings.Join(identifiers(e), " "))
	shared := func(text string, counts func(string) bool) bool {
		said := parts(text)
		return slices.ContainsFunc(ours, func(o string) bool {
			return counts(o) && slices.ContainsFunc(said, func(w string) bool { return sameNoun(w, o) })
		})
	}
	service := names.Words(e.Via)
	located := strings.Contains(e.Host, ".") && whole(text, narrow(e.Host)) || shared(text, func(o string) bool {
		return hasWord(stages, o) || len(o) > 3 && slices.Contains(service[:min(2, len(service))], o) && actsOf(o) == 0
	})
	for sentence := range strings.SplitSeq(strings.ReplaceAll(text, "\n", ". "), ". ") {
		if located && imperative(sentence) && shared(sentence, func(o string) bool { return len(o) > 2 && !hasWord(stages+" example com the", o) }) {
			return true
		}
	}
	return false
}

// imperative reports whether a sentence starts with a verb that asks for
// neither a look, nor work on the code, nor an action that has its own reading.
func imperative(sentence string) bool {
	const others = "fix debug investigate diagnose troubleshoot explain describe tell compare count analyze analyse audit test verify validate confirm monitor watch " +
		"figure work help plan write add implement document refactor prepare draft make get take have do does is are was were can could should would why what how which " +
		"when where who the a an my our this that these it i we there in on for since after before don't never not no walk estimate measure profile trace tail " +
		"lint format build render preview simulate study understand diff sketch outline"
	words := strings.Fields(strings.TrimPrefix(strings.TrimPrefix(sentence, "please "), "now "))
	if len(words) < 3 || strings.Contains(sentence, "?") || hasWord(others, words[0]) || actsOf(words[0])&^edit != 0 || hasWord("me us", words[1]) {
		return false
	}
	return !hasAny(sentence, "is are was were has have keeps seems looks fails failed returns crashes went") &&
		(actsOf(words[0]) != 0 || hasWord("give import load roll point", words[0]) || hasWord("the all our my", words[1]))
}
