package journal_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"remit/internal/check"
	"remit/internal/journal"
	"remit/internal/journal/storetest"
)

func TestFiles(t *testing.T) {
	storetest.Run(t, func(t *testing.T) journal.Store { return journal.Files(t.TempDir()) })
}

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) journal.Store { return &journal.Memory{} })
}

// changed records five events and then edits the journal's lines.
func changed(t *testing.T, edit func(lines [][]byte) [][]byte) journal.Files {
	store := journal.Files(t.TempDir())
	for range 5 {
		storetest.Event(t, store, "s", func(s *journal.Session) { s.Heat++ })
	}
	path := filepath.Join(string(store), "sessions", "s", "journal.jsonl")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	later := time.Now().Add(time.Second)
	if err := errors.Join(os.WriteFile(path, bytes.Join(edit(slices.Collect(bytes.Lines(data))), nil), 0o600), os.Chtimes(path, later, later)); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestEditsAreFoundAndMended(t *testing.T) {
	cool := func(i int) func([][]byte) [][]byte {
		return func(l [][]byte) [][]byte {
			l[i] = bytes.Replace(l[i], fmt.Appendf(nil, `"heat":%d`, i+1), []byte(`"heat":0`), 1)
			return l
		}
	}
	for name, c := range map[string]struct {
		edit func([][]byte) [][]byte
		line int
	}{
		"a record in the middle": {cool(1), 2},
		"the last record":        {cool(4), 5},
		"one removed":            {func(l [][]byte) [][]byte { return slices.Delete(l, 2, 3) }, 3},
		"the first removed":      {func(l [][]byte) [][]byte { return l[1:] }, 1},
		"the last removed":       {func(l [][]byte) [][]byte { return l[:4] }, 5},
		"all removed":            {func([][]byte) [][]byte { return nil }, 1},
		"an old one appended":    {func(l [][]byte) [][]byte { return append(l, l[0]) }, 6},
	} {
		t.Run(name, func(t *testing.T) {
			store := changed(t, c.edit)
			_, err := journal.Open(store, "s")
			if broken, ok := errors.AsType[*journal.BrokenError](err); !ok || broken.Line != c.line {
				t.Fatalf("got %v, want a break at line %d", err, c.line)
			}
			s, err := journal.Mend(store, "s")
			if err != nil || s.Seq() != 1 || s.Close() != nil {
				t.Fatalf("mending: %v", err)
			}
			if kept, _ := filepath.Glob(filepath.Join(string(store), "sessions", "s", "changed-*")); len(kept) != 1 {
				t.Error("the changed journal was not kept")
			}
		})
	}
}

func TestATornLineIsCutOff(t *testing.T) {
	for heat, edit := range map[int]func([][]byte) [][]byte{
		5: func(l [][]byte) [][]byte { return append(l, []byte(`{"v":1,"seq":6,"ti`)) },
		4: func(l [][]byte) [][]byte { return append(l[:4], l[4][:40]) },
	} {
		store := changed(t, edit)
		storetest.Event(t, store, "s", func(s *journal.Session) {
			if s.Heat != heat {
				t.Errorf("heat is %d, want %d", s.Heat, heat)
			}
		})
		if n, err := journal.Verify(store, "s"); n != heat+1 || err != nil {
			t.Errorf("after mending: %d records, %v", n, err)
		}
	}
}

func TestALogCutShortFailsTheEvent(t *testing.T) {
	store := journal.Files(t.TempDir())
	storetest.Event(t, store, "s", func(s *journal.Session) { s.Append("known", []byte("secrets")) })
	if err := os.Truncate(filepath.Join(string(store), "sessions", "s", "known.log"), 2); err != nil {
		t.Fatal(err)
	}
	s, err := journal.Open(store, "s")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	if check.All(s, "known") != nil || s.Commit(&journal.Record{}, false) == nil {
		t.Error("the event went on without its log")
	}
}

func BenchmarkEvent(b *testing.B) {
	for _, before := range []int{10, 10_000} {
		b.Run(fmt.Sprint("after ", before), func(b *testing.B) {
			store := journal.Files(b.TempDir())
			for range before {
				storetest.Event(b, store, "s", func(*journal.Session) {})
			}
			for b.Loop() {
				storetest.Event(b, store, "s", func(s *journal.Session) { s.Calls++ })
			}
		})
	}
}
