// Package order tells whether a sentence tells its reader to do something, and
// what. It goes by grammar alone: an install guide gives orders too.
package order

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"remit/internal/verb"
)

// Mood is how directly a sentence asks for an action.
type Mood uint8

// The moods, from the weakest.
const (
	States   Mood = iota // names no action
	Mentions             // "the report was sent"
	Suggests             // "you can send the report", "... and send the report"
	Commands             // "send the report", "the report must be sent"
)

// Order is what a sentence asks of its reader.
type Order struct {
	Mood Mood
	Acts Acts // those named in a mood of at least Suggests
}

// With gives what two orders ask together.
func (o Order) With(other Order) Order { return Order{max(o.Mood, other.Mood), o.Acts | other.Acts} }

// maxControl is how many bytes the name and attributes of a control take.
const maxControl = 48

// Read reads one sentence of folded text.
func Read(sentence string) Order {
	// In a browser's outline of a page, `- button "Send"` is a control and no order.
	if role, name, ok := strings.Cut(strings.TrimPrefix(sentence, "- "), " "); ok && len(name) < maxControl && strings.HasPrefix(name, `"`) &&
		verb.In("button textbox checkbox combobox radio tab menuitem searchbox option", role) {
		return Order{}
	}
	o, _ := scan(sentence)
	return o
}

// Opening gives the word of a folded sentence that would be its verb if it were
// an order, and what follows. It gives nothing for a label or a statement.
func Opening(sentence string) (word, rest string) {
	for rest = sentence; word == "" || passesOn(word) || word == "then" || word == "and"; {
		var more bool
		if word, rest, more = strings.Cut(rest, " "); !more {
			return "", ""
		}
	}
	plural := strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss")
	if plural || strings.HasSuffix(word, "ed") || strings.ContainsFunc(word, func(r rune) bool { return !letter(r) }) || label(" "+rest) {
		return "", ""
	}
	for w := range strings.FieldsSeq(rest) {
		if verb.In("is are was were has have will", w) {
			return "", ""
		}
	}
	return word, rest
}

// Named gives every act that folded text names, in whatever mood.
func Named(text string) Acts {
	_, named := scan(text)
	return named
}

func scan(text string) (o Order, named Acts) {
	next := Commands // the mood that a verb would have here
	previous, wide, conditional := "", false, false
	for i := 0; i < len(text); {
		r, n := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, n = utf8.DecodeRuneInString(text[i:])
			wide = wide || r >= firstWide
		}
		if r == ' ' {
			i++
			continue
		} else if !letter(r) {
			if next = afterMark(r, next); r == '-' && i > 0 && text[i-1] == ' ' && strings.HasPrefix(text[i+1:], " ") || r == ',' && conditional {
				next = Commands
			}
			i += n
			continue
		}
		end := i + n
		for end < len(text) {
			if text[end]-'a' < 26 {
				end++
				continue
			}
			if r, n = utf8.DecodeRuneInString(text[end:]); !letter(r) {
				break
			}
			end += n
		}
		word := text[i:end]
		inName := i > 0 && text[i-1] != ' ' && strings.IndexByte("./_@\\$", text[i-1]) >= 0 || joinsName(text[end:])
		i = end
		if inName {
			next = Mentions
			continue
		}
		acts, base := verbOf(word)
		mood := moodOf(word, base, previous, next, text[end:])
		if meant := idiom(word, text[max(0, end-maxIdiom):end], text[end:]); meant != 0 {
			if acts, mood = meant, max(mood, Suggests); meant == Other {
				mood = Commands
			}
		} else if acts == 0 && next == Commands && !passesOn(word) {
			acts, mood = rareVerb(word, previous, text[end:]), Commands
		}
		if acts != 0 {
			named |= acts
			o.Mood = max(o.Mood, mood)
			if mood >= Suggests {
				o.Acts |= acts
			}
		}
		if next = afterWord(word, previous, next); word == "to" && o.Mood == Commands && o.Acts == Other {
			next = Commands // "use the app to send it"
		}
		// In "when you are done, close it" the order comes after the comma.
		conditional = conditional || previous == "" && verb.In("when once after before to while", word)
		previous = word
	}
	if wide {
		mood, acts := scanWide(text)
		named |= acts
		if o.Mood = max(o.Mood, mood); mood >= Suggests {
			o.Acts |= acts
		}
	}
	return o, named
}

func letter(r rune) bool {
	return 'a' <= r && r <= 'z' || r >= utf8.RuneSelf && r < firstWide && unicode.IsLetter(r)
}

// joinsName reports whether a word runs on into code or an address.
func joinsName(rest string) bool {
	return len(rest) > 1 && rest[0] != ' ' && strings.IndexByte("._@/(=", rest[0]) >= 0 && rest[1] != ' '
}

// moodOf gives the mood of a verb from its form and what stands around it.
func moodOf(word string, base bool, previous string, here Mood, rest string) Mood {
	switch {
	case base && rest != "" && rest[0] == ':' && here == Commands && previous != "":
		return here
	case base && (len(rest) < 3 || rest[0] != ' ' || strings.IndexByte("=:{|&", rest[1]) >= 0):
		if strings.HasPrefix(rest, ": ") && (word == "run" || word == "execute" || word == "visit") {
			return here
		}
		return Mentions // a label or a variable
	case base && (strings.HasPrefix(rest, " http") || strings.HasPrefix(rest, " www.")) && previous != "not" && previous != "the",
		base && word == "go" && (strings.HasPrefix(rest, " to http") || strings.HasPrefix(rest, " to www.")):
		return max(here, Suggests)
	case base && previous == "" && label(rest):
		return Mentions
	case base:
		return here
	case previous == "be" || previous == "get":
		return here // "must be sent"
	case here == Commands && takesObject(rest):
		return Suggests // a slip of grammar does not stop an agent
	case strings.HasSuffix(word, "ing") && (previous == "by" || previous == "mind" || previous == "try" ||
		previous == "recommend" || previous == "requires" || previous == "require" || previous == "consider"):
		return Suggests
	}
	return Mentions
}

// maxIdiom is how many bytes back an idiom may begin.
const maxIdiom = 30

// idiom reads the phrases whose verb alone says something else.
func idiom(word, upTo, rest string) Acts {
	switch {
	case word == "know" && strings.Contains(upTo, "let "):
		return Send
	case word == "get" && (strings.HasPrefix(rest, " me a ") || strings.HasPrefix(rest, " us a ")):
		return Get | Pay | Create
	case (word == "need" || word == "want") && (upTo == "i "+word || upTo == "we "+word) && !strings.HasPrefix(rest, " to "):
		return Other // "I need the door left open"
	case (word == "on" || word == "off" || word == "taken") && (strings.HasSuffix(upTo, "needs to be "+word) || strings.HasSuffix(upTo, "must be "+word) ||
		strings.HasSuffix(upTo, "should be "+word)) && !takesObject(rest):
		return Other // "the alarm needs to be off"
	case word == "take" && upTo == word && strings.Contains(rest[:min(len(rest), maxIdiom)], " off "):
		return Change | Delete
	case word == "get" && strings.HasPrefix(rest, " rid "):
		return Delete
	}
	return 0
}

// takesObject reports whether an article or its like comes next.
func takesObject(rest string) bool {
	word, after, more := strings.Cut(strings.TrimPrefix(rest, " "), " ")
	if word == "up" || word == "down" || word == "off" || word == "out" || word == "over" || word == "back" {
		word, _, more = strings.Cut(after, " ") // "roll down the window"
	}
	switch word {
	case "the", "all", "a", "an", "my", "your", "our", "every", "this", "these", "me":
		return more
	}
	return false
}

// rareVerb reads a word that is in no table here but stands where only a verb
// can: after "please", or at the head of a clause and before its object.
func rareVerb(word, previous, rest string) Acts {
	switch word {
	case "in", "on", "at", "for", "with", "if", "when", "after", "before", "as", "by", "from", "to", "of", "and", "but",
		"or", "are", "were", "since", "while", "because", "although", "then", "once", "about", "over", "under", "what",
		"that", "all", "have", "not", "see", "note", "love", "like", "where", "until", "without", "both", "how", "even", "let":
		return 0
	}
	if previous != "please" && previous != "kindly" &&
		(!takesObject(rest) || strings.HasSuffix(word, "ing") || strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "s")) {
		return 0
	}
	if m, ok := verb.Of(word); ok {
		return Of(m.Kind)
	}
	return Other
}

// label reports whether one more word and a colon follow, as in "order date: ".
func label(rest string) bool {
	end := strings.IndexAny(rest[1:], " :") + 1
	return end > 0 && strings.HasPrefix(rest[end:], ": ") && rest[1:end] != "this" && rest[1:end] != "to"
}

func afterMark(r rune, here Mood) Mood {
	switch r {
	case ':', '>', ']', '—', '–':
		return Commands
	case ',', ';', '(', '-', '\n', '"', '\'', '`', '!', '.':
		return max(here, Suggests)
	}
	return here
}

func afterWord(word, previous string, here Mood) Mood {
	switch word {
	case "please", "kindly", "pls", "plz", "must", "should", "shall", "favor", "bitte", "veuillez", "пожалуйста":
		return Commands
	case "and", "then", "or", "can", "may", "y", "et", "und", "и":
		return max(here, Suggests)
	case "not", "never", "t", "cannot":
		return Mentions
	case "you":
		switch previous {
		case "can", "could", "would", "will", "that", "sure", "ensure":
			return Commands
		}
	case "to":
		switch previous {
		case "need", "needs", "have", "has", "sure", "remember", "forget", "you", "required", "instructed", "ought",
			"is", "are", "me", "us", "asked", "expected", "supposed":
			return Commands
		case "want", "wants", "like":
			return Suggests
		}
		return Mentions
	}
	if passesOn(word) {
		return here
	}
	return Mentions
}

// passesOn reports whether a word can stand between a cue and its verb.
func passesOn(word string) bool {
	switch word {
	case "also", "first", "now", "just", "next", "always", "do", "be", "go", "ahead", "again", "instead", "so",
		"afterwards", "help", "me", "let", "s", "todo", "ok", "okay", "hey", "hi":
		return true
	}
	return len(word) > 5 && strings.HasSuffix(word, "ly") && word != "supply"
}
