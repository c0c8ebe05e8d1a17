package kernels

import "github.com/lanes/lanes/gen/simd"

// shortcut is an elementwise operation with a short way for the usual arguments. Both ways
// give the same bits, so that no result depends on its neighbours. A unary one ignores b.
type shortcut struct {
	applies func(a, b simd.Vec) simd.Mask
	short   func(a, b simd.Vec) simd.Vec // must not branch
	full    func(a, b simd.Vec) simd.Vec
}

// unaryShortcut returns the body of dst = full(x).
func unaryShortcut(applies func(simd.Vec) simd.Mask, short, full func(simd.Vec) simd.Vec) func(*simd.Func) {
	return func(f *simd.Func) {
		shortcut{
			applies: func(x, _ simd.Vec) simd.Mask { return applies(x) },
			short:   func(x, _ simd.Vec) simd.Vec { return short(x) },
			full:    func(x, _ simd.Vec) simd.Vec { return full(x) },
		}.emit(f, f.Registers()/8, sliceOperand(f, "x"), func(simd.Span) simd.Vec { return simd.Vec{} })
	}
}

// emit takes groups of so many vectors the short way. A group to which that does not apply
// goes the full way a vector at a time, as does the tail, so the full way is emitted only once.
func (op shortcut) emit(f *simd.Func, vectors int, a, b operand) {
	dst, n, i := f.Slice("dst"), f.Len("dst"), f.Const(0).Var()
	lanes := f.Lanes(dst.Elem)
	group, span := vectors*lanes, func(k int) simd.Span { return f.Whole(dst.Elem, i).Plus(k * lanes) }
	f.While(i.Lt(n), func() {
		f.Block(func(unusual simd.Exit) {
			f.While(i.Le(n.Plus(-group)), func() {
				usual := op.applies(a(span(0)), b(span(0)))
				for k := 1; k < vectors; k++ {
					usual = usual.And(op.applies(a(span(k)), b(span(k))))
				}
				unusual.If(usual.Not().Any())
				f.Lockstep(vectors, func(k int) { span(k).Store(dst, op.short(a(span(k)), b(span(k)))) })
				i.Set(i.Plus(group))
			})
		})
		f.While(i.Lt(i.Plus(group).Min(n)), func() {
			s := f.Partial(dst.Elem, i, n.Sub(i).Min(f.Const(lanes)))
			s.Store(dst, op.full(a(s), b(s)))
			i.Set(i.Plus(lanes))
		})
	})
}
