package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// Positions are held in lanes as wide as the values, so rows stay below 2^30.

func init() {
	types := [][]simd.Type{numbers, indexTypes}
	register("argmax",
		emit.Kernel{
			Name: "ArgMax", Signature: "[T Number, I Index](dst []I, x []T, cols int)", Types: types,
			Split:  emit.Split{Items: "len(dst)", Cost: "cols", Args: "dst[at:end], x[at*cols:end*cols], cols"},
			Tester: "argMax", Body: argMaxRows,
		},
		emit.Kernel{
			Name: "ArgMaxColumns", Signature: "[T Number, I Index](dst []I, x []T, rows, stride int)", Types: types,
			Split:   emit.Split{Items: "len(dst)", Cost: "rows", Args: "dst[at:end], x[at:], rows, stride"},
			Strided: map[string]string{"x": "len(dst), stride"},
			Tester:  "argMaxColumns", Body: argMaxColumns,
		},
	)
}

// leader is the best value that each lane has seen, and where.
type leader struct{ value, position simd.Vec }

func newLeader(first simd.Vec) leader {
	return leader{first.Var(), first.Func().Splat(first.Type.Signed(), 0).Var()}
}

// offer takes v where it is larger, or is the first NaN.
func (l leader) offer(v, position simd.Vec) {
	better := v.Gt(l.value)
	if v.Type.IsFloat() {
		better = l.value.Eq(l.value).AndNot(v.Le(l.value))
	}
	l.value.Set(better.Select(v, l.value))
	l.position.Set(better.Select(position, l.position))
}

func argMaxColumns(f *simd.Func) {
	dst, x, rows, stride := f.Slice("dst"), f.Slice("x"), f.Arg("rows"), f.Arg("stride")
	f.EachGroup(f.Len("dst"), x.Elem, 4, func(spans []simd.Span) {
		leaders := make([]leader, len(spans))
		for i, s := range spans {
			leaders[i] = newLeader(s.Load(x))
		}
		at, position := x.Var(), f.Splat(x.Elem.Signed(), 0).Var()
		f.For(f.Const(1), rows, 1, func(simd.Int) {
			at.Advance(stride)
			position.Set(position.Add(position.Const(1)))
			for i, s := range spans {
				leaders[i].offer(s.Load(at), position)
			}
		})
		for i, s := range spans {
			s.Store(dst, leaders[i].position)
		}
	})
}

func argMaxRows(f *simd.Func) {
	t, cols := f.Slice("x").Elem, f.Arg("cols")
	f.If(cols.Le(f.Const(narrowRows(t))), func() {
		f.Switch(cols, 1, narrowRows(t), func(cols int) { argMaxNarrow(f, cols) })
		f.Return()
	})
	f.IfElse(cols.Le(f.Const(18*f.Lanes(t))), func() { argMaxShort(f) }, func() { argMaxLong(f) })
}

func argMaxNarrow(f *simd.Func, cols int) {
	dst, x := f.Slice("dst"), f.Slice("x")
	f.Each(f.Len("dst"), x.Elem, 1, func(s simd.Span) {
		columns := s.LoadColumns(x, cols)
		best := newLeader(columns[0])
		for c := 1; c < cols; c++ {
			best.offer(columns[c], best.position.Const(float64(c)))
		}
		s.Store(dst, best.position)
	})
}

// beyond is more than any position.
const beyond = 1 << 30

// claim returns the positions that hold peak. Those of NaNs are lowered by
// beyond and the others are beyond itself, so the least claim is the argmax.
func claim(positions, v, peak simd.Vec, mayBeNaN bool) simd.Vec {
	claims := v.Eq(peak).Select(positions, positions.Const(beyond))
	if mayBeNaN {
		claims = v.IsNaN().Select(positions.Sub(positions.Const(beyond)), claims)
	}
	return claims
}

// noteNaNs sets some lane of sawNaN if any of vs has a NaN.
func noteNaNs(sawNaN simd.Mask, vs []simd.Vec) {
	for i := 0; i < len(vs) && vs[i].Type.IsFloat(); i += 2 {
		sawNaN.Set(sawNaN.Or(vs[i].Compare(simd.Unordered, vs[min(i+1, len(vs)-1)])))
	}
}

// ifNaN runs then if sawNaN is set. For integers it emits only otherwise.
func ifNaN(f *simd.Func, t simd.Type, sawNaN simd.Mask, then, otherwise func()) {
	if !t.IsFloat() {
		otherwise()
		return
	}
	f.IfElse(sawNaN.Any(), then, otherwise)
}

// argMaxShort finds the maxima of a group of rows, and then where they are, without a branch on either.
func argMaxShort(f *simd.Func) {
	dst, x := f.Slice("dst").Var(), f.Slice("x").Var()
	t, rows := x.Elem.Signed(), []simd.Ptr{x}
	eachRowGroup(f, x.Elem, f.Len("x"), f.Arg("cols"), narrowRows(x.Elem)+1, rows, func(g rowGroups) {
		sawNaN := f.FirstLanes(t, f.Const(0)).Var()
		peaks := keepPerRow(g.reduce(g.t, simd.Vec.FastMax, rows, func(r row, at []simd.Ptr) simd.Vec {
			peak := vmath.Lowest(f, g.t).Var()
			r.read(at[0], func(pieces []piece, _ bool) {
				vs := several(len(pieces), func(i int) simd.Vec { return pieces[i].Else(pieces[i].value, peak) })
				noteNaNs(sawNaN, vs)
				peak.Set(peak.FastMax(simd.Tree(vs, simd.Vec.FastMax)))
			})
			return peak
		}))
		locate := func(mayBeNaN bool) {
			claims := g.reduce(t, simd.Vec.Min, []simd.Ptr{x, g.ahead(x)}, func(r row, at []simd.Ptr) simd.Vec {
				r.prefetch = at[1:]
				peak, positions := peaks.of(r), r.positions(t)
				return r.combine(at[0], simd.Vec.Min, f.Splat(t, beyond), func(p piece) simd.Vec { return claim(positions(p), p.value, peak, mayBeNaN) })
			})
			f.Partial(t, f.Const(0), g.rows).Store(dst, claims.And(f.Splat(t, beyond-1)))
		}
		ifNaN(f, g.t, sawNaN, func() { locate(true) }, func() { locate(false) })
		dst.Advance(g.rows)
	})
}

// positions returns [simd.Span.Positions] for the pieces of one reading of the row. In a loop, counting is cheaper.
func (r row) positions(t simd.Type) func(piece) simd.Vec {
	lanes := r.f.Lanes(t)
	counter := r.f.Vector(t, func(lane int) int { return lane - lanes }).Var()
	return func(p piece) simd.Vec {
		if r.vectors > 0 || p.fresh != nil {
			return p.Positions(t)
		}
		counter.Set(counter.Add(counter.Const(float64(lanes))))
		return counter
	}
}

// argMaxLong reads a row once, noting only which stretch of it holds the
// maximum, and then searches that stretch. A NaN makes it search the whole row.
func argMaxLong(f *simd.Func) {
	const (
		vectors    = 8 // in a stretch
		aheadBytes = 2048
	)
	dst, x, cols := f.Slice("dst"), f.Slice("x").Var(), f.Arg("cols")
	t, lanes := x.Elem.Signed(), f.Lanes(x.Elem)
	lastStretch := cols.Plus(-vectors * lanes)
	f.Range(f.Len("dst"), func(row simd.Int) {
		best, sawNaN := newLeader(vmath.Lowest(f, x.Elem)), f.FirstLanes(t, f.Const(0)).Var()
		ahead := x.At(x.Lead(f.Const(aheadBytes/t.Size()), cols)).Var() // memory would stand idle during each search
		f.For(f.Const(0), cols, vectors*lanes, func(start simd.Int) {
			start = start.Min(lastStretch)
			vs := several(vectors, func(i int) simd.Vec {
				s := f.Whole(x.Elem, start).Plus(i * lanes)
				prefetchLines(s, i, []simd.Ptr{ahead})
				return s.Load(x)
			})
			noteNaNs(sawNaN, vs)
			peak := simd.Tree(vs, simd.Vec.FastMax)
			best.position.Set(peak.Gt(best.value).Select(start.Splat(t), best.position))
			best.value.Set(best.value.FastMax(peak))
		})
		peak := best.value.Reduce(simd.Vec.FastMax)
		claims := f.Splat(t, beyond).Var()
		searchStretch := func() {
			from := best.value.Eq(peak).Select(best.position, f.Splat(t, beyond)).Reduce(simd.Vec.Min)
			stretch := x.At(from.Lane(0))
			for i := vectors - 1; i >= 0; i-- {
				claims.Set(stretch.Plus(i*lanes).Load().Eq(peak).Select(f.Whole(t, f.Const(i*lanes)).Positions(t), claims))
			}
			claims.Set(claims.Add(from))
		}
		searchRow := func() {
			f.For(f.Const(0), cols, lanes, func(start simd.Int) {
				s := f.Whole(t, start.Min(cols.Plus(-lanes)))
				claims.Set(claims.Min(claim(s.Positions(t), s.Load(x), peak, true)))
			})
		}
		ifNaN(f, x.Elem, sawNaN, searchRow, searchStretch)
		dst.At(row).StoreInt(claims.Reduce(simd.Vec.Min).Lane(0).And(f.Const(beyond - 1)))
		x.Advance(cols)
	})
}
