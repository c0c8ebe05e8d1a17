package kernels

import (
	"slices"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// columnBlock is generic.ColumnBlock.
const columnBlock = 32

func init() {
	reductions := []reduction{
		{"Sum", everyNumber, sumStatistic, "sumError", "/2"},
		{"Min", everyNumber, minStatistic, "noError", "/2"},
		{"Max", everyNumber, maxStatistic, "noError", "/2"},
		{"AbsMax", floats, absMaxStatistic, "noError", "/2"},
		{"LogSumExp", floats, logSumExpStatistic, "logSumExpError", "*2"},
	}
	var byRow, byColumn []emit.Kernel
	for _, r := range reductions {
		byRow, byColumn = append(byRow, r.ofRows()), append(byColumn, r.ofColumns())
	}
	last := len(byRow) - 1 // by itself, to keep the files small
	register("reducerows", byRow[:last]...)
	register("logsumexp", byRow[last])
	register("reducecolumns", byColumn...)

	product := reduction{"Product", everyNumber, productStatistic, "productError", "/2"}
	registerIn("reduce", "product", product.ofRows(), product.ofColumns())
	registerIn("reduce", "reduceplanes", reductions[0].ofPlanes(), reductions[1].ofPlanes(), reductions[2].ofPlanes())
	registerIn("reduce", "deviation",
		emit.Kernel{
			Name: "DeviationRows", Signature: "[T Float](dst, x, pivots []T, cols int, squared bool)", Types: emit.Over(floats...),
			Tester: "deviationRows", Body: sumsOfDeviations(reduceEachRow),
		},
		emit.Kernel{
			Name: "DeviationColumns", Signature: "[T Float](dst, x, pivots []T, rows, cols, stride int, squared bool)", Types: emit.Over(floats...),
			Tester: "deviationColumns", Body: sumsOfDeviations(reduceEachColumn),
		})
}

// reduction declares a kernel for each layout.
type reduction struct {
	name   string
	types  []simd.Type
	value  statistic
	tester string // the name of the tolerance
	cost   string // scales a number of elements to nanoseconds
}

func (r reduction) ofRows() emit.Kernel {
	return emit.Kernel{
		Name: r.name + "Rows", Signature: "[T Number](dst, x []T, cols int)", Types: emit.Over(r.types...),
		Split:  emit.Split{Items: "len(dst)", Cost: "1+cols" + r.cost, Args: "dst[at:end], x[at*cols:end*cols], cols"},
		Tester: "reduceRows(" + r.tester + ")", Body: reduceEachRow(r.value),
	}
}

func (r reduction) ofColumns() emit.Kernel {
	return emit.Kernel{
		Name: r.name + "Columns", Signature: "[T Number](dst, x []T, rows, cols, stride int)", Types: emit.Over(r.types...),
		Split: emit.Split{
			Items: "(rows + generic.ColumnBlock - 1) / generic.ColumnBlock", Cost: "generic.ColumnBlock*(cols+4)" + r.cost,
			Args: "dst[at*cols:end*cols], x[at*generic.ColumnBlock*stride:], " +
				"min(end*generic.ColumnBlock, rows)-at*generic.ColumnBlock, cols, stride",
		},
		Tester: "reduceColumns(" + r.tester + ")", Body: reduceEachColumn(r.value),
	}
}

// ofPlanes has no Split: its caller works in tiles.
func (r reduction) ofPlanes() emit.Kernel {
	return emit.Kernel{
		Name: r.name + "Planes", Signature: "[T Number](dst, x []T, planes, rows, cols, dstStride, xStride int)", Types: emit.Over(r.types...),
		Tester: "reducePlanes(" + r.tester + ")", Body: reduceEachPlane(r.value),
	}
}

func sumsOfDeviations(layout func(statistic) func(*simd.Func)) func(*simd.Func) {
	return func(f *simd.Func) {
		sum := func(term func(deviation simd.Vec) simd.Vec) func() {
			return func() { layout(deviationStatistic(term))(f) }
		}
		f.IfElse(f.Arg("squared").NonZero(), sum(timesItself), sum(asItIs))
	}
}

// wordLane is the lane that holds one result of type t where lanes are shuffled: narrower ones have no general shuffle.
func wordLane(t simd.Type) simd.Type {
	if t.Size() < 4 {
		return simd.I32
	}
	return t
}

// loadWordColumns is [simd.Span.LoadColumns] into lanes of [wordLane].
func loadWordColumns(s simd.Span, x simd.Ptr, cols int) []simd.Vec {
	if wordLane(x.Elem) == x.Elem {
		return s.LoadColumns(x, cols)
	}
	pieces := s.Rows(cols)
	return simd.Deinterleave(several(cols, func(i int) simd.Vec { return pieces[i].LoadAs(x, wordLane(x.Elem)) }))
}

// storeWrapped stores the low bits of each lane of [wordLane].
func storeWrapped(s simd.Span, dst simd.Ptr, v simd.Vec) {
	if t := dst.Elem; wordLane(t) != t {
		dst, v = dst.As(t.Unsigned()), v.As(simd.U32).And(v.Func().SplatBits(simd.U32, 1<<t.Bits()-1))
	}
	s.Store(dst, v)
}

// reduceEachRow gives each row a lane of the result. The order of operations
// depends on the length of a row alone.
func reduceEachRow(value statistic) func(*simd.Func) {
	const narrow = 4
	return func(f *simd.Func) {
		cols, t := f.Arg("cols"), f.Slice("x").Elem
		word := wordLane(t)
		f.If(cols.Le(f.Const(narrow)), func() {
			dst, x := f.Slice("dst"), f.Slice("x")
			f.Switch(cols, 1, narrow, func(cols int) {
				f.Each(f.Len("dst"), word, 1, func(s simd.Span) {
					storeWrapped(s, dst, value(f, word, heldColumns{s, loadWordColumns(s, x, cols)})[0])
				})
			})
			f.Return()
		})
		partials, pivots := f.Local(t, f.Lanes(word)*f.Lanes(t)), f.Local(t, f.Lanes(t))
		upTo := func(limit int, along func(*simd.Func, simd.Type, simd.Int) alongRow, partials *simd.Ptr) {
			if limit > narrow {
				f.If(cols.Le(f.Const(limit)), func() {
					reduceRowGroups(f, value, rowGroup{along: along(f, t, cols), partials: partials, pivots: pivots})
					f.Return()
				})
			}
		}
		if slices.Contains(numbers, t) {
			upTo(f.Lanes(t), withinVector, nil)
			upTo(2*f.Lanes(t), overTwoVectors, &partials)
		} else { // the rarer types get less code
			upTo(f.Lanes(t), withinVector, &partials)
		}
		reduceRowGroups(f, value, rowGroup{along: overVectors(f, t, cols), partials: &partials, pivots: pivots})
	}
}

// heldColumns traverses rows that are in registers, a vector for each column.
type heldColumns struct {
	rows    simd.Span
	columns []simd.Vec
}

func (h heldColumns) load(p simd.Ptr) []simd.Vec { return []simd.Vec{h.rows.Load(p)} }

func (h heldColumns) reduce(r reducer) []simd.Vec {
	return []simd.Vec{r.leave(simd.Tree(several(len(h.columns), func(i int) simd.Vec { return r.enter(h.columns[i]) }), r.combine))}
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
	f        *simd.Func
	along    alongRow
	first    simd.Ptr
	at, rows simd.Int
	pivots   simd.Ptr // in the frame: an element for each row
	// partials is room in the frame for a vector for each row. With it the code
	// for a row is emitted once, in a loop; without it, for each row.
	partials *simd.Ptr
}

func reduceRowGroups(f *simd.Func, value statistic, g rowGroup) {
	g.f, g.first = f, f.Slice("x").Var()
	t := wordLane(g.first.Elem)
	f.For(f.Const(0), f.Len("dst"), f.Lanes(t), func(at simd.Int) {
		g.at, g.rows = at, f.Len("dst").Sub(at).Min(f.Const(f.Lanes(t)))
		results, dst := value(f, g.first.Elem, g)[0], f.Slice("dst")
		f.IfElse(g.rows.Eq(f.Const(f.Lanes(t))),
			func() { storeWrapped(f.Whole(t, at), dst, results) },
			func() { storeWrapped(f.Partial(t, at, g.rows), dst, results) })
		g.first.Advance(f.Arg("cols").Times(f.Lanes(t)))
	})
}

func (g rowGroup) load(p simd.Ptr) []simd.Vec {
	return []simd.Vec{g.f.Partial(p.Elem, g.at, g.rows).Load(p)}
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
	word := wordLane(t)
	combine := func(a, b simd.Vec) simd.Vec { return r.combine(a.As(t), b.As(t)).As(word) }
	v := f.Fold(word, combine, func(i int) simd.Vec { return partial(i).As(word) })
	for bits := word.Bits() / 2; bits >= t.Bits(); bits /= 2 {
		v = combine(v, v.Shr(bits))
	}
	return []simd.Vec{r.leave(v.As(t))}
}

// reduceEachColumn gives each column a lane, and runs down each block of rows in order.
func reduceEachColumn(value statistic) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x, left := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("rows").Var()
		stride := f.Arg("stride")
		f.While(left.Gt(f.Const(0)), func() {
			rows := left.Min(f.Const(columnBlock))
			reduceBlock(f, value, dst, x, rows, stride)
			dst.Advance(f.Arg("cols"))
			x.Advance(stride.Times(columnBlock))
			left.Set(left.Plus(-columnBlock))
		})
	}
}

// reduceEachPlane is reduceEachColumn for blocks of any height, with gaps between them.
func reduceEachPlane(value statistic) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x, rows, cols := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("rows"), f.Arg("cols")
		f.Range(f.Arg("planes"), func(simd.Int) {
			reduceBlock(f, value, dst, x, rows, cols)
			dst.Advance(f.Arg("dstStride"))
			x.Advance(f.Arg("xStride"))
		})
	}
}

func reduceBlock(f *simd.Func, value statistic, dst, x simd.Ptr, rows, stride simd.Int) {
	f.EachGroup(f.Arg("cols"), x.Elem, 4, func(spans []simd.Span) {
		for i, result := range value(f, x.Elem, columnStrip{f, spans, x, rows, stride}) {
			spans[i].Store(dst, result)
		}
	})
}

// columnStrip traverses the columns that some spans cover.
type columnStrip struct {
	f            *simd.Func
	spans        []simd.Span
	first        simd.Ptr
	rows, stride simd.Int
}

func (c columnStrip) load(p simd.Ptr) []simd.Vec {
	return several(len(c.spans), func(i int) simd.Vec { return c.spans[i].Load(p) })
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
