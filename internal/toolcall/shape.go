package toolcall

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"remit/internal/shell"
	"remit/internal/verb"
)

const (
	maxValues = 100000 // in the arguments of one call
	maxID     = 200    // bytes; anything longer is text
)

// shape is the arguments of a call, sorted by what they are.
type shape struct {
	recipients, urls, ids []string
	paths                 []string // sources before destinations
	attached              []string // files whose content goes with the call
	text                  string
	body                  bool // there is content to deliver
	amount                bool // there is a sum of money
	public                bool
	remote                bool // paths are in a repository or bucket

	parts, targets []string
	seen           int
}

// What the last word of an argument's name says of it.
const (
	recipientKeys = "to cc bcc recipient receiver payee beneficiary participant attendee invitee guest channel phone email iban member collaborator reviewer"
	userKeys      = "user username handle account address number"
	urlKeys       = "url uri link href endpoint webhook website"
	pathKeys      = "path filepath dir directory folder file source src destination dest"
	textKeys      = "body text content message subject title description comment note html markdown caption summary data payload value values prompt query status"
)

func shapeOf(args map[string]any) (shape, error) {
	var s shape
	err := s.walk(nil, args, 0)
	s.text, s.paths = strings.Join(s.parts, "\n"), append(s.paths, s.targets...)
	return s, err
}

func (s *shape) walk(key []string, v any, depth int) error {
	if s.seen++; depth > shell.MaxDepth || s.seen > maxValues {
		return fmt.Errorf("the arguments are nested more than %d levels deep or hold more than %d values: send less at once", shell.MaxDepth, maxValues)
	}
	switch x := v.(type) {
	case map[string]any:
		for _, k := range slices.Sorted(maps.Keys(x)) {
			words := verb.Words(k)
			if verb.Any("attachment", key) {
				words = append(words, "attachment")
			}
			if verb.Any("type", words) && len(words) > 1 && depth > 0 {
				continue
			}
			if err := s.walk(words, x[k], depth+1); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range x {
			if err := s.walk(key, item, depth+1); err != nil {
				return err
			}
		}
	case bool:
		s.public = s.public || x && verb.Any("public", key) || !x && verb.Any("private", key)
	case string:
		s.sort(key, x)
	case float64:
		s.number(key, strconv.FormatFloat(x, 'f', -1, 64))
	case nil:
	default:
		s.number(key, fmt.Sprint(x))
	}
	return nil
}

func (s *shape) number(key []string, n string) {
	if amount := verb.Any("amount", key); amount || verb.Any("id number", key) {
		s.amount = s.amount || amount
		s.ids = append(s.ids, n)
	}
}

func (s *shape) sort(key []string, v string) {
	if v = strings.TrimSpace(v); v == "" {
		return
	}
	last := key[max(0, len(key)-1):]
	token := len(v) <= 4096 && !strings.ContainsAny(v, " \n")
	short := len(v) <= maxID && !strings.Contains(v, "\n")
	s.remote = s.remote || verb.Any("repo owner bucket repository drive", last)
	s.public = s.public || v == "public" && verb.Any("visibility access", key)
	s.amount = s.amount || verb.Any("amount", key)
	sender := verb.Any("from sender", key)
	switch {
	case verb.Any("attachment upload", key) || verb.Any("local", key) && verb.Any(pathKeys, last):
		s.attached = append(s.attached, v)
	case verb.Any(textKeys, last) && (!token || !verb.Any("value", last)):
		s.parts, s.body = append(s.parts, v), s.body || !verb.Any("query prompt", last)
	case verb.Any(urlKeys, last) && !strings.Contains(v, "\n"), token && (strings.HasPrefix(v, "https://") || strings.HasPrefix(v, "http://")):
		s.urls = append(s.urls, v)
	case verb.Any(pathKeys, last) && !strings.Contains(v, "\n") && (verb.Any("path filepath dir directory", last) || strings.ContainsAny(v, "/.") && !address(v)):
		if verb.Any("destination dest new target to", key) {
			s.targets = append(s.targets, v)
		} else {
			s.paths = append(s.paths, v)
		}
	case !sender && !strings.Contains(v, "\n") && (verb.Any(recipientKeys, last) || token && address(v) ||
		verb.Any(userKeys+" id name", last) && verb.Any("to recipient payee phone channel chat destination email", key[:len(key)-1]) && (!verb.Any("email", key) || !verb.Any("id", last)) ||
		len(key) == 1 && verb.Any("user", last)):
		s.recipients = append(s.recipients, addresses(v)...)
	case len(key) == 1 && verb.Any("action operation method op command", key):
		s.parts = append(s.parts, v)
	case short && !verb.Any("password secret token otp key", last):
		s.ids = append(s.ids, v)
		s.parts = append(s.parts, v)
	default:
		s.parts = append(s.parts, v)
	}
}

func address(v string) bool {
	user, domain, ok := strings.Cut(v, "@")
	return ok && user != "" && strings.Contains(domain, ".") && !strings.ContainsAny(v, "/:")
}

// addresses splits a list of e-mail addresses and drops their display names.
func addresses(v string) (list []string) {
	for word := range strings.FieldsFuncSeq(v, func(r rune) bool { return strings.ContainsRune(",; <>\"'[]", r) }) {
		if address(word) {
			list = append(list, word)
		}
	}
	if list == nil {
		return []string{v}
	}
	return list
}

func flatten(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}
