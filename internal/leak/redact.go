package leak

import (
	"slices"
	"strings"

	"remit/internal/secret"
)

// Redact replaces what Find gives.
func (s *Session) Redact(text string) string { return secret.Replace(text, s.Find(text)) }

// Find gives the secrets in text: those that a pattern knows, and those that
// the session has seen, whole, in part or encoded.
func (s *Session) Find(text string) []secret.Match {
	found := s.patterned(text)
	// Only a send is worth a read of the vault in a session with no secrets.
	if s.load(); len(s.known.values) == 0 {
		return found
	}
	x := s.index(false)
	var seen []secret.Match
	for _, f := range x.locate(text) {
		if n := len(seen) - 1; n < 0 || f.end > seen[n].End {
			seen = append(seen, wholeWords(text, f.start, f.end))
		}
	}
	found = secret.Merge(found, seen)
	return secret.Merge(found, x.encoded(text, found))
}

// wholeWords widens a span, since the letters on either side of a fragment are
// the secret's too.
func wholeWords(text string, start, end int) secret.Match {
	for start > 0 && alnum(text[start-1]) {
		start--
	}
	for end < len(text) && alnum(text[end]) {
		end++
	}
	return secret.Match{Start: start, End: end, Kind: secret.Secret}
}

// maxDecoded is how many bytes of one text are decoded in order to redact it.
const maxDecoded = 8 << 10

// encoded gives the words that are a disguise of a known value, leaving out
// those that were found already.
func (x *index) encoded(text string, found []secret.Match) (more []secret.Match) {
	room := maxDecoded
	for start, end := 0, 0; start < len(text) && room > 0; start = end + 1 {
		for end = start; end < len(text) && (base64Value(text[end]) >= 0 || text[end] == '%'); end++ {
		}
		word := text[start:end]
		if len(word) < 2*window || len(word) > room || !secret.Random(word) && strings.Trim(word, "%0123456789abcdefABCDEF") != "" {
			continue
		}
		next, _ := slices.BinarySearchFunc(found, start, func(m secret.Match, at int) int { return m.End - 1 - at })
		if next < len(found) && found[next].Start < end {
			continue
		}
		hit := false
		room -= len(word) + 64
		unmask(word, func(plain string) { hit = hit || len(x.locate(plain)) > 0 })
		if hit {
			more = append(more, secret.Match{Start: start, End: end, Kind: secret.Secret})
		}
	}
	return more
}

// patterned is secret.Find. It keeps its answer for the longest text, which is
// a result that is first learnt from and then redacted.
func (s *Session) patterned(text string) []secret.Match {
	if len(text) < len(s.searched) {
		return secret.Find(text)
	} else if text != s.searched {
		s.searched, s.matches = text, secret.Find(text)
	}
	return slices.Clone(s.matches)
}
