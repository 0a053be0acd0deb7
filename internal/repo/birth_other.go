//go:build !linux && !darwin

package repo

// birth gives 0: this system's birth times are not read.
func birth(string) int64 { return 0 }
