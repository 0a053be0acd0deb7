//go:build unix

package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestResolve(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err,
		os.MkdirAll(dir+"/a/b", 0o700), os.WriteFile(dir+"/a/file", nil, 0o600),
		os.Symlink("a/b", dir+"/folder"), os.Symlink("a/file", dir+"/link"), os.Symlink("a/new", dir+"/dangling"),
	); err != nil {
		t.Fatal(err)
	}
	for p, want := range map[string]string{
		"/a/file":            "/a/file",
		"/a//b/./":           "/a/b",
		"/a/absent/deeper":   "/a/absent/deeper",
		"/a/file/below":      "/a/file/below",
		"/link":              "/a/file",
		"/dangling":          "/a/new",
		"/folder/absent":     "/a/b/absent",
		"/folder/../file":    "/a/file",
		"/a/file/../../link": "/a/file",
	} {
		if got := Root(dir).Resolve(p); got != want {
			t.Errorf("under a root, %s is %s, want %s", p, got, want)
		}
		if got := Root("").Resolve(dir + p); got != dir+want {
			t.Errorf("%s is %s, want %s", dir+p, got, dir+want)
		}
	}
}
