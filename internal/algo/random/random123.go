package random

import "math/bits"

// The generators of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

// philox is Philox4x32-10. A round waits for its products, so two blocks go side by side. More would not fit the registers of amd64.
func philox(words []uint32, key, low, high uint64) {
	var keys [10][2]uint32
	for k0, k1, round := uint32(key), uint32(key>>32), 0; round < len(keys); round++ {
		keys[round] = [2]uint32{k0, k1}
		k0, k1 = k0+0x9e3779b9, k1+0xbb67ae85
	}
	for ; len(words) >= 8; words = words[8:] {
		nextLow, carry := bits.Add64(low, 1, 0)
		a, b := philoxCounter(low, high), philoxCounter(nextLow, high+carry)
		low, carry = bits.Add64(low, 2, 0)
		high += carry
		for i := 0; i < len(keys)-1; i += 2 { // unrolled further, it spills
			a, b = a.round(&keys[i]).round(&keys[i+1]), b.round(&keys[i]).round(&keys[i+1])
		}
		words[0], words[1], words[2], words[3] = a.w0, a.w1, a.w2, a.w3
		words[4], words[5], words[6], words[7] = b.w0, b.w1, b.w2, b.w3
	}
}

// philoxBlock is no array, since the compiler keeps none in registers.
type philoxBlock struct{ w0, w1, w2, w3 uint32 }

func philoxCounter(low, high uint64) philoxBlock {
	return philoxBlock{uint32(low), uint32(low >> 32), uint32(high), uint32(high >> 32)}
}

func (b philoxBlock) round(key *[2]uint32) philoxBlock {
	p0, p2 := 0xd2511f53*uint64(b.w0), 0xcd9e8d57*uint64(b.w2)
	return philoxBlock{b.w1 ^ key[0] ^ uint32(p2>>32), uint32(p2), b.w3 ^ key[1] ^ uint32(p0>>32), uint32(p0)}
}

// threeFry is Threefry-2x32-20.
func threeFry(words []uint32, key, counter uint64) {
	k0, k1 := halves(key)
	k2 := k0 ^ k1 ^ 0x1bd11bda
	for ; len(words) >= 2; words, counter = words[2:], counter+1 {
		x, y := halves(counter)
		x, y = fourMixes(x+k0, y+k1, 13, 15, 26, 6)
		x, y = fourMixes(x+k1, y+k2+1, 17, 29, 16, 24)
		x, y = fourMixes(x+k2, y+k0+2, 13, 15, 26, 6)
		x, y = fourMixes(x+k0, y+k1+3, 17, 29, 16, 24)
		x, y = fourMixes(x+k1, y+k2+4, 13, 15, 26, 6)
		words[0], words[1] = x+k2, y+k0+5
	}
}

func fourMixes(x, y uint32, r0, r1, r2, r3 int) (_, _ uint32) {
	x, y = x+y, bits.RotateLeft32(y, r0)^(x+y)
	x, y = x+y, bits.RotateLeft32(y, r1)^(x+y)
	x, y = x+y, bits.RotateLeft32(y, r2)^(x+y)
	return x + y, bits.RotateLeft32(y, r3) ^ (x + y)
}
