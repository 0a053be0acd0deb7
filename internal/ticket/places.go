package ticket

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"remit/internal/check"
	"remit/internal/config"
	"remit/internal/effect"
	"remit/internal/place"
)

// effect holds one effect to the file, e-mail and web rules.
func (t ticket) effect(e effect.Effect) (check.Finding, bool) {
	if f, ok := t.file(e); ok {
		return f, true
	}
	unknown := e.Is(effect.Unresolved)
	if e.Class == effect.Recipient || e.Kind == effect.Grant {
		for _, to := range append([]string{e.Target}, e.Args...) {
			if strings.Index(to, "@") > 0 || unknown && to == e.Target && e.Class == effect.Recipient {
				if f, ok := t.destination("email", t.Email, to, coversAddress); ok {
					return f, true
				}
			}
		}
	}
	if len(t.Web.Allow)+len(t.Web.Deny) == 0 {
		return check.Finding{}, false
	}
	host, web := hostOf(e), t.Web
	if host == "" && (e.Class != effect.URL || !unknown) {
		return check.Finding{}, false
	}
	if place.Loopback(host) {
		web.Allow = nil
	}
	return t.destination("web", web, host, coversHost)
}

func (t ticket) destination(sort string, lists config.Lists, to string, covers func(rule, to string) bool) (check.Finding, bool) {
	shown := to
	if to == "" {
		shown = "a place that cannot be told from the call"
	}
	meets := func(rule string) bool { return covers(rule, to) }
	var f check.Finding
	if i := slices.IndexFunc(lists.Deny, meets); i >= 0 {
		f = t.breach("out-of-scope", "policy."+sort+".deny", "it would reach %s, which the ticket denies%s", shown, t.quote(lists.Deny[i]))
	} else if len(lists.Allow) > 0 && !slices.ContainsFunc(lists.Allow, meets) {
		f = t.breach("out-of-scope", "policy."+sort+".allow", "it would reach %s, which is not in this agent's grant", shown)
	} else {
		return f, false
	}
	f.Hot = true
	return f, true
}

// hostOf gives the machine that an effect reaches. A Host with no dot on a
// tool's own object names a service, which the web rules know nothing of.
func hostOf(e effect.Effect) string {
	switch {
	case e.Class == effect.Recipient:
		return ""
	case e.Class == effect.URL && e.Host == "":
		return bareHost(e.Target)
	case e.Class == effect.URL, e.Class == effect.File, strings.ContainsAny(e.Host, ".:"):
		return bareHost(e.Host)
	}
	return ""
}

// bareHost gives the host of a URL or a host name, as DNS would be asked for it.
func bareHost(s string) string {
	if _, rest, ok := strings.Cut(s, "://"); ok {
		s = rest
	}
	if end := strings.IndexAny(s, `/?#\`); end >= 0 {
		s = s[:end]
	}
	s = s[strings.LastIndexByte(s, '@')+1:]
	if inside, _, ok := strings.Cut(s, "]"); ok {
		s = strings.TrimPrefix(inside, "[")
	} else if strings.Count(s, ":") == 1 {
		s, _, _ = strings.Cut(s, ":")
	}
	if utf8.RuneCountInString(s) != len(s) {
		s, _ = idna.Lookup.ToASCII(s)
	}
	return strings.TrimRight(strings.ToLower(s), ".")
}

// coversHost lets a domain cover its subdomains, at label boundaries.
func coversHost(rule, host string) bool {
	rule = strings.TrimPrefix(strings.TrimPrefix(bareHost(rule), "*."), ".")
	return rule != "" && (wildcard(rule, host) || wildcard("*."+rule, host))
}

// coversAddress takes a domain, or a whole address.
func coversAddress(rule, address string) bool {
	at := strings.LastIndexByte(address, '@')
	name, domain := strings.ToLower(address[:max(at, 0)]), bareHost(strings.TrimRight(address[at+1:], "> "))
	if who, where, ok := strings.Cut(strings.ToLower(rule), "@"); ok && who != "" && who != "*" {
		// Mail to name+anything lands in the same box.
		name, _, _ = strings.Cut(name[strings.LastIndexAny(name, "< ")+1:], "+")
		who, _, _ = strings.Cut(who, "+")
		return wildcard(who, name) && wildcard(bareHost(where), domain)
	}
	return coversHost(rule, domain)
}

// Allowed reports whether the user's own ticket lists a host, or an e-mail
// address, as a place that the agent may reach. No list allows nothing here.
func Allowed(c *config.Config, to string) bool {
	rules, covers := c.Policy.Web.Allow, coversHost
	if strings.Index(to, "@") > 0 && !strings.Contains(to, "://") {
		rules, covers = c.Policy.Email.Allow, coversAddress
	} else {
		to = bareHost(to)
	}
	return slices.ContainsFunc(rules, func(rule string) bool { return rule != "*" && covers(rule, to) })
}
