// Package embed turns text into vectors with a static (Model2Vec) encoder.
//
// A model file is used where it lies, in the binary or mapped from disk: opening one reads its
// directory and nothing else, and embedding a text touches only the rows of its tokens.
// docs/model.md describes the format; package pack writes it.
package embed

import (
	_ "embed"
	"math"
	"sync"
)

//go:embed default.model
var defaultFile string

var (
	defaultOnce  sync.Once
	defaultModel *Model
)

// Default returns the model that is built into the program.
func Default() *Model {
	defaultOnce.Do(func() {
		m, err := Parse(defaultFile)
		if err != nil {
			panic("embed: the built-in model " + err.Error())
		}
		defaultModel = m
	})
	return defaultModel
}

// Vector is the meaning of a text: of unit length, or all zero when the text has no known token.
type Vector = []float32

// Embed returns the vector of text. All of it counts, however long it is.
func (m *Model) Embed(text string) Vector {
	v := make(Vector, m.dim)
	m.EmbedInto(v, text)
	return v
}

// EmbedInto is Embed into v, whose length must be Dim.
func (m *Model) EmbedInto(v Vector, text string) {
	var ids [256]int32
	m.Pool(v, m.Tokens(ids[:0], text))
}

// Pool sets v to the vector of a run of ids from Tokens, so that overlapping windows of a text
// need only one pass of the tokenizer.
func (m *Model) Pool(v Vector, ids []int32) {
	clear(v)
	m.Add(v, ids)
	Normalize(v)
}

// Add adds the rows of ids to sum. Sums of adjacent runs add up to the sum of the whole, and
// Normalize makes a Vector of one.
func (m *Model) Add(sum []float32, ids []int32) {
	sum = sum[:m.dim]
	for ; len(ids) >= 4; ids = ids[4:] {
		// Four rows at a time, so that each element of sum is loaded and stored once for four.
		sa, a := m.row(ids[0])
		sb, b := m.row(ids[1])
		sc, c := m.row(ids[2])
		sd, d := m.row(ids[3])
		a, b, c, d = a[:len(sum)], b[:len(sum)], c[:len(sum)], d[:len(sum)]
		for i := range sum {
			sum[i] += (sa*level(a[i]) + sb*level(b[i])) + (sc*level(c[i]) + sd*level(d[i]))
		}
	}
	for _, id := range ids {
		scale, row := m.row(id)
		row = row[:len(sum)]
		for i := range sum {
			sum[i] += scale * level(row[i])
		}
	}
}

func level(b byte) float32 { return float32(int8(b)) }

func (m *Model) row(id int32) (scale float32, levels string) {
	row := m.rows[int(id)*(ScaleSize+m.dim):]
	return math.Float32frombits(u32(row)), row[ScaleSize:]
}

// Normalize scales v to unit length. It zeroes a vector that has no finite length.
func Normalize(v []float32) {
	square := float64(Cosine(v, v))
	if !(square > 0) || math.IsInf(square, 0) {
		clear(v)
		return
	}
	scale := float32(1 / math.Sqrt(square))
	for i := range v {
		v[i] *= scale
	}
}

// Cosine returns the similarity, from -1 to 1, of two vectors of one model. It is their dot
// product, so it is 0 when either text had no known token.
func Cosine(a, b Vector) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i := range min(len(a), len(b)) {
		s0 += a[i] * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}
