// Package repo says what a delete or an overwrite would lose for good.
//
// It reads git's index, objects and ignore files itself. Running git is not an
// option: git status starts whatever core.fsmonitor and the filters in
// .git/config name, and a repository is a stranger's text.
package repo

import (
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"remit/internal/disk"
)

// maxSmallFile bounds a ref, a config or an ignore file.
const maxSmallFile = 1 << 20

// files reads the disk as it is.
type files struct{ disk.Root }

// top gives the nearest folder at or above dir that holds .git, or "".
func (f files) top(dir string) string {
	for {
		if _, err := f.Lstat(dir + "/.git"); err == nil {
			return dir
		}
		parent := path.Dir(dir)
		if parent == dir || parent == "." {
			return ""
		}
		dir = parent
	}
}

// A work is one working tree, with what has been read of its repository.
type work struct {
	files
	root     string
	gitDir   string // holds the index and HEAD
	common   string // holds the objects and refs, shared among worktrees
	hashLen  int
	index    index
	ignores  map[string][]pattern
	trees    map[string]map[string]string
	headTree *string
	inflater inflater
}

// open finds the repository of the working tree at root. With no repository there,
// or one that cannot be read, nothing counts as committed.
func (f files) open(root string) *work {
	w := &work{files: f, root: root, gitDir: root + "/.git", hashLen: 20}
	if to, ok := strings.CutPrefix(w.readSmall(w.gitDir), "gitdir:"); ok {
		w.gitDir = from(root, to)
	}
	w.common = w.gitDir
	if to := w.readSmall(w.gitDir + "/commondir"); to != "" {
		w.common = from(w.gitDir, to)
	}
	for line := range strings.Lines(strings.ToLower(w.readSmall(w.common + "/config"))) {
		if strings.Join(strings.Fields(line), "") == "objectformat=sha256" {
			w.hashLen = 32
		}
	}
	w.index = index{files: f, path: w.gitDir + "/index", hashLen: w.hashLen, passed: map[string]entry{}}
	return w
}

func from(dir, p string) string {
	if p = strings.TrimSpace(p); filepath.IsAbs(p) {
		return filepath.ToSlash(p)
	}
	return path.Join(dir, p)
}

var errUnreadable = errors.New("not a regular file of a reasonable size")

// openRegular refuses pipes and devices, which a hostile repository could plant
// to make a reader wait for ever.
func (f files) openRegular(p string) (*os.File, int64, error) {
	info, err := f.Stat(p)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errUnreadable
	}
	file, err := os.Open(f.Target(p))
	return file, info.Size(), err
}

func (f files) readFile(p string, limit int64) ([]byte, error) {
	file, size, err := f.openRegular(p)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if size > limit {
		return nil, errUnreadable
	}
	data := make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, err
}

func (f files) readSmall(p string) string {
	data, _ := f.readFile(p, maxSmallFile)
	return string(data)
}

// readDir opens nothing but a folder, for the reason that openRegular gives.
func (f files) readDir(dir string) ([]os.DirEntry, error) { return os.ReadDir(f.Real(dir + "/")) }
