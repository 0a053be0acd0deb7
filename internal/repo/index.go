package repo

import (
	"bufio"
	"bytes"
	"crypto/sha1" //nolint:gosec // git names its objects by SHA-1
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	maxIndex   = 256 << 20
	maxCompare = 32 << 20 // a larger file whose time stamp moved counts as changed
	gitlink    = 0o160000
)

// An entry is a tracked file as it was last staged.
type entry struct {
	name string
	id   string // the raw hash of its content
	mode uint32
	size uint32
	time int64 // of its last change, in nanoseconds
}

// An index is git's list of staged files. One that is damaged, or split over two
// files, has no entries, so that every file counts as uncommitted.
//
// Most calls ask about one file, and a pass over a large index costs a fraction
// of holding it, so it is held only once more is asked.
type index struct {
	files
	path    string
	hashLen int

	passed        map[string]entry // the answers of passes; a miss has no name
	held          bool
	entries       []entry // sorted by name
	written, size int64
	damaged       bool
	// tree is the hash that the entries have as a tree, if git has noted it.
	tree string
}

const (
	maxPasses  = 3
	usualEntry = 88 // bytes, with a short name
	maxName    = 4096
	window     = 16 << 10
)

// pass visits each entry with its fixed part, whose bytes last only for the visit.
func (x *index) pass(visit func(fixed, name []byte)) (sound bool) {
	file, size, err := x.openRegular(x.path)
	if err != nil {
		x.damaged = !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if sound = err == nil && size <= maxIndex; sound {
		x.written, x.size = info.ModTime().UnixNano(), size
		x.tree, sound = readIndex(bufio.NewReaderSize(file, int(min(size, window))), x.hashLen, visit)
	}
	x.damaged = !sound
	return sound
}

// readIndex reads versions 2 to 4.
func readIndex(r *bufio.Reader, hashLen int, visit func(fixed, name []byte)) (tree string, sound bool) {
	be := binary.BigEndian
	data, _ := r.Peek(12)
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return "", false
	}
	version, count, fixed := be.Uint32(data[4:]), be.Uint32(data[8:]), 40+hashLen+2
	if _, _ = r.Discard(12); version < 2 || version > 4 {
		return "", false
	}
	var name []byte
	for range count {
		data, _ = r.Peek(fixed + maxName + 24)
		at := fixed
		if at+2 > len(data) {
			return "", false
		}
		const extended = 0x4000
		if be.Uint16(data[at-2:])&extended != 0 {
			at += 2
		}
		kept := 0
		if version == 4 {
			drop, n := offsetVarint(data[at:])
			if n == 0 || drop > int64(len(name)) {
				return "", false
			}
			kept, at = len(name)-int(drop), at+n
		}
		n := bytes.IndexByte(data[at:], 0)
		if n < 0 || kept+n > maxName {
			return "", false
		}
		name, at = append(name[:kept], data[at:at+n]...), at+n+1
		if visit(data[:fixed], name); version < 4 {
			at = (at + 7) &^ 7
		}
		if _, err := r.Discard(at); err != nil {
			return "", false
		}
	}
	// The cached tree starts with its root: no name, two counts and a hash.
	data, _ = r.Peek(64 + hashLen)
	if len(data) > 8 && string(data[:4]) == "TREE" && bytes.HasPrefix(data[8:], fmt.Appendf(nil, "\x00%d ", count)) {
		if _, rest, _ := bytes.Cut(data[8:], []byte("\n")); len(rest) >= hashLen {
			tree = string(rest[:hashLen])
		}
	}
	return tree, !bytes.HasPrefix(data, []byte("link"))
}

// entryOf keeps an entry's hash and name in text, which many can share.
func entryOf(text *strings.Builder, fixed, name []byte) entry {
	be, id := binary.BigEndian, fixed[40:len(fixed)-2]
	if text.Cap()-text.Len() < len(id)+len(name) {
		room := min(2*text.Cap(), 1<<20)
		text.Reset()
		text.Grow(room + len(id) + len(name))
	}
	at := text.Len()
	text.Write(id)
	text.Write(name)
	both := text.String()[at:]
	return entry{
		name: both[len(id):], id: both[:len(id)], mode: be.Uint32(fixed[24:]), size: be.Uint32(fixed[36:]),
		time: int64(be.Uint32(fixed[8:]))*1e9 + int64(be.Uint32(fixed[12:])),
	}
}

// hold reads all the entries, and reports whether the index is damaged.
func (x *index) hold() (damaged bool) {
	if !x.held {
		var text strings.Builder
		if x.held = true; !x.pass(func(fixed, name []byte) {
			if x.entries == nil {
				x.entries = make([]entry, 0, x.size/usualEntry+1)
			}
			x.entries = append(x.entries, entryOf(&text, fixed, name))
		}) {
			x.entries = nil
		}
	}
	return x.damaged
}

// offsetVarint reads the integer form that the index and packs share, and gives
// its length, or 0 if it is cut short or too large.
func offsetVarint(b []byte) (value int64, n int) {
	for i, c := range b[:min(len(b), 8)] {
		value = value<<7 | int64(c&0x7f)
		if c&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

func (x *index) search(name string) (int, bool) {
	x.hold()
	return slices.BinarySearchFunc(x.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

func (x *index) find(name string) (entry, bool) {
	if e, known := x.passed[name]; !x.held && (known || len(x.passed) < maxPasses) {
		if !known && !x.pass(func(fixed, other []byte) {
			if e.name == "" && string(other) == name {
				e = entryOf(&strings.Builder{}, fixed, other)
			}
		}) {
			e = entry{}
		}
		x.passed[name] = e
		return e, e.name != ""
	}
	if i, ok := x.search(name); ok {
		return x.entries[i], true
	}
	return entry{}, false
}

// under gives the tracked files below a folder.
func (x *index) under(dir string) []entry {
	if x.hold(); dir == "" {
		return x.entries
	}
	from, _ := x.search(dir + "/")
	to, _ := x.search(dir + "0") // '0' follows '/'
	return x.entries[from:max(from, to)]
}

func (e entry) matches(size, time int64) bool {
	return uint32(size) == e.size && time == e.time //nolint:gosec // the index keeps the low 32 bits
}

// unchanged reports whether the file on disk still holds what was staged.
func (w *work) unchanged(e entry, info fs.FileInfo) bool {
	// A file written in the same tick as the index may have changed since.
	if e.matches(info.Size(), info.ModTime().UnixNano()) && e.time < w.index.written {
		return true
	}
	p := w.root + "/" + e.name
	if info.Mode()&fs.ModeSymlink != 0 {
		to, err := os.Readlink(w.Real(p))
		return err == nil && w.blobID([]byte(to)) == e.id
	}
	data, err := w.readFile(p, maxCompare)
	if err != nil {
		return false
	}
	return w.blobID(data) == e.id ||
		bytes.Contains(data, []byte("\r\n")) && w.blobID(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == e.id
}

func (w *work) blobID(data []byte) string {
	h := sha1.New() //nolint:gosec // as above
	if w.hashLen == sha256.Size {
		h = sha256.New()
	}
	h.Write([]byte("blob " + strconv.Itoa(len(data)) + "\x00"))
	h.Write(data)
	return string(h.Sum(nil))
}
