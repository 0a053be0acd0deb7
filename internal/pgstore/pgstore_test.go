package pgstore

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/internal/journal"
	"remit/internal/journal/storetest"
	"remit/internal/operator"
	"remit/internal/pgstore/pgtest"
)

func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestStore(t *testing.T) {
	cluster := pgtest.Start(t)
	t.Run("conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) journal.Store { return open(t, cluster.Database(t)) })
	})
	for name, test := range map[string]func(*testing.T, string){
		"logs read back across pages": logsReadBack, "edits are found and mended": editsAreFound,
		"replicas migrate together": migrateTogether, "documents can be read under every lock": noDeadlock,
		"long listings": longListings,
	} {
		t.Run(name, func(t *testing.T) { test(t, cluster.Database(t)) })
	}
	t.Run("recovers from a crash", func(t *testing.T) {
		url := cluster.Database(t)
		s := open(t, url)
		storetest.Event(t, s, "s", func(s *journal.Session) { s.Heat = 3 })
		cluster.Crash()
		for range 2 {
			if _, err := journal.Open(s, "s"); err == nil || strings.Contains(err.Error(), "127.0.0.1") {
				t.Errorf("with the database down: %v", err)
			}
		}
		cluster.Resume()
		storetest.Event(t, s, "s", func(s *journal.Session) {
			if s.Heat != 3 {
				t.Errorf("heat is %d", s.Heat)
			}
		})
	})
}

func logsReadBack(t *testing.T, url string) {
	store, n := open(t, url), 0
	rapid.Check(t, func(rt *rapid.T) {
		n++
		var want []byte
		for step := range rapid.IntRange(1, 4).Draw(rt, "steps") {
			storetest.Event(t, store, fmt.Sprint(n), func(s *journal.Session) {
				from := rapid.IntRange(0, len(want)).Draw(rt, "from")
				to := rapid.IntRange(from, len(want)).Draw(rt, "to")
				if !bytes.Equal(s.Read("log", from, to), want[from:to]) {
					t.Errorf("bytes %d to %d differ: %v", from, to, s.Err())
				}
				size := rapid.SampledFrom([]int{0, 1, pageSize - 1, pageSize, pageSize + 1, prefetch}).Draw(rt, "size")
				if size == 0 {
					s.Drop("log")
					want = nil
				}
				for i := range size {
					want = append(want, byte(i*7+step))
				}
				s.Append("log", want[len(want)-size:])
			})
		}
	})
}

func editsAreFound(t *testing.T, url string) {
	store := open(t, url)
	for id, edit := range map[string]string{
		"changed": `UPDATE remit_records SET line = overlay(line PLACING 'X' FROM 30) WHERE seq = 2 AND session = 'changed'`,
		"gap":     `DELETE FROM remit_records WHERE seq = 2 AND session = 'gap'`,
		"cut":     `DELETE FROM remit_records WHERE seq = 3 AND session = 'cut'`,
	} {
		for range 3 {
			storetest.Event(t, store, id, func(s *journal.Session) { s.Heat++ })
		}
		pgtest.Exec(t, url, edit)
		_, err := journal.Verify(store, id)
		if _, ok := errors.AsType[*journal.BrokenError](err); !ok {
			t.Errorf("%s: Verify gave %v", id, err)
		}
		if done, err := operator.Clear(store, operator.Clearing{Session: id}, time.Now()); err != nil || done.Broken == "" {
			t.Errorf("%s: Clear gave %+v, %v", id, done, err)
		}
		if n, err := journal.Verify(store, id); n != 1 || err != nil {
			t.Errorf("%s: after Clear: %d, %v", id, n, err)
		}
		if kept, _ := store.value(`SELECT line FROM remit_set_aside WHERE session = $1 AND seq = 1`, id); kept == nil {
			t.Errorf("%s: the old records were not kept", id)
		}
	}
}

func migrateTogether(t *testing.T, url string) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if s, err := Open(t.Context(), url); err != nil {
				t.Error(err)
			} else {
				s.Close()
			}
		})
	}
	wg.Wait()
	pgtest.Exec(t, url, `INSERT INTO remit_migrations (version) VALUES (999)`)
	if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "upgrade Remit") {
		t.Errorf("tables from a later release: %v", err)
	}
}

func noDeadlock(t *testing.T, url string) {
	store := open(t, url+"&pool_max_conns=2")
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			storetest.Event(t, store, fmt.Sprint(i), func(*journal.Session) {
				if _, err := store.Get("k", "x"); err != nil {
					t.Error(err)
				}
			})
		})
	}
	wg.Wait()
}

func longListings(t *testing.T, url string) {
	store := open(t, url)
	pgtest.Exec(t, url, fmt.Sprintf(`INSERT INTO remit_documents SELECT 'k', n, '' FROM generate_series(1, %d) n`, 2*batchRows+1))
	if keys, err := store.Keys("k"); len(keys) != 2*batchRows+1 || err != nil {
		t.Errorf("%d keys, %v", len(keys), err)
	}
}

func TestBadURLKeepsItsPassword(t *testing.T) {
	if _, err := Open(t.Context(), "postgres://me:hunter2@127.0.0.1:port/db"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
