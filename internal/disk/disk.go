// Package disk is the checks' read-only view of the machine on which calls run.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Root is the folder that stands for "/". The zero value is the real disk; a
// replay lays a recorded session's files out under a Root of its own. Paths are
// absolute, with forward slashes.
type Root string

// None holds no files. It serves calls that run on some other machine.
const None Root = "\x00"

// Limits on what a call can make the guard read.
const (
	MaxFile  = 4 << 20
	MaxNames = 20_000
	maxLinks = 40
)

// Real gives the path by which the operating system knows p.
func (r Root) Real(p string) string { return string(r) + filepath.FromSlash(p) }

// Target is Real for a path that is to be opened: a link in it is read as one
// under the Root, where the operating system would follow it out.
func (r Root) Target(p string) string {
	if r != "" && r != None {
		p = r.Resolve(filepath.ToSlash(p))
	}
	return r.Real(p)
}

// Stat follows links.
func (r Root) Stat(p string) (fs.FileInfo, error) {
	if r == None {
		return nil, fs.ErrNotExist
	}
	return os.Stat(r.Target(p))
}

// Lstat does not follow a final link.
func (r Root) Lstat(p string) (fs.FileInfo, error) {
	if r == None {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(r.Real(p))
}

// Probe is Lstat for a caller that only asks whether p is there. The error may
// not name the path.
func (r Root) Probe(p string) error {
	if r == None {
		return fs.ErrNotExist
	}
	return probe(r.Real(p))
}

// Open opens a file to read. No link leads out of a Root, so a sandboxed agent
// cannot have the guard read for it what it may not read itself.
func (r Root) Open(p string) (*os.File, error) {
	if r == "" {
		return os.Open(filepath.FromSlash(p))
	}
	return os.OpenInRoot(string(r), "."+filepath.FromSlash(r.Resolve(filepath.ToSlash(p))))
}

// ReadFile gives a regular file of at most MaxFile bytes. It never opens a pipe
// or a device, which could hold the hook past the host's time-out.
func (r Root) ReadFile(p string) ([]byte, bool) {
	info, err := r.Stat(p)
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxFile {
		return nil, false
	}
	f, err := r.Open(p)
	if err != nil {
		return nil, false
	}
	defer func() { _ = f.Close() }()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err == nil
}

// List gives the names in a folder of at most MaxNames, those of folders with a
// final slash, in no order.
func (r Root) List(dir string) ([]string, bool) {
	if info, err := r.Stat(dir); err != nil || !info.IsDir() {
		return nil, false
	}
	f, err := os.Open(r.Real(dir))
	if err != nil {
		return nil, false
	}
	defer func() { _ = f.Close() }()
	entries, err := f.ReadDir(MaxNames + 1)
	if err != nil && !errors.Is(err, io.EOF) || len(entries) > MaxNames {
		return nil, false
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name(); entry.IsDir() {
			names[i] += "/"
		}
	}
	return names, true
}

// Resolve follows every link in p. Unlike filepath.EvalSymlinks it also answers
// for a file that does not exist yet, and for a link that points to one.
func (r Root) Resolve(p string) string {
	if r != None && path.IsAbs(p) && !strings.Contains(p, "..") && linkFree(r.Real(p)) {
		return path.Clean(p)
	}
	volume := filepath.VolumeName(p)
	done, rest := "/", p[len(volume):]
	for links := 0; rest != "" && links < maxLinks; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" {
			continue
		}
		next := path.Join(done, name)
		info, err := r.Lstat(volume + next)
		if err != nil {
			return volume + path.Join(next, rest)
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		target, err := os.Readlink(r.Real(volume + next))
		if err != nil {
			return volume + path.Join(next, rest)
		}
		if v := filepath.VolumeName(target); v != "" {
			volume, target = v, target[len(v):]
		}
		if target = filepath.ToSlash(target); path.IsAbs(target) {
			done = "/"
		}
		rest, links = target+"/"+rest, links+1
	}
	return volume + path.Join(done, rest)
}
