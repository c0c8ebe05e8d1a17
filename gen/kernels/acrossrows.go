package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// turnedColumns is the most columns for which turning a group of rows pays. Along
// a row of 21, a third of the lanes would compute nothing.
const turnedColumns = 44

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
	f.IfElse(g.cols.Le(f.Const(turnedColumns)), func() {
		columns, peak := g.turn(x)
		peaks.lanes.Store(peak)
		sums.Set(expSumOfColumns(g, columns, peak, append([]simd.Ptr{g.ahead(x)}, dst...)))
		if keep {
			g.each([]simd.Ptr{dst[0], x}, func(r row, at []simd.Ptr) { softmax{}.rowSum(r, at[0], at[1], peaks.of(r)) })
		}
	}, func() {
		g.shortest = turnedColumns + 1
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

// turn copies a group of float32 rows to the frame, a vector to a column, and
// returns the maximum of those. It loads blocks of four columns straight into
// place, which leaves only shuffles within blocks.
func (g rowGroups) turn(x simd.Ptr) (columns simd.Ptr, peak simd.Vec) {
	const side = 4
	f, lanes := g.f, g.f.Lanes(g.t)
	from := x.Detached().Var()
	f.If(g.rows.Lt(f.Const(lanes)), func() { // the last group is filled up first
		filled, size := f.Local(g.t, turnedColumns*lanes), g.rows.Mul(g.cols)
		f.Range(g.cols, func(i simd.Int) { filled.At(i.Times(lanes)).Store(f.Splat(g.t, 0)) })
		f.Each(size, g.t, 1, func(s simd.Span) { s.Store(filled, s.Load(x)) })
		from.Set(filled)
	})
	columns, peak = f.Local(g.t, turnedColumns*lanes), vmath.Lowest(f, g.t).Var()
	blockStride := g.cols.Times(side)
	f.For(f.Const(0), g.cols, side, func(first simd.Int) {
		first = first.Min(g.cols.Plus(-side))
		row := from.At(first).Var()
		vs := simd.TransposeBlocks(several(side, func(int) simd.Vec {
			p := row.Var()
			row.Advance(g.cols)
			return f.LoadBlocks(func(block int) simd.Ptr {
				if block == 2 {
					p.Advance(blockStride.Times(2))
				}
				return []simd.Ptr{p, p.At(blockStride)}[block%2]
			})
		}))
		to := columns.At(first.Times(lanes))
		for i, v := range vs {
			to.Plus(i * lanes).Store(v)
		}
		peak.Set(peak.FastMax(simd.Tree(vs, simd.Vec.FastMax)))
	})
	return columns, peak
}

func expSumOfColumns(g rowGroups, columns simd.Ptr, peak simd.Vec, prefetch []simd.Ptr) simd.Vec {
	f := g.f
	for i, p := range prefetch {
		prefetch[i] = p.Detached().Var()
	}
	f.If(g.rows.Lt(f.Const(f.Lanes(g.t))), func() { // a whole group would reach past the slices
		for _, p := range prefetch {
			p.Set(columns)
		}
	})
	sums, i, size := accumulators(chains(f), f.Splat(g.t, 0)), f.Const(0).Var(), g.cols.Times(f.Lanes(g.t))
	for _, n := range []int{len(sums), 1} {
		f.While(i.Le(size.Plus(-n*f.Lanes(g.t))), func() {
			f.Lockstep(n, func(slot int) {
				s := f.Whole(g.t, i).Plus(slot * f.Lanes(g.t))
				prefetchLines(s, slot, prefetch)
				sums[slot].Set(sums[slot].AddProduct(vmath.ExpNonPositive(s.Load(columns).Sub(peak))))
			})
			i.Set(i.Plus(n * f.Lanes(g.t)))
		})
	}
	return simd.Tree(sums, simd.Vec.Add)
}
