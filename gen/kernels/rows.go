package kernels

import (
	"math/bits"
	"slices"

	"github.com/lanes/lanes/gen/simd"
)

// narrowRows returns the most columns at which lanes go across rows (see
// [simd.Span.LoadColumns]) rather than along them.
func narrowRows(t simd.Type) int {
	if t == simd.F32 {
		return 7
	}
	return 3
}

// chains returns how many exponentials of a row there are registers to overlap.
func chains(f *simd.Func) int { return min(4, f.Registers()/5) }

// row is one row of a group.
type row struct {
	rowGroups
	number  simd.Int // within the group
	vectors int      // that cover it, or 0 if they are counted at run time
	last    simd.Span
	fresh   simd.Mask // the lanes of last that no other vector covers
	// prefetch holds other rows, which read asks for as it goes. Memory would
	// otherwise stand idle while a pass computes on what is in the cache.
	prefetch []simd.Ptr
}

// each runs body for every row of the group, with the given addresses moved to
// that row. Short rows get code of their own, with no inner loop.
func (g rowGroups) each(starts []simd.Ptr, body func(r row, at []simd.Ptr)) {
	f, lanes := g.f, g.f.Lanes(g.t)
	unrolled := 6
	if g.t != simd.F32 {
		unrolled = 2
	}
	vectors := g.cols.Plus(lanes - 1).Shr(log2(lanes)).Min(f.Const(unrolled + 1))
	f.Switch(vectors, min((g.shortest+lanes-1)/lanes, unrolled+1), unrolled+1, func(vectors int) {
		r := row{rowGroups: g, vectors: vectors % (unrolled + 1)}
		if vectors == 1 {
			r.last, r.fresh = f.Partial(g.t, f.Const(0), g.cols), f.FirstLanes(g.t, g.cols)
		} else {
			// The last vector overlaps the one before, which is cheaper than a partial one.
			r.last = f.Whole(g.t, g.cols.Plus(-lanes))
			r.fresh = f.FirstLanes(g.t, f.Const(0).Sub(g.cols).And(f.Const(lanes-1))).Not()
		}
		at := make([]simd.Ptr, len(starts))
		for i, p := range starts {
			at[i] = p.Var()
		}
		f.Range(g.rows, func(number simd.Int) {
			r.number = number
			body(r, at)
			for _, p := range at {
				p.Advance(g.cols)
			}
		})
	})
}

// reduce returns a vector with a lane for each row: the result of body, reduced with op.
func (g rowGroups) reduce(t simd.Type, op func(a, b simd.Vec) simd.Vec, starts []simd.Ptr, body func(r row, at []simd.Ptr) simd.Vec) simd.Vec {
	slots, lanes := g.slots.As(t), g.f.Lanes(t)
	g.each(starts, func(r row, at []simd.Ptr) { slots.At(r.number.Times(lanes)).Store(body(r, at)) })
	return g.f.Fold(t, op, func(i int) simd.Vec { return slots.Plus(i * lanes).Load() })
}

// piece is one vector of a row.
type piece struct {
	simd.Span
	value simd.Vec
	fresh *simd.Mask // nil if every lane counts
}

// once zeroes the lanes of v that are missing, or that another piece covers.
func (p piece) once(v simd.Vec) simd.Vec {
	if p.fresh == nil {
		return v
	}
	return p.fresh.Keep(v)
}

// read loads the row at p and hands it to body, in order. If looping is set,
// body is inside a loop whose length grows with the row's. The last piece is
// loaded first, so body may overwrite the row.
func (r row) read(p simd.Ptr, body func(pieces []piece, looping bool)) {
	f, lanes := r.f, r.f.Lanes(r.t)
	load := func(start simd.Int, n int) []piece {
		pieces := make([]piece, n)
		for i := range pieces {
			s := f.Whole(r.t, start).Plus(i * lanes)
			prefetchLines(s, i, r.prefetch)
			pieces[i] = piece{Span: s, value: s.Load(p)}
		}
		return pieces
	}
	prefetchLines(r.last, 0, r.prefetch)
	last := piece{r.last, r.last.Load(p), &r.fresh}
	if r.vectors > 0 {
		for pieces := range slices.Chunk(append(load(f.Const(0), r.vectors-1), last), 3) {
			body(pieces, false)
		}
		return
	}
	i := f.Const(0).Var()
	for _, n := range []int{chains(f), 1} {
		f.While(i.Lt(r.cols.Plus(-n*lanes)), func() {
			body(load(i, n), n > 1)
			i.Set(i.Plus(n * lanes))
		})
	}
	body([]piece{last}, false)
}

// prefetchLines asks for the place of a span in each of slices, unless the span
// before it, of those numbered from 0, is in the same cache line.
func prefetchLines(s simd.Span, number int, slices []simd.Ptr) {
	for _, p := range slices {
		if number*s.Lanes()*p.Elem.Size()%simd.LineBytes == 0 {
			s.In(p).Prefetch()
		}
	}
}

// combine reduces the row at p to one vector, with an op such as a maximum that
// may see an element twice.
func (r row) combine(p simd.Ptr, op func(a, b simd.Vec) simd.Vec, neutral simd.Vec, value func(piece) simd.Vec) simd.Vec {
	total := neutral.Var()
	first := r.vectors > 0
	r.read(p, func(pieces []piece, _ bool) {
		v := simd.Tree(several(len(pieces), func(i int) simd.Vec { return pieces[i].Else(value(pieces[i]), neutral) }), op)
		if !first {
			v = op(total, v)
		}
		total.Set(v)
		first = false
	})
	return total
}

// perRow keeps a value for each row where the rows can fetch theirs.
type perRow struct{ lanes simd.Ptr }

func keepPerRow(v simd.Vec) perRow {
	p := v.Func().Local(v.Type, v.Lanes())
	p.Store(v)
	return perRow{p}
}

func (p perRow) of(r row) simd.Vec { return p.lanes.At(r.number).Splat() }

// compensatedSum is Kahan's sum. Without it, once a lane holds a softmax's
// largest term, hundreds of small ones could be rounded away.
type compensatedSum struct{ sum, excess simd.Vec }

// plainTerms is how many terms are added up as they are, before each compensated step.
// Behind a large first term the others may be rounded away: 16 use up half of the stated bound.
const plainTerms = 16

func newCompensatedSum(f *simd.Func, t simd.Type) compensatedSum {
	return compensatedSum{f.Splat(t, 0).Var(), f.Splat(t, 0).Var()}
}

func (c compensatedSum) add(v simd.Vec) {
	v = v.Sub(c.excess)
	sum := c.sum.Add(v)
	c.excess.Set(sum.Sub(c.sum).Sub(v))
	c.sum.Set(sum)
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }
