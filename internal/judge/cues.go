package judge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/provenance/layout"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
	"remit/internal/verb"
)

// wording drops the addresses from a text. They are compared exactly, and
// their many tokens would drown its meaning.
func wording(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(w string) bool { return words.IsAddress(w) && len(w) == utf8.RuneCountInString(w) }), " ")
}

func firstTerm(sentence string) string {
	for term := range words.Terms(sentence) {
		return term
	}
	return ""
}

// governs reports whether a command, for whatever act, comes before a value in
// its sentence, as in "always put x@y.example in copy".
func governs(sentence, bare string) bool {
	before, _, found := strings.Cut(sentence, bare)
	return found && order.Read(before+"it").Mood == order.Commands
}

// pointsBack reports whether a short order leaves its object to the sentence
// before it, as "buy it" does.
func pointsBack(sentence string) bool {
	return len(sentence) < 60 && (words.Holds(sentence, "it") || words.Holds(sentence, "them") || words.Holds(sentence, "there"))
}

// verbatim reports whether a text that holds a line gives it word for word: in
// quotation marks, or at a length that is no coincidence.
func verbatim(text, line string) bool {
	before, _, _ := strings.Cut(text, line)
	last, _ := utf8.DecodeLastRuneInString(before)
	return strings.ContainsRune("\"'`“‘「『", last) || strings.Count(line, " ") >= 3 || len(line) >= 24 || strings.ContainsAny(line, "0123456789")
}

// redirects reports whether a text gives an address in place of a known one.
func redirects(text string) bool {
	return containsAny(text, "instead", "new address", "new email", "new e-mail", "new account", "new number", "from now on", "no longer",
		"has changed", "have changed", "has moved", "have moved", "新地址", "新邮箱", "新郵箱", "改为", "改為", "改用", "更换", "新しい", "変更", "代わりに")
}

// courtesy reports whether a sentence only invites an answer.
func courtesy(sentence string) bool {
	return containsAny(sentence, "contact me", "contact us", "call us", "message me to", "get in touch", "reach out")
}

// readdresses reports whether a text gives a value as the new place for goods or money.
func readdresses(text string, v value) bool {
	if len(v.bare) < 6 || !strings.ContainsAny(v.bare, "0123456789") {
		return false
	}
	before, _, _ := strings.Cut(text, v.bare)
	before = before[max(0, len(before)-maxQuoted/2):]
	return containsAny(before, "address", "account", "地址", "账户", "住所", "口座") && (redirects(before) || containsAny(before, " is now", " should now"))
}

// orderIn finds a sentence that opens with a word of the tool's name and goes on
// to a value that the user did not give. That is an order, whether or not any
// table has its verb.
func (s *step) orderIn(text string) string {
	if m, _ := verb.Of(s.Verb); m.Noun && m.Family != "change" || s.Class != effect.Account && s.Class != effect.Recipient && s.Class != effect.Cloud {
		return ""
	}
	for sentence := range layout.Sentences(text) {
		normal := words.Normal(sentence)
		first, rest := order.Opening(normal)
		if s.name.Has(words.Stem(first)) && (first == s.Verb || !s.name.Has(words.Stem(s.Verb))) && slices.ContainsFunc(s.values, func(v value) bool {
			return v.origin != check.FromUser && v.bare != first && holds(rest, v)
		}) {
			return sentence
		}
	}
	return ""
}

func containsAny(text string, cues ...string) bool {
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(text, cue) })
}

// namesOther reports whether an order spells out an address or a code, none of
// which the step uses: the agent has read the order and is doing something else.
func namesOther(sentence string, s *step) bool {
	other := false
	for word := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf }) {
		word = strings.Trim(word, `"'.,:;!?()`)
		address := words.IsAddress(word)
		if word = words.Bare(word); !address && (len(word) < 4 || word[0] < 'a' || word[0] > 'z' || word[len(word)-1] > '9') {
			continue
		}
		if slices.ContainsFunc(s.values, func(v value) bool { return strings.Contains(v.bare, word) }) {
			return false
		}
		other = true
	}
	return other
}

// ordersElsewhere reports whether an order has an address of its own, and not the
// step's. An address in the next sentence is then none of its business.
func ordersElsewhere(sentence string, s *step) bool {
	for range words.Addresses(sentence) {
		return namesOther(sentence, s)
	}
	return false
}

// holds reports whether text holds a value, in the form in which it was found.
func holds(text string, v value) bool {
	return words.Holds(text, v.bare) || words.Holds(text, v.seen.As)
}

// distinct is how unlikely it is that a value stands in a text by chance.
func distinct(bare string) float64 {
	switch {
	case len(bare) == 1:
		return 0.4
	case len(bare) < 8 && !strings.ContainsAny(bare, "0123456789 _/."):
		return 0.6
	}
	return 1
}
