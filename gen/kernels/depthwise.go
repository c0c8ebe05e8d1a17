package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("dense", "depthwise", emit.Kernel{
		Name: "Depthwise", Signature: "[T Float](dst, a []T, taps, lengths []int, b []T, rows, aStride, bStride, " + epilogueParams, Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "rows", Cost: "(len(taps)/8 + 1) * max(cols, 16)",
			Args: "dst[at*dstStride:], a[at*aStride:], taps, lengths, b, end-at, aStride, bStride, " + epilogueArgs("at"),
		},
		Tester: "tileDepthwise",
		Body:   func(f *simd.Func) { overTiles(f, func() simd.Int { return f.Arg("rows") }, sumSlidingTaps) },
	})
}

// longestSlide is generic's LongestSlide. So many weights, an input and a tile take all of AVX2's registers.
const longestSlide = 3

// sumSlidingTaps is bound by its loads, so it uses each input for all the rows and weights that meet it.
func sumSlidingTaps(sums sumTile, at epilogue) {
	f, row, col := at.f, at.row(), at.col()
	aStride := f.Arg("aStride")
	first, b := f.Slice("a").At(row.Mul(aStride).Add(col)).Var(), f.Slice("b").At(col).Var()
	pixel := spaced(aStride.Times(b.Elem.Size()), len(sums)+longestSlide-1)
	bBytes := f.Arg("bStride").Times(b.Elem.Size())
	weight := spaced(bBytes, longestSlide)
	eachTap(f, func(tap, offset simd.Int) {
		length, a := f.Slice("lengths").At(tap).LoadInt(), first.At(offset).Var()
		switchDown(f, length, longestSlide, 1, func(length int) {
			for v, top := range sums[0] {
				weights := several(length, func(k int) simd.Vec { return weight(b, k).Plus(v * top.Lanes()).Load() })
				for i := range len(sums) + length - 1 {
					input := pixel(a, i).Plus(v * top.Lanes()).Load()
					for k, weight := range weights {
						if r := i - k; r >= 0 && r < len(sums) {
							sums[r][v].Set(sums[r][v].AddProduct(weight, input))
						}
					}
				}
			}
			for range length {
				b.As(simd.U8).Advance(bBytes)
			}
		})
	})
}
