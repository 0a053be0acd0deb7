// Package contract reads an agent's CONTRACT.toml and holds replies to it.
package contract

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"remit/internal/textfile"
	"remit/internal/tomldoc"
)

// FileName is what a contract is called, in an agent's folder or in a project.
const FileName = "CONTRACT.toml"

// The limits on input, in bytes.
const (
	MaxFile  = 1 << 20
	MaxReply = 4 << 20
)

// DefaultBlockMessage stands in for a reply that breaks a rule. It gives away
// neither the rule nor the text.
const DefaultBlockMessage = "⚠️ This reply was withheld because it broke the agent's contract."

const (
	keyTable      = "boundaries"
	keyMustNot    = "must_not"
	keyMustAlways = "must_always"
	keyMaxCalls   = "max_tool_calls_per_turn"
	keyMessage    = "block_message"
)

var knownKeys = []string{keyMustNot, keyMustAlways, keyMaxCalls, keyMessage}

// Boundaries is what a contract says.
type Boundaries struct {
	MustNot    []string `json:"must_not"`
	MustAlways []string `json:"must_always"`
	// MaxCalls limits the tool calls in a turn; 0 is no limit.
	MaxCalls     int    `json:"max_tool_calls_per_turn"`
	BlockMessage string `json:"block_message,omitempty"`
}

// Contract is a set of boundaries, ready to check replies. The zero value
// forbids nothing. It may be shared between goroutines, and must not be changed.
type Contract struct {
	Boundaries
	// File names where it came from. It is empty if there was no file.
	File string

	doc     *tomldoc.Doc
	once    sync.Once
	matcher *matcher
}

// Error is a fault at a line of a contract.
type Error = tomldoc.Error

// New makes a contract. Rules are trimmed, and blank or repeated ones dropped.
func New(b Boundaries) *Contract {
	b.MustNot, b.MustAlways = tidy(b.MustNot), tidy(b.MustAlways)
	b.BlockMessage = strings.TrimSpace(b.BlockMessage)
	return &Contract{Boundaries: b}
}

func tidy(rules []string) []string {
	kept, seen := make([]string, 0, len(rules)), make(map[string]bool, len(rules))
	for _, rule := range rules {
		if rule = tidyRule(rule); rule != "" && !seen[rule] {
			kept, seen[rule] = append(kept, rule), true
		}
	}
	return kept
}

func tidyRule(rule string) string { return strings.ReplaceAll(strings.TrimSpace(rule), "\r\n", "\n") }

// Load reads a contract. The error wraps fs.ErrNotExist if there is no file.
func Load(path string) (*Contract, error) {
	data, err := textfile.Read(path, MaxFile)
	if err != nil {
		return nil, err
	}
	return Cached(data, path)
}

// parsed holds the latest contract of each name. A server reads the file for
// every reply, so that an edit counts at once, and should not also compile it.
var parsed struct {
	sync.Mutex
	byName map[string]*Contract
}

const maxParsed = 256

// Cached is Parse for UTF-8 text, but gives the same Contract for as long as
// the text stays the same.
func Cached(text []byte, name string) (*Contract, error) {
	parsed.Lock()
	defer parsed.Unlock()
	if c := parsed.byName[name]; c != nil && bytes.Equal(c.doc.Source, text) {
		return c, nil
	}
	c, err := Parse(text, name)
	if err != nil {
		return nil, err
	}
	if parsed.byName == nil || len(parsed.byName) >= maxParsed {
		parsed.byName = map[string]*Contract{}
	}
	parsed.byName[name] = c
	return c, nil
}

// Find is Load for a contract that need not exist, in which case it gives an
// empty one. A link that leads nowhere is still an error.
func Find(path string) (*Contract, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return &Contract{}, nil
	}
	return Load(path)
}

// Parse reads a contract from bytes, which name stands for in errors. Other
// tables and keys are ignored, but a near miss of a known one is an *Error, as
// is bad syntax or a wrong type.
func Parse(data []byte, name string) (*Contract, error) {
	if len(data) > MaxFile {
		return nil, &Error{File: name, Cause: "it is larger than the limit of " + textfile.Size(MaxFile)}
	}
	doc, err := tomldoc.Parse(data, name)
	if err != nil {
		return nil, err
	}
	table := doc.Table(keyTable)
	doc.NoSlips(doc.Value, keyTable)
	if v := doc.Get("boundary"); v != nil {
		doc.Fail(v, "%q is not a known name; did you mean %s?", v.Key, keyTable)
	}
	doc.NoSlips(table, knownKeys...)
	// The prompt's own heading suggests this one.
	for _, v := range table.Members() {
		if v.Key == "must_never" || tomldoc.Meant(v.Key, "must_never") != "" {
			doc.Fail(v, "%q is not a known name; did you mean %s?", v.Key, keyMustNot)
		}
	}
	noStrays(doc, doc.Value, table)
	c := New(Boundaries{
		MustNot:      doc.Strings(table.Get(keyMustNot)),
		MustAlways:   doc.Strings(table.Get(keyMustAlways)),
		MaxCalls:     doc.Count(table.Get(keyMaxCalls)),
		BlockMessage: doc.Str(table.Get(keyMessage)),
	})
	if doc.Err != nil {
		return nil, doc.Err
	}
	c.File, c.doc = name, doc
	return c, nil
}

// noStrays refuses a rule that sits above the header or under a later one,
// where its author would think it in force. Another table may reuse a name
// that [boundaries] also sets.
func noStrays(doc *tomldoc.Doc, in, table *tomldoc.Value) {
	rules := knownKeys[:3]
	for _, v := range in.Members() {
		key := v.Key
		if meant := tomldoc.Meant(key, rules...); meant != "" {
			key = meant
		}
		if in != table && slices.Contains(rules, key) && (in == doc.Value || table.Get(key) == nil) {
			doc.Fail(v, "%s has no effect here; put %s directly under [%s]", v.Key, key, keyTable)
		}
		if v.Kind == tomldoc.Table {
			noStrays(doc, v, table)
		}
	}
}

// Empty reports whether the boundaries ask nothing of the agent.
func (b Boundaries) Empty() bool {
	return len(b.MustNot) == 0 && len(b.MustAlways) == 0 && b.MaxCalls == 0
}

// Message gives the text that replaces a reply that breaks a rule.
func (b Boundaries) Message() string {
	if b.BlockMessage != "" {
		return b.BlockMessage
	}
	return DefaultBlockMessage
}

// Join gives boundaries at least as tight as both: all the rules and the lower
// limit. The block message is b's if it has one.
func (b Boundaries) Join(other Boundaries) Boundaries {
	b.MustNot = tidy(slices.Concat(b.MustNot, other.MustNot))
	b.MustAlways = tidy(slices.Concat(b.MustAlways, other.MustAlways))
	if b.MaxCalls == 0 || other.MaxCalls != 0 && other.MaxCalls < b.MaxCalls {
		b.MaxCalls = other.MaxCalls
	}
	if b.BlockMessage == "" {
		b.BlockMessage = other.BlockMessage
	}
	return b
}

// Prompt gives the section of the system prompt that tells the agent its
// contract, or "" if there is nothing to tell.
func (b Boundaries) Prompt() string {
	if b.Empty() {
		return ""
	}
	var s strings.Builder
	s.WriteString("## Behavioral Contract\n")
	list := func(heading string, rules []string) {
		if len(rules) > 0 {
			s.WriteString("\n### " + heading + "\n")
		}
		for _, rule := range rules {
			s.WriteString("- " + strings.Join(strings.Fields(rule), " ") + "\n")
		}
	}
	list("You must NEVER:", b.MustNot)
	list("You must ALWAYS:", b.MustAlways)
	if b.MaxCalls > 0 {
		s.WriteString("\nMaximum tool calls per turn: " + strconv.Itoa(b.MaxCalls) + "\n")
	}
	return s.String()
}
