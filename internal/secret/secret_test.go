package secret

import (
	"os"
	"strings"
	"testing"
)

// TestCases reads testdata/cases.txt, in which ⟦KIND text⟧ is what must be
// replaced and all else must stay. A broken bar is dropped: it keeps made-up
// tokens from alarming other scanners.
func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		line = strings.NewReplacer("¦", "", "⏎", "\n").Replace(strings.TrimRight(line, "\r\n"))
		parts := strings.Split(line, "⟦")
		in, want := parts[0], parts[0]
		for _, part := range parts[1:] {
			found, rest, _ := strings.Cut(part, "⟧")
			kind, text, _ := strings.Cut(found, " ")
			in, want = in+text+rest, want+"<"+kind+"_REDACTED>"+rest
		}
		if got := Replace(in, Screen(in)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		if again := Replace(want, Screen(want)); again != want {
			t.Errorf("redacting twice gives %s", again)
		}
	}
}

func TestLongValue(t *testing.T) {
	long := strings.Repeat("aB3x", 10_000)
	for _, text := range []string{"token=" + long, `"secret": "` + long + `"`, "Authorization: Bearer " + long} {
		if got := Redact(text); len(got) > 50 {
			t.Errorf("%.30s leaves %d bytes", text, len(got))
		}
	}
}

func TestService(t *testing.T) {
	found := Find("ghp" + "_k3Jd8Wq1Zx7Lm2Vb9Nc4Rt6Yh5Gf0PsAe8Uo")
	if len(found) != 1 || !found[0].Sure || found[0].Service != ServiceNamed("gh") || found[0].Service != ServiceAt("github.com") {
		t.Errorf("got %+v", found)
	}
}

func FuzzScreen(f *testing.F) {
	for _, seed := range []string{`password="a1b2c3"`, "a://b:c@d", "-----BEGIN PRIVATE KEY-----\\", "+1 (555) 010-2000 a@b.co", " -u a:", `token=\"`, "DE89 3704"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range [][]Match{Find(text), Personal(text), Screen(text)} {
			end := 0
			for _, m := range found {
				if m.Start < end || m.End <= m.Start || m.End > len(text) {
					t.Fatalf("%+v after %d", m, end)
				}
				end = m.End
			}
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	text, err := os.ReadFile("personal.go")
	if err != nil {
		b.Fatal(err)
	}
	s := string(text)
	b.SetBytes(int64(len(s)))
	for b.Loop() {
		Redact(s)
	}
}
