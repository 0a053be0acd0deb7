package shell

import (
	"path"
	"strconv"
	"strings"

	"remit/internal/shell/lex"
)

// snippet follows the strings of a program into the calls that have effects.
// It is not a parser: it reads each expression once, top to bottom, as if
// every branch and function ran, and takes what it cannot follow as unknown.
type snippet struct {
	*call
	lang string
	toks []lex.Token
	pos  int
	vars map[string]object
	argv []value
	each object          // what a callback is given
	seen map[string]bool // files that were read, so that writing them is an edit
	// loops gives, for an opening bracket, the "for" of the comprehension in it.
	loops map[int]int

	functions map[string]function
	rereads   int
}

func (c *call) code(lang string, src value, argv []value) {
	if src.source != "" && src.blank() {
		c.runFetched(src.source)
		return
	}
	if !c.fits(src.s) {
		return
	}
	s := &snippet{call: c, lang: family(lang), vars: map[string]object{}, seen: map[string]bool{}, argv: argv}
	text := src.s
	if s.lang == "python" {
		text = s.magics(text)
	}
	printed := c.subshell(func() value { return s.evaluate(text).value })
	c.out = c.in.opaque()
	c.out.taint(printed)
	c.out.taint(src.with(""))
}

// magics reads the lines of a notebook cell that are shell, and gives the rest.
func (s *snippet) magics(text string) string {
	if body, ok := strings.CutPrefix(text, "%%bash"); ok {
		s.shell(lit(body))
		return ""
	}
	if !hasPrefix(text, "! %") && !contains(text, "\n! \n%") {
		return text
	}
	var rest strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		quotes := strings.Contains(line, `"""`) || strings.Contains(line, "'''")
		switch {
		case quotes:
			return rest.String() + text[max(0, strings.Index(text, line)):] // what follows may be inside a string
		case strings.HasPrefix(line, "%cd "):
			s.source(lit(line[1:]+"\n#"+computed), value{})
		case strings.HasPrefix(line, "!") || hasPrefix(line, "%pip %rm %conda"):
			s.loosely(lit(line[1:]))
		default:
			rest.WriteString(line)
		}
	}
	return rest.String()
}

func (s *snippet) evaluate(src string) object {
	if !s.spend(8 * len(src)) {
		return object{}
	}
	toks, pos, loops := s.toks, s.pos, s.loops
	s.toks, s.pos, s.loops = lex.Tokens(s.lang, src), 0, nil
	var open []int
	for i, t := range s.toks {
		switch {
		case s.lang != "python":
		case t.Kind == lex.Punct && strings.Contains("([{", t.Text):
			open = append(open, i)
		case t.Kind == lex.Punct && strings.Contains(")]}", t.Text) && len(open) > 0:
			open = open[:len(open)-1]
		case t.Kind == lex.Name && t.Text == "for" && len(open) > 0:
			put(&s.loops, open[len(open)-1], i)
		}
	}
	o := s.group("")
	s.toks, s.pos, s.loops = toks, pos, loops
	return o
}

func (s *snippet) peek() lex.Token {
	if s.pos < len(s.toks) && s.err == nil {
		return s.toks[s.pos]
	}
	return lex.Token{}
}

func (s *snippet) accept(text string) bool {
	t := s.peek()
	ok := t.Text == text && (t.Kind == lex.Punct || t.Kind == lex.Name)
	if ok {
		s.pos++
	}
	return ok
}

func closes(t lex.Token) bool { return t.Kind == lex.Punct && strings.Contains(")]}", t.Text) }

// group reads expressions up to the bracket that closes the one just read.
func (s *snippet) group(opener string) object {
	var g object
	if !s.enter() {
		return g
	}
	defer s.leave()
	if at, ok := s.loops[s.pos-1]; ok && opener != "" {
		pos := s.pos
		s.pos = at
		s.expression(false)
		s.pos = pos
	}
	for s.pos < len(s.toks) && s.spend(8) {
		switch t := s.peek(); {
		case closes(t) && opener != "":
			s.pos++
			return g.whole()
		case t.Kind == lex.End || closes(t) || t.Kind == lex.Punct && t.Text == ",":
			s.pos++
		case t.Kind == lex.Name && (t.Text == "import" || t.Text == "from") && opener == "" && s.pos+1 < len(s.toks) && s.toks[s.pos+1].Text != "(":
			s.imports()
		case t.Kind == lex.Name && t.Text == "async":
			s.pos++
		case t.Kind == lex.Name && (t.Text == "def" && s.lang == "python" || t.Text == "function" && s.lang == "node"):
			s.define()
			fallthrough
		default:
			g.items = append(g.items, s.expression(opener == "(" && s.lang == "python"))
		}
	}
	return g.whole()
}

// whole gives a group the text and origin of its items.
func (o object) whole() object {
	vs := make([]value, len(o.items))
	for i, it := range o.items {
		vs[i] = it.value
	}
	o.value = join(vs, " ")
	return o
}

func (s *snippet) imports() {
	module, last := "", ""
	from := s.peek().Text == "from"
	for s.pos++; s.peek().Kind != lex.End; s.pos++ {
		switch t := s.peek(); {
		case t.Kind != lex.Name:
		case t.Text == "import":
			from = false
		case from:
			module += t.Text + "."
		case t.Text == "as" && s.pos+1 < len(s.toks):
			s.pos++
			s.vars[s.toks[s.pos].Text] = object{value: lit(computed), name: last}
		default:
			if last = module + t.Text; module != "" {
				s.vars[t.Text] = object{value: lit(computed), name: last}
			}
		}
	}
}

// element gives what a loop over o is handed.
func (s *snippet) element(o object) object {
	if len(o.items) == 1 {
		return o.items[0]
	}
	e := object{value: o.value}
	if e.names != nil {
		return e
	}
	e.value = o.opaque()
	for _, it := range o.items {
		if it.known() && it.s != "" && len(it.s) < 1024 {
			e.names = append(e.names, selection{root: s.abs(it.s)})
		}
	}
	return e
}

func (s *snippet) expression(keywords bool) object {
	if !s.enter() {
		return object{}
	}
	defer s.leave()
	looping := false
	target := func() string {
		for t := s.peek(); t.Kind == lex.Name && in("for const let var my await async return new with if elif else not export try yield", t.Text); t = s.peek() {
			looping = looping || t.Text == "for"
			s.pos++
		}
		return s.peek().Text
	}
	name, start := target(), s.pos
	left := s.term()
	names := []string{name}
	for looping && s.lang == "python" && s.accept(",") {
		names = append(names, s.peek().Text)
		s.pos++
	}
	for s.spend(8 + len(left.s)/16) {
		t := s.peek()
		if t.Kind == lex.End || closes(t) || t.Kind == lex.Punct && t.Text == "," {
			break
		}
		simple := s.pos == start+1
		switch {
		case s.accept("="):
			right := s.expression(false)
			if right.key = ""; keywords {
				right.key = name
			} else if simple {
				s.vars[name] = right
			}
			for _, it := range left.items { // const {rmSync: remove} = fs
				if it.key != "" && it.name != "" {
					s.vars[it.name] = object{value: lit(computed), name: it.key}
				}
			}
			return right
		case s.accept("=>") && s.lang == "node":
			s.vars[name] = either(s.each, unknownObject())
			return s.expression(false)
		case s.accept(":") || t.Kind == lex.Punct && t.Text == "=>":
			right := s.expression(false)
			if simple {
				right.key = name
			}
			return right
		case s.accept("as"):
			s.vars[s.peek().Text] = left
		case (looping || t.Text == "of") && (s.accept("in") || s.accept("of")):
			each := s.element(s.term())
			for _, name := range names {
				s.vars[name] = each
			}
			looping = false
		case s.accept("+") || t.Kind >= lex.Raw && left.name == "":
			left = object{value: merge([]value{left.value, s.term().value})}
		case s.accept("/"):
			left = object{value: merge([]value{left.value, lit("/"), s.term().value})}
		case s.accept("%"):
			right := s.term()
			left = object{value: format(left.value, "%s", right.spread())}
		case s.accept("||") || s.accept("or") || s.accept("??"):
			if right := s.term(); left.blank() {
				right.taint(left.value)
				left = right
			}
		default:
			if t.Kind == lex.Punct && !strings.Contains("([{", t.Text) {
				s.pos++
			}
			name = target()
			start = s.pos
			right := s.term()
			right.taint(left.value)
			left = object{value: right.opaque()}
		}
	}
	return left
}

// term reads a name, string or group with the members, calls and indexes after it.
func (s *snippet) term() object {
	t := s.peek()
	if t.Kind == lex.End || closes(t) || t.Kind == lex.Punct && t.Text == "," {
		return object{}
	}
	s.pos++
	o := unknownObject()
	switch t.Kind {
	case lex.Raw:
		o.s = t.Text
	case lex.String:
		o.s = unescape(t.Text)
	case lex.Template:
		o.value = s.template(t.Text)
	case lex.Command:
		o.value = s.system(s.template(t.Text))
	case lex.Name:
		if v, ok := s.vars[t.Text]; ok {
			o = v
		} else {
			o = s.named(t.Text, o)
		}
	case lex.Punct:
		if strings.Contains("([{", t.Text) {
			if o = s.group(t.Text); t.Text == "(" && len(o.items) == 1 {
				o = o.items[0]
			}
		}
	}
	return s.suffixes(o)
}

func (s *snippet) suffixes(o object) object {
	var receiver object
	for s.spend(8) {
		if s.peek().Text == "\n" && s.pos+1 < len(s.toks) && s.toks[s.pos+1] == (lex.Token{Kind: lex.Punct, Text: "."}) {
			s.pos++
		}
		switch t := s.peek(); {
		case s.accept("."):
			receiver = o
			if t = s.peek(); t.Kind == lex.Name {
				s.pos++
				o = s.member(o, t.Text)
			}
		case s.accept("["):
			o = s.index(o, s.group("[").item(0, ""))
		case s.accept("("):
			outer := s.each
			if s.each = receiver; hasSuffix(o.name, ".forEach .map .filter") {
				s.each = s.element(receiver)
			}
			s.each.name = ""
			args := s.group("(")
			s.each = outer
			o, receiver = s.invoke(o, receiver, args), object{}
		case t.Kind == lex.Template && s.lang == "node" && strings.HasSuffix(o.name, "$"): // the shells of Bun and zx
			s.pos++
			o = object{value: s.system(s.template(t.Text))}
		case s.lang == "ruby" && hasSuffix(o.name, ".delete_all .destroy_all"):
			return s.invoke(o, receiver, object{})
		case o.name != "" && in("ruby perl php", s.lang) && (t.Kind >= lex.Raw || t.Kind == lex.Name && (t.Text[0] == '$' || in("Dir File ENV glob", t.Text) || s.lang == "perl" && o.name == "open")):
			var args object // of a call without brackets
			for more := true; more; more = s.accept(",") {
				args.items = append(args.items, s.expression(false))
			}
			return s.invoke(o, receiver, args.whole())
		case s.lang == "perl" && o.name == "$ENV" && s.accept("{"):
			key := s.peek().Text
			s.group("{")
			o = object{value: s.lookup(key)}
		default:
			return o
		}
	}
	return o
}

func isEnviron(name string) bool {
	return in("os.environ environ process.env ENV $ENV $_ENV Bun.env", name)
}

// named gives what a dotted name is by itself.
func (s *snippet) named(name string, o object) object {
	o.name, o.key = name[max(0, len(name)-128):], ""
	switch {
	case isEnviron(name):
		o.from = []string{"$*"}
	case digits(name):
		o.s = name
	case name == "__file__" || name == "__filename":
		o.s = s.abs(options{args: s.argv}.arg(0).s)
	case name == "__dirname":
		o.s = path.Dir(s.abs(options{args: s.argv}.arg(0).s))
	case name == "Dir.home":
		o.s = s.home
	case name == "sys.stdin" || name == "process.stdin" || name == "STDIN":
		o.value = or(s.in, o.value)
	}
	return o
}

func (s *snippet) member(o object, name string) object {
	switch {
	case isEnviron(o.name) && name == strings.ToUpper(name):
		return object{value: s.lookup(name)}
	case name == "parent" && !o.blank():
		return object{value: o.with(path.Dir(o.s))}
	}
	return s.named(o.name+"."+name, object{value: o.opaque(), handle: o.handle, opens: o.opens})
}

func (s *snippet) index(o, key object) object {
	n, err := strconv.Atoi(key.s)
	switch {
	case isEnviron(o.name) && key.known():
		return object{value: s.lookup(key.s)}
	case hasSuffix(o.name, ".argv") && err == nil:
		if s.lang == "node" && (options{args: s.argv}).arg(0).s != "-c" {
			n--
		}
		return object{value: or(options{args: s.argv}.arg(n), lit(computed))}
	case o.name != "" && key.known() && err != nil:
		return s.member(o, key.s)
	case err == nil && n >= 0 && n < len(o.items):
		return o.items[n]
	}
	return object{value: o.opaque()}
}

// template fills in the expressions of a string.
func (s *snippet) template(text string) value {
	open := "${"
	switch s.lang {
	case "python":
		open = "{"
	case "ruby":
		open = "#{"
	case "perl", "php":
		open = "$"
	}
	var parts []value
	for s.err == nil {
		before, after, ok := strings.Cut(text, open)
		parts = append(parts, lit(unescape(before)))
		if !ok {
			break
		}
		inner, rest, _ := strings.Cut(after, "}")
		if open == "$" && !strings.HasPrefix(after, "ENV{") {
			rest = strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")
			inner = after[:len(after)-len(rest)]
		}
		if open == "$" {
			inner = "$" + inner
		}
		parts, text = append(parts, or(s.evaluate(inner).value, lit(computed))), rest
	}
	return merge(parts)
}
