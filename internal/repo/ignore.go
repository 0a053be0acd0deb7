package repo

import (
	"path"
	"slices"
	"strings"

	"remit/internal/place"
)

// A pattern is one line of an ignore file.
type pattern struct {
	parts   []string
	negated bool
	dirOnly bool
}

// maxPatterns bounds the work that one ignore file can cause for each path.
const maxPatterns = 2000

func parseIgnore(text string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // everything inside, but not the folder itself
		}
		p.parts = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		if patterns = append(patterns, p); len(patterns) == maxPatterns {
			break
		}
	}
	return patterns
}

// matchParts backs up to the latest "**" only, which keeps it from taking
// exponential time on a pattern made for that.
func matchParts(pattern, parts []string) bool {
	p, i, star, resume := 0, 0, -1, 0
	for i < len(parts) {
		switch {
		case p < len(pattern) && pattern[p] == "**":
			star, resume, p = p, i, p+1
		case p < len(pattern) && match(pattern[p], parts[i]):
			p, i = p+1, i+1
		case star >= 0:
			resume++
			p, i = star+1, resume
		default:
			return false
		}
	}
	return p == len(pattern)
}

func match(glob, name string) bool {
	ok, _ := path.Match(glob, name)
	return ok
}

func (w *work) patterns(dir string) []pattern {
	patterns, ok := w.ignores[dir]
	if !ok {
		text := w.readSmall(path.Join(w.root, dir, ".gitignore"))
		if dir == "" {
			text = w.readSmall(w.common+"/info/exclude") + "\n" + strings.TrimPrefix(text, "\ufeff")
		}
		if patterns = parseIgnore(text); w.ignores == nil {
			w.ignores = map[string][]pattern{}
		}
		w.ignores[dir] = patterns
	}
	return patterns
}

// ignored reports whether git would ignore the path or a folder above it.
func (w *work) ignored(rel string, isDir bool) bool {
	if rel == "" {
		return false
	}
	parts := strings.Split(rel, "/")
	for n := 1; n <= len(parts); n++ {
		if w.excluded(parts[:n], isDir || n < len(parts)) {
			return true
		}
	}
	return false
}

// excluded lets the last matching line of the nearest ignore file decide.
func (w *work) excluded(parts []string, isDir bool) bool {
	for depth := len(parts) - 1; depth >= 0; depth-- {
		for _, p := range slices.Backward(w.patterns(strings.Join(parts[:depth], "/"))) {
			if (isDir || !p.dirOnly) && matchParts(p.parts, parts[depth:]) {
				return !p.negated
			}
		}
	}
	return false
}

// Ignored reports whether git's ignore files leave out the file at p, which
// need not exist.
func (d *Disk) Ignored(p string) bool {
	w := d.workOf(p, false)
	rel, ok := place.Rel(p, w.root)
	return ok && rel != "" && w.ignored(rel, false)
}

// Tracked reports whether the file at p is in git's index.
func (d *Disk) Tracked(p string) bool {
	w := d.workOf(p, false)
	rel, inside := place.Rel(p, w.root)
	_, found := w.index.find(rel)
	return inside && found
}
