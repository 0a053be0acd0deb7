package hook

import (
	"os"
	"strconv"
	"strings"
)

func lookUp(pid int) (p process, ok bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, _ := os.ReadFile(dir + "/stat")
	// The name, in brackets, can hold anything; the fields after it cannot.
	const parentField, startField = 1, 19
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField {
		return p, false
	}
	p.parent, _ = strconv.Atoi(fields[parentField])
	// The start time counts from boot.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	p.key = strconv.Itoa(pid) + "-" + fields[startField] + "-" + string(boot[:min(len(boot), 8)])
	line, _ := os.ReadFile(dir + "/cmdline")
	for arg := range strings.SplitSeq(string(line), "\x00") {
		if len(p.args) < 2 && (len(p.args) == 0 || !strings.HasPrefix(arg, "--")) {
			p.args = append(p.args, arg)
		}
		if arg != "" {
			p.last = arg
		}
	}
	return p, true
}
