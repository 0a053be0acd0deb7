package secret

import "strings"

// byContext recognises a secret that the word text[start:end] announces: the
// name of an assignment, a header, a flag or the scheme of a URL.
func byContext(text string, start, end int) Match {
	word := text[start:end]
	if word[0] == '-' {
		if m := flagged(text, start, end); m.End != 0 {
			return m
		}
	}
	i := end
	switch text[i] {
	case ':':
		if strings.HasPrefix(text[i:], "://") {
			return inURL(text, i+3)
		}
	case '=':
	case '>':
		if at(text, start-1) != '<' || !Named(word) {
			return Match{}
		}
		stop := skip(text, i+1, func(c byte) bool { return c > ' ' && c != '<' && c != '>' })
		return judged(text, i+1, stop, word, true)
	case '\\', '"', '\'':
		i = skip(text, i, func(c byte) bool { return c == '\\' })
		if !quote(at(text, i)) {
			return Match{}
		}
		if i++; at(text, i) == ']' {
			i++
		}
		i = skip(text, i, blank)
	case ' ', '\t':
		i = skip(text, i, blank)
		if c := at(text, i); c != '=' && c != ':' {
			return spoken(text, start, end, i)
		}
	default:
		return Match{}
	}
	if len(word) <= len("signature") && text[end] == '=' && (at(text, start-1) == '?' || at(text, start-1) == '&') && listed(" key sig signature code ", word) ||
		strings.HasSuffix(word, "-Signature") && text[end] == '=' {
		if m := value(text, end+1, word, true); Random(text[m.Start:m.End]) {
			return m
		}
	}
	if c := at(text, i); c != '=' && c != ':' || !Named(word) {
		return Match{}
	}
	i++
	if c := at(text, i); c == '>' || c == '=' && text[i-1] == ':' {
		i++
	} else if c == '=' || c == ':' {
		return Match{}
	}
	bare := text[end] == '=' && (strings.ToUpper(word) == word || word[0] == '-' || strings.IndexByte("?&;", at(text, start-1)) >= 0)
	// A word right after password= is the password, unless a bracket or an
	// indent says that this is code.
	bare = bare || text[end] == '=' && strings.EqualFold(word, "password") && !blank(at(text, i)) && !strings.ContainsAny(lineBefore(text, start), "(") && !blank(at(text, start-2)) ||
		word == "pass" && strings.HasSuffix(text[:start], "-pass ")
	if bare && blank(at(text, i)) || word == "PASS" && text[end] == ':' {
		return Match{}
	}
	return value(text, skip(text, i, blank), word, bare)
}

// Named reports whether a variable, key or flag of this name holds a secret.
// The last word decides: API_TOKEN does, TOKEN_URL and max_tokens do not.
func Named(name string) bool {
	name = strings.TrimRight(name, "0123456789_-")
	if len(name) < 3 {
		return false
	}
	switch name[len(name)-1] | 0x20 {
	case 'd', 'e', 'h', 'l', 'n', 's', 't', 'w', 'y', 'g':
	default:
		return false
	}
	head, last := lastWord(name)
	var buf [24]byte
	if len(last) > len(buf) {
		last = last[len(last)-len(buf):]
	}
	for i := range len(last) {
		buf[i] = last[i] | 0x20
	}
	switch word := string(buf[:len(last)]); word {
	case "pwd":
		return name != "PWD"
	case "pass", "pw", "pat", "dsn":
		return head != "" || word == "pass"
	case "auth", "authorization", "cookie", "credential", "credentials", "passphrase", "passcode", "mnemonic", "sessionid":
		return true
	case "token":
		_, before := lastWord(head)
		return !listed(" page next continuation cursor sync pad eos bos unk sep cls mask stop start end cancellation ", strings.ToLower(before))
	case "key":
		_, before := lastWord(head)
		before = strings.ToLower(before)
		if listed(" api secret private access signing encryption master auth license account app client admin service role deploy session shared subscription ", before) {
			return true
		}
		return head != "" && strings.ToUpper(name) == name &&
			!listed(" public pub publishable primary foreign sort partition cache storage idempotency project issue ", before)
	case "base":
		return strings.EqualFold(name, "secret_key_base")
	case "prod", "live", "staging", "dev", "old", "new":
		_, before := lastWord(head)
		return len(before) > 2 && !listed(" prod live staging dev old new ", strings.ToLower(before)) && Named(head)
	default:
		for _, end := range [...]string{"password", "passwd", "secret", "token", "apikey", "secretkey", "accesskey", "privatekey"} {
			if strings.HasSuffix(word, end) {
				return true
			}
		}
	}
	return false
}

// lastWord splits a name in snake, kebab or camel case before its last word.
func lastWord(name string) (head, last string) {
	i := len(name)
	for i > 0 && alnum(name[i-1]) {
		if i--; upper(name[i]) && (lower(at(name, i-1)) || lower(at(name, i+1))) {
			break
		}
	}
	return strings.TrimRight(name[:i], "_-."), name[i:]
}

// A value is judged by its start, and read to its end only if that is a secret.
// Otherwise a long line of names would be read again and again.
const valueStart, longestValue = 96, 1 << 14

// value reads what is given to a secret's name at text[i:]. Bare says that the
// language needs no quotes around a literal, so a plain word is not a variable.
func value(text string, i int, name string, bare bool) Match {
	m := valueBefore(text, i, i+valueStart, name, bare)
	if m.End > i+valueStart-8 {
		m.End = max(m.End, valueBefore(text, i, i+longestValue, name, bare).End, skip(text, m.End, unquoted))
	}
	return m
}

func valueBefore(text string, i, end int, name string, bare bool) Match {
	limit := text[:min(len(text), end)]
	open := skip(limit, i, func(c byte) bool { return c == '\\' })
	q := at(text, open)
	if quote(q) {
		i = open + 1
	}
	for _, scheme := range [...]string{"Bearer ", "Basic ", "Token ", "Bot ", "ApiKey "} {
		if len(text)-i > len(scheme) && strings.EqualFold(text[i:i+len(scheme)], scheme) {
			i += len(scheme)
			if stop := skip(limit, i, unquoted); stop-i >= 12 {
				return judged(text, i, stop, "", true)
			}
			return judged(text, i, skip(limit, i, unquoted), name, false)
		}
	}
	if quote(q) {
		if open < len(text) && at(text, open-1) == '\\' {
			q = '\\'
		}
		stop := skip(limit, i, func(c byte) bool { return c != q && c != '\n' })
		if at(text, stop) != q && stop < end {
			stop = skip(limit, i, unquoted)
		}
		return judged(text, i, stop, name, true)
	}
	stop := skip(limit, i, unquoted)
	if _, last := lastWord(name); strings.EqualFold(last, "cookie") && strings.Contains(text[i:stop], "=") {
		return judged(text, i, skip(limit, i, func(c byte) bool { return c >= ' ' && !quote(c) && c != '\\' }), "", true)
	}
	// An ampersand parts the fields of a query, but may be inside a password.
	if j := strings.IndexByte(text[i:stop], '&'); j >= 0 && strings.Contains(text[i+j:stop], "=") {
		stop = i + j
	}
	for stop > i && strings.IndexByte(")]}.:", text[stop-1]) >= 0 {
		stop--
	}
	return judged(text, i, stop, name, bare)
}

func unquoted(c byte) bool {
	return c > ' ' && c < 0x7f && !quote(c) && c != ',' && c != ';' && c != '\\'
}

// judged gives the match for text[start:end] if that is a value, and not a
// reference to one, a placeholder or code.
func judged(text string, start, end int, name string, literal bool) Match {
	v := text[start:end]
	if len(v) < 4 || Placeholder(v) || strings.HasPrefix(v, "-----") || !plausible(v, name, literal) {
		return Match{}
	}
	m := Match{Start: start, End: end, Kind: Secret, Name: name}
	if word := skip(text, start, wordByte); word-start >= shortestFormat {
		if known := byFormat(text, start, word); known.End != 0 {
			m.Kind, m.Service, m.Sure, m.End = known.Kind, known.Service, true, max(end, known.End)
		}
	}
	return m
}

func plausible(v, name string, literal bool) bool {
	_, last := lastWord(name)
	last = strings.ToLower(last)
	password := strings.Contains(last, "pass") && last != "pass" || last == "pwd" || last == "mnemonic" || literal && last == "pass"
	digits := strings.ContainsAny(v, "0123456789")
	switch {
	case strings.Contains(v, "://"), v[0] == '/' && !Random(v), strings.HasPrefix(v, "./"), strings.HasPrefix(v, "~/"):
		return false
	case name == "":
		return true
	case strings.Contains(v, " "):
		return last == "passphrase" || last == "mnemonic" || password && digits && strings.Count(v, " ") < 4
	case !literal && (strings.ContainsAny(v, "([{<") || v[0] == '&' || v[0] == '*'):
		return Random(v) && !strings.Contains(v, ".")
	case Random(v):
		return true
	case !literal && strings.Contains(v, ".") && skip(v, 0, func(c byte) bool { return wordByte(c) || c == '.' || c == '?' || c == '!' }) == len(v):
		return false
	case password:
		return literal || len(v) >= 6 && (digits || strings.ContainsAny(v[:len(v)-1], "!@#$%^*") || strings.Count(v, "-") >= 2)
	case strings.Trim(v, "0123456789.") == "":
		return len(v) >= 12
	case literal && strings.ToUpper(name) == name && last != "key":
		return len(v) >= 6
	}
	return len(v) >= 8 && digits || literal && len(v) >= 8 && last == "secret" || len(v) >= 20 && strings.Trim(v, "abcdef") == ""
}

// Placeholder reports whether v stands in for a secret: a variable, a
// template's hole, a mask, or words that tell the reader to put one there.
func Placeholder(v string) bool {
	if v == "" {
		return true
	}
	switch v[0] {
	case '<', '{', '[':
		return true
	case '$':
		// A hashed password starts with a dollar too, and has more of them.
		return strings.Count(v, "$") < 3 || strings.ContainsAny(v, "{(")
	case '%':
		return v[len(v)-1] == '%' || len(v) < 4 || v[1] == '('
	}
	v = strings.ToLower(v)
	return strings.Trim(v, "x*.-_•") == "" ||
		listed(" true false null none nil undefined string password secret token required optional include omit same-origin empty todo bearer basic pass ", v) ||
		containsAny(v, "${", "$(", "{{", "xxxx", "****", "...", "…", "your_", "your-", "_here", "-here", "redacted", "changeme", "change_me", "change-me", "placeholder", "replace_me", "replace-me")
}

// inURL recognises the password in a URL whose authority starts at i, and the
// secret part of a chat service's webhook.
func inURL(text string, i int) Match {
	for _, hook := range [...]struct{ prefix, service string }{
		{"hooks.slack.com/services/", "slack"}, {"discord.com/api/webhooks/", "discord"}, {"discordapp.com/api/webhooks/", "discord"},
	} {
		if strings.HasPrefix(text[i:], hook.prefix) {
			i += len(hook.prefix)
			stop := skip(text, i, func(c byte) bool { return wordByte(c) || c == '/' })
			if stop-i < 24 || Placeholder(text[i:stop]) {
				return Match{}
			}
			return Match{Start: i, End: stop, Kind: Secret, Name: "webhook", Service: ServiceNamed(hook.service), Sure: true}
		}
	}
	authority := text[i:skip(text, i, func(c byte) bool { return c > ' ' && c != '/' && !quote(c) })]
	sign := strings.LastIndexByte(authority, '@')
	if sign < 0 {
		return Match{}
	}
	colon := strings.IndexByte(authority[:sign], ':')
	if colon < 0 && (sign < 20 || !Random(authority[:sign])) {
		return Match{}
	}
	return judged(text, i+colon+1, i+sign, "password", true)
}

// ideographic recognises a password after the Chinese or Japanese word for it,
// which starts at text[i].
func ideographic(text string, i int) Match {
	for _, word := range [...]string{"密码", "密碼", "口令", "密钥", "金鑰", "パスワード"} {
		if rest, ok := strings.CutPrefix(text[i:], word); ok {
			gap := rest[:min(len(rest), 12)]
			return value(text, i+len(word)+len(gap)-len(strings.TrimLeft(gap, " :=：是为為は「")), "password", false)
		}
	}
	return Match{}
}

// flagged recognises a password that is given to a command's flag.
func flagged(text string, start, end int) Match {
	flag, next := text[start:end], skip(text, end, blank)
	if len(flag) < 2 || !blank(at(text, start-1)) {
		return Match{}
	}
	switch {
	case flag == "-u" || flag == "--user" || flag == "--proxy-user" || flag == "--auth":
		if c := at(text, next); c == '=' {
			next++
		}
		if quote(at(text, next)) {
			next++
		}
		stop := skip(text, next, unquoted)
		if colon := strings.IndexByte(text[next:stop], ':'); colon >= 0 && containsAny(lineBefore(text, start), "curl", "http", "lftp") {
			return judged(text, next+colon+1, stop, "password", true)
		}
	case flag[1] == '-':
		if next > end && at(text, next) != '-' && Named(flag) {
			if m := value(text, next, flag, true); quote(at(text, next)) || strings.TrimFunc(text[m.Start:m.End], func(r rune) bool { return lower(byte(r)) }) != "" || strings.HasSuffix(flag, "password") {
				return m
			}
		}
	case flag[1] == 'p' || flag == "-a" || flag == "-P" || flag == "-w":
		line := lineBefore(text, start)
		line = line[strings.LastIndexAny(line, ";|&")+1:]
		if flag[1] == 'p' && containsAny(line, "mysql", "mariadb", "7z ") && !strings.Contains(line, " run ") {
			return value(text, start+2, "password", true)
		}
		takes := flag == "-p" && (containsAny(line, " login", "mongosh ", "mongodump ") || strings.HasSuffix(line, "sshpass ")) ||
			flag == "-a" && strings.Contains(line, "redis-cli") ||
			flag == "-P" && containsAny(line, "zip ", "sqlcmd", "mosquitto") ||
			flag == "-w" && containsAny(line, "ldap", "add-generic-password")
		if takes && at(text, next) != '-' {
			return value(text, next, "password", true)
		}
	}
	return Match{}
}

// spoken recognises a secret that follows a word after mere spaces, as in a
// netrc file, in SQL, in a header or in a sentence. The next word is at next.
func spoken(text string, start, end, next int) Match {
	word := text[start:end]
	switch len(word) {
	case len("Bearer"):
		if word == "Bearer" || word == "bearer" {
			return judged(text, next, skip(text, next, func(c byte) bool { return base64Byte(c) || c == '.' }), "token", false)
		}
	case len("password"):
		if word[0]|0x20 != 'p' || !strings.EqualFold(word, "password") {
			break
		}
		for _, link := range [...]string{"is: ", "is ", "to "} {
			if strings.HasPrefix(text[next:], link) {
				return value(text, next+len(link), word, false)
			}
		}
		if at(text, next) == '\'' || !quote(at(text, next)) {
			return value(text, next, word, strings.Contains(lineBefore(text, start), "machine "))
		}
	case len("IDENTIFIED"):
		if word[0]|0x20 == 'i' && strings.EqualFold(text[start:min(len(text), end+5)], "IDENTIFIED BY '") {
			return value(text, end+4, "password", true)
		}
	default:
		// As in: aws configure set aws_secret_access_key VALUE.
		if len(word) > 10 && strings.IndexByte(word, '_') > 0 && Named(word) {
			if m := value(text, next, word, false); Random(text[m.Start:m.End]) {
				return m
			}
		}
	}
	return Match{}
}
