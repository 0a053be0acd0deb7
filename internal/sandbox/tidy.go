package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"remit/internal/disk"
)

// inert holds, for each file that may be made, a content that changes nothing.
var inert = map[string]string{"commondir": ".\n", ".gitignore": ".gitignore\n"}

// ledger lists the mount points that were made in a project. Removing one would
// lift its mount in every sandbox, so runs share a lock, and the last one out
// removes them all, those of a run that was killed included.
type ledger struct {
	file string
	lock *flock.Flock
}

func openLedger(file string) (*ledger, error) {
	l := &ledger{file, flock.New(file + ".lock")}
	if err := os.MkdirAll(path.Dir(file), 0o700); err != nil {
		return nil, fmt.Errorf("Remit's home cannot be written: %w", err) //nolint:staticcheck // a name
	}
	return l, l.lock.RLock()
}

func (l *ledger) note(p string) error {
	f, err := os.OpenFile(l.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(p + "\x00")
	return errors.Join(err, f.Close())
}

func (l *ledger) mkdir(p string) error {
	if exists(p) {
		return nil
	} else if err := errors.Join(l.mkdir(path.Dir(p)), l.note(p)); err != nil {
		return err
	}
	return os.Mkdir(p, 0o755)
}

// create makes an inert file. It appears whole: git dies on an empty commondir.
func (l *ledger) create(p string) error {
	if exists(p) {
		return nil
	} else if err := l.note(p); err != nil {
		return err
	}
	draft, err := os.CreateTemp(path.Dir(p), "remit")
	if err != nil {
		return nil //nolint:nilerr // what this user cannot write, the agent cannot
	}
	_, err = draft.WriteString(inert[path.Base(p)])
	defer func() { _ = os.Remove(draft.Name()) }()
	// A rename could replace the one that another run has just mounted, so it is
	// only for a file system with no links.
	if err = errors.Join(err, draft.Chmod(0o644), draft.Close()); err == nil && os.Link(draft.Name(), p) != nil && !exists(p) {
		err = os.Rename(draft.Name(), p)
	}
	return err
}

func (l *ledger) close() error {
	if err := l.lock.Unlock(); err != nil {
		return err
	} else if last, err := l.lock.TryLock(); !last {
		return err
	}
	list, _ := os.ReadFile(l.file) // absent if nothing was made
	for _, p := range slices.Backward(strings.Split(string(list), "\x00")) {
		// A folder goes only if it is empty still, and a file if it is as it was made.
		text, isFile := disk.Root("").ReadFile(p)
		if info, err := os.Lstat(p); err == nil && (info.IsDir() || isFile && len(text) > 0 && string(text) == inert[path.Base(p)]) {
			_ = os.Remove(p)
		}
	}
	_ = os.Remove(l.file)
	return l.lock.Unlock()
}
