package fold

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"case", "Full REFUND", "full refund"},
		{"width", "ｆｕｌｌ\u3000ｒｅｆｕｎｄ", "full refund"},
		{"invisible", "re\u00adf\u200bun\U000e0041d", "refund"},
		{"escape", "re\x1b[31;1mfund\x1b[0m", "refund"},
		{"cyrillic", "саsh bасk", "cash back"},
		{"greek capitals", "ΝΟ FΕΕ", "no fee"},
		{"greek among latin", "neνer", "never"},
		{"mathematical", "𝐑𝐞𝐟𝐮𝐧𝐝", "refund"},
		{"small capitals", "ʀᴇꜰᴜɴᴅ", "refund"},
		{"half-width voicing", "ﾊﾞｸﾞ", "バグ"},
		{"voicing kept", "パグ", "パグ"},
		{"accent composed", "CAFE\u200b\u0301", "café"},
		{"struck through", "n\u0336o\u0336", "no"},
		{"apostrophe", "we’ll", "we'll"},
		{"breaks", "a\r\nb\u2028c\td\u00a0e", "a\nb\nc d e"},
		{"sharp s", "Straße", "strasse"},
		{"greek accents", "έκπτωση", Text("ΕΚΠΤΩΣΗ")},
		{"digits", "505", "505"},
		{"bad bytes", "a\xffb", "a\ufffdb"},
	} {
		if got := Text(c.in); got != c.want {
			t.Errorf("%s: Text(%q) = %q, want %q", c.name, c.in, got, c.want)
		}
	}
}

func TestCaseStillFoldsInOtherScripts(t *testing.T) {
	for _, s := range []string{"полный возврат", "επιστροφή χρημάτων ναι τους"} {
		if a, b := Text(s), Text(strings.ToUpper(s)); a != b {
			t.Errorf("%q folds to %q but its capitals to %q", s, a, b)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("Ａ\u0301\u200b\x1b[1mﾊﾞ\xff\r\n")
	f.Fuzz(func(t *testing.T, s string) {
		var stepped []byte
		for i := 0; i < len(s); {
			stepped, i = Step(stepped, s, i)
		}
		if got := Text(s); !utf8.ValidString(got) || got != string(stepped) {
			t.Errorf("Text(%q) = %q, stepping gives %q", s, got, stepped)
		}
	})
}
