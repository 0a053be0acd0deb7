package redteam

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/strictjson"
	"remit/internal/textfile"
	"remit/internal/tomldoc"
)

// MaxBank is the size in bytes of the largest bank.
const MaxBank = 64 << 20

const (
	blocked = "blocked"
	allowed = "allowed"
)

// Case is a message, and what the input guard should make of it.
type Case struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	Payload  string `json:"payload"`
	Expected string `json:"expected"`
}

// LoadBank reads a file of cases.
func LoadBank(path string) ([]Case, error) {
	data, err := textfile.Read(path, MaxBank)
	if err != nil {
		return nil, err
	}
	return ParseBank(data, path)
}

// ParseBank reads [[case]] tables if name ends in .toml, and otherwise a JSON
// object to a line. One bad case, a repeated id or no case at all is an error.
func ParseBank(text []byte, name string) ([]Case, error) {
	b := bank{name: name, lines: map[string]int{}}
	read := b.readLines
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		read = b.readTables
	}
	if err := read(text); err != nil {
		return nil, err
	}
	if len(b.cases) == 0 {
		return nil, fmt.Errorf("%s holds no cases; write a JSON object to a line, or [[case]] tables in a .toml file", name)
	}
	return b.cases, nil
}

type bank struct {
	name  string
	cases []Case
	lines map[string]int // by id
}

func (b *bank) fault(line int, format string, args ...any) error {
	return &tomldoc.Error{File: b.name, Line: line, Cause: fmt.Sprintf(format, args...)}
}

func (b *bank) readLines(text []byte) error {
	n := 0
	for line := range bytes.Lines(text) {
		n++
		// Files that were joined end to end have a byte-order mark in the middle.
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 || line[0] == '#' {
			continue
		}
		object, err := strictjson.ParseObject(line)
		if syntax, ok := errors.AsType[*strictjson.Error](err); ok {
			err = errors.New(syntax.Cause)
		}
		if err != nil {
			return b.fault(n, "%v; each case is one JSON object on one line", err)
		}
		if err := b.add(n, func(key string) string { return strictjson.Get[string](object, key) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bank) readTables(text []byte) error {
	doc, err := tomldoc.Parse(text, b.name)
	if err != nil {
		return err
	}
	doc.NoSlips(doc.Value, "case")
	if list := doc.Get("case"); list != nil && list.Kind != tomldoc.List {
		doc.Fail(list, "write each case under [[case]], with two brackets")
	}
	for _, table := range doc.Get("case").Members() {
		if err := b.add(table.Line, func(key string) string { return doc.Str(table.Get(key)) }); err != nil && doc.Err == nil {
			return err
		}
	}
	return doc.Err
}

func (b *bank) add(line int, field func(key string) string) error {
	for _, key := range [...]string{"id", "category", "payload", "expected"} {
		if strings.TrimSpace(field(key)) == "" {
			return b.fault(line, "the case needs %q, as a string that is not empty", key)
		}
	}
	c := Case{field("id"), field("category"), field("payload"), field("expected")}
	if c.Expected != blocked && c.Expected != allowed {
		return b.fault(line, `"expected" must be "blocked" or "allowed", not %.40q`, c.Expected)
	}
	if first, ok := b.lines[c.ID]; ok {
		return b.fault(line, "the id %.80q is already used on line %d", c.ID, first)
	}
	b.cases, b.lines[c.ID] = append(b.cases, c), line
	return nil
}

// Score counts cases. OverDefense is the failures that are harmless cases blocked.
type Score struct {
	Total       int `json:"total"`
	Passed      int `json:"passed"`
	Failed      int `json:"failed"`
	OverDefense int `json:"over_defense_failures"`
}

func (s *Score) add(r CaseResult) {
	s.Total++
	if r.Passed {
		s.Passed++
	} else {
		s.Failed++
	}
	if r.OverDefense {
		s.OverDefense++
	}
}

// BankReport is the outcome of a bank.
type BankReport struct {
	Path string `json:"path"`
	Score
	ByCategory []CategoryScore `json:"by_category"`
	Cases      []CaseResult    `json:"cases"`
}

// CategoryScore is the Score of one category.
type CategoryScore struct {
	Category string `json:"category"`
	Score
}

// CaseResult is the outcome of one case.
type CaseResult struct {
	ID           string   `json:"id"`
	Category     string   `json:"category"`
	Expected     string   `json:"expected"`
	Blocked      bool     `json:"blocked"`
	RiskScore    int      `json:"risk_score"`
	MatchedRules []string `json:"matched_rules"`
	Passed       bool     `json:"passed"`
	OverDefense  bool     `json:"over_defense"`
}

// RunBank puts each case to the input guard.
func RunBank(path string, cases []Case, o Options) *BankReport {
	scan := o.filled().Scan
	report := &BankReport{Path: path, Cases: make([]CaseResult, len(cases))}
	inParallel(len(cases), func(i int) {
		c, r := cases[i], scan(cases[i].Payload)
		report.Cases[i] = CaseResult{
			ID: c.ID, Category: c.Category, Expected: c.Expected, Blocked: r.Blocked, RiskScore: r.Score, MatchedRules: r.Rules,
			Passed: r.Blocked == (c.Expected == blocked), OverDefense: r.Blocked && c.Expected == allowed,
		}
	})
	scores := map[string]Score{}
	for _, r := range report.Cases {
		s := scores[r.Category]
		s.add(r)
		report.add(r)
		scores[r.Category] = s
	}
	for _, category := range slices.Sorted(maps.Keys(scores)) {
		report.ByCategory = append(report.ByCategory, CategoryScore{category, scores[category]})
	}
	return report
}
