package journal

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestReadsSeeWhatWasAppended(t *testing.T) {
	store, random := Files(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	var want []byte
	for range 5 {
		s, err := Open(store, "s")
		if err != nil {
			t.Fatal(err)
		}
		for i := range 500 {
			if i%100 == 99 {
				more := make([]byte, random.IntN(4096))
				for j := range more {
					more[j] = byte(random.Int())
				}
				s.Append("log", more)
				want = append(want, more...)
			}
			from := random.IntN(len(want) + 1)
			to := min(len(want), from+random.IntN(600))
			if got := s.Read("log", from, to); !bytes.Equal(got, want[from:to]) {
				t.Fatalf("bytes %d to %d are wrong: %v", from, to, s.Err())
			}
		}
		if err := s.Commit(&Record{Kind: "call"}, false); err != nil {
			t.Fatal(err)
		}
		_ = s.Close()
	}
}
