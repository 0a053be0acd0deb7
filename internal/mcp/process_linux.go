package mcp

import (
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"remit/internal/verb"
)

func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// clientProcess gives the process that started the proxy, looking past the shell
// that a client may start each server through, and when that began.
func clientProcess() (pid int, began string) {
	const parentField, startField = 1, 19 // after the name, in /proc/PID/stat
	for pid = os.Getppid(); ; {
		dir := "/proc/" + strconv.Itoa(pid)
		stat, _ := os.ReadFile(dir + "/stat")
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) <= startField {
			return pid, ""
		}
		line, _ := os.ReadFile(dir + "/cmdline")
		args := strings.Split(string(line), "\x00")
		parent, _ := strconv.Atoi(fields[parentField])
		if parent <= 1 || len(args) < 2 || !verb.In("sh bash dash zsh", path.Base(args[0])) {
			boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
			return pid, string(boot) + fields[startField]
		}
		pid = parent
	}
}
