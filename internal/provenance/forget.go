package provenance

import (
	"fmt"
	"slices"
	"strings"

	"remit/internal/check"
)

// Limits on a session's quarantine, in bytes.
const (
	// MaxText is how much readable text is kept. Past it, the text is forgotten.
	MaxText = 256 << 20
	// MaxIndex is how large the index may grow. Past it, results are refused.
	MaxIndex = 1 << 30
	// maxPending bounds what one call may have to index before it is judged,
	// but for the latest result.
	maxPending = 4 << 20
)

// Store is a session's memory, with the means to empty a log.
type Store interface {
	check.Memory
	Drop(log string)
}

// Keep is Record within the limits.
func Keep(m Store, r Result) error {
	if m.Len(postingsLog)+m.Len(rowsLog) > MaxIndex {
		return fmt.Errorf("the session has read more than its quarantine can index (%d MiB); start a new session", MaxIndex>>20)
	}
	if size := m.Len(resultsLog); size > maxPending && size-stored(m).indexed() > maxPending {
		Open(m)
	}
	if Record(m, r); m.Len(resultsLog) > MaxText {
		Forget(m)
	}
	return nil
}

// Forget drops the readable text and keeps the index, which holds only hashes
// of words and what sort of sentence each stood in. Questions are answered from
// that alone, and where the text would have settled a doubt, against the call.
func Forget(m Store) {
	if m.Len(resultsLog) == 0 {
		return
	}
	ix := Open(m)
	m.Append(postingsLog, appendContents(nil, ix.runs, ix.rows))
	m.Drop(resultsLog)
	m.Drop(textLog)
}

// recall notes that the index puts a word in a forgotten row.
func (ix *Index) recall(n int, word string) {
	if n >= ix.forgotten || slices.Contains(ix.recalled[n], word) {
		return
	}
	if ix.recalled == nil {
		ix.recalled = map[int][]string{}
	}
	ix.recalled[n] = append(ix.recalled[n], word)
}

// recalledRows gives the forgotten rows of a shelf that had every term of a value.
func (ix *Index) recalledRows(on shelf, terms []string, value string, limit int) []int {
	var rows []int
	if ix.forgotten == 0 || len(terms) == 0 {
		return nil
	}
	with := make([][]int, len(terms))
	for i, term := range terms {
		with[i] = lookup(ix.mem, ix.runs, keyOf(on, term))
	}
	slices.SortFunc(with, func(a, b []int) int { return len(a) - len(b) })
	for _, n := range with[0] {
		// A term so common that its list was cut short says nothing either way.
		lacks := func(list []int) bool { return len(list) < 2*maxPerKey && !slices.Contains(list, n) }
		if n < ix.forgotten && len(rows) < limit && !slices.ContainsFunc(with, lacks) {
			rows = append(rows, n)
			ix.recall(n, value)
		}
	}
	return rows
}

// recalledPassage stands in for a forgotten passage: its text is the words that
// this event has asked about and that the index puts there.
func (ix *Index) recalledPassage(n int) Passage {
	centre := ix.row(n)
	p := Passage{Forgotten: true, Sentence: strings.Join(ix.recalled[n], " "), Order: centre.order}
	for i := max(0, n-afterOrder); i <= min(ix.forgotten-1, n+afterOrder); i++ {
		if r := ix.row(i); i == n || r.piece == centre.piece && r.shelf == ordered {
			p.Text += strings.Join(ix.recalled[i], " ") + "\n"
			p.Near = p.Near.With(r.order)
		}
	}
	return p
}
