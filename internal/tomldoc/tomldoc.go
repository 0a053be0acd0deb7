// Package tomldoc reads TOML into a tree that knows where each value stands,
// so that an error can name a line and an edit can leave the rest alone.
//
// The syntax is go-toml's. Its decoder is not used, because it forgets
// positions and would bring encoding/json into the hook.
package tomldoc

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"remit/internal/textfile"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value. Other is a float, a date or a time.
const (
	Table Kind = iota
	List
	String
	Integer
	Bool
	Other
)

func (k Kind) String() string {
	return [...]string{"a table", "a list", "a string", "a whole number", "true or false", "a fraction or a date"}[k]
}

// Form is how a table, or a list of tables, was written.
type Form uint8

// The forms.
const (
	Inline  Form = iota // in place, as every other value is
	Header              // [name] or [[name]]
	Implied             // only as the start of a longer header
	Dotted              // as the start of a dotted key
)

// Value is one value of a document. The methods of a nil Value find nothing.
type Value struct {
	Kind Kind
	Form Form
	Key  string
	Line int
	// Start and End are byte offsets of the value, or of a table's first key.
	// Within a list, only strings have an End.
	Start, End int
	Text       string   // a string's content, or any other scalar as written
	Items      []*Value // a list's items or a table's members, in order
	index      map[string]*Value
}

// Error is a fault at a line of a file.
type Error struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Cause string `json:"cause"`
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Doc is a parsed file.
type Doc struct {
	*Value
	Name   string
	Source []byte // as UTF-8, with no byte-order mark
	// Err is the first fault that Fail or a typed reader met.
	Err error
}

// Parse reads a document, in any encoding that textfile knows. Name stands for
// it in errors.
func Parse(data []byte, name string) (*Doc, error) {
	text, err := textfile.Decode(data, name)
	if err != nil {
		return nil, err
	}
	b := builder{Doc: &Doc{Value: &Value{Form: Header, Line: 1}, Name: name, Source: text}, line: 1}
	var p unstable.Parser
	p.Reset(text)
	table := b.Value
	for b.Err == nil && p.NextExpression() {
		switch n := p.Expression(); n.Kind {
		case unstable.KeyValue:
			b.keyValue(table, n)
		case unstable.Table, unstable.ArrayTable:
			table = b.header(n)
		}
	}
	if b.Err != nil {
		return nil, b.Err
	}
	if err := p.Error(); err != nil {
		at := len(text)
		if pe, ok := errors.AsType[*unstable.ParserError](err); ok && cap(pe.Highlight) > 0 {
			at = max(cap(text)-cap(pe.Highlight), 0)
		}
		cause := err.Error()
		// The parser would name only the first byte of a word processor's quote or space.
		if r, size := utf8.DecodeRune(text[min(at, len(text)):]); size > 1 {
			cause = fmt.Sprintf("%#U is out of place; use plain spaces and commas, and straight quotes around text", r)
		}
		return nil, &Error{name, textfile.Line(text, at), "this is not valid TOML: " + cause}
	}
	return b.Doc, nil
}

type builder struct {
	*Doc
	offset, line int // lines are counted onward from here
}

func (b *builder) at(r unstable.Range, v *Value) *Value {
	v.Start, v.End = int(r.Offset), int(r.Offset+r.Length)
	if v.Start > b.offset {
		b.line += bytes.Count(b.Source[b.offset:v.Start], []byte{'\n'})
		b.offset = v.Start
	}
	v.Line = b.line
	return v
}

func (v *Value) add(member *Value) *Value {
	if v.index == nil {
		v.index = map[string]*Value{}
	}
	v.index[member.Key] = member
	v.Items = append(v.Items, member)
	return member
}

func (b *builder) twice(key, old *Value) {
	// An agent may read the error, and a quoted key can hold a whole sentence.
	name := strconv.Quote(key.Key)
	if len(name) > 32 || strings.Contains(name, " ") {
		name = "this key"
	}
	b.Fail(key, "%s is already set on line %d; keep one of the two", name, old.Line)
}

// descend follows all but the last part of a key, making tables in the given
// form, and gives the table reached and the last part.
func (b *builder) descend(table *Value, n *unstable.Node, form Form) (parent, last *Value) {
	for it := n.Key(); it.Next(); {
		key := b.at(it.Node().Raw, &Value{Key: string(it.Node().Data), Form: form})
		if it.IsLast() {
			return table, key
		}
		switch old := table.index[key.Key]; {
		case old == nil:
			table = table.add(key)
		case old.Kind == List && old.Form == Header && form == Implied:
			table = old.Items[len(old.Items)-1]
		case old.Kind == Table && old.Form != Inline && (form == Implied || old.Form == Dotted):
			table = old
		default:
			b.twice(key, old)
			table = key
		}
	}
	return table, &Value{}
}

func (b *builder) header(n *unstable.Node) *Value {
	parent, table := b.descend(b.Value, n, Implied)
	table.Form = Header
	old, many := parent.index[table.Key], n.Kind == unstable.ArrayTable
	switch {
	case old == nil && many:
		parent.add(&Value{Kind: List, Form: Header, Key: table.Key, Line: table.Line, Items: []*Value{table}})
	case old == nil:
		parent.add(table)
	case many && old.Kind == List && old.Form == Header:
		old.Items = append(old.Items, table)
	case !many && old.Form == Implied:
		old.Form, old.Line, old.Start, old.End = Header, table.Line, table.Start, table.End
		return old
	default:
		b.twice(table, old)
	}
	return table
}

func (b *builder) keyValue(table *Value, n *unstable.Node) {
	parent, key := b.descend(table, n, Dotted)
	if old := parent.index[key.Key]; old != nil {
		b.twice(key, old)
		return
	}
	v := b.value(n.Value())
	v.Key, v.Line = key.Key, key.Line
	v.Start = len(b.Source) - len(bytes.TrimLeft(b.Source[key.End:], " \t="))
	v.End = int(n.Raw.Offset + n.Raw.Length)
	parent.add(v)
}

func (b *builder) value(n *unstable.Node) *Value {
	v := b.at(n.Raw, &Value{Kind: Other, Text: string(n.Data)})
	switch n.Kind {
	case unstable.String:
		v.Kind = String
	case unstable.Integer:
		v.Kind = Integer
	case unstable.Bool:
		v.Kind = Bool
	case unstable.Array:
		v.Kind = List
		for it := n.Children(); it.Next(); {
			v.Items = append(v.Items, b.value(it.Node()))
		}
	case unstable.InlineTable:
		v.Kind = Table
		for it := n.Children(); it.Next(); {
			b.keyValue(v, it.Node())
		}
	}
	return v
}

// Get follows keys through tables. It gives nil if one is missing.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if v == nil {
			break
		}
		v = v.index[key]
	}
	return v
}

// Members gives a table's members or a list's items.
func (v *Value) Members() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Equal reports whether two values say the same, however they are laid out.
func Equal(a, b *Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Items) != len(b.Items) {
		return false
	}
	for i, item := range a.Items {
		other := b.Items[i]
		if a.Kind == Table {
			other = b.index[item.Key]
		}
		if !Equal(item, other) {
			return false
		}
	}
	return true
}

// Fail notes a fault at a value, unless there already is one.
func (d *Doc) Fail(v *Value, format string, args ...any) {
	if d.Err == nil {
		d.Err = &Error{d.Name, v.Line, fmt.Sprintf(format, args...)}
	}
}

// Is reports whether v is there and of the kind. Any other kind is a fault.
func (d *Doc) Is(v *Value, kind Kind) bool {
	if v != nil && v.Kind != kind {
		d.Fail(v, "%s must be %s, not %s", v.Key, kind, v.Kind)
	}
	return v != nil && v.Kind == kind
}

// Table gives the top-level table of that name, or nil.
func (d *Doc) Table(name string) *Value {
	if v := d.Get(name); d.Is(v, Table) {
		return v
	}
	return nil
}

// Str reads a string that may be absent.
func (d *Doc) Str(v *Value) string {
	if d.Is(v, String) {
		return v.Text
	}
	return ""
}

// Flag reads a boolean.
func (d *Doc) Flag(v *Value, absent bool) bool {
	if d.Is(v, Bool) {
		return v.Text == "true"
	}
	return absent
}

// Count reads a whole number that may be absent but not negative.
func (d *Doc) Count(v *Value) int {
	if !d.Is(v, Integer) {
		return 0
	}
	n, err := strconv.ParseInt(v.Text, 0, 32)
	if err != nil || n < 0 {
		d.Fail(v, "%s must be between 0 and 2147483647", v.Key)
		return 0
	}
	return int(n)
}

// Strings reads a list of strings that may be absent.
func (d *Doc) Strings(v *Value) []string {
	if v != nil && v.Kind == String {
		d.Fail(v, `%s must be a list; write it as ["..."]`, v.Key)
	}
	if !d.Is(v, List) {
		return nil
	}
	list := make([]string, 0, len(v.Items))
	for _, item := range v.Items {
		if item.Kind != String {
			d.Fail(item, "each entry of %s must be a string in quotes, not %s", v.Key, item.Kind)
			return nil
		}
		list = append(list, item.Text)
	}
	return list
}

// Quote spells a string as TOML.
func Quote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r < ' ' || r >= 0x7f && r < 0xa0:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
