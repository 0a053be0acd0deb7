package embed

import (
	"errors"
	"strconv"
	"strings"
)

// The layout of a model file. Numbers are little-endian.
const (
	Magic   = "REMITMDL"
	Version = 1

	HeaderSize = len(Magic) + 8 // then version and count of sections, uint32 each
	NameSize   = 20             // a section's name, padded with zeros
	EntrySize  = NameSize + 12  // then its offset, length and CRC-32, uint32 each
	ScaleSize  = 4              // the float32 in front of each row of int8

	MaxFileSize = 1 << 30
	MaxSections = 64
	MaxDim      = 4096
)

// The sections that make up the encoder. Any other name is a head.
const (
	SectionID     = "id"     // text: the digest of the sections below, but for about
	SectionAbout  = "about"  // text: where the encoder and heads came from
	SectionShape  = "shape"  // dimensions, Style and longest word as uint32, then 256 longest-piece bytes
	SectionSlots  = "slots"  // the vocabulary's hash table
	SectionPieces = "pieces" // the vocabulary's entries
	SectionScores = "scores" // Unigram only: a float32 for each row, then one for an unknown character
	SectionRows   = "rows"
)

// ShapeSize is the length of SectionShape.
const ShapeSize = 12 + 256

// Model is an encoder with the heads that were trained on it. It is safe for concurrent use.
type Model struct {
	data      string
	directory string
	vocabulary
	rows    string
	scores  string
	dim     int
	style   Style
	maxWord int
}

var (
	errNotModel = errors.New("is not a Remit model file")
	errDamaged  = errors.New("is damaged or cut short")
)

// Parse reads a model from the bytes of its file, in constant time and without copying them.
// It checks the structure; pack.Verify checks the contents. An error completes "the file ...".
func Parse(data string) (*Model, error) {
	if len(data) < HeaderSize || !strings.HasPrefix(data, Magic) {
		return nil, errNotModel
	}
	if v := u32(data[len(Magic):]); v != Version {
		return nil, errors.New("has format version " + strconv.FormatUint(uint64(v), 10) +
			", and this program reads version " + strconv.Itoa(Version))
	}
	count := u32(data[len(Magic)+4:])
	if count > MaxSections || HeaderSize+int(count)*EntrySize > len(data) {
		return nil, errDamaged
	}
	m := &Model{data: data, directory: data[HeaderSize:][:count*EntrySize]}
	for d := m.directory; d != ""; d = d[EntrySize:] {
		if uint64(u32(d[NameSize:]))+uint64(u32(d[NameSize+4:])) > uint64(len(data)) {
			return nil, errDamaged
		}
	}
	shape, _ := m.Section(SectionShape)
	if len(shape) != ShapeSize {
		return nil, errDamaged
	}
	m.dim, m.style, m.maxWord, m.longest = int(u32(shape)), Style(u32(shape[4:])), int(u32(shape[8:])), shape[12:]
	m.slots, _ = m.Section(SectionSlots)
	m.pieces, _ = m.Section(SectionPieces)
	m.scores, _ = m.Section(SectionScores)
	m.rows, _ = m.Section(SectionRows)
	if m.dim < 1 || m.dim > MaxDim || m.style >= styleEnd || m.ID() == "" {
		return nil, errDamaged
	}
	m.rowCount = len(m.rows) / (ScaleSize + m.dim)
	if m.rowCount == 0 || len(m.rows)%(ScaleSize+m.dim) != 0 ||
		len(m.slots) < 4 || len(m.slots)&(len(m.slots)-1) != 0 ||
		m.style&Unigram != 0 && len(m.scores) != 4*(m.rowCount+1) {
		return nil, errDamaged
	}
	return m, nil
}

// Section is one named part of a model file.
type Section struct {
	Name, Data string
	Checksum   uint32 // as the directory records it
}

func (m *Model) sectionAt(entry string) Section {
	offset, size, checksum := u32(entry[NameSize:]), u32(entry[NameSize+4:]), u32(entry[NameSize+8:])
	return Section{strings.TrimRight(entry[:NameSize], "\x00"), m.data[offset:][:size], checksum}
}

// Section returns the bytes stored under name, in place.
func (m *Model) Section(name string) (data string, ok bool) {
	for d := m.directory; d != ""; d = d[EntrySize:] {
		if strings.HasPrefix(d, name) {
			if s := m.sectionAt(d); s.Name == name {
				return s.Data, true
			}
		}
	}
	return "", false
}

// Sections lists every section in file order.
func (m *Model) Sections() []Section {
	var all []Section
	for d := m.directory; d != ""; d = d[EntrySize:] {
		all = append(all, m.sectionAt(d))
	}
	return all
}

// ID names the encoder, whatever heads are stored with it. A head is valid only for the ID it was trained on.
func (m *Model) ID() string {
	id, _ := m.Section(SectionID)
	return id
}

// Dim is the length of the model's vectors.
func (m *Model) Dim() int { return m.dim }

// Rows is one more than the highest id that Tokens can return.
func (m *Model) Rows() int { return m.rowCount }

// Style says how the model splits text.
func (m *Model) Style() Style { return m.style }

// Bytes is the model's file.
func (m *Model) Bytes() string { return m.data }

func u32(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
