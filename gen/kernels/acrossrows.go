package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// peaksAndSums returns, for each row of the group at x, its maximum and Σ e^(x − max).
// If keep is set it leaves the terms at dst, and the sums have the same bits
// either way. Float32 rows of up to widestTurned columns are turned. While it
// computes a full group it asks for later rows, and for dst if there is one.
func (g rowGroups) peaksAndSums(x simd.Ptr, widestTurned int, keep bool, dst ...simd.Ptr) (peaks perRow, sums simd.Vec) {
	f := g.f
	peaks, sums = keepPerRow(f.Splat(g.t, 0)), f.Splat(g.t, 0).Var()
	along := func(g rowGroups) {
		peaks.lanes.Store(rowPeaks(g, x))
		sums.Set(g.sumsAlong(x, peaks, keep, dst...))
	}
	if g.t != simd.F32 {
		along(g)
		return peaks, sums
	}
	turned := func() {
		columns, peak := g.turn(x)
		peaks.lanes.Store(peak)
		sums.Set(expSumOfColumns(g, columns, peak, keep, append([]simd.Ptr{g.ahead(x)}, dst...)))
		if keep {
			g.turnBack(dst[0], columns)
		}
	}
	oneByOne := func() {
		f.Range(g.rows, func(number simd.Int) {
			start := number.Mul(g.cols)
			row := x.At(start).Var()
			peak := peakOfRow(row, g.cols, vmath.Lowest(f, g.t), 1)
			sum := expSumOfLoneRow(g, row, peak, func(s simd.Span, fraction, power simd.Vec) {
				if keep {
					s.Store(dst[0].At(start), fraction.Mul(power))
				}
			})
			before := f.FirstLanes(g.t, number)
			peaks.lanes.Store(before.Select(peaks.lanes.Load(), peak))
			sums.Set(before.Select(sums, sum))
		})
	}
	f.IfElse(g.cols.Le(f.Const(widestTurned)), func() {
		thirdOfLanes := f.Const((f.Lanes(g.t) + 1) / 3)
		f.IfElse(g.rows.Gt(thirdOfLanes), turned, oneByOne)
	}, func() {
		g.shortest = widestTurned + 1
		along(g)
	})
	return peaks, sums
}

// sumsAlong is the second half of peaksAndSums, with lanes along the rows.
func (g rowGroups) sumsAlong(x simd.Ptr, peaks perRow, keep bool, dst ...simd.Ptr) simd.Vec {
	return g.reduce(g.t, simd.Vec.Add, append([]simd.Ptr{x, g.ahead(x)}, dst...), func(r row, at []simd.Ptr) simd.Vec {
		if r.prefetch = at[1:]; keep {
			r.prefetch = at[1:2]
		}
		return softmax{log: !keep}.rowSum(r, at[len(at)-1], at[0], peaks.of(r))
	})
}

// expSumOfColumns adds up the terms of turned rows. If keep is set, they replace the columns.
func expSumOfColumns(g rowGroups, columns simd.Ptr, peak simd.Vec, keep bool, prefetch []simd.Ptr) simd.Vec {
	f, lanes := g.f, g.f.Lanes(g.t)
	for i, p := range prefetch {
		prefetch[i] = p.Detached().Var()
	}
	f.If(g.rows.Lt(f.Const(lanes)), func() { // a whole group would reach past the slices
		for _, p := range prefetch {
			p.Set(columns)
		}
	})
	return g.sumOfColumns(lanes, func(at simd.Int, slot int) (fraction, power simd.Vec) {
		s := f.Whole(g.t, at).Plus(slot * lanes)
		prefetchLines(s, slot, prefetch)
		fraction, power = vmath.ExpNonPositive(s.Load(columns).Sub(peak))
		if keep {
			s.Store(columns, fraction.Mul(power))
		}
		return fraction, power
	})
}

// expSumOfLoneRow gives the bits of expSumOfColumns, but fills its lanes from one row. It shows each term to visit.
func expSumOfLoneRow(g rowGroups, x simd.Ptr, peak simd.Vec, visit func(s simd.Span, fraction, power simd.Vec)) simd.Vec {
	f := g.f
	fractions, powers := f.Local(g.t, turnedColumns(f)), f.Local(g.t, turnedColumns(f))
	f.Each(g.cols, g.t, 1, func(s simd.Span) {
		fraction, power := vmath.ExpNonPositive(s.Else(s.Load(x), peak).Sub(peak))
		s.In(fractions).Store(fraction)
		s.In(powers).Store(power)
		visit(s, fraction, power)
	})
	return g.sumOfColumns(1, func(at simd.Int, slot int) (fraction, power simd.Vec) {
		return fractions.At(at).Plus(slot).Splat(), powers.At(at).Plus(slot).Splat()
	})
}

// sumOfColumns adds up a product for each column, in an order that only their number
// decides. factors gives those of column at/step + slot.
func (g rowGroups) sumOfColumns(step int, factors func(at simd.Int, slot int) (a, b simd.Vec)) simd.Vec {
	f := g.f
	sums, at := accumulators(chains(f), f.Splat(g.t, 0)), f.Const(0).Var()
	addUpTo := func(n int, end simd.Int) {
		f.While(at.Le(end.Plus(-n*step)), func() {
			f.Lockstep(n, func(slot int) { sums[slot].Set(sums[slot].AddProduct(factors(at, slot))) })
			at.Set(at.Plus(n * step))
		})
	}
	// Two halves keep each sum to about plainTerms.
	half, early := plainTerms*len(sums), keepPerRow(f.Splat(g.t, 0)).lanes
	f.If(g.cols.Gt(f.Const(half)), func() {
		addUpTo(len(sums), f.Const(half*step))
		early.Store(simd.Tree(sums, simd.Vec.Add))
		for _, sum := range sums {
			sum.Set(sum.Const(0))
		}
	})
	addUpTo(len(sums), g.cols.Times(step))
	addUpTo(1, g.cols.Times(step))
	return simd.Tree(sums, simd.Vec.Add).Add(early.Load())
}
