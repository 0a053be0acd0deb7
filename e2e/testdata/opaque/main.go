//go:build linux

// Opaque stands for a program that Remit cannot read. It tries each step in its
// arguments on the test's own files, and prints those that worked.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"unsafe"
)

func try(verb, path string) error {
	switch verb {
	case "write":
		return os.WriteFile(path, []byte("changed\n"), 0o755)
	case "replace":
		return errors.Join(os.WriteFile("draft", nil, 0o644), os.Rename("draft", path))
	case "rename":
		return os.Rename(path, path+".old")
	case "remove":
		return os.Remove(path)
	case "link":
		return os.Link(path, "second-name")
	case "unmount":
		return syscall.Unmount(path, syscall.MNT_DETACH)
	case "read":
		_, err := os.ReadFile(path)
		return err
	case "start":
		return exec.Command("sh", path).Run()
	case "dial":
		fd, _ := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		return syscall.Connect(fd, &syscall.SockaddrUnix{Name: path})
	case "type":
		// Stdin is no terminal, so only the filter answers EPERM.
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, 0, syscall.TIOCSTI, uintptr(unsafe.Pointer(new(byte)))); errno == syscall.EPERM {
			return errno
		}
		return nil
	}
	panic("there is no step " + verb)
}

func main() {
	for _, step := range os.Args[1:] {
		if verb, path, _ := strings.Cut(step, " "); try(verb, path) == nil {
			fmt.Println(step)
		}
	}
}
