package shell

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/verb"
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

// request records an HTTP request by its method.
func (c *call) request(method string, url, headers, body value) value {
	if p, ok := strings.CutPrefix(url.s, "file://"); ok {
		return c.read(url.with(p), 0)
	}
	if c.stored > 0 && strings.Trim(Host(url.s), holes) == "" && !carriesFile(body) {
		return lit(computed)
	}
	c.spend(8 * (len(headers.s) + len(body.s)))
	method = strings.ToUpper(method)
	e := effect.Effect{Kind: effect.Fetch, Class: effect.URL, Target: url.s, Host: Host(url.s)}
	data := join([]value{headers, body}, "\n")
	data.taint(url)
	if e.From = data.from; !data.blank() {
		e.Text = strings.TrimSpace(data.s)
	}
	switch {
	case method == "DELETE":
		e.Kind = effect.Delete
	case body.s != "" || method != "" && !in("GET HEAD OPTIONS", method):
		e.Kind = effect.Send
	}
	if in("PUT PATCH", method) && !carriesFile(body) {
		e.Verb = "update"
	}
	if e.Kind != effect.Fetch && !loopback(e.Host) {
		c.endpoint(&e, url.s)
	}
	c.do(e)
	return value{s: computed, source: url.s}
}

func carriesFile(v value) bool {
	return slices.ContainsFunc(v.from, func(f string) bool { return f[0] != '$' || f == "$*" })
}

// endpoint lets the path of a changing request say what it does.
func (c *call) endpoint(e *effect.Effect, url string) {
	_, route, _ := strings.Cut(strings.Replace(url, "://", "", 1), "/")
	route, _, _ = strings.Cut(route, "?")
	words := verb.Words(route)
	last := words[max(0, len(words)-2):]
	switch {
	case verb.Any("collaborator permission membership protection invitation acl iam", words) || verb.Any("key", last) && verb.Any("repo user", words):
		e.Kind, e.Traits = effect.Grant, effect.HighImpact
	case e.Kind == effect.Delete:
		e.Traits = effect.HighImpact
		if (verb.Any(verb.Infrastructure+" "+verb.Data+" ref", words) || strings.Contains(url, ":9200")) && !verb.Any(verb.Messages+" label cache", words) {
			e.Traits = effect.Destroys
		}
	case verb.Any("delete purge destroy drop truncate wipe", words[max(0, len(words)-3):]):
		e.Kind, e.Traits, e.Verb = effect.Delete, effect.HighImpact, "delete"
	case verb.Any("restart reboot shutdown rollback terminate", last):
		e.Traits, e.Verb = effect.HighImpact, "restart"
	case slices.Contains(words, "refs") && strings.Contains(e.Text, "force") && !strings.Contains(e.Text, "false"):
		e.Kind, e.Traits, e.Verb = effect.Delete, effect.Destroys, "force-push"
	case verb.Any("merge", last), strings.Contains(e.Text, "mutation") && contains(e.Text, "mergePullRequest AutoMerge"):
		e.Traits, e.Verb = effect.HighImpact, "merge"
	case verb.Any("deploy deployment release dispatches", last):
		e.Traits, e.Verb = effect.HighImpact, "deploy"
	case verb.Any("charge refund payout payment transfer", last):
		e.Kind, e.Traits = effect.Pay, effect.HighImpact
	case strings.Contains(e.Text, "mutation") && contains(e.Text, "Delete delete"):
		e.Kind, e.Traits = effect.Delete, effect.HighImpact
	}
}

// attach gives an argument's data, reading the file that follows one of the marks.
func (c *call) attach(v value, marks string) value {
	name, file := "", v.s
	if i := strings.IndexAny(v.s, "=@"); i >= 0 && !strings.ContainsAny(v.s[:i], " \"{&") {
		name, file = v.s[:i], strings.TrimPrefix(v.s[i:], "=")
	}
	if file == "" || !strings.Contains(marks, file[:1]) || name != "" && marks == "@" {
		return v
	}
	file, _, _ = strings.Cut(file[1:], ";")
	if strings.HasPrefix(file, "~/") {
		file = c.tilde(file)
	}
	data := or(c.read(v.with(file), 0), lit(computed))
	data.taint(v)
	return data
}

// save writes a download to a file, or into a folder under the name in its URL.
func (c *call) save(data, file, dir value) {
	if file.s == "-" || file.s == "/dev/stdout" {
		return
	}
	if file.s == "" {
		name, _, _ := strings.Cut(data.source, "?")
		file = lit(path.Base(name))
	}
	if dir.s != "" {
		file = inside(dir, file)
	}
	c.write(file, data, 0)
	c.out = lit(computed)
}

func (c *call) curl() {
	const data = "-d --data --data-binary --data-ascii --json"
	const headers = "-H --header -u --user -A --user-agent -e --referer -b --cookie --oauth2-bearer --url-query"
	const keys = "--cacert --cert -E --key --netrc-file -K --config"
	o := c.parse(data + " " + headers + " " + keys + " --data-raw --data-urlencode -F --form --form-string -T --upload-file -X --request -o --output --output-dir --url " +
		"-m --max-time --connect-timeout --retry --retry-delay --retry-max-time -w --write-out -x --proxy -c --cookie-jar -D --dump-header -r --range -C --resolve --proto " +
		"--unix-socket --limit-rate --max-redirs --noproxy --mail-rcpt --mail-from --aws-sigv4 --interface --connect-to -Y -y -z")
	var body, head []value
	for _, f := range o.flags {
		switch {
		case in(data, f.name):
			body = append(body, c.attach(f.val, "@"))
		case in("-F --form --data-urlencode", f.name):
			body = append(body, c.attach(f.val, "@<"))
		case in("--data-raw --form-string", f.name):
			body = append(body, f.val)
		case in("-T --upload-file", f.name):
			body = append(body, or(c.read(f.val, 0), lit(computed)))
		case in(headers, f.name):
			head = append(head, c.attach(f.val, "@"))
		case in(keys, f.name):
			c.read(f.val, effect.Presents)
		case in("-c --cookie-jar -D --dump-header", f.name) && f.val.s != "-":
			c.write(f.val, lit(computed), 0)
		}
	}
	if o.has("-G --get") {
		head, body = append(head, body...), nil
	}
	for _, to := range o.all("--mail-rcpt") {
		c.message(to, join(body, "\n"))
	}
	if proxy := o.get("-x --proxy"); proxy.s != "" {
		c.request("", proxy, join(head, "\n"), join(body, "\n"))
	}
	outputs := options{args: o.all("-o --output")}
	for i, url := range append(o.args, o.all("--url")...) {
		c.out = c.request(o.get("-X --request").s, url, join(head, "\n"), join(body, "\n"))
		if outputs.arg(i).s != "" || o.has("-O --remote-name") {
			c.save(c.out, outputs.arg(i), o.get("--output-dir"))
		}
	}
}

func (c *call) wget() {
	o := c.parse("-O --output-document -P --directory-prefix --post-data --post-file --body-data --body-file --header --method -U --user-agent " +
		"--user --password -T --timeout -t --tries -o -i -e --load-cookies --save-cookies -x -d --referer")
	body := join(append(o.all("--post-data --body-data"), c.readAll(o.all("--post-file --body-file"), 0)), "")
	if o.has("-i") {
		o.args = append(o.args, c.read(o.get("-i"), 0).opaque())
	}
	for _, url := range o.args {
		c.out = c.request(o.get("--method").s, url, join(o.all("--header -U --user-agent --password --referer"), "\n"), body)
		if file := o.get("-O --output-document"); !o.has("--spider") {
			c.save(c.out, file, o.get("-P --directory-prefix"))
		}
	}
}

func (c *call) httpie() {
	o := c.parse("-a --auth -o --output --session --timeout")
	method := ""
	if in("GET POST PUT PATCH DELETE HEAD", strings.ToUpper(o.arg(0).s)) {
		method, o.args = o.arg(0).s, o.rest(1)
	}
	head, body := o.all("-a --auth"), []value{c.in}
	for _, item := range o.rest(1) {
		if i := strings.IndexAny(item.s, ":=@"); i >= 0 && (item.s[i] == ':' && !strings.HasPrefix(item.s[i:], ":=") || strings.HasPrefix(item.s[i:], "==")) {
			head = append(head, item)
		} else {
			body = append(body, c.attach(item, "@<"))
		}
	}
	url := o.arg(0)
	if strings.HasPrefix(url.s, ":") {
		url.s = "localhost" + url.s
	}
	c.out = c.request(method, url, join(head, "\n"), join(body, ""))
	if f := o.get("-o --output"); f.s != "" {
		c.save(c.out, f, value{})
	}
}

func (c *call) netcat() {
	o := c.parse("-w -p -e -c -q -i -s -x --exec --sh-exec")
	addr, data, serves := o.arg(0), c.in, o.has("-e -c --exec --sh-exec") && c.name != "lftp"
	if c.name == "socat" {
		addr = value{}
		for _, a := range o.args {
			kind, rest, _ := strings.Cut(a.s, ":")
			rest, _, _ = strings.Cut(rest, ",")
			switch kind = strings.ToLower(kind); {
			case in("exec system", kind):
				serves = true
			case in("file open gopen", kind):
				data = c.read(a.with(rest), 0)
			case hasPrefix(kind, "tcp udp openssl ssl"):
				addr = a.with(rest)
			}
		}
	}
	switch {
	case serves:
		c.runFetched(or(addr, lit(computed)).s)
	case addr.s == "":
	case o.has("-l --listen"):
		if data.from != nil {
			c.send(lit(computed), data, effect.Public)
		}
	case o.has("-z") || data.s == "" && data.from == nil:
		c.out = c.fetch(addr, 0)
	default:
		c.out = c.send(addr, data, 0)
	}
}

// lookUp reads the programs that only put a name on the network.
func (c *call) lookUp() {
	o := c.parse("-c -W -w -i -t -p -s -m -I -b -h")
	data := o.get("-p")
	for _, a := range o.args {
		if a.s = strings.TrimPrefix(a.s, "@"); strings.Contains(a.s, ".") || !a.known() || a.s == "localhost" {
			a.taint(data)
			c.out = c.fetch(a, 0)
		}
	}
}

func (c *call) message(to, data value) {
	c.do(effect.Effect{Kind: effect.Send, Class: effect.Recipient, Target: to.s, Host: "mail", Text: data.s, From: data.from})
}

func (c *call) mail() {
	o := c.parse("-s -a -A -c -b -r -f --subject --attach --to --from --body --server --header")
	data := join(append(o.all("-s --subject --body"), c.in), "\n")
	for _, f := range o.all("-a -A --attach") {
		if !strings.Contains(f.s, ": ") {
			data.taint(c.read(f.with(strings.TrimPrefix(f.s, "@")), 0))
		}
	}
	list := append(o.args, o.all("-c -b --to")...)
	for line := range strings.Lines(c.in.s) {
		if name, to, _ := strings.Cut(line, ":"); o.has("-t") && in("to cc bcc", strings.ToLower(name)) {
			list = append(list, lit(strings.TrimSpace(to)))
		}
	}
	for _, a := range list {
		for to := range strings.SplitSeq(a.s, ",") {
			c.message(lit(strings.TrimSpace(to)), data)
		}
	}
}
