package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// turnedColumns returns the most columns for which turning a group of rows pays. Along
// a row of 21, a third of the lanes would compute nothing, and each row ends in a short chain.
func turnedColumns(f *simd.Func) int { return min(12*f.Lanes(simd.F32), 96) }

// peaksAndSums returns, for each row of the group at x, its maximum and Σ e^(x − max).
// If keep is set it leaves the terms at dst, and the sums have the same bits
// either way. While it computes it asks for later rows, and for dst if there is one.
func (g rowGroups) peaksAndSums(x simd.Ptr, keep bool, dst ...simd.Ptr) (peaks perRow, sums simd.Vec) {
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
	f.IfElse(g.cols.Le(f.Const(turnedColumns(f))), func() {
		f.IfElse(g.rows.Gt(f.Const((f.Lanes(g.t)+1)/3)), func() {
			columns, peak := g.turn(x)
			peaks.lanes.Store(peak)
			sums.Set(expSumOfColumns(g, columns, peak, append([]simd.Ptr{g.ahead(x)}, dst...)))
		}, func() {
			f.Range(g.rows, func(number simd.Int) { // too few to fill the lanes
				row := x.At(number.Mul(g.cols)).Var()
				peak := g.peakOfLoneRow(row)
				sum, before := expSumOfLoneRow(g, row, peak), f.FirstLanes(g.t, number)
				peaks.lanes.Store(before.Select(peaks.lanes.Load(), peak))
				sums.Set(before.Select(sums, sum))
			})
		})
		if keep {
			g.each([]simd.Ptr{dst[0], x}, func(r row, at []simd.Ptr) { softmax{}.rowSum(r, at[0], at[1], peaks.of(r)) })
		}
	}, func() {
		g.shortest = turnedColumns(f) + 1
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

// starts returns where each row of the group starts. Missing rows are the first again.
func (g rowGroups) starts() simd.Vec {
	rows := g.f.Iota(simd.I32)
	return rows.Lt(g.rows.Splat(simd.I32)).Keep(rows.Mul(g.cols.Splat(simd.I32)))
}

// turn copies a group of float32 rows to the frame, a vector to a column, and
// returns the maximum of those. It loads blocks of four columns straight into
// place, which leaves only shuffles within blocks.
func (g rowGroups) turn(x simd.Ptr) (columns simd.Ptr, peak simd.Vec) {
	const side = 4
	f, lanes := g.f, g.f.Lanes(g.t)
	columns, peak = f.Local(g.t, turnedColumns(f)*lanes), vmath.Lowest(f, g.t).Var()
	// load gets a variable at the corner, and is called for each row of a block in turn.
	eachSquare := func(load func(corner simd.Ptr, row int) simd.Vec) {
		f.For(f.Const(0), g.cols, side, func(first simd.Int) {
			first = first.Min(g.cols.Plus(-side))
			corner := x.At(first).Var()
			vs := simd.TransposeBlocks(several(side, func(row int) simd.Vec { return load(corner, row) }))
			to := columns.At(first.Times(lanes))
			for i, v := range vs {
				to.Plus(i * lanes).Store(v)
			}
			peak.Set(peak.FastMax(simd.Tree(vs, simd.Vec.FastMax)))
		})
	}
	f.IfElse(g.rows.Eq(f.Const(lanes)), func() {
		blockStride := g.cols.Times(side)
		eachSquare(func(p simd.Ptr, _ int) simd.Vec {
			defer p.Advance(g.cols)
			return f.LoadBlocks(func(block int) simd.Ptr {
				if block == 2 {
					p = p.At(blockStride.Times(2)).Var()
				}
				return []simd.Ptr{p, p.At(blockStride)}[block%2]
			})
		})
	}, func() {
		starts := keepPerRow(g.starts()).lanes
		eachSquare(func(corner simd.Ptr, row int) simd.Vec {
			return f.LoadBlocks(func(block int) simd.Ptr { return corner.At(starts.Plus(block*side + row).LoadInt()) })
		})
	})
	return columns, peak
}

func expSumOfColumns(g rowGroups, columns simd.Ptr, peak simd.Vec, prefetch []simd.Ptr) simd.Vec {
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
		return vmath.ExpNonPositive(s.Load(columns).Sub(peak))
	})
}

func (g rowGroups) peakOfLoneRow(x simd.Ptr) simd.Vec {
	peak := vmath.Lowest(g.f, g.t).Var()
	g.f.Each(g.cols, g.t, 1, func(s simd.Span) { peak.Set(peak.FastMax(s.Else(s.Load(x), peak))) })
	return peak.Reduce(simd.Vec.FastMax)
}

// expSumOfLoneRow gives the bits of expSumOfColumns, but fills its lanes from one row.
func expSumOfLoneRow(g rowGroups, x simd.Ptr, peak simd.Vec) simd.Vec {
	f := g.f
	fractions, powers := f.Local(g.t, turnedColumns(f)), f.Local(g.t, turnedColumns(f))
	f.Each(g.cols, g.t, 1, func(s simd.Span) {
		fraction, power := vmath.ExpNonPositive(s.Else(s.Load(x), peak).Sub(peak))
		s.In(fractions).Store(fraction)
		s.In(powers).Store(power)
	})
	return g.sumOfColumns(1, func(at simd.Int, slot int) (fraction, power simd.Vec) {
		return fractions.At(at).Plus(slot).Splat(), powers.At(at).Plus(slot).Splat()
	})
}

// sumOfColumns adds up a product for each column, in an order that only their number
// decides. It asks for the factors of the column that is slot after the one at, which counts in steps.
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
