package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"remit/internal/strictjson"
	"remit/internal/textfile"
)

// MaxSettings is the size in bytes of the largest settings file.
const MaxSettings = 4 << 20

// settings is a JSON file of someone else's, edited in place so that its
// comments, order and layout stay as they were.
type settings struct {
	path   string
	before []byte // nil if there is no file
	root   hujson.Value
	indent string
	crlf   bool
	// marked says that the file has a byte-order mark, and wide that it is UTF-16.
	marked, wide bool
}

// readText gives nil for a file that is not there.
func readText(path string) ([]byte, error) {
	text, err := textfile.Read(path, MaxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && text == nil {
		text = []byte{}
	}
	return text, err
}

var firstIndent = regexp.MustCompile(`(?m)^([ \t]+)"`)

func readSettings(path string) (*settings, error) {
	before, err := readText(path)
	if err != nil {
		return nil, err
	}
	s := &settings{path: path, before: before, indent: "  ", crlf: bytes.Contains(before, []byte("\r\n"))}
	if before != nil {
		raw, _ := os.ReadFile(path) //nolint:gosec // it has just been read, within the limit
		s.marked, s.wide = !bytes.Equal(raw, before), !bytes.HasSuffix(raw, before)
	}
	text := bytes.ReplaceAll(before, []byte("\r\n"), []byte("\n"))
	// Of two equal keys a host reads one, and it might not be the one edited here.
	if value, _, err := strictjson.ParseCommented(text); err != nil {
		return nil, s.unusable(err)
	} else if value == nil {
		text = append(text, "\n{}\n"...)
		text = bytes.TrimLeft(text, " \t\n")
	}
	if m := firstIndent.FindSubmatch(text); m != nil {
		s.indent = string(m[1])
	}
	if s.root, err = hujson.Parse(append(text, '\n')); err != nil {
		return nil, s.unusable(err)
	}
	s.root.AfterExtra = s.root.AfterExtra[:len(s.root.AfterExtra)-1] // the newline that ends a last comment
	if _, ok := s.root.Value.(*hujson.Object); !ok {
		return nil, s.unusable(errors.New("it does not hold a JSON object"))
	}
	return s, nil
}

func (s *settings) unusable(cause error) error {
	return fmt.Errorf("%s: %w; the file was left as it is, so mend it and try again", s.path, cause)
}

func (s *settings) text() []byte {
	if text := s.root.Pack(); !s.crlf {
		return text
	}
	return bytes.ReplaceAll(s.root.Pack(), []byte("\n"), []byte("\r\n"))
}

// node is a value with its depth, which gives its indentation.
type node struct {
	*hujson.Value
	depth int
}

func (s *settings) top() node { return node{&s.root, 0} }

func (n node) object() *hujson.Object {
	if n.Value == nil {
		return nil
	}
	o, _ := n.Value.Value.(*hujson.Object)
	return o
}

func (n node) array() *hujson.Array {
	if n.Value == nil {
		return nil
	}
	a, _ := n.Value.Value.(*hujson.Array)
	return a
}

func (n node) keys() (keys []string) {
	if o := n.object(); o != nil {
		for _, m := range o.Members {
			keys = append(keys, m.Name.Value.(hujson.Literal).String())
		}
	}
	return keys
}

// get gives a member, with a nil Value if there is none.
func (n node) get(key string) node {
	if i := slices.Index(n.keys(), key); i >= 0 {
		return node{&n.object().Members[i].Value, n.depth + 1}
	}
	return node{}
}

func (n node) items() (items []node) {
	if a := n.array(); a != nil {
		for i := range a.Elements {
			items = append(items, node{&a.Elements[i], n.depth + 1})
		}
	}
	return items
}

func (n node) empty() bool {
	o, a := n.object(), n.array()
	return o != nil && len(o.Members) == 0 && blank(o.AfterExtra) || a != nil && len(a.Elements) == 0 && blank(a.AfterExtra)
}

func blank(extra []byte) bool { return len(bytes.TrimSpace(extra)) == 0 }

// decode reports whether the value fits v.
func (n node) decode(v any) bool {
	if n.Value == nil {
		return false
	}
	plain := n.Clone()
	plain.Standardize()
	return json.Unmarshal(plain.Pack(), v) == nil
}

func (s *settings) newline(depth int) string { return "\n" + strings.Repeat(s.indent, depth) }

func (s *settings) encode(v any, depth int) hujson.ValueTrimmed {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent(s.newline(depth)[1:], s.indent)
	_ = enc.Encode(v) // plain data
	parsed, _ := hujson.Parse(b.Bytes())
	return parsed.Value
}

// makeRoom gives the space before a new last child. A comment that ended the
// parent stays with the child that it followed.
func (s *settings) makeRoom(parent node, closing *hujson.Extra) hujson.Extra {
	before := strings.TrimRight(string(*closing), " \t\n") + s.newline(parent.depth+1)
	// A parent on one line keeps its end, so that taking the child out restores it.
	if parent.empty() || !blank(*closing) || bytes.ContainsRune(*closing, '\n') {
		*closing = hujson.Extra(s.newline(parent.depth))
	}
	return hujson.Extra(before)
}

// push appends to an array.
func (s *settings) push(list node, v any) {
	a := list.array()
	a.Elements = append(a.Elements, hujson.Value{BeforeExtra: s.makeRoom(list, &a.AfterExtra), Value: s.encode(v, list.depth+1)})
}

// set gives a key of an object a value.
func (s *settings) set(parent node, key string, v any) {
	value := s.encode(v, parent.depth+1)
	if old := parent.get(key); old.Value != nil {
		old.Value.Value = value
		return
	}
	o := parent.object()
	o.Members = append(o.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: s.makeRoom(parent, &o.AfterExtra), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
}

// ensure gives the object or array at a key, as blank is one, adding it if need be.
func (s *settings) ensure(parent node, key string, blank any) (node, error) {
	if n := parent.get(key); n.Value == nil || n.Value.Value.Kind() == 'n' {
		s.set(parent, key, blank)
	}
	n := parent.get(key)
	if n.Value.Value.Kind() != s.encode(blank, 0).Kind() {
		return n, s.unusable(fmt.Errorf("line %d: %q has the wrong type", textfile.Line(s.root.Pack(), n.StartOffset), key))
	}
	return n, nil
}

// remove takes out a parent's child by its place, and keeps the comments before it.
func (n node) remove(i int) {
	var gone hujson.Extra
	var next *hujson.Extra
	left := 0
	if o := n.object(); o != nil {
		gone = o.Members[i].Name.BeforeExtra
		o.Members, next = slices.Delete(o.Members, i, i+1), &o.AfterExtra
		if left = len(o.Members); i < left {
			next = &o.Members[i].Name.BeforeExtra
		}
	} else {
		a := n.array()
		gone = a.Elements[i].BeforeExtra
		a.Elements, next = slices.Delete(a.Elements, i, i+1), &a.AfterExtra
		if left = len(a.Elements); i < left {
			next = &a.Elements[i].BeforeExtra
		}
	}
	switch rest := string(*next); {
	case !blank(gone):
		if !strings.HasPrefix(rest, "\n") {
			rest = "\n" + rest
		}
		*next = hujson.Extra(strings.TrimRight(string(gone), " \t\n") + rest)
	case left == 0 && blank(*next):
		*next = nil
	}
}

func (n node) removeKey(key string) { n.remove(slices.Index(n.keys(), key)) }
