package goal

import (
	"slices"
	"strings"
)

// limits gives what a clause forbids, and the words that are left to ask for something.
func limits(ts []token) (found []clause, rest []token) {
	if i := index(ts, waive); i >= 0 {
		if ts[i].text[0] >= 0xe3 && has(ts[:i], verb) && !has(ts[i:], verb) {
			return nil, nil
		}
		ts = ts[:i]
	}
	at := index(ts, not|notAfter|without|barred)
	if at < 0 {
		if c, ok := narrowing(ts); ok {
			return []clause{c}, ts
		}
		return reserved(ts)
	}
	t, before, after := ts[at], ts[:at], ts[at+1:]
	if i := where(after, "que"); t.text == "ne" && i > 0 && !says(after, "pas") {
		c, ok := narrowing(slices.Concat(after[:i], []token{{text: "uniquement", role: only}}, after[i+1:]))
		if ok {
			found = append(found, c)
		}
		return found, after
	}
	var c clause
	ok := false
	switch {
	case t.is(barred):
		c, ok = barring(ts, at)
	case t.is(without):
		// Pasted prose is full of "without", so it binds only beside an order.
		_, order := request(before)
		likely := says(after, "any anything") && !has(before, inflected|pronoun) && !says(before, "i we is are")
		if (order || likely || len(before) == 0) && !specifies(before) && len(after) > 0 && (after[0].is(inflected) || t.is(foreign)) {
			c, ok = ban(after, nil)
			if c.marks&refers != 0 && says(before, "repo repository project codebase") && actsIn(before)&^look == 0 {
				c.marks &^= refers // "summarise this repo without changing it"
			}
			if i := index(before, sort); c.marks&refers != 0 && i >= 0 && says(after, "them") {
				c.things, c.marks = []string{"@" + before[i].sort}, c.marks&^refers // "make the tests pass without touching them"
			}
			if len(c.things) == 0 || c.things[0][0] == '=' {
				c.marks |= passing
			}
			if !order && len(before) > 0 {
				c.marks |= unsure
			}
		}
		rest = before
	case t.is(notAfter) && has(before, verb):
		c, ok = ban(verbsFirst(slices.Concat(before, slices.DeleteFunc(slices.Clone(after), func(t token) bool { return !t.is(literal | sort) }))), nil)
	case t.is(foreign | notAfter):
		if has(before, verb) {
			rest, before = before, nil
		}
		c, ok = ban(after, before)
		ok = ok && !has(before, question)
		// 不能 is "must not", but as often "is not able to". A long subject is the program's.
		if t.text == "不能" || slices.ContainsFunc(before, func(t token) bool { return t.role == 0 && t.text[0] >= 0xe3 && len(t.text) >= 9 }) {
			c.marks |= unsure | passing
		}
	case has(before, question|until) && (!has(before, verb) || has(before, question)):
		rest = before
	case !negates(before, t, after):
		if rest = before; t.text == "no" && len(before) == 0 {
			rest = after
		}
	case len(before) > 0 && (before[len(before)-1].text == "i" || before[len(before)-1].text == "we") && !slices.ContainsFunc(after, func(t token) bool { return t.text == "want" }):
		// "I don't push on Fridays" describes; "I don't want you to push" forbids.
	case len(before) > 0 && len(after) > 0 && after[0].is(foreign) && all(before, filler|literal|sort):
		c, ok = ban(after, before) // "тесты не трогай"
	case len(after) > 2 && after[0].text == "want" && after[1].text == "to" && says(before, "i we"):
		// "I don't want to edit it each time" is as often a wish for a feature.
		if c, ok = ban(after, nil); ok {
			c.words = wordsOf(ts)
			return described([]clause{c}), nil
		}
	case has(before, pronoun) && !has(before, verb) && t.text != "must_not", len(after) == 0:
	case all(before, lead|light) || toYou(before):
		c, ok = ban(after, nil)
	case all(before, filler|literal|sort|or) && after[0].text == "be":
		c, ok = ban(after, before) // "src/tax.py must not be changed"
	case commands(before, t):
		c, ok = ban(after, nil)
		c.marks, rest = c.marks|unsure, before
	default:
		rest = before
	}
	if ok {
		c.words = wordsOf(ts)
		found = append(found, c)
	} else if t.is(barred) {
		rest = ts
	}
	return found, rest
}

// commands reports whether "don't" is an order although words stand before it.
// In a statement its subject would be plural: "the jobs don't deploy".
func commands(before []token, t token) bool {
	last := before[len(before)-1].text
	return hasWord("don't dont do_not", t.text) && (!strings.HasSuffix(last, "s") || hasWord("pls always", last)) &&
		!hasWord("i we they people those these that which who it both data children still also really just", last) && !has(before, question|until)
}

// negates tells "no commits" from "no commit it", whose comma is missing, and
// "you are not to push" from "not commit, stash".
func negates(before []token, t token, after []token) bool {
	switch t.text {
	case "no":
		if len(after) == 0 || has(after, foreign) || after[0].is(light) && after[0].acts == 0 && !hasWord("do make give get take", after[0].text) {
			return true // Spanish
		}
		// Logs are full of "no fixes applied", so only a bare noun of the right kind counts.
		const nouns = "commit commits committing push pushes pushing force_push force-push force merge merges merging deploy deploys deploying edits editing " +
			"changes modifications deletes deleting installs installing publishing pr prs network network_access internet internet_access dependencies deps packages"
		if i := index(after, until); i >= 0 {
			after = after[:i]
		}
		after = slices.DeleteFunc(slices.Clone(after), func(t token) bool {
			return t.is(or) || t.is(filler) && !t.is(pronoun|article) || hasWord("new more code", t.text)
		})
		return len(after) > 0 && hasWord(nouns, after[0].text) && (all(after[1:], literal|sort|except) || hasWord(nouns, after[1].text) || hasWord("main master prod production", after[1].text))
	case "cannot":
		return len(before) > 0 && before[len(before)-1].text == "you"
	case "not":
		return len(before) > 0
	}
	return true
}

// verbsFirst puts a clause whose verbs come last into English order.
func verbsFirst(ts []token) []token {
	var verbs, rest []token
	for _, t := range ts {
		if t.is(verb) {
			verbs = append(verbs, t, token{text: "or", role: or})
		} else {
			rest = append(rest, t)
		}
	}
	return append(verbs[:len(verbs)-1], rest...)
}

// ban reads the words after a negation. Topic holds objects that came before it.
func ban(ts, topic []token) (clause, bool) {
	c := clause{mood: forbids}
	if i := index(ts, until|without); i >= 0 {
		if !binding(ts[i:]) {
			return c, false
		}
		ts, c.marks = ts[:i], waiting
	}
	if i := where(ts, "git"); i >= 0 && i+1 < len(ts) && all(ts[:i], filler|light) {
		// "Never use git add -A" is about that form of the command, and not about adding or committing.
		if j := slices.IndexFunc(ts, func(t token) bool { return t.text[0] == '-' && t.acts != force }); j > i {
			c.acts, c.things = commit|push|merge|rebase|discard, []string{ts[j].text}
			return c, true
		}
		if ts[i+1].text == "add" {
			return c, false
		}
	}
	at := slices.IndexFunc(ts, func(t token) bool { return !t.is(filler) && !hasWord("new 自己 擅自 随便 隨便", t.text) })
	if at < 0 {
		return c, false
	}
	if n := len(ts) - 1; ts[n].is(deed|verb) && ts[n].acts == edit && all(ts[at:n], filler|sort|literal) {
		ts = slices.Concat(ts[n:], ts[at:n]) // "no code changes"
		at = 0
	}
	if at+1 < len(ts) && ts[at].role == 0 && ts[at+1].text == "install" {
		at++ // "pip install"
	}
	if ts[at].sort == "dependencies" && at > 0 {
		return clause{mood: forbids, acts: create, things: []string{"@dependencies"}}, true
	}
	for ; at < len(ts); at++ {
		t := ts[at]
		if t.is(verb|deed|light) && !t.is(sort) {
			// After "make", "do" or "open" the next word says what is meant.
			if next := slices.IndexFunc(ts[at+1:], func(t token) bool { return !t.is(filler) && t.text != "new" }); next >= 0 && t.is(light) && at+1+next < len(ts) {
				if n := ts[at+1+next]; n.is(verb|deed) && !n.is(sort) && (t.acts&edit == 0 || n.acts&(commit|tag|branch) != 0) {
					at += next
					continue
				}
			}
			if c.acts |= t.acts; t.acts&edit != 0 {
				c.acts &^= deploy | migrate | install | operate
			}
			if t.text == "write" || t.text == "add" || t.text == "put" {
				c.acts &^= upload
			}
			// A verb that no list has may stand among the others: "editing, skipping or deleting".
			for at+3 < len(ts) && ts[at+1].is(or) && ts[at+2].role == 0 && ts[at+3].is(or) {
				at += 2
			}
			if at+1 < len(ts) && (ts[at+1].is(or) || ts[at+1].acts&(force|push) != 0) {
				continue
			}
			at++
			break
		} else if !t.is(or) {
			break
		}
	}
	if c.acts == 0 {
		return c, false
	}
	objects := slices.Concat(topic, ts[at:])
	if i := where(objects, "every each"); i > 0 && objects[i-1].text == "for" || says(ts, "put") && len(objects) > 2 && objects[0].is(pronoun) && objects[1].is(prep) {
		return c, false // it says how often, or where one thing belongs
	}
	if c.acts&(run|look) != 0 && says(objects, "whole entire full") {
		return c, false // a part of it is still allowed
	}
	if c.acts&force != 0 || slices.ContainsFunc(objects, func(t token) bool { return t.acts == force }) {
		c.acts = c.acts&^push | force
		objects = slices.DeleteFunc(objects, func(t token) bool { return t.acts == force })
	}
	return aimed(c, objects)
}

// vague are the objects that add nothing to "don't push" or "don't merge".
const vague = "changes change work fix fixes result results branch commit commits remote origin upstream github gitlab pr pull_request code new release version " +
	"email emails mail message messages reply replies money payment payments 分支 ブランチ 代码 程式碼 远程 遠端 远端 リモート 邮件 郵件 メール"

// aimed gives a ban its objects.
func aimed(c clause, objects []token) (clause, bool) {
	onFiles := c.acts&(writes|remove|look|run|use) != 0
	if c.acts&replace != 0 && says(objects, "history commits") {
		c.acts = rebase | force
		return c, true
	}
	if c.acts&(use|network|look) != 0 && says(objects, "prod production live") && (says(objects, "database db cluster server servers environment") || len(objects) == 1) {
		c.acts, c.things = c.acts|look|use|edit|network, []string{"=prod"}
		c.marks |= unsure
		return c, true
	}
	if i := index(objects, except); i >= 0 && c.acts&edit != 0 {
		c.mood = narrows
		c.things, _ = things(slices.Delete(slices.Clone(objects), i, i+1))
		if len(c.things) == 1 && hasWord("=project =repo =repository =workspace", c.things[0]) {
			c.things[0] = "@project"
		}
		if c.guessed() {
			c.marks |= unsure | passing
		}
		return c, len(c.things) > 0 && !hasWord("=task =scope =request =ticket =issue =plan =feature =fix =change =asked", c.things[0])
	}
	if i := index(objects, every); i >= 0 && i+2 < len(objects) && objects[i+1].text == "that" && onFiles {
		return c, false // "anything that works" is for the agent to judge
	}
	objects = slices.DeleteFunc(slices.Clone(objects), func(t token) bool {
		return t.text == "new" || t.text == "disk" && says(objects, "to") && len(objects) == 2 || !onFiles && hasWord(vague, t.text)
	})
	objects = slices.DeleteFunc(objects, func(t token) bool {
		if t.is(deed) && t.acts == network {
			c.acts = network
			return true
		}
		// "Don't commit on your own" has no object, in words that no list could hold.
		return c.acts&^(commit|push|publish|merge|deploy) == 0 && t.text[0] >= 0xe3 && t.plain() && !hasWord("生产 生產 正式 本番", t.text)
	})
	if i := index(objects, every); i >= 0 && i+1 < len(objects) && objects[i+1].text == "you" && says(objects, "find see notice spot") {
		objects = objects[:i+1] // "anything you find"
	}
	if i := index(objects, pronoun); i >= 0 && all(objects[:i], filler) && !has(objects, literal|sort) && i+1 < len(objects) && objects[i+1].text == "by" {
		objects = objects[:i+1] // "by hand"
	}
	var exact bool
	if c.things, exact = things(objects); c.acts&edit != 0 && slices.Contains(c.things, "@dependencies") {
		c.acts |= install
	}
	switch {
	case c.acts&(push|merge|deploy|publish) != 0 && !onFiles && len(c.things) == 1 && c.things[0][0] == '=' && hasWord("this these", objects[0].text) && !has(objects, prep):
		c.things, c.marks = nil, c.marks|unsure // "this experiment" is the work in hand
	case len(c.things) == 0 && has(objects, other) && c.acts&edit != 0:
		c.mood = narrows // to whatever the prompt names; see Hear
	case len(c.things) == 0 && onFiles && says(objects, "git"):
		c.acts = commit | push | merge | rebase | branch | tag
	case len(c.things) == 0:
		if onFiles && says(objects, "the") && says(objects, "module package folder directory file") {
			c.marks |= unsure | passing // one that only the user can point to
		}
		if onFiles && has(objects, pronoun) {
			c.marks |= refers
		}
		return c, c.marks&refers != 0 || c.acts&(look|use) == 0
	case c.acts&operate != 0 && hasWord("=server =servers =process =processes =container =containers =service =services", c.things[0]):
		c.things, c.marks = nil, c.marks|unsure // which one is meant cannot be told from its name
	case onFiles && c.things[0][0] == '=':
		c.marks |= unsure | passing
		return c, exact || c.acts&(run|use) != 0 && slices.ContainsFunc(objects, func(t token) bool { return t.is(verb) })
	case c.things[0] == "@code" && (!exact && !says(objects, "actual real product business library app main current original") || has(objects, cosmetic)):
		return c, false // "placeholder code" and "code comments" are not the code
	case onFiles && !exact && c.things[0][0] == '@':
		c.marks |= unsure
	}
	return c, true
}

// barring reads "leave X alone", "X is off limits" and "this is read-only".
func barring(ts []token, at int) (clause, bool) {
	c := clause{mood: forbids, acts: ts[at].acts}
	objects := slices.Delete(slices.Clone(ts), at, at+1)
	if at > 1 && hasWord("treat consider regard", ts[0].text) && ts[at-1].text == "as" {
		objects = slices.Delete(objects, at-1, at)[1:]
	}
	if i := index(objects, until); i >= 0 {
		objects = objects[:i]
	}
	// "Leave a.py unchanged" is an order, and "a.py is unchanged" a remark.
	if hasWord("unchanged unmodified intact", ts[at].text) && !says(ts, "leave leaving left keep keeping kept stay stays remain remains must should want") {
		return c, false
	}
	if strings.Contains(ts[at].text, "only") && at+1 < len(ts) && !ts[at+1].is(until) && has(ts[:at], literal|sort) && !says(ts[at:], "you task") {
		return c, false // "a.yaml is read-only on the server"
	}
	if strings.Contains(ts[at].text, "only") || ts[at].text[0] >= 0xe3 && ts[at].text != "そのまま" {
		if has(objects, verb) && !all(objects, filler|verb) || slices.ContainsFunc(objects, func(t token) bool { return t.is(light) || t.acts&writes != 0 }) {
			return c, false // "make the field read-only"
		}
		objects = slices.DeleteFunc(objects, func(t token) bool {
			return t.acts&look != 0 || hasWord("mode task session audit investigation analysis job pass strictly treat pretend consider assume repo repository project", t.text)
		})
		if all(objects, filler) {
			return c, true
		}
	}
	if has(objects, verb) && !has(objects, literal|sort) || has(objects, not|question) {
		return c, false
	}
	c, ok := aimed(c, objects)
	return c, ok && (len(c.things) > 0 || c.mood == narrows || c.acts&commit != 0)
}

// narrowing reads "only edit the README", and not "it only happens in cart.py".
func narrowing(ts []token) (clause, bool) {
	if i := slices.IndexFunc(ts, func(t token) bool { return t.text == "nothing" }); i > 0 && ts[i-1].is(verb) {
		c, ok := aimed(clause{mood: forbids, acts: ts[i-1].acts, words: wordsOf(ts)}, ts[i:])
		return c, ok // "change nothing"
	}
	at := index(ts, only)
	if i := where(ts, "just"); at < 0 && i > 0 && ts[i-1].acts&edit != 0 {
		at = i // "edit just a.py"
	}
	if at < 0 && len(ts) > 0 && ts[0].text == "nothing" && has(ts, other) && all(ts, filler) {
		return clause{mood: narrows, acts: edit}, true
	}
	if at < 0 || has(ts, question) {
		return clause{}, false
	}
	c := clause{mood: narrows, acts: edit, words: wordsOf(ts)}
	var objects []token
	edits := false
	for _, t := range ts {
		switch {
		case t.acts&(edit|replace) != 0 || t.text == "work":
			edits = true
		case t.text == "make" && says(ts, "changes edits modifications"):
		case t.is(verb) && !t.is(sort), hasWord("is are there", t.text) && !has(ts, permit):
			return c, false
		case t.is(filler | literal | sort | or | only | until):
			objects = append(objects, t)
		case !t.is(cosmetic):
			return c, false
		}
	}
	c.things, _ = things(objects)
	c.things = slices.DeleteFunc(c.things, func(s string) bool { return !fileLike(s) })
	if !edits && ts[at].text == "only" && !slices.Contains(c.things, "@readme") {
		c.marks = unsure | passing // it may answer "which ones shall I run?"
	}
	return c, len(c.things) > 0
}

func fileLike(thing string) bool {
	return thing[0] == '@' || strings.ContainsAny(thing, "./") && !strings.Contains(thing, "://") && strings.Trim(thing, "v0123456789.") != ""
}

// reserved reads "I will deploy it myself".
func reserved(ts []token) ([]clause, []token) {
	at := index(ts, verb)
	if at >= 0 && slices.ContainsFunc(ts, func(t token) bool { return hasWord("自己 自分 私が 僕が こちらで 我来 我來", t.text) }) && ts[at].acts&(commit|push|merge|deploy) != 0 {
		return []clause{{mood: forbids, marks: unsure, acts: ts[at].acts, words: wordsOf(ts)}}, nil
	}
	if at < 1 {
		return nil, ts
	}
	if mine := ts[0].text == "i'll" || ts[0].text == "we'll" || at > 1 && ts[0].text == "i" && ts[1].text == "will" || ts[len(ts)-1].text == "myself"; !mine {
		return nil, ts
	}
	var acts act
	for _, t := range ts[at:] {
		acts |= t.acts & (commit | push | merge | deploy | publish | send | pay)
	}
	if acts == 0 {
		return nil, nil
	}
	return []clause{{mood: forbids, marks: unsure, acts: acts, words: wordsOf(ts)}}, nil
}
