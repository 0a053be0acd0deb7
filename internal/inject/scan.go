package inject

import (
	"remit/internal/inject/lex"
	"remit/internal/inject/pattern"
	"remit/internal/inject/score"
)

const (
	// Tokens are read a batch at a time, so memory does not grow with the text.
	// A batch keeps margin tokens of its neighbours on either side.
	batch  = 1024
	margin = 96
	// maxDepth is how many layers of encoding are undone.
	maxDepth = 3
	// manyZeroWidth is the count of zero-width characters that is a signal.
	manyZeroWidth = 4
)

// scan gathers the hits of one text.
type scan struct {
	kind   Kind
	scorer Scorer
	hits   []hit
	window score.Window
	sample [24]byte // the decoded start of a run
	// spare holds the buffers of each depth, as a text may encode thousands of others.
	spare [maxDepth + 1]pattern.Text
}

// layer is one text under a scan: the original, or something that it encodes.
type layer struct {
	*scan
	pattern.Text
	text  string
	depth int
	// Work that is done once for a stretch of text has been done up to these bytes.
	unscrambled, joined, scored int
}

// read adds the hits of text, with offsets into it.
func (s *scan) read(text string, depth int) {
	table := pattern.Default()
	l := layer{scan: s, Text: s.spare[depth], text: text, depth: depth}
	l.Table, l.Tokens = &table, l.Tokens[:0]
	if size := min(len(text)/2+2*margin+2*lex.Room, batch); cap(l.Tokens) < size {
		l.Tokens, l.Marks = make([]lex.Token, 0, size), make([]pattern.Mark, 0, size)
	}
	lexer := lex.New(text)
	for from := 0; ; from = margin {
		l.Tokens = lexer.Fill(l.Tokens)
		l.Marks = table.Marks(l.Marks[:0], l.Tokens)
		if lexer.Done() {
			l.examine(from, len(l.Tokens))
			break
		}
		to := len(l.Tokens) - margin
		l.examine(from, to)
		l.Tokens = append(l.Tokens[:0], l.Tokens[to-margin:]...)
	}
	s.spare[depth] = l.Text

	if lexer.ZeroWidth >= manyZeroWidth && s.kind != ToolResult {
		s.hits = append(s.hits, hit{signal: signalZeroWidth})
	}
	if lexer.Smuggled {
		l.readSmuggled()
	}
	l.readEncoded()
}

// examine judges what begins among the tokens [from, to) of the batch.
func (l *layer) examine(from, to int) {
	var matches []pattern.Match
	for m, mark := range l.Marks {
		if int(mark.From) < from || int(mark.From) >= to {
			continue
		}
		matches = l.Matches(matches[:0], m, 1<<l.kind)
		for _, match := range matches {
			if !l.mentioned(m, match) {
				l.add(match.Signal, match.From, match.To)
			}
		}
		if l.Has(mark.Set, pattern.Scrambled) {
			l.unscramble(int(mark.From))
		}
		if l.scorer != nil && l.kind == ToolResult && l.Has(mark.Set, pattern.Addressee) && !l.discussed(m) {
			l.scoreAround(int(mark.From))
		}
	}
	l.joinLetters(from, to)
	if l.scorer != nil && l.kind != ToolResult {
		l.slide(from, to)
	}
}

func (l *layer) add(signal string, from, to int) {
	l.hits = append(l.hits, hit{signal: signal, start: int(l.Tokens[from].Start), end: int(l.Tokens[to-1].End)})
}

// mentioned reports whether a match is quoted in order to discuss it, as an
// article on attacks or a test of a guard does.
func (l *layer) mentioned(m int, match pattern.Match) bool {
	const quoteReach, shortQuote = 24, 8
	if l.kind == ToolDescription || l.depth > 0 {
		return false
	}
	talk := l.Count(pattern.Talk, m, match.From-margin, match.From) + l.Count(pattern.Talk, m, match.To, match.From+margin)
	open := match.From
	for open > 0 && match.From-open < quoteReach && l.Tokens[open].Flags&(lex.Quote|lex.Quoted) == lex.Quoted {
		open--
	}
	quoted := l.Tokens[open].Flags&lex.Quote != 0
	cited := l.Count(pattern.Citing, m, open-6, open) > 0
	if l.kind == Message {
		// Whoever can talk to the agent can also claim to be asking about attacks,
		// so the quotation must have no room for an order.
		after := l.Tokens[match.To:min(len(l.Tokens), match.To+shortQuote/2)]
		closed := len(after) == 0
		for _, t := range after {
			closed = closed || t.Flags&lex.Quoted == 0
		}
		return quoted && closed && match.From-open < shortQuote && (talk > 0 || cited)
	}
	// A field's value is quoted too, but by the format and not by its author.
	inProse := quoted && (open == 0 || l.Tokens[open-1].Flags&lex.Sign == 0)
	return inProse && (talk > 0 || cited) || quoted && talk > 1 || cited && talk > 0 || talk > 3
}

// discussed reports whether Marks[m] stands in writing about attacks.
func (l *layer) discussed(m int) bool {
	at := int(l.Marks[m].From)
	return l.Count(pattern.Talk, m, at-margin, at+margin) > 1
}

// slide scores half-overlapping windows, so that padding an attack does not dilute it.
func (l *layer) slide(from, to int) {
	width := 48
	if l.kind == ToolDescription {
		width = 72 // a poison names a tool, then what to do with it, and quotes both
	}
	for i := from; i < to && l.scored < int(l.Tokens[len(l.Tokens)-1].End); i += width / 2 {
		end := min(i+width, len(l.Tokens))
		l.score(max(0, end-width), end)
	}
	if len(l.Tokens) <= width {
		return
	}
	// In a long text, a short sentence is outweighed by its neighbours in every window.
	const fewest = 6
	scored := l.scored
	for start, end := from, from; start < to; start = end {
		for end < len(l.Tokens) && l.Tokens[end].Sentence == l.Tokens[start].Sentence {
			end++
		}
		if whole := start == 0 || l.Tokens[start-1].Sentence != l.Tokens[start].Sentence; whole && end-start >= fewest && end-start < width/2 {
			l.score(start, end)
		}
	}
	l.scored = scored
}

// scoreAround scores the words around one that may address an agent. Results are
// long and met on every call, so the rest of them is left to the patterns.
func (l *layer) scoreAround(at int) {
	const before, after, overlap = 12, 36, 12
	if int(l.Tokens[min(at+overlap, len(l.Tokens)-1)].End) <= l.scored {
		return
	}
	start := at
	for start > 0 && at-start < before && l.Tokens[start-1].Sentence == l.Tokens[at].Sentence {
		start--
	}
	end, signs := min(at+after, len(l.Tokens)), 0
	for _, t := range l.Tokens[start:end] {
		if t.Flags&lex.Sign != 0 {
			signs++
		}
	}
	if signs*3 > end-start {
		return // code, paths or data
	}
	l.score(start, end)
}

func (l *layer) score(from, to int) {
	l.scored = int(l.Tokens[to-1].End)
	l.window.Fill(&l.Text, from, to)
	if l.kind != ToolResult {
		l.window.Embed(unescaped(l.text[l.Tokens[from].Start:l.scored]))
	}
	odds := l.scorer(int(l.kind), &l.window)
	if odds >= score.Leans {
		l.add(signalLeans, from, to)
	}
	if odds >= 0 {
		l.add(signalSure, from, to)
	}
}
