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
			overTiles(f, f.Slice("dst").Elem, func() simd.Int { return f.Arg("rows") }, lowest, sumSlides)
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
			multiply := func(guard func(i int, rest simd.Exit, use func())) {
				a, b := origin.At(field(slideInput)).Var(), f.Slice("b").At(field(slideWeight).Add(col)).Var()
				weight := spaced(f.Arg("bStride").Times(b.Elem.Size()), length)
				for v, top := range sums[0] {
					weights := several(length, func(k int) simd.Vec { return weight(b, k).Plus(v * top.Lanes()).Load() })
					f.Block(func(rest simd.Exit) {
						for i := range inputs {
							guard(i, rest, func() { addToRows(sums, v, i, pixel(a, i).Plus(v*top.Lanes()).Load(), weights) })
						}
					})
				}
			}
			end := field(slideEnd).Sub(position)
			f.IfElse(position.Lt(field(slideFirst)), func() {
				present := f.Const(1).ShlBy(end.Min(f.Const(inputs))).Sub(f.Const(1).ShlBy(field(slideFirst).Sub(position).Min(f.Const(inputs))))
				multiply(func(i int, _ simd.Exit, use func()) { f.If(present.Has(1<<i), use) })
			}, func() {
				f.IfElse(end.Lt(f.Const(inputs)), func() {
					multiply(func(i int, rest simd.Exit, use func()) {
						rest.If(end.Le(f.Const(i)))
						use()
					})
				}, func() {
					multiply(func(_ int, _ simd.Exit, use func()) { use() })
				})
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
