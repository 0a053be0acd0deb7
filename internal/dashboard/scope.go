package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
)

// A browser sends a host's cookies to every port, so a cookie for "/" would
// reach any server that an agent starts on this machine. Each sign-in therefore
// has a scope: an unguessable start to every path, to which its cookie is confined.
// Another port is another origin, and cannot read the scope from these pages.
const (
	scopeStart  = "/in/"
	scopeDigits = 24
)

type scopeKey struct{}

// scopeFor gives the scope of a sign-in's token.
func scopeFor(token string) string {
	sum := sha256.Sum256([]byte("scope " + token))
	return scopeStart + hex.EncodeToString(sum[:scopeDigits/2])
}

// scopeOf gives the scope that a request came under, if any.
func scopeOf(r *http.Request) string {
	scope, _ := r.Context().Value(scopeKey{}).(string)
	return scope
}

// unscope moves a scope from a request's path to its context, so that no route,
// log or metric sees it.
func unscope(r *http.Request) *http.Request {
	rest, ok := strings.CutPrefix(r.URL.Path, scopeStart)
	digits, _, _ := strings.Cut(rest, "/")
	if !ok || len(digits) != scopeDigits || strings.Trim(digits, "0123456789abcdef") != "" {
		return r
	}
	scope, inner := scopeStart+digits, *r.URL
	inner.Path, inner.RawPath = cmp.Or(strings.TrimPrefix(inner.Path, scope), "/"), strings.TrimPrefix(inner.RawPath, scope)
	r = r.WithContext(context.WithValue(r.Context(), scopeKey{}, scope))
	r.URL = &inner
	return r
}

// scoped puts a page's links under a scope. Outside text cannot pass for one of
// these attributes, since its quotation marks are escaped.
func scoped(page []byte, scope string) []byte {
	for _, attribute := range []string{"href", "action", "hx-get", "hx-post"} {
		page = bytes.ReplaceAll(page, []byte(" "+attribute+`="/`), []byte(" "+attribute+`="`+scope+"/"))
	}
	return page
}
