package rig

import (
	"os"
	"testing"
)

// Main runs a package's tests, from its TestMain. When clients are installed and
// the system allows, it runs them where the only network is loopback and /etc is
// their own, so that no client meets the machine's settings or reaches out.
func Main(m *testing.M) int {
	if os.Getenv("REMIT_TEST_BIN") != "" {
		if code, done := isolate(); done {
			return code
		}
	}
	return m.Run()
}

var isolated bool

// NeedOwnEtc skips a test that would write an admin's settings, unless Main has
// given the tests an /etc of their own.
func NeedOwnEtc(t testing.TB) {
	t.Helper()
	if !isolated {
		t.Skip("skipped: this test needs Linux user namespaces, for an /etc of its own")
	}
}
