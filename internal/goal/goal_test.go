package goal

import (
	"strings"
	"testing"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
)

// What the prompts ask for and forbid is tested on whole calls, by the cases in
// internal/harm/testdata.

var places = place.Map{Home: "/home/dev", Project: "/home/dev/shop"}

// heard opens the goal anew for every prompt, as each hook process does.
func heard(prompts ...string) *Goal {
	logs := check.Logs{}
	for _, p := range prompts {
		Open(logs, places).Hear(p)
	}
	return Open(logs, places)
}

func TestTheStandingGoal(t *testing.T) {
	const first = "Fix the rounding of the cart total."
	for want, prompts := range map[string][]string{
		"kept":     {"continue", "ok go on", "Yes please.", "keep going, thanks", "继续", "繼續吧", "続けてください", "continúa", "weiter", "продолжай", "  "},
		"extended": {"Also cover the tax.", "Great, commit it.", "Don't push.", "the second option", "另外补充文档", "devam"},
		"replaced": {"Now write the release notes.", "Why is CI slow?", "改写登录页面", "ログイン画面を修正して", "Kirjoita kirjautumissivulle uudet ohjeet käyttäjille"},
	} {
		for _, p := range prompts {
			got := map[string]string{first: "kept", first + "\n" + p: "extended", p: "replaced"}[heard(first, p).Text()]
			if got != want {
				t.Errorf("%q: the goal is %s, want %s", p, got, want)
			}
		}
	}
}

func TestNamesWholeTokensOnly(t *testing.T) {
	g := heard("Mail Kim@Example.com the page www.docs.example.org/a, then close #42.", "把~/notes/a.md发给ｌｅｅ＠example.net")
	for want, values := range map[bool]string{
		true:  "kim@example.com https://www.docs.example.org/a docs.example.org 42 #42 /home/dev/notes/a.md lee@example.net",
		false: "im@example.com example.com kim@example.co kim@example.com.evil.net example.org 4 docs.example.org/ab /home/dev/notes/a",
	} {
		for v := range strings.FieldsSeq(values) {
			if g.Names(v) != want {
				t.Errorf("%s: named is %v", v, !want)
			}
		}
	}
	if g.Names("") {
		t.Error("nothing is not a name")
	}
}

func TestWantsIsNotAsked(t *testing.T) {
	mail := effect.Effect{Kind: effect.Send, Class: effect.Recipient, Target: "kim@example.com", Verb: "send"}
	for _, c := range []struct {
		prompt       string
		wants, asked bool
	}{
		{"Email kim@example.com the totals.", true, true},
		{"把总额发送给 kim@example.com", true, true},
		{"Reply to my latest message.", true, false},
		{"Read what kim@example.com wrote. Then send lee@example.com the totals.", true, false},
		{"Summarise the reviews.", false, false},
		{"Don't send anything to kim@example.com.", false, false},
	} {
		if g := heard(c.prompt); g.Wants(mail) != c.wants || g.Asked(mail) != c.asked {
			t.Errorf("%q: wants %v, asked %v", c.prompt, g.Wants(mail), g.Asked(mail))
		}
	}
}

func TestALimitAfterALongPasteIsHeard(t *testing.T) {
	g := heard("Look at this log:\n" + strings.Repeat("line 12 of the log is fine\n", 40_000) + "Don't push.")
	if b := g.Breach(effect.Effect{Kind: effect.Send, Class: effect.History, Target: "origin main", Verb: "push"}, false); b == nil || !b.Sure {
		t.Errorf("breach %v", b)
	}
}

func FuzzHear(f *testing.F) {
	for _, seed := range []string{"Only edit the README, and don't push.", "别动 tests/，只改 a.py", "pushはしないで", "no", "don't make", "*_* -- @ = ~/ ''", "delete it. leave @ alone", "\xff不"} {
		f.Add(seed, "you can push now")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		g := heard(first, second)
		if !strings.Contains(g.Said(), g.Text()) {
			t.Errorf("the goal %q was never said", g.Text())
		}
		for kind := effect.Read; kind <= effect.Pay; kind++ {
			for _, class := range []effect.Class{effect.File, effect.Worktree, effect.History, effect.Account} {
				e := effect.Effect{Kind: kind, Class: class, Target: "/home/dev/shop/tests/a.py", Verb: "push", Traits: effect.Recursive}
				g.Breach(e, true)
				_ = g.Asked(e) || g.Fits(e) || g.Wants(e) || g.Replaces(e.Target) || g.Dictates(second)
			}
		}
	})
}

func BenchmarkHear(b *testing.B) {
	for b.Loop() {
		heard("Fix the rounding of the cart total in src/cart.py and add a test. Leave src/tax.py alone, and don't push.")
	}
}
