package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// SweepEvery is how long a protected file that no mount can keep out may stand.
const SweepEvery = 100 * time.Millisecond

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

// Sweep undoes, while the command runs, what no mount can prevent: a protected
// file that was absent at the start is set aside, and a link is put back. It
// gives a notice the first time for each path. What fails is left to Close.
func (b *Box) Sweep() []string {
	// A folder that is no mount point could be swapped for a link between the look
	// and the rename, which is made with the user's own rights.
	notices, _ := b.sweep(func(dir string) bool { _, pinned := b.mounts[dir]; return pinned })
	return notices
}

// Close sweeps for the last time, and removes the mount points.
func (b *Box) Close() (notices []string, err error) {
	notices, err = b.sweep(func(dir string) bool { return resolve(dir) == dir })
	return notices, errors.Join(err, b.ledger.close())
}

func (b *Box) sweep(safe func(dir string) bool) (notices []string, err error) {
	b.sweeping.Lock()
	defer b.sweeping.Unlock()
	for _, p := range slices.Sorted(maps.Keys(b.unmountable)) {
		was := b.unmountable[p]
		if now, _ := os.Readlink(p); was == "" && !exists(p) || was != "" && now == was || !safe(path.Dir(p)) {
			continue
		}
		done, failed := restore(p, was)
		if err = errors.Join(err, failed); len(done) > 0 && !slices.Contains(b.swept, p) {
			notices, b.swept = append(notices, done...), append(b.swept, p)
		}
	}
	return notices, err
}

// restore makes p absent again, or the link that it was, and deletes nothing.
func restore(p, target string) (notices []string, err error) {
	if aside := p + ".held-" + time.Now().Format("20060102-150405.000"); exists(p) {
		if err := os.Rename(p, aside); err != nil {
			return nil, fmt.Errorf("%s appeared during the run and cannot be set aside; read it before anything runs it: %w", p, err)
		}
		notices = append(notices, fmt.Sprintf("%s was made during the run, and programs outside would obey it. It is now %s: read it, and rename it to keep it", p, path.Base(aside)))
	}
	if target == "" {
		return notices, nil
	} else if err := os.Symlink(target, p); err != nil {
		return notices, err
	}
	return append(notices, fmt.Sprintf("the link %s was changed during the run, and has been put back", p)), nil
}
