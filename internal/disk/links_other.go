//go:build !linux

package disk

func linkFree(string) bool { return false }
