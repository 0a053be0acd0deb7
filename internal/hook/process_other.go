//go:build !linux && !darwin

package hook

func lookUp(int) (process, bool) { return process{}, false }
