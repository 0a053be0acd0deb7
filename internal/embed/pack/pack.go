// Package pack reads Model2Vec encoders and writes Remit's model files.
package pack

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"remit/internal/embed"
)

var le = binary.LittleEndian

var errTooLarge = errors.New("the model would be larger than the limit of 1 GiB")

// Encoder is a static encoder before quantisation.
type Encoder struct {
	Style   embed.Style
	MaxWord int // WordPiece: a word of more characters is unknown
	Pieces  []Piece
	Rows    [][]float32
	Scores  []float32 // Unigram: one for each row, then one for an unknown character
}

// Piece is an entry of the vocabulary.
type Piece struct {
	ID    int // in the tokenizer that it came from
	Text  string
	Inner bool // it continues a word: WordPiece's "##"
	Row   int
}

// Sections quantises the encoder and lays it out. Equal encoders give equal bytes.
func (e *Encoder) Sections() ([]embed.Section, error) {
	if len(e.Rows) == 0 || len(e.Rows) >= embed.NoRow {
		return nil, fmt.Errorf("the encoder has %d vectors; it needs 1 to %d", len(e.Rows), embed.NoRow-1)
	}
	dim := len(e.Rows[0])
	if dim < 1 || dim > embed.MaxDim {
		return nil, fmt.Errorf("the encoder has %d dimensions; it needs 1 to %d", dim, embed.MaxDim)
	}
	slots, pieces, longest, err := table(e.Pieces)
	if err != nil {
		return nil, err
	}
	shape := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, uint32(dim)), uint32(e.Style)), uint32(e.MaxWord))
	var rows, scores []byte
	for i, row := range e.Rows {
		if rows, err = quantise(rows, row); err != nil {
			return nil, fmt.Errorf("vector %d %w", i, err)
		}
	}
	for _, score := range e.Scores {
		scores = le.AppendUint32(scores, math.Float32bits(score))
	}
	sections := []embed.Section{
		{Name: embed.SectionShape, Data: string(append(shape, longest[:]...))},
		{Name: embed.SectionSlots, Data: string(slots)},
		{Name: embed.SectionPieces, Data: string(pieces)},
		{Name: embed.SectionScores, Data: string(scores)},
		{Name: embed.SectionRows, Data: string(rows)},
	}
	digest := sha256.New()
	for _, s := range sections {
		digest.Write([]byte(s.Data))
	}
	id := embed.Section{Name: embed.SectionID, Data: hex.EncodeToString(digest.Sum(nil)[:8])}
	return append([]embed.Section{id}, sections...), nil
}

// quantise gives each row its own scale: rows of common words are a hundred times shorter than
// the rest, and one scale for all would round them to nothing.
func quantise(dst []byte, row []float32) ([]byte, error) {
	var peak float64
	for _, x := range row {
		peak = max(peak, math.Abs(float64(x)))
	}
	if math.IsNaN(peak) || math.IsInf(peak, 0) {
		return nil, errors.New("holds a value that is not a number")
	}
	dst = le.AppendUint32(dst, math.Float32bits(float32(peak/127)))
	for _, x := range row {
		dst = append(dst, byte(int8(math.Round(float64(x)/cmp.Or(peak, 1)*127))))
	}
	return dst, nil
}

// table builds the vocabulary that embed searches. Pieces keep their order, so that the common
// ones, which come first, share pages and sit in their first-choice slots.
func table(all []Piece) (slots, pieces []byte, longest [256]byte, err error) {
	pieces = []byte{0} // no entry is at offset 0, which marks an empty slot
	offsets := map[string]int{}
	var order []string
	for _, p := range all {
		if p.Text == "" || len(p.Text) > math.MaxUint8 {
			continue
		}
		at, seen := offsets[p.Text]
		if !seen {
			at = len(pieces)
			offsets[p.Text], order = at, append(order, p.Text)
			pieces = append(append(pieces, byte(len(p.Text)), 0xff, 0xff, 0xff, 0xff, 0xff, 0xff), p.Text...)
			longest[p.Text[0]] = max(longest[p.Text[0]], byte(len(p.Text)))
		}
		if p.Inner {
			at += 3
		}
		copy(pieces[at+1:at+4], le.AppendUint32(nil, uint32(p.Row)))
	}
	if len(pieces) > embed.NoRow {
		return nil, nil, longest, errors.New("the vocabulary is larger than the limit of 16 MiB")
	}
	count := uint32(1)
	for int(count)*2 <= len(order)*3 {
		count *= 2
	}
	slots = make([]byte, 4*count)
	for _, text := range order {
		h := embed.Hash([]byte(text))
		probe := uint32(0)
		for le.Uint32(slots[(h>>8+probe)%count*4:]) != 0 {
			if probe++; probe == embed.MaxProbes {
				return nil, nil, longest, errors.New("too many pieces of the vocabulary share a hash")
			}
		}
		le.PutUint32(slots[(h>>8+probe)%count*4:], h<<24|uint32(offsets[text]))
	}
	return slots, pieces, longest, nil
}

// Model joins sections into a model file. Of two sections with one name, the later wins.
func Model(sections ...embed.Section) (*embed.Model, error) {
	var kept []embed.Section
	for _, s := range sections {
		if s.Name == "" || len(s.Name) > embed.NameSize {
			return nil, fmt.Errorf("section name %q must have 1 to %d bytes", s.Name, embed.NameSize)
		}
		kept = append(slices.DeleteFunc(kept, func(k embed.Section) bool { return k.Name == s.Name }), s)
	}
	if len(kept) > embed.MaxSections {
		return nil, fmt.Errorf("a model file holds at most %d sections", embed.MaxSections)
	}
	// Small sections go first, where the page fault that reads the directory brings them in too.
	slices.SortStableFunc(kept, func(a, b embed.Section) int { return len(a.Data) - len(b.Data) })
	file := le.AppendUint32(le.AppendUint32([]byte(embed.Magic), embed.Version), uint32(len(kept)))
	file = append(file, make([]byte, len(kept)*embed.EntrySize)...)
	for i, s := range kept {
		at := len(file)
		if at+len(s.Data) > embed.MaxFileSize {
			return nil, errTooLarge
		}
		file = append(file, s.Data...)
		entry := file[embed.HeaderSize+i*embed.EntrySize:]
		copy(entry, s.Name)
		le.PutUint32(entry[embed.NameSize:], uint32(at))
		le.PutUint32(entry[embed.NameSize+4:], uint32(len(s.Data)))
		le.PutUint32(entry[embed.NameSize+8:], crc32.ChecksumIEEE(file[at:]))
	}
	return embed.Parse(string(file))
}

// Verify reads a whole model and compares each section with its checksum. It is not part of
// package embed because importing hash/crc32 costs every hook process start-up time.
func Verify(m *embed.Model) error {
	for _, s := range m.Sections() {
		if crc32.ChecksumIEEE([]byte(s.Data)) != s.Checksum {
			return fmt.Errorf("is damaged: section %q does not match its checksum", s.Name)
		}
	}
	return nil
}
