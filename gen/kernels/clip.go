package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	kernel := func(name, params, tester string, body func(*simd.Func)) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[T Number](" + params + ")", Types: emit.Over(everyNumber...),
			Split: emit.Elementwise, Stream: true, Tester: tester, Body: body,
		}
	}
	register("clip",
		kernel("Minimum", "dst, a, b []T", "binary", binary(vmath.Minimum, sliceOperand, sliceOperand)),
		kernel("Maximum", "dst, a, b []T", "binary", binary(vmath.Maximum, sliceOperand, sliceOperand)),
		kernel("MinimumScalar", "dst, a []T, b T", "binaryScalar", binary(vmath.Minimum, sliceOperand, scalarOperand)),
		kernel("MaximumScalar", "dst, a []T, b T", "binaryScalar", binary(vmath.Maximum, sliceOperand, scalarOperand)),
		kernel("Clip", "dst, x []T, lo, hi T", "clip", clip),
		kernel("ClipEach", "dst, x, lo, hi []T", "clipEach", clipEach),
		emit.Kernel{
			Name: "ClipColumns", Signature: "[T Number](dst, x, lo, hi []T)", Types: emit.Over(everyNumber...),
			Split: emit.Split{
				Items: "(len(x) + len(lo) - 1) / len(lo)", Cost: "len(lo)",
				Args: "dst[at*len(lo):min(end*len(lo), len(x))], x[at*len(lo):min(end*len(lo), len(x))], lo, hi",
			},
			Tester: "clipColumns", Body: clipColumns,
		},
	)
}

// clipped needs bounds that are not NaN. With x second, a NaN or a tie leaves it as it is.
func clipped(x, lo, hi simd.Vec) simd.Vec { return hi.Min(lo.Max(x)) }

func clip(f *simd.Func) {
	dst, x, lo, hi := f.Slice("dst"), f.Slice("x"), f.SplatArg("lo"), f.SplatArg("hi")
	clipAll := func() {
		f.Map(dst, f.Len("dst"), func(s simd.Span) simd.Vec { return clipped(s.Load(x), lo, hi) })
	}
	if !x.Elem.IsFloat() {
		clipAll()
		return
	}
	// The usual case comes first: each jump that is taken shows in a short call.
	f.If(lo.Compare(simd.Unordered, hi).Any().Not(), func() {
		clipAll()
		f.Return()
	})
	f.Each(f.Len("dst"), x.Elem, 1, func(s simd.Span) { s.Store(dst, vmath.NaN(f, x.Elem)) })
}

func clipEach(f *simd.Func) {
	clipRuns(f, f.Len("dst"), f.Slice("lo"), f.Slice("hi"), []simd.Ptr{f.Slice("dst")}, []simd.Ptr{f.Slice("x")})
}

func clipColumns(f *simd.Func) {
	dst, x, left, cols := f.Slice("dst").Var(), f.Slice("x").Var(), f.Len("x").Var(), f.Len("lo")
	lo, hi := f.Slice("lo"), f.Slice("hi")
	f.If(cols.Eq(f.Const(heldBounds(x.Elem))), func() { clipHeld(f, dst, x, left) })
	f.If(cols.Ge(f.Const(sharedBoundsBytes/x.Elem.Size())), func() {
		both := cols.Times(2)
		f.While(left.Ge(both), func() {
			clipRuns(f, cols, lo, hi, []simd.Ptr{dst, dst.At(cols).Var()}, []simd.Ptr{x, x.At(cols).Var()})
			dst.Advance(both)
			x.Advance(both)
			left.Set(left.Sub(both))
		})
	})
	f.While(left.Gt(f.Const(0)), func() {
		clipRuns(f, cols.Min(left), lo, hi, []simd.Ptr{dst}, []simd.Ptr{x})
		dst.Advance(cols)
		x.Advance(cols)
		left.Set(left.Sub(cols))
	})
}

// sharedBoundsBytes is the length from which two rows share each load of their bounds,
// which no longer stay in the first-level cache.
const sharedBoundsBytes = 8 << 10

// heldBounds returns the width of the rows whose bounds stay in registers: whole vectors on every target.
func heldBounds(t simd.Type) int { return max(16, simd.AVX512.VectorBytes()/t.Size()) }

// clipHeld clips whole rows, unless a bound is NaN, and moves its variables past them.
func clipHeld(f *simd.Func, dst, x simd.Ptr, left simd.Int) {
	lanes := f.Lanes(x.Elem)
	load := func(name string) []simd.Vec {
		return several(heldBounds(x.Elem)/lanes, func(i int) simd.Vec { return f.Slice(name).Plus(i * lanes).Load() })
	}
	lo, hi := load("lo"), load("hi")
	f.Block(func(done simd.Exit) {
		for i := 0; i < len(lo) && x.Elem.IsFloat(); i++ {
			done.If(lo[i].Compare(simd.Unordered, hi[i]).Any())
		}
		vectors := max(4, len(lo))
		f.While(left.Ge(f.Const(vectors*lanes)), func() {
			for i := range vectors {
				dst.Plus(i * lanes).Store(clipped(x.Plus(i*lanes).Load(), lo[i%len(lo)], hi[i%len(hi)]))
			}
			dst.Set(dst.Plus(vectors * lanes))
			x.Set(x.Plus(vectors * lanes))
			left.Set(left.Plus(-vectors * lanes))
		})
	})
}

// clipRuns clips n elements of each x with the same bounds.
func clipRuns(f *simd.Func, n simd.Int, lo, hi simd.Ptr, dsts, xs []simd.Ptr) {
	f.Each(n, lo.Elem, 4, func(s simd.Span) {
		lo, hi := s.Load(lo), s.Load(hi)
		ys := several(len(xs), func(i int) simd.Vec { return clipped(s.Load(xs[i]), lo, hi) })
		if lo.Type.IsFloat() {
			unordered := lo.Compare(simd.Unordered, hi)
			ys = several(len(ys), func(i int) simd.Vec { return unordered.Select(vmath.NaN(f, lo.Type), ys[i]) })
		}
		for i, y := range ys {
			s.Store(dsts[i], y)
		}
	})
}
