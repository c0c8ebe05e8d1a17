package kernels

import "github.com/lanes/lanes/gen/simd"

// parkedTile is a tile whose rows lie in the frame, each a whole number of vectors.
type parkedTile struct {
	epilogue
	sums  simd.Ptr
	pitch simd.Int
}

// finishParked does what could not be done in the registers.
func (e epilogue) finishParked(sums simd.Ptr) {
	f, t := e.f, parkedTile{e, sums, e.width().Plus(e.lanes() - 1).RoundDown(e.lanes())}
	if sums.Elem.IsFloat() {
		if !f.IsPredicated() {
			f.If(e.width().Has(e.lanes()-1), t.addTerms)
		}
		f.If(f.Arg("activation").NonZero(), t.activate)
	}
	first, stride := e.corner("dst")
	stored := simd.Ptr.Load
	if first.Elem == simd.U8 {
		stored = newRequantizer(f).lowBytes
	}
	t.beside(first, stride, func(sum simd.Ptr, s simd.Span, dst simd.Ptr) { s.Store(dst, stored(sum)) })
}

// beside visits each vector, with its span of a row of another matrix.
func (t parkedTile) beside(first simd.Ptr, stride simd.Int, visit func(sum simd.Ptr, s simd.Span, row simd.Ptr)) {
	t.f.Each(t.width(), t.sums.Elem, 1, func(s simd.Span) {
		left, sum, row := t.height().Var(), s.In(t.sums).Var(), s.In(first).Var()
		countDown(t.f, left, func() {
			visit(sum, s.From(t.f.Const(0)), row)
			sum.Advance(t.pitch)
			row.Advance(stride)
		})
	})
}

func (t parkedTile) addTerms() {
	f := t.f
	f.If(f.Len("bias").NonZero(), func() {
		t.beside(f.Slice("bias").At(t.col()), f.Const(0), func(sum simd.Ptr, s simd.Span, bias simd.Ptr) {
			sum.Store(sum.Load().Add(s.Load(bias)))
		})
	})
	f.If(f.Len("residual").NonZero(), func() {
		first, stride := t.corner("residual")
		t.beside(first, stride, func(sum simd.Ptr, s simd.Span, residual simd.Ptr) {
			sum.Store(t.residualAdder()(sum.Load(), s.Load(residual)))
		})
	})
}

func (t parkedTile) activate() {
	f, lanes, n := t.f, t.lanes(), t.pitch.Mul(t.height())
	for v := range mostTogether - 1 { // what the frame held there might be subnormal, and slow
		t.sums.At(n).Plus(v * lanes).Store(f.Splat(t.sums.Elem, 0))
	}
	switchActivation(f, 1, len(activations)-1, func(activate func(func() simd.Vec) simd.Vec, together int) {
		f.For(f.Const(0), n, together*lanes, func(i simd.Int) {
			f.Lockstep(together, func(v int) {
				at := t.sums.At(i).Plus(v * lanes)
				at.Store(activate(at.Load))
			})
		})
	})
}
