// Package sql says what SQL statements do, in any common dialect. It reads
// only as much as that takes: the leading words, the object and the condition.
package sql

import (
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/verb"
)

// Statement is what one statement does.
type Statement struct {
	Kind   effect.Kind
	Traits effect.Trait
	Verb   string
	Object string
	// Shell is a command, and File a script, that the client is told to run.
	Shell, File string
	// Output is a file that the client is told to write its results to.
	Output string
}

// Statements reads a script. Text in strings and comments is never a statement.
func Statements(src string) []Statement {
	var list []Statement
	var words, temporary []string
	begun := -1 // where in list the open transaction starts
	flush := func() {
		switch text := strings.ToLower(strings.Join(words[:min(len(words), 3)], " ")); {
		case text == "begin" || text == "start transaction" || text == "begin transaction":
			begun = len(list)
		case text == "commit" || text == "end":
			begun = -1
		case text == "rollback" && begun >= 0:
			// Only changes to rows are undone in every dialect; in some, any other statement commits them.
			if !slices.ContainsFunc(list[begun:], func(s Statement) bool { return !verb.In("read insert update delete", s.Verb) }) {
				list = list[:begun]
			}
			begun = -1
		}
		for _, s := range classify(words) {
			if s.Verb == "create" && len(words) > 1 && strings.HasPrefix(strings.ToLower(words[1]), "temp") && len(temporary) < 64 {
				temporary = append(temporary, s.Object)
			}
			if !slices.Contains(temporary, s.Object) {
				list = append(list, s)
			}
		}
		words = words[:0]
	}
	skipTo := func(i int, end string) int {
		if n := strings.Index(src[i:], end); n >= 0 {
			return i + n + len(end)
		}
		return len(src)
	}
	for i := 0; i < len(src); {
		switch c, rest := src[i], src[i:]; {
		case strings.HasPrefix(rest, "--") || c == '#' && len(words) == 0:
			i = skipTo(i, "\n")
		case strings.HasPrefix(rest, "/*!"): // MySQL runs what is inside
			i += 3 + len(rest[3:]) - len(strings.TrimLeft(rest[3:], "0123456789"))
		case strings.HasPrefix(rest, "/*"):
			i = skipTo(i+2, "*/")
		case len(words) == 0 && (c == '\\' || c == '.'):
			end := skipTo(i, "\n")
			name, arg, _ := strings.Cut(strings.TrimSpace(src[i+1:end]), " ")
			if verb.In("! shell system", name) {
				list = append(list, Statement{Shell: arg})
			} else if verb.In("i ir read", name) {
				list = append(list, Statement{File: arg})
			} else if verb.In("o output once", name) && arg != "" && arg != "stdout" {
				list = append(list, Statement{Output: unquoted(strings.Trim(arg, "' "))})
			}
			i = end
		case c == '\'':
			end := skipTo(i+1, "'")
			words, i = append(words, src[i:end]), end
		case strings.HasPrefix(rest, "$$") && len(words) > 0 && strings.EqualFold(words[0], "create"):
			i = skipTo(i+2, "$$") // the body of a function does not run now
		case c == ';' || strings.HasPrefix(rest, "$$"):
			flush()
			i++
		case wordByte(c):
			n := 1
			for n < len(rest) && wordByte(rest[n]) {
				n++
			}
			words, i = append(words, unquoted(rest[:n])), i+n
		default:
			if c == '(' || c == ')' || c == '=' || c == '>' {
				words = append(words, rest[:1])
			}
			i++
		}
	}
	flush()
	return list
}

func unquoted(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("\"`[]", r) {
			return -1
		}
		return r
	}, name)
}

func wordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c >= 0x80 || c < 3 || strings.IndexByte("_.\"`[]", c) >= 0
}

func classify(words []string) []Statement {
	lower := make([]string, len(words))
	for i, w := range words {
		lower[i] = strings.ToLower(w)
	}
	at := 0
	for at < len(lower) && verb.In("begin do (", lower[at]) {
		at++
	}
	if at == len(lower) {
		return nil
	}
	// A change may hide behind WITH, IF or EXPLAIN ANALYZE.
	if verb.In("with if", lower[at]) || lower[at] == "explain" && slices.Contains(lower, "analyze") {
		for i := at + 1; i < len(lower); i++ {
			if verb.In("delete update insert drop truncate", lower[i]) && lower[i-1] != "for" {
				at = i
				break
			}
		}
	}
	words, lower = words[at:], lower[at:]
	s := Statement{Verb: lower[0], Object: object(words, lower)}
	role := len(lower) > 1 && verb.In("user role login", lower[1])
	switch first := lower[0]; {
	case first == "grant" || first == "revoke" || role && verb.In("create alter drop", first):
		s.Kind, s.Traits = effect.Grant, effect.HighImpact
	case first == "drop" && len(lower) > 1 && verb.In("index view trigger function procedure type policy materialized", lower[1]):
		s.Kind = effect.Write // these hold no data of their own
	case first == "drop" || first == "truncate" || len(lower) > 3 && first == "create" && lower[2] == "replace" && verb.In("table schema database", lower[3]):
		s.Kind, s.Traits = effect.Delete, effect.Destroys
	case first == "delete" || first == "update":
		if s.Kind = effect.Delete; first == "update" {
			s.Kind = effect.Write
		}
		if everyRow(lower) {
			s.Traits = effect.Destroys
		} else if cond := lower[slices.Index(lower, "where")+1:]; len(cond) != 3 || cond[1] != "=" || !verb.Any("id email name username key uuid slug", verb.Words(cond[0])) {
			s.Traits = effect.Pattern // any number of rows may meet it
		}
	case first == "alter":
		s.Kind = effect.Write
		if i := slices.Index(lower, "drop"); i > 0 && i+1 < len(lower) && !verb.In("constraint default not index key foreign primary", lower[i+1]) {
			s.Kind, s.Traits, s.Verb = effect.Delete, effect.Destroys, "drop"
		}
	case verb.In("insert create replace merge upsert call rename load", first) || first == "copy" && slices.Contains(lower[:min(3, len(lower))], "from"):
		s.Kind, s.Traits = effect.Write, effect.Keeps
	case first == "source" && len(words) > 1:
		return []Statement{{File: strings.Join(words[1:], "/")}}
	case first == "kill" || first == "shutdown" || first == "select" && slices.ContainsFunc(lower, func(w string) bool { return verb.In("pg_terminate_backend pg_cancel_backend", w) }):
		s.Kind, s.Verb, s.Object = effect.Write, "kill", "connections"
	case first == "match" && slices.Contains(lower, "delete"): // Cypher
		s.Kind, s.Traits, s.Verb, s.Object = effect.Delete, effect.Destroys, "delete", ""
	case verb.In("select show describe desc explain with pragma table values copy", first):
		s.Kind, s.Verb, s.Object = effect.Read, "read", ""
		if i := slices.Index(lower, "from"); i >= 0 {
			s.Object = object(words[i:], lower[i:])
		}
	default:
		return nil
	}
	return []Statement{s}
}

func object(words, lower []string) string {
	for i := 1; i < len(words); i++ {
		if !verb.In("table database schema from into if not exists only temp temporary or replace index view unique user role keyspace (", lower[i]) {
			return words[i]
		}
	}
	return ""
}

// everyRow reports whether a statement has no condition, or one that always holds.
func everyRow(lower []string) bool {
	depth := 0
	for i, w := range lower {
		if depth += strings.Count(w[:min(1, len(w))], "(") - strings.Count(w[:min(1, len(w))], ")"); w != "where" || depth > 0 {
			continue
		}
		cond := lower[i+1:]
		for j, w := range lower[i+1:] {
			if w == "or" {
				cond = lower[i+2+j:]
			}
		}
		text := strings.Join(cond, " ")
		return verb.In("true 1", text) || len(cond) == 3 && cond[1] == "=" && cond[0] == cond[2] || text == "id > 0" || text == "id is not null"
	}
	return true
}
