package mcp

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(*syscall.SysProcAttr) {}

func clientProcess() (pid int, began string) {
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getppid()); err == nil {
		began = fmt.Sprint(info.Proc.P_starttime)
	}
	return os.Getppid(), began
}
