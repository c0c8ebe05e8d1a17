package kernels

import "github.com/lanes/lanes/gen/simd"

// rowGroups walks rows in groups of up to one per lane, so that their
// reductions can be folded together and finished in one vector. Every row takes
// the same tree, wherever it stands.
type rowGroups struct {
	f        *simd.Func
	t        simd.Type
	cols     simd.Int
	shortest int      // the least that cols can be
	rows     simd.Int // in the current group
	slots    simd.Ptr // a vector for each row of the group
}

// eachRowGroup runs body for each group of the rows that make up n elements.
// It then moves each of the variables in advance past the group.
func eachRowGroup(f *simd.Func, t simd.Type, n, cols simd.Int, shortest int, advance []simd.Ptr, body func(rowGroups)) {
	eachRowBatch(f, t, 1, n, cols, shortest, advance, body)
}

// batchGroups is the most groups in a batch. A log is one long chain: alone
// after each group, it would take a fifth of the time of short rows.
const batchGroups = 8

// eachRowBatch is eachRowGroup for up to so many groups at a time, which [rowGroups.eachGroup] visits.
func eachRowBatch(f *simd.Func, t simd.Type, groups int, n, cols simd.Int, shortest int, advance []simd.Ptr, body func(rowGroups)) {
	const cacheBytes = 16 << 10 // the rows are read several times
	lanes, one := f.Lanes(t), f.Splat(t, 1)
	g := rowGroups{f: f, t: t, cols: cols, shortest: shortest, slots: f.Local(t, lanes*lanes)}
	g.rows = n.Le(cols).Choose(f.Const(1), f.Const(groups*lanes)).Var()
	for i := range lanes {
		g.slots.Plus(i * lanes).Store(one) // leftovers could be subnormal, and slow
	}
	left := n.Var()
	f.While(left.Gt(f.Const(0)), func() {
		fits := left.Min(cols.Max(f.Const(cacheBytes / t.Size())))
		f.Block(func(done simd.Exit) {
			f.Repeat(func() simd.Cond {
				done.If(g.rows.Mul(cols).Le(fits))
				g.rows.Set(g.rows.Gt(f.Const(lanes)).Choose(g.rows.Plus(-lanes), g.rows.Plus(-1)))
				return g.rows.NonZero()
			})
		})
		parked := park(f, left)
		body(g)
		size := g.rows.Mul(cols)
		for _, p := range advance {
			p.Advance(size)
		}
		left.Set(parked.LoadInt().Sub(size))
	})
}

// eachGroup runs body for each group of a batch, with the number of its first row there.
// The variables in along follow the groups, and then go back.
func (g rowGroups) eachGroup(along []simd.Ptr, body func(group rowGroups, first simd.Int)) {
	f, lanes := g.f, g.f.Lanes(g.t)
	all, first := park(f, g.rows), f.Const(0).Var()
	f.Repeat(func() simd.Cond {
		g.rows.Set(all.LoadInt().Sub(first).Min(f.Const(lanes)))
		body(g, first)
		for _, p := range along {
			p.Advance(g.rows.Mul(g.cols))
		}
		first.Set(first.Plus(lanes))
		return first.Lt(all.LoadInt())
	})
	g.rows.Set(all.LoadInt())
	for _, p := range along {
		p.Advance(f.Const(0).Sub(g.rows.Mul(g.cols)))
	}
}

// park keeps a number in the frame, for the time that inner loops need its register.
func park(f *simd.Func, n simd.Int) simd.Ptr {
	p := f.Local(simd.I64, 1)
	p.StoreInt(n)
	return p
}

// perRowOfBatch returns room for a value for each row of a batch.
func (g rowGroups) perRowOfBatch() perRow { return perRow{g.f.Local(g.t, batchGroups*g.f.Lanes(g.t))} }

// ahead returns what to prefetch while working on the group at p: beyond it by
// enough to cover the latency of memory.
func (g rowGroups) ahead(p simd.Ptr) simd.Ptr {
	size := g.rows.Mul(g.cols)
	return p.At(p.Lead(size.Plus(3072/p.Elem.Size()), size))
}
