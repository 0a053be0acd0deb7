package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"remit/internal/place"
)

// The files that bubblewrap is started with, after the usual three.
const (
	// readyFD carries one byte when the sandbox stands, with the sender's pid.
	readyFD = 3 + iota
	// stderrFD is the user's stderr. Until then, stderr is read by Start.
	stderrFD
	filterFD
)

// groupSignals go to a whole process group, and would end bubblewrap.
var groupSignals = []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP}

// Find gives the path of bubblewrap. One in the project never counts, since an
// agent may have put it there.
func Find(project string) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if found, err := exec.LookPath(dir + "/bwrap"); err == nil && filepath.IsAbs(dir) && !place.Within(resolve(dir), resolve(project)) && !place.Within(resolve(found), resolve(project)) {
			return found, nil
		}
	}
	return "", fmt.Errorf("%w, since bubblewrap is not on PATH (on Debian, `apt install bubblewrap`)", ErrUnavailable)
}

// Start runs a command in the sandbox, on this process's terminal. Self is the
// remit program. Signals that this process has asked for must be asked for again.
func (b *Box) Start(bwrap, self string, command, env []string) (*Process, error) {
	layers := false
	for _, m := range b.mounts {
		layers = layers || m.access == layered
	}
	p, err := b.start(bwrap, self, command, env, layers)
	if layers && errors.Is(err, ErrUnavailable) {
		return b.start(bwrap, self, command, env, false)
	}
	return p, err
}

func (b *Box) start(bwrap, self string, command, env []string, layers bool) (*Process, error) {
	mounts, err := b.mounts.args(layers)
	if err != nil {
		return nil, err
	}
	filter, err := filterFile()
	if err != nil {
		return nil, err
	}
	defer filter.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "ready"), os.NewFile(uintptr(pair[1]), "ready")
	defer ours.Close()
	defer theirs.Close()
	if err := unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err != nil {
		return nil, err
	}

	// No --new-session, which would take the terminal away: the filter does its job.
	cmd := exec.Command(bwrap, slices.Concat([]string{
		"--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent", "--seccomp", fmt.Sprint(filterFD),
	}, mounts, []string{"--chdir", b.Dir, "--", self, Entry}, command)...)
	var complaint bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = env, os.Stdin, os.Stdout, &complaint, []*os.File{theirs, os.Stderr, filter}
	signal.Ignore(groupSignals...) // bubblewrap inherits this, and Enter undoes it
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w, since bubblewrap does not start: %w", ErrUnavailable, err)
	}
	_ = theirs.Close()
	wait := func() (*os.ProcessState, error) {
		if err := cmd.Wait(); cmd.ProcessState == nil {
			return nil, err
		}
		return cmd.ProcessState, nil
	}

	pid := sender(pair[0])
	if pid == 0 {
		_, _ = wait()
		return nil, fmt.Errorf("%w, since bubblewrap failed (%s); it needs unprivileged user namespaces, which containers and AppArmor may forbid",
			ErrUnavailable, strings.TrimSpace(complaint.String()))
	}
	// The command waits until it is held, so that its pid cannot have been reused.
	// Its files are read through the sandbox's init: a client may close its own /proc.
	p := &Process{Root: fmt.Sprintf("/proc/%d/root", parentOf(pid)), Wait: wait}
	if p.Command, err = os.FindProcess(pid); err == nil {
		if _, err = os.Stat(p.Root + Socket); err == nil {
			_, err = ours.Write([]byte{1})
		}
	}
	if err != nil {
		_ = ours.Close()
		_, _ = wait()
		return nil, fmt.Errorf("%w that Remit can see into: %w", ErrUnavailable, err)
	}
	return p, nil
}

// sender waits for a byte, and gives the pid that sent it, or 0.
func sender(socket int) int {
	oob := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	n, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), oob, 0)
	for errors.Is(err, unix.EINTR) {
		n, size, _, _, err = unix.Recvmsg(socket, make([]byte, 1), oob, 0)
	}
	if messages, _ := unix.ParseSocketControlMessage(oob[:size]); err == nil && n == 1 && len(messages) == 1 {
		if who, err := unix.ParseUnixCredentials(&messages[0]); err == nil {
			return int(who.Pid)
		}
	}
	return 0
}

func parentOf(pid int) (parent int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return parent
}

// Enter is the first thing that runs in the sandbox. It becomes the command.
func Enter(command []string) error {
	if kind, err := unix.GetsockoptInt(readyFD, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil || kind != unix.AF_UNIX || len(command) == 0 {
		return errors.New("this command is for `remit run` alone")
	}
	if err := closeAbstractSockets(); err != nil {
		return err
	}
	ready := os.NewFile(readyFD, "ready")
	if _, err := ready.Write([]byte{1}); err != nil {
		return err
	} else if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		return err
	} else if err := errors.Join(ready.Close(), unix.Dup3(stderrFD, 2, 0)); err != nil {
		return err
	}
	closeInherited()
	// Exec resets a signal that is handled, but not one that is ignored.
	signal.Notify(make(chan os.Signal, 1), groupSignals...)
	program, err := exec.LookPath(command[0])
	if err == nil {
		err = unix.Exec(program, command, os.Environ())
	}
	return fmt.Errorf("%s cannot be run in the sandbox; if it lies under /tmp or /run, give its folder to --allow-read: %w", command[0], err)
}

// closeInherited keeps from the command whatever the user's shell had open: a
// folder's descriptor leads out of the sandbox.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd") // mounted a moment ago
	for _, entry := range entries {
		var fd int
		if _, err := fmt.Sscan(entry.Name(), &fd); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
}
