package repo

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"path"
	"slices"
	"time"

	"remit/internal/check"
	"remit/internal/disk"
)

const (
	ledgerLog = "repo.ledger"
	movesLog  = "repo.moves" // empty until something is moved, which spares most deletes a search
	keyLen    = 15
	noteLen   = 1 + keyLen + 8 + 8
	// maxNotes bounds what a question reads. An older note is forgotten, and its file is then the user's.
	maxNotes = 1 << 13
	// searches is how many questions cost less than building an index.
	searches = 64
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
	log    []byte
	asked  int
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
	l.log, l.notes, l.spans = nil, nil, nil
}

//nolint:gosec // the numbers are read back as add wrote them
func decode(b []byte) note {
	return note{b[0], int64(binary.LittleEndian.Uint64(b[1+keyLen:])), int64(binary.LittleEndian.Uint64(b[9+keyLen:]))}
}

func (l *Ledger) recent() []byte {
	if l.log == nil {
		end := l.Memory.Len(ledgerLog)
		l.log = l.Memory.Read(ledgerLog, max(0, end-maxNotes*noteLen), end)
	}
	return l.log
}

// about gives the notes on a name, oldest first. A few questions are answered
// by searching the log; a walk of many files pays for an index.
func (l *Ledger) about(name string) (notes []note) {
	if l == nil {
		return nil
	}
	k, log := keyOf(name), l.recent()
	if l.asked++; l.asked <= searches {
		for at := 0; ; at++ {
			i := bytes.Index(log[at:], k[:])
			if i < 0 {
				return notes
			}
			if at += i; at%noteLen == 1 && at-1+noteLen <= len(log) {
				notes = append(notes, decode(log[at-1:]))
			}
		}
	}
	if l.notes == nil {
		l.notes = map[key][]note{}
		for b := log; len(b) >= noteLen; b = b[noteLen:] {
			l.notes[key(b[1:])] = append(l.notes[key(b[1:])], decode(b))
		}
	}
	return l.notes[k]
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
	l.Memory.Append(movesLog, []byte{moved})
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
	for dir := path.Dir(p); l.anyMoved() && dir != p; p, dir = dir, path.Dir(dir) {
		if l.has(p, moved) {
			return true
		}
	}
	return false
}

// Holds reports whether deleting p would take along something of the user's that was moved.
func (l *Ledger) Holds(p string) bool { return l.anyMoved() && l.has(p, holds) || l.Sheltered(p) }

func (l *Ledger) anyMoved() bool { return l != nil && l.Memory.Len(movesLog) > 0 }

// during reports whether one of the agent's calls was running at a time.
func (l *Ledger) during(t int64) bool {
	if l.spans == nil {
		l.spans = [][2]int64{}
		starts := map[key]int64{}
		for b := l.recent(); len(b) >= noteLen; b = b[noteLen:] {
			if k := key(b[1:]); b[0] == began {
				starts[k] = decode(b).time
			} else if b[0] == finished && starts[k] != 0 {
				l.spans = append(l.spans, [2]int64{starts[k], decode(b).time})
				delete(starts, k)
			}
		}
	}
	return slices.ContainsFunc(l.spans, func(s [2]int64) bool { return s[0] <= t && t <= s[1] })
}

// Made reports whether this session made p: a call wrote it when it was absent,
// or it was born while one of the agent's calls ran.
func (l *Ledger) Made(p string) bool {
	if l == nil || l.Holds(p) {
		return false
	}
	for _, n := range l.about(p) {
		switch n.kind {
		case created:
			return true
		case touched:
			// An editor that saves by renaming gives an old file a new birth, so the first one counts.
			born := l.about(p + "\x00born")
			return len(born) > 0 && l.bornHere(p, born[0].time)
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
