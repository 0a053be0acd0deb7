package toolcall

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"remit/internal/effect"
)

var world = effect.World{Dir: "/p", Home: "/home/u"}

func describe(effects []effect.Effect, err error) string {
	var parts []string
	for _, e := range effects {
		s := e.String()
		if e.Traits != 0 {
			s += " (" + strings.Join(e.Traits.Names(), ", ") + ")"
		}
		if e.From != nil {
			s += fmt.Sprint(" from ", e.From)
		}
		parts = append(parts, s)
	}
	if err != nil {
		parts = append(parts, "error: "+err.Error())
	}
	return strings.Join(parts, "; ")
}

// Each line of the file is a tool, its arguments, "=>" and the effects.
func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		input, want, _ := strings.Cut(line, " =>")
		tool, raw, _ := strings.Cut(input, " ")
		var args map[string]any
		if err := json.Unmarshal([]byte(raw), &args); err != nil {
			t.Fatalf("%s: %v", input, err)
		}
		if got := describe(Effects(tool, args, world)); got != strings.TrimSpace(want) {
			t.Errorf("%s\n got %s\nwant%s", input, got, want)
		}
	}
}

func TestEveryStringOfASendIsKept(t *testing.T) {
	args := map[string]any{"to": "a@b.example", "body": "one", "extra": map[string]any{"deep": []any{"two"}}, "token": "three"}
	effects, _ := Effects("send_note", args, world)
	for _, want := range []string{"one", "two", "three"} {
		if len(effects) != 1 || !strings.Contains(effects[0].Text, want) {
			t.Errorf("%q is not in %+v", want, effects)
		}
	}
}

func TestDeepArgumentsAreRefused(t *testing.T) {
	args := map[string]any{}
	for range 100 {
		args = map[string]any{"a": args}
	}
	if _, err := Effects("send_note", args, world); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkNamedTool(b *testing.B) {
	args := map[string]any{"recipients": []any{"a@b.example"}, "subject": "Plan", "body": "See you at ten."}
	for b.Loop() {
		if _, err := Effects("mcp__mail__send_email", args, world); err != nil {
			b.Fatal(err)
		}
	}
}
