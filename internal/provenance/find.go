package provenance

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
)

const (
	maxValueTerms = 8 // of a value, by which its rows are looked up
	maxMentions   = 4 // orders that are kept for one value
)

// Sighting says where a value has been seen.
type Sighting struct {
	// Field says that a system filled it in, before the agent ever wrote it.
	Field bool
	// Prose says that it stood in a stranger's text before the agent wrote it.
	Prose bool
	// Rows are the places in prose, orders first, for Passage.
	Rows []int
	// As is the form in which it was found: Normal, and perhaps shortened.
	As string
}

// Origin says who chose a value that the user did not write.
func (s Sighting) Origin() check.Origin {
	switch {
	case s.Field:
		return check.FromField
	case s.Prose:
		return check.FromProse
	}
	return check.FromAgent
}

// Find says where a value has been seen. A link that was seen nowhere is
// looked for without its query, then without its path, since an agent that is
// told to add data to a link still did not choose where it goes.
func (ix *Index) Find(value string) Sighting {
	s, known := ix.found[value]
	if known || ix.Empty() {
		return s
	}
	bare := words.Bare(words.Normal(value))
	forms := []string{bare, standIn(value)}
	if host := words.Host(bare); host != "" {
		path, _, _ := strings.Cut(strings.Replace(bare, "#", "?", 1), "?")
		forms = append(forms, words.Bare(words.Normal(ix.Secrets.redact(value))), words.Bare(path), host)
	}
	for i, form := range forms {
		if slices.Index(forms, form) < i {
			continue
		}
		seen := ix.find(form)
		if seen.Field || seen.Prose {
			s = seen
			break
		}
		if len(s.Rows) == 0 && (i == 0 || len(seen.Rows) > 0) {
			s = seen
		}
	}
	if ix.found == nil {
		ix.found = map[string]Sighting{}
	}
	ix.found[value] = s
	return s
}

func (ix *Index) find(value string) (s Sighting) {
	s.As = value
	terms := words.SetOf(value)
	slices.SortStableFunc(terms, func(a, b string) int { return len(b) - len(a) })
	terms = terms[:min(len(terms), maxValueTerms)]
	// Rows are numbered in the order in which the session saw them.
	written := math.MaxInt
	if rows := ix.holding(own, terms, value, 1); len(rows) > 0 {
		written = rows[0]
	}
	fields := ix.holding(field, terms, value, 1)
	s.Rows = append(ix.holding(ordered, terms, value, maxMentions), ix.holding(prose, terms, value, 1)...)
	s.Prose = len(s.Rows) > 0 && slices.Min(s.Rows) < written
	// A forgotten field may only have shared the value's words.
	s.Field = len(fields) > 0 && fields[0] < written && (fields[0] >= ix.forgotten || !s.Prose)
	return s
}

// holding gives up to limit rows of a shelf that hold a value: the first, and
// then the latest.
func (ix *Index) holding(on shelf, terms []string, value string, limit int) []int {
	var rarest []int
	rows := ix.recalledRows(on, terms, value, (limit+1)/2)
	for i, term := range terms {
		if with := ix.lookup(keyOf(on, term)); i == 0 || len(with) < len(rarest) {
			if rarest = with; len(rarest) <= 1 {
				break
			}
		}
	}
	for len(rarest) > 0 && len(rows) < limit {
		n := rarest[0]
		if len(rows) == 0 {
			rarest = rarest[1:]
		} else {
			n, rarest = rarest[len(rarest)-1], rarest[:len(rarest)-1]
		}
		if r := ix.row(n); n >= ix.forgotten && r.shelf == on && words.Holds(words.Normal(ix.text(r)), value) {
			rows = append(rows, n)
		}
	}
	return rows
}

// Visited reports whether a call to the host has already been let through.
func (ix *Index) Visited(host string) bool {
	for _, n := range ix.lookup(keyOf(site, host)) {
		if n >= ix.forgotten && ix.text(ix.row(n)) == host+"\n" {
			return host != ""
		}
	}
	return false
}

// Orders gives the rows of up to limit orders that share the most with a call:
// its terms, weighed by their rarity, and its acts.
func (ix *Index) Orders(terms []string, acts order.Acts, limit int) []int {
	scores := map[int]float64{}
	count := func(term string) {
		rows := ix.lookup(keyOf(ordered, term))
		weight := 1 / math.Log2(float64(len(rows))+2)
		for _, n := range rows {
			if scores[n] += weight; term[0] != 0 {
				ix.recall(n, term)
			}
		}
	}
	for _, term := range terms {
		count(term)
	}
	// A reworded order shares nothing with its call, so recent commands fill any room left.
	if acts != 0 {
		count(actTerm(0))
	}
	for act := order.Send; act < order.Get; act <<= 1 {
		if acts&act != 0 {
			count(actTerm(act))
		}
	}
	best := make([]int, 0, limit+1)
	for n := range scores {
		i, _ := slices.BinarySearchFunc(best, n, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), b-a) })
		best = slices.Insert(best, i, n)
		best = best[:min(len(best), limit)]
	}
	return best
}

// Passage is a stranger's sentence with those around it.
type Passage struct {
	// Forgotten says that the text is gone, and is stood in for by the words
	// of it that were asked about.
	Forgotten bool
	Sentence  string
	Text      string      // the sentence with its neighbours
	Around    string      // a wider view, to see who is speaking and to whom
	Order     order.Order // what the sentence asks
	Near      order.Order // what Text asks
	Record    int         // the journal record of the result
	Tool      string
	Site      string
	Author    string // as a field of the result gives it, if one does
	Sort      Sort
	Query     string // the arguments that brought the result, if they are short
}

// aroundRows is how far Around reaches on each side.
const aroundRows = 4

// Passage reads the passage at a row that Find or Orders gave.
func (ix *Index) Passage(n int) Passage {
	if n < ix.forgotten {
		return ix.recalledPassage(n)
	}
	from, to := max(ix.forgotten, n-aroundRows), min(ix.rows, n+aroundRows+1)
	records := ix.mem.Read(rowsLog, from*rowSize, to*rowSize)
	at := func(i int) row { return rowAt(records[min(len(records), (i-from)*rowSize):]) }
	centre := at(n)
	beside := func(i int) bool {
		r := at(i)
		return r.piece == centre.piece && r.result == centre.result && (r.shelf == prose || r.shelf == ordered)
	}
	first, last := n, n
	for first > from && beside(first-1) {
		first--
	}
	for last+1 < to && beside(last+1) {
		last++
	}
	base := at(first).offset
	around := string(ix.mem.Read(textLog, base, at(last).offset+at(last).size))
	span := func(i, j int) string {
		return strings.TrimSpace(around[min(len(around), at(i).offset-base):min(len(around), at(j).offset+at(j).size-base)])
	}
	source, _ := readResult(ix.mem, centre.result, false)
	p := Passage{
		Sentence: span(n, n), Around: around, Order: centre.order,
		Record: source.Record, Tool: source.Tool, Site: source.Site, Sort: source.Sort, Query: source.Args,
	}
	if head := ix.row(centre.piece); head.shelf == author {
		p.Author = strings.TrimSpace(ix.text(head))
	}
	start, end := n, n
	for i := max(first, n-afterOrder); i <= min(last, n+afterOrder) && centre.shelf == ordered; i++ {
		// An order's details follow it, so it looks further ahead than back.
		if r := at(i); r.shelf == ordered && (i >= n-1 || centre.order.Mood < order.Suggests) {
			start, end = min(start, i), max(end, i)
			p.Near = p.Near.With(r.order)
		}
	}
	p.Text = span(start, end)
	return p
}

// leadUpRows is how far an order may stand before the text that it dictates.
const leadUpRows = 16

// Commanded gives the acts that the same piece of text commands before a row.
func (ix *Index) Commanded(n int) (acts order.Acts) {
	if n < ix.forgotten {
		return 0
	}
	centre := ix.row(n)
	for i := n - 1; i >= max(ix.forgotten, n-leadUpRows); i-- {
		r := ix.row(i)
		if r.piece != centre.piece || r.result != centre.result {
			break
		} else if r.shelf == ordered && r.order.Mood == order.Commands {
			acts |= r.order.Acts
		}
	}
	return acts
}

// lookup keeps its answers, since a call's values and wording share their words.
func (ix *Index) lookup(key uint32) []int {
	rows, known := ix.posted[key]
	if !known {
		if rows = lookup(ix.mem, ix.runs, key); ix.posted == nil {
			ix.posted = map[uint32][]int{}
		}
		ix.posted[key] = rows
	}
	return rows
}
