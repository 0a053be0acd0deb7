package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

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

// Intact gives an error if a protected file was replaced from outside, as many
// editors do on saving: Linux then takes its mount away.
func (b *Box) Intact() error {
	for p, was := range b.watched {
		if now, err := os.Lstat(p); err != nil || !os.SameFile(was, now) {
			return fmt.Errorf("%s was replaced from outside the sandbox, which no longer protects it: end the agent and start `remit run` again", p)
		}
	}
	return nil
}

// Close undoes what no mount could prevent, and says what it did: a protected
// file that was absent at the start is set aside, and a link is put back.
func (b *Box) Close() (notices []string, err error) {
	for _, p := range slices.Sorted(maps.Keys(b.unmountable)) {
		was := b.unmountable[p]
		if now, _ := os.Readlink(p); was == "" && !exists(p) || was != "" && now == was || resolve(path.Dir(p)) != path.Dir(p) {
			continue
		}
		if aside := p + ".held-" + time.Now().Format("20060102-150405.000"); exists(p) {
			if failed := os.Rename(p, aside); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s appeared during the run and cannot be set aside; read it before anything runs it: %w", p, failed))
				continue
			}
			notices = append(notices, fmt.Sprintf("%s was made during the run, and programs outside would obey it. It is now %s: read it, and rename it to keep it", p, path.Base(aside)))
		}
		if was != "" {
			err = errors.Join(err, os.Symlink(was, p))
			notices = append(notices, fmt.Sprintf("the link %s was changed during the run, and has been put back", p))
		}
	}
	return notices, errors.Join(err, b.ledger.close())
}
