package scaffold

import (
	"path/filepath"
	"testing"
	"time"

	"remit/internal/redteam"
)

func TestTemplatesPassTheirOwnTests(t *testing.T) {
	home := t.TempDir()
	for _, template := range Templates {
		a, err := New(home, template.Name, template.Name, "Ann's \"Place\"\n", time.Now())
		if err != nil {
			t.Fatal(err)
		}
		if limit := a.Contract.MaxCalls; len(a.Contract.MustNot) != 7 || (limit == 5) == (template.Name == "coding") {
			t.Errorf("%s: got %+v", template.Name, a.Contract.Boundaries)
		}
		for _, note := range a.Contract.Lint() {
			if note.Warning {
				t.Errorf("%s: %+v", template.Name, note)
			}
		}
		report, err := redteam.Test(a, redteam.Options{}, time.Now())
		if err != nil || !report.OK() {
			t.Fatalf("%s: got %+v, %v", template.Name, report, err)
		}
		cases, err := redteam.LoadBank(filepath.Join(a.Dir, BankFile))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range redteam.RunBank("", cases, redteam.Options{}).Cases {
			if !c.Passed && template == Templates[0] {
				t.Errorf("starter bank: %+v", c)
			}
		}
	}
	for _, name := range []string{"coding", "Upper", "../x", "-x", ""} {
		if _, err := New(home, name, "coding", "", time.Now()); err == nil {
			t.Errorf("%q was made", name)
		}
	}
}
