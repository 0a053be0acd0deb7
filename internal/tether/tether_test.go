package tether

import (
	"bytes"
	"testing"
)

// FuzzRead demands that whatever is read is written back byte for byte.
func FuzzRead(f *testing.F) {
	var sound bytes.Buffer
	_ = write(&sound, []byte(Hook), nil, []byte("claude-code"))
	for _, seed := range [][]byte{sound.Bytes(), sound.Bytes()[:15], {}, {255}, {2, 255, 255, 255, 255, 0, 0, 0, 0}, []byte("GET / HTTP/1.1\r\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var again bytes.Buffer
		if parts, err := read(bytes.NewReader(data), 2); err == nil && (write(&again, parts...) != nil || !bytes.HasPrefix(data, again.Bytes())) {
			t.Errorf("%q was read as %q", data, parts)
		}
	})
}
