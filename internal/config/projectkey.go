package config

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
)

// projectKey names a project's folder under projects/, as ddbt does: BLAKE2b
// (RFC 7693) of its path, 8 bytes long. x/crypto has the hash, but linking it
// probes the CPU as a process starts, which added 4% to every hook event.
func projectKey(path string) string {
	const size, blockSize = 8, 128
	iv := [8]uint64{
		0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
		0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
	}
	// Each round's order of the message's words, one hex digit a word.
	orders := [10]uint64{
		0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8, 0x905724afe1bc683d,
		0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
	}
	h := iv
	h[0] ^= 0x01010000 | size
	for done, last := 0, false; !last; {
		var block [blockSize]byte
		done += copy(block[:], path[done:])
		v := [16]uint64(append(h[:], iv[:]...))
		v[12] ^= uint64(done)
		if last = done == len(path); last {
			v[14] = ^v[14]
		}
		for round := range 12 {
			order := orders[round%10]
			for i := range 8 { // four columns, then four diagonals
				a, slant := i%4, i/4
				b, c, d := 4+(a+slant)%4, 8+(a+2*slant)%4, 12+(a+3*slant)%4
				for _, turn := range [2][2]int{{32, 24}, {16, 63}} {
					v[a] += v[b] + binary.LittleEndian.Uint64(block[order>>60*8:])
					v[d] = bits.RotateLeft64(v[d]^v[a], -turn[0])
					v[c] += v[d]
					v[b] = bits.RotateLeft64(v[b]^v[c], -turn[1])
					order <<= 4
				}
			}
		}
		for i := range h {
			h[i] ^= v[i] ^ v[i+8]
		}
	}
	return hex.EncodeToString(binary.LittleEndian.AppendUint64(nil, h[0]))
}
