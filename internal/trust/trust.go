// Package trust records, outside any project, which content of a file a person
// has seen and accepted.
package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"remit/internal/textfile"
)

// An entry is this line, the content's SHA-256, a line break, and a copy to
// show differences against.
const header = "remit-trust 1 "

// Store is Remit's home. Paths given to it are absolute.
type Store string

func (s Store) entry(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(string(s), "trusted", hex.EncodeToString(sum[:16]))
}

func firstLine(content []byte) []byte {
	sum := sha256.Sum256(content)
	return append(hex.AppendEncode([]byte(header), sum[:]), '\n')
}

// Has reports whether this content, as textfile.Read gives it, is the one that
// was last accepted for the path.
func (s Store) Has(path string, content []byte) bool {
	entry, err := os.ReadFile(s.entry(path))
	return err == nil && bytes.HasPrefix(entry, firstLine(content))
}

// Accept records content for the path. Shown is what a later difference is
// drawn against: the content with its secrets redacted.
func (s Store) Accept(path string, content, shown []byte) error {
	entry := s.entry(path)
	if err := os.MkdirAll(filepath.Dir(entry), 0o700); err != nil {
		return err
	}
	return textfile.WriteAtomic(entry, append(firstLine(content), shown...), 0o600)
}

// Shown gives what Accept was last given to show for the path.
func (s Store) Shown(path string) ([]byte, bool) {
	entry, err := os.ReadFile(s.entry(path))
	_, shown, _ := bytes.Cut(entry, []byte{'\n'})
	return shown, err == nil
}

// Forget drops the path's entry, if it has one.
func (s Store) Forget(path string) error {
	if err := os.Remove(s.entry(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
