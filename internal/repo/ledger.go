package repo

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"path"
	"time"

	"remit/internal/check"
	"remit/internal/disk"
)

const (
	ledgerLog = "repo.ledger"
	keyLen    = 15
	noteLen   = 1 + keyLen + 8 + 8
	// maxNotes bounds what a question reads. An older note is forgotten, and its file is then the user's.
	maxNotes = 1 << 14
	// tick covers the coarse clock that file systems stamp files with.
	tick = int64(10 * time.Millisecond)
)

// The kinds of note.
const (
	created  = 'c' // the path was absent when a call wrote it
	touched  = 't' // it was there, with this size and time
	moved    = 'm' // something of the user's was moved to it
	holds    = 'h' // or to somewhere under it
	seen     = 's' // the agent read it
	began    = 'b' // a call that may write started
	finished = 'f' // and its result came
)

type key [keyLen]byte

type note struct {
	kind       byte
	size, time int64
}

// Ledger remembers what a session did to files, which tells the agent's own
// work from the user's. Writing to it reads nothing. It keeps hashes of paths,
// since a name can be a secret too. A nil Ledger remembers nothing.
type Ledger struct {
	Memory check.Memory
	Root   disk.Root
	notes  map[key][]note
	spans  [][2]int64
}

func keyOf(s string) key {
	sum := sha256.Sum256([]byte(s))
	return key(sum[:keyLen])
}

func (l *Ledger) add(name string, n note) {
	k := keyOf(name)
	b := append(append(make([]byte, 0, noteLen), n.kind), k[:]...)
	b = binary.LittleEndian.AppendUint64(b, uint64(n.size))                         //nolint:gosec // read back as it was
	l.Memory.Append(ledgerLog, binary.LittleEndian.AppendUint64(b, uint64(n.time))) //nolint:gosec // as above
	l.notes = nil
}

func (l *Ledger) about(p string) []note {
	if l == nil {
		return nil
	}
	if l.notes == nil {
		l.notes, l.spans = map[key][]note{}, nil
		starts := map[key]int64{}
		end := l.Memory.Len(ledgerLog)
		for b := l.Memory.Read(ledgerLog, max(0, end-maxNotes*noteLen), end); len(b) >= noteLen; b = b[noteLen:] {
			k := key(b[1:])
			n := note{b[0], int64(binary.LittleEndian.Uint64(b[1+keyLen:])), int64(binary.LittleEndian.Uint64(b[9+keyLen:]))} //nolint:gosec // as in add
			switch n.kind {
			case began:
				starts[k] = n.time
			case finished:
				if start, ok := starts[k]; ok {
					l.spans = append(l.spans, [2]int64{start, n.time})
					delete(starts, k)
				}
			default:
				l.notes[k] = append(l.notes[k], n)
			}
		}
	}
	return l.notes[keyOf(p)]
}

func (l *Ledger) has(p string, kind byte) bool {
	for _, n := range l.about(p) {
		if n.kind == kind {
			return true
		}
	}
	return false
}

// Writing notes that a call is about to write p.
func (l *Ledger) Writing(p string) {
	if info, err := l.Root.Lstat(p); err == nil {
		if !info.IsDir() {
			l.add(p, note{touched, info.Size(), info.ModTime().UnixNano()})
			l.add(p+"\x00born", note{touched, 0, birth(l.Root.Real(p))})
		}
		return
	}
	l.add(p, note{kind: created})
}

// Creating notes that a call makes something that is not a file, such as a branch.
func (l *Ledger) Creating(name string) { l.add(name, note{kind: created}) }

// Created reports whether Creating was told of this name.
func (l *Ledger) Created(name string) bool { return l.has(name, created) }

// Sheltering notes that the only copy of something is about to be moved to p.
func (l *Ledger) Sheltering(p string) {
	l.add(p, note{kind: moved})
	for dir := path.Dir(p); dir != p; p, dir = dir, path.Dir(dir) {
		l.add(dir, note{kind: holds})
	}
}

// Reading notes that the agent is about to see the content of p.
func (l *Ledger) Reading(p string) { l.add(p, note{kind: seen}) }

// Begin notes that a call starts. Files born before its End are the agent's.
func (l *Ledger) Begin(call string, now time.Time) {
	l.add(call, note{kind: began, time: now.UnixNano()})
}

// End notes that a call's result came.
func (l *Ledger) End(call string, now time.Time) {
	l.add(call, note{kind: finished, time: now.UnixNano()})
}

// Seen reports whether the agent has read p, and so knows what it replaces.
func (l *Ledger) Seen(p string) bool { return l.has(p, seen) }

// Sheltered reports whether p is, or lies in, something of the user's that was moved.
func (l *Ledger) Sheltered(p string) bool {
	for dir := path.Dir(p); dir != p; p, dir = dir, path.Dir(dir) {
		if l.has(p, moved) {
			return true
		}
	}
	return false
}

// Holds reports whether deleting p would take along something of the user's that was moved.
func (l *Ledger) Holds(p string) bool { return l.has(p, holds) || l.Sheltered(p) }

func (l *Ledger) during(t int64) bool {
	for _, s := range l.spans {
		if s[0] <= t && t <= s[1] {
			return true
		}
	}
	return false
}

// Made reports whether this session made p: a call wrote it when it was absent,
// or it was born while one of the agent's calls ran.
func (l *Ledger) Made(p string) bool {
	if l == nil || l.Holds(p) {
		return false
	}
	if notes := l.about(p); len(notes) > 0 {
		for _, n := range notes {
			if n.kind == created {
				return true
			} else if n.kind == touched {
				// An editor that saves by renaming gives an old file a new birth, so the first one counts.
				born := l.about(p + "\x00born")
				return len(born) > 0 && l.bornHere(p, born[0].time)
			}
		}
	}
	return l.bornHere(p, birth(l.Root.Real(p)))
}

// bornHere falls back, where the file system keeps no birth times, on whether
// the session made a folder above p.
func (l *Ledger) bornHere(p string, born int64) bool {
	if born != 0 {
		return l.during(born) || l.during(born+tick) && l.inMadeFolder(p)
	}
	return l.inMadeFolder(p)
}

func (l *Ledger) inMadeFolder(p string) bool {
	for dir := path.Dir(p); dir != p; p, dir = dir, path.Dir(dir) {
		if l.has(dir, created) {
			return true
		}
	}
	return false
}

// alone reports whether every change to a tracked file is the agent's: it found
// the file as staged, and each later version dates from one of its calls.
func (l *Ledger) alone(p string, e entry, now fs.FileInfo) bool {
	clean := false
	for _, n := range l.about(p) {
		if n.kind == touched {
			clean = e.matches(n.size, n.time) || clean && l.wrote(n.time)
		}
	}
	return clean && l.wrote(now.ModTime().UnixNano())
}

func (l *Ledger) wrote(t int64) bool { return l.during(t) || l.during(t+tick) }
