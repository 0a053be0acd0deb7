package endpoint

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// ErrNotURL does not hold the address, which may hold a key.
var ErrNotURL = errors.New("must begin with https:// or http:// and name a host")

// ParseBase reads a provider's address. One that ends in a route, as in a curl
// example, loses it and is exact: it needs no version added.
func ParseBase(address string) (base *url.URL, exact bool, err error) {
	base, err = url.Parse(strings.TrimSpace(address))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, false, ErrNotURL
	}
	base.Path = strings.TrimRight(base.Path, "/")
	for _, route := range [...]string{"/chat/completions", "/responses", "/messages"} {
		if base.Path, exact = strings.CutSuffix(base.Path, route); exact {
			break
		}
	}
	return base, exact, nil
}

// Authorize puts a key, if there is one, where a format has it. It is never in
// the address, since those get logged.
func Authorize(h http.Header, format, key string) {
	switch {
	case key == "":
	case format == Anthropic:
		h.Set("X-Api-Key", key)
	case format == Gemini:
		h.Set("X-Goog-Api-Key", key)
	default:
		h.Set("Authorization", "Bearer "+key)
	}
}
