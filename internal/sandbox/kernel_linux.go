package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// abi is one way to make a system call, with its numbers for those refused.
type abi struct {
	arch, ioctl uint32
	keyring     [3]uint32 // add_key, request_key and keyctl
}

// abis holds all that a kernel of each kind accepts; x32 is told by x32Bit.
var abis = map[string][]abi{
	"amd64": {{unix.AUDIT_ARCH_X86_64, 16, [3]uint32{248, 249, 250}}, {unix.AUDIT_ARCH_I386, 54, [3]uint32{286, 287, 288}}},
	"arm64": {{unix.AUDIT_ARCH_AARCH64, 29, [3]uint32{217, 218, 219}}, {unix.AUDIT_ARCH_ARM, 54, [3]uint32{309, 310, 311}}},
}

const x32Bit = 0x40000000

// filter refuses the calls that type into the terminal, where the user's shell
// would read them later, and those that reach the kernel's keyrings.
func filter(abis []abi) (program []bpf.Instruction) {
	// Offsets in struct seccomp_data. The kernel reads only the low half of a request.
	const number, arch, request = 0, 4, 24
	load := func(at uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: at, Size: 4} }
	allow, refuse := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	when := func(test bpf.JumpTest, value uint32, then ...bpf.Instruction) []bpf.Instruction {
		return append([]bpf.Instruction{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
	}
	for _, a := range abis {
		body := append([]bpf.Instruction{load(number)}, when(bpf.JumpGreaterOrEqual, x32Bit, refuse)...)
		for _, call := range a.keyring {
			body = append(body, when(bpf.JumpEqual, call, refuse)...)
		}
		body = append(append(body, when(bpf.JumpNotEqual, a.ioctl, allow)...), load(request))
		for _, typing := range []uint32{unix.TIOCSTI, unix.TIOCLINUX} {
			body = append(body, when(bpf.JumpEqual, typing, refuse)...)
		}
		program = append(append(program, load(arch)), when(bpf.JumpEqual, a.arch, append(body, allow)...)...)
	}
	return append(program, refuse)
}

func filterFile() (*os.File, error) {
	if abis[runtime.GOARCH] == nil {
		return nil, fmt.Errorf("%w on %s, for which Remit has no system call filter", ErrUnavailable, runtime.GOARCH)
	}
	program, err := bpf.Assemble(filter(abis[runtime.GOARCH]))
	if err != nil {
		return nil, err
	}
	fd, err := unix.MemfdCreate("filter", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), "filter")
	err = binary.Write(f, binary.NativeEndian, program)
	_, seekErr := f.Seek(0, io.SeekStart)
	return f, errors.Join(err, seekErr)
}

// ScopesSockets reports whether this kernel can keep the sandbox from the
// sockets that have no file, such as those of X11 and some session buses.
func ScopesSockets() bool {
	const since = 6 // the Landlock of Linux 6.12
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= since
}

// closeAbstractSockets binds this thread, which must be the one that calls exec.
func closeAbstractSockets() error {
	if !ScopesSockets() {
		return nil
	}
	runtime.LockOSThread()
	attr := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("landlock: %w", errno)
	}
	return nil
}
