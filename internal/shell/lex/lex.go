// Package lex splits Python, JavaScript, Ruby, Perl, PHP and awk into tokens,
// well enough to tell code from the strings and comments that only mention it.
package lex

import "strings"

// Kind is the sort of a token.
type Kind uint8

// The kinds of token.
const (
	End      Kind = iota // a line break or a semicolon
	Name                 // an identifier, keyword or number
	Punct                // an operator or a bracket
	Raw                  // a string to be taken as it is
	String               // a string with backslash escapes
	Template             // a string with expressions in it too
	Command              // a template that is run by the shell
)

// Token is a piece of source. The text of a string is what is between its quotes.
type Token struct {
	Kind Kind
	// Indent, on a line break, is the width of the space that follows it.
	Indent int32
	Text   string
}

func nameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80 || c < 3
}

// Tokens splits src, which is in "python", "node", "ruby", "perl", "php" or "awk".
func Tokens(lang, src string) []Token {
	toks := make([]Token, 0, len(src)/5+4)
	slashes := lang == "node" || lang == "php"
	noRegexp := 0 // a search for the end of one failed up to here
	for i := 0; i < len(src); {
		c, rest := src[i], src[i:]
		n := 1
		switch {
		case c == ' ' || c == '\t' || c == '\r':
		case strings.HasPrefix(rest, "\\\n"):
			n = 2
		case c == '\n' || c == ';':
			indent := len(rest) - 1 - len(strings.TrimLeft(rest[1:], " \t"))
			toks = append(toks, Token{Kind: End, Indent: int32(min(indent, 1<<16)), Text: rest[:1]}) //nolint:gosec // bounded here
		case c == '#' && (lang != "node" || i == 0), slashes && strings.HasPrefix(rest, "//"):
			n = upTo(rest, "\n")
		case slashes && strings.HasPrefix(rest, "/*"):
			n = min(upTo(rest, "*/")+2, len(rest))
		case c == '/' && lang != "python" && lang != "php" && i >= noRegexp && expectsValue(toks):
			body, size := quotedBy(rest, "/")
			if !strings.HasSuffix(rest[1:size], "/") {
				noRegexp = i + size
				break
			}
			toks, n = append(toks, Token{Kind: Raw, Text: body}), size
		case c == '"' || c == '\'' || c == '`':
			var t Token
			t, n = text(lang, rest, "")
			toks = append(toks, t)
		case nameByte(c):
			for n < len(rest) && nameByte(rest[n]) {
				n++
			}
			if prefix := strings.ToLower(rest[:min(n, 3)]); lang == "python" && n <= 2 && n < len(rest) && (rest[n] == '"' || rest[n] == '\'') && strings.Trim(prefix, "rbfu") == "" {
				t, size := text(lang, rest[n:], prefix)
				toks, n = append(toks, t), n+size
			} else {
				toks = append(toks, Token{Kind: Name, Text: rest[:n]})
			}
		default:
			op := rest[:1]
			if len(rest) > 1 && strings.Contains(" == != <= >= => -> :: ?. += || && ?? ", " "+rest[:2]+" ") {
				op, n = rest[:2], 2
			}
			switch {
			case op == "." && (lang == "php" || lang == "perl"):
				op = "+"
			case op == "::" || op == "?." || op == "->" && lang != "python":
				op = "."
			}
			toks = append(toks, Token{Kind: Punct, Text: op})
		}
		i += n
	}
	return toks
}

func upTo(s, end string) int {
	if n := strings.Index(s, end); n > 0 {
		return n
	}
	return len(s)
}

func expectsValue(toks []Token) bool {
	if len(toks) == 0 {
		return true
	}
	t := toks[len(toks)-1]
	return t.Kind == End || t.Kind == Punct && !strings.Contains(")]}<", t.Text) || t.Text == "return"
}

func text(lang, s, prefix string) (Token, int) {
	quote := s[:1]
	if triple := strings.Repeat(quote, 3); lang == "python" && strings.HasPrefix(s, triple) {
		quote = triple
	}
	body, n := quotedBy(s, quote)
	kind := String
	switch scripting := lang == "ruby" || lang == "perl" || lang == "php"; {
	case quote == "`" && scripting:
		kind = Command
	case quote == "`" || quote == `"` && scripting || strings.Contains(prefix, "f"):
		kind = Template
	case strings.Contains(prefix, "r"):
		kind = Raw
	}
	return Token{Kind: kind, Text: body}, n
}

// quotedBy gives the text up to the closing quote and the size with both
// quotes. An open one ends with its line, so that a stray quote hides little.
func quotedBy(s, quote string) (string, int) {
	for i := len(quote); i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case strings.HasPrefix(s[i:], quote):
			return s[len(quote):i], i + len(quote)
		case s[i] == '\n' && len(quote) == 1 && quote != "`":
			return s[1:i], i
		}
	}
	return s[len(quote):], len(s)
}
