package leak

import (
	"encoding/binary"
	"slices"
)

const logName = "leak"

// The sorts of entry in the log. Each starts with one of these bytes.
const (
	entrySecret = 's' // a known value
	entryMark   = 'm' // a file holds some cargo
	entryClean  = 'c' // a file was replaced by harmless text
	entryOpened = 'o' // the agent has read credentials
	entrySent   = 't' // something went to a place
)

// state is the log, decoded.
type state struct {
	loaded  bool
	tainted bool
	opened  bool
	known   index
	marks   map[string][]cargo
	sent    map[string]tally

	vault      Vault
	vaultAsked bool
	walked     int               // names and files looked at on disk for this call
	texts      map[string]string // the files that were read for it
	carried    []tally           // by this call
}

// tally is what has gone to one place.
type tally struct {
	to                string
	requests, details int
}

func (s *Session) load() {
	if s.loaded {
		return
	}
	s.loaded = true
	if n := s.Memory.Len(logName); n > 0 {
		s.apply(s.Memory.Read(logName, 0, n))
	}
}

// remember appends entries to the log.
func (s *Session) remember(entries writer) {
	if len(entries) > 0 {
		s.load()
		s.Memory.Append(logName, entries)
		s.apply(entries)
	}
}

func (s *Session) apply(entries []byte) {
	for r := reader(entries); len(r) > 0; {
		switch r.number() {
		case entrySecret:
			k := r.known()
			s.known.add(k)
			s.tainted = s.tainted || k.grade >= token
		case entryMark:
			if s.marks == nil {
				s.marks = map[string][]cargo{}
			}
			p, c := r.text(), r.cargo()
			s.marks[p] = append(s.marks[p], c)
			s.tainted = s.tainted || c.grade >= token
		case entryClean:
			delete(s.marks, r.text())
		case entryOpened:
			s.opened, s.tainted = true, true
		case entrySent:
			if s.sent == nil {
				s.sent = map[string]tally{}
			}
			to := r.text()
			s.sent[to] = tally{to, s.sent[to].requests + r.number(), s.sent[to].details + r.number()}
		default:
			return
		}
	}
}

type writer []byte

func (w writer) number(n int) writer  { return binary.AppendUvarint(w, uint64(n)) }
func (w writer) hash(h uint64) writer { return binary.LittleEndian.AppendUint64(w, h) }
func (w writer) text(s string) writer { return append(w.number(len(s)), s...) }
func (w writer) flag(set bool) writer {
	if set {
		return append(w, 1)
	}
	return append(w, 0)
}

func (w writer) cargo(c cargo) writer {
	return w.number(int(c.grade)).text(c.what).text(c.name).text(c.homes).text(c.issuer).flag(c.bound).number(c.count).flag(c.found)
}

func (w writer) known(k known) writer {
	w = w.cargo(k.cargo).number(k.size).hash(k.start).hash(k.whole).number(len(k.fragments))
	for _, h := range k.fragments {
		w = w.hash(h)
	}
	return w
}

// reader gives zero values once its bytes run out.
type reader []byte

func (r *reader) take(n int) []byte {
	n = min(n, len(*r))
	b := (*r)[:n]
	*r = (*r)[n:]
	return b
}

func (r *reader) number() int {
	n, size := binary.Uvarint(*r)
	if size <= 0 || n > 1<<40 {
		*r = nil
		return 0
	}
	r.take(size)
	return int(n)
}

func (r *reader) text() string { return string(r.take(r.number())) }

func (r *reader) hash() uint64 {
	if b := r.take(8); len(b) == 8 {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (r *reader) cargo() cargo {
	return cargo{
		grade: grade(r.number()), what: r.text(), name: r.text(), homes: r.text(), issuer: r.text(),
		bound: r.number() != 0, count: r.number(), found: r.number() != 0,
	}
}

func (r *reader) known() known {
	k := known{cargo: r.cargo(), size: r.number(), start: r.hash(), whole: r.hash()}
	n := min(r.number(), len(*r)/8)
	k.fragments = slices.Grow(k.fragments, n)
	for range n {
		k.fragments = append(k.fragments, r.hash())
	}
	return k
}
