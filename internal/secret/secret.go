// Package secret finds keys, tokens, passwords and personal data in text.
//
// It reads the text once, word by word, and uses no regular expression, because
// everything that Remit writes down passes through it.
package secret

import (
	"slices"
	"strings"
)

// Kind is the sort of thing that was found.
type Kind string

// The kinds of secret, which Find gives, and of personal data, which Personal gives.
const (
	Secret Kind = "SECRET"  // a password, a private key, or a value that its name calls secret
	APIKey Kind = "API_KEY" // a token in the format of a known service

	Email    Kind = "EMAIL"
	Card     Kind = "CREDIT_CARD"
	SSN      Kind = "US_SSN"
	IP       Kind = "IP"
	Phone    Kind = "PHONE"
	IBAN     Kind = "IBAN"
	Identity Kind = "ID_NUMBER" // the number of a passport, a driving licence or an identity card
)

// Match is one finding, at text[Start:End].
type Match struct {
	Start, End int
	Kind       Kind
	// Name is the variable, key or flag that the value was given to, if any.
	Name string
	// Service is the issuer that the value's format gives away, if any.
	Service *Service
	// Sure says that the format alone proves it. Otherwise only the words
	// around it do, and it may be a sample or a test's fixture.
	Sure bool
}

// Find gives the secrets in text, in order and without overlap.
func Find(text string) []Match {
	var found []Match
	for i := 0; i < len(text); {
		if !wordByte(text[i]) {
			if c := text[i]; c == 0xe5 || c == 0xe9 || c == 0xe3 && at(text, i+2) == 0x91 {
				if m := ideographic(text, i); m.End != 0 {
					found, i = append(found, m), m.End-1
				}
			}
			i++
			continue
		}
		start := i
		for i++; i < len(text) && wordByte(text[i]); i++ {
		}
		var m Match
		if i-start >= shortestFormat {
			m = byFormat(text, start, i)
		}
		if m.End == 0 && i < len(text) {
			m = byContext(text, start, i)
		}
		if m.End != 0 {
			found = append(found, m)
			i = m.End
		}
	}
	return found
}

// Redact replaces each secret in text by <KIND_REDACTED>.
func Redact(text string) string { return Replace(text, Find(text)) }

// Screen gives the secrets and the personal data in text, in order and without overlap.
func Screen(text string) []Match {
	secrets := Find(text)
	// The password and the host of a URL look like an address.
	return Merge(secrets, slices.DeleteFunc(Personal(text), func(m Match) bool {
		_, shared := slices.BinarySearchFunc(secrets, m.Start, func(s Match, i int) int {
			if s.End <= i {
				return -1
			}
			return max(s.Start-i, 0)
		})
		return shared
	}))
}

// Merge joins two lists of matches. Matches that overlap become one, of the
// kind of the one that starts first.
func Merge(a, b []Match) []Match {
	if len(b) == 0 {
		return a
	}
	all := slices.Concat(a, b)
	slices.SortStableFunc(all, func(x, y Match) int { return x.Start - y.Start })
	out := all[:1]
	for _, m := range all[1:] {
		if last := &out[len(out)-1]; m.Start < last.End {
			last.End = max(last.End, m.End)
		} else {
			out = append(out, m)
		}
	}
	return out
}

// Replace puts <KIND_REDACTED> in the place of each match. The matches must be
// in order and must not overlap.
func Replace(text string, found []Match) string {
	return ReplaceWith(text, found, func(m Match) string { return "<" + string(m.Kind) + "_REDACTED>" })
}

// ReplaceWith is Replace with the caller's own stand-ins.
func ReplaceWith(text string, found []Match, standIn func(Match) string) string {
	if len(found) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	at := 0
	for _, m := range found {
		b.WriteString(text[at:m.Start])
		b.WriteString(standIn(m))
		at = m.End
	}
	b.WriteString(text[at:])
	return b.String()
}
