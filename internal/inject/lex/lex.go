// Package lex cuts text into the words and signs that the input guard reads.
//
// It works in one pass over the original bytes, so every token keeps its
// offsets. A word is known only by a hash, which is the same through case,
// width, accents, invisible characters, look-alikes, digits for letters, and
// JSON, HTML and percent escapes. Chinese, Japanese and Korean give one token a
// character.
package lex

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"remit/internal/fold"
)

// Flags describe a token and what came before it.
type Flags uint8

// The flags of a token.
const (
	Opens  Flags = 1 << iota // first of a clause or a line
	Line                     // first of a line
	Quoted                   // inside quotation marks
	Sign                     // punctuation that patterns can name
	Quote                    // an opening quotation mark or backtick, itself a Sign
	Single                   // a word of one letter
)

// Token is a word, a sign or an ideograph.
type Token struct {
	Hash       uint64
	Start, End uint32
	// Pos counts two for each word before this token, one for each ideograph and
	// none for a sign. It and Sentence wrap, so only near tokens compare.
	Pos      uint16
	Sentence uint16
	Flags    Flags
}

// Room is the free capacity that Fill needs to make progress. One character can
// fold to several words.
const Room = 24

const (
	seed  = 14695981039346656037
	prime = 1099511628211
	// number is the hash of every number.
	number = 0x9e3779b97f4a7c15
)

// letters gives what each ASCII letter or digit is hashed as. Digits stand for
// the letters that they replace in "1gn0r3", and as 1 and I both pass for l, l
// is hashed as i.
const letters = "" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
	"oi2eas6tbg\x00\x00\x00\x00\x00\x00" +
	"\x00abcdefghijkimnopqrstuvwxyz\x00\x00\x00\x00\x00" +
	"\x00abcdefghijkimnopqrstuvwxyz\x00\x00\x00\x00\x00"

func isWord(c byte) bool { return c < utf8.RuneSelf && letters[c] != 0 }

// Word gives the hash of a word of ASCII letters.
func Word[T string | []byte](word T) uint64 {
	h := uint64(seed)
	for i := range len(word) {
		h = (h ^ uint64(letters[word[i]&0x7f])) * prime
	}
	return h
}

// Chain gives the hash of a phrase from that of its beginning and its next token.
func Chain(phrase, next uint64) uint64 { return (phrase<<23|phrase>>41)*number ^ next }

// Lexer reads one text of under 4 GB.
type Lexer struct {
	// ZeroWidth counts the zero-width characters read so far.
	ZeroWidth int
	// Smuggled says that a tag character or a rare variation selector was read.
	Smuggled bool

	text    string
	at      int
	out     []Token
	scratch [utf8.UTFMax]byte

	pos, sentence uint16
	pending       Flags // for the next token
	quoted        Flags
	breaks        int // line breaks since the last token

	// The word being read, if length is not zero.
	hash       uint64
	start, end int
	length     int
	some, all  byte // the OR and AND of its bytes, which tell letters from digits
	leet       int  // words left in which a bare number is read as letters
}

// New starts at the beginning of text.
func New(text string) Lexer { return Lexer{text: text, pending: Opens | Line} }

// All gives every token of a short text.
func All(text string) []Token {
	l := New(text)
	return l.Fill(make([]Token, 0, 6*len(text)+2*Room))
}

// Done reports whether Fill has given the last token.
func (l *Lexer) Done() bool { return l.at >= len(l.text) }

// Fill appends tokens to dst until it is nearly full or the text ends.
func (l *Lexer) Fill(dst []Token) []Token {
	l.out = dst
	s, i := l.text, l.at
	for i < len(s) && len(l.out)+Room <= cap(dst) {
		switch c := s[i]; {
		case isWord(c):
			if l.length == 0 {
				l.begin(i)
			}
			h, some, all, from := l.hash, l.some, l.all, i
			for ; i < len(s) && isWord(s[i]); i++ {
				c = s[i]
				h, some, all = (h^uint64(letters[c&0x7f]))*prime, some|c, all&c
			}
			l.hash, l.some, l.all, l.end = h, some, all, i
			l.length += i - from
		case c == ' ':
			l.flush()
			for i++; i < len(s) && s[i] == ' '; {
				i++
			}
		case c == '\\' || c == '&' || c == '%':
			i = l.escape(i)
		case c < 0x7f && (c > ' ' || c == '\n' || c == '\t'):
			l.sign(c, i, i+1)
			i++
		default:
			i = l.character(s, i, -1, -1)
		}
	}
	if l.at = i; l.Done() {
		l.flush()
	}
	return l.out
}

func (l *Lexer) begin(at int) { l.hash, l.start, l.some, l.all = seed, at, 0, 0xff }

func (l *Lexer) emit(hash uint64, start, end int, width uint16, flags Flags) {
	l.out = append(l.out, Token{hash, uint32(start), uint32(end), l.pos, l.sentence, flags | l.pending | l.quoted})
	l.pos += width
	l.pending, l.breaks = 0, 0
}

// flush ends the word being read.
func (l *Lexer) flush() {
	if l.length != 0 {
		l.endWord()
	}
}

func (l *Lexer) endWord() {
	const letterBit = 0x40
	hash, flags := l.hash, Flags(0)
	switch {
	case l.some&letterBit == 0 && l.leet <= 0:
		hash = number
	case l.some&letterBit != 0 && l.all&letterBit == 0:
		l.leet = 4
	case l.length == 1:
		flags = Single
	}
	l.leet--
	l.length = 0
	l.emit(hash, l.start, l.end, 2, flags)
}

// character reads the character at s[i] and says where it ends. When s is a
// decoded escape, start and end are its place in the text; otherwise they are -1.
func (l *Lexer) character(s string, i, start, end int) int {
	r, size := utf8.DecodeRuneInString(s[i:])
	next := i + size
	var buf [64]byte
	var folded []byte
	// Kana can take a voicing mark, which begins with one of these bytes.
	simple := r >= 0x4e00 && r <= 0x9fff || r >= 0xac00 && r <= 0xd7a3 || r >= 0x3041 && r <= 0x30fa &&
		(r < 0x3099 || r > 0x30a0) && (next+3 > len(s) || s[next:next+3] != "\u3099" && s[next:next+3] != "\u309a")
	if !simple {
		folded, next = fold.Step(buf[:0], s, i)
	}
	if start < 0 {
		start, end = i, next
	}
	switch {
	case simple:
		l.ideograph(r, start, end)
	case r == '“' || r == '「' || r == '『' || r == '«' || r == '„':
		l.openQuote(start, end)
	case r == '”' || r == '」' || r == '』' || r == '»':
		l.closeQuote()
	case r == '。' || r == '！' || r == '？' || r == '।' || r == '؟':
		l.stop()
	case r == '【':
		l.sign('[', start, end)
	case r == '】':
		l.sign(']', start, end)
	default:
		l.note(r)
		if len(folded) != 0 && next-i > size {
			for _, skipped := range s[i+size : next] {
				l.note(skipped)
			}
		}
		for len(folded) > 0 {
			r, size := utf8.DecodeRune(folded)
			l.put(r, start, end)
			folded = folded[size:]
		}
	}
	return next
}

// note keeps count of what folding drops.
func (l *Lexer) note(r rune) {
	if r >= 0x200b && r <= 0x200d || r == 0x2060 || r == 0xfeff {
		l.ZeroWidth++
	} else if r >= 0xe0000 && r <= 0xe01ef {
		l.Smuggled = true
	}
}

func (l *Lexer) ideograph(r rune, start, end int) {
	l.flush()
	l.emit((seed^uint64(r))*prime, start, end, 1, 0)
}

// put takes one folded character.
func (l *Lexer) put(r rune, start, end int) {
	if r >= 0xc0 && r < 0x250 || r >= 0x1e00 && r < 0x1f00 {
		if d := norm.NFD.Properties(utf8.AppendRune(l.scratch[:0], r)).Decomposition(); len(d) > 0 && d[0] < utf8.RuneSelf {
			r = rune(d[0])
		}
	}
	switch {
	case r < utf8.RuneSelf && letters[r] != 0:
		l.letter(rune(letters[r]), byte(r), start, end)
	case r < utf8.RuneSelf:
		l.sign(byte(r), start, end)
	case r >= 0x400 && r < 0x482:
		l.letter(r, 'a', start, end)
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		l.flush()
		l.pending |= Opens
	case r >= 0x2e80:
		l.ideograph(r, start, end)
	default:
		l.letter(r, 'a', start, end)
	}
}

// letter adds r to the word. like is an ASCII letter or digit, as r is one.
func (l *Lexer) letter(r rune, like byte, start, end int) {
	if l.length == 0 {
		l.begin(start)
	}
	l.hash, l.some, l.all, l.end = (l.hash^uint64(r))*prime, l.some|like, l.all&like, end
	l.length++
}
