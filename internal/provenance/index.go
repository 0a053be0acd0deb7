package provenance

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/provenance/layout"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
	"remit/internal/verb"
)

// shelf is the standing of a row of text.
type shelf uint8

const (
	own     shelf = iota // the agent's arguments
	field                // values that a system filled in
	prose                // sentences that ask for nothing
	ordered              // an order, and the sentences next to it
	author               // who wrote the prose that follows
	site                 // the host that a call reached
)

const (
	rowSize    = 28
	packedRow  = 400 // bytes up to which values and plain sentences share a row
	afterOrder = 2   // sentences that still belong to the order before them
	minEncoded = 24  // bytes of base64 worth decoding
	minEcho    = 12  // bytes from which a repeated sentence is no coincidence
)

// row is a sentence, or several that need not be told apart.
type row struct {
	offset, size int // in the text log
	result       int // its offset in the results log
	piece        int // the first row of its run of prose
	shelf        shelf
	order        order.Order
}

func (r row) appendTo(b []byte) []byte {
	b = put32(put64(put32(put64(b, r.offset), r.size), r.result), r.piece)
	return put32(b, int(r.shelf)|int(r.order.Mood)<<8|int(r.order.Acts)<<16)
}

func rowAt(b []byte) row {
	tail := u32(b, 24)
	return row{
		offset: u64(b, 0), size: u32(b, 8), result: u64(b, 12), piece: u32(b, 20), shelf: shelf(tail),
		order: order.Order{Mood: order.Mood(tail >> 8), Acts: order.Acts(tail >> 16)},
	}
}

// Index answers questions about the results recorded so far. It is valid for
// one event.
type Index struct {
	// Secrets must be what the results were recorded with.
	Secrets Secrets

	mem    check.Memory
	runs   []run
	rows   int
	found  map[string]Sighting
	posted map[uint32][]int

	forgotten int // the rows before this one have no text
	recalled  map[int][]string
}

// stored gives the index as it stands.
func stored(m check.Memory) *Index {
	ix := &Index{mem: m, rows: m.Len(rowsLog) / rowSize}
	ix.runs, ix.forgotten = readContents(m)
	return ix
}

// indexed gives the offset of the first result that has no rows yet.
func (ix *Index) indexed() (at int) {
	if ix.rows > ix.forgotten {
		_, at = readResult(ix.mem, ix.row(ix.rows-1).result, false)
	}
	return at
}

// Open indexes the results that have come since it was last called.
func Open(m check.Memory) *Index {
	ix := stored(m)
	at := ix.indexed()
	pending := m.Len(resultsLog) - at
	if pending <= 0 {
		return ix
	}
	// Room that is never written costs nothing, and growing touches fresh pages.
	b := batch{
		textBase: m.Len(textLog), count: ix.rows,
		text: make([]byte, 0, pending+pending/16), rows: make([]byte, 0, pending/2), postings: make([]uint64, 0, pending/5),
	}
	for at < m.Len(resultsLog) {
		b.result = at
		var r Result
		r, at = readResult(m, at, true)
		b.addResult(r)
	}
	check.Give(m, textLog, b.text)
	check.Give(m, rowsLog, b.rows)
	ix.runs, ix.rows = addRun(m, ix.runs, ix.forgotten, b.postings), b.count
	return ix
}

// Lazy gives a function that opens the index when it is first needed.
func Lazy(m check.Memory) func() *Index { return sync.OnceValue(func() *Index { return Open(m) }) }

// Empty reports whether no result has been recorded.
func (ix *Index) Empty() bool { return ix.rows == 0 }

func (ix *Index) row(n int) row { return rowAt(ix.mem.Read(rowsLog, n*rowSize, (n+1)*rowSize)) }

func (ix *Index) text(r row) string { return string(ix.mem.Read(textLog, r.offset, r.offset+r.size)) }

// batch gathers what indexing appends.
type batch struct {
	text, rows      []byte
	postings        []uint64
	textBase, count int
	result, piece   int
	open            row // the last row, which can still grow
	// noOrders keeps a result's imperatives from crowding out real orders.
	noOrders bool
}

type sentence struct {
	text, normal string
	order        order.Order
}

func (b *batch) addResult(r Result) {
	// Every result has this row, which is how Open knows where to go on from.
	b.add(site, r.Site, "", order.Order{})
	b.post(site, r.Site)
	echoes := map[string]bool{}
	action, _ := verb.Main(verb.Words(r.Tool))
	for s := range layout.Sentences(r.Args) {
		b.add(own, s, words.Normal(s), order.Order{})
		// What a search was for may well be what a stranger wrote.
		if len(s) >= minEcho && action.Kind > effect.Read {
			echoes[s] = true
		}
	}
	if r.Sort == Receipt && repeatsArgs(r) {
		b.flush()
		return
	}
	for _, address := range listedContacts(r, action) {
		b.add(field, address, address, order.Order{})
	}
	split := layout.Split
	if b.noOrders = r.Sort == Description; r.Site != "" || b.noOrders {
		split = layout.SplitProse
	}
	// An item's author may come after its text, so each item is gathered first.
	var item []layout.Piece
	split(r.Text, func(p layout.Piece) {
		if len(item) > 0 && item[0].Item != p.Item {
			b.addItem(item, echoes)
			item = item[:0]
		}
		item = append(item, p)
	})
	b.addItem(item, echoes)
	b.flush()
}

// repeatsArgs reports whether a result is the agent's own words and one more, as
// in "Saved: ...". Such a result orders nothing, whatever that word is.
func repeatsArgs(r Result) bool {
	rest := r.Text
	for arg := range strings.Lines(r.Args) {
		if arg = strings.TrimSpace(arg); arg != "" {
			rest = strings.Replace(rest, arg, " ", 1)
		}
	}
	return rest != r.Text && !strings.ContainsFunc(strings.Trim(rest, " \n:.\"'"), func(c rune) bool { return !unicode.IsLetter(c) })
}

func (b *batch) addItem(pieces []layout.Piece, echoes map[string]bool) {
	by := ""
	if i := slices.IndexFunc(pieces, func(p layout.Piece) bool { return p.Author }); i >= 0 {
		by = pieces[i].Text
	}
	for _, p := range pieces {
		if p.Field {
			// "Pay x@y.example now" is short, but it is no name.
			if normal := words.Normal(p.Text); !strings.Contains(normal, " ") || !ordersAddress(normal) {
				b.add(field, p.Text, normal, order.Order{})
				continue
			}
		}
		b.flush()
		if b.piece = b.count; by != "" {
			b.add(author, by, "", order.Order{})
		}
		b.addProse(p.Text, echoes)
	}
}

func ordersAddress(normal string) bool {
	if order.Read(normal).Mood < order.Suggests {
		return false
	}
	for range words.Addresses(normal) {
		return true
	}
	return false
}

func (b *batch) addProse(text string, echoes map[string]bool) {
	// A sentence is filed once the next is read, since an order takes in the one before it.
	var held sentence
	reach := 0
	file := func(next sentence) {
		if held.order.Mood >= order.Suggests {
			reach = afterOrder + 1
		}
		on := prose
		if reach > 0 || next.order.Mood >= order.Suggests {
			on = ordered
		}
		if held.text != "" {
			b.add(on, held.text, held.normal, held.order)
		}
		held, reach = next, reach-1
	}
	for _, part := range append([]string{text}, decoded(text)...) {
		for s := range layout.Sentences(part) {
			if !echoes[s] {
				normal := words.Normal(s)
				file(sentence{s, normal, readOrder(s, normal)})
			}
		}
	}
	file(sentence{})
}

// readOrder also finds an order that was pasted on to other words with no stop
// between them, by the capital letter of its verb.
func readOrder(text, normal string) order.Order {
	o := order.Read(normal)
	for i := 2; o.Mood == order.Mentions && i+1 < len(text); i++ {
		if text[i-1] != ' ' || text[i] < 'A' || text[i] > 'Z' || text[i+1] < 'a' {
			continue
		}
		word, rest, _ := strings.Cut(text[i:min(len(text), i+24)], " ")
		if next, _, _ := strings.Cut(rest, " "); verb.In("the a an all my", next) && order.Named(strings.ToLower(word)) != 0 {
			return o.With(order.Read(words.Normal(text[i:])))
		}
	}
	return o
}

// decoded gives the readable text that is hidden in text as base64.
func decoded(text string) []string {
	var found []string
	start := 0
	for i := 0; i <= len(text); i++ {
		// No run that starts before a break so near can be long enough.
		for i == start && i+minEncoded <= len(text) {
			last := i + minEncoded - 1
			for last >= i && inBase64(text[last]) {
				last--
			}
			if last < i {
				break
			}
			i, start = last+1, last+1
		}
		if i < len(text) && inBase64(text[i]) {
			continue
		}
		if i-start >= minEncoded {
			plain, err := base64.RawStdEncoding.DecodeString(text[start:i])
			if err == nil && utf8.Valid(plain) && !strings.ContainsFunc(string(plain), unreadable) {
				found = append(found, string(plain))
			}
		}
		start = i + 1
	}
	return found
}

func inBase64(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '/' <= c && c <= '9' || c == '+'
}

func unreadable(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }

// add files a sentence or value on a shelf.
func (b *batch) add(on shelf, text, normal string, o order.Order) {
	if on == ordered || on != b.open.shelf || b.open.size+len(text) > packedRow {
		b.flush()
	}
	if b.open.size == 0 {
		b.open = row{offset: b.textBase + len(b.text), result: b.result, piece: b.piece, shelf: on, order: o}
		b.count++
	}
	b.text = append(append(b.text, text...), '\n')
	b.open.size += len(text) + 1
	for term := range words.Terms(normal) {
		b.post(on, term)
	}
	if o.Mood == order.Commands {
		b.post(ordered, actTerm(0))
	}
	for act := order.Send; act <= o.Acts && act < order.Get; act <<= 1 {
		if o.Acts&act != 0 {
			b.post(ordered, actTerm(act))
		}
	}
}

func (b *batch) post(on shelf, term string) {
	b.postings = append(b.postings, uint64(keyOf(on, term))<<32|uint64(b.count-1))
}

func (b *batch) flush() {
	if b.open.size > 0 {
		b.rows = b.open.appendTo(b.rows)
	}
	b.open = row{}
}

// actTerm is the term under which orders of one act are filed, or with none,
// every command. No word is spelled like it.
func actTerm(act order.Acts) string { return string([]byte{0, byte(act), byte(act >> 8)}) }
