package leak

import (
	"math/bits"
	"slices"
	"strings"

	"remit/internal/secret"
)

// Values are compared by their letters and digits alone, in lower case, so that
// separators, quoting and a DNS name's loss of case hide nothing.
const (
	window       = 8 // letters in a fragment: one machine word
	stride       = 4 // between fragments, so any window+stride-1 letters hold one
	shortest     = 6
	maxFragments = 64
)

type key [4]uint64

func (k key) hash(w uint64) uint64 {
	hi, lo := bits.Mul64(w^k[0], bits.RotateLeft64(w, 32)^k[1])
	hi, lo = bits.Mul64(hi^k[2], lo^k[3])
	return hi ^ lo
}

func (k key) hashAll(letters []byte) (h uint64) {
	for chunk := range slices.Chunk(letters, window) {
		h = k.hash(h ^ pack(chunk))
	}
	return h
}

func pack(letters []byte) (w uint64) {
	for _, c := range letters {
		w = w<<8 | uint64(c)
	}
	return w
}

func alnum(c byte) bool  { return digit(c) || letter(c) }
func digit(c byte) bool  { return c-'0' < 10 }
func letter(c byte) bool { return (c|0x20)-'a' < 26 }

// letters gives the letters and digits of text in lower case.
func letters(text string) []byte {
	out, n := make([]byte, len(text)), 0
	for i := range len(text) {
		out[n] = text[i] | 0x20
		if alnum(text[i]) {
			n++
		}
	}
	return out[:n]
}

// known is a value that can be recognised but not read.
type known struct {
	cargo
	size         int    // in letters
	start, whole uint64 // hashes of its first letters and of all of them
	// fragments are hashes of the parts that could not turn up by chance. A
	// password made of words has none, and is known only as a whole.
	fragments []uint64
}

func (k key) fingerprint(value string, c cargo) (known, bool) {
	all := letters(value)
	if len(all) < shortest {
		return known{}, false
	}
	v := known{cargo: c, size: len(all), start: k.hash(pack(all[:shortest])), whole: k.hashAll(all)}
	own := distinctive(value)
	if c.grade == identity || !secret.Random(own) {
		return v, true
	}
	cased := []byte(strings.Map(func(r rune) rune {
		if r < 0x80 && alnum(byte(r)) {
			return r
		}
		return -1
	}, own))
	lowered := letters(own)
	step := max(stride, len(cased)/maxFragments)
	for i := 0; i < len(cased)-window+step; i += step {
		if at := min(i, len(cased)-window); scrambled(cased[at : at+window]) {
			v.fragments = append(v.fragments, k.hash(pack(lowered[at:at+window])))
		}
	}
	return v, true
}

// distinctive drops what a secret shares with others of its kind, or with its
// public half: a token's prefix, a JWT's claims, the head of a private key.
func distinctive(value string) string {
	switch {
	case strings.HasPrefix(value, "-----"):
		_, body, _ := strings.Cut(value[5:], "-----")
		body, _, _ = strings.Cut(strings.ReplaceAll(body, `\n`, ""), "-----")
		return body[len(body)/3:]
	case strings.HasPrefix(value, "eyJ"):
		return value[strings.LastIndexByte(value, '.')+1:]
	}
	return value[strings.LastIndexAny(value[:min(len(value)/3, 14)], "_-")+1:]
}

// scrambled reports whether a fragment is unlike a word, a number or a word
// with a number after it.
func scrambled(fragment []byte) bool {
	changes := 0
	for i := 1; i < len(fragment); i++ {
		a, b := fragment[i-1], fragment[i]
		if digit(a) != digit(b) || a >= 'a' && !digit(b) && b < 'a' {
			changes++
		}
	}
	return changes >= 2
}

// index finds known values in text.
type index struct {
	key    key
	values []known
	built  int
	// filter turns most places in a text away before the maps are asked.
	filter    *[1 << 10]uint64
	fragments map[uint64]int
	wholes    map[uint64]int
	sizes     map[uint64][]int // by the hash of a value's start
}

func (x *index) add(k known) { x.values = append(x.values, k) }

func (x *index) build() {
	if x.filter == nil {
		x.filter, x.fragments, x.wholes, x.sizes = new([1 << 10]uint64), map[uint64]int{}, map[uint64]int{}, map[uint64][]int{}
	}
	for ; x.built < len(x.values); x.built++ {
		k := &x.values[x.built]
		// What was first learnt of a value stands, unless it was minted.
		if i, ok := x.wholes[k.whole]; ok && (x.values[i].bound || !k.bound && k.grade <= x.values[i].grade) {
			continue
		}
		x.wholes[k.whole] = x.built
		if !slices.Contains(x.sizes[k.start], k.size) {
			x.sizes[k.start] = append(x.sizes[k.start], k.size)
		}
		x.filter[k.start>>54] |= 1 << (k.start & 63)
		for _, h := range k.fragments {
			x.fragments[h] = x.built
			x.filter[h>>54] |= 1 << (h & 63)
		}
	}
}

func (x *index) may(h uint64) bool { return x.filter[h>>54]&(1<<(h&63)) != 0 }

// holds reports whether the value is known already, at its grade or above.
func (x *index) holds(k known) bool {
	x.build()
	i, ok := x.wholes[k.whole]
	return ok && x.values[i].grade >= k.grade
}

// scan visits each place where the letters hold a known value or a fragment of
// one, in the order of their starts.
func (x *index) scan(text []byte, visit func(value, start, end int)) {
	x.build()
	var w uint64
	whole := 0 // the end of the last whole value
	for i := range len(text) + window - shortest {
		if w <<= 8; i < len(text) {
			w |= uint64(text[i])
		}
		start := i + 1 - window
		if start < 0 {
			continue
		}
		if h := x.key.hash(w >> (8 * (window - shortest))); x.may(h) {
			for _, size := range x.sizes[h] {
				// A long value is found by its fragments, which keeps the scan linear.
				if end := start + size; end <= len(text) && (size <= 256 || start >= whole) {
					if v, ok := x.wholes[x.key.hashAll(text[start:end])]; ok {
						visit(v, start, end)
					}
					if size > 256 {
						whole = end
					}
				}
			}
		}
		if h := x.key.hash(w); x.may(h) {
			if v, ok := x.fragments[h]; ok {
				visit(v, start, i+1)
			}
		}
	}
}

// sighting is a known value, or part of one, at text[start:end].
type sighting struct{ value, start, end int }

// locate gives the places where text holds known values as they are.
func (x *index) locate(text string) []sighting {
	var found []sighting
	x.scan(letters(text), func(value, start, end int) {
		if n := len(found) - 1; n >= 0 && start < found[n].end && (value == found[n].value || end <= found[n].end) {
			found[n].end = max(found[n].end, end)
		} else {
			found = append(found, sighting{value, start, end})
		}
	})
	// Turn counts of letters into offsets.
	at, n := 0, 0
	for i := range found {
		f := &found[i]
		for ; n < f.start || !alnum(text[at]); at++ {
			if alnum(text[at]) {
				n++
			}
		}
		end := at
		for left := f.end - f.start; left > 0; end++ {
			if alnum(text[end]) {
				left--
			}
		}
		f.start, f.end = at, end
	}
	// A short value counts only as a word of its own: its letters may well run
	// across two others.
	return slices.DeleteFunc(found, func(f sighting) bool {
		return x.values[f.value].size < window+2 && (f.start > 0 && alnum(text[f.start-1]) && (f.start < 2 || text[f.start-2] != '\\' && text[f.start-2] != '-') ||
			f.end < len(text) && alnum(text[f.end]))
	})
}
