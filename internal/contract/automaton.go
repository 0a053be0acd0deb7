package contract

// automaton is Aho-Corasick as a full table. It reports each needle once, so
// needles that overlap everywhere (a, aa, aaa) cost no more than others; the
// libraries at hand list every occurrence.
type automaton struct {
	class [256]uint8 // the column of each byte; 0 for one that no needle holds
	width uint32
	// next holds a row for each state. A cell is the offset of the next state's
	// row, with reports set if a needle ends there.
	next    []uint32
	needle  []int32 // by state: the needle that is the state's text, or -1
	shorter []int32 // by state: the longest suffix that is a needle, as a state, or 0
}

const (
	reports  = 1 << 31
	maxCells = 16 << 20
)

// build gives nil if the table would be too large.
func build(needles []string) *automaton {
	a, states := &automaton{width: 1}, 1
	for _, s := range needles {
		states += len(s)
		for i := range len(s) {
			if a.class[s[i]] == 0 {
				a.class[s[i]] = uint8(a.width) // UTF-8 uses fewer than 255 bytes
				a.width++
			}
		}
	}
	if states*int(a.width) > maxCells {
		return nil
	}
	a.next, a.needle = make([]uint32, states*int(a.width)), append(make([]int32, 0, states), -1)
	for id, s := range needles {
		row := uint32(0)
		for i := range len(s) {
			cell := &a.next[row+uint32(a.class[s[i]])]
			if *cell == 0 {
				*cell = uint32(len(a.needle)) * a.width
				a.needle = append(a.needle, -1)
			}
			row = *cell
		}
		a.needle[row/a.width] = int32(id)
	}
	a.link()
	return a
}

// link fills the empty cells of the trie, breadth first, from each state's
// longest proper suffix.
func (a *automaton) link() {
	type visit struct{ row, suffix uint32 }
	a.shorter = make([]int32, len(a.needle))
	queue := append(make([]visit, 0, len(a.needle)), visit{})
	for i := 0; i < len(queue); i++ {
		v := queue[i]
		for col := range a.width {
			child, fallback := a.next[v.row+col], a.next[v.suffix+col]
			if v.row == 0 {
				fallback = 0
			}
			if child == 0 {
				a.next[v.row+col] = fallback
				continue
			}
			state, suffix := child/a.width, fallback&^reports/a.width
			a.shorter[state] = a.shorter[suffix]
			if a.needle[suffix] >= 0 {
				a.shorter[state] = int32(suffix)
			}
			if a.needle[state] >= 0 || a.shorter[state] != 0 {
				a.next[v.row+col] |= reports
			}
			queue = append(queue, visit{child, fallback &^ reports})
		}
	}
}

// locate sets ends[i], which must start at 0, to where needle i first ends.
func (a *automaton) locate(text string, ends []int32) {
	row := uint32(0)
	for i := range len(text) {
		row = a.next[row+uint32(a.class[text[i]])]
		if row&reports == 0 {
			continue
		}
		row &^= reports
		for state := int32(row / a.width); state != 0; state = a.shorter[state] {
			if id := a.needle[state]; id >= 0 {
				if ends[id] != 0 {
					break // and so were all the shorter ones
				}
				ends[id] = int32(i + 1)
			}
		}
	}
}
