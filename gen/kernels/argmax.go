package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// Positions are held in lanes of 32 or 64 bits, so rows stay below 2^30.

func init() {
	types := [][]simd.Type{numbers, indexTypes}
	register("argmax",
		emit.Kernel{
			Name: "ArgMax", Signature: "[T Number, I Index](dst []I, x []T, cols int)", Types: types,
			Split:  emit.Split{Items: "len(dst)", Cost: "cols", Args: "dst[at:end], x[at*cols:end*cols], cols"},
			Tester: "argMax", Body: largestFirst(ranking.rows),
		},
		emit.Kernel{
			Name: "ArgMaxColumns", Signature: "[T Number, I Index](dst []I, x []T, rows, stride int)", Types: types,
			Split:  emit.Split{Items: "len(dst)", Cost: "rows", Args: "dst[at:end], x[at:], rows, stride"},
			Tester: "argMaxColumns", Body: largestFirst(ranking.columns),
		},
	)
	types = [][]simd.Type{{simd.F32, simd.F64, simd.I8, simd.I16, simd.I32, simd.I64}, indexTypes}
	registerIn("reduce", "argbest",
		emit.Kernel{
			Name: "ArgBest", Signature: "[T Number, I Index](dst []I, x []T, cols int, least, unsigned bool)", Types: types,
			Split:  emit.Split{Items: "len(dst)", Cost: "cols", Args: "dst[at:end], x[at*cols:end*cols], cols, least, unsigned"},
			Tester: "argBest", Body: inChosenOrder(ranking.rows),
		},
		emit.Kernel{
			Name: "ArgBestColumns", Signature: "[T Number, I Index](dst []I, x []T, rows, stride int, least, unsigned bool)", Types: types,
			Split:  emit.Split{Items: "len(dst)", Cost: "rows", Args: "dst[at:end], x[at:], rows, stride, least, unsigned"},
			Tester: "argBestColumns", Body: inChosenOrder(ranking.columns),
		},
	)
}

// ranking turns elements into keys, of which the largest wins.
type ranking struct {
	f    *simd.Func
	flip *simd.Vec // the bits to invert, in lanes of [wordLane]
}

func largestFirst(body func(ranking)) func(*simd.Func) {
	return func(f *simd.Func) { body(ranking{f: f}) }
}

// inChosenOrder makes one kernel serve four orders. Inverting a float's sign, or all bits
// of an integer, reverses the order; inverting an integer's sign gives that of unsigned ones.
func inChosenOrder(body func(ranking)) func(*simd.Func) {
	return func(f *simd.Func) {
		t := f.Slice("x").Elem
		bits := f.Arg("least").Shl(t.Bits() - 1)
		if !t.IsFloat() {
			bits = f.Const(0).Sub(f.Arg("least")).Xor(f.Const(0).Sub(f.Arg("unsigned")).Shl(t.Bits() - 1))
		}
		flip := bits.Splat(wordLane(t).Signed()).As(wordLane(t))
		body(ranking{f, &flip})
	}
}

// key returns the keys of the low lanes of v, in lanes of [wordLane].
func (k ranking) key(v simd.Vec) simd.Vec {
	if k.flip == nil {
		return v
	}
	return v.Convert(k.flip.Type).Xor(*k.flip)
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

func (k ranking) columns() {
	f := k.f
	dst, x, rows, stride := f.Slice("dst"), f.Slice("x"), f.Arg("rows"), f.Arg("stride")
	t := wordLane(x.Elem)
	f.EachGroup(f.Len("dst"), t, 4, func(spans []simd.Span) {
		leaders := make([]leader, len(spans))
		for i, s := range spans {
			leaders[i] = newLeader(k.key(s.LoadAs(x, t)))
		}
		at, position := x.Var(), f.Splat(t.Signed(), 0).Var()
		f.For(f.Const(1), rows, 1, func(simd.Int) {
			at.Advance(stride)
			position.Set(position.Add(position.Const(1)))
			for i, s := range spans {
				leaders[i].offer(k.key(s.LoadAs(at, t)), position)
			}
		})
		for i, s := range spans {
			s.Store(dst, leaders[i].position)
		}
	})
}

func (k ranking) rows() {
	f := k.f
	t, cols := f.Slice("x").Elem, f.Arg("cols")
	f.If(cols.Le(f.Const(narrowRows(t))), func() {
		f.Switch(cols, 1, narrowRows(t), func(cols int) { k.narrow(cols) })
		f.Return()
	})
	if wordLane(t) != t {
		f.IfElse(cols.Lt(f.Const(f.Lanes(t))), k.short, k.longInSmallLanes)
		return
	}
	f.IfElse(cols.Le(f.Const(18*f.Lanes(t))), k.short, k.long)
}

func (k ranking) narrow(cols int) {
	f := k.f
	dst, x := f.Slice("dst"), f.Slice("x")
	f.Each(f.Len("dst"), wordLane(x.Elem), 1, func(s simd.Span) {
		columns := loadWordColumns(s, x, cols)
		best := newLeader(k.key(columns[0]))
		for c := 1; c < cols; c++ {
			best.offer(k.key(columns[c]), best.position.Const(float64(c)))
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

// short finds the maxima of a group of rows, and then where they are, without a branch on either.
func (k ranking) short() {
	f := k.f
	dst, x := f.Slice("dst").Var(), f.Slice("x").Var()
	t, rows := wordLane(x.Elem).Signed(), []simd.Ptr{x}
	eachRowGroup(f, wordLane(x.Elem), f.Len("x"), f.Arg("cols"), narrowRows(x.Elem)+1, rows, func(g rowGroups) {
		sawNaN := f.FirstLanes(t, f.Const(0)).Var()
		peaks := keepPerRow(g.reduce(g.t, simd.Vec.FastMax, rows, func(r row, at []simd.Ptr) simd.Vec {
			peak := vmath.Lowest(f, g.t).Var()
			r.read(at[0], func(pieces []piece, _ bool) {
				vs := several(len(pieces), func(i int) simd.Vec { return pieces[i].Else(k.key(pieces[i].value), peak) })
				noteNaNs(sawNaN, vs)
				peak.Set(peak.FastMax(simd.Tree(vs, simd.Vec.FastMax)))
			})
			return peak
		}))
		locate := func(mayBeNaN bool) {
			claims := g.reduce(t, simd.Vec.Min, []simd.Ptr{x, g.ahead(x)}, func(r row, at []simd.Ptr) simd.Vec {
				r.prefetch = at[1:]
				peak, positions := peaks.of(r), r.positions(t)
				return r.combine(at[0], simd.Vec.Min, f.Splat(t, beyond), func(p piece) simd.Vec {
					return claim(positions(p), k.key(p.value), peak, mayBeNaN)
				})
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

// long reads a row once, noting only which stretch of it holds the
// maximum, and then searches that stretch. A NaN makes it search the whole row.
func (k ranking) long() {
	const (
		vectors    = 8 // in a stretch
		aheadBytes = 2048
	)
	f := k.f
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
				return k.key(s.Load(x))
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
				claims.Set(k.key(stretch.Plus(i*lanes).Load()).Eq(peak).Select(f.Whole(t, f.Const(i*lanes)).Positions(t), claims))
			}
			claims.Set(claims.Add(from))
		}
		searchRow := func() {
			f.For(f.Const(0), cols, lanes, func(start simd.Int) {
				s := f.Whole(t, start.Min(cols.Plus(-lanes)))
				claims.Set(claims.Min(claim(s.Positions(t), k.key(s.Load(x)), peak, true)))
			})
		}
		ifNaN(f, x.Elem, sawNaN, searchRow, searchStretch)
		dst.At(row).StoreInt(claims.Reduce(simd.Vec.Min).Lane(0).And(f.Const(beyond - 1)))
		x.Advance(cols)
	})
}

// longInSmallLanes is for lanes that cannot hold a position. It finds the
// maximum of a row, and then reads it again as far as that.
func (k ranking) longInSmallLanes() {
	f := k.f
	dst, x, cols := f.Slice("dst"), f.Slice("x").Var(), f.Arg("cols")
	t, lanes := x.Elem, f.Lanes(x.Elem)
	flip, along, last := k.flip.Lane(0).Splat(t), overVectors(f, t, cols), cols.Plus(-lanes)
	largest := reducer{enter: flip.Xor, combine: simd.Vec.Max, idempotent: true}
	f.Range(f.Len("dst"), func(row simd.Int) {
		best := along(largest, x).Reduce(simd.Vec.Max).Xor(flip)
		next, at, found := f.Const(0).Var(), f.Const(0).Var(), best.Eq(best).Var()
		f.Block(func(done simd.Exit) {
			f.Repeat(func() simd.Cond {
				at.Set(next.Min(last))
				found.Set(x.At(at).Load().Eq(best))
				done.If(found.Any())
				next.Set(next.Plus(lanes))
				return next.Lt(cols)
			})
		})
		dst.At(row).StoreInt(at.Add(found.Bits().TrailingZeros()).Min(cols.Plus(-1))) // in range even if x changes meanwhile
		x.Advance(cols)
	})
}
