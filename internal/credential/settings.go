package credential

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"remit/internal/config"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/textfile"
)

// maxSecret is the size in bytes of the largest key file.
const maxSecret = 64 << 10

// settings reads one service's part of the auth block. Its errors never quote a
// value, which may be a secret in the wrong place.
type settings struct {
	*Broker
	file, service string
	values        map[string]any
	known         []string
	inline, errs  []error
}

func isRemark(key string) bool { return strings.HasPrefix(key, "_") || strings.HasPrefix(key, "//") }

func (s *settings) fault(key, problem string) error {
	return fmt.Errorf("%s: auth.%s.%s %s", s.file, s.service, key, problem)
}

func (s *settings) fail(key, problem string) { s.errs = append(s.errs, s.fault(key, problem)) }

func (s *settings) get(key string) any {
	s.known = append(s.known, key)
	return s.values[key]
}

// optional gives a text or a number, or nothing.
func (s *settings) optional(key string) string {
	switch v := s.get(key).(type) {
	case string:
		return strings.TrimSpace(v)
	case strictjson.Number:
		return string(v)
	case nil:
	default:
		s.fail(key, "must be text, in quotes")
	}
	return ""
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^(?:" + pattern + ")$").MatchString(text)
}

func (s *settings) text(key, pattern, what string) string {
	v := s.optional(key)
	if !matches(pattern, v) {
		s.fail(key, "must be "+what)
	}
	return v
}

func (s *settings) list(key string) (texts []string) {
	v := s.get(key)
	items, ok := v.([]any)
	for _, item := range items {
		text, isText := item.(string)
		texts, ok = append(texts, text), ok && isText
	}
	if v != nil && !ok {
		s.fail(key, "must be a list of texts, in [ ]")
	}
	return texts
}

// address gives a URL that a secret may be sent to.
func (s *settings) address(key, usual string) *url.URL {
	text := s.optional(key)
	if text == "" {
		text = usual
	}
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Host == "" || u.RawQuery != "" || u.Scheme != "https" && (u.Scheme != "http" || !loopback(u.Hostname())) {
		s.fail(key, "must be an https:// address; http:// is for loopback only")
		return &url.URL{}
	} else if u.User != nil {
		s.holdsSecret(key)
	}
	return u
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

func (s *settings) holdsSecret(key string) {
	s.inline = append(s.inline, s.fault(key, "holds a secret, which a config must never do: replace that secret, keep the new one "+
		"in a variable or a file, and name it with a key that ends in _env or _path"))
}

// finish gives what is wrong. A secret in the file outranks all else.
func (s *settings) finish() error {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		known, inline := slices.Contains(s.known, key), false
		strictjson.Strings(s.values[key], func(text string) {
			inline = inline || strings.Contains(text, "PRIVATE KEY-----") ||
				slices.ContainsFunc(secret.Find(text), func(m secret.Match) bool { return m.Sure })
		})
		switch {
		case inline, !known && !isRemark(key) && (secret.Named(key) || slices.Contains(s.known, key+"_env")):
			s.holdsSecret(key)
		case !known && !isRemark(key):
			s.fail(key, "is not a setting: use "+strings.Join(s.known, ", "))
		}
	}
	if len(s.inline) > 0 {
		return s.inline[0]
	}
	return errors.Join(s.errs...)
}

// source is where a secret is kept: a variable or a file.
type source struct {
	key            string // for messages
	variable, path string
	getenv         func(string) string
}

func (s *settings) source(stem string) source {
	src := source{key: "auth." + s.service + "." + stem, variable: s.optional(stem + "_env"), path: s.optional(stem + "_path"), getenv: s.Getenv}
	switch {
	case (src.variable == "") == (src.path == ""):
		s.fail(stem+"_env", "or "+stem+"_path must be set, and not both")
	case src.path != "":
		if rest, ok := strings.CutPrefix(src.path, "~/"); ok {
			src.path = filepath.Join(config.UserHome(s.Getenv), rest)
		} else if !filepath.IsAbs(src.path) {
			src.path = filepath.Join(filepath.Dir(s.file), src.path)
		}
		s.Files = append(s.Files, src.path)
	case !matches(`[A-Za-z_]\w{0,127}`, src.variable), src.variable != strings.ToUpper(src.variable) && secret.Random(src.variable):
		s.fail(stem+"_env", "must be the name of a variable, and never the secret itself")
	default:
		s.Variables = append(s.Variables, src.variable)
	}
	return src
}

func (s source) String() string {
	if s.path != "" {
		return s.path
	}
	return "$" + s.variable
}

func (s source) read() (string, error) {
	if s.path == "" {
		if value := strings.TrimSpace(s.getenv(s.variable)); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the variable %s, which %s_env names, is not set: export it in the shell that runs remit", s.variable, s.key)
	}
	switch info, err := os.Stat(s.path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s, which %s_path names, does not exist: put the secret there, or mend the path", s.path, s.key)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s, which %s_path names, is not a file: mend the path", s.path, s.key)
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		return "", fmt.Errorf("%[1]s is open to other users (mode %04[2]o): run `chmod 600 %[1]s`, and replace the secret if they may have read it", s.path, info.Mode().Perm())
	}
	text, err := textfile.Read(s.path, maxSecret)
	value := strings.TrimSpace(string(text))
	if err == nil && value == "" {
		err = fmt.Errorf("%s, which %s_path names, is empty: put the secret there", s.path, s.key)
	}
	return value, err
}
