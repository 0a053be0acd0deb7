package journal

import (
	"slices"
	"strings"
	"time"
)

// Records visits a session's records in order.
func Records(store Store, id string, visit func(Record) error) error {
	n := 0
	return store.Lines(id, func(line []byte) error {
		n++
		r, err := Decode(line)
		if err != nil {
			return &BrokenError{Session: id, Line: n, Cause: err.Error()}
		}
		return visit(r)
	})
}

// Keeper gives the session that keeps the records of this one: itself, or an
// ancestor. Unlike Open it takes no lock and makes nothing.
func Keeper(store Store, id string) (string, error) {
	for range maxAncestors {
		line, err := store.Last(id)
		if err != nil {
			return id, err
		}
		// A record that cannot be read is for Verify to report.
		r, _ := Decode(line)
		if r.State.Parent == "" {
			break
		}
		id = r.State.Parent
	}
	return id, nil
}

// Verify checks a session's whole chain, and gives its length.
func Verify(store Store, id string) (int, error) {
	var chain Chain
	err := store.Lines(id, func(line []byte) error {
		if err := chain.Add(line); err != nil {
			return &BrokenError{Session: id, Line: chain.Len + 1, Cause: err.Error()}
		}
		return nil
	})
	if err != nil {
		return chain.Len, err
	}
	// Only the store knows whether records are missing from the end.
	tx, err := store.Begin(id, false)
	if err != nil {
		return chain.Len, err
	}
	return chain.Len, tx.Close()
}

// Summary is a session's latest record, with the Time of its last real event.
type Summary struct {
	ID string
	Record
}

// Sessions lists the sessions that keep their own records, latest first. One
// whose last record cannot be read is listed with an empty Record.
func Sessions(store Store) ([]Summary, error) {
	var all []Summary
	err := store.Lasts(func(id string, line []byte) error {
		if r, _ := Decode(line); r.State.Parent == "" {
			if r.Kind == Tidied {
				r.Time = time.Unix(int64(r.State.Idle), 0).UTC()
			}
			all = append(all, Summary{id, r})
		}
		return nil
	})
	slices.SortFunc(all, func(a, b Summary) int {
		if c := b.Time.Compare(a.Time); c != 0 {
			return c
		}
		return strings.Compare(a.ID, b.ID)
	})
	return all, err
}

// Before lists the sessions whose last event came before a time. A session that
// another keeps is as old as its keeper, and one that cannot be read is left out.
func Before(store Store, t time.Time) (old []string, err error) {
	all, err := Sessions(store)
	if err != nil {
		return nil, err
	}
	recent := map[string]bool{}
	for _, s := range all {
		recent[s.ID] = s.Seq == 0 || !s.Time.Before(t)
	}
	var ids []string
	err = store.Lasts(func(id string, _ []byte) error { ids = append(ids, id); return nil })
	for _, id := range ids {
		if keeper, err := Keeper(store, id); err == nil && !recent[keeper] {
			old = append(old, id)
		}
	}
	return old, err
}
