//go:build unix && !linux && !darwin

package mcp

import (
	"os"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

func clientProcess() (pid int, began string) { return os.Getppid(), "" }
