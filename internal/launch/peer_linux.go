package launch

import (
	"net"

	"golang.org/x/sys/unix"
)

// peer gives the pid at the other end, as the kernel knows it, or 0.
func peer(conn net.Conn) (pid int) {
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if who, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(who.Pid)
			}
		})
	}
	return pid
}
