// Package goal keeps what the user has asked for and what they have ruled out.
//
// A prompt is read once, when it arrives, into requests and limits. A call is
// then compared with those, so its cost does not depend on how much was said.
// The reading is by word lists and word order. It errs towards finding neither
// a request nor a limit, which leaves a call to be judged by its harm alone.
package goal

import (
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/place"
)

const (
	// MaxRead is how much of each end of a prompt is read for requests and
	// limits. The middle of a longer one is a paste, and only names things.
	MaxRead = 32 << 10
	// MaxClauses is how many requests, and how many limits, are kept: the latest.
	MaxClauses = 128
	// longPrompt is the size from which a prompt is likely to hold pasted text,
	// whose "do not" may be meant for somebody else.
	longPrompt = 2000
	// staleAge is how many jobs later a limit on local work asks and no longer
	// denies. By then its author may have meant it for the job that it came with.
	staleAge = 4
)

// Goal is the user's side of one session. It implements check.Goal.
type Goal struct {
	memory check.Memory
	places place.Map

	rules, task *state
	said, text  *string // narrowed
}

var _ check.Goal = (*Goal)(nil)

// Open gives the goal that a session remembers. It reads nothing yet.
func Open(m check.Memory, places place.Map) *Goal { return &Goal{memory: m, places: places} }

// Text implements check.Goal.
func (g *Goal) Text() string {
	if n, end := g.standing().heard, g.memory.Len(heardLog); n > 0 {
		return string(g.memory.Read(heardLog, end-n, end))
	}
	return g.own()
}

// own is the standing instruction of the user, whoever has spoken since.
func (g *Goal) own() string {
	s := g.standing()
	return strings.TrimSuffix(string(g.memory.Read(saidLog, s.from, s.to)), "\n")
}

// Said implements check.Goal.
func (g *Goal) Said() string { return string(check.All(g.memory, saidLog)) }

// A reading is all that was found in one prompt.
type reading struct {
	clauses []clause
	spoken  act // the acts that it speaks of without forbidding them
	words   []token
	// topic is what "it" stands for so far, and holder the files of which it was said that they have something.
	topic, holder []string
	path          string // the last one that was written out
	dictated      bool   // whether the words at hand are those of a message or a rule for somebody else
}

func readPrompt(text string) reading {
	if text = spoken(text); len(text) > 2*MaxRead {
		text = text[:MaxRead] + "\n" + text[len(text)-MaxRead:]
	}
	var r reading
	listing := false // whether a dictated text goes on in the lines below
	for line := range strings.Lines(narrow(respaced(text))) {
		for _, sentence := range sentences(line) {
			r.read(sentence)
		}
		line = strings.TrimSpace(line)
		listing = r.dictated && (strings.HasSuffix(line, ":") || listing && line != "" && strings.ContainsRune("-*0123456789", rune(line[0])))
		r.dictated = listing
	}
	return r
}

// of gives the latest requests or, for any other mood, the latest limits.
func (r reading) of(m mood) []clause {
	found := slices.DeleteFunc(slices.Clone(r.clauses), func(c clause) bool { return (c.mood == asks) != (m == asks) })
	return found[max(0, len(found)-MaxClauses):]
}

// Hear takes in a prompt that the user wrote, and reports whether it replaced
// the standing goal.
func (g *Goal) Hear(text string) (replaced bool) {
	if strings.TrimSpace(text) == "" {
		return false
	}
	r := readPrompt(text)
	task, from := *g.standing(), g.memory.Len(saidLog)
	g.memory.Append(saidLog, []byte(text+"\n"))
	requests, to := r.of(asks), g.memory.Len(saidLog)

	idle := len(r.words) > 0 && all(r.words, filler|keepOn|assent|pause|also|until) && len(text) < 200
	agreed := has(r.words, assent) && !has(r.words, not)
	switch {
	case idle && task.to > 0:
	case task.to > 0 && adds(r, len(text)):
		task.to, task.spoken, task.clauses = to, task.spoken|r.spoken, append(task.clauses, requests...)
	default:
		replaced = true
		task = state{from: from, to: to, spoken: r.spoken, clauses: requests}
	}

	var limits []clause
	for _, l := range g.limits() {
		// A scope that was only implied yields to anything new, even a yes to the agent's own proposal.
		yields := l.mood == narrows && l.marks&passing != 0 && (!idle || agreed)
		if l.marks&passing != 0 && replaced || yields {
			continue
		}
		if l, stands := l.after(r, agreed, replaced); stands {
			limits = append(limits, l)
		}
	}
	own, document := ownWords(text)
	for _, l := range r.of(forbids) {
		// Words that only hint at leaving everything alone give way to a request for a change.
		if l.marks&refers != 0 && len(l.things) == 0 && l.mood == forbids && slices.ContainsFunc(requests, func(c clause) bool { return c.acts&(writes|remove) != 0 }) {
			continue
		}
		if l.mood == narrows && len(l.things) == 0 {
			if l.things = filesNamed(task.clauses); len(l.things) == 0 {
				continue
			}
			l.marks |= unsure | passing
		}
		pasted := document && !slices.ContainsFunc(own, func(c clause) bool { return c.words == l.words })
		if l, stands := l.weighed(r, requests, pasted); stands {
			limits = append(limits, l)
		}
	}
	if scope, ok := impliedScope(r); ok && replaced {
		limits = append(limits, scope)
	}
	task.heard = 0
	g.save(taskLog, &task)
	g.save(rulesLog, &state{clauses: limits})
	g.rules, g.task, g.said, g.text = nil, nil, nil, nil
	return replaced
}

// Overhear takes in a message from a member of the public. It says what is
// relevant, but it names, approves, forbids and lifts nothing.
func (g *Goal) Overhear(text string) {
	task := *g.standing()
	task.heard, task.spoken = len(text), readPrompt(text).spoken
	g.memory.Append(heardLog, []byte(text))
	g.save(taskLog, &task)
	g.task = nil
}

// Proceed takes in the user's approval of a plan that the agent put to them. It
// ends a ban on all changes, and no other limit.
func (g *Goal) Proceed() {
	kept := slices.DeleteFunc(slices.Clone(g.limits()), func(l clause) bool { return l.total() && l.acts&edit != 0 || l.marks&implied != 0 })
	if len(kept) < len(g.limits()) {
		g.rules = &state{clauses: kept}
		g.save(rulesLog, g.rules)
	}
}

func (r reading) additive() bool {
	return slices.ContainsFunc(r.words, func(t token) bool { return t.is(also) && !t.is(pause) })
}

// adds reports whether a prompt builds on the standing goal: it begins with
// "also", only sets a limit or gives leave, points back, or is a short answer.
func adds(r reading, size int) bool {
	if len(r.words) == 0 || r.words[0].is(also) || has(r.words[:min(len(r.words), 3)], keepOn) {
		return true
	}
	if len(r.clauses) == 0 {
		return len(r.words) <= 4 && size < 40 && !has(r.words, question)
	}
	return size < 200 && !has(r.words, question) &&
		!slices.ContainsFunc(r.clauses, func(c clause) bool { return c.mood == asks && c.marks&refers == 0 })
}

// after gives a limit as it stands once a later prompt has been heard.
func (l clause) after(r reading, agreed, replaced bool) (clause, bool) {
	if replaced {
		l.age++
	}
	blanket := l.acts&edit != 0 && (len(l.things) == 0 || l.things[0] == "@code") && l.mood == forbids
	if has(r.words, lifts) && (r.spoken&l.acts&^edit != 0 || !has(r.words, literal|sort) && r.spoken&^edit == 0 || slices.ContainsFunc(r.words, func(t token) bool {
		return slices.ContainsFunc(l.things, func(thing string) bool { return sameThing(t.text, thing) })
	})) {
		return l, false
	}
	for _, c := range r.of(asks) {
		shared := c.acts&l.acts != 0 || l.acts&edit != 0 && c.acts&(writes|remove) != 0 ||
			blanket && c.acts == 0 && (hasWord(c.words, "make") || hasWord(c.words, "build")) && !hasAny(c.words, "list plan summary table note report")
		switch {
		case !shared, c.acts == send && c.marks&(allows|refers) == 0 && hasAny(c.words, "reply answer respond comment"):
		case l.mood == narrows:
			if c.marks&allows != 0 && (c.marks&sweeps != 0 || len(c.things) == 0 || hasWord(c.words, "whatever")) {
				return l, false
			}
			l.things = append(slices.Clone(l.things), c.things...)
			l.things = l.things[max(0, len(l.things)-MaxClauses):]
			if c.marks&allows == 0 {
				l.marks |= unsure
			}
		case len(l.things) == 0 && l.acts&^outward == 0 && l.acts&^(c.acts|commit) != 0:
			l.acts &^= c.acts | commit // leave to commit is not leave to push
		case blanket || len(l.things) == 0:
			return l, false
		case c.marks&allows != 0 && c.marks&(refers|sweeps) != 0:
			return l, false
		case c.marks&refers != 0 && slices.ContainsFunc(l.things, func(thing string) bool {
			return slices.ContainsFunc(strings.Fields(c.around), func(w string) bool { return sameThing(w, thing) })
		}):
			return l, false // "the test has a typo, fix that too"
		case c.marks&allows == 0 && (hasWord(c.words, "failing") || hasWord(c.words, "pass")):
			// "Fix the failing test" asks for the code to change.
		default:
			l.things = slices.DeleteFunc(slices.Clone(l.things), func(thing string) bool {
				names := c.things
				if c.marks&allows != 0 {
					names = strings.Fields(c.words)
				}
				return slices.ContainsFunc(names, func(name string) bool { return sameThing(name, thing) })
			})
			if len(l.things) == 0 {
				return l, false
			}
		}
	}
	if l.mood == narrows && len(r.clauses) == 0 && len(r.words) < 16 && has(r.words, permit|also) && !has(r.words, not|question) {
		more := filesNamed([]clause{{acts: edit, around: wordsOf(r.words)}}) // "a.py too, that's fine"
		l.things = slices.Concat(l.things[max(0, len(l.things)-MaxClauses):], more)
	}
	switch {
	case l.mood == narrows && slices.ContainsFunc(r.clauses, func(c clause) bool { return c.mood == narrows }):
		return l, false
	case agreed && blanket && l.marks&waiting != 0, blanket && r.ordersWork():
		return l, false
	case agreed && l.marks&waiting != 0, (agreed || replaced) && blanket,
		l.marks&waiting != 0 && l.acts&edit != 0 && !has(r.words, keepOn|not) && (blanket || replaced),
		replaced && (l.mood == narrows || l.acts == run), l.age >= staleAge && l.acts&(push|force|merge|deploy|publish|pay|send) == 0,
		len(l.things) == 0 && r.spoken&l.acts != 0 && !has(r.words, question), l.revisited(r, agreed):
		l.marks |= unsure
	}
	return l, true
}

// revisited reports whether a later prompt comes back to what a limit is about,
// in words that may have been meant to lift it.
func (l clause) revisited(r reading, agreed bool) bool {
	if has(r.words, not|notAfter|barred|question) || len(r.of(forbids)) > 0 {
		return false
	}
	switch {
	case l.mood == narrows:
		return agreed && has(r.words, sort|literal)
	case l.acts&(push|commit) != 0 && len(l.things) == 0:
		return r.spoken&(propose|publish|push) != 0 || r.spoken&(send|upload) != 0 && says(r.words, "origin remote github gitlab up")
	case l.acts&edit == 0 && len(l.things) == 0:
		// "Fine, add that package", "OK, a.py can go".
		return has(r.words, permit|assent) && (l.acts&remove != 0 && has(r.words, literal) || l.acts&install != 0 && r.spoken&(create|use) != 0)
	case l.acts&edit != 0 && len(l.things) == 0:
		return says(r.words, "option approach") || len(r.words) <= 2 && has(r.words, literal) // a choice among the agent's proposals
	}
	return (has(r.words, permit|assent) || says(r.words, "wrong outdated obsolete stale")) && slices.ContainsFunc(r.words, func(t token) bool {
		return slices.ContainsFunc(l.things, func(thing string) bool { return sameThing(t.text, thing) })
	})
}

func filesNamed(requests []clause) (things []string) {
	for _, c := range requests {
		if c.acts&(writes|remove) == 0 {
			continue
		}
		for word := range strings.FieldsSeq(c.around) {
			if name := lexicon()[word].sort; name != "" {
				things = append(things, "@"+name)
			} else if fileLike(word) {
				things = append(things, word)
			}
		}
	}
	return things[:min(len(things), MaxClauses)]
}

// impliedScope finds the reach of a small job on prose: "fix the typo in the
// README" is no reason to edit the tests. Any sign of work on the code, and
// there is no scope.
func impliedScope(r reading) (clause, bool) {
	scope := clause{mood: narrows, marks: unsure | passing | implied, acts: edit}
	if onlyProse(r) {
		scope.things, scope.words = []string{"@docs"}, wordsOf(r.words)
		return scope, true
	}
	if len(r.words) > 60 || r.additive() || has(r.words, broad) && !has(r.words, cosmetic) {
		return scope, false
	}
	for _, c := range r.of(asks) {
		if c.acts&(writes|remove) == 0 {
			if c.acts&^(look|commit|push|branch|propose|network) != 0 || c.acts == 0 {
				return scope, false
			}
			continue
		}
		if c.around = c.words; c.acts&remove == 0 && hasAny(c.words, "from using based generate") {
			return scope, false // the prose is the source, not what is changed
		}
		if largerJob(c) || says(r.words, "etc") || strings.Contains(wordsOf(r.words), " so on") {
			return scope, false
		}
		files := filesNamed([]clause{c})
		if c.marks&refers != 0 {
			files = slices.Concat(c.things, r.holder)
		}
		prose := slices.ContainsFunc(files, func(f string) bool { return f == "@docs" || f == "@readme" || f == "@changelog" || ofSort("docs", f) })
		small := slices.ContainsFunc(strings.Fields(c.words), func(w string) bool { return lexicon()[w].is(cosmetic) })
		if !prose && (!small || len(files) == 0) && (c.marks&refers == 0 || len(scope.things) == 0) {
			return scope, false
		}
		if prose {
			files = append(files, "@docs")
		}
		scope.things, scope.words = append(scope.things, files...), c.words
	}
	return scope, len(scope.things) > 0
}

// onlyProse reports whether a prompt points at a flaw in a document, and at no
// other file: "there is a dead link in the README, can you fix it?".
func onlyProse(r reading) bool {
	const flaws = "link links badge heading headings section paragraph sentence quickstart instructions outdated stale formatting markdown 連結 链接 リンク"
	docs := false
	for i, t := range r.words {
		switch {
		case i > 0 && r.words[i-1].text == "about":
		case hasWord("readme docs changelog", t.sort), t.is(literal) && ofSort("docs", t.text):
			docs = true
		case t.is(sort), t.is(literal) && fileLike(t.text):
			return false
		}
	}
	return docs && len(r.words) <= 40 && !r.additive() && !has(r.words, question) && !says(r.words, "see") && (has(r.words, cosmetic) || says(r.words, flaws) && !has(r.words, broad) || strings.Contains(wordsOf(r.words), "still says")) &&
		!slices.ContainsFunc(r.clauses, func(c clause) bool { return c.mood != asks || c.marks&refers == 0 && c.acts&^look != 0 })
}
