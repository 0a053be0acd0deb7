package ticket

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
)

// wildcard matches a glob in which * crosses slashes, as ddbt's files expect. A
// glob that does not parse is taken as plain text.
func wildcard(glob, s string) bool {
	if !strings.ContainsAny(glob, "*?[{") {
		return glob == s
	} else if lacksLiteral(glob, s) {
		return false
	}
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	ok, _ := doublestar.Match(flat(strings.ReplaceAll(glob, "/**/", "{/,/*/}")), flat(s))
	return ok || glob == s
}

func matchesTool(glob string, names []string) bool {
	glob = strings.ToLower(glob)
	return slices.ContainsFunc(names, func(name string) bool { return wildcard(glob, strings.ToLower(name)) })
}

// fileRule is a glob in lower case: some file systems take any.
type fileRule struct {
	glob    string // absolute, or to be tried at any depth
	project string
}

func (t ticket) fileRule(written string) fileRule {
	glob := strings.ReplaceAll(written, `\`, "/")
	for _, start := range [...][2]string{{"~", t.World.Home}, {"$HOME", t.World.Home}, {"${HOME}", t.World.Home}, {".", t.World.Dir}, {"..", path.Dir(t.World.Dir)}} {
		if rest, ok := strings.CutPrefix(glob+"/", start[0]+"/"); ok {
			glob = start[1] + "/" + rest
			break
		}
	}
	glob = strings.TrimPrefix(path.Clean(glob), "**/")
	return fileRule{strings.ToLower(glob), strings.ToLower(t.World.Dir)}
}

func (r fileRule) anchored() bool { return path.IsAbs(r.glob) || strings.Index(r.glob, ":/") == 1 }

// covers reports whether the rule names the path or a folder that holds it. The
// folders above the project do not count, so that a rule for "build" leaves a
// project in /build alone.
func (r fileRule) covers(p string) bool {
	p, glob := strings.ToLower(p), r.glob
	if !r.anchored() {
		if rel, inside := place.Rel(p, r.project); inside {
			p = "/" + rel
		}
	}
	if lacksLiteral(glob, p) {
		return false
	} else if !r.anchored() {
		glob = "*/" + glob
	}
	return wildcard(glob, p) || wildcard(glob+"/*", p)
}

// Covers reads a file rule as the ticket does, for a sandbox to enforce. It gives
// the rule's test of a path, and the rule as an absolute glob if it names a place
// and not just a name. That path and that glob are in lower case.
func Covers(rule, home, project string) (test func(path string) bool, anchored string) {
	r := ticket{Step: Step{World: effect.World{Home: home, Dir: project}}}.fileRule(rule)
	if r.anchored() {
		anchored = r.glob
	}
	// Every match holds the glob's plain stretches, which are quick to seek.
	var plain []string
	if !strings.ContainsAny(r.glob, "[{") {
		plain = strings.FieldsFunc(r.glob, func(c rune) bool { return c == '*' || c == '?' || c == '/' })
		slices.Reverse(plain)
	}
	return func(p string) bool {
		return !slices.ContainsFunc(plain, func(part string) bool { return !strings.Contains(p, part) }) && r.covers(p)
	}, anchored
}

// mayCover is covers for a glob that the disk did not resolve: it tries the
// plainest name that the rule stands for. A bare * says too little to refuse.
func (r fileRule) mayCover(glob string) bool {
	dir, base := path.Split(strings.ToLower(glob))
	name := strings.NewReplacer("*", "", "?", "x").Replace(path.Base(r.glob))
	return strings.Trim(base, "*?") != "" && wildcard(base, name) && r.covers(dir+name)
}

func (t ticket) file(e effect.Effect) (check.Finding, bool) {
	deny := t.Files.Deny
	if e.Kind == effect.Read {
		deny = slices.Concat(deny, t.NoRead)
	} else {
		deny = slices.Concat(deny, t.NoWrite)
	}
	if len(deny)+len(t.Files.Allow) == 0 || !e.LocalFile() || e.Is(effect.NamesOnly) {
		return check.Finding{}, false
	}
	resolved := e.Target
	if t.Resolve != nil {
		resolved = t.Resolve(e.Target)
	}
	var f check.Finding
	if name, rule := t.denied(deny, e, resolved); rule != "" {
		f = t.breach("out-of-scope", "policy.files.deny", "it would %s %s, which the ticket denies%s", e.Kind, name, t.quote(rule))
		if e.Kind == effect.Read && !t.Untrusted && (t.sensitiveRead == "ask" || t.sensitiveRead == "redact") {
			f.Rule, f.Code = check.Confirm, "sensitive-read"
			return f, true
		}
	} else if !t.granted(e, resolved) {
		f = t.breach("out-of-scope", "policy.files.allow", "it would %s %s, which is not in this agent's grant", e.Kind, resolved)
	} else {
		return f, false
	}
	f.Hot = true
	return f, true
}

func (t ticket) granted(e effect.Effect, resolved string) bool {
	if len(t.Files.Allow) == 0 || e.Is(effect.Temporary) || resolved == "/dev/null" {
		return true
	}
	// Where the project itself lies behind a link, its files still are its own.
	if t.Resolve != nil {
		if rel, inside := place.Rel(resolved, t.Resolve(t.World.Dir)); inside {
			resolved = path.Join(t.World.Dir, rel)
		}
	}
	return slices.ContainsFunc(t.Files.Allow, func(written string) bool {
		r := t.fileRule(written)
		if !r.anchored() && !place.Within(resolved, t.World.Dir) {
			return false
		}
		// "src/**" grants the folder itself too.
		whole := fileRule{strings.TrimSuffix(strings.TrimRight(r.glob, "*"), "/"), r.project}
		return r.covers(resolved) || strings.HasSuffix(r.glob, "*") && strings.HasSuffix(strings.TrimRight(r.glob, "*"), "/") && whole.covers(resolved)
	})
}

// denied gives the file that a rule denies, and the rule.
func (t ticket) denied(deny []string, e effect.Effect, resolved string) (name, rule string) {
	rules := make([]fileRule, len(deny))
	for i, written := range deny {
		r := t.fileRule(written)
		switch rules[i] = r; {
		case r.covers(e.Target), e.Is(effect.Pattern) && r.mayCover(e.Target):
			return e.Target, written
		case resolved != e.Target && r.covers(resolved):
			return resolved, written
		case e.Is(effect.Recursive) && r.covers(resolved+"/\x01"):
			return resolved, written
		case e.Is(effect.Recursive) && r.anchored() && e.Verb != "search" && place.Within(r.glob, strings.ToLower(resolved)):
			return "all of " + resolved, written
		}
	}
	// Only a name inside the project marks build output: the project itself may
	// lie under /tmp or /build.
	rel, inside := place.Rel(resolved, t.World.Dir)
	built := inside && rel != "" && place.Built(rel)
	if e.Is(effect.Recursive) && e.Class == effect.File && t.World.List != nil && !built {
		if name, i := t.search(rules, e, resolved); i >= 0 {
			return name, deny[i]
		}
	}
	return "", ""
}

// maxSearched bounds the names that one recursive effect is compared with.
const maxSearched = 5000

// search looks under a folder, nearest files first, for one that is denied.
func (t ticket) search(rules []fileRule, e effect.Effect, root string) (string, int) {
	named := func(globs []string, name string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return wildcard(glob, name) })
	}
	for queue, seen := []string{root}, 0; len(queue) > 0 && seen < maxSearched; queue = queue[1:] {
		names, _ := t.World.List(queue[0])
		slices.Sort(names)
		seen += len(names)
		for _, name := range names {
			name, folder := strings.CutSuffix(name, "/")
			p := path.Join(queue[0], name)
			switch {
			case named(e.Except, name):
			case folder:
				if name != ".git" && !place.Built(name) {
					queue = append(queue, p)
				}
			case len(e.Only) == 0 || named(e.Only, name):
				if i := slices.IndexFunc(rules, func(r fileRule) bool { return r.covers(p) }); i >= 0 && t.shows(e, p) {
					return p, i
				}
			}
		}
	}
	return "", -1
}

// shows reports whether an effect would give away any of a file. A search that
// finds nothing there does not, and refusing it would refuse every grep -r.
func (t ticket) shows(e effect.Effect, file string) bool {
	if e.Verb != "search" || e.Text == "" || t.World.ReadFile == nil {
		return true
	}
	content, ok := t.World.ReadFile(file)
	if !ok || bytes.Contains(bytes.ToLower(content), []byte(strings.ToLower(e.Text))) {
		return true
	}
	pattern, err := regexp.Compile("(?im)" + strings.NewReplacer(`\|`, "|", "\n", "|").Replace(e.Text))
	return err == nil && pattern.Match(content)
}

// lacksLiteral reports that s cannot match, since it lacks a plain stretch of
// the glob. Of a long list of rules, nearly all are settled so.
func lacksLiteral(glob, s string) bool {
	start := 0
	for i := range len(glob) {
		switch glob[i] {
		case '[', '{', '\\':
			return false
		case '*', '?', '/':
			if !strings.Contains(s, glob[start:i]) {
				return true
			}
			start = i + 1
		}
	}
	return !strings.Contains(s, glob[start:])
}
