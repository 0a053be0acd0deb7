package remit

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"remit/internal/disk"
	"remit/internal/journal"
	"remit/internal/testkit"
)

// rig is a guard with a home of its own, over a project at /home/u/app.
type rig struct {
	*Guard
	t     testing.TB
	store journal.Store
	clock time.Time
}

// newRig takes the user's own config, and the project's files.
func newRig(t testing.TB, config string, files map[string]string) *rig {
	home, root := t.TempDir(), t.TempDir()
	if config != "" {
		testkit.Files(t, home, map[string]string{"remit.json": config})
	}
	project := filepath.Join(root, "home", "u", "app")
	if err := os.MkdirAll(project, 0o700); err != nil {
		t.Fatal(err)
	}
	testkit.Files(t, project, files)
	r := &rig{t: t, store: journal.Files(home), clock: time.Unix(1_800_000_000, 0)}
	r.Guard = Open(Options{
		Dir: "/home/u/app", Home: home, Disk: disk.Root(root), Host: "test", Now: func() time.Time { return r.clock },
		Getenv: func(name string) string { return map[string]string{"HOME": "/home/u"}[name] },
	})
	return r
}

// onRealDisk has the guard see the rig's files as a door does, with no Root.
func (r *rig) onRealDisk() *rig {
	home := r.opts.Disk.Real("/home/u")
	r.opts.Dir, r.opts.Disk = r.opts.Disk.Real(r.opts.Dir), ""
	r.opts.Getenv = func(name string) string {
		if name == "HOME" {
			return home
		}
		return ""
	}
	return r
}

func bashCall(command string) Call {
	return Call{Session: "s", Tool: "Bash", Args: map[string]any{"command": command}}
}

// expect makes a call and holds it to a verdict.
func (r *rig) expect(want Verdict, c Call) Decision {
	r.t.Helper()
	d := r.Call(c)
	if d.Verdict != want {
		r.t.Errorf("%s %v: want %s, got %s", c.Tool, c.Args, want, d.Line())
	}
	return d
}
