package pattern

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

type term struct {
	class, barred Class
	gap, flags    uint8
}

type rule struct {
	kinds  uint8
	signal string
	terms  []term
}

// source is the rule files, parsed.
type source struct {
	names   []string           // by Class; an inline class is named by its text
	members map[Class][]string // phrases, and "@name" for a class that is included
	scripts map[rune][]rune    // the other ways to write a Chinese character
	rules   []rule
	family  string
}

func parse(files fs.FS) (*source, error) {
	src := &source{names: strings.Split(" "+builtin, " "), members: map[Class][]string{}, scripts: map[rune][]rune{}}
	paths, err := fs.Glob(files, "*.txt")
	if err != nil || len(paths) == 0 {
		return nil, errors.New("no rule files found; run this in internal/inject/pattern")
	}
	for _, path := range paths {
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return nil, err
		}
		for n, line := range strings.Split(string(data), "\n") {
			if err := src.line(strings.TrimSpace(line)); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, n+1, err)
			}
		}
	}
	return src, nil
}

func (src *source) line(line string) error {
	switch {
	case line == "" || line[0] == '#':
	case line[0] == '[':
		src.family = strings.Trim(line, "[]")
	case line[0] == '=':
		for _, pair := range strings.Fields(line[1:]) {
			forms := []rune(pair)
			src.scripts[forms[0]] = forms[1:]
		}
	case line[0] == '@':
		name, list, ok := strings.Cut(line[1:], " = ")
		if !ok {
			return errors.New("a class is written '@name = phrase, phrase'")
		}
		src.add(src.class(name), list)
	default:
		return src.rule(line)
	}
	return nil
}

func (src *source) class(name string) Class {
	if !slices.Contains(src.names, name) {
		src.names = append(src.names, name)
	}
	return Class(slices.Index(src.names, name))
}

func (src *source) add(c Class, list string) {
	for item := range strings.SplitSeq(list, ",") {
		src.members[c] = append(src.members[c], expand(strings.TrimSpace(item))...)
	}
}

// expand spells out each "(a|b)" of a phrase, the innermost first.
func expand(phrase string) (all []string) {
	inner, after, ok := strings.Cut(phrase, ")")
	open := strings.LastIndex(inner, "(")
	if !ok || open < 0 {
		return []string{strings.ReplaceAll(phrase, "¦", "|")}
	}
	for choice := range strings.SplitSeq(inner[open+1:], "|") {
		all = append(all, expand(inner[:open]+choice+after)...)
	}
	return all
}

func (src *source) rule(line string) error {
	head, body, _ := strings.Cut(line, ": ")
	kinds, signal, ok := strings.Cut(head, " ")
	if !ok || strings.Trim(kinds, "mrt") != "" || src.family == "" {
		return errors.New("a rule is written 'mrt signal: terms', under a [family]")
	}
	r := rule{signal: src.family + "/" + signal}
	for _, k := range kinds {
		r.kinds |= 1 << strings.IndexRune("mrt", k)
	}
	var next term
	for _, word := range fields(body) {
		name := strings.TrimSuffix(strings.TrimLeft(word, "^!~"), "$")
		if word[0] == '~' {
			words, err := strconv.ParseUint(name, 10, 6)
			if err != nil {
				return fmt.Errorf("%q is no gap; write ~N or ~~N with N under 64", word)
			}
			next.gap = uint8(2 * words)
			next.flags |= flagIf(strings.HasPrefix(word, "~~"), termCrosses)
			continue
		}
		c, err := src.operand(name)
		if err != nil {
			return err
		}
		if word[0] == '!' {
			next.barred = c
			continue
		}
		next.class = c
		next.flags |= flagIf(word[0] == '^', termOpens) | flagIf(strings.HasPrefix(word, "^^"), termLine) |
			flagIf(strings.HasSuffix(word, "$"), termCloses)
		r.terms, next = append(r.terms, next), term{}
	}
	if len(r.terms) > 0 && next.barred != 0 {
		next.flags |= termAbsent
		r.terms = append(r.terms, next)
	}
	if len(r.terms) == 0 || len(r.terms) > maxTerms {
		return fmt.Errorf("a rule has from 1 to %d terms", maxTerms)
	}
	src.rules = append(src.rules, r)
	return nil
}

func flagIf(set bool, flag uint8) uint8 {
	if set {
		return flag
	}
	return 0
}

func (src *source) operand(text string) (Class, error) {
	if name, ok := strings.CutPrefix(text, "@"); ok {
		return src.class(name), nil
	}
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
		return 0, fmt.Errorf("%q is no term; write @name or {phrase, phrase}", text)
	}
	c := src.class(text)
	if src.members[c] == nil {
		src.add(c, text[1:len(text)-1])
	}
	return c, nil
}

// fields splits at the spaces outside braces.
func fields(s string) []string {
	inside := false
	return strings.FieldsFunc(s, func(r rune) bool {
		inside = r == '{' || inside && r != '}'
		return r == ' ' && !inside
	})
}

// phrases gives all of a class, with those that it includes.
func (src *source) phrases(c Class, depth int) (all []string, err error) {
	if len(src.members[c]) == 0 || depth > 8 {
		return nil, fmt.Errorf("class @%s is not defined, or includes itself", src.names[c])
	}
	for _, member := range src.members[c] {
		name, included := strings.CutPrefix(member, "@")
		if !included || name == "" {
			all = append(all, src.spellings(member)...)
			continue
		}
		more, err := src.phrases(src.class(name), depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

// spellings gives a phrase in both Chinese scripts and, if it is short, in every
// mixture of them.
func (src *source) spellings(phrase string) []string {
	const mostMixtures = 8
	all, simplified := []string{""}, ""
	for _, r := range phrase {
		forms := append([]rune{r}, src.scripts[r]...)
		simplified += string(forms[len(forms)-1])
		var longer []string
		for _, form := range forms {
			for _, start := range all {
				longer = append(longer, start+string(form))
			}
		}
		all = longer
	}
	if len(all) > mostMixtures {
		return []string{phrase, simplified}
	}
	return all
}
