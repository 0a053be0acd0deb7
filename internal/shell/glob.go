package shell

import (
	"path"
	"strings"
)

const maxMatches = 256 // past this many, a glob stays a pattern

func wild(s string) bool {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		case '[':
			if strings.Contains(s[i:min(len(s), i+64)], "]") {
				return true
			}
		}
	}
	return false
}

// match is the shell's pattern match, in which a star also takes slashes.
func match(pattern, s string) bool {
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", "\x00")
	ok, _ := path.Match(pattern, strings.ReplaceAll(s, "/", "\x00"))
	return ok
}

// glob gives the files that a pattern matches, or else the pattern.
func (r *reader) glob(v value) []value {
	v.glob = true
	if r.world.List == nil || r.host != "" || r.throwaway || !v.known() || !known(r.dir) || contains(v.s, "** ://") || strings.HasPrefix(v.s, "-") {
		return []value{v}
	}
	// Everything in the root or a home is told apart from a list of their folders.
	if dir := path.Dir(r.abs(v.s)); path.Base(v.s) == "*" && (dir == "/" || dir == r.home) {
		return []value{v}
	}
	found := []string{""}
	segments := strings.Split(v.s, "/")
	for i, seg := range segments {
		last := i == len(segments)-1
		var next []string
		for _, prefix := range found {
			if !wild(seg) {
				if next = append(next, prefix+seg); !last {
					next[len(next)-1] += "/"
				}
				continue
			}
			names, _ := r.world.List(r.abs(prefix + "."))
			if !r.spend(1024 + 32*len(names)) {
				return nil
			}
			for _, name := range names {
				base, folder := strings.CutSuffix(name, "/")
				if base == "" || base[0] == '.' && seg[0] != '.' || !last && !folder || !match(seg, base) {
					continue
				}
				if last {
					name = base
				}
				next = append(next, prefix+name)
			}
		}
		if found = next; len(found) == 0 || len(found) > maxMatches {
			return []value{v}
		}
	}
	vs := make([]value, len(found))
	for i, f := range found {
		vs[i] = value{s: f, from: v.from}
	}
	return vs
}
