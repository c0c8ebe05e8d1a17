package random

import (
	"math/bits"
	"math/rand/v2"
)

// The generators that scramble the steps of a linear recurrence, for 64 bits at a time.

// splitMix is SplitMix64, after Steele, Lea and Flood, "Fast splittable pseudorandom number generators" (2014).
func splitMix(words []uint32, seed, counter uint64) {
	const golden = 0x9e3779b97f4a7c15
	for position := seed + counter*golden; len(words) >= 2; words = words[2:] {
		position += golden
		z := (position ^ position>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		words[0], words[1] = halves(z ^ z>>31)
	}
}

func pcg(words []uint32, high, low uint64) {
	for source := rand.NewPCG(high, low); len(words) >= 2; words = words[2:] {
		words[0], words[1] = halves(source.Uint64())
	}
}

// pcgAfter takes many steps of x ← a·x + c by squaring that map, as [rand.PCG] cannot.
func pcgAfter(x uint128, steps uint64) (high, low uint64) {
	a, c := uint128{0x2360ed051fc65da4, 0x4385df649fccf645}, uint128{0x5851f42d4c957f2d, 0x14057b7ef767814f}
	for ; steps > 0; steps /= 2 {
		if steps%2 == 1 {
			x = mulAdd(a, x, c)
		}
		a, c = mulAdd(a, a, uint128{}), mulAdd(a, c, c)
	}
	return x.high, x.low
}

type uint128 struct{ high, low uint64 }

// mulAdd returns a·x + c, which wraps.
func mulAdd(a, x, c uint128) uint128 {
	high, low := bits.Mul64(a.low, x.low)
	low, carry := bits.Add64(low, c.low, 0)
	return uint128{high + a.high*x.low + a.low*x.high + c.high + carry, low}
}
