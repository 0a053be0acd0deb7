package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"remit/internal/disk"
	"remit/internal/textfile"
	"remit/internal/trust"
)

// MaxSize is the size in bytes of the largest config file.
const MaxSize = 1 << 20

// Names are the config's file names, lower layer first.
var Names = [...]string{"ddbt.json", "remit.json"}

// Where says where to look.
type Where struct {
	Home   string // Remit's home
	Getenv func(string) string
	// Disk holds the folders Dir and Also.
	Disk disk.Root
	Dir  string
	// Also is a folder that the agent has moved to. Its configs can only tighten.
	Also string
}

// UserHome gives the user's home folder, or nothing.
func UserHome(getenv func(string) string) string {
	if home := getenv("HOME"); home != "" {
		return home
	}
	return getenv("USERPROFILE")
}

// Home gives Remit's home.
func Home(getenv func(string) string) (string, error) {
	home, user := strings.TrimSpace(getenv("REMIT_HOME")), UserHome(getenv)
	if home != "" {
		return filepath.Abs(expand(home, user, ""))
	} else if user == "" {
		return "", errors.New("neither REMIT_HOME nor HOME is set, so Remit has nowhere to keep its state")
	}
	return filepath.Join(user, ".remit"), nil
}

// expand makes a path from a file or a variable absolute.
func expand(path, userHome, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && userHome != "" {
		return filepath.Join(userHome, rest)
	} else if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

type layer struct {
	path    string
	text    []byte
	trusted bool
}

type loader struct {
	Where
	c    *Config
	errs []error
}

// Load reads every layer. With an error it still gives what could be read, so
// that a broken file does not take the other layers' denials with it.
func Load(w Where) (*Config, error) {
	l := &loader{Where: w, c: Default()}
	l.c.Project = project(w.Disk, w.Dir)
	ddbtHome := w.Getenv("DDBT_HOME")
	if user := UserHome(w.Getenv); ddbtHome == "" && user != "" {
		ddbtHome = filepath.Join(user, ".ddbt")
	}

	layers := l.folder("", w.Home, Names[:])
	if layers == nil {
		layers = l.folder("", ddbtHome, Names[:1])
	}
	own := len(layers)
	layers = append(layers, l.upward(w.Dir, nil)...)
	perProject := len(layers)
	if layers = append(layers, l.perProject(w.Home)...); len(layers) == perProject {
		layers = append(layers, l.perProject(ddbtHome)...)
	}
	for i := range layers {
		if i < own || i >= perProject {
			layers[i].trusted = true
		}
	}
	if w.Also != "" && w.Also != w.Dir {
		for _, extra := range l.upward(w.Also, layers) {
			layers = append(layers, layer{path: extra.path, text: extra.text})
		}
	}

	for _, layer := range layers {
		if layer.trusted {
			l.apply(l.c, layer)
		}
	}
	l.addRulesets(l.c, ddbtHome)
	l.environment()
	for _, layer := range layers {
		if !layer.trusted {
			strict := &Config{Harm: l.c.Harm}
			l.apply(strict, layer)
			l.addRulesets(strict, ddbtHome)
			l.c.tighten(strict)
		}
	}
	return l.c, errors.Join(l.errs...)
}

func project(d disk.Root, dir string) string {
	for at := dir; d != disk.None; at = filepath.Dir(at) {
		if d.Probe(filepath.Join(at, ".git")) == nil {
			return at
		} else if at == filepath.Dir(at) {
			break
		}
	}
	return dir
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (l *loader) folder(d disk.Root, dir string, names []string) (found []layer) {
	if dir == "" {
		return nil
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		// A link that points nowhere is a broken config, not a missing one.
		if absent(d.Probe(path)) {
			continue
		}
		text, err := textfile.Read(d.Target(path), MaxSize)
		if err != nil {
			l.errs = append(l.errs, err)
			continue
		}
		found = append(found, layer{path: path, text: text})
	}
	return found
}

// upward goes on past files that nobody has trusted: were the nearest one to
// hide those above it, an empty file in a cloned folder would lift the ticket.
func (l *loader) upward(dir string, known []layer) (found []layer) {
	for at, done := dir, l.Disk == disk.None; !done; at = filepath.Dir(at) {
		done = at == filepath.Dir(at)
		if at == l.Home {
			continue
		}
		here := l.folder(l.Disk, at, Names[:])
		for i, file := range here {
			if slices.ContainsFunc(known, func(k layer) bool { return k.path == file.path }) {
				return found
			}
			here[i].trusted = trust.Store(l.Home).Has(file.path, file.text)
			done = done || here[i].trusted
		}
		found = append(here, found...)
	}
	return found
}

func (l *loader) perProject(home string) []layer {
	projects := filepath.Join(home, "projects")
	if _, err := os.Lstat(projects); home == "" || err != nil {
		return nil
	}
	key := projectKey(l.Disk.Resolve(filepath.ToSlash(l.c.Project)))
	return l.folder("", filepath.Join(projects, key), Names[:])
}

func (l *loader) variable(names ...string) (name, value string) {
	for _, prefix := range [...]string{"REMIT_", "DDBT_"} {
		for _, name := range names {
			if value := strings.TrimSpace(l.Getenv(prefix + name)); value != "" {
				return prefix + name, value
			}
		}
	}
	return "", ""
}

func (l *loader) environment() {
	c := l.c
	for _, v := range [...]struct {
		place   *string
		names   []string
		choices []string
	}{
		{&c.Judge, []string{"JUDGE"}, judges[:]},
		{&c.Provider, []string{"PROVIDER"}, providers[:]},
		{&c.Model, []string{"JUDGE_MODEL", "MODEL"}, nil},
		{&c.BaseURL, []string{"BASE_URL"}, nil},
		{&c.SiftModel, []string{"SIFT_MODEL"}, nil},
		{&c.DenyMode, []string{"DENY_MODE"}, denyModes[:]},
	} {
		switch name, value := l.variable(v.names...); {
		case value == "":
		case v.choices == nil:
			*v.place = value
		case slices.Contains(v.choices, strings.ToLower(value)):
			*v.place = strings.ToLower(value)
		default:
			l.errs = append(l.errs, fmt.Errorf("%s must be one of %s", name, strings.Join(v.choices, ", ")))
		}
	}
	_, verbose := l.variable("VERBOSE")
	c.Verbose = verbose != "" && verbose != "0" && verbose != "false"

	name, value := l.variable("SLOW_CHECK")
	var known bool
	if c.SlowCheck, known = SlowLevel(value); !known {
		l.errs = append(l.errs, fmt.Errorf("%s must be off, less, more or a number from 0 to 1", name))
	}
}

// SlowLevel gives the whole-session score from which a setting of the slow check asks.
func SlowLevel(setting string) (score float64, known bool) {
	switch strings.ToLower(setting) {
	case "", "off":
		return 0, true
	case "less":
		return 0.98, true
	case "more":
		return 0.85, true
	}
	if n, err := strconv.ParseFloat(setting, 64); err == nil && n >= 0 && n <= 1 {
		return n, true
	}
	return 0, false
}

// tighten takes from an untrusted file, read into u, only what cannot loosen.
func (c *Config) tighten(u *Config) {
	if len(u.Files) == 0 {
		return
	}
	file := u.Files[0]
	ignore := func(key string, set bool) {
		if set {
			file.Ignored = append(file.Ignored, key)
		}
	}
	ignore("judge", u.Judge != "" && u.Judge != c.Judge)
	ignore("provider", u.Provider != "")
	ignore("model", u.Model != "")
	ignore("base_url", u.BaseURL != "")
	ignore("sift_model", u.SiftModel != "")
	ignore("auth", len(u.Auth) > 0)
	ignore("ddbt", c.Harm && !u.Harm)
	ignore("deny_mode", u.DenyMode == "override" && c.DenyMode != u.DenyMode)
	ignore("behaviors.allow", len(u.Behaviors.Allow) > 0)
	ignore("goal_shift", u.OffGoal() == "allow" && c.OffGoal() != "allow")
	ignore("sensitive_read", u.SensitiveRead != "" && u.SensitiveRead != "deny" && u.SensitiveRead != c.SensitiveRead)
	c.Files = append(c.Files, file)

	c.Harm = c.Harm || u.Harm
	if u.OffGoal() == "deny" {
		c.GateOffGoal = new(false)
	} else if u.GoalShift != "" && u.GoalShift != "allow" && c.OffGoal() == "allow" {
		c.GoalShift = "ask"
	}
	for _, key := range [...]struct {
		place       *string
		value, only string
	}{{&c.ErrorEffect, u.ErrorEffect, "deny"}, {&c.DenyMode, u.DenyMode, "block"}, {&c.SensitiveRead, u.SensitiveRead, "deny"}} {
		if key.value == key.only {
			*key.place = key.only
		}
	}
	if u.Policy.File != "" {
		u.Policy.Untrusted = true
		c.Extra = append(c.Extra, u.Policy)
	}
	c.Behaviors.Untrusted = append(c.Behaviors.Untrusted, u.Behaviors.Deny...)
	for i, rule := range u.Rules {
		rule.Reason = fmt.Sprintf("it meets trajectory rule %d of %s", i+1, file.Path)
		c.Rules = append(c.Rules, rule)
	}
}
