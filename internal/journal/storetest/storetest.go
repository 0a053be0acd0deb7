// Package storetest holds a journal.Store to its contract.
package storetest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/check"
	"remit/internal/journal"
)

// Run runs the suite, each test on an empty store.
func Run(t *testing.T, open func(*testing.T) journal.Store) {
	for name, test := range map[string]func(*testing.T, journal.Store){
		"state and logs carry over": carryOver, "an event with no commit leaves nothing": abandoned,
		"events of one session take turns": turns, "a child is kept by its parent": child,
		"odd names": oddNames, "documents": documents, "one of many swaps wins": swapRace, "alerts": alerts,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

// Event changes a session and commits it.
func Event(t testing.TB, store journal.Store, id string, change func(*journal.Session)) {
	t.Helper()
	s, err := journal.Open(store, id)
	if err != nil {
		t.Error(err)
		return
	}
	change(s)
	if err := errors.Join(s.Commit(&journal.Record{Kind: "call", Time: time.Now()}, false), s.Close()); err != nil {
		t.Error(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func carryOver(t *testing.T, store journal.Store) {
	Event(t, store, "s", func(s *journal.Session) {
		s.Heat, s.Goal, s.Counts["n"] = 3, "修正\n\x00\"it\"", 7
		s.Append("a", []byte("one\x00"))
		s.Append("b", []byte("gone soon"))
	})
	Event(t, store, "s", func(s *journal.Session) { s.Append("a", []byte("two")) })
	Event(t, store, "s", func(s *journal.Session) {
		s.Append("a", []byte("three"))
		equal(t, "across stored and new", string(s.Read("a", 2, 9)), "e\x00twoth")
		s.Drop("b")
	})
	Event(t, store, "s", func(s *journal.Session) {
		equal(t, "state", fmt.Sprint(s.Heat, s.Goal, s.Counts["n"], s.Seq()), fmt.Sprint(3, "修正\n\x00\"it\"", 7, 4))
		equal(t, "log", string(check.All(s, "a")), "one\x00twothree")
		s.Append("b", []byte("new"))
	})
	Event(t, store, "s", func(s *journal.Session) { equal(t, "dropped log", string(check.All(s, "b")), "new") })
	n, err := journal.Verify(store, "s")
	equal(t, "verify", fmt.Sprint(n, err), "5 <nil>")

	equal(t, "remove", store.Remove("s"), nil)
	_, err = store.Last("s")
	equal(t, "removed", errors.Is(err, journal.ErrNotFound), true)
	Event(t, store, "s", func(s *journal.Session) { equal(t, "afresh", s.Seq()+s.Len("a"), 1) })
}

func abandoned(t *testing.T, store journal.Store) {
	s, err := journal.Open(store, "s")
	if err != nil {
		t.Fatal(err)
	}
	s.Heat = 9
	s.Append("a", []byte("lost"))
	equal(t, "close", s.Close(), nil)
	all, err := journal.Sessions(store)
	equal(t, "sessions", fmt.Sprint(len(all), err), "0 <nil>")
	equal(t, "lines", errors.Is(store.Lines("s", func([]byte) error { return nil }), journal.ErrNotFound), true)
	Event(t, store, "s", func(s *journal.Session) { equal(t, "state", s.Heat+s.Len("a"), 0) })
}

func turns(t *testing.T, store journal.Store) {
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			for range 10 {
				Event(t, store, "s", func(s *journal.Session) {
					s.Calls++
					s.Append("a", []byte("x"))
				})
			}
		})
	}
	wg.Wait()
	Event(t, store, "s", func(s *journal.Session) { equal(t, "updates", fmt.Sprint(s.Calls, len(check.All(s, "a"))), "160 160") })
	n, err := journal.Verify(store, "s")
	equal(t, "verify", fmt.Sprint(n, err), "161 <nil>")
}

func child(t *testing.T, store journal.Store) {
	Event(t, store, "parent", func(s *journal.Session) { s.Heat = 6 })
	Event(t, store, "child", func(s *journal.Session) { s.Parent = "parent" })
	Event(t, store, "child", func(s *journal.Session) { equal(t, "keeper", fmt.Sprint(s.ID, " ", s.Heat), "parent 6") })
	id, err := journal.Keeper(store, "child")
	equal(t, "Keeper", fmt.Sprint(id, " ", err), "parent <nil>")
	all, _ := journal.Sessions(store)
	equal(t, "listed", len(all), 1)
}

func oddNames(t *testing.T, store journal.Store) {
	names := []string{".hidden", "a b:c", "a%20b", "會話", "x'; --"}
	for _, id := range names {
		Event(t, store, id, func(*journal.Session) {})
	}
	var listed []string
	equal(t, "Lasts", store.Lasts(func(id string, _ []byte) error { listed = append(listed, id); return nil }), nil)
	slices.Sort(listed)
	slices.Sort(names)
	equal(t, "names", fmt.Sprint(listed), fmt.Sprint(names))
	for _, id := range []string{"", "..", "../x", `a\b`, "a\x00"} {
		if _, err := journal.Open(store, id); err == nil {
			t.Errorf("the id %q was taken", id)
		}
	}
}

func documents(t *testing.T, store journal.Store) {
	equal(t, "create", store.Swap("k", "b", nil, []byte("1")), nil)
	equal(t, "create twice", errors.Is(store.Swap("k", "b", nil, []byte("2")), journal.ErrChanged), true)
	equal(t, "stale", errors.Is(store.Swap("k", "b", []byte("0"), []byte("2")), journal.ErrChanged), true)
	equal(t, "replace", store.Swap("k", "b", []byte("1"), []byte("2")), nil)
	equal(t, "empty", journal.Put(store, "k", "a", []byte{}), nil)
	equal(t, "other kind", journal.Put(store, "other", "c", []byte("3")), nil)
	keys, err := store.Keys("k")
	equal(t, "keys", fmt.Sprint(keys, err), "[a b] <nil>")
	doc, _ := store.Get("k", "a")
	equal(t, "an empty document is there", doc != nil, true)
	equal(t, "delete", store.Swap("k", "b", []byte("2"), nil), nil)
	doc, err = store.Get("k", "b")
	equal(t, "deleted", doc == nil && err == nil, true)
}

func swapRace(t *testing.T, store journal.Store) {
	equal(t, "put", journal.Put(store, "k", "once", []byte("1")), nil)
	var wg sync.WaitGroup
	var won atomic.Int32
	for range 16 {
		wg.Go(func() {
			if store.Swap("k", "once", []byte("1"), nil) == nil {
				won.Add(1)
			}
		})
	}
	wg.Wait()
	equal(t, "winners", won.Load(), 1)
}

func alerts(t *testing.T, store journal.Store) {
	var cursor int64
	read := func() (lines string) {
		equal(t, "Alerts", store.Alerts(cursor, func(line []byte, next int64) error {
			lines, cursor = lines+string(line), next
			return nil
		}), nil)
		return lines
	}
	equal(t, "none", read(), "")
	equal(t, "alert", errors.Join(store.Alert([]byte(`{"a":1}`)), store.Alert([]byte(`{"b":2}`))), nil)
	equal(t, "both", read(), `{"a":1}{"b":2}`)
	equal(t, "alert", store.Alert([]byte(`{"c":3}`)), nil)
	equal(t, "from the cursor", read(), `{"c":3}`)
}
