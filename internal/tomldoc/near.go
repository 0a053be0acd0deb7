package tomldoc

import (
	"slices"
	"strings"

	"remit/internal/spell"
)

// Meant gives the known key that key is most likely a slip for, or "". A slip
// differs in case or separators, by a letter or two, or by being cut short.
func Meant(key string, known ...string) string {
	if slices.Contains(known, key) {
		return ""
	}
	got, names := bare(key), make([]string, len(known))
	for i, name := range known {
		if names[i] = bare(name); len(got) >= 12 && strings.HasPrefix(names[i], got) {
			return name
		}
	}
	if i := slices.Index(names, spell.Nearest(got, names)); i >= 0 {
		return known[i]
	}
	return ""
}

func bare(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' || r == '.' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// NoSlips makes it a fault for a table to hold a near miss of a known key,
// which would otherwise switch a safeguard off in silence.
func (d *Doc) NoSlips(table *Value, known ...string) {
	for _, member := range table.Members() {
		if meant := Meant(member.Key, known...); meant != "" {
			d.Fail(member, "%q is not a known name; did you mean %s?", member.Key, meant)
		}
	}
}
