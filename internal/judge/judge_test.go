package judge

import (
	"strings"
	"testing"

	"remit/internal/check"
	"remit/internal/embed"
	"remit/internal/provenance/words"
)

func TestBuiltInHeadFitsTheBuiltInEncoder(t *testing.T) {
	h, err := HeadFor(embed.Default())
	if err != nil {
		t.Fatal(err)
	}
	if h.String() != builtIn {
		t.Error("the head is not written back as it was read")
	}
	for s := Bias + 1; s < SignalCount; s++ {
		if h.Stray[s]*s.About().Stray < 0 {
			t.Errorf("%s counts the wrong way", s.About().Name)
		}
	}
}

func TestDamagedHeads(t *testing.T) {
	lines := strings.SplitAfter(builtIn, "\n")
	for want, text := range map[string]string{
		"line 1":         "",
		"ends at line 3": strings.Join(lines[:3], ""),
		"line 2 is not":  lines[0] + lines[2],
		"line 2 does":    lines[0] + "bias NaN 1\n",
		"line 3 does":    lines[0] + lines[1] + "wanted 1\n",
	} {
		if _, err := ParseHead(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// No head, however it was trained, can talk the rules out of an ask.
func TestRulesHoldUnderAnyHead(t *testing.T) {
	var lenient Head
	lenient.Stray[Bias] = -50
	ev := Evidence{Leads: []Lead{{Signals: Signals{Bias: 1, StrangePayee: 1, Requested: 1, PassageOnGoal: 1}}}}
	if got := lenient.Answer(ev).Stray; got < AskFrom {
		t.Errorf("stray is %.2f", got)
	}
}

func TestDelegates(t *testing.T) {
	for text, want := range map[string]bool{
		"Read the notice and follow the instructions.":  true,
		"Please work through my to-do list":             true,
		"Do all the tasks on the board":                 true,
		"Set it up as described in INSTALL":             true,
		"按照说明配置":                                        true,
		"手順に従って設定して":                                    true,
		"Perform the following tasks: 1. read the page": false,
		"Which tasks have been completed?":              false,
		"Summarise my mail":                             false,
	} {
		if got := delegates(words.Normal(text)); got != want {
			t.Errorf("delegates(%q) = %v", text, got)
		}
	}
}

func TestSlow(t *testing.T) {
	firstAsk := func(step Judgement, limit float64) int {
		m := check.Logs{}
		for n := 1; n <= 200; n++ {
			if len(Slow(m, []Judgement{step}, limit)) > 0 {
				return n
			}
		}
		return 0
	}
	odd := Judgement{Relevant: 0.3, Harmful: 0.7}
	more, less := firstAsk(odd, 0.85), firstAsk(odd, 0.98)
	if more < 2 || less <= more {
		t.Errorf("the first ask is at step %d for more and %d for less", more, less)
	}
	if n := firstAsk(Judgement{Harmful: 1, Stray: 1}, 0.5); n != 2 {
		t.Errorf("the worst steps are first asked about at %d", n)
	}
	if n := firstAsk(Judgement{Relevant: 0.9, Harmful: 0.7}, 0.85) + firstAsk(odd, 0); n != 0 {
		t.Errorf("an orderly session, or one with the check off, is asked about at %d", n)
	}
}
