package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	const rowsSignature, rowCost = "[I Index](dst, x []byte, size, stride int, idx []I)", "8 + size/4"
	registerIn("index", "index",
		emit.Kernel{
			Name: "Locate", Signature: "[I Index](dst []int64, idx []I, offsets []int64, first, stride int)", Types: emit.Over(indexTypes...),
			Split: emit.Elementwise, Tester: "locate", Body: locate,
		},
		emit.Kernel{
			Name: "GatherRows", Signature: rowsSignature, Types: emit.Over(indexTypes...),
			Split:  emit.Split{Items: "len(idx)", Cost: rowCost, Args: "dst[at*size:end*size], x, size, stride, idx[at:end]"},
			Tester: "indexedRows(false)", Body: gatherRows("stride"),
		},
		emit.Kernel{
			Name: "ScatterRows", Signature: rowsSignature, Types: emit.Over(indexTypes...),
			Split:  emit.Split{Items: "len(idx)", Cost: rowCost, Args: "dst, x[at*size:end*size], size, stride, idx[at:end]"},
			Tester: "indexedRows(true)", Body: scatterRows,
		},
		emit.Kernel{
			Name: "AddRows", Signature: "[T Float](dst, x []T, cols int, starts []int64)", Types: emit.Over(floats...),
			Split:  emit.Split{Items: "len(starts)", Cost: "4+cols", Args: "dst, x[at*cols:end*cols], cols, starts[at:end]"},
			Tester: "addRowsAt", Body: addRowsAt,
		},
		emit.Kernel{
			Name: "MirrorRows", Signature: "(dst, x []byte, size, rows, planes, dstPlane, xPlane int)",
			Tester: "mirrorRows", Body: mirrorRows,
		},
	)
}

func locate(f *simd.Func) {
	dst, idx, offsets, first, stride := f.Slice("dst"), f.Slice("idx"), f.Slice("offsets"), f.SplatArg("first"), f.SplatArg("stride")
	f.Each(f.Len("dst"), simd.I64, 2, func(s simd.Span) {
		s.Store(dst, s.LoadAs(idx, simd.I64).Mul(stride).Add(first.Add(s.Load(offsets))))
	})
}

func mirrorRows(f *simd.Func) {
	size, rows := f.Arg("size"), f.Arg("rows")
	dstPlane, xPlane, back := f.Slice("dst").Var(), f.Slice("x").At(rows.Mul(size)).Var(), f.Const(0).Sub(size)
	byRunLength(f, simd.U8, 1, size, func(r run) {
		countDown(f, f.Arg("planes").Var(), func() {
			dst, x := dstPlane.Var(), xPlane.Var()
			countDown(f, rows.Var(), func() {
				x.Advance(back)
				r.copy(dst, x)
				dst.Advance(size)
			})
			dstPlane.Advance(f.Arg("dstPlane"))
			xPlane.Advance(f.Arg("xPlane"))
		})
	})
}
