package goal

import (
	"slices"
	"strings"
)

// A mood is what a clause does with its acts.
type mood uint8

const (
	asks    mood = iota + 1
	forbids      // the acts, on the things if there are any
	narrows      // changes to anything but the things
)

// A mark is a set of facts about a clause.
type mark uint8

const (
	unsure  mark = 1 << iota // a limit that may have been misread, or overtaken: it asks and does not deny
	passing                  // a limit that ends with the goal that it came with
	waiting                  // a limit that waits for the user's go-ahead
	allows                   // a request that only gives leave
	refers                   // it points back: "delete it"
	loose                    // it is in a language whose word order is not read
	sweeps                   // it says "all" or "everything"
	implied                  // a scope that the user did not put into words
)

// A clause is one request or limit.
type clause struct {
	mood  mood
	marks mark
	acts  act
	age   int // how many goals have come since
	// things are the direct objects: a literal as it was written, "@" and a
	// sort, or "=" and a noun.
	things []string
	// words are the clause's words, and around those of its whole sentence.
	words, around string
}

func has(ts []token, r role) bool { return index(ts, r) >= 0 }

func index(ts []token, r role) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(r) })
}

// all reports whether every word has one of the roles.
func all(ts []token, r role) bool {
	return !slices.ContainsFunc(ts, func(t token) bool { return !t.is(r) })
}

func wordsOf(ts []token) string {
	var words []string
	for _, t := range ts[:min(len(ts), 120)] {
		if !t.is(pause) {
			words = append(words, strings.ReplaceAll(t.text, " ", "_"))
		}
	}
	return strings.Join(words, " ")
}

// split cuts a sentence at its pauses, and keeps a list of objects with its verb.
func split(sentence []token) [][]token {
	var parts [][]token
	start, aside := 0, false
	for i := 0; i <= len(sentence); i++ {
		end := i
		if i < len(sentence) {
			// In Japanese and Korean the negation closes its clause.
			if closes := sentence[i].is(notAfter) && sentence[i].text[0] >= 0xe3 && i > start; closes {
				end++
			} else if !sentence[i].is(pause) {
				continue
			}
		}
		part := sentence[start:end:end]
		start = i + 1
		last := len(parts) - 1
		switch {
		case len(part) == 0:
		case last >= 0 && len(parts[last]) == 1 && hasWord("do_not don't never", parts[last][0].text):
			// "Do not, under any circumstances, push": the aside is dropped.
			if part[0].is(verb) && aside {
				parts[last] = append(parts[last], part...)
			} else if !part[0].is(prep) {
				parts = append(parts, part)
			} else {
				aside = true
			}
		case last >= 0 && listed(parts[last], part):
			parts[last] = append(append(parts[last], token{text: "or", role: or}), part...)
		default:
			parts = append(parts, alternatives(part)...)
		}
	}
	return parts
}

// alternatives makes two bans of "don't change a.py or add dependencies".
func alternatives(part []token) [][]token {
	if at := index(part, not); at >= 0 {
		for i := at + 2; i+2 < len(part); i++ {
			if part[i].is(or) && !part[i-1].is(verb) && part[i+1].is(verb) && !part[i+1].is(inflected|foreign) {
				return [][]token{part[:i:i], slices.Concat(part[at:at+1], part[i+1:])}
			}
		}
	}
	return [][]token{part}
}

// listed reports whether next goes on with the list that before began.
func listed(before, next []token) bool {
	if len(before) > 200 {
		return false
	}
	last := before[len(before)-1]
	if last.is(verb) && has(before, not|without) {
		// "Do not commit, push or merge", but not "don't push, commit".
		return next[0].is(verb|or|inflected) && has(next, or) || last.is(inflected) && strings.HasSuffix(next[0].text, "ing") || all(next, verb) && has(before, or) || len(next) == 1 && next[0].acts&(push|merge|deploy|publish) != 0
	}
	if all(before, filler|literal|sort|or) && has(before, literal|sort) && has(next, barred|notAfter) && has(next, literal|sort) {
		return true
	}
	if !last.is(literal|sort|filler) && !last.plain() || last.is(pronoun) && !has(next, literal|sort) || has(before, notAfter) || next[0].is(verb) {
		return false
	}
	named := 0
	for i, t := range next {
		switch {
		case t.is(every) && i+2 < len(next) && next[i+1].is(prep) && has(before, not): // "or anything in lib/"
		case t.text == "is" || t.text == "are" || t.is(pronoun|other|every):
			return false
		case t.role == 0:
			named++
		case !t.is(filler | literal | sort | or | barred):
			return false
		}
	}
	return named <= 2 && (has(next, literal|sort) || named > 0 && !has(before, not)) && (!has(next, barred) || !has(next, verb) && before[0].text == "leave")
}

// read adds the requests and limits of one sentence.
func (r *reading) read(sentence []token) {
	r.words = append(r.words, sentence...)
	around := wordsOf(sentence)
	asking := false // whether a question is open
	framed := false // whether the sentence has set a scene in the program
	var condition, previous []token
	for _, part := range split(sentence) {
		found, rest := limits(part)
		hinted := len(found) == 0
		if hinted {
			if found = r.hinted(part, previous, sentence); found != nil && part[0].text == "nothing" {
				rest = nil
			}
		}
		found = excepted(found, previous)
		previous = part
		if len(part) > 2 && hasWord("is are was were has does did", part[0].text) {
			found, asking = nil, true
		}
		switch {
		case !binding(condition) && !sequences(condition):
			found, framed = nil, framed || len(found) > 0 || has(part, not)
		case framed || r.dictated || len(condition) > 0 && hasWord("if when whenever", condition[0].text) && !says(condition, "you you're you've say ask tell"):
			found, framed = described(found), framed || len(found) > 0
		}
		framed, r.dictated = framed || frames(part) || has(part, without) && specifies(part), r.dictated || dictates(part)
		if condition = nil; part[0].is(until) && len(found) == 0 {
			condition = part
		}
		for _, t := range rest {
			r.spoken |= t.acts
		}
		if c, ok := request(rest); ok && !asking {
			found = append(append(found, c), spared(c, rest)...)
		} else if n := len(r.clauses); n > 0 && r.clauses[n-1].mood == asks && r.clauses[n-1].around == around && part[0].text == "not" {
			if c, ok := ban(part[1:], nil); ok && part[1].is(verb) {
				c.words = wordsOf(part)
				found = append(found, c) // "you can commit but not push"
			}
			found = append(found, spared(r.clauses[n-1], slices.Concat([]token{{role: except}}, part[1:]))...)
		} else if n > 0 && r.clauses[n-1].mood == asks && r.clauses[n-1].around == around && part[0].is(except) && len(found) == 0 && bare(part[1:], "") {
			found = spared(r.clauses[n-1], part)
		} else if i := slices.IndexFunc(part, func(t token) bool { return t.text == "keep" }); i >= 0 && len(found) == 0 && all(part, filler|literal|or) {
			found = spared(clause{acts: remove | discard}, slices.Concat([]token{{role: except}}, part[i+1:]))
		}
		asking = len(part) > 1 && part[0].is(question) && has(part, verb) && slices.ContainsFunc(part, func(t token) bool { return t.text == "to" || t.text == "i" })
		for _, c := range found {
			if c.total() && len(c.things) == 0 && r.path != "" && strings.HasSuffix(c.words, " there") {
				c.things = []string{r.path}
			}
			if c.around = around; c.marks&refers != 0 && len(c.things) == 0 && (c.mood == forbids && !hinted || c.acts&(writes|remove|discard) != 0) {
				if at := index(part, not); at > 1 && part[0].is(literal) && fileLike(part[0].text) {
					r.topic = []string{part[0].text} // "a.py is generated so don't edit it"
				}
				if c.things = r.topic; len(c.things) == 0 && r.path != "" && (hasAny(c.words, "folder directory dir file") || c.mood == asks && c.acts == edit && len(r.holder) == 0) {
					c.things = []string{r.path}
				}
				if c.mood == forbids && len(c.things) == 0 {
					if hints := r.hinted(part, nil, sentence); len(hints) > 0 {
						r.clauses = append(r.clauses, hints[0])
					} else if len(r.clauses) > 0 && r.clauses[len(r.clauses)-1].acts == look {
						c.marks |= unsure | passing // "find them, but don't change them"
						r.clauses = append(r.clauses, c)
					}
					continue // nobody but the user knows what "it" is
				}
			}
			r.clauses = append(r.clauses, c)
		}
		r.follow(part)
	}
}

// excepted turns "apart from the README, change nothing" into a scope.
func excepted(found []clause, previous []token) []clause {
	if len(found) != 1 || len(found[0].things) > 0 || found[0].acts&edit == 0 || !has(previous, except) || has(previous, verb) {
		return found
	}
	names, _ := things(previous)
	if names = slices.DeleteFunc(names, func(t string) bool { return !fileLike(t) }); len(names) > 0 {
		found[0].mood, found[0].things = narrows, names
	}
	return found
}

// follow keeps track of the files that a later "it" would stand for.
func (r *reading) follow(part []token) {
	for _, t := range part {
		if t.is(literal) && fileLike(t.text) {
			r.path = t.text
		}
	}
	var topic []string
	for i, t := range part {
		switch {
		case i > 0 && part[i-1].is(prep) && len(topic) == 0 && slices.ContainsFunc(part[:i], func(t token) bool { return t.role == 0 }):
			r.topic = nil // "a stray import in a.py": the file is only the place
			return
		case t.is(literal) && fileLike(t.text):
			topic = append(topic, t.text)
		case t.is(sort) && (i+1 == len(part) || part[i+1].role != 0 || hasWord("has have", part[i+1].text) || i == 1 && part[0].is(article) && strings.HasSuffix(t.text, "s")):
			topic = append(topic, "@"+t.sort)
		case t.plain() && i+1 < len(part) && hasWord("folder directory dir", part[i+1].text):
			topic = append(topic, "="+t.text)
		}
		if hasWord("is are has have", t.text) && len(topic) > 0 {
			if t.text[0] == 'h' {
				r.holder, r.topic = topic, nil // "it" is then what the file has
				return
			}
			break
		}
	}
	if len(topic) > 0 || slices.ContainsFunc(part, func(t token) bool { return t.role == 0 }) && !has(part, pronoun) {
		r.topic = topic[:min(len(topic), 8)]
	}
}

// spared gives the limit in "format everything except a.py".
func spared(request clause, ts []token) []clause {
	at := index(ts, except)
	if at < 0 || request.acts&(edit|remove) == 0 || has(ts[at:], verb) && !has(ts[at:], sort) {
		return nil
	}
	c := clause{mood: forbids, marks: passing, acts: request.acts & (edit | remove), words: strings.TrimSpace("not" + wordsOf(ts[at:])[len(ts[at].text):])}
	if c, ok := aimed(c, ts[at+1:]); ok && len(c.things) > 0 && c.mood == forbids {
		return []clause{c}
	}
	return nil
}

// binding reports whether a limit holds under a condition. "Until I say so"
// does; of "if the tests fail" Remit cannot tell, and leaves it to the agent.
func binding(condition []token) bool {
	return len(condition) == 0 || !hasWord("until till unless before if when whenever without once after 如果 除非 場合 なら", condition[0].text) ||
		slices.ContainsFunc(condition, func(t token) bool {
			return hasWord("i i've i'm i'll me my we we've us asking asked told approval permission confirmation confirming 我 私", t.text)
		})
}

// sequences reports whether a condition only says when: "after fixing it", "once you are done".
func sequences(condition []token) bool {
	return len(condition) > 1 && hasWord("after once when", condition[0].text) &&
		(condition[1].is(inflected) || hasWord("you you're you've done finished that it it's everything", condition[1].text))
}

// lead is what may stand before the verb of an order.
const lead = filler | also | assent | keepOn | only | until | or

// request reads a clause as an order: a plain verb with nothing but filler before it.
func request(ts []token) (clause, bool) {
	c := clause{mood: asks}
	free := slices.ContainsFunc(ts, func(t token) bool { return t.is(foreign) || t.text[0] >= 0xe3 })
	at := index(ts, verb|light)
	if at < 0 || has(ts[:at], question) || free && has(ts, question) {
		return c, false
	}
	first := ts[at]
	switch {
	case free:
	case first.is(inflected), at > 0 && ts[at-1].is(article):
		// "Pushing is fine now", "the tests may be changed".
		if !has(ts, permit) || has(ts, not) {
			return c, false
		}
	case !all(ts[:at], lead) && !has(ts[:at], permit) && !strings.HasSuffix(ts[at-1].text, "ly") && !toYou(ts[:at]):
		return c, false
	}
	if c.acts = first.acts; free {
		c.marks = loose
	}
	end := len(ts)
	for i := at + 1; i < len(ts); i++ {
		t := ts[i]
		if (t.is(question|until) || hasWord("so like using match matches ready", t.text)) && !free {
			end = i
			break
		}
		carried := first.is(light) && (t.is(deed) || t.is(verb) && !t.is(inflected) && (first.acts&writes == 0 || i <= at+3 && all(ts[i+1:min(i+2, len(ts))], filler|literal|until)))
		if free || carried || t.acts == force || ts[i-1].is(or) && t.is(verb) || first.acts == force {
			c.acts |= t.acts
		}
	}
	if i := index(ts[:end], except); i > at {
		end = i
	}
	objects := ts[at+1 : end]
	if free || has(ts, permit) && has(ts[:at], literal|sort) {
		objects = slices.DeleteFunc(slices.Clone(ts), func(t token) bool { return t.is(verb | light) })
	}
	if has(ts[:at], except) && !free {
		objects = nil // "anything but a.py is fine to edit" does not ask for a.py
	}
	if c.acts == edit && len(objects) > 1 && objects[0].text == "it" && objects[1].is(prep) {
		objects = objects[:1] // "change it to 4"
	}
	c.things, _ = things(objects)
	c.words = wordsOf(ts[:end])
	if has(ts, permit) {
		c.marks |= allows
	}
	if has(objects, every) {
		c.marks |= sweeps
	}
	if all(objects, filler|also) {
		c.marks |= refers
	}
	return c, c.acts != 0 || first.is(light)
}

// toYou reports whether the words end as "… want you to" and "… time to" do.
func toYou(ts []token) bool {
	n := len(ts)
	return n >= 2 && ts[n-1].text == "to" && hasWord("you time task job is need want like have me", ts[n-2].text) ||
		n >= 1 && hasWord("please just you so", ts[n-1].text)
}

// things gives the direct objects among the words after a verb. In "the import
// from a.py" the file is only a place, but in "everything in tests/" it is the
// object. Exact is false if words were left over that may narrow the meaning.
func things(ts []token) (found []string, exact bool) {
	exact = true
	for len(ts) > 0 {
		phrase := ts
		if i := index(ts, or); i >= 0 {
			phrase, ts = ts[:i], ts[i+1:]
		} else {
			ts = nil
		}
		var named []string
		var nouns []string
		for i, t := range phrase {
			if t.is(prep) && len(named)+len(nouns) > 0 {
				if j := index(phrase[i:], literal); j >= 0 && len(named) == 1 && named[0][0] == '@' {
					named[0] = phrase[i+j].text // "the tests in tests/unit"
				}
				break
			}
			switch {
			case t.sort == "config" && i > 0 && phrase[i-1].text == "git":
				named = append(named, ".git/config")
			case t.is(literal):
				named = append(named, t.text)
			case t.is(sort) && i > 0 && phrase[i-1].is(sort) && (t.sort == "config" || t.sort == "code"):
				named, nouns = append(named, "@"+phrase[i-1].sort), nouns[:max(0, len(nouns)-1)] // "the CI config"
			case t.sort == "code" && len(nouns) == 1 && len(named) == 0 && phrase[i-1].text == nouns[0] && phrase[i-1].role == 0 && i > 1 && phrase[i-2].text == "the":
			// "The auth code" is whatever is called auth.
			case t.is(sort) && (i+1 == len(phrase) || phrase[i+1].role != 0 && !phrase[i+1].is(sort) || t.sort == "readme"):
				named = append(named, "@"+t.sort)
			case t.is(sort) || t.plain() && (!t.is(deed) || t.acts != edit) || t.text == "sudo" && len(phrase) == 1:
				nouns = append(nouns, t.text)
			}
		}
		if len(named) == 0 && len(nouns) > 0 {
			named, nouns = []string{"=" + nouns[len(nouns)-1]}, nouns[:len(nouns)-1]
		}
		found, exact = append(found, named...), exact && len(nouns) == 0
	}
	return found[:min(len(found), 32)], exact
}
