package neon

import (
	"github.com/lanes/lanes/gen/a64"
	"github.com/lanes/lanes/gen/simd"
)

// fixedShuffles lists the instructions that rearrange 32-bit lanes without a table.
var fixedShuffles = []struct {
	op              a64.Op
	size, immediate int
	from            [4]int
}{
	{a64.ZIP1, 4, 0, [4]int{0, 4, 1, 5}}, {a64.ZIP2, 4, 0, [4]int{2, 6, 3, 7}},
	{a64.UZP1, 4, 0, [4]int{0, 2, 4, 6}}, {a64.UZP2, 4, 0, [4]int{1, 3, 5, 7}},
	{a64.TRN1, 4, 0, [4]int{0, 4, 2, 6}}, {a64.TRN2, 4, 0, [4]int{1, 5, 3, 7}},
	{a64.ZIP1, 8, 0, [4]int{0, 1, 4, 5}}, {a64.ZIP2, 8, 0, [4]int{2, 3, 6, 7}},
	{a64.EXT, 1, 4, [4]int{1, 2, 3, 4}}, {a64.EXT, 1, 8, [4]int{2, 3, 4, 5}}, {a64.EXT, 1, 12, [4]int{3, 4, 5, 6}},
	{a64.DUP, 4, 0, [4]int{0, 0, 0, 0}}, {a64.DUP, 4, 1, [4]int{1, 1, 1, 1}},
	{a64.DUP, 4, 2, [4]int{2, 2, 2, 2}}, {a64.DUP, 4, 3, [4]int{3, 3, 3, 3}},
	{a64.REV64, 4, 0, [4]int{1, 0, 3, 2}},
}

func (t *target) Shuffle(a, b simd.Reg, from []int) simd.Reg {
	lanes := 8
	if v, single, ok := simd.OneSource(a, b, from); ok {
		a, b, from, lanes = v, v, single, 4
	}
	for _, s := range fixedShuffles {
		if simd.Fits(from, func(i int) int { return s.from[i] % lanes }) {
			return t.wordWith(s.op, s.size, s.immediate, a, b)
		}
		if simd.Fits(from, func(i int) int { return (s.from[i] ^ 4) % lanes }) {
			return t.wordWith(s.op, s.size, s.immediate, b, a)
		}
	}
	first, second, _ := simd.SplitShuffle(from)
	if !simd.Fits(first, func(i int) int { return i }) {
		a = t.word(a64.TBL, 1, a, t.byteIndices(first))
	}
	if lanes == 4 {
		return t.clone(a)
	}
	return t.update(a64.TBX, 1, a, b, t.byteIndices(second))
}

// byteIndices spells out a pattern for TBL and TBX, which pass over AnyLane.
func (t *target) byteIndices(from []int) simd.Reg {
	return t.constant(simd.U8, func(i int) uint64 { return uint64(4*from[i/4] + i%4) })
}

func (t *target) Slide(v simd.Reg, bytes int) simd.Reg {
	if bytes < 0 {
		return t.wordWith(a64.EXT, 1, -bytes, v, t.splat(simd.U8, 0))
	}
	return t.wordWith(a64.EXT, 1, 16-bytes, t.splat(simd.U8, 0), v)
}

func (t *target) SetBlock(_ simd.Reg, _ int, src simd.Reg) simd.Reg { return t.clone(src) }
