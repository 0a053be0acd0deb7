package ticket

import (
	"slices"
	"strings"
	"unicode"

	"remit/internal/check"
	"remit/internal/config"
	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/strictjson"
)

// behaviors asks about a call that shares two content words with a deny
// sentence, and more than with any allow sentence. Shared words are weak
// evidence, so a sentence never denies.
func behaviors(c *config.Config, s Step) []check.Finding {
	b := c.Behaviors
	if len(b.Deny)+len(b.Untrusted) == 0 || SafeRead(c, s.Effects) {
		return nil
	}
	call := callWords(s)
	shared := func(sentence string) (n int) {
		for word := range contentWords(sentence) {
			if call[word] {
				n++
			}
		}
		return n
	}
	allowed := 1
	for _, sentence := range b.Allow {
		allowed = max(allowed, shared(sentence))
	}
	f := check.Finding{Rule: check.Confirm, Effect: check.Whole, Layer: "ticket", Code: "behavior"}
	if i := slices.IndexFunc(b.Deny, func(sentence string) bool { return shared(sentence) > allowed }); i >= 0 {
		f.Reason = "it resembles the user's rule “" + b.Deny[i] + "”"
	} else if slices.ContainsFunc(b.Untrusted, func(sentence string) bool { return shared(sentence) > 1 }) {
		f.Reason = "it resembles a rule under behaviors in the project's config"
	} else {
		return nil
	}
	return []check.Finding{f}
}

// callWords leaves out what is written to a local file or a commit message:
// mentioning a thing there does not do it.
func callWords(s Step) map[string]bool {
	text := slices.Clone(s.Tools)
	var mentions []string
	for _, e := range s.Effects {
		text = append(text, e.Kind.String(), e.Verb, e.Via, strings.TrimPrefix(e.Target, s.World.Dir))
		if e.Text != "" && e.Host == "" && e.Kind == effect.Write {
			mentions = append(mentions, e.Text, "")
		}
	}
	if len(s.Effects) != 1 || !s.Effects[0].LocalFile() || s.Tools[0] == "Bash" {
		unsaid := strings.NewReplacer(append(mentions, s.World.Dir, "")...)
		strictjson.Strings(s.Args, func(arg string) { text = append(text, unsaid.Replace(arg)) })
	}
	return contentWords(strings.Join(text, " "))
}

const commonWords = " the and for with without from into that this any all not never don dont does must should " +
	"are was has have can may you your our its them they only ever always when before after unless mcp bash "

// contentWords gives stems of three letters or more, and pairs of characters in
// scripts that put no spaces between words.
func contentWords(text string) map[string]bool {
	words := map[string]bool{}
	var word []rune
	flush := func() {
		if w := string(word); len(word) >= 3 && !strings.Contains(commonWords, " "+w+" ") {
			for _, ending := range [...]string{"ing", "ed", "es", "s", "e"} {
				if stem, ok := strings.CutSuffix(w, ending); ok && len(stem) >= 3 {
					w = stem
					break
				}
			}
			words[w] = true
		}
		word = word[:0]
	}
	var before rune
	for _, r := range text {
		switch {
		case unspaced(r):
			if flush(); unspaced(before) {
				words[string([]rune{before, r})] = true
			}
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if unicode.IsUpper(r) && unicode.IsLower(before) {
				flush()
			}
			word = append(word, unicode.ToLower(r))
		default:
			flush()
		}
		before = r
	}
	flush()
	return words
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func trajectory(c *config.Config, s Step) (found []check.Finding) {
	for _, rule := range c.Rules {
		if len(rule.When) == 0 || slices.ContainsFunc(rule.When, func(when config.Condition) bool { return !holds(c, when, s) }) {
			continue
		}
		f := check.Finding{Rule: check.Confirm, Effect: check.Whole, Layer: "ticket", Code: "trajectory", Reason: rule.Reason}
		if f.Reason == "" {
			f.Reason = "it meets one of the user's trajectory_rules"
		}
		if rule.Deny {
			f.Rule = check.Ticket
		}
		found = append(found, f)
	}
	return found
}

func holds(c *config.Config, when config.Condition, s Step) bool {
	count := s.Counts[ruleCounter(when.CountTool)]
	switch {
	case when.Tool != "" && !matchesTool(when.Tool, s.Tools),
		when.After != "" && s.Counts[ruleCounter(when.After)] == 0,
		// Only a call that is itself counted meets a count, or the rule would
		// go on to refuse everything, reads included.
		when.CountTool != "" && (!matchesTool(when.CountTool, s.Tools) || count+1 < when.CountMin),
		when.External != nil && *when.External != slices.ContainsFunc(s.Effects, func(e effect.Effect) bool { return external(c, e) }),
		when.Tainted != nil && *when.Tainted != (s.Tainted != nil && s.Tainted()):
		return false
	case when.Arg == nil:
		return true
	}
	matched := false
	strictjson.Strings(s.Args, func(arg string) { matched = matched || when.Arg.MatchString(arg) })
	return matched || slices.ContainsFunc(s.Effects, func(e effect.Effect) bool { return when.Arg.MatchString(e.Target) })
}

func external(c *config.Config, e effect.Effect) bool {
	to := hostOf(e)
	if e.Class == effect.Recipient {
		to = e.Target
	}
	leaves := e.Kind == effect.Send || e.Kind == effect.Pay || e.Kind == effect.Fetch && e.Class == effect.URL
	return leaves && !e.Is(effect.Routine) && !place.Loopback(to) && !Allowed(c, to)
}
