package eval

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"remit/internal/textfile"
)

func (c *Case) replay() ([]byte, error) {
	path := filepath.Join(filepath.Dir(c.Path), c.Transcript)
	data, err := textfile.Read(path, MaxTranscript)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no recording %s; make one with --record", path)
	}
	return data, err
}

// record replaces the recording in one step. A suite may be a stranger's, so no
// link in it can send the write out of the case's folder. The file is the
// owner's alone, since it holds whatever the agent read.
func (c *Case) record(data []byte) error {
	dir, err := os.OpenRoot(filepath.Dir(c.Path))
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	draft := c.Transcript + "." + rand.Text()
	if err = dir.MkdirAll(filepath.Dir(c.Transcript), 0o750); err == nil {
		err = dir.WriteFile(draft, data, 0o600)
	}
	if err == nil {
		err = dir.Rename(draft, c.Transcript)
	}
	if err != nil {
		_ = dir.Remove(draft)
		return fmt.Errorf("the recording cannot be written: %w", err)
	}
	return nil
}
