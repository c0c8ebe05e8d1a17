package kernels

import (
	"math"
	"slices"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// No kernel here tests for NaN. A NaN, a +Inf or a row of −Inf makes some
// x − max NaN, which reaches every result through the sum.

func init() {
	for _, s := range []softmax{{name: "Softmax"}, {name: "LogSoftmax", log: true}} {
		register(map[bool]string{false: "softmax", true: "logsoftmax"}[s.log], s.kernels()...)
	}
}

// softmax emits either softmax or log-softmax.
type softmax struct {
	name string
	log  bool
}

func (s softmax) kernels() []emit.Kernel {
	bound := map[bool]string{false: "softmaxBound", true: "logSoftmaxBound"}[s.log]
	kernels := []emit.Kernel{{
		Name: s.name, Signature: "[T Float](dst, x []T, cols int)", Types: emit.Over(floats...),
		Split:  emit.Split{Items: "len(x) / cols", Cost: "cols", Args: "dst[at*cols:end*cols], x[at*cols:end*cols], cols"},
		Tester: "softmaxRows(" + bound + ")", Body: s.rows,
	}, {
		Name: s.name + "Columns", Signature: "[T Float](dst, x []T, rows, width, stride int, stream bool)", Types: emit.Over(floats...),
		Split:  emit.Split{Items: "width", Cost: "rows", Args: "dst[at:], x[at:], rows, end-at, stride, stream"},
		Tester: "softmaxColumns(" + bound + ")", Body: s.columns,
	}, {
		Name: s.name + "Finish", Signature: "[T Float](dst, x []T, peak, sum T)", Types: emit.Over(floats...),
		Split: emit.Elementwise, Stream: true, Tester: "softmaxFinish(" + bound + ")", Body: s.finishLongRow,
	}}
	if s.log {
		return kernels
	}
	return append(kernels, emit.Kernel{
		Name: "SoftmaxTerms", Signature: "[T Float](x []T) (peak, sum T)", Types: emit.Over(floats...),
		Tester: "softmaxTerms", Body: func(f *simd.Func) { softmaxTerms(f, false) },
	}, emit.Kernel{
		Name: "SoftmaxKeptTerms", Signature: "[T Float](dst, x []T) (peak, sum T)", Types: emit.Over(floats...),
		Tester: "softmaxKeptTerms", Body: func(f *simd.Func) { softmaxTerms(f, true) },
	})
}

// normaliser returns what finishes a row with the given sum: its log, or its reciprocal.
func (s softmax) normaliser(sum simd.Vec) simd.Vec {
	if s.log {
		return vmath.LogOfSum(sum)
	}
	return sum.Const(1).Div(sum)
}

func expNonPositive(x simd.Vec) simd.Vec {
	fraction, power := vmath.ExpNonPositive(x)
	return fraction.Mul(power)
}

// expSum adds up e^x, for x ≤ 0, in straight-line code.
type expSum struct {
	total   simd.Vec
	started bool
}

func (e *expSum) add(term simd.Vec) {
	if e.started {
		term = e.total.Add(term)
	}
	e.total, e.started = term, true
}

// addExps adds n terms, each given as the two factors of [vmath.ExpNonPositive].
func (e *expSum) addExps(f *simd.Func, n int, factors func(i int) (fraction, power simd.Vec)) {
	fractions, powers := make([]simd.Vec, n), make([]simd.Vec, n)
	f.Lockstep(n, func(i int) { fractions[i], powers[i] = factors(i) })
	for i, fraction := range fractions {
		if e.started {
			e.total = e.total.AddProduct(fraction, powers[i])
		} else {
			e.add(fraction.Mul(powers[i]))
		}
	}
}

func (s softmax) rows(f *simd.Func) {
	t := f.Slice("x").Elem
	f.IfElse(f.Arg("cols").Le(f.Const(narrowRows(t))),
		func() { f.Switch(f.Arg("cols"), 1, narrowRows(t), func(cols int) { s.narrow(f, cols) }) },
		func() { s.wide(f) })
}

// narrow puts a row in each lane.
func (s softmax) narrow(f *simd.Func, cols int) {
	dst, x := f.Slice("dst"), f.Slice("x")
	f.Each(f.Len("x").DivideExactly(cols), x.Elem, 1, func(span simd.Span) {
		vs := span.LoadColumns(x, cols)
		peak := simd.Tree(vs, simd.Vec.FastMax)
		var sum expSum
		vs = several(cols, func(i int) simd.Vec { return vs[i].Sub(peak) })
		for some := range slices.Chunk(vs, f.Registers()/8) {
			if s.log {
				sum.addExps(f, len(some), func(i int) (fraction, power simd.Vec) { return vmath.ExpNonPositive(some[i]) })
				continue
			}
			f.Lockstep(len(some), func(i int) { some[i] = expNonPositive(some[i]) })
			sum.add(simd.Tree(some, simd.Vec.Add))
		}
		normaliser := s.normaliser(sum.total)
		span.StoreColumns(dst, several(cols, func(i int) simd.Vec { return s.finish(vs[i], normaliser) }))
	})
}

// finish takes x − max for log-softmax, and its exponential for softmax.
func (s softmax) finish(v, normaliser simd.Vec) simd.Vec {
	if s.log {
		return v.Sub(normaliser)
	}
	return v.Mul(normaliser)
}

// wide finds maxima and sums group by group, and then the normalisers and results of the whole batch.
func (s softmax) wide(f *simd.Func) {
	dst, x := f.Slice("dst").Var(), f.Slice("x").Var()
	both, t := []simd.Ptr{dst, x}, x.Elem
	eachRowBatch(f, t, batchGroups, f.Len("x"), f.Arg("cols"), narrowRows(t)+1, both, func(batch rowGroups) {
		peaks, normalisers := batch.perRowOfBatch(), batch.perRowOfBatch()
		batch.eachGroup(both, func(g rowGroups, first simd.Int) {
			groupPeaks, sums := g.peaksAndSums(x, s.widestTurned(f), !s.log, dst)
			peaks.lanes.At(first).Store(groupPeaks.lanes.Load())
			normalisers.lanes.At(first).Store(sums) // for now
		})
		f.For(f.Const(0), batch.rows, f.Lanes(t), func(first simd.Int) {
			sums := normalisers.lanes.At(first)
			sums.Store(s.normaliser(sums.Load()))
		})
		batch.each(both, func(r row, at []simd.Ptr) {
			dst, from, peak, normaliser := at[0], at[0], peaks.of(r), normalisers.of(r)
			if s.log {
				from = at[1]
			}
			r.read(from, func(pieces []piece, _ bool) {
				for _, p := range pieces {
					if s.log {
						p.value = p.value.Sub(peak)
					}
					p.Store(dst, s.finish(p.value, normaliser))
				}
			})
		})
	})
}

// widestTurned is lower for softmax: it must turn its terms back, which pays only up to
// two and a half vectors. Cross-entropy cannot choose so, as its value is the same without a gradient.
func (s softmax) widestTurned(f *simd.Func) int {
	if s.log {
		return turnedColumns(f)
	}
	return 5 * f.Lanes(simd.F32) / 2
}

// rowPeaks returns the maximum of each row of the group that has no NaN.
func rowPeaks(g rowGroups, x simd.Ptr) simd.Vec {
	return g.reduce(g.t, simd.Vec.FastMax, []simd.Ptr{x}, func(r row, at []simd.Ptr) simd.Vec {
		return r.combine(at[0], simd.Vec.FastMax, vmath.Lowest(g.f, g.t), func(p piece) simd.Vec { return p.value })
	})
}

// rowSum returns Σ e^(x − peak), spread over the lanes. Softmax keeps the terms in dst.
func (s softmax) rowSum(r row, dst, x simd.Ptr, peak simd.Vec) simd.Vec {
	addTerms := func(sum *expSum, pieces []piece) {
		if s.log {
			sum.addExps(r.f, len(pieces), func(i int) (fraction, power simd.Vec) {
				p := pieces[i]
				fraction, power = vmath.ExpNonPositive(p.Else(p.value, peak).Sub(peak)) // a missing lane's 0 could be above the peak
				return p.once(fraction), power
			})
			return
		}
		for i, term := range inLockstep(r.f, len(pieces), func(i int) simd.Vec { return expNonPositive(pieces[i].value.Sub(peak)) }) {
			pieces[i].Store(dst, term)
			sum.add(pieces[i].once(term))
		}
	}
	if r.vectors > 0 {
		var sum expSum
		r.read(x, func(pieces []piece, _ bool) { addTerms(&sum, pieces) })
		return sum.total
	}
	long := newCompensatedSum(r.f, r.t)
	r.read(x, func(pieces []piece, looping bool) {
		if looping {
			var sum expSum
			addTerms(&sum, pieces)
			long.add(sum.total)
			return
		}
		sum := expSum{long.sum, true}
		addTerms(&sum, pieces)
		long.sum.Set(sum.total)
	})
	return long.sum
}

// result asks for the peak and the normaliser only when it needs them, which spares registers.
func (s softmax) result(x simd.Vec, peak, normaliser func() simd.Vec) simd.Vec {
	if x = x.Sub(peak()); !s.log {
		x = expNonPositive(x)
	}
	return s.finish(x, normaliser())
}

func (s softmax) finishLongRow(f *simd.Func) {
	peak, normaliser := f.SplatArg("peak"), s.normaliser(f.SplatArg("sum"))
	longUnary(func(x simd.Vec) simd.Vec {
		return s.result(x, func() simd.Vec { return peak }, func() simd.Vec { return normaliser })
	})(f)
}

// peakOfRow returns, in every lane, the maximum of floor and n elements that have no NaN.
func peakOfRow(x simd.Ptr, n simd.Int, floor simd.Vec, unroll int) simd.Vec {
	peaks := accumulators(unroll, floor)
	floor.Func().Each(n, x.Elem, unroll, func(s simd.Span) { peaks[s.Slot].Set(peaks[s.Slot].FastMax(s.Else(s.Load(x), floor))) })
	return simd.Tree(peaks, simd.Vec.FastMax).Reduce(simd.Vec.FastMax)
}

func softmaxTerms(f *simd.Func, keep bool) {
	x, n := f.Slice("x"), f.Len("x")
	dst := x
	if keep {
		dst = f.Slice("dst")
	}
	t := x.Elem
	leastFinite := f.Splat(t, map[simd.Type]float64{simd.F32: -math.MaxFloat32, simd.F64: -math.MaxFloat64}[t])
	peak := peakOfRow(x, n, leastFinite, 4)

	total := newCompensatedSum(f, t)
	f.EachGroup(n, t, chains(f), func(spans []simd.Span) {
		var sum expSum
		below := func(i int) simd.Vec { return spans[i].Else(spans[i].Load(x), vmath.Lowest(f, t)).Sub(peak) }
		if keep {
			for i, term := range inLockstep(f, len(spans), func(i int) simd.Vec { return expNonPositive(below(i)) }) {
				spans[i].Store(dst, term)
				sum.add(term)
			}
		} else {
			sum.addExps(f, len(spans), func(i int) (fraction, power simd.Vec) { return vmath.ExpNonPositive(below(i)) })
		}
		total.add(sum.total)
	})
	f.Return(peak.Lane(0), total.sum.Reduce(simd.Vec.Add).Lane(0))
}
