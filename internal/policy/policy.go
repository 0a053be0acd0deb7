// Package policy holds the config and the agents that are in force in a server.
// It reads them again when they change, keeps the last good ones through a
// broken edit, and carries edits to the other replicas.
package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/contract"
	"remit/internal/disk"
	"remit/internal/journal"
	"remit/internal/llm/endpoint"
	"remit/internal/secret"
	"remit/internal/textfile"
)

// Interval is how often a server should call Reload.
const Interval = 500 * time.Millisecond

// Source says where a Set comes from.
type Source struct {
	Home  string
	Store journal.Store
	// Shared says that the files are mirrored through the Store.
	Shared bool
	Getenv func(string) string
	Log    *slog.Logger
}

// Set is the policy in force. It is safe for concurrent use.
type Set struct {
	Source
	now atomic.Pointer[snapshot]

	mu     sync.Mutex // one reload or save at a time
	mirror mirror
	lagged bool // the last attempt to mirror failed
}

// system is the name of the unit that is no agent's: the config.
const system = ""

type snapshot map[string]*unit

// A unit is what loads, or fails to, as one: the config, or an agent.
type unit struct {
	config *config.Config
	agent  *agent.Agent
	// files are those that the last good version came from.
	files files
	// fault is what is wrong with the files as they are now.
	fault error
}

func (u *unit) loaded() bool { return u != nil && (u.config != nil || u.agent != nil) }

// files holds contents by their names in the home, with forward slashes.
type files map[string][]byte

var agentFiles = [...]string{contract.FileName, agent.SoulFile, agent.SettingsFile}

func namesOf(unit string) (names []string) {
	if unit == system {
		return config.Names[:]
	}
	for _, file := range agentFiles {
		names = append(names, path.Join("agents", unit, file))
	}
	return names
}

// unitOf also refuses any name that is not a policy file's, so that a document in
// the store cannot be written anywhere else.
func unitOf(name string) (unit string, ok bool) {
	if parts := strings.Split(name, "/"); len(parts) == 3 && agent.ValidName(parts[1]) {
		unit = parts[1]
	}
	return unit, slices.Contains(namesOf(unit), name)
}

func (s *Set) path(name string) string { return filepath.Join(s.Home, filepath.FromSlash(name)) }

// read gives nil for a file that cannot be read; loading it says why.
func (s *Set) read(name string) []byte {
	data, _ := disk.Root("").ReadFile(filepath.ToSlash(s.path(name)))
	return data
}

// Load reads the policy. A broken config is an error, since there is no good one
// to keep. A broken agent fails closed by itself.
func Load(from Source) (*Set, error) {
	s := &Set{Source: from}
	s.now.Store(&snapshot{})
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.reload()
	return s, errors.Join(err, (*s.now.Load())[system].fault)
}

// Reload puts edits into force.
func (s *Set) Reload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.reload()
	if err != nil && !s.lagged {
		s.Log.Error("policy is not being shared with the other replicas", "error", err.Error())
	}
	s.lagged = err != nil
}

// reload's error is the mirror's. What is wrong with a file is its unit's fault.
func (s *Set) reload() (err error) {
	if s.Shared {
		err = s.pull()
	}
	before, next := *s.now.Load(), snapshot{}
	for _, name := range append(agent.List(s.Home), system) {
		next[name] = s.loadUnit(name, before[name])
	}
	s.now.Store(&next)
	if s.Shared && err == nil {
		err = s.push(next)
	}
	return err
}

func (s *Set) loadUnit(name string, old *unit) *unit {
	u, changed := &unit{files: files{}}, old == nil
	for _, file := range namesOf(name) {
		u.files[file] = s.read(file)
		changed = changed || !same(u.files[file], old.files[file])
		// Some editors empty a file before they fill it, and that must not lift every rule.
		if old != nil && len(old.files[file]) > 0 && len(bytes.TrimSpace(u.files[file])) == 0 && path.Ext(file) == ".toml" {
			u.fault = fmt.Errorf("%s is empty or gone; to lift all that it says, leave a comment in it", s.path(file))
		}
	}
	switch {
	case u.fault != nil:
	case name == system: // always, since it may name rulesets in other files
		u.config, u.fault = config.Load(config.Where{Home: s.Home, Getenv: s.Getenv, Disk: disk.None, Dir: s.Home})
		if u.fault == nil && old != nil && old.files.hasText() && !u.files.hasText() {
			u.fault = fmt.Errorf("%s is empty or gone; to go back to the defaults, leave {} in it", s.path("remit.json"))
		}
	case !changed && old.fault == nil:
		return old
	default:
		u.agent, u.fault = s.openAgent(name)
	}
	if u.fault == nil {
		if changed && old != nil {
			s.raise("policy_reloaded", journal.Info, name, map[string]any{})
		}
		return u
	}
	if old == nil || old.fault == nil || old.fault.Error() != u.fault.Error() {
		s.raise("policy_reload_failed", journal.Critical, name, map[string]any{"error": secret.Redact(u.fault.Error()), "kept_last_good": old.loaded()})
	}
	if old == nil {
		return &unit{fault: u.fault}
	}
	return &unit{old.config, old.agent, old.files, u.fault}
}

// openAgent also refuses an upstream that the gateway could not use.
func (s *Set) openAgent(name string) (*agent.Agent, error) {
	a, err := agent.Open(s.Home, name)
	if err != nil || a.Gateway.Upstream == "" {
		return a, err
	}
	if _, _, err := endpoint.ParseBase(a.Gateway.Upstream); err != nil {
		return nil, fmt.Errorf("%s: upstream %w", filepath.Join(a.Dir, agent.SettingsFile), err)
	}
	return a, nil
}

func (f files) hasText() bool {
	for _, data := range f {
		if len(bytes.TrimSpace(data)) > 0 {
			return true
		}
	}
	return false
}

// same tells an empty file from none.
func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func (s *Set) raise(event, severity, unit string, details map[string]any) {
	unit = cmp.Or(unit, "system")
	log := s.Log.Warn
	if severity == journal.Info {
		log = s.Log.Info
	}
	log(event, "agent", unit, "details", details)
	if err := journal.Raise(s.Store, journal.Event{Time: time.Now(), Type: event, Agent: unit, Severity: severity, Details: details}); err != nil {
		s.Log.Error("a security event was not stored", "event", event, "error", err.Error())
	}
}

// Config stands in for config.Load, for calls that run on other machines.
func (s *Set) Config(w config.Where) (*config.Config, error) {
	cfg := *(*s.now.Load())[system].config
	cfg.Project = w.Dir
	return &cfg, nil
}

// Agent gives an agent as it last loaded well. The result must not be changed.
func (s *Set) Agent(name string) (*agent.Agent, error) {
	switch u := (*s.now.Load())[name]; {
	case u == nil, name == system: // made a moment ago, or else unknown
		return agent.Open(s.Home, name)
	case u.agent == nil:
		return nil, u.fault
	default:
		return u.agent, nil
	}
}

// Fault says why an agent's files, as they are now, are not the ones in force.
// The empty name stands for the config.
func (s *Set) Fault(name string) error {
	if u := (*s.now.Load())[name]; u != nil {
		return u.fault
	}
	return nil
}

// Save replaces a file, such as agents/NAME/CONTRACT.toml, and puts it into force.
// Old is the bytes that it held, or nil if it was not there; if anyone on any
// replica has changed it since, Save gives journal.ErrChanged. The caller has
// checked that next is sound.
func (s *Set) Save(name string, old, next []byte) error {
	if _, ok := unitOf(name); !ok || next == nil {
		return fmt.Errorf("%q is not a policy file that can be saved", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reload(); err != nil {
		return err
	}
	if !same(s.read(name), old) {
		return journal.ErrChanged
	}
	if s.Shared {
		if err := s.publish(name, next); err != nil {
			return err
		}
	}
	if err := s.write(name, next); err != nil {
		return err
	}
	return s.reload()
}

func (s *Set) write(name string, data []byte) error {
	if data == nil {
		return os.Remove(s.path(name))
	}
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o700); err != nil {
		return err
	}
	return textfile.WriteAtomic(s.path(name), data, 0o600)
}
