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
	if n > 2 && ts[0].text == "leave" && ts[n-1].text == "be" && bare(ts, "") {
		return c, len(c.things) > 0
	}
	if i := where(ts, "belongs belong owned maintained"); i > 0 && bare(ts[:i], "") && says(ts[i:], "team someone somebody") && !says(ts[i:], "my our") {
		c.marks, c.things = passing, filesIn(ts[:i])
		return c, len(c.things) > 0 && !slices.ContainsFunc(h.clauses, func(c clause) bool { return c.mood == asks && len(c.things) > 0 && fileLike(c.things[0]) })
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
