package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// joinJob puts this process in a job that ends all its descendants when it ends.
var joinJob = sync.OnceFunc(func() {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
})

func isolate(*exec.Cmd) { joinJob() }

func stop(p *os.Process, _ bool) { _ = p.Kill() }

func clientProcess() (pid int, began string) {
	pid = os.Getppid()
	if h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid)); err == nil {
		var created, unused windows.Filetime
		if windows.GetProcessTimes(h, &created, &unused, &unused, &unused) == nil {
			began = fmt.Sprint(created)
		}
		_ = windows.CloseHandle(h)
	}
	return pid, began
}
