package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	register("scatter", emit.Kernel{
		Name: "ScatterAddRows", Signature: "[T Number, I Index](dst, x []T, cols int, idx []I)", Types: [][]simd.Type{numbers, indexTypes},
		Split:  emit.Split{Items: "len(idx)", Cost: "4+cols", Args: "dst, x[at*cols:end*cols], cols, idx[at:end]"},
		Tester: "scatterAddRows", Body: scatterAddRows,
	})
}

// scatterAddRows puts lanes along a row only: any two indices may be equal, and
// then the order of their additions shows.
func scatterAddRows(f *simd.Func) {
	dst, x, idx, cols := f.Slice("dst"), f.Slice("x").Var(), f.Slice("idx"), f.Arg("cols")
	f.If(cols.Eq(f.Const(1)), func() {
		f.Range(f.Len("idx"), func(i simd.Int) {
			total := dst.At(idx.At(i).LoadInt())
			total.StoreLow(total.LoadLow(1).Add(x.At(i).LoadLow(1)), 1)
		})
		f.Return()
	})
	f.Range(f.Len("idx"), func(i simd.Int) {
		totals := dst.At(idx.At(i).LoadInt().Mul(cols)).Var()
		f.Each(cols, x.Elem, 4, func(s simd.Span) { s.Store(totals, s.Load(totals).Add(s.Load(x))) })
		x.Advance(cols)
	})
}
