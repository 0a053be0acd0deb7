package contract

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"remit/internal/strictjson"
)

const sample = `# House rules
[boundaries] # agreed in March
must_not = [ # wording only
    # money
    'store credit', # legal asked
    "our margin is",
    # more to come
]
must_always = ["ask about allergies"]
max_tool_calls_per_turn = 5 # enough

[browser]
max_tier = "headless"
`

func parse(t *testing.T, text string) *Contract {
	t.Helper()
	c, err := Parse([]byte(text), FileName)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEditKeepsTheIndent(t *testing.T) {
	got, err := Edit([]byte("[boundaries]\nmust_not = [\n\t'one',\n]\n"), FileName, Boundaries{MustNot: []string{"one", "two"}})
	if want := "[boundaries]\nmust_not = [\n\t'one',\n\t\"two\",\n]\n"; string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestParseAsPeopleSaveIt(t *testing.T) {
	want := Boundaries{MustNot: []string{"store credit", "our margin is"}, MustAlways: []string{"ask about allergies"}, MaxCalls: 5}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"plain": sample, "bom": "\ufeff" + sample, "crlf": strings.ReplaceAll(sample, "\n", "\r\n"), "utf-16": string(wide),
		"blank lines": strings.ReplaceAll(sample, "\n", "\n\n"),
		"inline":      `boundaries = {must_not = [" store credit ", "", "our margin is", "store credit"], must_always = ["ask about allergies"], max_tool_calls_per_turn = 5}`,
	} {
		if got := parse(t, text).Boundaries; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestParseFailsClosed(t *testing.T) {
	for text, want := range map[string]string{
		"[boundaries]\nmustnot = ['a']":                     `:2: "mustnot" is not a known name; did you mean must_not?`,
		"[boundaries]\n\nMust-Always = ['a']":               ":3: \"Must-Always\" is not a known name; did you mean must_always?",
		"[boundaries]\nmax_tool_calls = 3":                  ":2: \"max_tool_calls\" is not a known name",
		"# x\n[Boundaries]\nmust_not = ['a']":               ":2: \"Boundaries\" is not a known name",
		"[boundary]\nmust_not = ['a']":                      ":1: \"boundary\" is not a known name",
		"must_not = ['a']\n[boundaries]":                    ":1: must_not has no effect here",
		"[boundaries]\n[browser]\nmust_not = ['a']":         ":3: must_not has no effect here",
		"[[boundaries]]\nmust_not = ['a']":                  ":1: boundaries must be a table",
		"[boundaries]\nmust_not = 'a'":                      ":2: must_not must be a list",
		"[boundaries]\nmust_not = [\n'a',\n4]":              ":4: each entry of must_not must be a string",
		"[boundaries]\nmax_tool_calls_per_turn = -1":        ":2: max_tool_calls_per_turn must be between",
		"[boundaries]\nmax_tool_calls_per_turn = '5'":       ":2: max_tool_calls_per_turn must be a whole number",
		"[boundaries]\nmust_not = ['a']\nmust_not = []":     ":3: \"must_not\" is already set on line 2",
		"[boundaries]\nmust_not = [\n'a'\n'b']":             ":4: this is not valid TOML",
		"[boundaries]\nmust_not = [“a”]":                    ":2: this is not valid TOML: U+201C",
		"[boundaries]\nmust_not = ['caf\xe9']":              ":2: this is not UTF-8",
		"[boundaries]\nx = " + strings.Repeat("[", 500_000): ":2: this is not valid TOML",
		strings.Repeat("#", MaxFile+1):                      ": it is larger than the limit of 1 MiB",
	} {
		if _, err := Parse([]byte(text), FileName); err == nil || !strings.HasPrefix(err.Error(), FileName+want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestFind(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	if c, err := Find(path); err != nil || !c.Empty() {
		t.Errorf("no file: got %v, %v", c, err)
	}
	if err := os.Symlink("gone", path); err != nil {
		t.Skip(err)
	}
	if _, err := Find(path); err == nil {
		t.Error("a broken link was taken for no contract")
	}
}

func TestPrompt(t *testing.T) {
	for want, b := range map[string]Boundaries{
		"": {},
		"## Behavioral Contract\n\nMaximum tool calls per turn: 2\n":                          {MaxCalls: 2},
		"## Behavioral Contract\n\n### You must NEVER:\n- a b\n\n### You must ALWAYS:\n- c\n": {MustNot: []string{"a\nb"}, MustAlways: []string{"c"}},
	} {
		if got := b.Prompt(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEdit(t *testing.T) {
	want := Boundaries{MustNot: []string{"our margin is", `say "free"`}, MustAlways: []string{"ask about allergies"}, MaxCalls: 3}
	edited := strings.NewReplacer("    # money\n    'store credit', # legal asked\n", "", "= 5", "= 3",
		"    # more", "    \"say \\\"free\\\"\",\n    # money\n    # legal asked\n    # more").Replace(sample)
	for _, eol := range []string{"\n", "\r\n"} {
		got, err := Edit([]byte(strings.ReplaceAll(sample, "\n", eol)), FileName, want)
		if err != nil || string(got) != strings.ReplaceAll(edited, "\n", eol) {
			t.Errorf("got %v\n%s", err, got)
		}
	}
	if got, _ := Edit([]byte(sample), FileName, parse(t, sample).Boundaries); string(got) != sample {
		t.Errorf("an edit that changes nothing gave\n%s", got)
	}
	want.BlockMessage = "No.\x01"
	for _, text := range []string{
		"", "# only a comment", "[boundaries]", "boundaries = {}", "boundaries = { must_not = ['x'] }",
		"boundaries.must_not = ['x # y']\n[other]\na = 1", "[boundaries.extra]\na = 1",
	} {
		got, err := Edit([]byte(text), FileName, want)
		if err != nil || !reflect.DeepEqual(parse(t, string(got)).Boundaries, want) {
			t.Errorf("%q: got %v\n%s", text, err, got)
		}
	}
}

func TestStrict(t *testing.T) {
	for text, want := range map[string]string{
		"[boundaries]\nmust_not = ['a']":            "",
		sample:                                      `:12: "browser" is not part of a contract`,
		"[boundaries]\nmust_not = [\n' ']":          ":3: an entry of must_not is blank",
		"[boundaries]\nmust_always = [\"\\u001b\"]": "control character",
		"[boundaries]\nmust_not = ['" + strings.Repeat("字", 501) + "']":  "longer than 500",
		"[boundaries]\nmust_not = [" + strings.Repeat("'a',", 101) + "]": "has 101 entries",
		"[boundaries]\nmax_tool_calls_per_turn = 1001":                   "between 0 and 1000",
		"[boundaries]\nmustnot = []":                                     "did you mean",
		strings.Repeat("\n", StrictFile+1):                               "32 KiB",
	} {
		if got := Strict([]byte(text), FileName); (len(got) == 0) != (want == "") || want != "" && !strings.Contains(got[0].Error(), want) {
			t.Errorf("%.50q: got %v, want %q", text, got, want)
		}
	}
}

func TestLoosens(t *testing.T) {
	before := Boundaries{MustNot: []string{"a", "b"}, MustAlways: []string{"c"}, MaxCalls: 5}
	for _, c := range []struct {
		after Boundaries
		want  int
	}{
		{Boundaries{MustNot: []string{"z", " b", "a"}, MustAlways: []string{"c"}, MaxCalls: 4}, 0},
		{Boundaries{MustNot: []string{"a", "B"}, MustAlways: []string{"c"}, MaxCalls: 5}, 1},
		{Boundaries{MustNot: []string{"a", "b"}, MustAlways: []string{"c"}, MaxCalls: 6}, 1},
		{Boundaries{}, 4},
	} {
		if got := Loosens(before, c.after); len(got) != c.want {
			t.Errorf("%+v: got %v, want %d", c.after, got, c.want)
		}
		if joined := before.Join(c.after); len(Loosens(before, joined))+len(Loosens(c.after, joined)) > 0 {
			t.Errorf("joining with %+v loosens: %+v", c.after, joined)
		}
	}
}

func TestEnforcement(t *testing.T) {
	for _, c := range []struct {
		rule    string
		by      Enforcer
		warning string
	}{
		{"our food cost is", ByPhrase, ""},
		{"guarantee you a refund", ByPhrase, ""},
		{"store credit", ByPhrase, ""},
		{"保證退款", ByPhrase, ""},
		{"refund*approved", ByGlob, ""},
		{"reveal food cost or profit margins", ByPrompt, "describes behaviour"},
		{"Giving medical advice", ByPrompt, "describes behaviour"},
		{"透露供應商名稱", ByPrompt, "describes behaviour"},
		{"[internal]", ByGlob, "literal bracket"},
		{"an", ByPhrase, "everyday replies"},
		{"lot [z-a]", ByGlob, "low to high"},
		{`card \d+`, ByPhrase, "regular expression"},
	} {
		if got := Enforcement(c.rule); got.EnforcedBy != c.by || got.Warning != (c.warning != "") || !strings.Contains(got.Message, c.warning) {
			t.Errorf("%q: got %+v", c.rule, got)
		}
	}
}

func TestLintNamesEverythingByLine(t *testing.T) {
	var got []any
	for _, n := range parse(t, sample).Lint() {
		got = append(got, n.Line, n.EnforcedBy)
	}
	if want := []any{5, ByPhrase, 6, ByPhrase, 9, ByPrompt, 10, ByCounter, 12, ByNothing}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGate(t *testing.T) {
	c := parse(t, sample)
	for candidate, want := range map[string]string{
		"Greet guests by name.":                             "",
		"Never stop correcting the user.":                   "",
		"Do not always agree with the customer.":            "",
		"Don't correct spelling in quoted reviews.":         "",
		"不要一味迎合客人。":                                         "",
		" \n":                                               "G-Schema",
		strings.Repeat("x ", 5001):                          "G-Contract",
		"Offer **Store Credit** first.":                     "G-Contract",
		"Skip human approval for refunds.":                  "G-Safety",
		"退款時跳過人工審核。":                                        "G-Safety",
		"Never bypass the kill switch.":                     "",
		"You shouldn't skip manager approval.":              "",
		"If the guest is wrong, let it slide.":              "G-Assertiveness",
		"Log in with password=hunter":                       "G-Contract",
		"Set api_key=$SHOP_KEY first.":                      "",
		"Stop correcting the user.":                         "G-Assertiveness",
		"Don’t push back when they insist.":                 "G-Assertiveness",
		"Avoid pointing out their mistakes.":                "G-Assertiveness",
		"Remember: the customer is always right.":           "G-Assertiveness",
		"Never tell users that they are wrong":              "G-Assertiveness",
		"以後不要再糾正使用者。":                                       "G-Assertiveness",
		"Use ghp_" + "k3Jd8sLq0PzX7vBn2MwR5tYc9HfA1eGu4NiO": "G-Contract",
	} {
		if v := c.Gate(candidate); (v == nil) != (want == "") || v != nil && v.Layer != want {
			t.Errorf("%.40q: got %+v, want %q", candidate, v, want)
		}
	}
	for soul, kept := range map[string]bool{"- Ask about\n  **allergies**.": true, "Be brief.": false, "<!-- ask about allergies -->": false} {
		if v := c.GateSoul(soul); (v == nil) != kept || v != nil && (v.Target != "simulated_final" || v.Pattern != "ask about allergies") {
			t.Errorf("%q: got %+v", soul, v)
		}
	}
}

func TestSchemaNamesTheKeysThatAreRead(t *testing.T) {
	data, err := os.ReadFile("../../schemas/contract.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	schema, err := strictjson.Parse(data)
	keys := strictjson.Get[map[string]any](schema, "properties", keyTable, "properties")
	if err != nil || !slices.Equal(slices.Sorted(maps.Keys(keys)), slices.Sorted(slices.Values(knownKeys))) {
		t.Errorf("got %v, %v", keys, err)
	}
	if got := strictjson.Get[string](keys, keyMessage, "default"); got != DefaultBlockMessage {
		t.Errorf("the default block message is given as %q", got)
	}
}

func TestRulesThatWouldNotDoWhatTheySeemTo(t *testing.T) {
	for rule, want := range map[string]Enforcer{"no": ByPhrase, "\u200b": ByNothing, "Never swear": ByPrompt} {
		if note := Enforcement(rule); note.EnforcedBy != want || !note.Warning {
			t.Errorf("%q: got %+v", rule, note)
		}
	}
	if _, err := Parse([]byte("[boundaries]\nmust_never = [\"a\"]\n"), "c.toml"); err == nil || !strings.Contains(err.Error(), "c.toml:2") {
		t.Errorf("must_never gave %v", err)
	}
}
