package pattern

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestCompiledTableIsCurrent(t *testing.T) {
	table, err := Compile(os.DirFS("rules"))
	if err != nil {
		t.Fatal(err)
	}
	if string(table) != compiled {
		t.Error("patterns.bin is stale; run go generate ./internal/inject/pattern")
	}
}

func TestBadRulesAreNamed(t *testing.T) {
	const base = "@lead = a\n@talk = a\n@citing = a\n@telltale = a\n@addressee = a\n[family]\n"
	for line, want := range map[string]string{
		"x name: @lead":          "a.txt:7: a rule is written",
		"m name: @lead ~x @talk": "a.txt:7: \"~x\" is no gap",
		"m name: word":           "a.txt:7: \"word\" is no term",
		"@class a, b":            "a.txt:7: a class is written",
		"m name: @unknown":       "@unknown is not defined",
		"@loop = @loop":          "includes itself",
	} {
		_, err := Compile(fstest.MapFS{"a.txt": {Data: []byte(base + line)}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
