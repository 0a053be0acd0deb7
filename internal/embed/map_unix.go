//go:build unix

package embed

import (
	"os"
	"syscall"
	"unsafe"
)

func mapFile(path string) (data string, release func(), err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return "", nil, err
	}
	b, err := syscall.Mmap(int(f.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return "", nil, err
	}
	return unsafe.String(&b[0], len(b)), func() { _ = syscall.Munmap(b) }, nil
}
