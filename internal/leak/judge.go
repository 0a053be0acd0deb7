package leak

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/verb"
)

const layer = "leak"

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
