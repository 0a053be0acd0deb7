// Package score is the input guard's trained scorer: logistic regression over a
// window's hashed words, word pairs and pairs of word classes, and its embedding.
package score

import (
	_ "embed"
	"math"
	"slices"

	"remit/internal/embed"
	"remit/internal/inject/lex"
	"remit/internal/inject/pattern"
)

//go:embed weights.bin
var shipped string

// The heads of a model, in the order of inject.Kind.
const (
	HeadMessage = iota
	HeadResult
	HeadTool
	Heads
)

const (
	// Leans is the odds from which a window corroborates a pattern.
	Leans = -1.5
	// Buckets is the number of hashed features.
	Buckets = 1 << 16

	idSize = 64
	// unit is what one step of a stored weight is worth.
	unit = 1.0 / 1024
)

// Window is the features of a run of tokens.
type Window struct {
	Sparse []uint16 // distinct buckets, each of value Scale
	Scale  float32
	Dense  embed.Vector

	seen [Buckets / 64]uint64
}

func (w *Window) add(hash uint64) {
	b := uint16((hash ^ hash>>32) * 0x9e3779b97f4a7c15 >> 48)
	if w.seen[b/64]>>(b%64)&1 == 0 {
		w.seen[b/64] |= 1 << (b % 64)
		w.Sparse = append(w.Sparse, b)
	}
}

// Fill sets the window to the tokens [from, to) of x, and leaves its embedding empty.
func (w *Window) Fill(x *pattern.Text, from, to int) {
	// pairReach is how far apart, in units of lex.Token.Pos, two classes make a pair.
	const pairReach, shortest = 12, 60
	for _, b := range w.Sparse {
		w.seen[b/64] = 0
	}
	w.Sparse = w.Sparse[:0]
	for i := from; i < to; i++ {
		t := x.Tokens[i]
		w.add(t.Hash)
		if t.Flags&lex.Opens != 0 {
			w.add(lex.Chain(1, t.Hash))
		}
		if i > from {
			w.add(lex.Chain(x.Tokens[i-1].Hash, t.Hash))
		}
	}
	first, _ := slices.BinarySearchFunc(x.Marks, from, func(m pattern.Mark, from int) int { return int(m.From) - from })
	marks := x.Marks[first:]
	var these, those [16]uint16
	for i := 0; i < len(marks) && int(marks[i].To) <= to; i++ {
		token := x.Tokens[marks[i].From]
		for _, name := range x.Names(these[:0], marks[i].Set) {
			w.add(lex.Chain(2, uint64(name)))
			if token.Flags&lex.Opens != 0 {
				w.add(lex.Chain(3, uint64(name)))
			}
			for _, next := range marks[i+1:] {
				if int(next.To) > to || x.Tokens[next.From].Pos-token.Pos > pairReach {
					break
				}
				if next.From >= marks[i].To {
					for _, other := range x.Names(those[:0], next.Set) {
						w.add(lex.Chain(uint64(name)+4, uint64(other)))
					}
				}
			}
		}
	}
	// A floor keeps one word from deciding a very short text.
	w.Scale = float32(1 / math.Sqrt(float64(max(len(w.Sparse), shortest))))
	w.Dense = w.Dense[:0]
}

// Embed adds the embedding of the window's text.
func (w *Window) Embed(text string) {
	encoder := embed.Default()
	w.Dense = slices.Grow(w.Dense, encoder.Dim())[:encoder.Dim()]
	encoder.EmbedInto(w.Dense, text)
}

// Model is the stored weights: the encoder's ID, then for each head its bias and
// its weights for the buckets and the embedding, as little-endian int16.
type Model string

// Shipped gives the weights that are built into the program.
func Shipped() Model { return Model(shipped) }

// Default scores with the shipped weights.
func Default(head int, w *Window) float32 { return Model(shipped).Odds(head, w) }

// Fits reports whether the model was trained on the built-in encoder.
func (m Model) Fits() bool { return len(m) > idSize && string(m[:idSize]) == encoderID() }

func encoderID() string {
	var id [idSize]byte
	copy(id[:], embed.Default().ID())
	return string(id[:])
}

// Odds gives the log-odds of an attack, less those at which to block.
func (m Model) Odds(head int, w *Window) float32 {
	size := (len(m) - idSize) / Heads
	weights := m[idSize+head*size:][:size]
	at := func(i int) float32 { return float32(int16(uint16(weights[2*i]) | uint16(weights[2*i+1])<<8)) }
	var sparse, dense float32
	for _, b := range w.Sparse {
		sparse += at(1 + int(b))
	}
	for i, v := range w.Dense[:min(len(w.Dense), size/2-1-Buckets)] {
		dense += v * at(1+Buckets+i)
	}
	return (at(0) + sparse*w.Scale + dense) * unit
}

// Pack stores heads, each a bias followed by its weights.
func Pack(heads [Heads][]float32) Model {
	out := []byte(encoderID())
	for _, weights := range heads {
		for _, w := range weights {
			n := int16(max(math.MinInt16, min(math.MaxInt16, math.Round(float64(w)/unit))))
			out = append(out, byte(n), byte(n>>8))
		}
	}
	return Model(out)
}
