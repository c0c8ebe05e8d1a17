package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	register("scatter", emit.Kernel{
		Name: "ScatterAddRows", Signature: "[T Number, I Index](dst, x []T, cols int, idx []I)", Types: [][]simd.Type{everyNumber, indexTypes},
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
	addRows(f, x, f.Len("idx"), cols, func(i simd.Int) simd.Ptr { return dst.At(idx.At(i).LoadInt().Mul(cols)) })
}

func addRowsAt(f *simd.Func) {
	dst, starts := f.Slice("dst"), f.Slice("starts")
	addRows(f, f.Slice("x").Var(), f.Len("starts"), f.Arg("cols"), func(i simd.Int) simd.Ptr { return dst.At(starts.At(i).LoadInt()) })
}

// addRows adds n rows from the variable x to their totals.
func addRows(f *simd.Func, x simd.Ptr, n, cols simd.Int, totalsOf func(i simd.Int) simd.Ptr) {
	f.Range(n, func(i simd.Int) {
		totals := totalsOf(i).Var()
		f.Each(cols, x.Elem, 4, func(s simd.Span) { s.Store(totals, s.Load(totals).Add(s.Load(x))) })
		x.Advance(cols)
	})
}

// scatterRows stores one row after another even if they are single elements: only
// AVX-512 has an instruction that scatters, and that too stores a lane at a time.
func scatterRows(f *simd.Func) {
	x := f.Slice("x").Var()
	eachIndexedRow(f, f.Slice("dst"), f.Arg("stride"), x, func(row simd.Ptr) (to, from simd.Ptr) { return row, x })
}
