package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/random"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Generator is an algorithm for pseudo-random bits.
type Generator int

// The generators, with the numbers of their states.
const (
	Philox     = Generator(random.Philox)     // Philox4x32-10: the key, and the low and high halves of the counter
	ThreeFry   = Generator(random.ThreeFry)   // Threefry-2x32-20: the key and the counter
	SplitMix64 = Generator(random.SplitMix64) // the seed and the counter
	PCG        = Generator(random.PCG)        // the two seeds of [math/rand/v2.NewPCG]
	ChaCha8    = Generator(random.ChaCha8)    // the cipher, with a nonce of 0: four quarters of the key, and the counter
)

// RandomBits fills dst, in row-major order, from a generator in some state, and sets next to the state
// after that. next may be state. An element is the low bits of a word of the stream. Those of SplitMix64
// and PCG have 64 bits. The others' have 32, so a wider element takes two, the low one first, and
// they come in blocks of 4 (Philox), 2 (ThreeFry) or 16 (ChaCha8). The rest of the last block is dropped.
func RandomBits[T Integer](dst View[T], next, state View[uint64], g Generator) error {
	const fn = "tensor.RandomBits"
	err := check.First(check.Choice(fn, "the generator", g, ChaCha8),
		dst.array.Writable(fn, "dst"), next.array.Writable(fn, "next"), state.array.Readable(fn, "state"))
	if err != nil {
		return err
	}
	want := shape{Rank: 1, Sizes: [MaxRank]int{random.Generator(g).StateLen()}}
	err = check.First(state.array.Shaped(fn, "state", &want), next.array.Shaped(fn, "next", &want),
		next.array.SameOrApart(fn, "next", "state", &state.array),
		dst.array.Apart(fn, "dst", "state", &state.array), dst.array.Apart(fn, "dst", "next", &next.array))
	if err != nil {
		return err
	}
	level, stream := dispatch.Active(), random.Stream{Generator: random.Generator(g)}
	before, after, out := strided.Read[uint64](level, &state.array), strided.Reserve[uint64](&next.array), strided.Reserve[T](&dst.array)
	copy(stream.State[:], before.Data)
	before.Release()
	end := random.Fill(dst.array.Crew, out.Data, stream)
	copy(after.Data, end[:])
	after.Commit(level, &next.array)
	out.Commit(level, &dst.array)
	return nil
}
