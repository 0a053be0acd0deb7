// Package sandbox confines a command with bubblewrap. Plan decides what the
// command sees, as a table of mounts; Start runs it there.
package sandbox

import (
	"errors"
	"os"

	"remit/internal/place"
)

// Socket is where a confined program finds Spec.Socket.
const Socket = "/run/remit/socket"

// Entry is the hidden command of remit that must call Enter.
const Entry = "sandbox-entry"

// ErrUnavailable is wrapped by the errors which say that this machine has no
// sandbox to give.
var ErrUnavailable = errors.New("there is no sandbox")

// Spec says what to confine. Paths are absolute.
type Spec struct {
	Places place.Map
	// Dir is where the command starts, in the project.
	Dir    string
	Getenv func(string) string
	// Host is the client whose state is writable, if any.
	Host *Host
	// Programs must be there to run, and read-only.
	Programs []string
	// Configs are read-only, and Secrets hidden, whatever else is allowed.
	Configs, Secrets []string
	// NoRead and NoWrite are file rules, as a ticket writes them.
	NoRead, NoWrite []string
	// AllowRead and AllowWrite are the user's exceptions.
	AllowRead, AllowWrite []string
	// Scratch is a folder of this run's own, and Socket the parent's socket.
	Scratch, Socket string
}

// Process is a confined command.
type Process struct {
	// Command is the command itself, to be signalled.
	Command *os.Process
	// Root is a folder, outside, that shows the files as the command sees them.
	Root string
	// Wait gives the state of bubblewrap, which exits as the command did.
	Wait func() (*os.ProcessState, error)
}
