package repo

import "syscall"

// birth gives the time at which a file was made, or 0 if that is not known.
func birth(p string) int64 {
	var s syscall.Stat_t
	if syscall.Lstat(p, &s) != nil {
		return 0
	}
	return s.Birthtimespec.Nano()
}
