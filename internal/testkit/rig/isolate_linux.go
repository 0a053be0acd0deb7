package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// etcVariable names the folder that becomes /etc. Only the copy of the test
// program that isolate starts has it.
const etcVariable = "REMIT_TEST_OWN_ETC"

// isolate runs this program again in new namespaces, or finishes setting them
// up if it is that copy. Done says that the tests are not to run here.
func isolate() (code int, done bool) {
	if etc := os.Getenv(etcVariable); etc != "" && os.Getpid() == 1 {
		if err := enter(etc); err != nil {
			fmt.Fprintln(os.Stderr, "rig: setting up the namespaces:", err)
			return cannotEnter, true
		}
		isolated = true
		return 0, false
	}
	etc, err := ownEtc()
	defer func() { _ = os.RemoveAll(etc) }()
	if err == nil {
		again := exec.Command(os.Args[0], os.Args[1:]...)
		again.Env, again.Stdout, again.Stderr = append(os.Environ(), etcVariable+"="+etc), os.Stdout, os.Stderr
		again.SysProcAttr = &syscall.SysProcAttr{
			// With a process table of its own, no client's helper outlives the tests.
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if err = again.Run(); again.ProcessState != nil && again.ProcessState.ExitCode() != cannotEnter {
			return again.ProcessState.ExitCode(), true
		}
	}
	fmt.Fprintln(os.Stderr, "rig: the clients run without namespaces of their own:", err)
	return 0, false
}

const cannotEnter = 125

func ownEtc() (string, error) {
	etc, err := os.MkdirTemp("", "rig-etc")
	if err != nil {
		return "", err
	}
	for _, name := range []string{"alternatives", "ld.so.cache", "nsswitch.conf", "os-release", "ssl/certs", "terminfo"} {
		cp := exec.Command("cp", "-R", "--parents", name, etc)
		cp.Dir = "/etc"
		_ = cp.Run() // not every system has each
	}
	for name, text := range map[string]string{"passwd": "dev:x:0:0::/nonexistent:/bin/bash\n", "group": "dev:x:0:\n", "hosts": "127.0.0.1 localhost\n"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(etc, name), []byte(text), 0o600))
	}
	return etc, err
}

func enter(etc string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := errors.Join(unix.Mount(etc, "/etc", "", unix.MS_BIND, ""), unix.Mount("proc", "/proc", "proc", 0, "")); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}
