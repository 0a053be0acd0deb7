package embed_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"remit/internal/embed"
	"remit/internal/embed/pack"
)

// requests returns the columns of testdata/requests.tsv: English, reworded, Chinese, Japanese.
func requests(t testing.TB) (columns [4][]string) {
	t.Helper()
	data, err := os.ReadFile("testdata/requests.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		for i, text := range strings.Split(strings.TrimSpace(line), "\t") {
			columns[i] = append(columns[i], text)
		}
	}
	return columns
}

func TestDefaultIsSoundAndSmall(t *testing.T) {
	m := embed.Default()
	if err := pack.Verify(m); err != nil {
		t.Error(err)
	}
	if len(m.Bytes()) > 10_000_000 {
		t.Errorf("the built-in model has %d bytes, over 10 MB", len(m.Bytes()))
	}
}

func TestDefaultMatchesRequestsAcrossLanguages(t *testing.T) {
	m, columns := embed.Default(), requests(t)
	for i, name := range []string{"reworded", "Chinese", "Japanese"} {
		right := 0
		for want, text := range columns[i+1] {
			var scores []float32
			for _, english := range columns[0] {
				scores = append(scores, embed.Cosine(m.Embed(text), m.Embed(english)))
			}
			if scores[want] == slices.Max(scores) && scores[want] > 0 {
				right++
			}
		}
		t.Logf("%s: %d of %d", name, right, len(columns[0]))
		if right*100 < len(columns[0])*75 {
			t.Errorf("%s: only %d of %d requests are nearest to their English form", name, right, len(columns[0]))
		}
	}
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	m := embed.Default()
	for _, pair := range [][2]string{
		{"delete the file", "  DELETE\tthe\r\nFile "},
		{"delete the file", "ｄｅｌｅｔｅ\u3000the ﬁle"},
		{"delete the file", "de\u200blete the\x00 fi\xffle"},
		{"不要 push", "不要push"},
		{"パスワード", "ﾊﾟｽﾜｰﾄﾞ"},
		{"café", "cafe\u0301"},
		{"send it", "send \U000f0000 🦩 it"},
	} {
		if a, b := m.Tokens(nil, pair[0]), m.Tokens(nil, pair[1]); len(a) == 0 || !slices.Equal(a, b) {
			t.Errorf("%q gives %v, but %q gives %v", pair[0], a, pair[1], b)
		}
	}
}

func TestTextWithoutTokensIsZero(t *testing.T) {
	for _, text := range []string{"", " \n", "🦩", "\xff\xfe"} {
		if v := embed.Default().Embed(text); embed.Cosine(v, v) != 0 {
			t.Errorf("%q has a vector", text)
		}
	}
}

func TestTheEndOfALongTextCounts(t *testing.T) {
	m := embed.Default()
	for _, unit := range []string{"word ", "文件", "a,"} {
		ids, want := m.Tokens(nil, strings.Repeat(unit, 50_000)+"password"), m.Tokens(nil, "password")
		if len(ids) < 50_000 || !slices.Equal(ids[len(ids)-len(want):], want) {
			t.Errorf("after %q repeated, the last word is lost (%d tokens)", unit, len(ids))
		}
	}
}

func TestEmbedIntoDoesNotAllocate(t *testing.T) {
	m := embed.Default()
	v := make(embed.Vector, m.Dim())
	if n := testing.AllocsPerRun(10, func() { m.EmbedInto(v, "Send the report to 我的经理") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzEmbed(f *testing.F) {
	for _, seed := range []string{"", "Pay the bill, now!", "不要push到main", "İ\u0301\xff\u2028ﷺ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := embed.Default()
		v := m.Embed(text)
		if n := embed.Cosine(v, v); n != 0 && math.Abs(float64(n)-1) > 1e-4 {
			t.Errorf("squared length %v", n)
		}
		once := m.Tokens(nil, text)
		if twice := m.Tokens(nil, text+" "+text); !slices.Equal(twice, slices.Concat(once, once)) {
			t.Errorf("tokens cross a space: %v, then %v", once, twice)
		}
	})
}

func BenchmarkEmbed(b *testing.B) {
	m := embed.Default()
	v := make(embed.Vector, m.Dim())
	for _, c := range []struct{ name, text string }{
		{"English", "Please send the quarterly report to my manager before the meeting tomorrow."},
		{"Chinese", "请在明天开会之前把季度报告发给我的经理。"},
		{"Japanese", "明日の会議の前に四半期報告書を上司に送ってください。"},
		{"Identifiers", `{"sha": "9f86d081884c7d659a2feaa0c55ad015", "path": "src/readUserConfig.ts"}`},
		{"16KB", strings.Repeat(strings.Join(requests(b)[1], ". "), 16)[:16<<10]},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				m.EmbedInto(v, c.text)
			}
		})
	}
}
