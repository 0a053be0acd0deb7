package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"remit/internal/spell"
	"remit/internal/strictjson"
)

// source is a parsed file, and the faults found in it so far.
type source struct {
	path  string
	lines map[string]int
	errs  *[]error
}

// object reads one JSON object strictly. A key that is null or absent leaves
// its place as it was, and done refuses every key that nobody asked for.
type object struct {
	source
	name   string // dotted path
	values map[string]any
	asked  []string
}

// parse gives nil, and keeps the fault, if the text is not an object.
func parse(path string, text []byte, errs *[]error) *object {
	value, lines, err := strictjson.ParseCommented(text)
	if fault, ok := errors.AsType[*strictjson.Error](err); ok {
		*errs = append(*errs, fmt.Errorf("%s:%d: %s", path, fault.Line, fault.Cause))
		return nil
	}
	values, ok := value.(map[string]any)
	if !ok {
		*errs = append(*errs, fmt.Errorf("%s:1: the file must hold a JSON object; write {} for no settings", path))
		return nil
	}
	return &object{source: source{path, lines, errs}, values: values}
}

func (o *object) dotted(key string) string { return strings.TrimPrefix(o.name+"."+key, ".") }

const maxFaults = 5

func (o *object) fail(key, format string, args ...any) {
	if name := o.dotted(key); len(*o.errs) < maxFaults {
		line := max(o.lines[name], o.lines[strings.TrimSuffix(name, ".")], 1)
		*o.errs = append(*o.errs, fmt.Errorf("%s:%d: %.60q %s", o.path, line, name, fmt.Sprintf(format, args...)))
	}
}

func (o *object) get(key string) any {
	o.asked = append(o.asked, key)
	return o.values[key]
}

func typed[T any](o *object, key, want string) (T, bool) {
	v := o.get(key)
	t, ok := v.(T)
	if !ok && v != nil {
		o.fail(key, "must be %s", want)
	}
	return t, ok
}

func (o *object) text(key string, place *string, choices ...string) {
	s, ok := typed[string](o, key, "text in double quotes")
	switch {
	case !ok:
	case choices == nil:
		*place = s
	case slices.Contains(choices, strings.ToLower(s)):
		*place = strings.ToLower(s)
	default:
		o.fail(key, "must be one of %s", strings.Join(choices, ", "))
	}
}

func (o *object) flag(key string) *bool {
	if b, ok := typed[bool](o, key, "true or false"); ok {
		return &b
	}
	return nil
}

// count takes a fraction too, since ddbt writes Unix time with one.
func (o *object) count(key string, place *int) {
	const want = "a number, 0 or more"
	if text, ok := typed[strictjson.Number](o, key, want); ok {
		n, err := strconv.ParseFloat(string(text), 64)
		if err != nil || n < 0 || n > 1<<40 || n > 0 && n < 1 {
			o.fail(key, "must be %s", want)
			return
		}
		*place = int(n)
	}
}

// list gives nil for a key that is not set, and an empty list for [].
func (o *object) list(key string) []string {
	const want = `a list of texts, as in ["a", "b"], none of them blank`
	items, ok := typed[[]any](o, key, want)
	if !ok {
		return nil
	}
	list := make([]string, 0, len(items))
	for _, item := range items {
		s, _ := item.(string)
		if s = strings.TrimSpace(s); s == "" {
			o.fail(key, "must be %s", want)
			continue
		}
		list = append(list, s)
	}
	return list
}

func (o *object) child(key string, value any, read func(*object)) {
	values, ok := value.(map[string]any)
	if !ok {
		o.fail(key, "must be an object, in { }")
		return
	}
	child := &object{source: o.source, name: o.dotted(key), values: values}
	read(child)
	child.done()
}

func (o *object) object(key string, read func(*object)) {
	if v := o.get(key); v != nil {
		o.child(key, v, read)
	}
}

// keys leaves out notes: keys that start with _, $ or //.
func (o *object) keys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.values)), func(key string) bool {
		return strings.IndexAny(key, "_$/") == 0
	})
}

func (o *object) done() {
	for _, key := range o.keys() {
		if slices.Contains(o.asked, key) {
			continue
		}
		if near := spell.Nearest(key, o.asked); near != "" {
			o.fail(key, "is not a setting; did you mean %q?", near)
		} else {
			o.fail(key, "is not a setting; the keys here are %s", strings.Join(o.asked, ", "))
		}
	}
}
