package journal

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// LockWait is how long an event waits for its session. It is shorter than any
// host's time-out, past which some hosts would let the call run.
const LockWait = 5 * time.Second

// lock opens a file and holds it exclusively until it is closed, or the process
// dies. A lock library would open the file a second time and poll for it; here
// the kernel wakes the next hook at once, on the descriptor that it then reads.
func lock(path string) (*os.File, error) {
	file, err := create(path)
	if err != nil {
		return nil, err
	}
	if lockFile(file, false) == nil {
		return file, nil
	}
	got, gaveUp := make(chan error), make(chan struct{})
	go func() {
		select {
		case got <- lockFile(file, true):
		case <-gaveUp:
			_ = file.Close()
		}
	}()
	deadline := time.NewTimer(LockWait)
	defer deadline.Stop()
	select {
	case err := <-got:
		if err != nil {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), file.Close())
		}
		return file, nil
	case <-deadline.C:
		close(gaveUp)
		return nil, fmt.Errorf("another process has held %s for more than %s", path, LockWait)
	}
}
