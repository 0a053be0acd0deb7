package repo

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git names its objects by SHA-1
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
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

type index struct {
	entries []entry // sorted by name
	written int64
	damaged bool
}

// parseIndex reads versions 2 to 4 of git's index. One that is damaged, or split
// over two files, gives no entries, so that every file counts as uncommitted.
func parseIndex(data []byte, hashLen int) index {
	be, damaged := binary.BigEndian, index{damaged: true}
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return damaged
	}
	version, count := be.Uint32(data[4:]), int(be.Uint32(data[8:]))
	fixed := 40 + hashLen + 2
	if version < 2 || version > 4 || count < 0 || count > len(data)/fixed {
		return damaged
	}
	text := string(data) // one copy, which every name then shares
	entries := make([]entry, 0, count)
	at, previous := 12, ""
	for range count {
		start := at
		if at+fixed+2 > len(data) {
			return damaged
		}
		e := entry{
			time: int64(be.Uint32(data[at+8:]))*1e9 + int64(be.Uint32(data[at+12:])),
			mode: be.Uint32(data[at+24:]), size: be.Uint32(data[at+36:]), id: text[at+40 : at+40+hashLen],
		}
		const extended = 0x4000
		if at += fixed; be.Uint16(data[at-2:])&extended != 0 {
			at += 2
		}
		prefix := ""
		if version == 4 {
			drop, n := offsetVarint(data[at:])
			if n == 0 || drop > int64(len(previous)) {
				return damaged
			}
			prefix, at = previous[:len(previous)-int(drop)], at+n
		}
		n := strings.IndexByte(text[at:], 0)
		if n < 0 || len(prefix)+n > 4096 {
			return damaged
		}
		e.name, at = prefix+text[at:at+n], at+n+1
		if version < 4 {
			at = start + (at-start+7)&^7
		}
		entries, previous = append(entries, e), e.name
	}
	if at > len(text) || strings.HasPrefix(text[at:], "link") {
		return damaged
	}
	return index{entries: entries}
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

func (x index) search(name string) (int, bool) {
	return slices.BinarySearchFunc(x.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

func (x index) find(name string) (entry, bool) {
	if i, ok := x.search(name); ok {
		return x.entries[i], true
	}
	return entry{}, false
}

// under gives the tracked files below a folder.
func (x index) under(dir string) []entry {
	if dir == "" {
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
