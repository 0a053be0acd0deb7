//go:build !linux

package rig

func isolate() (code int, done bool) { return 0, false }
