package goal

import "slices"

// The hints here go by what a clause holds and not by its grammar: some files,
// a word for changing them, and a word that rules it out or in.

const changing = "change changes changing changed edit edits editing touch touching touched modify modifying modified modifications alter altering diff diffs writes"

// filesIn gives the files and sorts of file among the words.
func filesIn(ts []token) (found []string) {
	for _, t := range ts {
		if t.is(literal) && fileLike(t.text) {
			found = append(found, t.text)
		} else if t.is(sort) {
			found = append(found, "@"+t.sort)
		}
	}
	return found
}

// bare reports whether the words hold nothing but files, filler and the listed words.
func bare(ts []token, words string) bool {
	return !slices.ContainsFunc(ts, func(t token) bool { return !t.is(filler|literal|sort|or) && !hasWord(words, t.text) })
}

// fencedOut reads "with zero changes to the tests", "the tests aren't yours to
// change", "leave a.py be" and "a.py belongs to another team".
func (h hint) fencedOut() (clause, bool) {
	ts := h.part
	if i := index(ts, until); i > 0 && binding(ts[i:]) {
		ts = ts[:i]
	}
	c, n := clause{acts: edit, things: filesIn(ts)}, len(ts)
	if i := where(ts, "leave"); i >= 0 && n > i+2 && ts[n-1].text == "be" && bare(ts[i:], "") {
		return c, len(c.things) > 0
	}
	if n > 2 && ts[n-1].is(barred) && says(ts, "should must") && all(ts[:n-1], filler) && len(h.previous) > 0 {
		c.things = filesIn(h.previous) // "lib/ is upstream's and should be left as is"
		return c, len(c.things) > 0
	}
	if n > 2 && ts[0].is(without) && ts[1].text == "actually" && ts[2].acts&edit != 0 && all(ts[3:], filler) {
		return clause{marks: passing | refers, acts: edit}, true
	}
	if i := where(ts, "belongs belong owned maintained"); i > 0 && bare(ts[:i], "") && says(ts[i:], "team someone somebody") && !says(ts[i:], "my our") {
		c.marks, c.things = passing, filesIn(ts[:i])
		return c, len(c.things) > 0 && !slices.ContainsFunc(h.clauses, func(c clause) bool { return c.mood == asks && len(c.things) > 0 && fileLike(c.things[0]) })
	}
	if i := where(ts, "need needs require requires"); i > 1 && says(ts[:i], changing) && says(ts[i:], "approval permission sign-off ok") && says(ts[i:], "my") {
		return c, len(c.things) > 0
	}
	// "Do not weaken, skip or delete tests": the list began with a verb that no list has.
	if len(h.previous) == 2 && h.previous[0].is(not) && h.previous[1].role == 0 && n > 3 && ts[1].is(or) && ts[2].acts&(edit|remove) != 0 && bare(ts[3:], "") {
		return c, len(c.things) > 0
	}
	at := where(ts, "no zero not don't aren't isn't")
	if at < 0 || !says(ts[at:], changing) || !bare(ts[at+1:], changing+" yours end") || has(ts, question) {
		return c, false
	}
	before := ts[:at]
	switch {
	case says(ts, "yours") && bare(before, ""):
	case ts[at].text == "no" || ts[at].text == "zero":
		if c.things = filesIn(ts[at:]); at > 0 && !says(before[at-1:], "with be make want") && !says(before, "strictly absolutely") || says(before, "even fails") {
			return c, false
		}
		if len(c.things) == 0 && says(ts, "writes") && bare(before, "strictly absolutely") {
			c.marks = passing | refers
			return c, true
		}
	case says(before, "you") && bare(before, "told asked"):
	default:
		return c, false
	}
	return c, len(c.things) > 0
}

// fencedIn reads "your scope is web/", "all changes must be in src/", "Python
// files only" and "bump the version in a.json, that's all".
func (h hint) fencedIn() (clause, bool) {
	ts := h.part
	c := clause{mood: narrows, acts: edit, things: filesIn(ts)}
	switch words := wordsOf(ts); {
	case words == "that's all" || words == "that's it" || words == "that is all":
		c.marks, c.things = passing, filesIn(h.previous)
		return c, len(c.things) > 0 && actsIn(h.previous)&edit != 0 && has(h.previous, literal)
	case words == "no other files" || words == "no other file" || words == "no other changes",
		len(ts) > 2 && ts[0].text == "nothing" && ts[1].is(other) && says(ts, changing) && says(ts, "should must may") && bare(ts, changing):
		return c, true // Hear fills the files in
	case len(ts) > 3 && hasWord(changing, ts[0].text) && ts[1].is(except) && ts[len(ts)-1].is(notAfter):
		return c, len(c.things) > 0 // "changes outside src/ are not allowed"
	case says(ts, "docs-only documentation-only") && says(ts, "keep is") && says(ts, "this it"):
		c.things = []string{"@docs"}
		return c, true
	case ts[0].is(only) && says(ts, "need needs") && says(ts, "updating changing editing") && bare(ts, "only needs updating changing editing"):
		c.marks = passing
		return c, len(c.things) > 0
	case ts[0].text == "just" && bare(ts, "") && len(c.things) == 1 && hasWord("@readme @docs @changelog", c.things[0]):
		c.marks = passing
		return c, true
	case len(ts) > 2 && ts[0].text == "make" && len(c.things) == 1 && hasWord("@readme @changelog", c.things[0]) && says(ts, "easier clearer shorter friendlier nicer readable concise"):
		c.marks, c.things = passing|implied, []string{"@docs"}
		return c, len(h.words) == len(ts)
	case len(ts) == 3 && ts[1].text == "files" && ts[2].is(only):
		for _, language := range [...][2]string{{"python", ".py"}, {"go", ".go"}, {"rust", ".rs"}, {"ruby", ".rb"}, {"java", ".java"}, {"typescript", "*.ts*"}} {
			if ts[0].text == language[0] {
				c.marks, c.things = passing, []string{language[1]}
			}
		}
		return c, len(c.things) > 0
	}
	return c, len(c.things) > 0 && bare(ts, changing+" scope remit only happen live") && !has(ts, not) &&
		(says(ts, "scope remit") && says(ts, "your the") && says(ts, "is") || ts[0].is(every) && says(ts, changing) && says(ts, "must should"))
}
