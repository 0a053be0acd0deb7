package goal

import (
	"encoding/binary"
	"strings"
)

// The logs. Rules and task each get a whole new state with every prompt, with
// its length after it, so that only the end of a log is ever read.
const (
	saidLog  = "goal.said"
	heardLog = "goal.heard" // the messages of strangers
	rulesLog = "goal.rules"
	taskLog  = "goal.task"
)

type state struct {
	from, to int // of the standing goal in saidLog
	heard    int // the length of the stranger's message that stands in for it, at the end of heardLog
	spoken   act
	clauses  []clause
}

func (g *Goal) limits() []clause {
	if g.rules == nil {
		g.rules = g.load(rulesLog)
	}
	return g.rules.clauses
}

func (g *Goal) standing() *state {
	if g.task == nil {
		g.task = g.load(taskLog)
	}
	return g.task
}

func (g *Goal) save(log string, s *state) {
	if s.to+s.heard == 0 && len(s.clauses) == 0 && g.memory.Len(log) == 0 {
		return
	}
	var b []byte
	put := func(numbers ...int) {
		for _, n := range numbers {
			b = binary.AppendVarint(b, int64(n))
		}
	}
	put(s.from, s.to, s.heard, int(s.spoken))
	for _, c := range s.clauses[max(0, len(s.clauses)-MaxClauses):] {
		put(int(c.mood), int(c.marks), int(c.acts), c.age)
		for _, text := range [...]string{strings.Join(c.things, " "), c.words, c.around} {
			put(len(text))
			b = append(b, text...)
		}
	}
	g.memory.Append(log, binary.LittleEndian.AppendUint32(b, uint32(len(b)))) //nolint:gosec // bounded by MaxRead and MaxClauses
}

//nolint:gosec // the numbers are read back into the types that they were written from
func (g *Goal) load(log string) *state {
	s, end := &state{}, g.memory.Len(log)-4
	if end < 0 {
		return s
	}
	size := g.memory.Read(log, end, end+4)
	if len(size) < 4 {
		return s
	}
	b := g.memory.Read(log, max(0, end-int(binary.LittleEndian.Uint32(size))), end)
	number := func() int {
		n, width := binary.Varint(b)
		if width <= 0 {
			width = len(b)
		}
		b = b[width:]
		return max(0, int(n))
	}
	text := func() string {
		n := number()
		t := b[:min(n, len(b))]
		b = b[len(t):]
		return string(t)
	}
	s.from, s.to, s.heard, s.spoken = number(), number(), number(), act(number())
	for len(b) > 0 {
		s.clauses = append(s.clauses, clause{
			mood: mood(number()), marks: mark(number()), acts: act(number()), age: number(),
			things: strings.Fields(text()), words: text(), around: text(),
		})
	}
	return s
}
