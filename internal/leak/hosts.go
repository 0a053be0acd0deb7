package leak

import (
	"strconv"
	"strings"

	"remit/internal/verb"
)

// hostOf gives the host at the start of a URL or of a setting's value.
func hostOf(s string) string {
	if _, rest, ok := strings.Cut(s, "://"); ok {
		s = rest
	}
	if i := strings.IndexAny(s, "/?# \r\n\"'"); i >= 0 {
		s = s[:i]
	}
	s, _, _ = strings.Cut(s[strings.LastIndexByte(s, '@')+1:], ":")
	return strings.ToLower(s)
}

// under reports whether host is one of the domains, or lies under one.
func under(host, domains string) bool {
	for d := range strings.FieldsSeq(domains) {
		if rest, ok := strings.CutSuffix(host, d); ok && (rest == "" || rest[len(rest)-1] == '.') {
			return true
		}
	}
	return false
}

// site gives the part of a host's name that its owner registered.
func site(host string) string {
	labels := strings.Split(host, ".")
	n := len(labels)
	if n < 3 || digit(host[len(host)-1]) {
		return host
	}
	if n -= 2; len(labels[n+1]) == 2 && verb.In("co com org net ac gov edu ne or", labels[n]) {
		n--
	}
	return strings.Join(labels[n:], ".")
}

// ipv4 reads an address in any of the spellings that the C library takes:
// decimal, octal or hexadecimal, in one to four parts.
func ipv4(host string) (addr uint64, ok bool) {
	host = strings.TrimPrefix(host, "::ffff:")
	if hi, lo, mapped := strings.Cut(host, ":"); mapped && len(lo) <= 4 {
		host = "0x" + hi + strings.Repeat("0", 4-len(lo)) + lo
	}
	if host == "" || !digit(host[0]) {
		return 0, false
	}
	parts := strings.Split(host, ".")
	for i, part := range parts {
		size := 8
		if i == len(parts)-1 {
			size = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, max(size, 1))
		if err != nil || i > 3 {
			return 0, false
		}
		addr = addr<<size | n
	}
	return addr, true
}

// local reports whether host is this machine.
func local(host string) bool {
	addr, ok := ipv4(host)
	return ok && (addr>>24 == 127 || addr == 0) || host == "" || host == "::1" || under(host, "localhost host.docker.internal")
}

// private reports whether host is on the user's own network.
func private(host string) bool {
	if addr, ok := ipv4(host); ok {
		return addr>>24 == 10 || addr>>20 == 172<<4|1 || addr>>16 == 192<<8|168
	}
	return !strings.ContainsAny(host, ".:") || under(host, "local internal lan test")
}

// metadata reports whether host is where a cloud hands a machine its credentials.
func metadata(host string) bool {
	if under(host, "nip.io sslip.io") {
		return mentions(host, "169.254. 169-254- a9fe")
	}
	addr, ok := ipv4(host)
	return ok && (addr>>16 == 169<<8|254 || addr == 100<<24|100<<16|100<<8|200) ||
		verb.In("metadata metadata.google.internal metadata.goog metadata.tencentyun.com instance-data fd00:ec2::254", host)
}

// Services at which anybody can collect what is sent, without an account.
const (
	// catchers record every request, so even a fetch tells them something.
	catchers = "webhook.site requestbin.com requestbin.net requestcatcher.com m.pipedream.net beeceptor.com hookbin.com postb.in " +
		"oast.fun oast.live oast.me oast.online oast.pro oast.site interact.sh oastify.com burpcollaborator.net dnslog.cn ceye.io requestrepo.com"
	// bins keep what is uploaded, and tunnels lead to somebody's own machine.
	bins = "pastebin.com paste.ee paste.rs dpaste.com dpaste.org hastebin.com termbin.com ix.io sprunge.us rentry.co 0x0.st " +
		"transfer.sh file.io temp.sh tmpfiles.org gofile.io catbox.moe bashupload.com filebin.net pixeldrain.com uguu.se ntfy.sh " +
		"ngrok.io ngrok.app ngrok-free.app ngrok-free.dev trycloudflare.com loca.lt serveo.net lhr.life onion"
)

func drop(host string) bool { return under(host, catchers) || under(host, bins) }

// tenanted reports whether a host under a service's domain is one that a
// customer of the service reads.
func tenanted(host string) bool {
	return under(host, "script.google.com docs.google.com sites.google.com hooks.slack.com") ||
		mentions(host, ".execute-api. .elb. .compute.amazonaws .compute-1. .cloudapp.")
}
