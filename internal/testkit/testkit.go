// Package testkit holds what tests of several packages need.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Need gives the path of an outside program, or skips the test and says why.
// REMIT_TEST_BIN names a folder that is searched in place of PATH for agent
// clients (see Client) and before it for the rest. A program that is listed in
// REMIT_TEST_REQUIRE, between commas, fails the test if it is missing.
func Need(t testing.TB, name string) string {
	t.Helper()
	if path := installed(name); path != "" {
		return path
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, "it is not on PATH")
	}
	return path
}

// Client is Need for an agent client. It never looks on PATH, where it would
// find the developer's own.
func Client(t testing.TB, name string) string {
	t.Helper()
	path := installed(name)
	if path == "" {
		Missing(t, name, "install it with npm and point REMIT_TEST_BIN at node_modules/.bin")
	}
	return path
}

func installed(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("REMIT_TEST_BIN")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

// Missing ends a test that lacks something: it fails if REMIT_TEST_REQUIRE
// lists the name, and is skipped otherwise.
func Missing(t testing.TB, name, why string) {
	t.Helper()
	if slices.Contains(strings.Split(os.Getenv("REMIT_TEST_REQUIRE"), ","), name) {
		t.Fatalf("%s is required: %s", name, why)
	}
	t.Skipf("skipped: this test needs %s: %s", name, why)
}

// Programs builds remit and remit-hook as they are released, and gives their folder.
func Programs(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir+string(os.PathSeparator), "remit/cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the programs: %v\n%s", err, out)
	}
	return dir
}

// Files writes files, named with forward slashes, under dir.
func Files(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
