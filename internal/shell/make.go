package shell

import (
	"strings"
)

// makefile is the part of a Makefile or justfile that says what a target runs.
type makefile struct {
	vars    map[string]string
	needs   map[string][]string
	recipes map[string][]string
	first   string
	budget  int // bytes that variables may still expand to
}

func parseMakefile(text string, just bool) *makefile {
	m := &makefile{vars: map[string]string{"MAKE": "make", "RM": "rm -f", "CURDIR": "."}, needs: map[string][]string{}, recipes: map[string][]string{}, budget: 4 * MaxSize}
	var current []string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") || just && strings.HasPrefix(line, " ") {
			for _, t := range current {
				m.recipes[t] = append(m.recipes[t], strings.TrimLeft(line, "\t @-+"))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		colon, equals := strings.IndexByte(line, ':'), strings.IndexByte(line, '=')
		switch {
		case equals > 0 && (colon < 0 && !just || colon >= 0 && colon >= equals-2 && (!just || colon == equals-1)):
			name := strings.TrimSpace(strings.TrimPrefix(strings.TrimRight(line[:equals], ":?+! "), "export "))
			val := strings.TrimSpace(line[equals+1:])
			if just {
				val = strings.Trim(val, `"'`)
			}
			if line[equals-1] == '+' && len(m.vars[name]) < 1<<16 {
				val = m.vars[name] + " " + val
			}
			m.vars[name] = val
		case colon > 0:
			current = strings.Fields(strings.TrimPrefix(m.expand(line[:colon], "", 0), "@"))
			if current = current[:min(len(current), 64)]; just {
				current = current[:min(len(current), 1)]
			}
			needs, inline, _ := strings.Cut(strings.TrimLeft(line[colon:], ":"), ";")
			for _, t := range current {
				if m.first == "" && t[0] != '.' {
					m.first = t
				}
				m.needs[t] = append(m.needs[t], needs)
				m.recipes[t] = append(m.recipes[t], inline)
			}
		}
	}
	return m
}

// expand fills in $(NAME) and {{name}}. What make's functions give is unknown.
func (m *makefile) expand(s, target string, depth int) string {
	if m.budget -= len(s) + 16; m.budget < 0 || depth > 8 {
		return computed
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if end := strings.Index(s[i:min(len(s), i+64)], "}}"); end > 1 && strings.HasPrefix(s[i:], "{{") {
			b.WriteString(or(lit(m.vars[strings.TrimSpace(s[i+2:i+end])]), lit(computed)).s)
			i += end + 1
			continue
		}
		if s[i] != '$' || i+1 == len(s) {
			b.WriteByte(s[i])
			continue
		}
		switch i++; s[i] {
		case '$':
			b.WriteByte('$')
		case '@':
			b.WriteString(target)
		case '(', '{':
			start := i + 1
			for open := 0; i < len(s); i++ {
				if open += strings.Count("({", s[i:i+1]) - strings.Count(")}", s[i:i+1]); open == 0 {
					break
				}
			}
			name := s[start:i]
			if val, ok := m.vars[name]; ok {
				b.WriteString(m.expand(val, target, depth+1))
			} else if command, ok := strings.CutPrefix(name, "shell "); ok {
				b.WriteString("$(" + m.expand(command, target, depth+1) + ")")
			} else if strings.ContainsAny(name, " :$@<") {
				b.WriteString(computed)
			} else {
				b.WriteString("${" + name + "}")
			}
		default:
			b.WriteString(computed)
		}
	}
	return b.String()
}

func (c *call) make() {
	o := c.parse("-C -f --directory --file --makefile --justfile -I -o")
	c.ran("run")
	if o.has("-n --dry-run --just-print -q --list -l") {
		return
	}
	c.subshell(func() value {
		c.chdir(o.get("-C --directory"))
		names := []string{"GNUmakefile", "makefile", "Makefile"}
		if c.name == "just" {
			names = []string{"justfile", "Justfile", ".justfile"}
		}
		if f := o.get("-f --file --makefile --justfile"); f.s != "" {
			names = []string{f.s}
		}
		var text string
		for i := 0; i < len(names) && text == ""; i++ {
			if text = c.content(lit(names[i])).s; names[i] == "-" {
				text = c.in.s
			}
		}
		if text = c.withIncludes(text); !c.fitsData(text) {
			return value{}
		}
		m := parseMakefile(text, c.name == "just")
		var targets []string
		for _, a := range o.args {
			if name, val, ok := strings.Cut(a.s, "="); ok {
				m.vars[name] = val
			} else if !digits(a.s) {
				targets = append(targets, a.s)
			}
		}
		if targets == nil {
			targets = []string{or(lit(m.vars[".DEFAULT_GOAL"]), lit(m.first)).s}
		}
		for _, t := range targets {
			if _, ok := m.recipes[t]; !ok {
				c.byTaskName(t)
			}
			c.target(m, t)
		}
		return value{}
	})
}

// withIncludes adds the files that a Makefile includes by a plain name.
func (c *call) withIncludes(text string) string {
	parts := []string{text}
	for line := range strings.Lines(text) {
		if names, ok := strings.CutPrefix(strings.TrimPrefix(line, "-"), "include "); ok {
			for name := range strings.FieldsSeq(names) {
				// Settings stay unknown: their values must not end up in effects.
				if more := c.content(lit(name)).s; !strings.Contains(name, "env") && c.spend(len(more)) {
					parts = append(parts, more)
				}
			}
		}
	}
	return strings.Join(parts, "\n")
}

func (c *call) target(m *makefile, name string) {
	recipe, ok := m.recipes[name]
	if !ok || !c.enter() {
		return
	}
	defer c.leave()
	delete(m.recipes, name) // make builds a target once
	c.within(c.dir+" target "+name, func() {
		for need := range strings.FieldsSeq(m.expand(strings.Join(m.needs[name], " "), name, 0)) {
			c.target(m, need)
		}
		c.stored++
		for _, line := range recipe {
			if c.name != "just" || strings.Contains(line, "{{") {
				line = m.expand(line, name, 0)
			}
			if strings.TrimSpace(line) != "" {
				c.loosely(lit(strings.TrimLeft(line, " @-+")))
			}
		}
		c.stored--
	})
}
