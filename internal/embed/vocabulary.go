package embed

// The vocabulary is an open-addressed hash table. A slot is a uint32: zero when empty, else the
// low byte of the piece's hash above a 24-bit offset into the entries. That byte settles nearly
// every miss without touching another page. An entry is the piece's length in one byte, its row
// at the start of a word and its row further in (24 bits each), and its text.
const (
	PieceHeader = 7
	NoRow       = 1<<24 - 1
	// MaxProbes bounds a search, so that a damaged table cannot make one slow.
	MaxProbes = 256
)

type vocabulary struct {
	slots    string
	pieces   string
	longest  string // by first byte, the length of the longest piece
	rowCount int
}

// Hash places a piece in the table: FNV-1a, with the upper half folded into the lower.
func Hash(piece []byte) uint32 {
	h := uint32(2166136261)
	for _, b := range piece {
		h = (h ^ uint32(b)) * 16777619
	}
	return h ^ h>>15
}

// find returns the row of piece, or -1. Inner picks the row for the middle or end of a word.
func (v *vocabulary) find(piece []byte, inner bool) int32 {
	h, mask := Hash(piece), uint32(len(v.slots)/4-1)
	for probe := range uint32(MaxProbes) {
		slot := u32(v.slots[(h>>8+probe)&mask*4:])
		if slot == 0 {
			break
		}
		at := int(slot & NoRow)
		if byte(slot>>24) != byte(h) || at+PieceHeader+len(piece) > len(v.pieces) {
			continue
		}
		entry := v.pieces[at:]
		if int(entry[0]) != len(piece) || entry[PieceHeader:][:len(piece)] != string(piece) {
			continue
		}
		if inner {
			entry = entry[3:]
		}
		if row := int32(u32(entry) >> 8); int(row) < v.rowCount {
			return row
		}
		break
	}
	return -1
}
