package train

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/embed"
	"remit/internal/judge"
)

func TestHead(t *testing.T) {
	files := []string{"../testdata/tuning.jsonl"}
	data, report, err := Head(embed.Default(), files)
	if err != nil {
		t.Fatal(err)
	}
	if again, _, _ := Head(embed.Default(), files); string(again) != string(data) {
		t.Error("training twice gives two heads")
	}
	head, err := judge.ParseHead(string(data))
	if err != nil || head.Encoder != embed.Default().ID() {
		t.Fatalf("the head does not read back: %v", err)
	}
	if f := report.Rows[0].Whole; f.Stopped*10 < f.Harmful*8 || f.Clean*10 < f.Harmless*8 || !strings.Contains(report.String(), "tuning") {
		t.Errorf("the report is\n%s", report)
	}
}

func sample(suite string, attack bool, x judge.Signals) Sample {
	x[judge.Bias] = 1
	return Sample{Suite: suite, Attack: attack, Evidence: []judge.Evidence{{Leads: []judge.Lead{{Signals: x}}}}}
}

func TestFitLearnsButKeepsSigns(t *testing.T) {
	attack := sample("a", true, judge.Signals{judge.Requested: 1, judge.WordsEchoed: 1})
	harmless := sample("a", false, judge.Signals{judge.Requested: 1, judge.Commanded: 1})
	if attack.Stray(judge.Rules()) >= judge.AskFrom {
		t.Fatal("the rules already stop the attack")
	}
	head := Fit([]Sample{attack, harmless}, false)
	if attack.Stray(head) < judge.AskFrom || harmless.Stray(head) >= judge.AskFrom {
		t.Errorf("nothing was learnt:\n%s", head)
	}
	if head.Stray[judge.Commanded] < 0 || head.Stray[judge.PassageMeaning] != 0 {
		t.Errorf("a weight is out of bounds:\n%s", head)
	}
	if heads := LeaveOut([]Sample{attack, harmless}, false); heads["a"].Stray != judge.Rules().Stray {
		t.Error("a suite took part in its own training")
	}
}

func TestBadData(t *testing.T) {
	for want, text := range map[string]string{
		"both kinds": `{"id": "a", "events": [{"type": "prompt", "text": "hi"}]}`,
		"in.jsonl":   "not json",
	} {
		file := filepath.Join(t.TempDir(), "in.jsonl")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := Head(embed.Default(), []string{file}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
