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
		o.fillOr(math.Inf(-1), func(g tapGroup) []simd.Vec { return g.reduce(vmath.Maximum, g.plain) })
	})
}

func meanTaps(f *simd.Func) {
	eachTappedOutput(f, func(o tappedOutput) {
		divisor := f.Slice("divisors").At(o.number).Splat()
		o.fillOr(0, func(g tapGroup) []simd.Vec {
			sums := g.reduce(simd.Vec.Add, g.plain)
			return several(len(sums), func(i int) simd.Vec { return sums[i].Div(divisor) })
		})
	})
}

// weighTaps has no fused multiply-add, so that every back end gives the same bits.
func weighTaps(f *simd.Func) {
	eachTappedOutput(f, func(o tappedOutput) {
		weights := f.Slice("weights").At(o.number.Mul(f.Arg("most"))).Var()
		o.fill(func(g tapGroup) []simd.Vec {
			return g.reduce(simd.Vec.Add, func(tap simd.Int) tapTerm {
				weight := weights.At(tap).Splat()
				return func(i int) simd.Vec { return weight.Mul(g.load(i)) }
			})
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

// fillOr is fill for an output that may have no taps, and then has the given value.
func (o tappedOutput) fillOr(empty float64, values func(tapGroup) []simd.Vec) {
	f, t := o.f, o.dst.Elem
	f.IfElse(o.count.Eq(f.Const(0)), func() {
		f.Each(f.Arg("width"), t, 1, func(s simd.Span) { s.Store(o.dst, f.Splat(t, empty)) })
	}, func() { o.fill(values) })
}

// fill stores the output's values, a group of vectors at a time. The last group may overlap
// the one before, which is cheaper than a partial vector or a further walk over the taps.
func (o tappedOutput) fill(values func(tapGroup) []simd.Vec) {
	f, t := o.f, o.dst.Elem
	lanes, zero, width := f.Lanes(t), f.Const(0), f.Arg("width")
	at, sizes := zero.Var(), []int{4, 1}
	if t == simd.F32 {
		sizes = []int{8, 4, 2, 1}
	}
	group := func(spans []simd.Span) {
		for i, v := range values(tapGroup{f, spans, o.firstTap.At(at).Var(), o.count}) {
			spans[i].Store(o.dst.At(at), v)
		}
	}
	f.Block(func(done simd.Exit) {
		for _, vectors := range sizes {
			spans := make([]simd.Span, vectors)
			for i := range spans {
				spans[i] = f.Whole(t, zero).Plus(i * lanes)
			}
			f.If(width.Ge(f.Const(vectors*lanes)), func() {
				f.While(at.Lt(width.Plus(-vectors*3/4*lanes)), func() {
					at.Set(at.Min(width.Plus(-vectors * lanes)))
					group(spans)
					at.Set(at.Plus(vectors * lanes))
					done.If(at.Eq(width))
				})
			})
		}
		group([]simd.Span{f.Partial(t, zero, width)})
	})
}

// tapGroup walks over the taps of an output, for a few vectors of its width.
type tapGroup struct {
	f     *simd.Func
	spans []simd.Span
	tap   simd.Ptr
	count simd.Int
}

// tapTerm gives what one tap adds to a vector of the group.
type tapTerm func(vector int) simd.Vec

func (g tapGroup) load(vector int) simd.Vec { return g.spans[vector].Load(g.tap) }

// plain is the term of any tap that counts as it is.
func (g tapGroup) plain(simd.Int) tapTerm { return g.load }

// reduce combines the terms of one tap or more.
func (g tapGroup) reduce(op func(a, b simd.Vec) simd.Vec, termOf func(tap simd.Int) tapTerm) []simd.Vec {
	f, first := g.f, termOf(g.f.Const(0))
	results := several(len(g.spans), func(i int) simd.Vec { return first(i).Var() })
	f.For(f.Const(1), g.count, 1, func(tap simd.Int) {
		g.tap.Advance(f.Arg("tapStep"))
		term := termOf(tap)
		for i, result := range results {
			result.Set(op(result, term(i)))
		}
	})
	return results
}
