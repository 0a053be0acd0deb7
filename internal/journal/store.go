// Package journal keeps each session as an append-only chain of records. Every
// record carries the session's whole State, so an event reads only the last
// one, and its cost does not grow with the session.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Store keeps sessions as opaque lines and logs, and small documents that no
// one session owns. It is safe for concurrent use, across processes too.
// Package storetest holds every implementation to this contract.
type Store interface {
	// Begin locks a session, which need not exist, until the Tx is closed. It
	// gives a *BrokenError if the stored lines were changed, unless mend is set:
	// then it sets them aside, whole, and begins the session afresh.
	Begin(session string, mend bool) (Tx, error)
	// Lines visits a session's lines in order, until visit gives an error. A
	// line is valid only during the visit. An unknown session is ErrNotFound.
	Lines(session string, visit func(line []byte) error) error
	// Last gives a session's last line, or ErrNotFound.
	Last(session string) ([]byte, error)
	// Lasts visits the last line of every session, in no order.
	Lasts(visit func(session string, line []byte) error) error
	// Remove deletes a session and its logs.
	Remove(session string) error

	// Get gives a document, or nil if there is none. Kinds and keys follow the
	// rule of CheckID.
	Get(kind, key string) ([]byte, error)
	// Swap replaces a document if it still holds old, and gives ErrChanged if it
	// does not. Nil stands for no document on either side.
	Swap(kind, key string, old, next []byte) error
	// Keys gives the keys of a kind's documents, in order.
	Keys(kind string) ([]string, error)

	// Alert appends a line to the security log.
	Alert(line []byte) error
	// Alerts visits the security log's lines from a cursor on: 0, or a next
	// that an earlier visit was given.
	Alerts(cursor int64, visit func(line []byte, next int64) error) error
}

// Tx is a locked session.
type Tx interface {
	// Last is the session's last line, or nil.
	Last() []byte
	// ReadLog gives the committed bytes [from, to) of a log.
	ReadLog(name string, from, to int) ([]byte, error)
	// Commit stores the chunks and then the line. Durable asks that they
	// outlast a power cut. It is called at most once.
	Commit(line []byte, chunks []Chunk, durable bool) error
	Close() error
}

// Chunk replaces whatever a log holds from offset At on.
type Chunk struct {
	Log  string
	At   int
	Data []byte
}

// Errors that callers act on.
var (
	ErrNotFound = errors.New("there is no such session")
	ErrChanged  = errors.New("the document was changed by someone else")
	// ErrUnavailable marks a failed ReadLog that says nothing of the log itself.
	ErrUnavailable = errors.New("the store is unavailable")
)

// BrokenError says that a session's records are not the ones that were written.
type BrokenError struct {
	Session string
	File    string // empty if the store has no files
	Line    int
	Cause   string
}

func (e *BrokenError) Error() string {
	where := "record " + fmt.Sprint(e.Line)
	if e.File != "" {
		where = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	return fmt.Sprintf("the journal of session %s was changed (%s: %s)", e.Session, where, e.Cause)
}

// NoteKind is the kind of the documents that one hook process leaves for another.
// Each starts with the Unix time at which it may be removed.
const NoteKind = "notes"

// MaxID is the length in bytes of the longest session id.
const MaxID = 200

// CheckID refuses what cannot name a session.
func CheckID(id string) error {
	switch {
	case id == "":
		return errors.New("the session id is missing")
	case len(id) > MaxID:
		return fmt.Errorf("the session id is longer than the limit of %d bytes", MaxID)
	case strings.ContainsAny(id, `/\`) || strings.Trim(id, ".") == "":
		return fmt.Errorf("the session id %q is a path, not a name", id)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("the session id %q holds a control character", id)
	}
	return nil
}

// Update replaces a document with what change makes of it, and does so again
// if someone else changed it meanwhile. Nil stands for no document.
func Update(s Store, kind, key string, change func(old []byte) ([]byte, error)) error {
	for {
		old, err := s.Get(kind, key)
		if err != nil {
			return err
		}
		next, err := change(bytes.Clone(old))
		if err != nil || (old == nil) == (next == nil) && bytes.Equal(old, next) {
			return err
		}
		if err := s.Swap(kind, key, old, next); !errors.Is(err, ErrChanged) {
			return err
		}
	}
}

// Put stores a document whatever was there. Nil deletes it.
func Put(s Store, kind, key string, next []byte) error {
	return Update(s, kind, key, func([]byte) ([]byte, error) { return next, nil })
}
