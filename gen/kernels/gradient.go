package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	kernel := func(name, params, tester string, body func(*simd.Func)) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[T Float](dst, grad, " + params + ")", Types: emit.Over(floats...),
			Split: emit.Elementwise, Tester: tester, Body: body,
		}
	}
	register("clipgrad",
		kernel("ExtremumGrad", "a, b []T, maximum, forB bool", "extremumGrad", extremumGrad),
		kernel("ClipGrad", "x []T, lo, hi T", "clipGrad", clipGrad(scalarOperand)),
		kernel("ClipEachGrad", "x, lo, hi []T", "clipEachGrad", clipGrad(sliceOperand)),
	)
	register("softmaxgrad", softmaxGrad{name: "SoftmaxGrad"}.kernels()...)
	register("logsoftmaxgrad", softmaxGrad{name: "LogSoftmaxGrad", log: true}.kernels()...)
}

func extremumGrad(f *simd.Func) {
	dst, grad, a, b := f.Slice("dst"), f.Slice("grad"), f.Slice("a"), f.Slice("b")
	either := func(flag string, body func(set bool)) {
		f.IfElse(f.Arg(flag).NonZero(), func() { body(true) }, func() { body(false) })
	}
	either("maximum", func(maximum bool) {
		either("forB", func(forB bool) {
			f.Each(f.Len("dst"), dst.Elem, 2, func(s simd.Span) {
				a, wins := s.Load(a), simd.Vec.Le
				if maximum {
					wins = simd.Vec.Ge
				}
				passes := wins(a, s.Load(b)).Or(a.IsNaN())
				if forB {
					passes = passes.Not()
				}
				s.Store(dst, passes.Keep(s.Load(grad)))
			})
		})
	})
}

func clipGrad(bound operandKind) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, grad, x, lo, hi := f.Slice("dst"), f.Slice("grad"), f.Slice("x"), bound(f, "lo"), bound(f, "hi")
		f.Each(f.Len("dst"), dst.Elem, 4, func(s simd.Span) {
			x := s.Load(x)
			s.Store(dst, x.Lt(lo(s)).Or(x.Gt(hi(s))).Not().Keep(s.Load(grad)))
		})
	}
}

// softmaxGrad emits the gradient of either softmax or log-softmax: a sum over
// each line, and then a pass that uses it.
type softmaxGrad struct {
	name string
	log  bool
}

func (s softmaxGrad) kernels() []emit.Kernel {
	outputs := map[bool]string{false: "(false)", true: "(true)"}[s.log]
	return []emit.Kernel{{
		Name: s.name, Signature: "[T Float](dst, grad, y []T, cols int)", Types: emit.Over(floats...),
		Split:  emit.Split{Items: "len(y) / cols", Cost: "cols", Args: "dst[at*cols:end*cols], grad[at*cols:end*cols], y[at*cols:end*cols], cols"},
		Tester: "softmaxGradRows" + outputs, Body: s.rows,
	}, {
		Name: s.name + "Columns", Signature: "[T Float](dst, grad, y []T, rows, width, stride int)", Types: emit.Over(floats...),
		Split:  emit.Split{Items: "width", Cost: "rows", Args: "dst[at:], grad[at:], y[at:], rows, end-at, stride"},
		Tester: "softmaxGradColumns" + outputs, Body: s.columns,
	}}
}

// term returns what an element adds to the sum. Only softmax loads y for it.
func (s softmaxGrad) term(grad simd.Vec, y func() simd.Vec) simd.Vec {
	if s.log {
		return grad
	}
	return grad.Mul(y())
}

func (s softmaxGrad) result(grad, y, sum simd.Vec) simd.Vec {
	if s.log {
		return grad.Sub(vmath.Exp(y).Mul(sum))
	}
	return y.Mul(grad.Sub(sum))
}

func (s softmaxGrad) rows(f *simd.Func) {
	const narrowest = 3 // with two inputs, more columns would not fit the registers
	f.IfElse(f.Arg("cols").Le(f.Const(narrowest)),
		func() { f.Switch(f.Arg("cols"), 1, narrowest, func(cols int) { s.narrow(f, cols) }) },
		func() { s.wide(f, narrowest+1) })
}

// narrow puts a row in each lane.
func (s softmaxGrad) narrow(f *simd.Func, cols int) {
	dst, grad, y := f.Slice("dst"), f.Slice("grad"), f.Slice("y")
	f.Each(f.Len("y").DivideExactly(cols), y.Elem, 1, func(span simd.Span) {
		grads, ys := span.LoadColumns(grad, cols), span.LoadColumns(y, cols)
		sum := simd.Tree(several(cols, func(i int) simd.Vec { return s.term(grads[i], func() simd.Vec { return ys[i] }) }), simd.Vec.Add)
		span.StoreColumns(dst, several(cols, func(i int) simd.Vec { return s.result(grads[i], ys[i], sum) }))
	})
}

func (s softmaxGrad) wide(f *simd.Func, shortest int) {
	dst, grad, y := f.Slice("dst").Var(), f.Slice("grad").Var(), f.Slice("y").Var()
	t := y.Elem
	eachRowGroup(f, t, f.Len("y"), f.Arg("cols"), shortest, nil, func(g rowGroups) {
		sums := keepPerRow(g.reduce(t, simd.Vec.Add, []simd.Ptr{grad, y}, func(r row, at []simd.Ptr) simd.Vec {
			total := f.Splat(t, 0).Var()
			r.read(at[0], func(pieces []piece, _ bool) {
				total.Set(total.Add(simd.Tree(several(len(pieces), func(i int) simd.Vec {
					p := pieces[i]
					return p.once(s.term(p.value, func() simd.Vec { return p.Load(at[1]) }))
				}), simd.Vec.Add)))
			})
			return total
		}))
		// There are no registers for copies of three addresses, so this pass moves the group's own.
		g.each(nil, func(r row, _ []simd.Ptr) {
			sum, lastY := sums.of(r), r.last.Load(y) // which dst may overwrite
			r.read(grad, func(pieces []piece, _ bool) {
				for _, p := range pieces {
					output := lastY
					if p.fresh == nil {
						output = p.Load(y)
					}
					p.Store(dst, s.result(p.value, output, sum))
				}
			})
			for _, p := range []simd.Ptr{dst, grad, y} {
				p.Advance(r.cols)
			}
		})
	})
}

// columns puts a position in each lane, and walks down the rows.
func (s softmaxGrad) columns(f *simd.Func) {
	dst, grad, y, stride := f.Slice("dst"), f.Slice("grad"), f.Slice("y"), f.Arg("stride")
	t, end := y.Elem, f.Arg("rows").Mul(stride)
	f.EachGroup(f.Arg("width"), t, f.Registers()/8, func(spans []simd.Span) {
		sums := accumulators(len(spans), f.Splat(t, 0))
		down := func(body func(span simd.Span, offset simd.Int, sum simd.Vec)) {
			offset := f.Const(0).Var()
			f.Repeat(func() simd.Cond {
				for i, span := range spans {
					body(span, offset, sums[i])
				}
				offset.Set(offset.Add(stride))
				return offset.Lt(end)
			})
		}
		load := func(span simd.Span, p simd.Ptr, offset simd.Int) simd.Vec { return span.Load(p.At(offset).Var()) }
		down(func(span simd.Span, offset simd.Int, sum simd.Vec) {
			sum.Set(sum.Add(s.term(load(span, grad, offset), func() simd.Vec { return load(span, y, offset) })))
		})
		down(func(span simd.Span, offset simd.Int, sum simd.Vec) {
			result := s.result(load(span, grad, offset), load(span, y, offset), sum)
			span.Store(dst.At(offset).Var(), result)
		})
	})
}
