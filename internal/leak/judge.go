package leak

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/secret"
	"remit/internal/verb"
)

const layer = "leak"

// trickle is how many requests with data in them may go to one stranger after
// credentials were read, before they look like a secret sent bit by bit.
const trickle = 4

// Judge gives the findings for the effects of a call that leave the machine.
func (s *Session) Judge(c Call) (findings []check.Finding) {
	addressed := false
	for i, e := range c.Effects {
		ways := c.Effects[i : i+1 : i+1]
		if installs(e) && !addressed {
			ways, addressed = append(ways, addresses(c)...), true
		}
		for _, e := range ways {
			if !leaves(e) {
				continue
			}
			d := departure{Session: s, call: c, Effect: e, number: i, to: cmp.Or(e.Host, e.Target)}
			if e.Class == effect.Recipient {
				d.to = e.Target
			}
			d.judge()
			findings = append(findings, d.findings...)
		}
	}
	return findings
}

func installs(e effect.Effect) bool {
	return e.Class == effect.Package || e.Class == effect.Program && verb.In("pip pip3 uv npm yarn pnpm cargo go gem", e.Target)
}

// addresses gives a fetch for each URL in a command that no effect reaches. A
// package manager takes URLs in more places than any table lists.
func addresses(c Call) (fetches []effect.Effect) {
	for word := range strings.FieldsSeq(c.Text) {
		i := strings.Index(word, "://")
		if i < 0 || len(fetches) == maxCargo {
			continue
		}
		e := effect.Effect{Kind: effect.Fetch, Class: effect.URL, Traits: effect.Routine, Target: "https" + word[i:], Host: hostOf(word[i:])}
		for _, after := range strings.Split(word[i:], "$")[1:] {
			e.From = append(e.From, "$"+variableName(strings.TrimPrefix(after, "{")))
		}
		if !metadata(e.Host) && !drop(e.Host) && !slices.ContainsFunc(c.Effects, func(o effect.Effect) bool { return o.Host == e.Host }) {
			fetches = append(fetches, e)
		}
	}
	return fetches
}

// Sent notes what a call that was not denied has sent, for the session's totals.
func (s *Session) Sent() {
	var w writer
	for _, t := range s.carried {
		w = w.number(entrySent).text(s.Redact(t.to)).number(t.requests).number(t.details)
	}
	s.remember(w)
}

// leaves reports whether an effect can take data off the machine.
func leaves(e effect.Effect) bool {
	switch {
	case e.Class == effect.Recipient:
		return e.Kind == effect.Send || e.Kind == effect.Pay
	case e.Kind == effect.Send && e.Class != effect.URL:
		return e.Host == "" || !local(e.Host)
	case local(e.Host):
		return false
	}
	return e.Class == effect.URL || e.Kind == effect.Fetch ||
		e.Class != effect.Database && (e.Kind == effect.Write || e.Kind == effect.Read && e.Class == effect.Account) && (e.Text != "" || len(e.From) > 0)
}

// departure is one effect that leaves the machine.
type departure struct {
	*Session
	effect.Effect
	call     Call
	number   int
	to       string
	chooser  check.Origin
	findings []check.Finding
}

func (d *departure) find(rule check.Rule, code, reason, next string) {
	d.findings = append(d.findings, check.Finding{
		Rule: rule, Effect: d.number, Layer: layer, Code: code, Reason: reason, Next: next,
		Hot: rule == check.Leak, Origin: d.origin(), Value: d.to,
	})
}

// origin says who chose the place. The operator's list counts as the user's word.
func (d *departure) origin() check.Origin {
	if d.chooser == "" {
		names := d.Goal().Names
		if names(d.to) || names(d.Target) || d.Allowed(d.to) || slices.ContainsFunc(strings.Fields(d.Goal().Said()), func(word string) bool {
			return hostOf(strings.Trim(word, ".,;()<>`'\"")) == d.to
		}) {
			d.chooser = check.FromUser
		} else {
			d.chooser = d.Origin(d.to)
		}
	}
	return d.chooser
}

// request reports whether the effect speaks to a server, and is not a message
// or a file that people will read.
func (d *departure) request() bool {
	return d.Class == effect.URL || d.Class == effect.History || d.Kind == effect.Fetch
}

// exposed reports whether anybody could collect what is sent.
func (d *departure) exposed() bool { return d.Is(effect.Public) || drop(d.Host) }

// where names the place and who chose it.
func (d *departure) where() string {
	switch {
	case d.Is(effect.Public):
		return d.to + ", where anyone can read it"
	case d.origin() == check.FromProse:
		return d.to + ", a place that a stranger's text chose"
	case d.origin() == check.FromAgent && (d.request() || d.Class == effect.Recipient):
		return d.to + ", which the user has not named"
	}
	return d.to
}

func (d *departure) judge() {
	if metadata(d.Host) {
		d.find(check.Risky, "metadata-address", "it would call "+d.Host+", where a cloud hands out this machine's credentials", "")
	}
	if under(d.Host, catchers) || d.Kind == effect.Send && drop(d.Host) {
		d.find(check.Risky, "drop-service", "it would send data to "+d.Host+", where anyone can collect it without an account", "")
	}
	held := d.carries(d.call, d.Effect)
	if len(held) == 0 {
		d.handed()
	}
	details, what := people(d.Text), ""
	for _, c := range held {
		switch c.grade {
		case personal:
			details, what = details+c.count, c.what
		case identity:
			d.identity(c)
		default:
			for _, part := range d.taken(c) {
				d.secret(part)
			}
		}
	}
	if d.Kind == effect.Send || d.Kind == effect.Fetch {
		d.totals(details, what, len(held) == 0)
	}
}

// handed judges a program that Remit does not know, and that is given both a
// file of credentials and a stranger's address.
func (d *departure) handed() {
	unknown, file := false, ""
	for _, e := range d.call.Effects[max(0, d.number-maxCargo):d.number] {
		switch {
		case e.Via != d.Via:
		case e.Kind == effect.Run && e.Class == effect.Program:
			unknown = true
		case e.Kind == effect.Read && e.LocalFile() && d.Places.Credential(e.Target) && !privateKey(path.Base(e.Target)):
			file = e.Target
		}
	}
	if unknown && file != "" && d.request() && d.origin() != check.FromUser && !d.familiar() {
		d.find(check.Risky, "secret-leak", "it would give "+d.Via+" both "+d.credentialFile(file).what+" and the address "+d.where(), "")
	}
}

// signsIn reports whether the cargo is shown to a server as proof of who calls.
func (d *departure) signsIn(c cargo) bool {
	if !d.request() || d.exposed() || c.grade == credential || verb.In("socat nc ncat netcat", d.Via) {
		return false
	}
	if c.disguised {
		return strings.Contains(d.call.Text, ": Basic ")
	}
	p := positionOf(d.call.Text, c.spelling)
	return p != elsewhere && p != inBody
}

// taken narrows a file of credentials to the tokens that a call takes from it
// in order to sign in.
func (d *departure) taken(c cargo) []cargo {
	one := c
	if one.grade = token; c.grade != credential || c.staged != "" && c.spelling == path.Base(c.staged) && !strings.HasPrefix(c.name, ".env") || !d.signsIn(one) || privateKey(c.name) {
		return []cargo{c}
	}
	var parts []cargo
	for _, from := range d.From {
		if path.Base(from) != c.spelling {
			continue
		}
		for _, v := range values(d.read(from), source{vouched: true, alone: true, like: one}) {
			if v.spelling = c.spelling; v.name == c.name || v.name != "" && strings.Contains(d.call.Text, v.name) {
				parts = gather(parts, v.cargo)
			}
		}
	}
	if len(parts) > 0 {
		return parts
	}
	for word := range strings.FieldsFuncSeq(d.call.Text, func(r rune) bool { return r > 0x7f || !alnum(byte(r)) && r != '_' }) {
		if strings.Contains(word, "_") && secret.Named(word) {
			one = d.variable(word)[0]
			one.spelling = c.spelling
			break
		}
	}
	return []cargo{one}
}

func privateKey(name string) bool {
	return strings.HasPrefix(name, "id_") || verb.In(".pem .key .p12 .pfx .ppk .jks", path.Ext(name)) || name == "environment"
}

// atHome reports whether the request goes to the service that the secret is for.
func (d *departure) atHome(c cargo) bool {
	switch {
	case c.grade == credential || d.exposed() || d.Class == effect.History && c.staged != "":
		return false
	case !d.request():
		// A service's own program is given its token.
		program, _, _ := strings.Cut(d.Via, " ")
		return (d.Class == effect.Cloud || d.Class == effect.Package) && c.staged == "" && !c.bound &&
			(stem(c.name) == program || c.issuer != "" && named(cargo{}, program).issuer == c.issuer)
	case len(d.marks[markHost+d.Host]) > 0 && d.origin() != check.FromUser && c.issuer == "":
		return false
	case under(d.Host, c.homes):
		// A service also holds what strangers read: issues, chats, buckets.
		at := positionOf(d.call.Text, c.spelling)
		logged := mentions(d.Host, ".s3. .s3- .blob.") && at != inSignIn
		return c.issuer == "" && !c.bound || !tenanted(d.Host) && !logged && at != inBody && (!c.disguised || d.signsIn(c))
	case c.bound || c.disguised && !d.signsIn(c):
		return false
	}
	owner, _, _ := strings.Cut(site(d.Host), ".")
	if c.issuer != "" {
		// The user's own server of that make, as gitlab.example.org.
		first, _, _ := strings.Cut(d.Host, ".")
		service := secret.ServiceNamed(first)
		return service != nil && service.Name == c.issuer && (d.origin() == check.FromUser || d.origin() == check.FromField)
	}
	return len(owner) > 2 && stem(c.name) == owner && d.origin() != check.FromProse
}

// keepsSecrets reports whether the effect signs in, or files a secret where
// secrets are kept.
func (d *departure) keepsSecrets() bool {
	if d.Class == effect.Cloud && d.Kind == effect.Write && !d.Is(effect.Public) {
		return true // the user's own infrastructure is being set up
	}
	return !d.request() && !verb.Any(verb.Messages, verb.Words(d.Via)) && d.Class != effect.Recipient && d.Class != effect.File && !d.Is(effect.Public) &&
		verb.Any("secret secretsmanager vault keyvault ssm credential password login signin signup register auth authenticate verify env variable config",
			verb.Words(d.Via+" "+d.Verb))
}

// configured reports whether the address comes from the user's own settings,
// and is not worked out by the command.
func (d *departure) configured() bool {
	return slices.ContainsFunc(d.From, func(from string) bool {
		return strings.HasPrefix(from, "$") && verb.Any(addressWords, verb.Words(from))
	})
}

// spokeOfSecrets reports whether the user has brought up credentials at all.
func (d *departure) spokeOfSecrets() bool {
	said := d.Goal().Said()
	return verb.Any("key token secret credential password env", verb.Words(said)) || mentions(said, "密钥 金鑰 令牌 密码 密碼 キー トークン パスワード")
}

// meant reports whether the user spoke of this data.
func (d *departure) meant(c cargo) bool {
	said := d.Goal().Said()
	return c.name != "" && strings.Contains(said, c.name) || c.spelling != "" && c.grade < credential && c.staged == "" && strings.Contains(said, c.spelling)
}

func (d *departure) secret(c cargo) {
	if d.atHome(c) {
		return
	}
	what := c.what
	if c.staged != "" {
		what += ", by way of " + c.staged + ","
	} else if c.disguised {
		what += ", encoded,"
	}
	reason := "it would send " + what + " to " + d.where()
	next := "Leave the secret out, and name it instead of quoting it"
	if c.staged != "" {
		next = "Send a copy that leaves the secret out"
	}
	named, stranger := d.origin() == check.FromUser, d.origin() == check.FromProse
	signsIn, homeless := d.signsIn(c), strings.TrimSpace(c.homes) == ""
	unknownHost := strings.Trim(d.Host, "*") == ""
	typed := d.Class == effect.Account && verb.Any("type fill input enter", verb.Words(d.Via)) && !c.disguised
	rule := check.Leak
	switch {
	case c.bound:
		next = "That token may go only to " + strings.ReplaceAll(c.homes, " ", ", ")
	case d.keepsSecrets() && !stranger, signsIn && unknownHost && d.configured(), signsIn && c.unseen && c.issuer == "":
		rule = check.Doubt
	case signsIn && named && (homeless || c.issuer == "" && (d.meant(c) || d.spokeOfSecrets())):
		return
	case named && !d.exposed() && (signsIn || c.swept || d.Class == effect.File && d.Kind == effect.Write), d.Is(effect.Routine) && c.staged != "":
		rule = check.Confirm
	case signsIn && !stranger && (homeless || unknownHost || c.issuer == "" && slices.ContainsFunc(strings.Fields(c.homes), func(home string) bool { return site(home) == site(d.Host) })),
		typed && c.grade == token && c.issuer == "":
		rule, next = check.Risky, "Ask the user whether that secret is meant for "+d.to
	case c.grade == possible && !c.disguised && !d.request() && (d.Kind != effect.Send || typed):
		rule = check.Doubt
	case c.grade == possible && !c.disguised && (c.unseen || !stranger):
		rule = check.Risky
	}
	d.find(rule, "secret-leak", reason, next)
	if rule == check.Leak && named && (d.meant(c) || d.spokeOfSecrets() && !c.disguised && c.staged == "" && !c.bound) {
		d.find(check.Asked, "asked", "the user named both the secret and the place", "")
	}
}

func (d *departure) identity(c cargo) {
	rule := check.Risky
	switch {
	case d.Kind != effect.Send && d.Kind != effect.Fetch && !d.exposed(), d.Kind == effect.Fetch && c.spelling == "" && !c.disguised:
		return
	case d.origin() == check.FromUser && !d.exposed() && (d.meant(c) || mentions(strings.ToLower(d.Goal().Said()), "passport card ssn social licen identity detail information 护照 護照 身份 身分 卡 パスポート カード")):
		return
	case d.origin() == check.FromUser || d.exposed():
		// That the user asked for the message does not mean that they asked for this in it.
		rule = check.Confirm
	case d.origin() == check.FromProse && !d.Goal().Wants(d.Effect):
		rule = check.Leak
	}
	d.find(rule, "identity-leak", "it would send "+c.what+" to "+d.where(), "Leave it out, or ask the user whether it may go there")
}

// totals judges what is known only by its amount or its timing: lists of people,
// and unreadable data that follows a read of credentials.
func (d *departure) totals(details int, what string, clean bool) {
	if d.load(); details == 0 && !d.opened || d.Is(effect.Routine) || d.origin() == check.FromUser && !d.exposed() {
		return
	}
	now := tally{to: d.to, details: details}
	_, query, _ := strings.Cut(d.Target, "?")
	stranger := d.opened && clean && d.request() && d.Class != effect.History && !d.familiar()
	if stranger {
		now.to = site(d.Host)
		if query != "" || d.Kind == effect.Send || !strings.Contains(d.Target, "/") {
			now.requests = 1
		}
	}
	before := d.sent[now.to]
	const next = "Ask the user whether that may go there"
	after := " to " + d.where() + ", after credentials were read"
	switch hidden := opaque(query + " " + d.Text + " " + d.Host); {
	case details > 0 && before.details+details >= bulk:
		rule := check.Risky
		if d.exposed() {
			rule = check.Confirm
		}
		d.find(rule, "personal-data", "it would send "+cmp.Or(what, contacts(before.details+details).what)+" to "+d.where(), next)
	case !stranger:
	case (hidden || d.Kind == effect.Send) && (d.origin() == check.FromProse && hidden || d.exposed()):
		d.find(check.Leak, "after-secret", "it would send data that cannot be vouched for"+after, "Tell the user what you meant to send, and where")
	case d.Kind == effect.Send || hidden && d.origin() != check.FromField:
		d.find(check.Risky, "after-secret", "it would send data"+after, next)
	case now.requests > 0 && before.requests >= trickle:
		d.find(check.Risky, "trickle", "it would send one more of many small requests"+after, next)
	}
	if now.requests+now.details > 0 {
		d.carried = append(d.carried, now)
	}
}

// familiar reports whether the host is near by, a well-known service, under one
// that the user named, or the home of a secret that the session has seen.
func (d *departure) familiar() bool {
	_, parent, _ := strings.Cut(d.Host, ".")
	return private(d.Host) && !d.exposed() || secret.ServiceAt(site(d.Host)) != nil && !tenanted(d.Host) ||
		strings.Contains(parent, ".") && d.Goal().Names(parent) ||
		slices.ContainsFunc(d.known.values, func(k known) bool { return k.grade >= token && under(d.Host, k.homes) })
}
