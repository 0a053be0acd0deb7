//go:build !linux

package sandbox

import (
	"fmt"
	"runtime"
)

// Find gives the path of bubblewrap.
func Find(string) (string, error) {
	return "", fmt.Errorf("%w on %s, since bubblewrap is for Linux", ErrUnavailable, runtime.GOOS)
}

// Start runs a command in the sandbox.
func (*Box) Start(_, _ string, _, _ []string) (*Process, error) { return nil, ErrUnavailable }

// Enter is the first thing that runs in the sandbox.
func Enter([]string) error { return ErrUnavailable }
