package strictjson

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Append writes a value of the types that Parse gives, or a []string, an int or
// a float64, with keys in order. Any other value is written as its text.
func Append(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case string:
		return AppendString(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	case Number:
		return append(b, v...)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case float64:
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	case []string:
		return appendList(b, v)
	case []any:
		return appendList(b, v)
	case map[string]any:
		return appendObject(b, v)
	case map[string]int:
		return appendObject(b, v)
	case map[string]string:
		return appendObject(b, v)
	}
	return AppendString(b, fmt.Sprint(v))
}

func appendList[T any](b []byte, list []T) []byte {
	b = append(b, '[')
	for i, item := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = Append(b, item)
	}
	return append(b, ']')
}

func appendObject[T any](b []byte, object map[string]T) []byte {
	b = append(b, '{')
	for i, key := range slices.Sorted(maps.Keys(object)) {
		if i > 0 {
			b = append(b, ',')
		}
		b = Append(append(AppendString(b, key), ':'), object[key])
	}
	return append(b, '}')
}

// AppendString writes s as a JSON string on one line.
func AppendString(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	b = append(b, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r < ' ' || r == '\u2028' || r == '\u2029':
			b = append(b, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}

// Get gives the value at a path of keys, or T's zero value if there is none of
// that type.
func Get[T any](v any, keys ...string) T {
	for _, key := range keys {
		object, _ := v.(map[string]any)
		v = object[key]
	}
	t, _ := v.(T)
	return t
}

// Int gives the whole number at a path of keys, or 0.
func Int(v any, keys ...string) int {
	n, _ := strconv.Atoi(string(Get[Number](v, keys...)))
	return n
}

// Strings calls visit on each string in a decoded value, in the order of keys.
func Strings(v any, visit func(string)) {
	switch v := v.(type) {
	case string:
		visit(v)
	case []string:
		for _, item := range v {
			visit(item)
		}
	case []any:
		for _, item := range v {
			Strings(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			Strings(v[key], visit)
		}
	}
}
