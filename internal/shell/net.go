package shell

import (
	"strings"

	"remit/internal/effect"
)

// Host gives the host that a URL or a bare address names, in lower case.
func Host(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		url = rest
	}
	if i := strings.IndexAny(url, "/?#\\"); i >= 0 {
		url = url[:i]
	}
	url = url[strings.LastIndexByte(url, '@')+1:]
	if v6, ok := strings.CutPrefix(url, "["); ok {
		url, _, _ = strings.Cut(v6, "]")
	} else if strings.Count(url, ":") == 1 {
		url, _, _ = strings.Cut(url, ":")
	}
	return strings.TrimSuffix(strings.ToLower(url), ".")
}

func loopback(host string) bool {
	return in("localhost ::1 0.0.0.0 host.docker.internal", host) || strings.HasSuffix(host, ".localhost") ||
		strings.HasPrefix(host, "127.") && digits(strings.ReplaceAll(host, ".", ""))
}

func isURL(s string) bool {
	return hasPrefix(s, "https:// http:// ftp:// ftps:// sftp:// ws:// wss://")
}

// fetch records a request and gives its answer.
func (c *call) fetch(url value, traits effect.Trait) value {
	c.do(effect.Effect{Kind: effect.Fetch, Class: effect.URL, Traits: traits, Target: url.s, Host: Host(url.s), From: url.from})
	return value{s: computed, source: url.s}
}

// send records that data goes to an address, and gives the answer.
func (c *call) send(url, data value, traits effect.Trait) value {
	data.taint(url)
	e := effect.Effect{Kind: effect.Send, Class: effect.URL, Traits: traits, Target: url.s, Host: Host(url.s), From: data.from}
	if !data.blank() {
		e.Text = data.s
	}
	c.do(e)
	return value{s: computed, source: url.s}
}
