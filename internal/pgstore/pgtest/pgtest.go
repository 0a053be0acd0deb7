// Package pgtest starts PostgreSQL for a test, on loopback, in a scratch folder.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"remit/internal/testkit"
)

// Cluster is a server of the test's own.
type Cluster struct {
	t        testing.TB
	bin, dir string
	port     int
	password string
}

// Start makes and starts a cluster, which ends with the test. With no PostgreSQL
// installed the test is skipped, or fails if REMIT_TEST_REQUIRE lists postgres.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, password: rand.Text()}
	// Debian keeps the server's programs off PATH.
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(found) > 0 {
		c.bin = filepath.Dir(found[len(found)-1])
	} else {
		c.bin = filepath.Dir(testkit.Need(t, "postgres"))
	}
	// Not under t.TempDir, which the server's own user could not enter.
	dir, err := os.MkdirTemp("", "remit-postgres")
	c.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c.dir = dir
	passwordFile := filepath.Join(dir, "password")
	c.must(os.WriteFile(passwordFile, []byte(c.password), 0o600))
	if os.Geteuid() == 0 {
		c.must(exec.Command("chown", "-R", "nobody", dir).Run())
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	c.port = l.Addr().(*net.TCPAddr).Port
	c.must(l.Close())

	c.must(c.run("initdb", "--no-sync", "--username=remit", "--auth=scram-sha-256", "--pwfile="+passwordFile, "--encoding=UTF8", "--locale=C"))
	t.Cleanup(func() { _ = c.run("pg_ctl", "stop", "--mode=immediate") })
	c.Resume()
	return c
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) run(program string, args ...string) error {
	words := append([]string{filepath.Join(c.bin, program), "--pgdata=" + filepath.Join(c.dir, "data")}, args...)
	if os.Geteuid() == 0 { // as which PostgreSQL will not run
		words = append([]string{"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"}, words...)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = c.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// Crash stops the server as a power cut would.
func (c *Cluster) Crash() { c.must(c.run("pg_ctl", "stop", "--mode=immediate")) }

// Resume starts it again on the same port.
func (c *Cluster) Resume() {
	c.must(c.run("pg_ctl", "start", "--wait", "--log="+filepath.Join(c.dir, "log"),
		"--options=-c listen_addresses=127.0.0.1 -c unix_socket_directories='' -p "+strconv.Itoa(c.port)))
}

func (c *Cluster) url(database string) string {
	return fmt.Sprintf("postgres://remit:%s@127.0.0.1:%d/%s?sslmode=disable", c.password, c.port, database)
}

// Database makes an empty database and gives its URL.
func (c *Cluster) Database(t testing.TB) string {
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, c.url("postgres"), "CREATE DATABASE "+name)
	return c.url(name)
}

// Exec runs SQL in a database.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatal(err)
	}
}
