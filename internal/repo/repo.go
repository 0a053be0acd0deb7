// Package repo says what a delete or an overwrite would lose for good.
//
// It reads git's index, objects and ignore files itself. Running git is not an
// option: git status starts whatever core.fsmonitor and the filters in
// .git/config name, and a repository is a stranger's text.
package repo

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	maxSmallFile = 1 << 20 // a ref, a config or an ignore file
	maxLinks     = 40      // as many as Linux follows
)

// Root gives the nearest folder at or above dir that holds .git, or "".
func Root(dir string) string {
	for {
		if _, err := os.Lstat(dir + "/.git"); err == nil {
			return dir
		}
		parent := path.Dir(dir)
		if parent == dir || parent == "." {
			return ""
		}
		dir = parent
	}
}

// Real gives the path that p stands for once symbolic links are followed, as
// far as it exists. The last part is followed only if last is set: removing a
// link leaves its target alone, and writing to one does not.
func Real(p string, last bool) string {
	for range maxLinks {
		dir, base := path.Split(p)
		if base == "" || dir == "" {
			return p
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = filepath.ToSlash(resolved)
		} else if parent := path.Clean(dir); errors.Is(err, fs.ErrNotExist) {
			dir = Real(parent, true)
		}
		p = path.Join(dir, base)
		if !last {
			return p
		}
		to, err := os.Readlink(p)
		if err != nil {
			return p
		}
		if p = filepath.ToSlash(to); !filepath.IsAbs(to) {
			p = path.Join(dir, p)
		}
		p = path.Clean(p)
	}
	return p
}

// A work is one working tree, with what has been read of its repository.
type work struct {
	root    string
	gitDir  string // holds the index and HEAD
	common  string // holds the objects and refs, shared among worktrees
	hashLen int
	index   index
	ignores map[string][]pattern
	trees   map[string]map[string]string
}

// open reads the index of the working tree at root. With no repository there,
// or one that cannot be read, nothing counts as committed.
func open(root string) *work {
	w := &work{root: root, gitDir: root + "/.git", hashLen: 20}
	if to, ok := strings.CutPrefix(readSmall(w.gitDir), "gitdir:"); ok {
		w.gitDir = from(root, to)
	}
	w.common = w.gitDir
	if to := readSmall(w.gitDir + "/commondir"); to != "" {
		w.common = from(w.gitDir, to)
	}
	for line := range strings.Lines(strings.ToLower(readSmall(w.common + "/config"))) {
		if strings.Join(strings.Fields(line), "") == "objectformat=sha256" {
			w.hashLen = 32
		}
	}
	if data, err := readFile(w.gitDir+"/index", maxIndex); err == nil {
		w.index = parseIndex(data, w.hashLen)
		if info, err := os.Stat(w.gitDir + "/index"); err == nil {
			w.index.written = info.ModTime().UnixNano()
		}
	}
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
func openRegular(p string) (*os.File, int64, error) {
	info, err := os.Stat(p)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errUnreadable
	}
	f, err := os.Open(p)
	return f, info.Size(), err
}

func readFile(p string, limit int64) ([]byte, error) {
	f, size, err := openRegular(p)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if size > limit {
		return nil, errUnreadable
	}
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, err
}

func readSmall(p string) string {
	data, _ := readFile(p, maxSmallFile)
	return string(data)
}
