package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"remit/internal/contract"
	"remit/internal/place"
	"remit/internal/ticket"
)

// Limits on the names that are looked at before a start.
const (
	// maxSurvey holds for the project and for what a file rule names. Past it
	// the run is refused, since something would be left in view.
	maxSurvey = 1_000_000
	// maxGlance holds for the home, which is searched nearest first.
	maxGlance = 1500
)

// dependencyDirs are large, and hold other people's published files.
var dependencyDirs = []string{"node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".gradle", ".next"}

// findings are the paths that need a mount, before links are followed.
type findings struct {
	// guards are contracts and configs, and settings what a program obeys later.
	guards, settings, repositories []string
	credentials, denied            []string
}

type rules struct {
	tests    []func(string) bool
	anchored []string
}

func (b *Box) rules(written []string) (r rules) {
	for _, rule := range written {
		test, anchored := ticket.Covers(rule, b.Places.Home, b.Places.Project)
		if r.tests = append(r.tests, test); anchored != "" {
			r.anchored = append(r.anchored, anchored)
		}
	}
	return r
}

func (r rules) cover(p string) bool {
	if len(r.tests) > 0 {
		p = strings.ToLower(p)
	}
	return slices.ContainsFunc(r.tests, func(test func(string) bool) bool { return test(p) })
}

// leadInto reports whether a rule that names a place may match under dir.
func (r rules) leadInto(dir string) bool {
	dir = strings.ToLower(strings.TrimSuffix(dir, "/")) + "/"
	return slices.ContainsFunc(r.anchored, func(glob string) bool {
		wild := strings.IndexAny(glob, "*?[{")
		return strings.HasPrefix(glob, dir) || wild >= 0 && strings.HasPrefix(dir, glob[:wild])
	})
}

// walk visits what is under root, nearest first, and enters the folders for
// which visit says so. It follows no link, and reports whether it saw all.
func walk(root string, limit int, visit func(p string, entry fs.DirEntry) (enter bool)) bool {
	for queue := []string{root}; len(queue) > 0; {
		// Reading is the slow part, and can be done side by side.
		batch := queue[:min(len(queue), 1+limit/100, 256)]
		queue = queue[len(batch):]
		for i, entries := range readDirs(batch, limit+1) {
			for _, entry := range entries {
				if p := strings.TrimSuffix(batch[i], "/") + "/" + entry.Name(); visit(p, entry) && entry.IsDir() {
					queue = append(queue, p)
				}
			}
			if limit -= len(entries); limit < 0 {
				return false
			}
		}
	}
	return true
}

// readDirs gives what can be read of each folder, up to a limit.
func readDirs(dirs []string, limit int) [][]fs.DirEntry {
	all, workers := make([][]fs.DirEntry, len(dirs)), min(runtime.GOMAXPROCS(0), 1+len(dirs)/16)
	var reading sync.WaitGroup
	read := func(first int) {
		for i := first; i < len(dirs); i += workers {
			if dir, err := os.OpenFile(dirs[i], os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
				all[i], _ = dir.ReadDir(limit)
				_ = dir.Close()
			}
		}
	}
	for first := 1; first < workers; first++ {
		reading.Go(func() { read(first) })
	}
	read(0)
	reading.Wait()
	return all
}

func isGuard(name string) bool {
	return strings.EqualFold(name, contract.FileName) || place.Config(name)
}

func (b *Box) survey() (f findings) {
	project, noRead, noWrite := b.Places.Project, b.rules(b.NoRead), b.rules(b.NoWrite)
	// Remit would read a hidden contract or config as a broken one.
	denied := func(p, name string) bool {
		found := noRead.cover(p) && !isGuard(name) && !place.Within(project, p)
		if found {
			f.denied = append(f.denied, p)
		}
		return found
	}
	credential := func(p string, entry fs.DirEntry) {
		if !entry.IsDir() && b.Places.Credential(p) {
			f.credentials = append(f.credentials, p)
		}
	}

	whole := walk(project, maxSurvey, func(p string, entry fs.DirEntry) bool {
		switch name := entry.Name(); {
		case isGuard(name):
			if !b.Places.Sample(p) || path.Dir(p) == project {
				f.guards = append(f.guards, p)
			}
		case name == ".git":
			f.repositories = append(f.repositories, p)
		case denied(p, name), p == b.Places.RemitHome:
		case name[0] == '.' && place.SettingsDir(p), slices.Contains(projectFiles, name), noWrite.cover(p):
			f.settings = append(f.settings, p)
			credential(p, entry)
			return true
		default:
			credential(p, entry)
			return !slices.Contains(dependencyDirs, name) || noRead.leadInto(p)
		}
		return false
	})
	if len(noRead.anchored) > 0 {
		whole = walk("/", maxSurvey, func(p string, entry fs.DirEntry) bool {
			if p == project || p == "/proc" || p == "/sys" || p == "/dev" || !noRead.leadInto(path.Dir(p)) {
				return false
			}
			if !noRead.leadInto(p) && !slices.Contains(noRead.anchored, strings.ToLower(p)) || denied(p, entry.Name()) {
				return false
			}
			return noRead.leadInto(p)
		}) && whole
	}
	if !whole {
		b.check(fmt.Errorf("more than %d files must be searched for what to hide: start in a smaller project, or narrow the paths in files.deny", maxSurvey))
	}
	stores := b.Places.Stores()
	walk(b.Places.Home, maxGlance, func(p string, entry fs.DirEntry) bool {
		if name := entry.Name(); p == project || p == b.Places.RemitHome || name == ".git" || name == ".cache" ||
			slices.Contains(dependencyDirs, name) || slices.Contains(stores, p) || b.mounts[p].access != readOnly || denied(p, name) {
			return false
		}
		credential(p, entry)
		return true
	})
	// A rule's own spelling also finds a file that lies behind a link.
	for _, rule := range b.NoRead {
		rule = strings.TrimRight(rule, "*/")
		if rest, ok := strings.CutPrefix(rule, "~/"); ok {
			rule = path.Join(b.Places.Home, rest)
		}
		if path.IsAbs(rule) && noRead.cover(rule+"/\x01") && !isGuard(path.Base(rule)) {
			f.denied = append(f.denied, rule)
		}
	}
	return f
}

// sockets gives the paths at which programs are listening now. A read-only
// mount would leave each of them open.
func sockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix") // without it, the well-known ones are still hidden
	for line := range strings.Lines(string(table)) {
		if i := strings.Index(line, " /"); i >= 0 {
			paths = append(paths, strings.TrimSuffix(line[i+1:], "\n"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
