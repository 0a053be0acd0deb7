package journal

import (
	"errors"
	"fmt"
	"slices"
)

// Session is a locked session for the length of one event. It is the checks'
// check.Memory. Changes to its State and logs are kept by Commit or not at all.
type Session struct {
	ID string
	State
	tx     Tx
	seq    int
	prev   string
	chunks []Chunk
	err    error
}

// Open locks a session, or the one that keeps its records.
func Open(store Store, id string) (*Session, error) { return open(store, id, false) }

// Mend is Open for a person who has accepted that the journal was changed.
func Mend(store Store, id string) (*Session, error) { return open(store, id, true) }

const maxAncestors = 16

func open(store Store, id string, mend bool) (*Session, error) {
	for range maxAncestors {
		if err := CheckID(id); err != nil {
			return nil, err
		}
		tx, err := store.Begin(id, mend)
		if err != nil {
			return nil, err
		}
		s, err := resume(id, tx)
		if err == nil && s.Parent == "" {
			return s, nil
		}
		if err = errors.Join(err, tx.Close()); err != nil {
			return nil, err
		}
		id = s.Parent
	}
	return nil, fmt.Errorf("session %s has more than %d ancestors", id, maxAncestors)
}

func resume(id string, tx Tx) (*Session, error) {
	s := &Session{ID: id, tx: tx}
	line := tx.Last()
	if line == nil {
		s.Counts, s.logs = map[string]int{}, map[string]int{}
		return s, nil
	}
	last, err := Decode(line)
	if err == nil {
		_, _, err = unseal(line)
	}
	if err != nil {
		return nil, &BrokenError{Session: id, Line: last.Seq, Cause: err.Error()}
	}
	s.State, s.seq, s.prev = last.State, last.Seq, last.Hash
	return s, nil
}

// Seq is the number that this event's record will have.
func (s *Session) Seq() int { return s.seq + 1 }

// Err gives the first failure of a read.
func (s *Session) Err() error { return s.err }

// Len implements check.Memory.
func (s *Session) Len(log string) int { return s.logs[log] }

func (s *Session) pending(log string) *Chunk {
	if i := slices.IndexFunc(s.chunks, func(c Chunk) bool { return c.Log == log }); i >= 0 {
		return &s.chunks[i]
	}
	return nil
}

// Read implements check.Memory.
func (s *Session) Read(log string, from, to int) []byte {
	if from >= to || s.err != nil {
		return nil
	}
	if from < 0 || to > s.logs[log] {
		s.err = fmt.Errorf("the session's %s log has no bytes %d to %d", log, from, to)
		return nil
	}
	stored, fresh := to, []byte(nil)
	if c := s.pending(log); c != nil && to > c.At {
		if from >= c.At {
			return c.Data[from-c.At : to-c.At : to-c.At]
		}
		stored, fresh = c.At, c.Data[:to-c.At]
	}
	data, err := s.tx.ReadLog(log, from, stored)
	if errors.Is(err, ErrUnavailable) {
		s.err = err
		return nil
	} else if err != nil {
		s.err = &BrokenError{Session: s.ID, Line: s.seq, Cause: fmt.Sprintf("its %s log cannot be read: %v", log, err)}
		return nil
	}
	return append(slices.Clip(data), fresh...)
}

// Append implements check.Memory.
func (s *Session) Append(log string, data []byte) {
	if s.pending(log) == nil {
		data = slices.Clone(data)
	}
	s.Take(log, data)
}

// Take is Append for data that the session may keep; see check.Give.
func (s *Session) Take(log string, data []byte) {
	if len(data) == 0 {
		return
	}
	if c := s.pending(log); c != nil {
		c.Data = append(c.Data, data...)
	} else {
		s.chunks = append(s.chunks, Chunk{log, s.logs[log], data})
	}
	s.logs[log] += len(data)
}

// Drop empties a log. Nothing more may be appended to it in this event: a kill
// before the record is stored must leave the old log whole.
func (s *Session) Drop(log string) {
	if s.logs[log] > 0 {
		s.chunks = append(slices.DeleteFunc(s.chunks, func(c Chunk) bool { return c.Log == log }), Chunk{Log: log})
		delete(s.logs, log)
	}
}

// Commit completes r with its number, the state and its hash, and stores it.
func (s *Session) Commit(r *Record, durable bool) error {
	if s.err != nil {
		return s.err
	}
	r.Seq, r.Prev, r.State = s.Seq(), s.prev, s.State
	return s.tx.Commit(r.encode(), s.chunks, durable)
}

// Close releases the lock.
func (s *Session) Close() error { return s.tx.Close() }
