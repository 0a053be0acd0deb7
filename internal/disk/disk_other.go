//go:build !linux

package disk

import "os"

func linkFree(string) bool { return false }

func probe(path string) error {
	_, err := os.Lstat(path)
	return err
}
