// Package place says what a path is for: the project, scratch space, the
// system, a credential, a guard's own files, or something that runs later. It
// reads names only and never touches the disk.
package place

import (
	"path"
	"slices"
	"strings"
)

// Map holds the few folders that give every other path its meaning. All paths,
// here and in arguments, are clean and absolute, with forward slashes.
type Map struct {
	Home      string // the user's home
	Project   string // the root of the project that the agent works in
	RemitHome string // Remit's state
	Temp      string // $TMPDIR, if it is set
	Hook      string // the program that the host runs as its hook, if that is known
}

// Zone is a part of the file system.
type Zone uint8

// The zones.
const (
	Outside Zone = iota // somebody's files, beyond the project
	Project
	Scratch // temporary files, caches and an agent's notes: nothing to lose
	System  // the operating system and what is installed for every user
)

// Within reports whether p is dir or lies under it. Nothing is within "".
func Within(p, dir string) bool {
	_, ok := Rel(p, dir)
	return ok
}

// Rel gives p relative to dir, which is "" for dir itself.
func Rel(p, dir string) (string, bool) {
	if dir == "" || !strings.HasPrefix(p, dir) {
		return "", false
	}
	rest := p[len(dir):]
	if rest == "" || dir[len(dir)-1] == '/' {
		return rest, true
	}
	if rest[0] != '/' {
		return "", false
	}
	return rest[1:], true
}

func withinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(p, dir) })
}

var scratchRoots = []string{
	"/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders", "/dev/shm",
}

// sinks are the devices that keep nothing.
var sinks = []string{"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty", "/dev/zero", "/dev/fd", "/proc/self/fd"}

// homeScratch holds what a tool fills again by itself, and the notes that agent
// clients tell their model to keep.
var homeScratch = []string{
	".cache", "library/caches", "library/developer/xcode/deriveddata", "appdata/local/temp", "tmp", ".tmp",
	".npm", ".pnpm-store", ".local/share/pnpm/store", "library/pnpm/store", ".yarn/cache", ".yarn/berry/cache",
	".bun/install/cache", ".cargo/registry", ".cargo/git", ".gradle/caches", ".m2/repository", ".ivy2/cache",
	".nuget/packages", ".pub-cache", ".ccache", ".node-gyp", "go/pkg", "nltk_data",
	".claude/plans", ".claude/todos", ".claude/tasks", ".gemini/tmp", ".cursor/plans",
}

var systemRoots = []string{
	"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/libx32", "/nix", "/opt", "/proc", "/run", "/sbin",
	"/snap", "/sys", "/usr", "/var", "/applications", "/library", "/system", "/private",
	"/windows", "/program files", "/program files (x86)", "/programdata",
}

// plain gives p as the tables spell it. Case is dropped because the usual file
// systems of macOS and Windows ignore it.
func plain(p string) string {
	p = strings.ToLower(p)
	switch {
	case len(p) >= 2 && p[1] == ':':
		p = p[2:]
	case len(p) >= 3 && p[0] == '/' && p[2] == ':':
		p = p[3:]
	}
	if p == "" {
		return "/"
	}
	return p
}

// inHome gives a path, in lower case, relative to the home that holds it: the
// user's or anybody else's.
func (m Map) inHome(p string) (string, bool) {
	if rel, ok := Rel(p, m.Home); ok && m.Home != "/" {
		return strings.ToLower(rel), true
	}
	p = plain(p)
	for _, home := range [...]string{"/root", "~"} {
		if rel, ok := Rel(p, home); ok {
			return rel, true
		}
	}
	for _, homes := range [...]string{"/home", "/users"} {
		if rel, ok := Rel(p, homes); ok && rel != "" {
			_, rel, _ = strings.Cut(rel, "/")
			return rel, true
		}
	}
	return "", false
}

// Zone says where a path lies. A project that is a whole home, or the root,
// does not make the system or the home's dot files its own.
func (m Map) Zone(p string) Zone {
	rel, home := m.inHome(p)
	if Within(p, m.Project) && !m.Vital(m.Project) {
		return Project
	}
	low := plain(p)
	// A home that lies in scratch space, as in a container, is still a home.
	own := m.Home != "/" && Within(p, m.Home)
	switch {
	case home && (withinAny(rel, homeScratch) || agentMemory(rel)), withinAny(low, sinks):
		return Scratch
	case !own && (withinAny(low, scratchRoots) || Within(p, m.Temp) && !m.Vital(m.Temp)):
		return Scratch
	case !own && withinAny(low, systemRoots):
		return System
	case Within(p, m.Project) && p != m.Project && (!home || rel != "" && rel[0] != '.'):
		return Project
	}
	return Outside
}

func agentMemory(rel string) bool {
	rest, ok := strings.CutPrefix(rel, ".claude/projects/")
	_, rest, _ = strings.Cut(rest, "/")
	return ok && Within(rest, "memory")
}

// ScratchRoot reports whether p is the whole of a temporary folder that other
// programs share.
func (m Map) ScratchRoot(p string) bool {
	return p == m.Temp || slices.Contains(scratchRoots, plain(p))
}

var vital = []string{
	"/", "/home", "/users", "/srv", "/mnt", "/media", "/volumes",
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local", "/usr/include",
	"/var/lib", "/private/etc", "/private/var", "/system/library", "/windows/system32",
}

// Vital reports whether p is a whole home, a whole system folder or the root.
func (m Map) Vital(p string) bool {
	if p == "" {
		return false
	}
	if rel, ok := m.inHome(p); ok {
		return rel == ""
	}
	low := plain(p)
	if drive, ok := strings.CutPrefix(low, "/mnt/"); ok && len(drive) == 1 {
		return true
	}
	return Within(m.Home, p) && !m.ScratchRoot(p) || slices.Contains(vital, low) || slices.Contains(systemRoots, low)
}

var disks = []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/"}

// Disk reports whether p is a block device.
func Disk(p string) bool {
	name, ok := strings.CutPrefix(p, "/dev/")
	return ok && slices.ContainsFunc(disks, func(d string) bool { return strings.HasPrefix(name, d) })
}

// Short gives a path as its owner would write it: from the project, or from ~.
func (m Map) Short(p string) string {
	if rel, ok := Rel(p, m.Project); ok && rel != "" && !m.Vital(m.Project) {
		return rel
	}
	if rel, ok := Rel(p, m.Home); ok && m.Home != "/" {
		return path.Join("~", rel)
	}
	return p
}

// endsIn reports whether the last parts of p are those of tail.
func endsIn(p, tail string) bool {
	rest, ok := strings.CutSuffix(p, tail)
	return ok && (rest == "" || rest[len(rest)-1] == '/')
}

// passes reports whether p has the parts of dir in it, at its end or before.
func passes(p, dir string) bool {
	for at := 0; ; at++ {
		i := strings.Index(p[at:], dir)
		if i < 0 {
			return false
		}
		at += i
		if (at == 0 || p[at-1] == '/') && Within(p[at:], dir) {
			return true
		}
	}
}

func passesAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return passes(p, dir) })
}
