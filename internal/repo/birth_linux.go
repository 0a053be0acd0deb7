package repo

import "golang.org/x/sys/unix"

// birth gives the time at which a file was made, or 0 if that is not known.
func birth(p string) int64 {
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, p, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &s) != nil || s.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return s.Btime.Sec*1e9 + int64(s.Btime.Nsec)
}
