package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"é\r\n": "é\r\n", "\xef\xbb\xbfé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "": "",
		"a\ncaf\xe9": "f:2: this is not UTF-8", "a\x00b\x00": "f:1: this is not UTF-8", "\xef\xbb\xbf\n\ncaf\xe9": "f:3: this is not UTF-8",
	} {
		text, err := Decode([]byte(saved), "f")
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && string(text) != want {
			t.Errorf("%q: got %q, %v; want %q", saved, text, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	if _, err := ReadFrom(strings.NewReader(strings.Repeat("a", 1025)), "f", 1024); err == nil || !strings.Contains(err.Error(), "limit of 1 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestWriteAtomicKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := os.WriteFile(target, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	if err := WriteAtomic(link, []byte("new"), 0o644); err != nil {
		t.Fatal(err)
	}
	text, _ := Read(target, 10)
	if info, _ := os.Stat(target); string(text) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q with mode %v", text, info.Mode())
	}
}
