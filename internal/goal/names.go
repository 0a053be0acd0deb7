package goal

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/effect"
	"remit/internal/place"
)

// maxNamed is how far back in the session's prompts a value is looked for.
const maxNamed = 1 << 20

// Names implements check.Goal.
func (g *Goal) Names(value string) bool {
	if g.said == nil {
		end := g.memory.Len(saidLog)
		said := narrow(string(g.memory.Read(saidLog, max(0, end-maxNamed), end)))
		g.said = &said
	}
	return g.holds(*g.said, value)
}

func (g *Goal) narrowed() string {
	if g.text == nil {
		text := narrow(g.own())
		g.text = &text
	}
	return *g.text
}

// holds reports whether narrowed text has the value in it, in any of its usual spellings.
func (g *Goal) holds(text, value string) bool {
	short := g.places.Short(value)
	value = narrow(strings.TrimSpace(value))
	if _, rest, ok := strings.Cut(value, "://"); ok {
		value = rest
	}
	if len(value) > 1 {
		value = strings.TrimSuffix(strings.TrimPrefix(strings.TrimLeft(value, "#@"), "www."), "/")
	}
	return whole(text, value) || strings.HasPrefix(value, "/") && whole(text, narrow(short))
}

// whole reports whether value stands in text as a token and not as part of a
// longer one: example.com is not in example.com.evil.net, nor in bob@example.com.
func whole(text, value string) bool {
	for at := 0; value != ""; at++ {
		i := strings.Index(text[at:], value)
		if i < 0 {
			break
		}
		at += i
		before, after := strings.TrimSuffix(strings.TrimSuffix(text[:at], "www."), "./"), text[at+len(value):]
		left, n := utf8.DecodeLastRuneInString(before)
		if strings.ContainsRune(".-_@+", left) {
			left, _ = utf8.DecodeLastRuneInString(before[:len(before)-n])
		}
		right, n := utf8.DecodeRuneInString(after)
		if strings.ContainsRune(".-_@", right) || right == '/' && value[0] == '/' {
			right, _ = utf8.DecodeRuneInString(after[n:])
		}
		if !wordRune(left) && !wordRune(right) {
			return true
		}
	}
	return false
}

func sameNoun(a, b string) bool {
	canon := func(s string) string {
		switch s {
		case "production", "live", "生产", "生產", "正式", "本番":
			return "prod"
		case "master":
			return "main"
		}
		return strings.TrimSuffix(s, "s")
	}
	return canon(a) == canon(b)
}

// sameThing reports whether two ways of writing name one file or sort of file.
func sameThing(a, b string) bool {
	bare := func(s string) string {
		s = path.Base(strings.TrimLeft(s, "@="))
		return cmp.Or(lexicon()[s].sort, s)
	}
	return bare(a) == bare(b)
}

func parts(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !wordRune(r) && !unspaced(r) })
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name[min(1, len(name)):])) }

// covers reports whether a thing that the user wrote is the file at p, or a
// folder above it.
func (g *Goal) covers(thing, p string) bool {
	p = strings.ToLower(p)
	rel, inside := place.Rel(p, strings.ToLower(g.places.Project))
	if !inside {
		rel = path.Base(p)
	}
	if thing == "@project" {
		return inside
	}
	switch thing[0] {
	case '@':
		if slices.ContainsFunc(sorts, func(s string) bool { return strings.HasPrefix(s+" ", thing[1:]+" ") }) {
			return inside && ofSort(thing[1:], rel)
		}
		thing = thing[1:] // a mention, as clients write them
	case '=':
		return slices.ContainsFunc(strings.Split(rel, "/"), func(part string) bool { return sameNoun(strings.Trim(stem(part), "_"), thing[1:]) })
	}
	thing = g.absolute(thing)
	if thing == "" {
		return false
	}
	if thing[0] == '/' {
		matched, _ := path.Match(thing, p)
		return matched || place.Within(p, thing)
	}
	if thing[0] == '.' && path.Ext(rel) == thing {
		return true
	}
	if !inside && strings.HasSuffix(p, "/"+thing) {
		return true
	}
	want, have := strings.Split(thing, "/"), strings.Split(rel, "/")
	for i := 0; i+len(want) <= len(have); i++ {
		if matched, _ := path.Match(thing, strings.Join(have[i:i+len(want)], "/")); matched {
			return true
		}
	}
	return false
}

// absolute spells out a path that starts at the home or above the project, and
// tidies any other.
func (g *Goal) absolute(thing string) string {
	thing = strings.ReplaceAll(thing, `\`, "/")
	for _, tail := range [...]string{"/**", "/*", "'s"} {
		thing = strings.TrimSuffix(thing, tail)
	}
	for _, home := range [...]string{"~", "$home"} {
		if rest, ok := place.Rel(thing, home); ok {
			return path.Join(strings.ToLower(g.places.Home), rest)
		}
	}
	if strings.HasPrefix(thing, "../") {
		return path.Join(strings.ToLower(g.places.Project), thing)
	}
	if thing == "" {
		return ""
	}
	return strings.TrimPrefix(path.Clean(thing), "**/")
}

// identifiers gives all that an effect says of where it acts.
func identifiers(e effect.Effect) []string {
	return append([]string{e.Target, e.Host}, e.Args...)
}

// addsPackage tells installing a named package from installing what a manifest lists.
func addsPackage(e effect.Effect) bool {
	return e.Class == effect.Package && e.Target != "" && e.Target != "dependencies" && e.Target[0] != '.'
}

// meets reports whether a thing that the user wrote is what an effect acts on.
func (g *Goal) meets(thing string, e effect.Effect) bool {
	if e.LocalFile() {
		return g.covers(thing, e.Target)
	}
	switch thing {
	case "@database":
		return e.Class == effect.Database
	case "@dependencies":
		return addsPackage(e)
	case "@migrations":
		return e.Verb == "migrate"
	case "@tests":
		return e.Kind == effect.Run && (e.Verb == "test" || strings.Contains(e.Via, "test") || hasWord("jest mocha rspec tox", e.Via))
	}
	names := identifiers(e)
	if e.Kind == effect.Run {
		names = []string{path.Base(e.Target), e.Via}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		if thing[0] == '=' {
			return whole(narrow(name), thing[1:]) || slices.ContainsFunc(parts(name), func(part string) bool { return sameNoun(part, thing[1:]) })
		}
		return name != "" && (g.holds(narrow(name), thing) || g.holds(thing, name))
	})
}

// Speaks reports whether the standing goal has one of these lower-case words in it.
func (g *Goal) Speaks(words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return whole(g.narrowed(), w) })
}
