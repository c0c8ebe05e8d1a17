package tensor_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func drawn[T tensor.Integer](t testing.TB, g tensor.Generator, n int, state ...uint64) (values []T, next []uint64) {
	t.Helper()
	values, next = make([]T, n), make([]uint64, len(state))
	testkit.Must(t, tensor.RandomBits(tensor.Of(values, n), tensor.Of(next, len(next)), tensor.Of(state, len(state)), g))
	return values, next
}

// The answers are those of Random123's kat_vectors, of Vigna's splitmix64.c, and TC1 of draft-strombergson-chacha-test-vectors.
func TestGeneratorsGiveTheKnownAnswers(t *testing.T) {
	const ones = math.MaxUint64
	keyStream, err := hex.DecodeString("3e00ef2f895f40d67f5bb8e81f09a5a12c840ec3ce9a7f3b181be188ef711a1e984ce172b9216f419f445367456d5619314a42a3da86b001387bfdb80e0cfe42" +
		"d2aefa0deaa5c151bf0adb6c01f2a5adc0fd581259f9a2aadcf20f8fd566a26b5032ec38bbc5da98ee0c6f568b872a65a08abf251deb21bb4b56e5d8821e68aa")
	testkit.Must(t, err)
	chaCha := make([]uint32, 32)
	_, err = binary.Decode(keyStream, binary.LittleEndian, chaCha)
	testkit.Must(t, err)
	for _, c := range []struct {
		generator   tensor.Generator
		state, next []uint64
		want        []uint32
	}{
		{tensor.Philox, []uint64{0, 0, 0}, []uint64{0, 1, 0}, []uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{tensor.Philox, []uint64{ones, ones, ones}, []uint64{ones, 0, 0}, []uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{
			tensor.Philox, []uint64{0x299f31d0_a4093822, 0x85a308d3_243f6a88, 0x03707344_13198a2e},
			[]uint64{0x299f31d0_a4093822, 0x85a308d3_243f6a89, 0x03707344_13198a2e}, []uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		},
		{tensor.ThreeFry, []uint64{0, 0}, []uint64{0, 1}, []uint32{0x6b200159, 0x99ba4efe}},
		{tensor.ThreeFry, []uint64{ones, ones}, []uint64{ones, 0}, []uint32{0x1cb996fc, 0xbb002be7}},
		{tensor.ThreeFry, []uint64{0x03707344_13198a2e, 0x85a308d3_243f6a88}, []uint64{0x03707344_13198a2e, 0x85a308d3_243f6a89}, []uint32{0xc4923a9c, 0x483df7a0}},
		{tensor.ChaCha8, []uint64{0, 0, 0, 0, 0}, []uint64{0, 0, 0, 0, 2}, chaCha},
	} {
		got, next := drawn[uint32](t, c.generator, len(c.want), c.state...)
		testkit.Equal(t, fmt.Sprint("the words of generator ", c.generator), got, c.want)
		testkit.Equal(t, "the next state", next, c.next)
	}
	got, next := drawn[uint64](t, tensor.SplitMix64, 4, 0, 0)
	testkit.Equal(t, "SplitMix64", got, []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f, 0xf88bb8a8724c81ec})
	testkit.Equal(t, "its next state", next, []uint64{0, 4})
}

func TestPCGIsThatOfGo(t *testing.T) {
	got, next := drawn[uint64](t, tensor.PCG, 1001, 42, 99)
	source := rand.NewPCG(42, 99)
	testkit.Equal(t, "the stream", got, build([]int{len(got)}, func([]int) uint64 { return source.Uint64() }).data)
	if *rand.NewPCG(next[0], next[1]) != *source {
		t.Errorf("the next state is %v, want %v", next, source)
	}
}

// Go interleaves the words of four blocks. It adds the input only to words 4 to 11, so those are the cipher's.
func TestChaCha8HasTheKeyedWordsOfGo(t *testing.T) {
	seed, key, words := [32]byte([]byte("thirty-two bytes that make a key")), make([]uint64, 5), make([]uint32, 64)
	_, err := binary.Decode(seed[:], binary.LittleEndian, key[:4])
	testkit.Must(t, err)
	testkit.Must(t, binary.Read(rand.NewChaCha8(seed), binary.LittleEndian, words))
	got, _ := drawn[uint32](t, tensor.ChaCha8, 64, key...)
	for block := range 4 {
		testkit.Equal(t, "the words", got[16*block+4:][:8], build([]int{8}, func(i []int) uint32 { return words[4*(4+i[0])+block] }).data)
	}
}

func TestRandomBitsAreOneBlockAfterAnother(t *testing.T) {
	property(t, 30, func(d draw) {
		[]func(draw){checkRandomBits[uint8], checkRandomBits[int16], checkRandomBits[uint32], checkRandomBits[uint64]}[d.r.IntN(4)](d)
	})
}

func checkRandomBits[T tensor.Integer](d draw) {
	g, shape := tensor.Generator(d.r.IntN(5)), d.shapeWithin(0, 3000)
	// Counters are at times about to wrap.
	state := build([]int{[]int{3, 2, 2, 2, 5}[g]}, func([]int) uint64 { return choose(d.oneIn(2), d.r.Uint64(), -d.r.Uint64N(9)) })
	var want []T
	after := state.data
	for len(want) < count(shape) {
		var block []uint64
		block, after = drawn[uint64](d, g, []int{2, 1, 1, 1, 8}[g], after...)
		for _, pair := range block {
			if want = append(want, T(pair)); elem.Size[T]() <= 4 && g != tensor.SplitMix64 && g != tensor.PCG {
				want = append(want, T(pair>>32))
			}
		}
	}
	dst := output[T](d, shape)
	next, before := outputOver(d, state.shape, state)
	err := tensor.RandomBits(dst.View, next.View, before, g)
	testkit.Equal(d, fmt.Sprint("the bits of generator ", g), dst.result(d, err), want[:count(shape)])
	testkit.Equal(d, "the next state", next.result(d, err), after)
}

func TestRandomBitsChecksAndAllocatesNothing(t *testing.T) {
	memory := slices.Repeat([]uint64{7}, 2000)
	dst, state, other := tensor.Of(memory[10:], 1990), tensor.Of(memory[:2], 2), tensor.Of(memory[1:3], 2)
	testkit.Refused(t, tensor.RandomBits(dst, state, state, 5), kernels.ErrArgument, "the generator is 5")
	testkit.Refused(t, tensor.RandomBits(dst, state, state, tensor.Philox), kernels.ErrShape, "state has the shape [2], want [3]")
	testkit.Refused(t, tensor.RandomBits(dst, dst, state, tensor.PCG), kernels.ErrShape, "next has the shape [1990]")
	testkit.Refused(t, tensor.RandomBits(dst, tensor.View[uint64]{}, state, tensor.PCG), kernels.ErrArgument, "next is absent")
	testkit.Refused(t, tensor.RandomBits(dst, other, state, tensor.PCG), kernels.ErrOverlap, "next and state")
	testkit.Refused(t, tensor.RandomBits(other, state, state, tensor.PCG), kernels.ErrOverlap, "dst and state")
	testkit.Equal(t, "the memory", memory, slices.Repeat([]uint64{7}, 2000))

	testkit.UseWorkers(t, 2)
	for g, n := range []int{3, 2, 2, 2, 5} {
		state := tensor.Of(memory[:n], n).Reverse(0)
		testkit.NoAllocations(t, "RandomBits", func() error { return tensor.RandomBits(dst, state, state, tensor.Generator(g)) })
	}
}
