package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// linkFree reports that no link lies on a path, as far as the path exists. It
// takes one walk by the kernel, where asking about each name takes one a name.
// False only means that it is not known, as on a kernel older than 5.6.
func linkFree(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	_ = unix.Close(fd)
	return true
}

func probe(path string) error {
	var info unix.Stat_t
	for {
		if err := unix.Lstat(path, &info); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
