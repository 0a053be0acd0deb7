package strictjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": 1,\n\"a\": 2}":    `line 2: the key "a" appears twice`,
		`{"a":1,"\u0061":2}`:       `the key "a" appears twice`,
		"{\n\n\"a\" 1}":            "line 3: expected a colon",
		`{"a": [1`:                 "ends early",
		`{“a”: 1}`:                 "straight double quotes",
		`{"a": "C:\Users"}`:        "unknown escape",
		`{} {}`:                    "more text",
		`{"a": 1,}`:                "expected a key",
		strings.Repeat("[", 1<<20): "deeper than the limit",
		"// no comments here\n{}":  "line 1: expected a value",
		"{\"a\": \"line\nbreak\"}": "line 1: a string is not closed",
		`{"a": 01}`:                "expected a comma",
		`{"a": "\ud83d\u"}`:        "unknown escape",
		"":                         "ends early",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestComments(t *testing.T) {
	v, lines, err := ParseCommented([]byte("// a\r\n{ /* b\n */ \"a\": {\n\"b\": [\"//\",], // c\n},}"))
	if got := string(Append(nil, v)); err != nil || got != `{"a":{"b":["//"]}}` || lines["a.b"] != 4 {
		t.Errorf("got %s, %v, %v", got, lines, err)
	}
}

// FuzzParse holds the parser and the writer to encoding/json.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,null,"\ud83d\ude00\n\u0000"],"":{}}`, `"\ud800x"`, `-`, `1.`, `[,]`, ` 0 `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, _ = ParseCommented(data)
		v, err := Parse(data)
		if err != nil {
			if json.Valid(data) && !strings.Contains(err.Error(), "twice") && !strings.Contains(err.Error(), "deeper") {
				t.Fatalf("valid JSON was refused: %v", err)
			}
			return
		}
		decode := func(data []byte) (v any) {
			d := json.NewDecoder(bytes.NewReader(data))
			if d.UseNumber(); !json.Valid(data) || d.Decode(&v) != nil {
				t.Fatalf("%q is not JSON", data)
			}
			return v
		}
		if got, want := decode(Append(nil, v)), decode(data); utf8.Valid(data) && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
