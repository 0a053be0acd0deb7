package embed

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Style is the set of steps by which a model's tokenizer turns text into pieces.
type Style uint32

// The steps, in the order in which they apply. White space always ends a word.
const (
	Compatible   Style = 1 << iota // Unicode NFKC
	Clean                          // drop control and format characters
	SplitHan                       // each Han character is a word
	StripAccents                   // NFD, then drop combining marks
	Lowercase
	SplitPunct // each punctuation mark is a word
	SplitRuns  // each run of Han and kana, up to maxRun characters, is a word
	Unigram    // split words by best score, behind a "▁"; without it, by longest match (WordPiece)
	styleEnd
)

const maxRun = 32

// Tokens appends the ids of the tokens of text to dst. Unknown tokens are left out.
func (m *Model) Tokens(dst []int32, text string) []int32 {
	var scratch [256]byte
	buf := scratch[:0]
	for text != "" {
		// No step looks across a space, so each stretch between spaces can take its own path.
		end, plain := 0, true
		for ; end < len(text) && !isBlank(text[end]); end++ {
			plain = plain && text[end]-'!' <= '~'-'!'
		}
		if plain {
			buf = append(buf[:0], text[:end]...)
			if m.style&Lowercase != 0 {
				lowerASCII(buf)
			}
		} else {
			buf = m.style.normalize(buf[:0], text[:end])
		}
		dst = m.words(dst, buf)
		for end < len(text) && isBlank(text[end]) {
			end++
		}
		text = text[end:]
	}
	return dst
}

func isBlank(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func lowerASCII(text []byte) {
	for i, b := range text {
		if b-'A' < 26 {
			text[i] = b + 'a' - 'A'
		}
	}
}

func (s Style) normalize(dst []byte, text string) []byte {
	if s&Compatible != 0 {
		text = norm.NFKC.String(text)
	}
	if s&StripAccents != 0 {
		text = norm.NFD.String(text)
	}
	for _, r := range text {
		switch {
		case s&SplitHan != 0 && isHan(r):
			dst = append(utf8.AppendRune(append(dst, ' '), r), ' ')
		case inRun(r):
			dst = utf8.AppendRune(dst, r)
		case s&Clean != 0 && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)):
		case s&Unigram != 0 && isPieceControl(r):
		case s&StripAccents != 0 && unicode.Is(unicode.Mn, r):
		case unicode.IsSpace(r) || s&Unigram != 0 && isPieceSpace(r):
			dst = append(dst, ' ')
		case s&Lowercase != 0 && r == 'İ' && s&StripAccents == 0:
			dst = append(dst, "i\u0307"...) // the one capital whose lower case is two characters
		case s&Lowercase != 0:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

type class uint8

const (
	letter class = iota
	space
	punct
	run
)

func (s Style) classOf(r rune) class {
	switch {
	case r == ' ':
		return space
	case r < utf8.RuneSelf:
		if s&SplitPunct != 0 && r > ' ' && r < 0x7f && uint32(r|0x20-'a') >= 26 && uint32(r-'0') >= 10 {
			return punct
		}
	case inRun(r):
		if s&SplitRuns != 0 {
			return run
		}
	case s&SplitPunct != 0 && unicode.IsPunct(r):
		return punct
	}
	return letter
}

// words cuts normalised text into words, and those into pieces.
func (m *Model) words(dst []int32, text []byte) []int32 {
	for len(text) > 0 {
		r, end := utf8.DecodeRune(text)
		kind, chars := m.style.classOf(r), 1
		for end < len(text) && (kind == letter || kind == run && chars < maxRun) {
			if text[end]-'a' < 26 && kind == letter {
				end, chars = end+1, chars+1
				continue
			}
			next, size := utf8.DecodeRune(text[end:])
			if m.style.classOf(next) != kind {
				break
			}
			end, chars = end+size, chars+1
		}
		switch {
		case kind == space:
		case m.style&Unigram != 0:
			dst = m.bestPieces(dst, text[:end])
		case chars <= m.maxWord:
			dst = m.longestPieces(dst, text[:end])
		}
		text = text[end:]
	}
	return dst
}

// inRun reports whether r is kana or a common Han character: text that is written without spaces.
func inRun(r rune) bool {
	return r >= 0x4e00 && r <= 0x9fff || r >= 0x3041 && r <= 0x3096 || r >= 0x30a1 && r <= 0x30fa ||
		r == 0x30fc || r == 0x3005
}

// isHan follows the blocks that BERT's tokenizer treats as Chinese, which are fewer than unicode.Han.
func isHan(r rune) bool {
	return r >= 0x4e00 && r <= 0x9fff || r >= 0x3400 && r <= 0x4dbf || r >= 0xf900 && r <= 0xfaff ||
		r >= 0x20000 && r <= 0x2a6df || r >= 0x2a700 && r <= 0x2b81f || r >= 0x2b920 && r <= 0x2ceaf ||
		r >= 0x2f800 && r <= 0x2fa1f
}

// isPieceSpace reports whether SentencePiece reads r as a space although Unicode does not.
func isPieceSpace(r rune) bool {
	return r >= 0x200b && r <= 0x200f || r == '▁' || r == 0xfeff || r == utf8.RuneError
}

// isPieceControl reports whether SentencePiece drops r.
func isPieceControl(r rune) bool {
	return r > 0 && r < ' ' && r != '\f' || r == 0x7f || r == 0x8f || r == 0x9f
}
