package words

import (
	"iter"
	"strings"
)

// Bare gives a Normal value without what an agent adds or drops freely when it
// copies one: a scheme, "www.", a final slash, the sigil of a handle.
func Bare(value string) string {
	value = strings.TrimSpace(value)
	if scheme, rest, ok := strings.Cut(value, "://"); ok && len(scheme) <= 10 && !strings.Contains(scheme, " ") {
		value = rest
	}
	value = strings.TrimPrefix(strings.TrimPrefix(value, "mailto:"), "www.")
	return strings.TrimRight(strings.TrimLeft(value, "@#+~("), "/.")
}

// Host gives the host of a Bare URL, or "" for anything else.
func Host(value string) string {
	host := value
	if i := strings.IndexAny(value, "/?#"); i >= 0 {
		host = value[:i]
	}
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		if host == value && !strings.Contains(host, ":") {
			return "" // a mail address
		}
		host = host[at+1:]
	}
	host, _, _ = strings.Cut(host, ":")
	dot := strings.LastIndexByte(host, '.')
	if dot < 1 || dot == len(host)-1 || strings.ContainsAny(host, " \n") ||
		digit(host[len(host)-1]) && strings.Count(host, ".") != 3 {
		return ""
	}
	return host
}

// Addresses gives the links, mail addresses and account or phone numbers of
// Normal text, each Bare.
func Addresses(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range strings.FieldsFuncSeq(text, endsAddress) {
			if token = strings.TrimRight(token, ".:!?*"); IsAddress(token) && !yield(Bare(token)) {
				return
			}
		}
	}
}

func endsAddress(r rune) bool {
	return r <= ' ' || r > '~' || strings.IndexByte("\"'`<>()[]{},;|", byte(r)) >= 0
}

// IsAddress reports whether a Normal token says where something could go.
func IsAddress(token string) bool {
	if len(token) < 6 || strings.Contains(token, " ") {
		return false
	}
	if strings.Contains(token, "://") || strings.HasPrefix(token, "www.") {
		return true
	}
	if at := strings.IndexByte(token, '@'); at > 0 {
		return strings.Contains(token[at:], ".") && !digit(token[len(token)-1])
	}
	digits := 0
	for _, c := range []byte(strings.TrimPrefix(token, "+")) {
		if digit(c) {
			digits++
		} else if !alnum(c) {
			return false
		}
	}
	return digits >= minLongNumber
}
