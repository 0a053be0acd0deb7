//go:build !linux

package tether

import (
	"errors"
	"os"
)

// Hooks says whether hooks go through the socket on this system. With no sandbox
// they reach Remit's state by themselves.
const Hooks = false

// Dial is for hooks, so it is not needed here.
func Dial(string) (*os.File, error) { return nil, Unreachable(errors.ErrUnsupported) }
