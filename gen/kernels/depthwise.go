package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("dense", "depthwise", emit.Kernel{
		Name: "Depthwise", Signature: "[T Float](dst, a, b []T, slides []int, from, rows, aStride, bStride, " + epilogueParams, Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "rows", Cost: "(len(slides)/32 + 1) * max(cols, 16)",
			Args: "dst[at*dstStride:], a, b, slides, from+at, end-at, aStride, bStride, " + epilogueArgs("at"),
		},
		Tester: "tileDepthwise",
		Body: func(f *simd.Func) {
			lowest := func(left simd.Int, full int) simd.Int { return left.Min(f.Const(full)) }
			overTiles(f, func() simd.Int { return f.Arg("rows") }, lowest, sumSlides)
		},
	})
}

// longestSlide is generic's LongestSlide. So many weights, an input and a tile take all of AVX2's registers.
const longestSlide = 3

// The fields of a slide, as in generic.
const (
	slideInput = iota
	slideWeight
	slideLength
	slideFirst
	slideEnd
	slideFields
)

// sumSlides is bound by its loads, so it uses each input for all the rows and weights that meet it.
func sumSlides(sums sumTile, at epilogue) {
	f, col := at.f, at.col()
	aStride, position := f.Arg("aStride"), at.row().Add(f.Arg("from"))
	origin := f.Slice("a").At(position.Mul(aStride).Add(col)).Var()
	pixel := spaced(aStride.Times(origin.Elem.Size()), len(sums)+longestSlide-1)
	slide := f.Slice("slides").Var()
	whileBelow(f, slide.Bits(), func() simd.Int { return f.Slice("slides").At(f.Len("slides")).Bits() }, func() {
		field := func(i int) simd.Int { return slide.Plus(i).LoadInt() }
		switchDown(f, field(slideLength), longestSlide, 1, func(length int) {
			inputs := len(sums) + length - 1
			// Bit i says whether input i is there.
			below := func(end simd.Int) simd.Int {
				return f.Const(1).ShlBy(end.Sub(position).Max(f.Const(0)).Min(f.Const(inputs))).Plus(-1)
			}
			multiply := func(guard func(i int, use func())) {
				a, b := origin.At(field(slideInput)).Var(), f.Slice("b").At(field(slideWeight).Add(col)).Var()
				weight := spaced(f.Arg("bStride").Times(b.Elem.Size()), length)
				for v, top := range sums[0] {
					weights := several(length, func(k int) simd.Vec { return weight(b, k).Plus(v * top.Lanes()).Load() })
					for i := range inputs {
						guard(i, func() { addToRows(sums, v, i, pixel(a, i).Plus(v*top.Lanes()).Load(), weights) })
					}
				}
			}
			f.Block(func(done simd.Exit) {
				f.Block(func(atEdge simd.Exit) {
					atEdge.If(position.Lt(field(slideFirst)))
					atEdge.If(position.Plus(inputs).Gt(field(slideEnd)))
					multiply(func(_ int, use func()) { use() })
					done.Now()
				})
				present := below(field(slideEnd)).Xor(below(field(slideFirst)))
				multiply(func(i int, use func()) { f.If(present.Has(1<<i), use) })
			})
		})
		slide.Set(slide.Plus(slideFields))
	})
}

// addToRows adds input i, times weight k, to vector v of row i − k.
func addToRows(sums sumTile, v, i int, input simd.Vec, weights []simd.Vec) {
	for k, weight := range weights {
		if r := i - k; r >= 0 && r < len(sums) {
			sums[r][v].Set(sums[r][v].AddProduct(weight, input))
		}
	}
}
