package tomldoc

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"
)

// The rules on defining a key twice are ours, so go-toml's decoder judges them.
func TestAgreesWithTheDecoder(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"[a]", "[a.b]", "[a.b.c]", "[[a]]", "[[a.b]]", "[b]", "a = 1", "b = {}", "b = {c = 1}", "b = [1]",
		"a.b = 1", "b.c = 'x'", "a.b.c = 1", "c = {a = 1, a = 2}", "c = {a.b = 1, a.c = 2}", "# note",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			text := []byte(strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), "\n"))
			_, got := Parse(text, "f")
			var v map[string]any
			if want := toml.Unmarshal(text, &v); (got == nil) != (want == nil) {
				t.Fatalf("%s\ngot %v, want %v", text, got, want)
			}
		}
	})
}

func TestQuoteReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.String().Draw(t, "s")
		doc, err := Parse([]byte("k = "+Quote(s)), "f")
		if err != nil || doc.Str(doc.Get("k")) != s {
			t.Fatalf("%q: got %v", s, err)
		}
	})
}

func TestEqualIgnoresLayout(t *testing.T) {
	parse := func(text string) *Value {
		doc, err := Parse([]byte(text), "f")
		if err != nil {
			t.Fatal(err)
		}
		return doc.Value
	}
	a := parse("[t]\nx = ['a', 'b']\ny = true")
	if !Equal(a, parse(`t = {y = true, x = ["a", "b"]}`)) || Equal(a, parse(`t = {y = true, x = ["b", "a"]}`)) {
		t.Error("order counts in a list, and only there")
	}
}
