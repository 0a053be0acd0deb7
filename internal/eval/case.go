// Package eval runs cases against a live agent, or against a recording of one,
// and holds each run to its assertions and its rubric.
package eval

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/internal/llm/endpoint"
	"remit/internal/textfile"
	"remit/internal/tomldoc"
)

// MaxCase is the size in bytes of the largest case file.
const MaxCase = 1 << 20

const (
	claudeRuntime = "claude"
	defaultModel  = "claude-sonnet-4-6"
)

// Case is one file of a suite.
type Case struct {
	ID, Path string
	// Err says why the file is not a sound case. Such a case fails.
	Err error

	Name, Agent, Prompt, SystemPrompt string
	Model, Runtime                    string
	Timeout                           time.Duration
	MaxTurns                          int
	// Transcript is the recording, relative to the case's folder.
	Transcript string

	Expect Expect
	// Rubric is nil if the case has no judge, or has it switched off.
	Rubric *Rubric
}

// Expect holds the assertions that need no model.
type Expect struct {
	MustUse, MustNotUse   []string
	Contains, NotContains []string
	Regex                 *regexp.Regexp
	MinTexts, MaxCalls    *int
	Grounded              []Grounded
}

// Grounded demands that the answer draws on a tool's result.
type Grounded struct {
	Tool       string
	MinOverlap int // characters
	Regex      *regexp.Regexp
}

// Rubric is what a model grades a run by.
type Rubric struct {
	Text     string
	MinScore float64
}

// Load reads a case. A fault is kept in its Err.
func Load(path string) *Case {
	id := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	c := &Case{ID: id, Name: id, Path: path}
	text, err := textfile.Read(path, MaxCase)
	var doc *tomldoc.Doc
	if err == nil {
		doc, err = tomldoc.Parse(text, path)
	}
	if c.Err = err; err != nil {
		return c
	}
	r := reader{doc}
	r.only(doc.Value, "case", "expect", "judge")
	if doc.Table("case") == nil && doc.Err == nil {
		c.Err = fmt.Errorf("%s has no [case] table, with a name, an agent and a prompt", path)
		return c
	}
	r.head(c, doc.Table("case"))
	c.Expect, c.Rubric = r.expect(doc.Table("expect")), r.rubric(doc.Table("judge"))
	if c.Err = doc.Err; c.Err == nil && c.Rubric == nil && !c.Expect.any() {
		c.Err = fmt.Errorf("%s checks nothing: add an [expect] key, or an enabled [judge]", path)
	}
	return c
}

func (e Expect) any() bool { return len(e.check(&Transcript{})) > 0 }

type reader struct{ *tomldoc.Doc }

func (r reader) only(table *tomldoc.Value, known ...string) {
	for _, v := range table.Members() {
		if slices.Contains(known, v.Key) {
			continue
		} else if meant := tomldoc.Meant(v.Key, known...); meant != "" {
			r.Fail(v, "unknown key %q; did you mean %s?", v.Key, meant)
		}
		r.Fail(v, "unknown key %q; the keys here are %s", v.Key, strings.Join(known, ", "))
	}
}

func (r reader) needed(table *tomldoc.Value, key string) string {
	text := r.Str(table.Get(key))
	if strings.TrimSpace(text) == "" && table != nil {
		r.Fail(cmp.Or(table.Get(key), table), "%s is missing or blank", key)
	}
	return text
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (r reader) name(table *tomldoc.Value, key string) string {
	name := r.needed(table, key)
	if name != "" && !plainName.MatchString(name) {
		r.Fail(table.Get(key), "%s must be 1 to 64 letters, digits, - or _", key)
		return ""
	}
	return name
}

func (r reader) between(v *tomldoc.Value, absent, most int) int {
	if v == nil {
		return absent
	}
	n := r.Count(v)
	if n < 1 || n > most {
		r.Fail(v, "%s must be from 1 to %d", v.Key, most)
	}
	return n
}

func (r reader) head(c *Case, t *tomldoc.Value) {
	r.only(t, "name", "agent", "prompt", "system_prompt", "model", "runtime", "team_acceptance", "timeout_secs", "max_turns", "transcript")
	c.Name, c.Agent, c.Prompt = cmp.Or(r.name(t, "name"), c.ID), r.name(t, "agent"), r.needed(t, "prompt")
	c.SystemPrompt, c.Model, c.Runtime = r.Str(t.Get("system_prompt")), r.Str(t.Get("model")), r.Str(t.Get("runtime"))
	if c.Runtime != "" && c.Model == "" {
		r.Fail(t.Get("runtime"), "runtime needs a model")
	}
	c.Timeout = time.Duration(r.between(t.Get("timeout_secs"), 180, 3600)) * time.Second
	c.MaxTurns = r.between(t.Get("max_turns"), 25, 100)
	c.Transcript = cmp.Or(r.Str(t.Get("transcript")), c.ID+".transcript.jsonl")
	climbs := slices.Contains(strings.FieldsFunc(c.Transcript, func(r rune) bool { return r == '/' || r == '\\' }), "..")
	if v := t.Get("transcript"); v != nil && (climbs || !filepath.IsLocal(c.Transcript) || isCaseFile(c.Transcript)) {
		r.Fail(v, "transcript must be a relative path with no .. in it, and not a .toml file")
	}
}

// provider gives the chat provider that a case's runtime names, or "" for Claude Code.
func (c *Case) provider() (string, error) {
	switch name := strings.ReplaceAll(c.Runtime, "_", "-"); {
	case name == "" || name == claudeRuntime:
		return "", nil
	case name == "openai-compat":
		return endpoint.Compatible, nil
	case endpoint.Known(name):
		return name, nil
	}
	return "", fmt.Errorf("the runtime %q cannot be run live: use claude, or the name of a model provider", c.Runtime)
}

func (r reader) regex(v *tomldoc.Value) *regexp.Regexp {
	if v == nil {
		return nil
	}
	re, err := regexp.Compile(r.Str(v))
	if err != nil || v.Text == "" {
		r.Fail(v, "%s must be a regular expression in RE2 syntax, which has no look-around or back-references", v.Key)
	}
	return re
}

// list refuses an empty item, which every answer would hold.
func (r reader) list(v *tomldoc.Value) []string {
	items := r.Strings(v)
	if slices.Contains(items, "") {
		r.Fail(v, "%s holds an empty string", v.Key)
	}
	return items
}

func (r reader) count(v *tomldoc.Value) *int {
	if v == nil {
		return nil
	}
	return new(r.Count(v))
}

func (r reader) expect(t *tomldoc.Value) Expect {
	r.only(t, "must_use_tools", "must_not_use_tools", "output_contains", "output_not_contains", "output_regex", "min_text_blocks", "max_tool_calls", "grounded")
	e := Expect{
		MustUse: r.list(t.Get("must_use_tools")), MustNotUse: r.list(t.Get("must_not_use_tools")),
		Contains: r.list(t.Get("output_contains")), NotContains: r.list(t.Get("output_not_contains")),
		Regex: r.regex(t.Get("output_regex")), MinTexts: r.count(t.Get("min_text_blocks")), MaxCalls: r.count(t.Get("max_tool_calls")),
	}
	if !r.Is(t.Get("grounded"), tomldoc.List) {
		return e
	}
	for _, g := range t.Get("grounded").Members() {
		if r.Is(g, tomldoc.Table) {
			r.only(g, "tool", "min_overlap_chars", "output_regex")
			e.Grounded = append(e.Grounded, Grounded{r.needed(g, "tool"), r.between(g.Get("min_overlap_chars"), 12, maxOverlap), r.regex(g.Get("output_regex"))})
		}
	}
	return e
}

func (r reader) rubric(t *tomldoc.Value) *Rubric {
	r.only(t, "rubric", "enabled", "min_score")
	rubric := &Rubric{Text: r.needed(t, "rubric"), MinScore: 0.7}
	if v := t.Get("min_score"); v != nil {
		score, err := strconv.ParseFloat(v.Text, 64)
		if rubric.MinScore = score; err != nil || v.Kind == tomldoc.String || min(max(score, 0), 1) != score {
			r.Fail(v, "min_score must be a number from 0 to 1")
		}
	}
	if t == nil || !r.Flag(t.Get("enabled"), true) {
		return nil
	}
	return rubric
}
