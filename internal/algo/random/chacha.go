package random

import "math/bits"

// chaCha8 is the key stream of Bernstein's "ChaCha, a variant of Salsa20" (2008), with 8 rounds and a nonce of 0.
// The ChaCha8 of math/rand/v2 is another stream: it interleaves blocks, and changes its key.
func chaCha8(words []uint32, key [4]uint64, counter uint64) {
	input := [16]uint32{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574} // "expand 32-byte k"
	for i, quarter := range key {
		input[4+2*i], input[5+2*i] = halves(quarter)
	}
	for ; len(words) >= len(input); words, counter = words[len(input):], counter+1 {
		input[12], input[13] = halves(counter)
		x := input
		for range 4 { // the columns, then the diagonals
			x[0], x[4], x[8], x[12] = quarterRound(x[0], x[4], x[8], x[12])
			x[1], x[5], x[9], x[13] = quarterRound(x[1], x[5], x[9], x[13])
			x[2], x[6], x[10], x[14] = quarterRound(x[2], x[6], x[10], x[14])
			x[3], x[7], x[11], x[15] = quarterRound(x[3], x[7], x[11], x[15])
			x[0], x[5], x[10], x[15] = quarterRound(x[0], x[5], x[10], x[15])
			x[1], x[6], x[11], x[12] = quarterRound(x[1], x[6], x[11], x[12])
			x[2], x[7], x[8], x[13] = quarterRound(x[2], x[7], x[8], x[13])
			x[3], x[4], x[9], x[14] = quarterRound(x[3], x[4], x[9], x[14])
		}
		for i := range x {
			words[i] = x[i] + input[i]
		}
	}
}

func quarterRound(a, b, c, d uint32) (_, _, _, _ uint32) {
	a += b
	d = bits.RotateLeft32(d^a, 16)
	c += d
	b = bits.RotateLeft32(b^c, 12)
	a += b
	d = bits.RotateLeft32(d^a, 8)
	c += d
	return a, bits.RotateLeft32(b^c, 7), c, d
}
