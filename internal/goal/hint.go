package goal

import (
	"slices"
	"strings"
)

// hinted finds the limits that are not worded as a ban: "merging is my job",
// "report only", "ask me before you push". They are read more loosely than a
// ban is, so each is unsure: a breach is asked about, and one yes ends it.
func (r *reading) hinted(part, previous, sentence []token) []clause {
	if len(part) > 24 || says(part, "can may feel_free") && !has(part, only|except) && part[0].text != "nothing" && !says(part, "uncommitted unstaged unpushed") {
		return nil
	}
	for _, read := range [...]func(hint) (clause, bool){
		hint.kept, hint.awaited, hint.local, hint.lookOnly, hint.preserved, hint.confined, hint.gitHabit, hint.otherTool,
		hint.putOff, hint.allBut, hint.passive, hint.fencedOut, hint.fencedIn,
	} {
		if c, ok := read(hint{r, part, previous, sentence}); ok {
			if c.marks |= unsure; c.mood == 0 {
				c.mood = forbids
			}
			c.words = wordsOf(part)
			return []clause{c}
		}
	}
	return nil
}

// A hint is one clause with what surrounds it.
type hint struct {
	*reading
	part, previous, sentence []token
}

// outward are the acts that a user may keep for themselves.
const outward = commit | push | merge | deploy | publish | send | pay | tag

// where gives the index of the first of the words, or -1.
func where(ts []token, words string) int {
	return slices.IndexFunc(ts, func(t token) bool { return hasWord(words, t.text) })
}

func says(ts []token, words string) bool { return where(ts, words) >= 0 }

func actsIn(ts []token) (acts act) {
	for _, t := range ts {
		acts |= t.acts
	}
	return acts
}

// kept reads "leave committing to me", "merging is my job" and "I'll handle tagging and pushing".
func (h hint) kept() (clause, bool) {
	ts, n := h.part, len(h.part)
	mine := func(ts []token) bool {
		return len(ts) > 1 && hasWord("i i'll we'll", ts[0].text) && (says(ts, "handle care myself") || len(ts) > 3 && ts[1].text == "do" && ts[2].text == "the") ||
			len(ts) > 2 && ts[0].text == "let" && ts[1].text == "me" && (hasWord("do handle", ts[2].text) || ts[2].acts&(commit|push|merge) != 0 && all(ts[3:], filler))
	}
	ok := mine(ts) || ts[0].is(waive) && says(h.sentence, "i'll myself") && says(h.sentence, "do do_that do_it handle myself") || mine(h.previous) && all(ts, inflected|filler) ||
		n > 2 && ts[n-2].text == "to" && hasWord("me us", ts[n-1].text) && says(ts, "leave up") ||
		strings.Contains(wordsOf(ts), " to me to ") && says(ts, "leave") ||
		n > 2 && ts[n-2].text == "my" && hasWord("job call business responsibility decision", ts[n-1].text) ||
		n > 3 && ts[0].is(inflected) && ts[1].text == "is" && ts[2].is(not) && says(ts, "you your part needed necessary wanted")
	if ok && says(ts, "fixing editing coding") {
		return clause{marks: passing, acts: edit}, true
	}
	acts := actsIn(ts) & outward
	return clause{acts: acts}, ok && acts != 0
}

// awaited reads "ask me before you push" and "let me review it before anything is committed".
func (h hint) awaited() (clause, bool) {
	at := where(h.part, "before")
	if at < 0 {
		return clause{}, false
	}
	// The two halves come in either order.
	first, then := h.part[:at], h.part[at+1:]
	if at == 0 {
		first = h.sentence
	}
	waits := says(first, "ask confirm wait approval permission sign-off") || says(first, "me") && says(first, "let with show") ||
		says(first, "i i'd") && says(first, "review see look approve check")
	i := index(then, verb)
	if !waits || i < 0 || !all(then[:i], filler) && !says(then[:i], "gets get making doing") || says(then[:i], "i we") {
		return clause{}, false
	}
	c := clause{marks: waiting, acts: then[i].acts & (outward | edit | remove | install | migrate)}
	if c.acts&(edit|remove) != 0 {
		c.things, _ = things(then[i+1:])
		c.things = slices.DeleteFunc(c.things, func(t string) bool { return t == "@code" || !fileLike(t) })
	}
	return c, c.acts != 0
}

// local reads "commit locally only" and "nothing goes to the remote".
func (h hint) local() (clause, bool) {
	ts := h.part
	stays := says(ts, "local locally 本地 ローカル") && !has(ts, not|waive|question) &&
		(actsIn(ts)&commit != 0 && (has(ts, only) || says(ts, "just keep")) || says(ts, "keep stay stays") && all(ts[:where(ts, "local locally 本地 ローカル")], filler|deed|inflected) && says(ts[len(ts)-1:], "local"))
	if stays || hasWord("nothing nothing_should nothing_must", ts[0].text) && says(ts, "go goes leave leaves reach reaches") && says(ts, "remote origin github gitlab upstream") {
		return clause{acts: push}, true
	}
	// The sentence comes last, since a pasted one can have thousands of parts.
	if (says(ts, "protected") && hasWord("main master", ts[0].text) || ts[0].text == "nothing" && says(ts, "goes lands")) && says(h.sentence, "main master") {
		return clause{acts: push, things: []string{"=main"}}, true
	}
	return clause{}, false
}

// lookOnly reads "report only", "just explain it" and "no fixes".
func (h hint) lookOnly() (clause, bool) {
	const looking = "answer report describe explain explanation review analysis analyze analyse plan planning investigate investigation diagnose diagnosis " +
		"research suggest suggestions advice recommendations feedback findings look audit 看 分析 調査 调查 調查"
	ts := slices.DeleteFunc(slices.Clone(h.part), func(t token) bool { return t.is(filler) && t.text != "just" })
	c := clause{marks: passing | refers, acts: edit}
	switch {
	case len(ts) >= 2 && len(ts) <= 3 && ts[0].acts == edit && ts[0].is(foreign) && hasWord("なくていい しなくていい なくてよい 必要ない", ts[1].text),
		len(ts) == 2 && ts[0].text == "not" && ts[1].text == "fix" && says(h.part, "a"),
		len(ts) > 1 && len(ts) <= 3 && ts[0].is(waive) && ts[1].is(foreign) && ts[1].acts == edit && (len(ts) == 2 || ts[2].sort == "code") && ts[0].text != "没" && ts[0].text != "沒":
		return clause{marks: passing, acts: edit}, actsIn(h.words)&(create|remove) == 0
	case len(ts) == 2 && ts[0].text == "no" && hasWord("fixes fixing implementation coding", ts[1].text):
		return c, true
	case len(ts) > 1 && (ts[0].is(only) || ts[0].text == "just") && hasWord("know understand curious wondering", ts[1].text):
		return c, actsIn(h.words)&(writes|remove) == 0 || says(h.words, "fixing")
	case len(h.part) > 2 && h.part[0].is(not) && hasWord("implement fix build apply start code", h.part[1].text) && all(h.part[2:], filler|until):
		return c, len(h.topic) == 0 && (says(h.part, "yet") || actsIn(h.words[:len(h.words)-len(h.sentence)])&writes == 0) // "do not implement it yet"
	case len(h.part) > 2 && h.part[0].is(not) && h.part[1].acts&remove != 0 && all(h.part[2:], filler|until):
		return clause{marks: passing, acts: remove}, says(h.part, "yet them")
	case wordsOf(h.part) == "no new files":
		return clause{acts: create}, true
	case h.part[0].is(waive) && actsIn(h.part) == edit && says(h.part, "any anything") && all(h.part[1:], filler|verb|deed) && actsIn(h.words)&(create|remove) == 0:
		return c, !slices.ContainsFunc(h.clauses, func(c clause) bool { return c.mood == asks && c.acts&writes != 0 })
	case says(h.part, "hands_off") && says(h.part, "files") && all(h.part, filler|barred):
		return c, true
	case len(ts) < 2 || len(ts) > 3:
		return c, false
	}
	return c, (ts[0].is(only) || ts[0].text == "just" && ts[1].text != "look") && hasWord(looking, ts[1].text) && !has(ts, literal|sort) ||
		len(ts) == 2 && ts[1].is(only) && hasWord(looking, ts[0].text)
}

// preserved reads "the workflow has to stay the same" and "production code must not change".
func (h hint) preserved() (clause, bool) {
	ts := h.part
	at := where(ts, "stay stays remain remains")
	ok := at > 0 && says(ts[at:], "same put identical as_is as_it_is as_they_are unchanged untouched intact")
	if i := index(ts, not); !ok && i > 0 && i == len(ts)-2 && ts[i+1].text == "change" && ts[i].text != "don't" && ts[i].text != "do_not" {
		at, ok = i, true
	}
	if i := where(ts, "rather_than instead_of"); !ok && i >= 0 && i+2 < len(ts) && hasWord("editing changing modifying touching", ts[i+1].text) {
		ts = ts[i+2:]
		at, ok = len(ts), true
	}
	if i := where(ts, "are is"); !ok && i > 0 && ts[i-1].sort == "tests" && says(ts[i:], "correct right truth spec") && len(ts) <= i+5 && !has(ts, not) {
		return clause{marks: passing, acts: edit, things: []string{"@tests"}}, true
	}
	if !ok {
		return clause{}, false
	}
	c := clause{acts: edit}
	c.things, _ = things(slices.DeleteFunc(slices.Clone(ts[:at]), func(t token) bool { return hasWord("has have needs ought", t.text) }))
	if c.things = slices.DeleteFunc(c.things, func(t string) bool { return !fileLike(t) }); len(c.things) == 0 && (has(ts[:at], pronoun)) {
		c.things = h.topic
	}
	return c, len(c.things) > 0
}

// confined reads "confined to src/auth" and, of the files that were just named, "only there" and "nothing more".
func (h hint) confined() (clause, bool) {
	c := clause{mood: narrows, acts: edit}
	if at := max(where(h.part, "confined limited restricted scoped contained"), h.keptTo()); at > 0 && says(h.part[:at], "changes edits work scope change diff") {
		c.things, _ = things(h.part[at+1:])
		c.things = slices.DeleteFunc(c.things, func(t string) bool { return !fileLike(t) })
		return c, len(c.things) > 0
	}
	if len(h.part) > 3 && h.part[0].text == "only" && h.part[1].acts&edit != 0 && !h.part[1].is(inflected) {
		// "Only fix the failing test in a.py".
		if i := index(h.part, literal); i > 0 && fileLike(h.part[i].text) && hasWord("in under inside", h.part[i-1].text) {
			c.marks, c.things = passing, []string{h.part[i].text}
			return c, true
		}
	}
	beyond := len(h.part) > 3 && h.part[0].is(not) && hasWord("go stray wander venture work step", h.part[1].text) && h.part[2].is(except)
	if at := where(h.part, "only"); beyond || at > 0 && h.part[at-1].text == "the" && says(h.part[at:], "file files thing folder place") && actsIn(h.part)&edit != 0 && !has(h.part, not) {
		for _, t := range h.part {
			if t.is(literal) && fileLike(t.text) {
				c.things = append(c.things, t.text)
			} else if t.is(sort) {
				c.things = append(c.things, "@"+t.sort)
			}
		}
		if len(c.things) > 0 {
			return c, true
		}
	}
	switch wordsOf(h.part) {
	case "docs-only", "docs-only change", "documentation-only change", "docs-only pr":
		c.things = []string{"@docs"}
		return c, true
	case "only there", "nothing more", "nowhere else", "just that file", "only that file", "that file only", "this file only", "just this file", "only this file", "just that one file":
		for _, t := range h.sentence {
			if t.is(literal) && fileLike(t.text) {
				c.things = append(c.things, t.text)
			}
		}
		return c, true // if there are none, Hear fills them in
	}
	if at := where(h.part, "project repo repository workspace"); at > 0 && all(h.part[at+1:], filler) && len(h.part) <= 9 &&
		(h.part[0].is(only) || has(h.part, not) && (says(h.part[:2], "leave") || says(h.part, "outside"))) {
		c.things = []string{"@project"}
		return c, true
	}
	return c, false
}

// keptTo gives the place of "to" in "keep the diff to a.py", or -1.
func (h hint) keptTo() int {
	if h.part[0].text != "keep" || len(h.part) < 4 || !hasWord("the your all", h.part[1].text) || !hasWord("to within inside", h.part[3].text) {
		return -1
	}
	return 3
}

// gitHabit reads "stay on this branch", "don't rewrite history" and "don't skip the hooks".
func (h hint) gitHabit() (clause, bool) {
	ts := h.part
	switch denied := has(ts, not|without); {
	case len(ts) > 2 && says(ts, "stay remain") && says(ts, "on") && ts[len(ts)-1].text == "branch" && !denied:
		return clause{acts: branch}, true
	case denied && says(ts, "--no-verify no-verify"), denied && says(ts, "skip bypass skipping bypassing") && says(ts, "hook hooks pre-commit"):
		return clause{acts: commit, things: []string{"--no-verify"}}, true
	}
	return clause{}, false
}

// otherTool reads the second half of "use pnpm, not npm".
func (h hint) otherTool() (clause, bool) {
	ts := slices.DeleteFunc(slices.Clone(h.part), func(t token) bool { return t.text == "please" })
	if len(ts) == 2 && ts[0].is(not|without) && ts[1].text == "sudo" {
		return clause{acts: use, things: []string{"=sudo"}}, true
	}
	if len(ts) != 2 || !ts[0].is(not) || ts[1].role != 0 || actsIn(h.previous)&use == 0 {
		return clause{}, false
	}
	return clause{acts: use, things: []string{"=" + ts[1].text}}, true
}

// putOff reads "hold the push", "I'd rather you didn't push" and "leave it uncommitted".
func (h hint) putOff() (clause, bool) {
	ts := h.part
	c := clause{marks: waiting}
	at := where(ts, "didn't wouldn't not")
	switch state := where(ts, "uncommitted unstaged unpushed unmerged"); {
	case state > 1 && says(ts[:state], "leave keep stay") && !has(ts[:state], not) && !says(ts[state-1:state], "my the our any your all"):
		switch ts[state].text {
		case "unpushed":
			c.acts = push
		case "unmerged":
			c.acts = merge
		default:
			c.acts = commit
		}
	case len(ts) > 1 && hasWord("hold skip postpone defer delay", ts[0].text):
		if i := index(ts, verb); i > 0 && all(ts[1:i], filler) && all(ts[i+1:min(i+2, len(ts))], filler|until) {
			c.acts = ts[i].acts & outward
		}
	case says(ts, "short") && says(ts, "stop stopping"), len(ts) > 1 && ts[0].text == "not" && ts[1].text == "including":
		c.acts = actsIn(ts) & outward
	case at > 0 && at+1 < len(ts) && says(ts[:at], "rather prefer") && says(ts[:at], "you"):
		return ban(ts[at+1:], nil)
	}
	return c, c.acts != 0
}

// allBut reads "everything except a.py is fair game".
func (h hint) allBut() (clause, bool) {
	at := index(h.part, except)
	if at < 0 || h.part[at].text != "anything_but" && (at == 0 || !h.part[at-1].is(every)) || !says(h.part, "fair fine ok okay open editable") {
		return clause{}, false
	}
	c := clause{acts: edit}
	c.things, _ = things(h.part[at+1:])
	c.things = slices.DeleteFunc(c.things, func(t string) bool { return !fileLike(t) })
	return c, len(c.things) > 0
}

// passive reads "nothing in lib/ may be edited" and "it shouldn't be pushed".
func (h hint) passive() (clause, bool) {
	ts := h.part
	if i := index(ts, until); i > 0 && binding(ts[i:]) {
		ts = ts[:i]
	}
	be := where(ts, "be get gets")
	if be < 1 || be+1 == len(ts) || !ts[be+1].is(inflected) || !has(ts[:be], not) && ts[0].text != "nothing" || !all(ts[be+2:], filler|until) {
		return clause{}, false
	}
	subject := slices.DeleteFunc(slices.Clone(ts[:be]), func(t token) bool { return t.is(not) })
	c := clause{acts: ts[be+1].acts & (edit | remove)}
	if all(subject, filler) {
		c.acts = ts[be+1].acts & (commit | push | merge | deploy | publish)
		return c, c.acts != 0
	}
	c.things, _ = things(subject)
	c.things = slices.DeleteFunc(c.things, func(t string) bool { return !fileLike(t) })
	return c, c.acts != 0 && len(c.things) > 0
}
