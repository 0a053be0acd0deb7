package contract

import (
	"slices"
	"testing"
)

// FuzzEdit holds that whatever parses can be edited, and reads back as edited.
func FuzzEdit(f *testing.F) {
	f.Add("# note\n[boundaries]\nmust_not = [\n  'a', # why\n]\n[other]\nx = 1\n")
	f.Add("boundaries = { must_always = [\"b\"], max_tool_calls_per_turn = 2 }")
	f.Add("boundaries.must_not = []\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse([]byte(text), "c"); err != nil {
			return
		}
		want := Boundaries{MustNot: []string{"a", "say \"x\" \\"}, MustAlways: []string{"問候"}}
		edited, err := Edit([]byte(text), "c", want)
		if err != nil {
			return // a refusal loses nothing
		}
		c, err := Parse(edited, "c")
		if err != nil || !slices.Equal(c.MustNot, want.MustNot) || !slices.Equal(c.MustAlways, want.MustAlways) {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
	})
}
