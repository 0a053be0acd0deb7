package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"remit/internal/place"
)

// Box is a planned sandbox. Close it when its command has ended.
type Box struct {
	Spec
	// Env holds the variables that point programs at what they may write.
	Env map[string]string
	// Git holds the settings that git needs to work there, as names and values.
	Git [][2]string
	// Unmet says which of the user's exceptions have no effect, and why.
	Unmet []string

	mounts layout
	// blank is the unreadable file that stands in for hidden ones.
	blank string
	// own holds the host's state, which is not hidden from it.
	own    []string
	ledger *ledger
	// watched holds the mount points in writable folders, as they were.
	watched map[string]os.FileInfo
	// unmountable holds what no mount can keep as it is: a link, with its target,
	// or an absent file, with nothing.
	unmountable map[string]string
	// swept holds those of them that the user has been told of.
	swept    []string
	sweeping sync.Mutex
	errs     []error
}

// shared folders are where programs meet, through sockets above all.
var shared = []string{"/tmp", "/run", "/var/tmp", "/var/run"}

// packageStores, under the home, are read by builds and filled by downloads.
var packageStores = []string{"go/pkg", ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle", ".nuget/packages", ".bun/install/cache"}

// Plan decides what a command will see, and makes the mount points for it.
func Plan(s Spec) (*Box, error) {
	home := s.Places.Home
	for _, p := range []*string{&s.Dir, &s.Places.Home, &s.Places.Project, &s.Places.RemitHome} {
		*p = resolve(*p)
	}
	s.AllowRead, s.AllowWrite = resolveAll(s.AllowRead), resolveAll(s.AllowWrite)
	for _, dir := range append([]string{s.Places.Project}, s.AllowWrite...) {
		if place.Within(s.Places.Home, dir) || slices.Contains(shared, dir) || dir == s.Places.RemitHome {
			return nil, fmt.Errorf("all of %s would be writable, which confines nothing: start in a project's folder, and allow only narrower paths", dir)
		}
	}
	b := &Box{Spec: s, mounts: layout{}, blank: path.Join(s.Scratch, "blank"), watched: map[string]os.FileInfo{}, unmountable: map[string]string{}}
	var err error
	if b.ledger, err = openLedger(path.Join(s.Places.RemitHome, "run", b.projectKey())); err != nil {
		return nil, err
	}
	b.check(os.WriteFile(b.blank, nil, 0))

	b.lay(home)
	found := b.survey()
	b.hideSecrets(found)
	b.protectSettings(found)
	b.mounts[Socket] = mount{readOnly, s.Socket}
	b.mounts.pin()
	b.disguiseTracked()
	b.findUnmet()
	for p := range b.mounts {
		if info, err := os.Lstat(p); err == nil && b.mounts.is(path.Dir(p), writable) && b.mounts.is(p, readOnly, hidden) && info.Mode()&os.ModeSocket == 0 {
			b.watched[p] = info
		}
	}
	if err := errors.Join(b.errs...); err != nil {
		return nil, errors.Join(err, b.ledger.close())
	}
	return b, nil
}

func (b *Box) findUnmet() {
	unmet := func(flag, p, why string) {
		b.Unmet = append(b.Unmet, fmt.Sprintf("%s %s has no effect: %s", flag, p, why))
	}
	const absent, never = "it does not exist, so make it first", "no exception covers Remit's home, a minting key, a contract, a config or what files.deny names"
	for _, p := range b.AllowRead {
		if !exists(p) {
			unmet("--allow-read", p, absent)
		} else if b.mounts.is(p, hidden) {
			unmet("--allow-read", p, never)
		} else if b.mounts.is(p, private) && slices.Contains(shared, p) {
			unmet("--allow-read", p, "that folder is always private, so name something in it")
		}
	}
	for _, p := range b.AllowWrite {
		if _, swept := b.unmountable[p]; !exists(p) && !b.mounts.is(p, writable) {
			unmet("--allow-write", p, absent)
		} else if swept || !b.mounts.is(p, writable) {
			unmet("--allow-write", p, never)
		}
	}
}

func resolveAll(paths []string) (all []string) {
	for _, p := range paths {
		all = append(all, resolve(p))
	}
	return all
}

func (b *Box) check(err error) bool {
	if err != nil {
		b.errs = append(b.errs, err)
	}
	return err == nil
}

func (b *Box) projectKey() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(b.Places.Project)))
}

// lay mounts all that is not simply read-only, before anything is taken away.
func (b *Box) lay(home string) {
	for _, dir := range append(shared[:len(shared):len(shared)], b.Getenv("XDG_RUNTIME_DIR")) {
		if real := resolve(dir); path.IsAbs(dir) && exists(real) && !place.Within(b.Places.Home, real) || dir == "/tmp" {
			b.mounts[real] = mount{access: private}
		}
	}
	b.mounts[b.Places.Project] = mount{access: writable}
	for _, p := range slices.Concat([]string{home, "/etc/resolv.conf"}, b.AllowRead, filepath.SplitList(b.Getenv("PATH")), b.Programs, b.Configs) {
		b.show(p)
	}
	for _, rel := range packageStores {
		if dir := resolve(path.Join(b.Places.Home, rel)); exists(dir) && b.mounts.is(dir, readOnly) {
			b.mounts[dir] = mount{access: layered}
		}
	}
	b.layCache()
	if b.Host != nil {
		b.layHost(b.Host)
	}
	for _, p := range b.AllowWrite {
		if exists(p) {
			b.mounts[p] = mount{access: writable}
		} else if !b.mounts.is(p, writable) {
			b.check(fmt.Errorf("%s is to be writable but does not exist: make it first", p))
		}
	}
}

// show brings back, read-only, what a private folder would have covered.
func (b *Box) show(p string) {
	real := resolve(p)
	if !path.IsAbs(p) || !exists(real) {
		return
	}
	if at, a := b.mounts.over(real); a == private && at != real {
		b.mounts[real] = mount{access: readOnly}
	}
	if p = path.Clean(p); p != real && b.mounts.is(p, private) && !b.holdsMounts(p) {
		b.mounts[p] = mount{link, real}
	}
}

func (b *Box) holdsMounts(dir string) bool {
	for p := range b.mounts {
		if place.Within(p, dir) {
			return true
		}
	}
	return false
}

// layCache gives the project caches of its own. What the agent left in the
// user's would be built into other programs, outside.
func (b *Box) layCache() {
	cache := resolve(path.Join(b.Places.Home, ".cache", "remit-run", b.projectKey()))
	if os.MkdirAll(cache, 0o700) == nil {
		b.mounts[cache] = mount{access: writable}
	} else {
		cache = "/tmp/cache"
	}
	b.Env = map[string]string{"TMPDIR": "/tmp", "XDG_CACHE_HOME": cache}
	for _, name := range []string{"GOCACHE", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "YARN_CACHE_FOLDER", "CCACHE_DIR"} {
		b.Env[name] = path.Join(cache, strings.ToLower(name))
	}
}

func (b *Box) layHost(h *Host) {
	dir := h.dir(&b.Spec)
	if !b.check(os.MkdirAll(dir, 0o700)) {
		return
	}
	b.mounts[dir] = mount{access: readOnly}
	shadow := path.Join(b.Scratch, "host")
	if h.loose && b.check(os.Mkdir(shadow, 0o700)) {
		b.mounts[dir] = mount{private, shadow}
		entries, err := os.ReadDir(dir)
		b.check(err)
		for _, entry := range entries {
			p := path.Join(dir, entry.Name())
			if entry.Type()&os.ModeSymlink != 0 {
				b.check(os.Symlink(resolve(p), path.Join(shadow, entry.Name())))
			} else if fresh, _ := path.Match(h.fresh, entry.Name()); !fresh {
				b.mounts[p] = mount{access: readOnly}
			}
		}
	}
	for i, name := range slices.Concat(h.state, h.private) {
		p, folder := h.path(&b.Spec, name)
		if real := resolve(p); real != p && b.mounts.is(path.Dir(p), writable) {
			continue // an earlier run may have made this link
		} else if p = real; folder && !b.check(os.MkdirAll(p, 0o700)) || !exists(p) {
			continue
		}
		switch b.own = append(b.own, p); {
		case i < len(h.state):
			b.mounts[p] = mount{access: writable}
		case folder:
			b.mounts[p] = mount{access: private}
		case h.loose && path.Dir(p) == dir:
			// The client may save it by a rename, which a mount would stop.
			delete(b.mounts, p)
			b.check(copyFile(p, path.Join(shadow, path.Base(p))))
		default:
			copied := path.Join(b.Scratch, fmt.Sprint("copy", i))
			b.check(copyFile(p, copied))
			b.mounts[p] = mount{private, copied}
		}
	}
}

func copyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}
