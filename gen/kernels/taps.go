package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	const geometry = "origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow"
	kernel := func(name, slices, cutSlices, tester string, body func(*simd.Func)) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[T Float](" + slices + " []T, taps []int, " + geometry + " int)", Types: emit.Over(floats...),
			Split: emit.Split{
				Items: "len(taps) / 2", Cost: "rows * (1 + width/8) * (1 + most)",
				Args: "dst[at*dstStep:], " + cutSlices + ", taps[2*at:2*end], " + geometry,
			},
			Tester: tester, Body: body,
		}
	}
	registerIn("spatial", "taps",
		kernel("MaxTaps", "dst, x", "x", "maxTaps", maxTaps),
		kernel("MeanTaps", "dst, x, divisors", "x, divisors[at:]", "meanTaps", meanTaps),
		kernel("WeighTaps", "dst, x, weights", "x, weights[at*most:]", "weighTaps", weighTaps),
	)
}

func maxTaps(f *simd.Func) {
	eachTappedOutput(f, func(o tappedOutput) {
		f.IfElse(o.count.NonZero(), func() {
			o.fill(func(g tapGroup) []simd.Vec { return g.fold(g.next(), 1, vmath.Maximum, g.next) })
		}, func() {
			f.Each(f.Arg("width"), o.dst.Elem, 1, func(s simd.Span) { s.Store(o.dst, f.Splat(o.dst.Elem, math.Inf(-1))) })
		})
	})
}

func meanTaps(f *simd.Func) {
	eachTappedOutput(f, func(o tappedOutput) {
		divisor := f.Slice("divisors").At(o.number).Splat()
		o.fill(func(g tapGroup) []simd.Vec {
			zeros := several(len(g.spans), func(int) simd.Vec { return divisor.Const(0) })
			sums := g.fold(zeros, 0, simd.Vec.Add, g.next)
			return several(len(sums), func(i int) simd.Vec { return sums[i].Div(divisor) })
		})
	})
}

// weighTaps has no fused multiply-add, so that every back end gives the same bits.
func weighTaps(f *simd.Func) {
	eachTappedOutput(f, func(o tappedOutput) {
		weights := f.Slice("weights").At(o.number.Mul(f.Arg("most"))).Var()
		o.fill(func(g tapGroup) []simd.Vec {
			at := weights.Var()
			terms := func() []simd.Vec {
				weight, taps := at.Splat(), g.next()
				at.Set(at.Plus(1))
				return several(len(taps), func(i int) simd.Vec { return weight.Mul(taps[i]) })
			}
			return g.fold(terms(), 1, simd.Vec.Add, terms)
		})
	})
}

// tappedOutput is one output of one row.
type tappedOutput struct {
	f             *simd.Func
	dst, firstTap simd.Ptr
	number, count simd.Int
}

func eachTappedOutput(f *simd.Func, body func(tappedOutput)) {
	f.Range(f.Arg("rows"), func(row simd.Int) {
		dst, number := f.Slice("dst").At(row.Mul(f.Arg("dstRow"))).Var(), f.Const(0).Var()
		x := f.Slice("x").At(row.Mul(f.Arg("xRow")).Sub(f.Arg("origin").Mul(f.Arg("xStep")))).Var()
		f.Repeat(func() simd.Cond {
			entry := f.Slice("taps").At(number.Times(2))
			body(tappedOutput{f, dst, x.At(entry.LoadInt().Mul(f.Arg("xStep"))).Var(), number, entry.Plus(1).LoadInt()})
			dst.Advance(f.Arg("dstStep"))
			number.Set(number.Plus(1))
			return number.Times(2).Lt(f.Len("taps"))
		})
	})
}

// fill stores the output's values, a few vectors at a time. The last group overlaps
// the one before, which is cheaper than a partial vector and a further walk over the taps.
func (o tappedOutput) fill(values func(tapGroup) []simd.Vec) {
	f, t := o.f, o.dst.Elem
	lanes, start := f.Lanes(t), f.Const(0)
	group := func(at simd.Int, spans []simd.Span) {
		for i, v := range values(tapGroup{f, spans, o.firstTap.At(at).Var(), o.count}) {
			spans[i].From(at).Plus(i*lanes).Store(o.dst, v)
		}
	}
	f.Block(func(done simd.Exit) {
		for _, vectors := range []int{4, 2, 1} {
			spans := make([]simd.Span, vectors)
			for i := range spans {
				spans[i] = f.Whole(t, start).Plus(i * lanes)
			}
			last := f.Arg("width").Plus(-vectors * lanes)
			f.If(last.Ge(start), func() {
				at := start.Var()
				f.Repeat(func() simd.Cond {
					group(at, spans)
					done.If(at.Eq(last))
					at.Set(at.Plus(vectors * lanes).Min(last))
					return at.Le(last)
				})
			})
		}
		group(start, []simd.Span{f.Partial(t, start, f.Arg("width"))})
	})
}

// tapGroup walks over the taps of an output, for a few vectors of its width.
type tapGroup struct {
	f     *simd.Func
	spans []simd.Span
	tap   simd.Ptr
	count simd.Int
}

// next loads a tap, and moves on to the one after.
func (g tapGroup) next() []simd.Vec {
	vs := several(len(g.spans), func(i int) simd.Vec { return g.spans[i].Load(g.tap) })
	g.tap.Advance(g.f.Arg("tapStep"))
	return vs
}

// fold combines start, which stands for so many taps, with the terms of the others.
func (g tapGroup) fold(start []simd.Vec, taken int, op func(a, b simd.Vec) simd.Vec, terms func() []simd.Vec) []simd.Vec {
	results := several(len(start), func(i int) simd.Vec { return start[i].Var() })
	g.f.For(g.f.Const(taken), g.count, 1, func(simd.Int) {
		for i, term := range terms() {
			results[i].Set(op(results[i], term))
		}
	})
	return results
}
