package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("norm", "normalize", emit.Kernel{
		Name: "NormalizeRows", Signature: "[T Float](dst, x, pivots, gains, offsets, scale, bias []T, cols int)", Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "len(pivots)", Cost: "4+cols",
			Args: "dst[at*cols:], x[at*cols:], pivots[at:end], gains[at:end], offsets[at:end], scale, bias, cols",
		},
		Tester: "normalizeRows", Body: normalizeRows,
	}, emit.Kernel{
		Name: "NormalizeColumns", Signature: "[T Float](dst, x, pivots, gains, offsets []T, rows int)", Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "rows", Cost: "4+len(pivots)",
			Args: "dst[at*len(pivots):], x[at*len(pivots):], pivots, gains, offsets, end-at",
		},
		Tester: "normalizeColumns", Body: normalizeColumns,
	})
}

// withAndWithout emits body twice: for when an optional slice is given, and for when it is empty.
func withAndWithout(f *simd.Func, slice string, body func(given bool)) {
	f.IfElse(f.Len(slice).NonZero(), func() { body(true) }, func() { body(false) })
}

func normalizeRows(f *simd.Func) {
	withAndWithout(f, "scale", func(scaled bool) {
		withAndWithout(f, "bias", func(biased bool) { normalizeEachRow(f, scaled, biased) })
	})
}

func normalizeEachRow(f *simd.Func, scaled, biased bool) {
	dst, x, cols := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("cols")
	f.Range(f.Len("pivots"), func(row simd.Int) {
		ofRow := func(slice string) simd.Vec { return f.Slice(slice).At(row).Splat() }
		pivot, gain, offset := ofRow("pivots"), ofRow("gains"), ofRow("offsets")
		scale, bias := f.Slice("scale"), f.Slice("bias")
		f.Each(cols, x.Elem, 4, func(s simd.Span) {
			y := s.Load(x).Sub(pivot).MulAdd(gain, offset)
			switch {
			case scaled && biased:
				y = y.MulAdd(s.Load(scale), s.Load(bias))
			case scaled:
				y = y.Mul(s.Load(scale))
			case biased:
				y = y.Add(s.Load(bias))
			}
			s.Store(dst, y)
		})
		dst.Advance(cols)
		x.Advance(cols)
	})
}

func normalizeColumns(f *simd.Func) {
	dst, x, cols := f.Slice("dst").Var(), f.Slice("x").Var(), f.Len("pivots")
	pivots, gains, offsets := f.Slice("pivots"), f.Slice("gains"), f.Slice("offsets")
	countDown(f, f.Arg("rows").Var(), func() {
		f.Each(cols, x.Elem, 4, func(s simd.Span) {
			s.Store(dst, s.Load(x).Sub(s.Load(pivots)).MulAdd(s.Load(gains), s.Load(offsets)))
		})
		dst.Advance(cols)
		x.Advance(cols)
	})
}
