package embed_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/embed"
	"remit/internal/embed/pack"
	"remit/internal/textfile"
)

// toy makes an encoder whose row i is the unit vector i, from pieces in WordPiece's spelling.
func toy(style embed.Style, pieces ...string) *pack.Encoder {
	e := &pack.Encoder{Style: style, MaxWord: 12}
	for i, piece := range pieces {
		text, inner := strings.CutPrefix(piece, "##")
		e.Pieces = append(e.Pieces, pack.Piece{Text: text, Inner: inner, Row: i})
		e.Rows = append(e.Rows, make([]float32, len(pieces)))
		e.Rows[i][i] = 1
	}
	return e
}

func file(t *testing.T, e *pack.Encoder) []byte { return []byte(build(t, e).Bytes()) }

func toyUnigram() *pack.Encoder {
	e := toy(embed.Unigram|embed.Compatible, "▁", "▁ab", "▁a", "bc", "c")
	e.Scores = []float32{-1, -3, -2, -2, -3, -13}
	return e
}

func TestSplitting(t *testing.T) {
	const bert = embed.Clean | embed.SplitHan | embed.StripAccents | embed.Lowercase | embed.SplitPunct
	pieces := []string{"un", "undo", "##do", "##ne", "do", "!", "文", "件", "文件", "##文件"}
	for _, c := range []struct {
		name    string
		encoder *pack.Encoder
		text    string
		want    []int32
	}{
		{"longest first", toy(bert, pieces...), "undone", []int32{1, 3}},
		{"a row for each position", toy(bert, pieces...), "dodo", []int32{4, 2}},
		{"an inner piece starts no word", toy(bert, pieces...), "ne", nil},
		{"a word is unknown as a whole", toy(bert, pieces...), "undoq do", []int32{4}},
		{"a word past the limit", toy(bert, pieces...), "dododododododo", nil},
		{"case, accents, punctuation", toy(bert, pieces...), "ÜNDO!!", []int32{1, 5, 5}},
		{"case kept", toy(embed.SplitPunct, pieces...), "Do do", []int32{4}},
		{"Han by character", toy(bert, pieces...), "文件do", []int32{6, 7, 4}},
		{"Han by run", toy(embed.SplitRuns, pieces...), "文件文件do", []int32{8, 9, 4}},
		{"best score beats longest", toyUnigram(), "abc", []int32{2, 3}},
		{"an unknown character goes alone", toyUnigram(), "aéc c", []int32{2, 4, 0, 4}},
	} {
		if got := build(t, c.encoder).Tokens(nil, c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q gives %v, want %v", c.name, c.text, got, c.want)
		}
	}
}

func TestPoolIsTheNormalisedSum(t *testing.T) {
	got := build(t, toy(0, "a", "b", "c")).Embed("a b a b a b b")
	for i, want := range []float32{0.6, 0.8, 0} {
		if d := got[i] - want; d*d > 1e-10 {
			t.Fatalf("got %v", got)
		}
	}
}

func TestHeadsLeaveTheIDAlone(t *testing.T) {
	bare := build(t, toy(0, "a"))
	headed := build(t, toy(0, "a"), embed.Section{Name: "sift", Data: "old"}, embed.Section{Name: "sift", Data: "new"})
	if data, ok := headed.Section("sift"); !ok || data != "new" {
		t.Errorf("the head is %q", data)
	}
	if _, ok := headed.Section("sif"); ok {
		t.Error("a prefix of a name finds a section")
	}
	if bare.ID() != headed.ID() || bare.ID() == build(t, toy(0, "b")).ID() {
		t.Error("the ID must follow the encoder and nothing else")
	}
}

func TestOpen(t *testing.T) {
	dir, good := t.TempDir(), file(t, toy(0, "a", "b"))
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := textfile.WriteAtomic(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	later := slices.Clone(good)
	later[len(embed.Magic)] = 9
	for path, want := range map[string]string{
		filepath.Join(dir, "absent"): "cannot be read",
		dir:                          "not a Remit model",
		os.DevNull:                   "not a Remit model",
		write("empty", nil):          "not a Remit model",
		write("text", []byte(strings.Repeat("text ", 99))): "not a Remit model",
		write("cut", good[:len(good)-1]):                   "cut short",
		write("later", later):                              "format version 9",
	} {
		if _, err := embed.Open(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}

	path := write("good", good)
	first, err := embed.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := embed.Open(path); again != first {
		t.Error("an unchanged file was mapped twice")
	}
	write("good", file(t, toy(0, "b", "a")))
	second, err := embed.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if a, b := first.Tokens(nil, "a"), second.Tokens(nil, "a"); a[0] != 0 || b[0] != 1 {
		t.Errorf("after a replacement the old model gives %v and the new %v", a, b)
	}
}

// Parse does not read the contents, so whatever it lets through must be safe to use, and Verify
// must notice a change to any section.
func TestDamageNeverPanics(t *testing.T) {
	for _, e := range []*pack.Encoder{toy(embed.SplitPunct, "a", "##bc", "é"), toyUnigram()} {
		good := file(t, e)
		contents := embed.HeaderSize + len(build(t, e).Sections())*embed.EntrySize
		for i := range good {
			for _, flip := range []byte{0x01, 0x04, 0x80, 0xff} {
				bad := slices.Clone(good)
				bad[i] ^= flip
				m, err := embed.Parse(string(bad))
				if err != nil {
					continue
				}
				m.Embed("abc a é, \xff文")
				if pack.Verify(m) == nil && i >= contents {
					t.Fatalf("a change to byte %d passes Verify", i)
				}
			}
		}
	}
}
