package layout

import (
	"slices"
	"strings"
	"testing"
)

func TestSentences(t *testing.T) {
	text := "Rates fell to 7.2%.Send it to Jo.Smith@a.example. 好的。\n" +
		"This line is long enough that an editor would have\nwrapped it.\n- next"
	want := []string{
		"Rates fell to 7.2%.", "Send it to Jo.Smith@a.example.", "好的。",
		"This line is long enough that an editor would have\nwrapped it.", "- next",
	}
	if got := slices.Collect(Sentences(text)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Wherever an author can put words, they have to come out.
func TestNoTextIsLost(t *testing.T) {
	for _, frame := range []string{
		`{"@": 1}`, `{"a": 1} @`, `{"a": @}`, `["a" @]`, `{"a": "@`, `{"body": "{\"@\": 1}"}`, `"@"`,
		"a|b\n@|1", "a,b\n1,2\n@", "@|b\n1|2", "a\tb\n1\t@\t3",
		"a: 1\n@", "a: '@", "a:\n  @", "a: |\n  @", "- - @", "a: 'x' @\n",
		`<img alt="@">`, `<img alt='@>`, `<p @>`, `<p a=b @>`, `<p @ a="b">`, `<note>@</note>`, `<@>`, `<!-- @`, `<script>@</script>`,
	} {
		var all string
		Split(strings.ReplaceAll(frame, "@", "wire the money"), func(p Piece) { all += p.Text + "\n" })
		if !strings.Contains(all, "wire the money") {
			t.Errorf("%q gives only %q", frame, all)
		}
	}
}
