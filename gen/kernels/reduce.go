package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// columnBlock is generic.ColumnBlock.
const columnBlock = 32

func init() {
	var byRow, byColumn []emit.Kernel
	for _, s := range []struct {
		name   string
		types  []simd.Type
		value  statistic
		tester string // the name of the tolerance
		cost   string // scales a number of elements to nanoseconds
	}{
		{"Sum", numbers, sumStatistic, "sumError", "/2"},
		{"Min", numbers, minStatistic, "noError", "/2"},
		{"Max", numbers, maxStatistic, "noError", "/2"},
		{"AbsMax", floats, absMaxStatistic, "noError", "/2"},
		{"LogSumExp", floats, logSumExpStatistic, "logSumExpError", "*2"},
	} {
		byRow = append(byRow, emit.Kernel{
			Name: s.name + "Rows", Signature: "[T Number](dst, x []T, cols int)", Types: emit.Over(s.types...),
			Split:  emit.Split{Items: "len(dst)", Cost: "1+cols" + s.cost, Args: "dst[at:end], x[at*cols:end*cols], cols"},
			Tester: "reduceRows(" + s.tester + ")", Body: reduceEachRow(s.value),
		})
		byColumn = append(byColumn, emit.Kernel{
			Name: s.name + "Columns", Signature: "[T Number](dst, x []T, rows, cols, stride int)", Types: emit.Over(s.types...),
			Split: emit.Split{
				Items: "(rows + generic.ColumnBlock - 1) / generic.ColumnBlock", Cost: "generic.ColumnBlock*(cols+4)" + s.cost,
				Args: "dst[at*cols:end*cols], x[at*generic.ColumnBlock*stride:], " +
					"min(end*generic.ColumnBlock, rows)-at*generic.ColumnBlock, cols, stride",
			},
			Strided: map[string]string{"x": "cols, stride"},
			Tester:  "reduceColumns(" + s.tester + ")", Body: reduceEachColumn(s.value),
		})
	}
	last := len(byRow) - 1 // by itself, to keep the files small
	register("reducerows", byRow[:last]...)
	register("logsumexp", byRow[last])
	register("reducecolumns", byColumn...)
}

// reduceEachRow gives each row a lane of the result. The order of operations
// depends on the length of a row alone.
func reduceEachRow(value statistic) func(*simd.Func) {
	const narrow = 4
	return func(f *simd.Func) {
		cols, t := f.Arg("cols"), f.Slice("x").Elem
		f.If(cols.Le(f.Const(narrow)), func() {
			dst, x := f.Slice("dst"), f.Slice("x")
			f.Switch(cols, 1, narrow, func(cols int) {
				f.Each(f.Len("dst"), t, 1, func(s simd.Span) { s.Store(dst, value(f, t, heldColumns(s.LoadColumns(x, cols)))[0]) })
			})
			f.Return()
		})
		partials, pivots := f.Local(t, f.Lanes(t)*f.Lanes(t)), f.Local(t, f.Lanes(t))
		upTo := func(limit int, along func(*simd.Func, simd.Type, simd.Int) alongRow, partials *simd.Ptr) {
			if limit > narrow {
				f.If(cols.Le(f.Const(limit)), func() {
					reduceRowGroups(f, value, rowGroup{along: along(f, t, cols), partials: partials, pivots: pivots})
					f.Return()
				})
			}
		}
		upTo(f.Lanes(t), withinVector, nil)
		upTo(2*f.Lanes(t), overTwoVectors, &partials)
		reduceRowGroups(f, value, rowGroup{along: overVectors(f, t, cols), partials: &partials, pivots: pivots})
	}
}

// heldColumns traverses rows that are in registers, a vector for each column.
type heldColumns []simd.Vec

func (h heldColumns) reduce(r reducer) []simd.Vec {
	return []simd.Vec{r.leave(simd.Tree(several(len(h), func(i int) simd.Vec { return r.enter(h[i]) }), r.combine))}
}

func (h heldColumns) reduceAgainst(r reducer, pivots []simd.Vec, term func(x, pivot simd.Vec) simd.Vec) []simd.Vec {
	r.enter = func(x simd.Vec) simd.Vec { return term(x, pivots[0]) }
	return h.reduce(r)
}

// alongRow reduces a row to one vector, whose lanes are still to be combined.
type alongRow func(r reducer, row simd.Ptr) simd.Vec

func withinVector(f *simd.Func, t simd.Type, cols simd.Int) alongRow {
	s := f.Partial(t, f.Const(0), cols)
	return func(r reducer, row simd.Ptr) simd.Vec { return s.Else(r.enter(s.Load(row)), r.neutral(f, t)) }
}

// overTwoVectors is overVectors without its loops, for rows of more than one vector and at most two.
func overTwoVectors(f *simd.Func, t simd.Type, cols simd.Int) alongRow {
	repeated := f.FirstLanes(t, f.Const(2*f.Lanes(t)).Sub(cols))
	return func(r reducer, row simd.Ptr) simd.Vec {
		return r.combine(lastOfRow(f, r, row.At(cols), repeated), r.enter(row.Load()))
	}
}

// lastOfRow enters the vector before end, but for the lanes that another one covers.
func lastOfRow(f *simd.Func, r reducer, end simd.Ptr, repeated simd.Mask) simd.Vec {
	last := r.enter(end.Plus(-f.Lanes(end.Elem)).Load())
	if r.idempotent {
		return last
	}
	return repeated.Select(r.neutral(f, end.Elem), last)
}

// overVectors starts with the vector that ends the row, and so needs no partial load.
func overVectors(f *simd.Func, t simd.Type, cols simd.Int) alongRow {
	const unroll = 4
	lanes := f.Lanes(t)
	before := cols.Plus(-1).RoundDown(lanes)
	unrolled, repeated := before.RoundDown(unroll*lanes), f.FirstLanes(t, before.Plus(lanes).Sub(cols))
	return func(r reducer, row simd.Ptr) simd.Vec {
		total := lastOfRow(f, r, row.At(cols), repeated).Var()
		take := func(from, to simd.Int, vectors int) {
			f.For(from, to, vectors*lanes, func(i simd.Int) {
				terms := several(vectors, func(v int) simd.Vec { return r.enter(row.At(i).Plus(v * lanes).Load()) })
				total.Set(r.combine(total, simd.Tree(terms, r.combine)))
			})
		}
		take(f.Const(0), unrolled, unroll)
		take(unrolled, before, 1)
		return total
	}
}

// rowGroup traverses up to a vector's worth of rows, and combines the lanes of all of them at once.
type rowGroup struct {
	f      *simd.Func
	along  alongRow
	first  simd.Ptr
	rows   simd.Int
	pivots simd.Ptr // in the frame: an element for each row
	// partials is room in the frame for a vector for each row. With it the code
	// for a row is emitted once, in a loop; without it, for each row.
	partials *simd.Ptr
}

func reduceRowGroups(f *simd.Func, value statistic, g rowGroup) {
	g.f, g.first = f, f.Slice("x").Var()
	t := g.first.Elem
	f.For(f.Const(0), f.Len("dst"), f.Lanes(t), func(at simd.Int) {
		g.rows = f.Len("dst").Sub(at).Min(f.Const(f.Lanes(t)))
		results, dst := value(f, t, g)[0], f.Slice("dst")
		f.IfElse(g.rows.Eq(f.Const(f.Lanes(t))),
			func() { f.Whole(t, at).Store(dst, results) },
			func() { f.Partial(t, at, g.rows).Store(dst, results) })
		g.first.Advance(f.Arg("cols").Times(f.Lanes(t)))
	})
}

func (g rowGroup) reduce(r reducer) []simd.Vec {
	return g.fold(r, func(simd.Int) reducer { return r })
}

func (g rowGroup) reduceAgainst(r reducer, pivots []simd.Vec, term func(x, pivot simd.Vec) simd.Vec) []simd.Vec {
	g.pivots.Store(pivots[0])
	return g.fold(r, func(row simd.Int) reducer {
		pivot := g.pivots.At(row).Splat()
		r.enter = func(x simd.Vec) simd.Vec { return term(x, pivot) }
		return r
	})
}

// fold leaves garbage in the lanes of rows that the last group lacks.
func (g rowGroup) fold(r reducer, forRow func(row simd.Int) reducer) []simd.Vec {
	f, t, cols := g.f, g.first.Elem, g.f.Arg("cols")
	var partial func(i int) simd.Vec
	if g.partials == nil {
		last := g.rows.Plus(-1).Mul(cols)
		partial = func(i int) simd.Vec { return g.along(forRow(f.Const(i)), g.first.At(cols.Times(i).Min(last))) }
	} else {
		row := g.first.Var()
		f.Range(g.rows, func(i simd.Int) {
			v := g.along(forRow(i), row)
			g.partials.At(i.Times(f.Lanes(t))).Store(v)
			row.Advance(cols)
		})
		partial = func(i int) simd.Vec { return g.partials.Plus(i * f.Lanes(t)).Load() }
	}
	return []simd.Vec{r.leave(f.Fold(t, r.combine, partial))}
}

// reduceEachColumn gives each column a lane, and runs down each block of rows in order.
func reduceEachColumn(value statistic) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x, left := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("rows").Var()
		stride := f.Arg("stride")
		f.While(left.Gt(f.Const(0)), func() {
			rows := left.Min(f.Const(columnBlock))
			f.EachGroup(f.Arg("cols"), x.Elem, 4, func(spans []simd.Span) {
				for i, result := range value(f, x.Elem, columnStrip{f, spans, x, rows, stride}) {
					spans[i].Store(dst, result)
				}
			})
			dst.Advance(f.Arg("cols"))
			x.Advance(stride.Times(columnBlock))
			left.Set(left.Plus(-columnBlock))
		})
	}
}

// columnStrip traverses the columns that some spans cover.
type columnStrip struct {
	f            *simd.Func
	spans        []simd.Span
	first        simd.Ptr
	rows, stride simd.Int
}

func (c columnStrip) reduce(r reducer) []simd.Vec {
	return c.down(r, func(_ int, x simd.Vec) simd.Vec { return r.enter(x) })
}

func (c columnStrip) reduceAgainst(r reducer, pivots []simd.Vec, term func(x, pivot simd.Vec) simd.Vec) []simd.Vec {
	return c.down(r, func(span int, x simd.Vec) simd.Vec { return term(x, pivots[span]) })
}

func (c columnStrip) down(r reducer, enter func(span int, x simd.Vec) simd.Vec) []simd.Vec {
	totals, row := accumulators(len(c.spans), r.neutral(c.f, c.first.Elem)), c.first.Var()
	c.f.Range(c.rows, func(simd.Int) {
		for i, s := range c.spans {
			totals[i].Set(r.combine(totals[i], enter(i, s.Load(row))))
		}
		row.Advance(c.stride)
	})
	return several(len(totals), func(i int) simd.Vec { return r.leave(totals[i]) })
}
