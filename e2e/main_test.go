// Package e2e runs Remit's programs as they are released: by themselves, and
// inside real agent clients that talk to a scripted model.
package e2e

import (
	"os"
	"sync"
	"testing"

	"remit/internal/testkit"
	"remit/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	code := rig.Main(m)
	if built.dir != "" {
		_ = os.RemoveAll(built.dir)
	}
	os.Exit(code)
}

var built struct {
	sync.Once
	dir string
}

// programs builds once for all the tests.
func programs(t testing.TB) string {
	built.Do(func() {
		from := testkit.Programs(t)
		dir, err := os.MkdirTemp("", "remit-programs")
		if err == nil {
			err = os.CopyFS(dir, os.DirFS(from))
		}
		if built.dir = dir; err != nil {
			t.Fatal(err)
		}
	})
	if built.dir == "" {
		t.Fatal("the programs did not build")
	}
	return built.dir
}
