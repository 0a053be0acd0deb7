//go:build unix

// Peak runs a command and prints its peak memory in bytes. A child's figure
// starts from its parent's, so a large test program cannot measure it itself.
package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
)

func main() {
	p, err := os.StartProcess(os.Args[1], os.Args[1:], &os.ProcAttr{Files: []*os.File{os.Stdin}})
	if err != nil {
		panic(err)
	}
	state, err := p.Wait()
	if err != nil {
		panic(err)
	}
	peak := int(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	os.Stdout.WriteString(strconv.Itoa(peak))
}
