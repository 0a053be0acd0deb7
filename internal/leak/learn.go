package leak

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/secret"
	"remit/internal/verb"
)

// source is where a text came from.
type source struct {
	// vouched says that it is known to hold credentials, so that what looks
	// random in it is a secret. Alone adds that it holds nothing else.
	vouched, alone bool
	sample         bool   // it is a test or a public page
	host           string // the service that gave it
	like           cargo  // what a value with no name of its own is taken for
}

// Result learns what the result of a call shows.
func (s *Session) Result(c Call, text string, failed bool) {
	from, files := s.sourceOf(c)
	var w writer
	if s.load(); from.vouched && !failed && !s.opened {
		w = w.number(entryOpened)
	}
	found := s.learn(text, from)
	// The file may be out of sight when it is sent, as on a server.
	if len(files) == 1 && !from.vouched {
		found = append(found, list(files[0], text)...)
		for i := range found {
			found[i].found = true
		}
		w = s.mark(w, files[0], found)
	}
	if e := c.Effects; len(e) == 1 && !failed && e[0].Kind == effect.Write && e[0].LocalFile() && !e[0].Is(effect.Keeps) &&
		e[0].Text != "" && len(s.marks[e[0].Target]) > 0 && len(s.carries(c, e[0])) == 0 {
		w = w.number(entryClean).text(e[0].Target)
	}
	s.remember(w)
}

// Prompt learns the secrets that the user has pasted.
func (s *Session) Prompt(text string) { s.learn(text, source{}) }

// sourceOf says what a call's result is made of, and which files it shows.
func (s *Session) sourceOf(c Call) (from source, files []string) {
	others := 0
	for _, e := range c.Effects {
		var held []cargo
		switch {
		case e.Is(effect.NamesOnly | effect.Presents):
			others++
			continue
		case e.Is(effect.Secret):
			held = []cargo{output(e.Via + " " + e.Target)}
		case e.Kind == effect.Read && e.Class == effect.Variable:
			held = s.variable(e.Target)
		case e.Kind == effect.Read && e.LocalFile():
			files = append(files, e.Target)
			from.sample = from.sample || sample(s.Places.Short(e.Target))
			if held = s.marked(e.Target, func(string) bool { return true }); s.Places.Credential(e.Target) {
				held = []cargo{s.credentialFile(e.Target)}
			} else {
				// A file that only mentions a secret is not made of them.
				held = slices.DeleteFunc(held, func(c cargo) bool { return c.grade < credential })
			}
		case e.Class == effect.URL && metadata(e.Host):
			held = []cargo{cloudCredentials()}
		case e.Class == effect.URL:
			from.host, from.sample = site(e.Host), from.sample || e.Kind == effect.Fetch && len(e.From) == 0 && e.Text == ""
		}
		if len(held) == 0 {
			others++
			continue
		}
		from.vouched, from.like = true, held[0]
	}
	from.alone = from.vouched && others == 0
	return from, files
}

func sample(p string) bool {
	return verb.Any("test spec fixture testdata example sample mock template modules", verb.Words(p))
}

// learn remembers the sensitive values in text, and gives what they are.
func (s *Session) learn(text string, from source) []cargo {
	var held []cargo
	for _, v := range valuesOf(s.patterned(text), text, from) {
		x := s.index(true)
		// The name is kept in clear, so it must not be a secret itself.
		if secret.Random(v.name) {
			v.name, v.what = "", "a secret"
		}
		k, ok := x.key.fingerprint(v.text, v.cargo)
		if !ok {
			continue
		}
		if !x.holds(k) {
			s.remember(writer{entrySecret}.known(k))
		}
		held = gather(held, v.cargo)
	}
	return held
}

// value is a sensitive value in clear. It never outlives the event.
type value struct {
	cargo
	text string
}

// values gives the secrets and identity numbers in text.
func values(text string, from source) []value { return valuesOf(secret.Find(text), text, from) }

func valuesOf(found []secret.Match, text string, from source) []value {
	if from.vouched {
		found = secret.Merge(found, unnamed(text, from.alone))
	}
	var out []value
	var near map[string]string
	for _, m := range found {
		v := value{describe(m, text), text[m.Start:m.End]}
		if from.vouched && v.grade == possible {
			v.grade = token
		}
		// A link is made to be passed on, whatever it calls its parameter.
		before := text[max(0, m.Start-200):m.Start]
		link := !m.Sure && strings.HasSuffix(before, "=") && strings.Contains(before[strings.LastIndexAny(before, " \n")+1:], "://")
		if !from.vouched && (from.sample || link) {
			v.grade = possible
		}
		if m.Name == "" && m.Service == nil && from.like.what != "" {
			v.what, v.name, v.homes, v.issuer = from.like.what, from.like.name, from.like.homes, from.like.issuer
		}
		if common(v.text) {
			continue
		}
		if near == nil {
			near = settings(text)
		}
		v.homes = strings.Join(strings.Fields(v.homes+" "+near[stem(m.Name)]+" "+from.host), " ")
		out = append(out, v)
		// Kubernetes and Docker keep their secrets in base64.
		if plain := decoded(v.text); from.vouched && plain != "" && !common(plain) {
			out = append(out, value{v.cargo, plain})
		}
	}
	for _, m := range secret.Documents(text) {
		out = append(out, value{document(m.Kind), text[m.Start:m.End]})
	}
	return out
}

// common reports whether a password is a word or a short number, which
// ordinary text is full of.
func common(password string) bool {
	switch {
	case strings.Trim(password, "0123456789") == "":
		return len(password) < 8
	case strings.ContainsAny(password, "0123456789"):
		return verb.In("password1 password123 test123 admin123 secret123 abc123 sha256 base64 oauth2", string(letters(password)))
	}
	return len(letters(password)) < 12
}

// describe says what a match in text is.
func describe(m secret.Match, text string) cargo {
	v := text[m.Start:m.End]
	c := cargo{grade: possible, what: "a secret", name: m.Name}
	if m.Sure || secret.Random(v) {
		c.grade = token
	}
	if m.Name != "" {
		c = named(c, m.Name)
		c.what = "the secret " + m.Name
	}
	if strings.HasPrefix(v, "-----") {
		return cargo{grade: credential, what: "a private key"}
	}
	if m.Service != nil {
		c.what, c.issuer, c.homes = "a token for "+m.Service.Name, m.Service.Name, m.Service.Domains
	}
	// A password in a URL or a netrc file stands next to its host.
	before := text[max(0, m.Start-160):m.Start]
	if rest, ok := strings.CutPrefix(text[m.End:min(len(text), m.End+260)], "@"); ok {
		c.homes += " " + hostOf(rest)
	} else if i := strings.LastIndex(before, "machine "); i >= 0 && m.Name == "password" {
		c.homes += " " + hostOf(before[i+len("machine "):])
	} else if line := before[strings.LastIndexByte(before, '\n')+1:]; strings.HasPrefix(line, "//") && strings.HasSuffix(line, "/:"+m.Name+"=") {
		c.homes += " " + hostOf(line[2:])
	}
	return c
}

// named adds the issuer that a name such as GITHUB_TOKEN gives away.
func named(c cargo, name string) cargo {
	for _, word := range verb.Words(name) {
		if service := secret.ServiceNamed(word); service != nil {
			c.issuer, c.homes = service.Name, service.Domains
			break
		}
	}
	return c
}

func document(kind secret.Kind) cargo {
	c := cargo{grade: identity, what: "the number of an identity document"}
	switch kind {
	case secret.Card:
		c.what = "a card number"
	case secret.SSN:
		c.what = "a social security number"
	}
	return c
}

// assignments visits each line of the form NAME=value or "name": "value". A
// line that is one word comes with no name.
func assignments(text string, visit func(name, value string, at int)) {
	at := 0
	for line := range strings.Lines(text) {
		start := at
		at += len(line)
		line = strings.TrimRight(line, " \t\r\n,\"'")
		name, v := "", strings.TrimLeft(line, " \t")
		if i := strings.IndexAny(strings.TrimRight(line, "="), "=:"); i >= 0 {
			name = strings.TrimRight(line[:i], " \"'")
			name = name[strings.LastIndexFunc(name, func(r rune) bool { return r > 0x7f || !alnum(byte(r)) && r != '_' && r != '-' && r != '.' })+1:]
			v = strings.TrimLeft(line[i+1:], " \t\"'")
		} else if i := strings.LastIndexAny(v, "\t→"); i >= 0 {
			v = strings.TrimLeft(v[i:], "\t→") // after a line number
		}
		if v != "" && !strings.ContainsAny(v, " \t") {
			visit(name, v, start+len(line)-len(v))
		}
	}
}

// unnamed finds, in a text of credentials, the values that no pattern knows.
func unnamed(text string, alone bool) (found []secret.Match) {
	single := strings.Count(strings.TrimSpace(text), "\n") == 0
	assignments(text, func(name, v string, at int) {
		words := verb.Words(name)
		switch {
		case strings.Count(v, ":") == 3 && strings.Trim(v[:strings.IndexByte(v, ':')], "*0123456789") == "" && !strings.ContainsAny(v, "/{") && v[0] != ':' && v[len(v)-1] != ':':
			// A line of .pgpass: host:port:database:user:password.
			found = append(found, secret.Match{Start: at + strings.LastIndexByte(v, ':') + 1, End: at + len(v), Kind: secret.Secret, Name: "password"})
		case name == "" && !alone, secret.Placeholder(v), strings.Contains(v, "://"), strings.Count(v, "/") > 1 && strings.Contains(v, "."), v[0] == '/':
		case verb.Any("id uid uuid url uri host hostname endpoint region bucket sha commit version public publishable path dir sock name user username email model image arn", words):
		case secret.Random(v), single && name == "" && len(v) >= window, secret.Named(name):
			found = append(found, secret.Match{Start: at, End: at + len(v), Kind: secret.Secret, Name: name})
		}
	})
	return found
}

// addressWords end the name of a setting that holds an address.
const addressWords = "url uri host hostname endpoint server base domain addr registry"

// settings gives the hosts that a text assigns to names such as PAY_API_URL, by
// the stem that they share with PAY_API_KEY.
func settings(text string) map[string]string {
	hosts := map[string]string{}
	assignments(text, func(name, v string, _ int) {
		if !strings.Contains(v, ".") || name == "" {
			return
		}
		if words := verb.Words(name); verb.Any(addressWords, words[max(0, len(words)-1):]) {
			if key := stem(name); len(hosts[key]) < 512 {
				hosts[key] += " " + hostOf(v)
			}
		}
	})
	return hosts
}

// stem is the first word of a setting's name that says whose it is.
func stem(name string) string {
	for _, word := range verb.Words(path.Base(name)) {
		if !verb.In("api app next public vite react my access auth bearer client secret key token password pass "+addressWords, word) {
			return word
		}
	}
	return ""
}
