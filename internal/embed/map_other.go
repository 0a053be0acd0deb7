//go:build !unix

package embed

import "os"

func mapFile(path string) (data string, release func(), err error) {
	b, err := os.ReadFile(path)
	return string(b), func() {}, err
}
