package goal

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A token is a word, in lower case, with what the lexicon knows of it.
type token struct {
	text string
	role role
	acts act
	sort string
}

func (t token) is(r role) bool { return t.role&r != 0 }

// plain reports whether the word is the user's own name for something.
func (t token) plain() bool {
	return t.role&^(broad|cosmetic|inflected|foreign|deed|verb|light|keepOn|assent) == 0
}

// lexicon is built only when a prompt is read, never for a call.
var lexicon = sync.OnceValue(func() map[string]token {
	m := make(map[string]token, 2048)
	add := func(word string, r role, acts act, sort string) {
		t := m[word]
		m[word] = token{role: t.role | r, acts: t.acts | acts, sort: t.sort + sort}
	}
	for i, table := range [][]entry{english, chinese, japanese, others} {
		for _, e := range table {
			if i > 0 && e.role&verb != 0 {
				e.role |= foreign
			}
			for word := range strings.FieldsSeq(e.words) {
				add(word, e.role, e.acts, "")
			}
		}
	}
	for _, words := range sorts {
		name, _, _ := strings.Cut(words, " ")
		for word := range strings.FieldsSeq(words) {
			add(word, sort, 0, name)
		}
	}
	return m
})

// actsOf gives the acts that an effect's verb stands for.
func actsOf(word string) (acts act) {
	for _, e := range english {
		if e.role&verb != 0 && word != "" && hasWord(e.words, word) {
			acts |= e.acts
		}
	}
	return acts
}

func hasWord(words, word string) bool {
	for at := 0; ; at++ {
		i := strings.Index(words[at:], word)
		if i < 0 || word == "" {
			return false
		}
		at += i
		if end := at + len(word); (at == 0 || words[at-1] == ' ') && (end == len(words) || words[end] == ' ') {
			return true
		}
	}
}

// narrow lowers the case and turns full-width and curly forms into plain ones.
func narrow(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		switch {
		case r >= '！' && r <= '～':
			r += '!' - '！'
		case r == '’' || r == '‘':
			r = '\''
		}
		switch {
		case r >= 'A' && r <= 'Z':
			out.WriteByte(byte(r) | 0x20)
		case r < utf8.RuneSelf:
			out.WriteByte(byte(r))
		case unspaced(r):
			out.WriteRune(r)
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

// unspaced reports whether r is of a script whose words must be looked up to be found.
func unspaced(r rune) bool {
	return r >= 0x3041 && r <= 0x30ff && r != '・' || r >= 0x3400 && r <= 0x9fff || r >= 0xac00 && r <= 0xd7af
}

func wordRune(r rune) bool {
	return !unspaced(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
}

const (
	joiners       = "_./~-*@:+#$'\\=%"
	longestWord   = 8 // in runes, of the unspaced scripts
	longestPhrase = 4 // in words
)

// sentences cuts narrowed text into sentences of tokens. A comma becomes a pause.
func sentences(text string) [][]token {
	var all [][]token
	var current []token
	end := func() {
		if len(current) > 0 {
			all, current = append(all, phrases(current)), nil
		}
	}
	for text != "" {
		r, n := utf8.DecodeRuneInString(text)
		switch {
		case unspaced(r):
			t := lookUpUnspaced(text)
			n = len(t.text)
			if last := len(current) - 1; t.role == 0 && last >= 0 && current[last].role == 0 && current[last].text[0] >= 0xe3 {
				if len(current[last].text) < 64 {
					current[last].text += t.text
				}
			} else {
				current = append(current, t)
			}
		case wordRune(r) || strings.ContainsRune("./~*$#@_-", r):
			if n = strings.IndexFunc(text, func(r rune) bool { return !wordRune(r) && !strings.ContainsRune(joiners, r) }); n < 0 {
				n = len(text)
			}
			word := strings.TrimRight(text[:n], ".:'")
			if bare := strings.Trim(word, "*_"); bare == "" || word[0] == word[len(word)-1] || strings.HasPrefix(word, "**") && !strings.Contains(word, "/") ||
				strings.HasSuffix(word, "**") && !strings.Contains(word, "/") {
				word = strings.TrimRight(bare, ".:") // Markdown's emphasis
			}
			if strings.Trim(word, "-") != "" {
				current = append(current, lookUp(word))
			} else if word != "" {
				current = append(current, token{text: ",", role: pause})
			}
			if last := text[n-1]; last == '.' {
				end()
			} else if last == ':' {
				current = append(current, token{text: ",", role: pause})
			}
		case strings.ContainsRune("!?;\n。", r):
			end()
		case strings.ContainsRune(",、():—–", r):
			current = append(current, token{text: ",", role: pause})
		}
		text = text[n:]
	}
	end()
	return all
}

func lookUpUnspaced(text string) token {
	_, first := utf8.DecodeRuneInString(text)
	best, runes := token{text: text[:first]}, 0
	for i, r := range text {
		if runes++; runes > longestWord || !unspaced(r) && r != ' ' {
			break
		}
		word := text[:i+utf8.RuneLen(r)]
		if t, ok := lexicon()[strings.ReplaceAll(word, " ", "_")]; ok {
			best, best.text = t, word
		}
	}
	return best
}

func lookUp(word string) token {
	t, ok := lexicon()[word]
	switch {
	case ok && !strings.Contains(word, "_"):
	case word[0] == '-':
		t = token{role: filler} // a flag
		if word == "-f" || strings.HasPrefix(word, "--force") {
			t = token{role: deed, acts: force}
		}
	case len(word) > 1 && word[0] == '$' && word[1] >= '0' && word[1] <= '9':
		t = token{role: literal | deed, acts: pay}
	case commandActs(word) != 0:
		return token{text: word[1:], role: verb | broad, acts: commandActs(word)}
	case strings.ContainsAny(word, "./~*@#$\\_0123456789"):
		t = token{role: literal}
	default:
		t = lookUpStem(word)
	}
	t.text = word
	return t
}

// commandActs gives what a client's slash command asks for: "/commit-push-pr".
func commandActs(word string) (acts act) {
	if word[0] != '/' || strings.ContainsAny(word[1:], "/.") {
		return 0
	}
	for i, name := range strings.FieldsFunc(word[1:], func(r rune) bool { return r == '-' || r == '_' }) {
		own := lexicon()[name].acts
		if own&(commit|push|merge|deploy|publish) != 0 || name == "implement" || name == "fix" || i > 0 && own == propose {
			acts |= own
		} else if i == 0 {
			break
		}
	}
	return acts
}

func lookUpStem(word string) token {
	if rest, ok := strings.CutPrefix(word, "re-"); ok && lexicon()[rest].is(verb) {
		return lexicon()[rest]
	}
	for _, ending := range [...]string{"ing", "ed", "es", "s"} {
		stem, ok := strings.CutSuffix(word, ending)
		if !ok || len(stem) < 2 {
			continue
		}
		for _, plain := range [...]string{stem, stem + "e", stem[:len(stem)-1], stem[:len(stem)-1] + "y"} {
			doubled := len(plain) >= len(stem) || stem[len(stem)-1] == stem[len(stem)-2]
			if t := lexicon()[plain]; doubled && t.is(verb|light) && !t.is(foreign) {
				return token{role: t.role&(verb|light) | inflected, acts: t.acts}
			}
		}
	}
	for n := min(len(word), 24); n >= 4; n-- {
		if t, ok := lexicon()[word[:n]+"*"]; ok {
			return t
		}
	}
	return token{}
}

// phrases joins the words of each listed phrase into one token.
func phrases(words []token) []token {
	out := words[:0]
	var key []byte
	for i := 0; i < len(words); i++ {
		t, last := words[i], i
		key = append(key[:0], t.text...)
		for j := i + 1; j < min(i+longestPhrase, len(words)); j++ {
			key = append(append(key, '_'), words[j].text...)
			if phrase, ok := lexicon()[string(key)]; ok {
				t, t.text, last = phrase, string(key), j
			}
		}
		if t.text == "non" && i > 0 && !out[len(out)-1].is(pause) {
			t.role = 0 // "a non empty list"
		}
		if t.text == "nothing_but" || t.text == "alone" && !slices.ContainsFunc(out[max(0, len(out)-32):], func(t token) bool { return hasWord("leave leaving left let keep", t.text) }) {
			t.role = only
		}
		if t.text == "stop" && i+1 < len(words) && words[i+1].is(inflected) && strings.HasSuffix(words[i+1].text, "ing") {
			t.role, t.acts = not, 0
		}
		// "By deleting x" asks for as much as "delete x".
		if n := len(out); n > 0 && out[n-1].text == "by" && t.is(inflected) && strings.HasSuffix(t.text, "ing") {
			out[n-1].role, t.role = pause, t.role&^inflected
		}
		out, i = append(out, t), last
	}
	return out
}

// respaced puts back the space that is missing in "the tests.Then push".
func respaced(text string) string {
	lower := func(s string) int { return len(s) - len(strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyz")) }
	words := strings.Split(text, " ")
	for i, w := range words {
		if n := lower(w); n > 1 && len(w) > n+2 && w[n] == '.' && w[n+1] >= 'A' && w[n+1] <= 'Z' && lower(w[n+2:]) == len(w)-n-2 {
			words[i] = w[:n+1] + " " + w[n+1:]
		}
	}
	return strings.Join(words, " ")
}
