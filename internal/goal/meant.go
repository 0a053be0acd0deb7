package goal

import (
	"slices"
	"strings"
)

// Most of the "don't" in a coding prompt is not a limit on the agent. It says
// how the program should behave, what a message should read, or in what manner
// to work. This file tells those from limits.

// total reports whether a limit, if it were misread, would stop ordinary work on any file.
func (l clause) total() bool {
	return l.mood == forbids && l.acts&(writes|remove) != 0 && (len(l.things) == 0 || l.things[0] == "@code")
}

// guessed reports whether a limit's objects are only nouns, which may or may not name files.
func (l clause) guessed() bool {
	return len(l.things) > 0 && !slices.ContainsFunc(l.things, func(t string) bool { return t[0] != '=' || hasWord("=main =master =prod =production =sudo", t) })
}

// mannered reports whether a limit is about how to work: "don't refactor",
// "don't change the code too much".
func (l clause) mannered() bool {
	for _, degree := range [...]string{"too much", "too many", "more than", "necessary", "unnecessarily", "needlessly", "what is needed", "what's needed", "blindly", "randomly"} {
		if l.acts&(writes|remove) != 0 && whole(l.words, degree) && (l.total() || l.guessed() || l.mood == narrows && !slices.ContainsFunc(l.things, func(t string) bool { return t != "@code" && fileLike(t) })) {
			return true
		}
	}
	if whole(l.words, "in place") && !l.total() {
		return true
	}
	const manners = "refactor refactoring simplify simplifying reformat reformatting format document improve polish rewrite rewriting restructure rework translate " +
		"shorten condense reword rephrase mess extend convert disable enable upgrade bump redo replace save store export output copy 重构 重構 重写 重寫"
	const outright = "edit editing edits modify modifying change changing changes touch touching alter fix write anything any files file"
	return l.total() && hasAny(l.words, manners) && !hasAny(l.words, outright)
}

// frames reports whether a clause sets a scene in the program, so that what
// follows is its behaviour: "on startup", "for guests", "in preview mode".
func frames(part []token) bool {
	if first := part[0].text; first[0] >= 0xe3 {
		return (strings.HasPrefix(first, "当") || strings.HasPrefix(first, "當")) && !hasAny(first, "当前 當前 当然 當然") && !says(part, "你 我")
	}
	const ours = "this these that now today moment time meantime task session review pass step round phase stage start starters case general future rest short " +
		"words addition fact purposes circumstances event record you your me my second analysis audit investigation first safety context"
	return len(part) > 1 && len(part) <= 6 && hasWord("on for in during upon", part[0].text) && !says(part, ours) && !has(part, literal|sort|not|broad)
}

// dictates reports whether a clause announces somebody else's words, or the
// wording of a text: "the tooltip should say", "with these rules".
func dictates(part []token) bool {
	at := where(part, "say says saying reads prints displays tell tells telling instruct instructs warn warns")
	if at >= 0 {
		return !says(part[:at], "i i'm we i'll") && !says(part[at:], "me us you") && len(part)-at <= 4 && at > 0
	}
	return len(part) > 2 && hasWord("rules text header banner wording label message", part[len(part)-1].text) && actsIn(part)&create != 0 && says(part, "this these following")
}

// specifies reports whether the words before "without" describe a feature: "add an option to sync".
func specifies(before []token) bool {
	return says(before, "must should") && says(before, "work") || says(before, "option flag able allow allows lets users user way ability support button mode") && !says(before, "you find") || len(before) > 1 && before[0].text == "let" && before[1].text == "me"
}

// described weakens the limits of a clause that may be about the program. One
// that would stop all work goes, and any other asks.
func described(found []clause) []clause {
	found = slices.DeleteFunc(found, func(c clause) bool { return c.total() || c.guessed() })
	for i := range found {
		found[i].marks |= unsure | passing
	}
	return found
}

// weighed gives a limit as it stands beside the rest of its prompt, and reports
// whether it stands at all. Pasted says that it is in the body of a document.
func (l clause) weighed(r reading, requests []clause, pasted bool) (clause, bool) {
	asked := func(acts act, words string) bool {
		return slices.ContainsFunc(requests, func(c clause) bool { return c.acts&acts != 0 && (words == "" || hasAny(c.words, words)) })
	}
	blanket := l.total() && l.acts&edit != 0 && len(l.things) == 0
	switch {
	case l.mannered(), pasted && (l.guessed() || blanket && asked(writes, "")):
		return l, false
	case blanket && l.marks&waiting == 0 && slices.ContainsFunc(requests, func(c clause) bool {
		return hasWord("implement 实现 實現 實作 実装", strings.SplitN(strings.TrimPrefix(c.words, "please "), " ", 2)[0])
	}):
		return l, false // nobody means both
	case l.mood == narrows && l.marks&unsure != 0 && says(r.words, "then") && len(requests) > 1:
		return l, false // it was the scope of one step
	case l.acts == look && hasAny(l.words, "show print display list") && !slices.ContainsFunc(l.things, func(t string) bool { return t[0] != '@' }):
		return l, false // what the program shows
	case hasWord("read-only readonly read_only", l.words) && asked(writes, "add make implement build") && !r.words[0].is(barred):
		return l, false // one of the program's modes
	case l.acts == use && len(l.things) > 0 && fileLike(l.things[0]), slices.Contains(l.things, "@frontend"), slices.Contains(l.things, "@backend"):
		l.marks |= unsure // to read a file is not always to use it, and where a backend ends is a guess
	case l.words == "no changes" && (says(r.words, "still but same") || asked(edit, "fix")):
		return l, false // a report of how the last attempt went
	case pasted, l.total() && l.marks&waiting == 0 && hasWord("fix implement", l.words[strings.LastIndex(l.words, " ")+1:]) && !says(r.words, "just only report"),
		l.total() && len(l.things) > 0 && slices.ContainsFunc(requests, func(c clause) bool {
			return c.acts&writes != 0 && strings.Contains(c.words, " it ") && c.around == l.around
		}),
		blanket && asked(edit, "fix add update change refactor make modify 修 加 改 追加 直し") && l.marks&waiting == 0:
		l.marks |= unsure | passing
	case l.acts == send && hasAny(l.words, "reply answer respond comment text"):
		l.marks |= unsure | passing // it may be about the agent's own reply
	case l.mood == forbids && len(l.things) == 0 && l.acts&(writes|remove|send) == 0 && asked(l.acts, ""):
		l.marks |= unsure | passing // a prompt that both forbids a step and asks for it means some of each
	}
	return l, true
}

// ordersWork reports whether a prompt orders work by a verb that no list has: "let's memoize it".
func (r reading) ordersWork() bool {
	const studies = "test debug profile benchmark measure time reproduce analyze analyse investigate research trace verify confirm prove compare audit study " +
		"describe outline plan sketch rate rank estimate double-check re-check recheck diagram got forget skip ignore love hate doubt knew"
	at := slices.IndexFunc(r.words, func(t token) bool { return t.text == "it" })
	if at < 1 || has(r.words, question|not|waive) {
		return false
	}
	t := r.words[at-1]
	return t.role == 0 && !hasWord(studies, t.text) && !strings.HasSuffix(t.text, "ed") && !strings.HasSuffix(t.text, "s") &&
		(at == 1 || r.words[at-2].is(assent|pause) || hasWord("let's lets please just ok okay", r.words[at-2].text) || strings.HasPrefix(t.text, "re"))
}

// largerJob reports whether the prose in a request is the brief for a job, or a
// part of one: "finish TODO.md", "add a page that renders README.md".
func largerJob(c clause) bool {
	words := strings.Fields(c.words)
	for i := 1; i < len(words); i++ {
		if lexicon()[words[i-1]].is(cosmetic) && hasWord("test tests support checker parser handler system thread endpoint api model", words[i]) {
			return true // "the spelling checker" is code
		}
	}
	if hasAny(c.words, "typo typos spelling grammar wording") {
		return false
	}
	briefs := slices.ContainsFunc(words, func(t string) bool {
		return ofSort("docs", t) && hasAny(strings.Join(parts(t), " "), "plan plans spec specs todo task tasks prd issue issues review roadmap")
	})
	return briefs || hasAny(c.words, "address pr review reviewer progress apply handle resolve solve") ||
		c.acts&create != 0 && slices.ContainsFunc(c.things, func(t string) bool {
			return hasWord("=component =button =endpoint =feature =route =viewer =renderer", t)
		}) ||
		hasAny(c.words, "renders render parses loads") || hasAny(c.words, "comment comments") && hasAny(c.words, "section form field box list")
}

// ownWords gives the limits that stand where the user's own words do, before or
// after a paste. It reports false if the prompt holds no document.
func ownWords(text string) ([]clause, bool) {
	head, tail := longPrompt/6, longPrompt/6
	if at := strings.Index(text, "\n#"); at >= 0 && strings.Contains(text, "\n## ") {
		head, tail = min(head, at), min(tail, len(strings.TrimRight(text, "\n"))-strings.LastIndex(strings.TrimRight(text, "\n"), "\n"))
	} else if len(text) <= longPrompt {
		return nil, false
	}
	return readPrompt(text[:min(head, len(text))] + "\n" + text[max(0, len(text)-tail):]).of(forbids), true
}
