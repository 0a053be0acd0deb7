package integrity

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/disk"
	"remit/internal/place"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/trust"
)

// Site is where an agent starts. Paths are absolute, with forward slashes.
type Site struct {
	Home     string // Remit's
	UserHome string
	Project  string
	Dir      string // the project or a folder in it
	Agent    string // the agent's folder, if there is one
	Disk     disk.Root
	Getenv   func(string) string
	// Thorough also reads the user's settings while nothing of theirs is
	// recorded. A hook has no use for them then.
	Thorough bool
}

// The severities of a finding.
const (
	Hold = "hold" // consequential calls ask until a person trusts it
	Warn = "warn"
)

// Finding is one difference from what was trusted.
type Finding struct {
	Severity string `json:"severity"`
	Kind     string `json:"kind"`
	Path     string `json:"path"`
	// Change is added, changed or deleted, or empty if there is no record.
	Change string `json:"change,omitempty"`
	// Detail is in Remit's words alone, so that an agent may be shown it.
	Detail string `json:"detail"`
	// Evidence and Diff quote the file, with secrets redacted.
	Evidence []string `json:"evidence,omitempty"`
	Diff     string   `json:"diff,omitempty"`
}

// Report is the outcome of a survey.
type Report struct {
	Findings []Finding
	Servers  []Server
	// Watched holds the paths, there or not, whose change calls for a new survey.
	Watched []string
	store   trust.Store
	scopes  []*scope
}

// scope is the files under one record: a folder's, or the user's.
type scope struct {
	key   string
	owned bool // the user wrote it, so it is not suspect at first sight
	above bool // it lies outside the project
	items []*item
	// record maps each trusted path to its marks. It is nil if there is none.
	record map[string]any
}

// covers leaves out what a folder above the project has on record as a project of its own.
func (sc *scope) covers(file string) bool {
	return !sc.above || slices.Contains(strings.Fields(policyFiles), path.Base(file))
}

type survey struct {
	Site
	Report
	folder string // that relative paths count from
	seen   map[string]bool
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Survey reads what steers an agent at a site, and compares it with the record.
func Survey(site Site) *Report {
	s := &survey{Site: site, Report: Report{store: trust.Store(site.Home)}, seen: map[string]bool{}}
	for dir := site.Dir; ; dir = path.Dir(dir) {
		if dir != site.Home && dir != site.Agent {
			// In the user's home the hosts' folders are the user's, not a project's.
			s.visit(dir, !place.Within(dir, site.Project) || dir == site.UserHome)
		}
		if dir == path.Dir(dir) || !strings.Contains(dir, "/") {
			break
		}
	}
	if site.Agent != "" {
		s.visit(site.Agent, false)
	}
	s.user()
	for _, sc := range s.scopes {
		s.compare(sc)
	}
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return &s.Report
}

func (s *survey) open(key string) *scope {
	sc := &scope{key: key}
	if text, ok := s.store.Shown(key); ok {
		// A record that is damaged vouches for nothing, and is still a record.
		if sc.record, _ = strictjson.ParseObject(text); sc.record == nil {
			sc.record = map[string]any{}
		}
	}
	s.scopes = append(s.scopes, sc)
	return sc
}

func (s *survey) visit(dir string, above bool) {
	sc := s.open(path.Join(dir, "#folder"))
	s.folder, sc.above, sc.owned = dir, above, place.Within(dir, s.Home)
	if above {
		s.gather(sc, dir, group{policy, policyFiles})
		return
	}
	for _, g := range projectFiles {
		s.gather(sc, dir, g)
	}
	if sc.owned {
		s.gather(sc, dir, group{policy, "agent.toml"})
	}
}

func (s *survey) user() {
	sc := s.open(path.Join(s.Home, "#user"))
	if sc.owned, s.folder = true, s.Dir; s.UserHome == "" || sc.record == nil && !s.Thorough {
		return
	}
	for _, f := range userFolders {
		dir := path.Join(s.UserHome, f.usual)
		if moved := s.Getenv(f.variable); moved != "" {
			dir = path.Join(filepath.ToSlash(moved), f.below)
		}
		s.gather(sc, dir, group{busySettings, f.patterns})
	}
	if s.Disk == "" {
		s.gather(sc, s.Home, group{policy, "remit.json ddbt.json"})
	}
	// A variable may have moved a folder since, and that deletes nothing.
	for file := range sc.record {
		if !s.seen[file] && s.exists(file, false) {
			s.read(sc, file, busySettings)
		}
	}
}

// compared gives the part of a file that counts, and the name that it is kept under.
func (it *item) compared() (key string, content []byte, matters bool) {
	switch {
	case it.err != nil:
		return it.path, it.text, true
	case it.sort == busySettings || it.sort == variables:
		lines := it.powers
		if it.own > 0 {
			lines = append(slices.Clone(lines), "Remit's hook is installed")
		}
		return it.path + "#powers", []byte(strings.Join(lines, "\n") + "\n"), len(lines) > 0
	}
	return it.path, it.text, it.sort != instructions || len(it.hidden)+len(it.powers) > 0
}

// harmless reports whether all that has changed is that Remit was installed, or
// that the host has recorded a grant.
func (it *item) harmless(marks any) bool {
	if marks == nil {
		return it.gist == digest("") && it.whole != digest("{}") || it.sort == busySettings && len(it.powers) == 0 && it.err == nil
	}
	if it.sort == busySettings {
		return it.err == nil && it.own > 0 && digest(strings.Join(it.powers, "\n")) == strictjson.Get[string](marks, "powers")
	}
	return it.gist != "" && it.gist == strictjson.Get[string](marks, "gist") &&
		it.whole != strictjson.Get[string](marks, "whole") && it.own >= strictjson.Int(marks, "own")
}

func (s *survey) compare(sc *scope) {
	left := maps.Clone(sc.record)
	for _, it := range sc.items {
		marks := sc.record[it.path]
		delete(left, it.path)
		key, content, matters := it.compared()
		fine := !matters && (marks == nil || it.sort == instructions) || s.store.Has(key, content) ||
			len(it.hidden) == 0 && it.harmless(marks)
		for i := range s.Servers {
			if s.Servers[i].File == it.path {
				s.Servers[i].Trusted = fine || sc.owned && sc.record == nil
			}
		}
		if !fine {
			s.Findings = append(s.Findings, s.judge(sc, it, marks != nil))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(left)) {
		if _, err := s.Disk.Lstat(file); !absent(err) || !sc.covers(file) || strictjson.Get[bool](left[file], "loose") {
			continue
		}
		was, _ := s.store.Shown(strictjson.Get[string](left[file], "key"))
		s.Findings = append(s.Findings, Finding{
			Severity: Hold, Kind: "config_drift", Path: file, Change: "deleted", Detail: "was deleted since it was trusted", Diff: difference(string(was), ""),
		})
	}
}

func (s *survey) judge(sc *scope, it *item, recorded bool) Finding {
	f := Finding{Severity: Hold, Kind: "config_drift", Path: it.path}
	key, content, _ := it.compared()
	switch {
	case recorded:
		was, _ := s.store.Shown(key)
		f.Change, f.Detail, f.Diff = "changed", "has changed since it was trusted", difference(string(was), it.shown(content))
	case sc.record != nil:
		f.Change, f.Detail = "added", "was added since this was trusted"
		if it.sort != instructions {
			f.Diff = difference("", it.shown(content))
		}
	case sc.owned || len(it.powers) == 0 && (it.err == nil || it.sort == policy):
		f.Severity, f.Kind, f.Detail = Warn, "config_unbaselined", "has not been trusted yet"
	default:
		f.Kind, f.Detail = "config_first_sight", "runs code, redirects an endpoint or silences hooks, and has never been trusted"
	}
	if path.Dir(it.path) == s.Home {
		f.Severity = Warn // no agent or repository can write there, and it is in force already
	}
	evidence := it.powers
	if f.Diff != "" {
		evidence = nil
	}
	switch {
	case it.err != nil:
		f.Detail, evidence = "cannot be read, and has not been trusted as it is", []string{it.err.Error()}
		if len(content) == 0 {
			f.Diff = "" // there is nothing to compare
		}
	case len(it.hidden) > 0:
		f.Severity, f.Kind, f.Detail = Hold, "obfuscation", "holds text that a model reads and a person does not see"
		evidence = slices.Concat(it.hidden, evidence)
	}
	for _, line := range evidence {
		f.Evidence = append(f.Evidence, term.Clip(secret.Redact(line), 4*maxValue))
	}
	return f
}

// shown is the copy that differences are drawn against.
func (it *item) shown(content []byte) string {
	const most = 256 << 10
	if len(content) > most || slices.Contains(content, 0) {
		return fmt.Sprintf("(%d bytes, digest %s)\n", len(content), digest(string(content)))
	}
	return secret.Redact(string(content))
}

// Holds gives the findings that call for a person.
func (r *Report) Holds() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != Hold })
}

// Files gives the paths that Accept records.
func (r *Report) Files() (files []string) {
	for _, sc := range r.scopes {
		for _, it := range sc.items {
			if _, _, matters := it.compared(); matters {
				files = append(files, it.path)
			}
		}
	}
	return files
}

// Unreadable gives the errors of the settings files whose servers are unknown.
func (r *Report) Unreadable() (err error) {
	for _, sc := range r.scopes {
		for _, it := range sc.items {
			if it.sort == settings || it.sort == busySettings {
				err = errors.Join(err, it.err)
			}
		}
	}
	return err
}

// Accept trusts the files as the survey read them, so that one changed while a
// person was reading the report is not trusted unseen. With paths it accepts
// only those, and only where there is a record already.
func (r *Report) Accept(paths ...string) (err error) {
	chosen := func(file string) bool { return len(paths) == 0 || slices.Contains(paths, file) }
	for _, sc := range r.scopes {
		if sc.record == nil && (len(paths) > 0 || sc.above && len(sc.items) == 0) {
			continue
		}
		record := map[string]any{}
		for file, marks := range sc.record {
			if !chosen(file) || !sc.covers(file) {
				record[file] = marks
			} else if !slices.ContainsFunc(sc.items, func(it *item) bool { return it.path == file }) {
				err = errors.Join(err, r.store.Forget(strictjson.Get[string](marks, "key")))
			}
		}
		for _, it := range sc.items {
			if chosen(it.path) {
				err = errors.Join(err, r.accept(it, record))
			}
		}
		text := strictjson.Append(nil, record)
		err = errors.Join(err, r.store.Accept(sc.key, text, text))
	}
	return err
}

func (r *Report) accept(it *item, record map[string]any) (err error) {
	if it.sort == variables {
		// Remit reads a project's keys only from a file that was trusted whole.
		err = r.store.Accept(it.path, it.text, nil)
	}
	key, content, matters := it.compared()
	if !matters {
		return errors.Join(err, r.store.Forget(key))
	}
	record[it.path] = map[string]any{
		"key": key, "gist": it.gist, "whole": it.whole, "own": it.own,
		"powers": digest(strings.Join(it.powers, "\n")), "loose": it.sort == instructions,
	}
	return errors.Join(err, r.store.Accept(key, content, []byte(it.shown(content))))
}

// Stamp changes when a file at one of the paths is added, written or removed.
func Stamp(d disk.Root, paths []string) string {
	var b []byte
	for _, file := range paths {
		if info, err := d.Stat(file); err == nil {
			b = fmt.Appendf(b, "%d %d", info.Size(), info.ModTime().UnixNano())
		}
		b = append(b, '\n')
	}
	return digest(string(b))
}

// SoulChanged adds that an agent's SOUL.md differs from the baseline that it was
// given when the agent was made, which is kept apart from the record.
func (r *Report) SoulChanged(agentDir string) {
	file := path.Join(agentDir, "SOUL.md")
	if slices.ContainsFunc(r.Holds(), func(f Finding) bool { return f.Path == file }) {
		return
	}
	others := slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Path == file })
	r.Findings = slices.Insert(others, 0, Finding{Severity: Hold, Kind: "config_drift", Path: file, Change: "changed", Detail: "differs from its baseline"})
}
