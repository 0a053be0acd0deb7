package leak

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
)

// Marks that are not on files. A file's mark starts with a slash or a drive.
const (
	markVariable = "$"     // and a name: a variable that was set to something sensitive
	markHost     = "@"     // and a host: the agent itself wrote it next to a secret
	markIndex    = "index" // what has been added to git
)

// Follow marks the places in which a call puts sensitive data. It comes before
// Judge, since one command can both stage and send.
func (s *Session) Follow(c Call) {
	for _, e := range c.Effects {
		switch {
		case e.Kind != effect.Write:
		case e.Class == effect.History && e.Verb == "stage":
			s.remember(s.mark(nil, markIndex, s.added(s.swept(e, e.From))))
		case e.Class == effect.History && (e.Verb == "commit" || e.Verb == "tag"):
			s.remember(s.mark(nil, markIndex, s.added(s.swept(e, nil))))
			s.remember(s.mark(nil, markIndex, slices.DeleteFunc(s.copied(c, e), func(c cargo) bool { return c.grade < token })))
		case e.LocalFile() && (!strings.HasPrefix(e.Target, "/dev/") || strings.HasPrefix(e.Target, "/dev/shm/")):
			s.written(c, e)
		}
	}
	if c.Shell {
		s.assigned(c)
	}
}

// copied gives the sensitive data in a write to this machine. Text that the
// agent made up is left to be read when it is sent.
func (s *Session) copied(c Call, e effect.Effect) []cargo {
	held := s.piped(c, e)
	if s.load(); len(s.known.values) > 0 {
		held = gather(held, s.recognise(e.Text)...)
	}
	return held
}

func (s *Session) written(c Call, e effect.Effect) {
	s.remember(s.mark(nil, e.Target, s.copied(c, e)))
	if e.Text != "" && s.Places.Credential(e.Target) {
		for _, hosts := range settings(e.Text) {
			for host := range strings.FieldsSeq(hosts) {
				s.remember(s.mark(nil, markHost+host, []cargo{{}}))
			}
		}
	}
}

// swept gives the whole project for git's --all, and else the paths that were named.
func (s *Session) swept(e effect.Effect, named []string) []string {
	if slices.Contains(e.Args, "--all") {
		return []string{s.Places.Project}
	}
	return named
}

// added gives the secrets that adding these paths to git would commit.
func (s *Session) added(paths []string) (held []cargo) {
	for _, p := range paths {
		if s.Places.Credential(p) {
			held = gather(held, s.credentialFile(p))
			continue
		}
		for _, file := range s.reached(p) {
			if file == p || !s.Ignored(file) {
				// What the session only found in a file was there before it.
				held = gather(held, slices.DeleteFunc(slices.Clone(s.marks[file]), func(c cargo) bool { return c.found || c.grade < token })...)
			}
		}
	}
	return held
}

// assigned marks the variables that a command exports with something sensitive
// in them, since a host may keep one shell for the whole session. Within a call
// the effects follow variables themselves.
func (s *Session) assigned(c Call) {
	for rest, n := c.Text, 0; n < maxCargo; n++ {
		var ok bool
		if _, rest, ok = strings.Cut(rest, "export "); !ok {
			return
		}
		statement := rest[:min(len(rest), 4096)]
		for _, end := range [...]string{"\n", ";", "&&"} {
			statement, _, _ = strings.Cut(statement, end)
		}
		name, v, _ := strings.Cut(statement, "=")
		if name != variableName(name) {
			continue
		}
		var held []cargo
		if s.load(); len(s.known.values) > 0 {
			held = s.recognise(v)
		}
		for _, after := range strings.Split(v, "$")[1:] {
			held = gather(held, s.variable(variableName(strings.TrimPrefix(after, "{")))...)
		}
		for _, e := range c.Effects {
			switch {
			case e.Is(effect.Secret) && strings.Contains(v, e.Via):
				held = gather(held, output(e.Via))
			case e.Kind == effect.Read && e.LocalFile() && strings.Contains(v, path.Base(e.Target)):
				held = gather(held, s.inFile(c, e.Target)...)
			}
		}
		s.remember(s.mark(nil, markVariable+name, held))
	}
}

// variableName gives the name at the start of s.
func variableName(s string) string {
	i := 0
	for i < len(s) && (alnum(s[i]) || s[i] == '_') {
		i++
	}
	return s[:i]
}

func (s *Session) mark(w writer, name string, held []cargo) writer {
	if len(held) == 0 {
		return w
	}
	name = s.Redact(name)
	for _, c := range held {
		if c.carriage = (carriage{}); !slices.Contains(s.marks[name], c) {
			w = w.number(entryMark).text(name).cargo(c)
		}
	}
	return w
}

// reached gives the marked paths that are this one, above it or under it.
func (s *Session) reached(file string) (marked []string) {
	if s.load(); len(s.marks) == 0 {
		return nil
	}
	file = s.Redact(file)
	for mark := range s.marks {
		if reaches(file, mark) || reaches(mark, file) {
			marked = append(marked, mark)
		}
	}
	slices.Sort(marked)
	return marked
}

// marked gives what was put in a file or folder, in the parts that are wanted.
func (s *Session) marked(file string, wanted func(string) bool) (held []cargo) {
	for _, mark := range s.reached(file) {
		for _, c := range s.marks[mark] {
			if c.staged, c.found = s.Places.Short(mark), false; wanted(mark) {
				held = gather(held, c)
			}
		}
	}
	return held
}
