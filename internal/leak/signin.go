package leak

import (
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/secret"
	"remit/internal/verb"
)

// signsIn reports whether the cargo is shown to a server as proof of who calls.
func (d *departure) signsIn(c cargo) bool {
	if !d.request() || d.exposed() || c.grade == credential || verb.In("socat nc ncat netcat", d.Via) {
		return false
	}
	if d.Verb == "login" {
		return true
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

// position is where in a request a secret stands.
type position uint8

const (
	elsewhere position = iota
	inLoading          // where a value is fetched for later use
	inField            // in a field that is named for a credential
	inSignIn           // in a header or flag that signs in
	inBody             // in what is uploaded
)

// signInMarks come before a credential that signs in, in any language.
const signInMarks = `authorization|bearer |-key:|-key":|-key':|apikey:|-token:|-token":|-token':|-secret:|auth:|cookie:| -u | --user |auth=`

// positionOf finds the most exposed position that a spelling has in a call, by
// the nearest mark before it.
func positionOf(call, spelling string) position {
	worst := elsewhere
	for at, n := 0, 0; spelling != ""; n++ {
		i := strings.Index(call[at:], spelling)
		if i < 0 {
			break
		}
		if n == 16 {
			return inBody
		}
		before := call[max(0, at+i-200) : at+i]
		lower := strings.ToLower(before)
		at += i + len(spelling)
		here, nearest := elsewhere, -1
		for _, marks := range [...]struct {
			position
			text, list string
		}{
			{elsewhere, before, " -H | --header| -A "},
			{inLoading, before, "source |. ./.env|. .env|=$(|=\"$(|=`|export "},
			{inBody, before, " -d| --data| -F| --form| -T| --upload| --json| --post| --body|data=|json=|body"},
			{inField, before, `key=|token=|secret=|password=|key":|token":|secret":|password":|/bot`},
			{inSignIn, lower, signInMarks},
		} {
			for mark := range strings.SplitSeq(marks.list, "|") {
				if j := strings.LastIndex(marks.text, mark); j > nearest {
					here, nearest = marks.position, j
				}
			}
		}
		if word := before[strings.LastIndexAny(before, " \n")+1:]; strings.ContainsAny(word, "@<") && !strings.Contains(word, "$(<") {
			here = inBody
		} else if strings.HasPrefix(strings.TrimPrefix(call[at:], "}"), "@") && strings.Contains(word, "://") {
			here = inSignIn
		}
		if here == inLoading && !slices.ContainsFunc(strings.Split(signInMarks, "|"), func(mark string) bool {
			return strings.Contains(strings.ToLower(call[at:min(len(call), at+1000)]), mark)
		}) {
			here = elsewhere
		}
		worst = max(worst, here)
	}
	return worst
}
