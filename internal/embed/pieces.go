package embed

import (
	"math"
	"slices"
	"unicode/utf8"
)

// longestPieces is WordPiece: it takes the longest known prefix again and again. A word that
// cannot be covered that way is unknown as a whole.
func (m *Model) longestPieces(dst []int32, word []byte) []int32 {
	before := len(dst)
	for inner := false; len(word) > 0; inner = true {
		end := min(len(word), int(m.longest[word[0]]))
		for ; end > 0; end-- {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			if row := m.find(word[:end], inner); row >= 0 {
				dst = append(dst, row)
				break
			}
		}
		if end == 0 {
			return dst[:before]
		}
		word = word[end:]
	}
	return dst
}

// bestPieces is Unigram: of all ways to cover the word it takes the one with the highest total score.
func (m *Model) bestPieces(dst []int32, bare []byte) []int32 {
	type step struct {
		total float64
		size  int32 // of the last piece; 0 while the position is unreached
		row   int32
	}
	var (
		wordSpace [64]byte
		stepSpace [65]step
	)
	word := append(append(wordSpace[:0], "▁"...), bare...)
	best := slices.Grow(stepSpace[:0], len(word)+1)[:len(word)+1]
	offer := func(from, to int, row int32, scoreAt int) {
		total := best[from].total + float64(math.Float32frombits(u32(m.scores[4*scoreAt:])))
		if best[to].size == 0 || total > best[to].total {
			best[to] = step{total, int32(to - from), row}
		}
	}
	for from := 0; from < len(word); {
		_, size := utf8.DecodeRune(word[from:])
		last := min(len(word), from+max(size, int(m.longest[word[from]])))
		for to := from + size; to <= last; to++ {
			if to < len(word) && to > from+size && !utf8.RuneStart(word[to]) {
				continue
			}
			if row := m.find(word[from:to], false); row >= 0 {
				offer(from, to, row, int(row))
			} else if to == from+size {
				offer(from, to, -1, m.rowCount)
			}
		}
		from += size
	}
	before := len(dst)
	for at := len(word); at > 0; at -= int(best[at].size) {
		if best[at].row >= 0 {
			dst = append(dst, best[at].row)
		}
	}
	slices.Reverse(dst[before:])
	return dst
}
