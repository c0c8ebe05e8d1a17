package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/lanes/lanes/gen/simd"
)

// cheapShuffle emits the patterns that take one instruction on both targets:
// any of one source, and those of two that repeat in every block.
func (t *target) cheapShuffle(a, b simd.Reg, from []int) (simd.Reg, bool) {
	n := len(from)
	if v, from, ok := simd.OneSource(a, b, from); ok {
		if simd.Fits(from, func(i int) int { return i }) {
			return t.vector(t.VMOVAPS, t.r(v)), true
		}
		if within, ok := sameInEveryBlock(from); ok {
			return t.vector(t.VPSHUFD, selector(within), t.r(v)), true
		}
		if blocks, ok := wholeBlocks(from); ok && n == 8 {
			return t.vector(four(t.VPERM2I128), operand.U8(blocks[0]|blocks[1]<<4), t.r(v), t.r(v)), true
		}
		return t.vector(t.VPERMD, t.r(v), t.indices(from)), true
	}
	within, ok := sameInEveryBlock(from)
	switch {
	case !ok:
		return 0, false
	case slices.Equal(within, []int{0, 4, 1, 5}):
		return t.vector(t.VUNPCKLPS, t.r(b), t.r(a)), true
	case slices.Equal(within, []int{2, 6, 3, 7}):
		return t.vector(t.VUNPCKHPS, t.r(b), t.r(a)), true
	case max(within[0], within[1]) < 4 && min(within[2], within[3]) >= 4:
		return t.vector(t.VSHUFPS, selector(within), t.r(b), t.r(a)), true
	}
	return 0, false
}

func (t *target) indices(from []int) operand.Op {
	return t.r(t.host.Constant(simd.Pattern(simd.U32, len(from), func(i int) uint64 { return uint64(max(from[i], 0)) })))
}

// selector packs four choices of two bits into an immediate.
func selector(choices []int) operand.U8 {
	return operand.U8(choices[0]&3 | choices[1]&3<<2 | choices[2]&3<<4 | choices[3]&3<<6)
}

// sameInEveryBlock returns the pattern as four lanes of a block of each source, if it can be.
func sameInEveryBlock(from []int) ([]int, bool) {
	n, within := len(from), make([]int, 4)
	for i, lane := range from {
		if lane != simd.AnyLane {
			within[i%4] = lane/n*4 + lane%4
		}
	}
	return within, simd.Fits(from, func(i int) int { return within[i%4]/4*n + i/4*4 + within[i%4]%4 })
}

// wholeBlocks returns the pattern as blocks, if it can be.
func wholeBlocks(from []int) ([]int, bool) {
	blocks := make([]int, len(from)/4)
	for i, lane := range from {
		if lane != simd.AnyLane {
			blocks[i/4] = lane / 4
		}
	}
	return blocks, simd.Fits(from, func(i int) int { return 4*blocks[i/4] + i%4 })
}

// blendBits returns a bit for each lane from the second source, if no lane moves.
func blendBits(from []int) (int, bool) {
	n, bits := len(from), 0
	for i, lane := range from {
		if lane >= n {
			bits |= 1 << i
		}
	}
	return bits, simd.Fits(from, func(i int) int { return i + bits>>i&1*n })
}
