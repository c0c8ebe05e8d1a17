package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("dense", "thin",
		emit.Kernel{
			Name: "RowProduct", Signature: "[T Float](dst, a, b []T, lines []int, bStride, " + epilogueParams, Types: emit.Over(floats...),
			Tester: "rowProduct", Body: rowProduct,
		},
		emit.Kernel{
			Name: "AddDots", Signature: "[T Float](dst, a, b []T, aStride int)", Types: emit.Over(floats...),
			Split:  emit.Split{Items: "len(dst)", Cost: "len(b)/4 + 4", Args: "dst[at:end], a[at*aStride:], b, aStride"},
			Tester: "addDots", Body: addDots,
		},
	)
}

// rowLines is generic's RowLines.
const rowLines = 4

// rowProduct has a tile of one row. Its lines may come from as many panels, which memory then serves side by side.
func rowProduct(f *simd.Func) {
	t := f.Slice("dst").Elem
	perLine, lineLen := simd.LineBytes/f.ISA().VectorBytes(), simd.LineBytes/t.Size()
	f.For(f.Const(0), f.Len("lines"), rowLines, func(line simd.Int) {
		e := epilogue{
			f: f, rows: 1, vectors: rowLines * perLine,
			row: func() simd.Int { return f.Const(0) }, col: func() simd.Int { return line.Times(lineLen) },
			height: func() simd.Int { return f.Const(1) },
		}
		e.emit(func(finish func(sumTile)) {
			sums, lines := zeroTile(f, t, 1, e.vectors), loadOffsets(f.Slice("lines").At(line), rowLines)
			a, b := f.Slice("a"), f.Slice("b").Var()
			nextRow := stepper(f, b, "bStride")
			f.Range(f.Len("a"), func(k simd.Int) {
				element := a.At(k).Splat()
				for v, sum := range sums[0] {
					sum.Set(sum.AddProduct(element, b.At(lines[v/perLine]).Plus(v%perLine*sum.Lanes()).Load()))
				}
				nextRow()
			})
			finish(sums)
		})
	})
}

// addDots takes several rows at once, so that they share the loads of b.
func addDots(f *simd.Func) {
	const unroll = 2
	dst, a, b, row := f.Slice("dst"), f.Slice("a").Var(), f.Slice("b"), f.Const(0).Var()
	for _, height := range []int{4, 1} {
		f.While(row.Le(f.Len("dst").Plus(-height)), func() {
			sums, rows := zeroTile(f, dst.Elem, height, unroll), make([]simd.Ptr, height)
			for r := range rows {
				rows[r] = a.Var()
				a.Advance(f.Arg("aStride"))
			}
			f.Each(f.Len("b"), dst.Elem, unroll, func(s simd.Span) {
				factor := s.Load(b)
				for r, partial := range sums {
					partial[s.Slot].Set(partial[s.Slot].AddProduct(factor, s.Load(rows[r])))
				}
			})
			for r, partial := range sums {
				total := dst.At(row).Plus(r)
				total.StoreLow(total.LoadLow(1).Add(simd.Tree(partial, simd.Vec.Add).Reduce(simd.Vec.Add)), 1)
			}
			row.Set(row.Plus(height))
		})
	}
}
