package shell

import (
	"slices"
	"strings"

	"remit/internal/verb"
)

// Holes stand in a text for the parts that are not known. They survive being
// parsed again, as by eval or sh -c.
const (
	unset    = "\x02" // a variable that nobody was seen to set, so it may be empty
	computed = "\x01" // something that is worked out when the command runs
	holes    = unset + computed
)

// Excerpt ends a script of which only parts are known, so that it need not parse.
const Excerpt = "\n#" + computed

// tempPrefix starts the names that are made up for what mktemp would create.
const tempPrefix = "/tmp/tmp.XXXXXX"

// value is a word, or the data in a pipe or a file, with where it came from.
type value struct {
	s      string
	from   []string // see effect.Effect.From
	source string   // the URL that it was downloaded from
	glob   bool     // s is a pattern that the disk did not resolve
	typed  bool     // it is the open input of the whole command
	// names is set when the value is file names that a search would find.
	names []selection
}

// selection is the files under a root that match.
type selection struct {
	root         string
	only, except []string
	empty        bool // only empty files and folders
}

func lit(s string) value { return value{s: s} }

func lits(words []string) []value {
	vs := make([]value, len(words))
	for i, w := range words {
		vs[i].s = w
	}
	return vs
}

func texts(vs []value) []string {
	if len(vs) == 0 {
		return nil
	}
	ss := make([]string, len(vs))
	for i := range vs {
		ss[i] = vs[i].s
	}
	return ss
}

func known(s string) bool {
	return strings.IndexByte(s, unset[0]) < 0 && strings.IndexByte(s, computed[0]) < 0
}

func (v value) known() bool { return known(v.s) }

// blank reports whether nothing at all is known of the text.
func (v value) blank() bool { return strings.Trim(v.s, holes+" \n") == "" }

// with gives other text of the same origin.
func (v value) with(s string) value { return value{s: s, from: v.from, source: v.source, glob: v.glob} }

// opaque gives unknown text of the same origin.
func (v value) opaque() value { return value{s: computed, from: v.from, source: v.source} }

// taint adds the origin of o.
func (v *value) taint(o value) {
	if len(v.from) == 0 {
		v.from = o.from
	} else {
		for _, f := range o.from {
			// Only the latest are searched for a repeat, to keep long lists linear.
			if !slices.Contains(v.from[max(0, len(v.from)-64):], f) && len(v.from) < maxEffects {
				v.from = append(slices.Clip(v.from), f)
			}
		}
	}
	if v.source == "" {
		v.source = o.source
	}
}

func join(vs []value, sep string) value {
	if len(vs) == 1 {
		return vs[0]
	}
	var out value
	var b strings.Builder
	for i, v := range vs {
		if i > 0 {
			b.WriteString(sep)
		}
		if b.Len() > 2*MaxSize {
			v.s = computed
		}
		b.WriteString(v.s)
		out.taint(v)
		if len(out.names) < maxEffects {
			out.names = append(out.names, v.names...)
		}
	}
	out.s = b.String()
	return out
}

func concat(a, b value) value {
	if a.s == "" && a.from == nil {
		return b
	}
	return join([]value{a, b}, "")
}

// fill replaces each run of holes.
func fill(s, with string) string {
	if known(s) {
		return s
	}
	var b strings.Builder
	for i := range len(s) {
		switch {
		case s[i] != unset[0] && s[i] != computed[0]:
			b.WriteByte(s[i])
		case i == 0 || s[i-1] != unset[0] && s[i-1] != computed[0]:
			b.WriteString(with)
		}
	}
	return b.String()
}

func shown(s string) string { return fill(s, "*") }

func in(list, word string) bool { return verb.In(list, word) }

func hasPrefix(s, prefixes string) bool {
	for p := range strings.SplitSeq(prefixes, " ") {
		if strings.HasPrefix(s, p) {
			return true
		}
	}
	return false
}

func hasSuffix(s, suffixes string) bool {
	for p := range strings.SplitSeq(suffixes, " ") {
		if strings.HasSuffix(s, p) {
			return true
		}
	}
	return false
}

func contains(s, parts string) bool {
	for p := range strings.SplitSeq(parts, " ") {
		if strings.Contains(s, p) {
			return true
		}
	}
	return false
}

func digits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
