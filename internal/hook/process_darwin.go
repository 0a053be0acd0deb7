package hook

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func lookUp(pid int) (p process, ok bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return p, false
	}
	return process{
		parent: int(info.Eproc.Ppid),
		key:    strconv.Itoa(pid) + "-" + strconv.FormatInt(info.Proc.P_starttime.Nano(), 10),
		args:   []string{unix.ByteSliceToString(info.Proc.P_comm[:])},
	}, true
}
