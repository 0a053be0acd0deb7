package provenance

import (
	"encoding/binary"
	"slices"
	"sort"

	"remit/internal/check"
)

// The postings say which rows hold a term. A log can only grow, so they are
// kept as sorted runs: each batch of results adds one, and fanIn runs of one
// level are written again as one of the next. A look-up therefore reads a
// logarithmic number of runs, and two small ranges of each.
//
// A run is a table of bucket offsets and then its postings, each a key above a
// row number. The log ends with its contents: the live runs, the number of
// rows whose text has been forgotten, and the number of runs.

const (
	fanIn       = 6
	bucketSize  = 32 // postings that a bucket aims to hold
	maxPerKey   = 48
	postingSize = 8
	runSize     = 16
	// smallRead is how many bytes cost less to read at once than piece by piece. It
	// is low because a fresh process pays more for a page of memory than for a read.
	smallRead = 4 << 10
)

type run struct {
	offset, count, level int
	data                 []byte // all of a small run, or else a small table, once it has been read
}

func (r *run) buckets() int { return r.count/bucketSize + 1 }

func (r *run) bucket(key uint32) int { return int(uint64(key) * uint64(r.buckets()) >> 32) }

func (r *run) read(m check.Memory, from, to int) []byte {
	if table := 4 * (r.buckets() + 1); r.data == nil && table <= smallRead {
		size := table + r.count*postingSize
		if size > smallRead {
			size = table
		}
		r.data = m.Read(postingsLog, r.offset, r.offset+size)
	}
	if from <= to && to <= len(r.data) {
		return r.data[from:to]
	}
	return m.Read(postingsLog, r.offset+from, r.offset+to)
}

func (r *run) postings(m check.Memory, from, to int) []byte {
	start := 4 * (r.buckets() + 1)
	return r.read(m, start+from*postingSize, start+to*postingSize)
}

func readContents(m check.Memory) (runs []run, forgotten int) {
	end := m.Len(postingsLog) - 8
	if end < 0 {
		return nil, 0
	}
	tail := m.Read(postingsLog, end, end+8)
	list := m.Read(postingsLog, max(0, end-runSize*u32(tail, 4)), end)
	for ; len(list) >= runSize; list = list[runSize:] {
		runs = append(runs, run{offset: u64(list, 0), count: u32(list, 8), level: u32(list, 12)})
	}
	return runs, u32(tail, 0)
}

func appendContents(out []byte, runs []run, forgotten int) []byte {
	for _, r := range runs {
		out = put32(put32(put64(out, r.offset), r.count), r.level)
	}
	return put32(put32(out, forgotten), len(runs))
}

// addRun stores postings, which are in the order of their rows, and returns
// the live runs.
func addRun(m check.Memory, runs []run, forgotten int, postings []uint64) []run {
	level := 0
	for len(runs) >= fanIn-1 && runs[len(runs)-fanIn+1].level == level {
		size := len(postings)
		for _, r := range runs[len(runs)-fanIn+1:] {
			size += r.count
		}
		older := make([]uint64, 0, size)
		for _, r := range runs[len(runs)-fanIn+1:] {
			for b := r.postings(m, 0, r.count); len(b) >= postingSize; b = b[postingSize:] {
				older = append(older, binary.LittleEndian.Uint64(b))
			}
		}
		runs, postings, level = runs[:len(runs)-fanIn+1], append(older, postings...), level+1
	}
	postings = slices.Compact(sortByKey(postings))
	r := run{offset: m.Len(postingsLog), count: len(postings), level: level}
	runs = append(runs, r)

	out := make([]byte, 0, 4*r.buckets()+len(postings)*postingSize+len(runs)*runSize+12)
	for bucket, i := 0, 0; bucket <= r.buckets(); bucket++ {
		for i < len(postings) && r.bucket(uint32(postings[i]>>32)) < bucket {
			i++
		}
		out = put32(out, i)
	}
	for _, p := range postings {
		out = binary.LittleEndian.AppendUint64(out, p)
	}
	check.Give(m, postingsLog, appendContents(out, runs, forgotten))
	return runs
}

// sortByKey is a radix sort, which keeps the rows of a key in order and the
// time linear.
func sortByKey(postings []uint64) []uint64 {
	spare := make([]uint64, len(postings))
	for shift := 32; shift < 64; shift += 8 {
		var next [257]int
		for _, p := range postings {
			next[p>>shift&0xff+1]++
		}
		for i := range 256 {
			next[i+1] += next[i]
		}
		for _, p := range postings {
			spare[next[p>>shift&0xff]] = p
			next[p>>shift&0xff]++
		}
		postings, spare = spare, postings
	}
	return postings
}

// lookup gives the rows posted under a key, oldest first. Of a very common
// term it gives the first and the last maxPerKey: a step is told apart by its
// rarer words, and the cost must not grow with the session.
func lookup(m check.Memory, runs []run, key uint32) []int {
	var oldest, newest []int
	k := 0
	for ; k < len(runs) && len(oldest) < maxPerKey; k++ {
		from, to := runs[k].span(m, key)
		oldest = runs[k].rows(m, oldest, from, min(to, from+maxPerKey-len(oldest)))
	}
	for i := len(runs) - 1; i >= k-1 && len(oldest) == maxPerKey && len(newest) < maxPerKey; i-- {
		from, to := runs[i].span(m, key)
		newest = append(runs[i].rows(m, nil, max(from, to-maxPerKey+len(newest)), to), newest...)
	}
	return append(oldest, slices.DeleteFunc(newest, func(n int) bool { return n <= oldest[len(oldest)-1] })...)
}

// span gives the range of a key's postings.
func (r *run) span(m check.Memory, key uint32) (from, to int) {
	at := 4 * r.bucket(key)
	bounds := r.read(m, at, at+8)
	first, n := u32(bounds, 0), u32(bounds, 4)-u32(bounds, 0)
	keyAt := func(i int) int { return u32(r.postings(m, first+i, first+i+1), 4) }
	if n*postingSize <= smallRead {
		bucket := r.postings(m, first, first+n)
		keyAt = func(i int) int { return u32(bucket, i*postingSize+4) }
	}
	from = sort.Search(n, func(i int) bool { return keyAt(i) >= int(key) })
	to = sort.Search(n, func(i int) bool { return keyAt(i) > int(key) })
	return first + from, first + to
}

func (r *run) rows(m check.Memory, out []int, from, to int) []int {
	if from >= to {
		return out
	}
	for b := r.postings(m, from, to); len(b) >= postingSize; b = b[postingSize:] {
		out = append(out, u32(b, 0))
	}
	return out
}

// keyOf hashes a term together with the shelf that it is filed on. Whatever a
// key finds is checked against the text, so a collision costs only time.
func keyOf(s shelf, term string) uint32 {
	h := (uint32(2166136261) ^ uint32(s)) * 16777619
	for i := range len(term) {
		h = (h ^ uint32(term[i])) * 16777619
	}
	return (h ^ h>>15) * 0x2c1b3c6d
}

// A store that has failed reads as empty, so these give zero for a short slice.

func u32(b []byte, at int) int {
	if len(b) < at+4 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(b[at:]))
}

func u64(b []byte, at int) int {
	if len(b) < at+8 {
		return 0
	}
	return int(binary.LittleEndian.Uint64(b[at:]))
}

func put32(b []byte, n int) []byte { return binary.LittleEndian.AppendUint32(b, uint32(n)) }
func put64(b []byte, n int) []byte { return binary.LittleEndian.AppendUint64(b, uint64(n)) }
