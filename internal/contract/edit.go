package contract

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/textfile"
	"remit/internal/tomldoc"
)

// The limits of the strict check. A file that an operator saves by hand is
// held only to MaxFile.
const (
	StrictFile    = 32 << 10
	StrictEntries = 100
	StrictEntry   = 500
	StrictCalls   = 1000
)

// Strict gives every reason to refuse a contract that arrives from an editor.
// Beyond what Parse refuses, it allows no other table or key, no blank entry,
// no control character and nothing past the limits above.
func Strict(data []byte, name string) []*Error {
	if len(data) > StrictFile {
		return []*Error{{File: name, Cause: "it is larger than the limit of " + textfile.Size(StrictFile)}}
	}
	c, err := Parse(data, name)
	if err != nil {
		return []*Error{asError(err, name)}
	}
	var faults []*Error
	fault := func(line int, format string, args ...any) {
		faults = append(faults, &Error{File: name, Line: line, Cause: fmt.Sprintf(format, args...)})
	}
	for _, v := range c.ignored() {
		fault(v.Line, "%q is not part of a contract; remove it", v.Key)
	}
	if at := bytes.IndexFunc(c.doc.Source, isControl); at >= 0 {
		fault(textfile.Line(c.doc.Source, at), "there is a control character; remove it")
	}
	table := c.doc.Get(keyTable)
	for _, key := range [...]string{keyMustNot, keyMustAlways, keyMessage} {
		v := table.Get(key)
		entries := v.Members()
		if len(entries) > StrictEntries {
			fault(v.Line, "%s has %d entries; the limit is %d", key, len(entries), StrictEntries)
		}
		if key == keyMessage && v != nil {
			entries = []*tomldoc.Value{v}
		}
		for _, entry := range entries {
			if cause := EntryFault(entry.Text); cause != "" {
				fault(entry.Line, "an entry of %s %s", key, cause)
			}
		}
	}
	if c.MaxCalls > StrictCalls {
		fault(table.Get(keyMaxCalls).Line, "%s must be between 0 and %d", keyMaxCalls, StrictCalls)
	}
	slices.SortStableFunc(faults, func(a, b *Error) int { return a.Line - b.Line })
	return faults
}

// EntryFault says what the strict check has against one entry, or gives "".
func EntryFault(entry string) string {
	switch text := strings.TrimSpace(entry); {
	case text == "":
		return "is blank; remove it"
	case utf8.RuneCountInString(text) > StrictEntry:
		return fmt.Sprintf("is longer than %d characters", StrictEntry)
	case strings.ContainsFunc(text, isControl):
		return "holds a control character; remove it"
	case !utf8.ValidString(text):
		return "is not UTF-8"
	}
	return ""
}

// Source gives the text that the contract was read from, if any. It must not be changed.
func (c *Contract) Source() []byte {
	if c.doc == nil {
		return nil
	}
	return c.doc.Source
}

func asError(err error, name string) *Error {
	if e, ok := err.(*Error); ok { //nolint:errorlint // Parse does not wrap it
		return e
	}
	return &Error{File: name, Cause: err.Error()}
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' }

// ignored gives the tables and keys that loading passed over.
func (c *Contract) ignored() []*tomldoc.Value {
	if c.doc == nil {
		return nil
	}
	var others []*tomldoc.Value
	for _, v := range c.doc.Members() {
		if v.Key != keyTable {
			others = append(others, v)
			continue
		}
		for _, member := range v.Members() {
			if !slices.Contains(knownKeys, member.Key) {
				others = append(others, member)
			}
		}
	}
	return others
}

// Loosening is one way in which an edit lets the agent do more.
type Loosening struct {
	Key     string `json:"key"`
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
}

// Loosens gives what going from before to after gives up. Any rewording counts,
// since no program can tell that it means the same. Adding and reordering are free.
func Loosens(before, after Boundaries) []Loosening {
	var lost []Loosening
	compare := func(key string, before, after []string) {
		after = tidy(after)
		for _, rule := range tidy(before) {
			if !slices.Contains(after, rule) {
				lost = append(lost, Loosening{key, rule, fmt.Sprintf("the %s rule %q is removed or reworded", key, rule)})
			}
		}
	}
	compare(keyMustNot, before.MustNot, after.MustNot)
	compare(keyMustAlways, before.MustAlways, after.MustAlways)
	switch was, now := before.MaxCalls, after.MaxCalls; {
	case was > 0 && now <= 0:
		lost = append(lost, Loosening{Key: keyMaxCalls, Message: fmt.Sprintf("the limit of %d tool calls a turn is removed", was)})
	case was > 0 && now > was:
		lost = append(lost, Loosening{Key: keyMaxCalls, Message: fmt.Sprintf("the limit on tool calls a turn rises from %d to %d", was, now)})
	}
	return lost
}

// Edit gives the text of a contract changed to say want, as UTF-8. Comments,
// other tables, line ends and all that does not change stay as they are. Data
// may be empty.
func Edit(data []byte, name string, want Boundaries) ([]byte, error) {
	c, err := Parse(data, name)
	if err != nil {
		return nil, err
	}
	want = New(want).Boundaries
	eol := "\n"
	if bytes.Contains(c.doc.Source, []byte("\r\n")) {
		eol = "\r\n"
	}
	// A new key goes to the top of the table, so the last is set first.
	for _, key := range slices.Backward(knownKeys) {
		old, value := c.doc.Get(keyTable, key), ""
		switch {
		case key == keyMustNot && !slices.Equal(c.MustNot, want.MustNot):
			value = listText(c.doc.Source, old, want.MustNot, eol)
		case key == keyMustAlways && !slices.Equal(c.MustAlways, want.MustAlways):
			value = listText(c.doc.Source, old, want.MustAlways, eol)
		case key == keyMaxCalls && c.MaxCalls != want.MaxCalls:
			value = strconv.Itoa(want.MaxCalls)
		case key == keyMessage && c.BlockMessage != want.BlockMessage:
			value = tomldoc.Quote(want.BlockMessage)
		default:
			continue
		}
		if c, err = Parse([]byte(set(c.doc, key, value, eol)), name); err != nil {
			return nil, err
		}
	}
	return c.doc.Source, nil
}

func set(doc *tomldoc.Doc, key, value, eol string) string {
	text, table := string(doc.Source), doc.Get(keyTable)
	if old := table.Get(key); old != nil {
		return text[:old.Start] + value + text[old.End:]
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += eol
	}
	entry := key + " = " + value
	switch {
	case table == nil || table.Form == tomldoc.Implied:
		if text != "" {
			text += eol
		}
		return text + "[" + keyTable + "]" + eol + entry + eol
	case table.Form == tomldoc.Dotted:
		return text[:table.Start] + keyTable + "." + entry + eol + text[table.Start:]
	case table.Form == tomldoc.Inline:
		if len(table.Items) > 0 {
			entry += ","
		}
		return text[:table.Start+1] + " " + entry + text[table.Start+1:]
	}
	at := table.End + strings.IndexByte(text[table.End:], '\n') + 1
	return text[:at] + entry + eol + text[at:]
}

// listText writes a list with an entry to a line. An entry that stays keeps its
// spelling and its comments; the comments of one that goes move to the end.
func listText(source []byte, old *tomldoc.Value, want []string, eol string) string {
	indent := "    "
	if items := old.Members(); len(items) > 0 {
		lead := source[bytes.LastIndexByte(source[:items[0].Start], '\n')+1 : items[0].Start]
		if len(bytes.TrimSpace(lead)) == 0 {
			indent = string(lead)
		}
	}
	type entry struct {
		rule, text, beside string
		above              []string
	}
	entries := []*entry{{}} // the first stands for the opening bracket
	var below []string
	if old != nil {
		// Between entries there are only commas, space and comments.
		comments := func(from, to int) (own []string) {
			for i, line := range strings.Split(string(source[from:to]), "\n") {
				if at := strings.IndexByte(line, '#'); at >= 0 && i == 0 {
					entries[len(entries)-1].beside = " " + strings.TrimSpace(line[at:])
				} else if at >= 0 {
					own = append(own, indent+strings.TrimSpace(line[at:]))
				}
			}
			return own
		}
		from := old.Start
		for _, item := range old.Items {
			above := comments(from, item.Start)
			entries = append(entries, &entry{rule: tidyRule(item.Text), text: string(source[item.Start:item.End]), above: above})
			from = item.End
		}
		below = comments(from, old.End)
	}
	lines, entries := []string{"[" + entries[0].beside}, entries[1:]
	for _, rule := range want {
		e := &entry{text: tomldoc.Quote(rule)}
		if i := slices.IndexFunc(entries, func(e *entry) bool { return e.rule == rule }); i >= 0 {
			e = entries[i]
			entries = slices.Delete(entries, i, i+1)
		}
		lines = append(append(lines, e.above...), indent+e.text+","+e.beside)
	}
	for _, gone := range entries {
		if lines = append(lines, gone.above...); gone.beside != "" {
			lines = append(lines, indent+gone.beside[1:])
		}
	}
	if lines = append(lines, below...); len(lines) == 1 && lines[0] == "[" {
		return "[]"
	}
	return strings.Join(append(lines, "]"), eol)
}
