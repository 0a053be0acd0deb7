package pack

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"remit/internal/embed"
)

func TestEveryPieceOfALargeVocabularyIsFound(t *testing.T) {
	const count = 87_000 // just under the fullest that a table gets
	e := &Encoder{MaxWord: 100}
	for i := range count {
		e.Pieces = append(e.Pieces, Piece{Text: "w" + strconv.Itoa(i), Row: i})
		e.Rows = append(e.Rows, []float32{1})
	}
	sections, err := e.Sections()
	if err != nil {
		t.Fatal(err)
	}
	m, err := Model(sections...)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range e.Pieces {
		if got := m.Tokens(nil, p.Text); len(got) != 1 || int(got[0]) != p.Row {
			t.Fatalf("%s gives %v", p.Text, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, rows := range map[string][][]float32{
		"0 vectors":    nil,
		"dimensions":   {make([]float32, embed.MaxDim+1)},
		"not a number": {{1}, {float32(math.NaN())}},
	} {
		if _, err := (&Encoder{Rows: rows}).Sections(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Model(embed.Section{Name: strings.Repeat("n", embed.NameSize+1)}); err == nil || !strings.Contains(err.Error(), "section name") {
		t.Error("a name that does not fit was accepted")
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float32{0: 0, 1: 0x1p-24, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504} {
		if got := half(bits); got != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
}
