package config

import (
	"encoding/hex"
	"strings"
	"testing"

	"golang.org/x/crypto/blake2b"
)

func TestProjectKeyIsBLAKE2b(t *testing.T) {
	long := strings.Repeat("/home/dev/naïve project", 20)
	for n := range len(long) {
		want, _ := blake2b.New(8, nil)
		want.Write([]byte(long[:n]))
		if got := projectKey(long[:n]); got != hex.EncodeToString(want.Sum(nil)) {
			t.Fatalf("%d bytes give %s, want %x", n, got, want.Sum(nil))
		}
	}
}
