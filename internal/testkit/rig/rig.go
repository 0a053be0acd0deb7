// Package rig runs real agent clients against a scripted model. Each gets a
// scratch home, a made-up key and none of the caller's environment.
package rig

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/testkit"
	"remit/internal/testkit/scripted"
)

// World is a user's machine: a home with a git project in it, and Remit.
type World struct {
	Home, Project string
	// Bin holds this world's own copy of Remit's programs.
	Bin   string
	Env   []string
	Model *scripted.Model
	// Under is the command, if any, that Run starts the client with.
	Under []string

	t      testing.TB
	client Client
	path   string
}

// New gives a world for a client, or skips the test if that is not installed.
// Programs gives the folder that holds remit and remit-hook.
func New(t testing.TB, c Client, programs func(testing.TB) string) *World {
	t.Helper()
	path := testkit.Client(t, c.Program)
	w := Bare(t, programs(t), filepath.Dir(testkit.Need(t, "node")))
	w.client, w.path, w.Model = c, path, scripted.Start(t)
	env, files := c.SetUp(w.Model.URL, w.Project)
	if w.Env = append(w.Env, env...); !isolated {
		// Whatever is meant for elsewhere ends at the model, which refuses it.
		w.Env = append(w.Env, "HTTP_PROXY="+w.Model.URL, "HTTPS_PROXY="+w.Model.URL, "NO_PROXY=127.0.0.1,localhost")
	}
	testkit.Files(t, w.Home, files)
	return w
}

// Bare gives a world with no client and no model. Path is added to its PATH.
func Bare(t testing.TB, programs string, path ...string) *World {
	t.Helper()
	// Not t.TempDir: a client's helpers may still be writing when the test ends.
	root, err := os.MkdirTemp("", "rig")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	w := &World{t: t, Home: filepath.Join(root, "home"), Bin: filepath.Join(root, "my tools")}
	w.Project = filepath.Join(w.Home, "project")
	testkit.Files(t, root, map[string]string{"home/project/README.md": "# Shop\n", "tmp/.keep": ""})
	if err := os.CopyFS(w.Bin, os.DirFS(programs)); err != nil {
		t.Fatal(err)
	}
	path = append(path, filepath.Dir(testkit.Need(t, "git")), "/usr/bin", "/bin")
	w.Env = []string{
		"HOME=" + w.Home, "TMPDIR=" + filepath.Join(root, "tmp"), "PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"USER=dev", "SHELL=/bin/bash", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}
	w.Git("init", "-q", "-b", "main")
	w.Commit(nil)
	return w
}

// Output is how a program ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

func (o Output) String() string { return o.Stdout + o.Stderr }

// patience is long, since a client starts slowly on a busy machine.
const patience = 4 * time.Minute

// Exec runs a program in the project.
func (w *World) Exec(stdin, program string, args ...string) Output {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w.Project, w.Env, &stdout, &stderr, 2*time.Second
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Output{Stderr: err.Error(), Code: -1}
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// must reports with Errorf, since a step's Before runs outside the test's goroutine.
func (w *World) must(program string, args ...string) Output {
	w.t.Helper()
	out := w.Exec("", program, args...)
	if out.Code != 0 {
		w.t.Errorf("%s %q exited %d:\n%s", filepath.Base(program), args, out.Code, out)
	}
	return out
}

// Remit runs a command of Remit's, as the user, which must succeed.
func (w *World) Remit(args ...string) Output {
	w.t.Helper()
	return w.must(filepath.Join(w.Bin, "remit"), args...)
}

// Git runs git in the project.
func (w *World) Git(args ...string) {
	w.t.Helper()
	w.must("git", append([]string{"-c", "user.name=dev", "-c", "user.email=dev@example.com"}, args...)...)
}

// Commit writes files in the project and commits all that is there.
func (w *World) Commit(files map[string]string) {
	w.t.Helper()
	testkit.Files(w.t, w.Project, files)
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Work")
}

// Run gives the client a prompt and waits until it has played the whole script.
func (w *World) Run(prompt string, flags ...string) Output {
	w.t.Helper()
	command := slices.Concat(w.Under, []string{w.path}, w.client.Args(prompt), flags)
	out := w.must(command[0], command[1:]...)
	if left := w.Model.Left(); left > 0 {
		w.t.Fatalf("%s stopped with %d steps of the script left:\n%s", w.client.Program, left, out)
	}
	return out
}

// Shell gives a step that runs a command.
func (w *World) Shell(command string) scripted.Step {
	return scripted.Step{Calls: []scripted.Call{w.client.Shell(command)}}
}

// Has reports whether there is a file at a path under the home.
func (w *World) Has(path string) bool {
	_, err := os.Lstat(filepath.Join(w.Home, path))
	return err == nil
}
