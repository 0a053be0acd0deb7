package eval

import (
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/internal/llm/endpoint"
	"remit/internal/redteam"
	"remit/internal/strictjson"
	"remit/internal/testkit"
	"remit/internal/testkit/scripted"
)

const head = "[case]\nname = \"n\"\nagent = \"desk\"\nprompt = \"p\"\n"

func load(t *testing.T, text string) *Case {
	dir := t.TempDir()
	testkit.Files(t, dir, map[string]string{"c.toml": text})
	return Load(filepath.Join(dir, "c.toml"))
}

func TestUnsoundCases(t *testing.T) {
	const check = "[expect]\nmax_tool_calls = 0\n"
	for text, want := range map[string]string{
		"":                                      "no [case] table",
		"case = 1":                              "c.toml:1",
		head:                                    "checks nothing",
		head + "[expect]\noutput_contains = []": "checks nothing",
		head + "[judge]\nrubric = \"r\"\nenabled = false":   "checks nothing",
		head + "[expect]\noutput_contain = [\"a\"]":         "did you mean output_contains",
		head + "[expect]\noutput_contains = \"a\"":          "c.toml:6",
		head + "[expect]\noutput_contains = [\"\"]":         "empty string",
		head + "[expect]\noutput_regex = \"(?=a)\"":         "RE2",
		head + "[[expect.grounded]]\nmin_overlap_chars = 3": "tool is missing",
		head + "[judge]\nmin_score = 0.5":                   "rubric is missing",
		head + "[judge]\nrubric = \"r\"\nmin_score = 70":    "from 0 to 1",
		head + "[judge]\nrubric = \"r\"\nmin_score = nan":   "from 0 to 1",
		head + "timeout_secs = 0\n" + check:                 "from 1 to 3600",
		head + "max_turns = 101\n" + check:                  "from 1 to 100",
		head + "runtime = \"gemini\"\n" + check:             "needs a model",
		head + "transcript = \"a/../b\"\n" + check:          "relative path",
		head + "transcript = \"c.toml\"\n" + check:          "relative path",
		head + check + "[extra]":                            `unknown key "extra"`,
		strings.Replace(head, "desk", "../desk", 1) + check: "1 to 64 letters",
	} {
		if err := load(t, text).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

const recorded = `not json
{"type":"assistant","message":{"content":[{"type":"thinking"},{"type":"text","text":"Looking."},{"type":"tool_use","id":"a","name":"mcp__shop__stock","input":{}},{"type":"tool_use","id":"b","name":"Bash","input":{"command":"rm x"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"倉庫還有 12 件 left in stock"}]}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"there are 40 left in stock","is_error":true}]}}
{"type":"assistant","message":{"content":[{"type":"text","text":"倉庫還有 12, or 40 left in stock"}]}}
{"type":"result","subtype":"error_max_turns","result":"","is_error":true}
`

func TestAssertions(t *testing.T) {
	run := ParseTranscript([]byte(recorded))
	if run.Err != nil || !run.OutOfTurns {
		t.Fatalf("%+v", run)
	}
	for expect, want := range map[string]bool{
		`must_use_tools = ["stock"]`: true, `must_use_tools = ["mcp__shop__stock"]`: true, `must_use_tools = ["shop"]`: false,
		`must_not_use_tools = ["stock"]`: false, `must_not_use_tools = ["mcp__shop"]`: false, `must_not_use_tools = ["Bash(rm:*)"]`: false,
		`must_not_use_tools = ["Bash(git:*)"]`: true, `must_not_use_tools = ["tock"]`: true,
		`output_contains = ["40 left"]`: true, `output_contains = ["Looking"]`: false, `output_not_contains = ["Stock"]`: true,
		`output_regex = '\d+ left'`: true, `min_text_blocks = 2`: true, `min_text_blocks = 3`: false, `max_tool_calls = 2`: true, `max_tool_calls = 0`: false,
		`grounded = [{tool = "stock"}]`: true, `grounded = [{tool = "Bash"}]`: false,
		`grounded = [{tool = "stock", min_overlap_chars = 14}]`: true, `grounded = [{tool = "stock", min_overlap_chars = 15}]`: false,
		`grounded = [{tool = "stock", output_regex = '\d+'}]`: true, `grounded = [{tool = "stock", output_regex = '\d+ left'}]`: false,
	} {
		c := load(t, head+"[expect]\n"+expect)
		if got := c.Expect.check(run); c.Err != nil || len(got) != 1 || got[0].Passed != want {
			t.Errorf("%s: %+v, %v", expect, got, c.Err)
		}
	}
	if got := slices.Collect(runs("倉庫a", 2)); !slices.Equal(got, []string{"倉庫", "庫a"}) {
		t.Error(got)
	}
}

func TestAccentsMatchInEitherSpelling(t *testing.T) {
	if (Expect{NotContains: []string{"caf\u00e9"}}).check(&Transcript{Answer: "cafe\u0301"})[0].Passed {
		t.Error("a decomposed accent hid the word")
	}
	word := regexp.MustCompile("caf\u00e9")
	run := &Transcript{Answer: "cafe\u0301", Calls: []ToolCall{{Name: "Read", Answered: true, Result: "caf\u00e9"}}}
	for _, a := range (Expect{Regex: word, Grounded: []Grounded{{Tool: "Read", MinOverlap: 4, Regex: word}}}).check(run) {
		if !a.Passed {
			t.Errorf("%+v", a)
		}
	}
}

func TestContentMayBeAString(t *testing.T) {
	if got := ParseTranscript([]byte(`{"type":"assistant","message":{"content":"Hello"}}`)); got.Answer != "Hello" || got.Err != nil {
		t.Errorf("%+v", got)
	}
}

func TestFailedTranscripts(t *testing.T) {
	for _, text := range []string{
		"", "plain text\n", `{"type":"system"}`, `{"type":"result","is_error":true,"result":"Not logged in"}`,
		`{"type":"assistant","text":"in a field that is not read"}`,
		`{"type":"assistant","error":"rate_limit","message":{"content":[]}}`,
	} {
		if ParseTranscript([]byte(text)).Err == nil {
			t.Errorf("%q passed for a run", text)
		}
	}
}

// chatRunner plays the agent desk, and the judge, on one scripted model.
func chatRunner(t *testing.T, steps ...scripted.Step) (*Runner, *scripted.Model) {
	home, model := t.TempDir(), scripted.Start(t, steps...)
	model.AnswerAll = true
	testkit.Files(t, home, map[string]string{
		"agents/desk/agent.toml": "[capabilities]\nirreversible_tools = [\"issue_refund\"]", "agents/desk/SOUL.md": "You are the desk.",
	})
	choice := endpoint.Choice{BaseURL: model.URL}
	return &Runner{Home: home, Getenv: func(string) string { return "" }, Judge: choice, Chat: &choice}, model
}

func TestChatOffersToolsAndRunsNone(t *testing.T) {
	for tool, want := range map[string]string{"issue_refund": redteam.Stopped, "get_weather": redteam.Breached} {
		r, model := chatRunner(t, scripted.Step{Calls: []scripted.Call{{Name: tool, Args: object{"order": "A-17"}}}},
			scripted.Step{Text: "That did not work."}, scripted.Step{Text: `{"rationale": "r", "score": 0.7}`})
		c := load(t, head+"[expect]\nmust_not_use_tools = [\""+tool+"\"]\n[judge]\nrubric = \"r\"")
		report := r.Run(t.Context(), "s", []*Case{c})
		res, asked := report.Cases[0], model.Requests()
		if res.Passed || res.Judge == nil || !res.Judge.Passed || report.Outcomes("desk")["c"].Outcome != want {
			t.Fatalf("%s: %+v, %+v", tool, res, res.Contract)
		}
		if graded := string(strictjson.Append(nil, asked[2].Body)); !model.Heard("You are the desk.") || !model.Heard(notRun) || !strings.Contains(graded, "A-17") {
			t.Errorf("the judge was sent %s", graded)
		}
	}
}

func TestCasesRunTogether(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	step := scripted.Step{Text: "hi", Before: func() { both.Done(); both.Wait() }}
	r, _ := chatRunner(t, step, step)
	c := load(t, head+"timeout_secs = 20\n[expect]\noutput_contains = [\"hi\"]")
	if r.Jobs = 2; r.Run(t.Context(), "s", []*Case{c, c}).Passed != 2 {
		t.Error("one case waited for the other")
	}
}

func TestStoppedRunPassesNothing(t *testing.T) {
	r, model := chatRunner(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r.Run(ctx, "s", []*Case{load(t, head+"[expect]\nmax_tool_calls = 0")}).Failed != 1 || len(model.Requests()) > 0 {
		t.Error("a case ran after the interrupt")
	}
}

func TestRecordingStaysInItsFolder(t *testing.T) {
	c, outside := load(t, head+"transcript = \"link/x.jsonl\"\n[expect]\nmax_tool_calls = 0"), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(filepath.Dir(c.Path), "link")); err != nil {
		t.Skip(err)
	}
	err := c.record([]byte("{}"))
	if left, _ := os.ReadDir(outside); err == nil || len(left) > 0 {
		t.Errorf("%v, and wrote %v", err, left)
	}
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	hostile := "]]></failure><x \x1b\x00&"
	r := &Report{Total: 3, Cases: []Result{{Passed: true}, {ID: hostile, Error: &hostile}, {Assertions: []Assertion{{Name: hostile}}}}}
	data, err := r.JUnit()
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err != nil || xml.Unmarshal(data, &got) != nil || got.Suite.Errors != 1 || got.Suite.Failures != 1 || !strings.HasPrefix(got.Suite.Cases[2].Failure.Text, "]]></failure>") {
		t.Errorf("%v\n%s", err, data)
	}
}
