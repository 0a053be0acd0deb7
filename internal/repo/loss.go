package repo

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/place"
)

// MaxFiles is how many files one call's questions may look at. Past it, the
// rest is taken to matter.
const MaxFiles = 50_000

// Why is the reason that a file could not be had again.
type Why string

// The reasons, each of which completes "the file …".
const (
	Changed   Why = "has uncommitted changes"
	Untracked Why = "is not committed"
	Ignored   Why = "is ignored by git, so no commit holds it"
	History   Why = "holds the repository's history"
	Unknown   Why = "could not be looked through"
)

// Loss is a file that would be gone for good.
type Loss struct {
	Path string
	Why  Why
}

// Disk answers for the files under one project during one call. It keeps what
// it has read, so it must not outlive the call.
type Disk struct {
	Root   disk.Root
	Places place.Map
	Ledger *Ledger
	works  map[string]*work
	looked int
}

// A search is one walk for the first thing that an effect would lose.
type search struct {
	*Disk
	*work
	e effect.Effect
	// reach says which of Tracked, Untracked and Ignored files go.
	reach effect.Trait
}

// Lost gives the first thing that deleting or replacing the effect's target
// would lose, or nil: nothing is lost with a file that is committed and clean,
// build output, absent, or made by this session. The target has no links left
// in it.
func (d *Disk) Lost(e effect.Effect) *Loss {
	if rel, _ := place.Rel(e.Target, d.Places.Project); d.Root == disk.None && !place.Built(rel) {
		return &Loss{e.Target, Unknown}
	}
	targets := []string{e.Target}
	if e.Is(effect.Pattern) {
		targets = d.glob(e.Target)
	}
	for _, p := range targets {
		info, err := d.Root.Lstat(p)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return &Loss{p, Unknown}
		}
		if info.IsDir() && e.Class == effect.File && !e.Is(effect.Recursive|effect.Unresolved) {
			continue // only an empty folder would go
		}
		s := search{Disk: d, work: d.workOf(p, e.Class == effect.Worktree), e: e, reach: effect.Tracked | effect.Untracked | effect.Ignored}
		if e.Class == effect.Worktree {
			if s.reach &= e.Traits; s.reach == 0 {
				s.reach = effect.Tracked
			}
		}
		if loss := s.start(p, info); loss != nil {
			return loss
		}
	}
	if d.looked > MaxFiles {
		return &Loss{e.Target, Unknown}
	}
	return nil
}

func (d *Disk) glob(pattern string) []string {
	dir, base := path.Split(pattern)
	if !strings.ContainsAny(pattern, "*?[") || dir == "" {
		return []string{pattern}
	}
	var found []string
	for _, dir := range d.glob(path.Clean(dir)) {
		names, _ := files{d.Root}.readDir(dir)
		if d.looked += len(names); d.looked > MaxFiles {
			break
		}
		for _, n := range names {
			if n.Name() == base || match(base, n.Name()) && (n.Name()[0] != '.' || base[0] == '.') {
				found = append(found, path.Join(d.Root.Resolve(dir), n.Name()))
			}
		}
	}
	return found
}

// workOf gives the working tree that p belongs to. A folder that is to be
// deleted belongs to the tree around it, unless it is the project itself.
func (d *Disk) workOf(p string, own bool) *work {
	if !own && p != d.Places.Project {
		p = path.Dir(p)
	}
	root := files{d.Root}.top(p)
	if root == "" {
		if root = p; place.Within(p, d.Places.Project) {
			root = d.Places.Project
		}
	}
	if d.works[root] == nil {
		if d.works == nil {
			d.works = map[string]*work{}
		}
		d.works[root] = files{d.Root}.open(root)
	}
	return d.works[root]
}

func (s search) start(p string, info fs.FileInfo) *Loss {
	rel, _ := place.Rel(p, s.root)
	if inner, ok := place.Rel(rel, ".git"); ok {
		if Clutter(inner) || s.Ledger.Made(s.root+"/.git") {
			return nil
		}
		return &Loss{p, History}
	}
	if s.e.Class == effect.Worktree && s.index.hold() {
		return &Loss{p, Unknown}
	}
	if s.reach != effect.Tracked || !info.IsDir() {
		return s.visit(p, info)
	}
	for _, e := range s.index.under(rel) {
		p := s.root + "/" + e.name
		if info, err := s.Lstat(p); err == nil && !info.IsDir() {
			if loss := s.file(p, e.name, info); loss != nil {
				return loss
			}
		}
	}
	return nil
}

// Clutter reports whether a path under .git is one that people remove by
// hand to get git going again, or that git has no further use for.
func Clutter(inner string) bool {
	return strings.HasSuffix(inner, ".lock") || strings.HasSuffix(inner, ".sample") || strings.HasSuffix(inner, "MSG") ||
		strings.HasSuffix(inner, "_HEAD") || strings.HasSuffix(inner, ".swp") || inner == "gc.log"
}

func (s search) visit(p string, info fs.FileInfo) *Loss {
	if s.looked++; s.looked > MaxFiles {
		return &Loss{s.e.Target, Unknown}
	}
	rel, _ := place.Rel(p, s.root)
	if !info.IsDir() {
		return s.file(p, rel, info)
	}
	if p != s.e.Target && matchesAny(s.e.Except, info.Name()) {
		return nil
	}
	if matchesAny(s.e.Only, info.Name()) {
		s.e.Only = nil // the folder goes whole
	}
	if info.Name() == ".git" {
		if s.e.Class == effect.Worktree || len(s.e.Only) > 0 || s.Ledger.Made(p) {
			return nil
		}
		return &Loss{p, History}
	}
	if len(s.index.under(rel)) == 0 && s.built(rel, info) && !s.Ledger.Holds(p) {
		return nil
	}
	children, err := s.readDir(p)
	if err != nil {
		return &Loss{p, Unknown}
	}
	if rel != "" && slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == ".git" }) {
		if s.e.Class == effect.Worktree {
			return nil // git leaves a nested repository alone
		}
		s.work = s.workOf(p, true)
	}
	for _, c := range children {
		if info, err := c.Info(); err == nil {
			if loss := s.visit(path.Join(p, c.Name()), info); loss != nil {
				return loss
			}
		}
	}
	return nil
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(g string) bool { return match(g, name) })
}

func (s search) file(p, rel string, info fs.FileInfo) *Loss {
	name := info.Name()
	if matchesAny(s.e.Except, name) || len(s.e.Only) > 0 && !matchesAny(s.e.Only, name) {
		return nil
	}
	if e, tracked := s.index.find(rel); tracked {
		if s.reach&effect.Tracked == 0 || e.mode == gitlink {
			return nil
		}
		if !s.committed(e) {
			// Staged content outlives a plain rm, in the index, but not a reset.
			if s.Ledger.Made(p) || s.e.Class == effect.File && s.unchanged(e, info) {
				return nil
			}
			return &Loss{p, Changed}
		}
		if s.unchanged(e, info) || s.Ledger.alone(p, e, info) || place.Built(name) {
			return nil
		}
		return &Loss{p, Changed}
	}
	kind, why := effect.Untracked, Untracked
	if s.ignored(rel, false) {
		kind, why = effect.Ignored, Ignored
	}
	// A link, a socket, an empty file or a worktree's pointer holds nothing of its own.
	if s.reach&kind == 0 || !info.Mode().IsRegular() || info.Size() == 0 || name == ".git" {
		return nil
	}
	if s.Ledger.Made(p) || s.built(rel, info) && !s.Places.Credential(p) && !s.Ledger.Sheltered(p) {
		return nil
	}
	return &Loss{p, why}
}

// generatedDirs hold source as often as output, so they count as output only where git ignores them.
var generatedDirs = []string{
	"bin", "lib", "gen", "generated", "__generated__", "vendor", "deps", "pods", "public", "site", "pkg", "release", "debug",
	"cache", "logs", "log", "temp", "reports", "esm", "cjs", "env", ".output", ".build", ".yarn", ".pnpm-store",
}

// built reports whether something untracked is a tool's output.
func (s search) built(rel string, info fs.FileInfo) bool {
	parts := strings.Split(rel, "/")
	for n, part := range parts {
		prefix := strings.Join(parts[:n+1], "/")
		isDir := n < len(parts)-1 || info.IsDir()
		low := strings.ToLower(part)
		switch {
		case place.Built(part):
			// A build folder with committed files in it holds source, and so may new files beside them.
			if len(s.index.under(prefix)) == 0 || s.ignored(rel, info.IsDir()) {
				return true
			}
		case isDir && slices.Contains(generatedDirs, low), strings.Contains(low, "cache"), strings.Contains(low, ".gen."),
			strings.Contains(low, ".min."), strings.Contains(low, ".pb."), strings.HasSuffix(low, ".map"):
			if s.ignored(prefix, isDir) {
				return true
			}
		}
	}
	return info.Mode().IsRegular() && info.Mode()&0o100 != 0 && s.compiled(s.root+"/"+rel)
}

func (w *work) compiled(p string) bool {
	f, _, err := w.openRegular(p)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	var magic [4]byte
	_, _ = io.ReadFull(f, magic[:])
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00"}, string(magic[:]))
}

// Covered gives the first file that would be lost if the tree at from were copied onto to.
func (d *Disk) Covered(from, to string) *Loss {
	source, err := d.Root.Lstat(from)
	if _, absent := d.Root.Lstat(to); err != nil || absent != nil || d.looked > MaxFiles {
		return nil
	}
	if !source.IsDir() {
		return d.Lost(effect.Effect{Kind: effect.Write, Class: effect.File, Target: to})
	}
	names, _ := files{d.Root}.readDir(from)
	d.looked += len(names)
	for _, n := range names {
		if loss := d.Covered(path.Join(from, n.Name()), path.Join(to, n.Name())); loss != nil {
			return loss
		}
	}
	return nil
}
