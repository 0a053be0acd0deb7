package tether

import (
	"os"
	"syscall"
)

// Hooks says whether hooks go through the socket on this system.
const Hooks = true

// Dial connects to the parent's socket.
func Dial(socket string) (*os.File, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, Unreachable(err)
	}
	for err = syscall.EINTR; err == syscall.EINTR; { //nolint:errorlint // a bare errno
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket})
	}
	if err != nil {
		_ = syscall.Close(fd)
		return nil, Unreachable(err)
	}
	return os.NewFile(uintptr(fd), socket), nil
}
