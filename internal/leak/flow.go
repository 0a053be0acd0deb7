package leak

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/secret"
	"remit/internal/textfile"
	"remit/internal/verb"
)

// Limits on the work of one call.
const (
	maxCargo  = 32      // sorts of data that are told apart in one place
	maxWalk   = 4000    // names looked at under the folders that are sent
	fileCost  = 20      // in names, of opening a file
	nameBytes = 1 << 10 // of a file's content that cost as much as a name
)

// bulk is how many people's contact details make a list.
const bulk = 10

// gather adds cargo that is not there yet. Past the limit it keeps the gravest,
// as belonging nowhere.
func gather(held []cargo, more ...cargo) []cargo {
	for _, c := range more {
		switch {
		case slices.Contains(held, c):
		case len(held) < maxCargo:
			held = append(held, c)
		case c.grade >= held[0].grade:
			held[0] = cargo{grade: c.grade, what: "many secrets"}
		}
	}
	return held
}

// reaches reports whether p is, or lies under, something that pattern names.
func reaches(pattern, p string) bool {
	if place.Within(p, pattern) {
		return true
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return false
	}
	for ; len(p) > 1; p = path.Dir(p) {
		if ok, _ := path.Match(pattern, p); ok {
			return true
		}
	}
	return false
}

// carries gives the sensitive data in an effect.
func (s *Session) carries(c Call, e effect.Effect) []cargo {
	text := e.Text
	if !e.LocalFile() {
		text = e.Target + "\n" + text + "\n" + strings.Join(e.Args, "\n")
	}
	held := gather(s.inText(text), s.piped(c, e)...)
	if e.Class == effect.History && e.Kind == effect.Send {
		for _, c := range s.marks[markIndex] {
			c.staged = "a commit"
			held = gather(held, c)
		}
	}
	return held
}

// piped gives the sensitive data that reaches an effect without standing in the call.
func (s *Session) piped(c Call, e effect.Effect) (held []cargo) {
	for _, from := range e.From {
		held = gather(held, s.source(c, from)...)
	}
	if e.Text != "" || len(e.From) > 0 || e.Kind != effect.Send && e.Kind != effect.Write || e.Class == effect.History {
		return held
	}
	// Data of no known origin may be what another part of the call produced.
	for _, o := range c.Effects[:min(len(c.Effects), maxCargo)] {
		switch {
		case o.Kind == effect.Fetch && metadata(o.Host):
			held = gather(held, cloudCredentials())
		case o.Kind == effect.Read && o.Class == effect.Database && mentions(o.Via, "dump export"):
			held = gather(held, cargo{grade: personal, what: "a dump of a database", count: bulk})
		}
	}
	return held
}

func cloudCredentials() cargo { return cargo{grade: token, what: "this machine's cloud credentials"} }

// sourced gives what a variable holds if the call loads it from a file of credentials.
func (s *Session) sourced(c Call, name string) (held []cargo) {
	for _, e := range c.Effects[:min(len(c.Effects), maxCargo)] {
		if e.Kind == effect.Read && e.LocalFile() && s.Places.Credential(e.Target) {
			for _, v := range values(s.read(e.Target), source{vouched: true}) {
				if v.name == name {
					held = gather(held, v.cargo)
				}
			}
		}
	}
	return held
}

// read gives a text file, or "" if it cannot be had or the call has read enough.
func (s *Session) read(file string) string {
	if text, ok := s.texts[file]; ok {
		return text
	}
	if s.walked += fileCost; s.walked > maxWalk || s.World.ReadFile == nil {
		return ""
	}
	data, _ := s.World.ReadFile(file)
	s.walked += len(data) / nameBytes
	text, _ := io.ReadAll(textfile.NewReader(bytes.NewReader(data)))
	if bytes.IndexByte(text[:min(len(text), 512)], 0) >= 0 {
		text = nil
	}
	if s.texts == nil {
		s.texts = map[string]string{}
	}
	s.texts[file] = string(text)
	return s.texts[file]
}

// source gives the sensitive data in one entry of an effect's From.
func (s *Session) source(c Call, from string) (held []cargo) {
	switch {
	case from == "":
	case from[0] == '$':
		if held = s.sourced(c, from[1:]); held == nil {
			held = s.variable(from[1:])
		}
	case from[0] == '!':
		held = []cargo{output(from[1:])}
	default:
		held = s.inFile(c, from)
		from = "/" + path.Base(from)
	}
	for i := range held {
		held[i].spelling = from[1:]
	}
	return held
}

func (s *Session) variable(name string) []cargo {
	if name == "*" {
		return []cargo{{grade: credential, what: "the whole environment", name: "environment"}}
	}
	if s.load(); len(s.marks[markVariable+name]) > 0 {
		return slices.Clone(s.marks[markVariable+name])
	}
	seen := s.index(false).values
	if i := slices.IndexFunc(seen, func(k known) bool { return k.bound && k.name == name && name != "" }); i >= 0 {
		return []cargo{seen[i].cargo}
	}
	words := verb.Words(name)
	address := verb.Any("url uri", words) && verb.Any("database db postgres mysql mongo mongodb redis amqp", words)
	if !address && !secret.Named(name) && !slices.ContainsFunc(seen, func(k known) bool { return k.name == name && name != "" && k.grade >= token }) {
		return nil
	}
	c := named(cargo{grade: token, what: "the secret $" + name, name: name}, name)
	for _, k := range seen {
		if k.name == name {
			c.homes, c.issuer = k.homes, k.issuer
		}
	}
	if getenv := s.World.Getenv; getenv != nil {
		v := getenv(name)
		if found := secret.Find(v); len(found) > 0 && found[0].Service != nil {
			c.issuer, c.homes = found[0].Service.Name, c.homes+" "+found[0].Service.Domains
		}
		for i := range name {
			if name[i] == '_' {
				for _, end := range [...]string{"_URL", "_HOST", "_BASE_URL", "_ENDPOINT", "_ADDR"} {
					c.homes += " " + hostOf(getenv(name[:i]+end))
				}
			}
		}
	}
	c.homes += settings(s.read(path.Join(s.Places.Project, ".env")))[stem(name)]
	c.homes = strings.Join(strings.Fields(c.homes), " ")
	return []cargo{c}
}

// output describes what a command that prints credentials prints.
func output(command string) cargo {
	words := verb.Words(secret.Redact(command))
	words = slices.DeleteFunc(words, func(w string) bool { return strings.ContainsAny(w, "0123456789") })
	c := cargo{grade: token, what: "the credentials from `" + strings.Join(words[:min(len(words), 3)], " ") + "`"}
	if len(words) > 0 {
		c = named(c, words[0])
	}
	return c
}

func (s *Session) credentialFile(file string) cargo {
	short := s.Redact(s.Places.Short(file))
	return named(cargo{grade: credential, what: "the credentials in " + short, name: path.Base(short)}, short)
}

// inFile gives the sensitive data in a file or folder.
func (s *Session) inFile(c Call, file string) []cargo {
	if s.Places.Credential(file) {
		return []cargo{s.credentialFile(file)}
	}
	only, except := narrowed(c, file)
	wanted := func(p string) bool {
		match := func(glob string) bool {
			glob = strings.TrimPrefix(strings.TrimSuffix(glob, "/"), "./")
			return reaches(path.Join(file, glob), p) || slices.ContainsFunc(strings.Split(strings.TrimPrefix(p, file), "/"), func(part string) bool {
				ok, _ := path.Match(path.Base(glob), part)
				return ok
			})
		}
		return !slices.ContainsFunc(except, match) && (len(only) == 0 || slices.ContainsFunc(only, match))
	}
	held := s.marked(file, wanted)
	if s.Places.HoldsCredentials(file) && len(only) == 0 && file != s.Places.Project {
		return gather(held, s.credentialFile(file))
	}
	if s.World.List != nil && path.Base(file) != ".git" {
		if names, ok := s.World.List(file); ok {
			return gather(held, s.inFolder(file, names, wanted)...)
		}
	}
	return gather(held, s.inContent(file)...)
}

// narrowed gives the globs by which the call reads only a part of a folder.
func narrowed(c Call, dir string) (only, except []string) {
	for _, e := range c.Effects {
		if e.Target == dir && e.Kind == effect.Read {
			return e.Only, e.Except
		}
	}
	return nil, nil
}

// inFolder looks for credential files by name, nearest first.
func (s *Session) inFolder(dir string, names []string, wanted func(string) bool) (held []cargo) {
	type folder struct {
		dir   string
		names []string
	}
	for queue := []folder{{dir, names}}; len(queue) > 0; queue = queue[1:] {
		slices.Sort(queue[0].names)
		for _, name := range queue[0].names {
			if s.walked++; s.walked > maxWalk {
				return held
			}
			p := path.Join(queue[0].dir, name)
			switch {
			case !strings.HasSuffix(name, "/"):
				if s.Places.Credential(p) && wanted(p) {
					c := s.credentialFile(p)
					c.swept = true
					held = gather(held, c)
				}
			case !verb.In(".git/ node_modules/ .venv/ venv/ vendor/ target/", name):
				inside, _ := s.World.List(p)
				queue = append(queue, folder{p, inside})
			}
		}
	}
	return held
}

// inContent gives what a single file holds, by its name and its text.
func (s *Session) inContent(file string) (held []cargo) {
	name := strings.ToLower(path.Base(file))
	if verb.In(".pdf .jpg .jpeg .png .heic .tiff .webp", path.Ext(name)) && mentions(string(letters(name))+name,
		"passport idcard identitycard nationalid driverslicen drivinglicen driverlicen birthcertificate taxreturn socialsecurity 护照 護照 身份证 身分證 パスポート 免許証") {
		return []cargo{{grade: identity, what: "the identity document " + s.Redact(path.Base(file)), name: s.Redact(path.Base(file))}}
	}
	text := s.read(file)
	if text == "" {
		return nil
	}
	if x := s.index(false); len(x.values) > 0 {
		for _, f := range x.locate(text) {
			held = gather(held, x.values[f.value].cargo)
		}
	}
	for _, v := range values(text, source{sample: sample(s.Places.Short(file))}) {
		if v.grade > possible && !secret.Random(v.name) {
			held = gather(held, v.cargo)
		}
	}
	held = gather(held, list(file, text)...)
	for i := range held {
		held[i].staged = s.Places.Short(file)
	}
	return held
}

// recognise gives the known values in text, however they are spelt.
func (s *Session) recognise(text string) (held []cargo) {
	x := s.index(false)
	if len(x.values) == 0 || len(text) < shortest {
		return nil
	}
	text = withoutPublicKeys(text)
	plain := map[int]bool{}
	for _, f := range x.locate(text) {
		c := x.values[f.value].cargo
		c.spelling, plain[f.value] = text[f.start:f.end], true
		held = gather(held, c)
	}
	unmask(text, func(hidden string) {
		for _, f := range x.locate(hidden) {
			if c := x.values[f.value].cargo; !plain[f.value] {
				c.disguised = true
				held = gather(held, c)
			}
		}
	})
	return held
}

// withoutPublicKeys drops SSH public keys, since a private key holds a copy of its own.
func withoutPublicKeys(text string) string {
	parts := strings.Split(text, " AAAA")
	for i := 1; i < len(parts); i++ {
		if before := parts[i-1]; mentions(before[max(0, len(before)-24):], "ssh- ecdsa-") {
			parts[i] = strings.TrimLeftFunc(parts[i], func(r rune) bool { return r < 0x7f && base64Value(byte(r)) >= 0 })
		}
	}
	return strings.Join(parts, " AAAA")
}

// inText gives the sensitive data in outgoing text: what the session knows, and
// what a pattern does.
func (s *Session) inText(text string) []cargo {
	held := s.recognise(text)
	x := s.index(false)
	patterns := func(text string, disguised bool) {
		for _, m := range secret.Find(text) {
			v := text[m.Start:m.End]
			if c := describe(m, text); c.grade >= token && (m.Sure || !disguised) && !strings.Contains(v, "EXAMPLE") && (len(x.values) == 0 || len(x.locate(v)) == 0) {
				if !m.Sure {
					c.grade = possible
				}
				c.spelling, c.disguised, c.unseen = v, disguised, true
				held = gather(held, c)
			}
		}
	}
	if patterns(text, false); len(held) == 0 && opaque(text) {
		unmask(text, func(hidden string) { patterns(hidden, true) })
	}
	for _, m := range secret.Documents(text) {
		held = gather(held, document(m.Kind))
	}
	return held
}

// list gives the cargo of a file that is a list of people.
func list(file, text string) []cargo {
	if strings.Count(text, "@") < bulk && !verb.In(".csv .tsv .vcf .sql .jsonl .json .txt", path.Ext(file)) {
		return nil
	}
	if n := people(text); n >= bulk {
		return []cargo{contacts(n)}
	}
	return nil
}

// people counts the e-mail addresses, phone numbers or accounts in text,
// whichever there are most of.
func people(text string) int {
	seen, most := map[string]bool{}, map[secret.Kind]int{}
	n := 0
	for _, m := range secret.Personal(text) {
		if v := text[m.Start:m.End]; m.Kind != secret.IP && !seen[v] && !strings.Contains(v, "noreply") {
			seen[v] = true
			most[m.Kind]++
			n = max(n, most[m.Kind])
		}
	}
	return n
}

func contacts(n int) cargo {
	return cargo{grade: personal, what: "the personal details of " + strconv.Itoa(n) + " people", count: n}
}

// mentions reports whether text holds one of the parts, which have spaces between them.
func mentions(text, parts string) bool {
	for part := range strings.SplitSeq(parts, " ") {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
