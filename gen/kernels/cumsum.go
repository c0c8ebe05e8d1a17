package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// These kernels have no Split: their caller works in tiles, and carries the totals from one to the next.

func init() {
	var kernels []emit.Kernel
	for _, kind := range []struct {
		name, constraint string
		types            [][]simd.Type
	}{
		{"CumSum", "Float", [][]simd.Type{floats, {simd.F64}}},
		{"WrappingCumSum", "Signed", [][]simd.Type{{simd.I8, simd.I16, simd.I32, simd.I64}, {simd.I64}}},
	} {
		params := "[T, A " + kind.constraint + "](dst, x []T, totals []A, "
		kernels = append(kernels,
			emit.Kernel{
				Name: kind.name + "Rows", Signature: params + "cols int, exclusive bool)", Types: kind.types,
				Tester: "cumSumRows", Body: withRunningSum(runningSum.rows),
			},
			emit.Kernel{
				Name: kind.name + "Columns", Signature: params + "planes, rows, stride int, exclusive bool)", Types: kind.types,
				Tester: "cumSumColumns", Body: withRunningSum(runningSum.columns),
			})
	}
	registerIn("reduce", "cumsum", kernels...)
}

// runningSum adds up in lanes that may be wider than the elements.
type runningSum struct {
	f         *simd.Func
	lane      simd.Type
	exclusive bool
}

func withRunningSum(body func(runningSum)) func(*simd.Func) {
	return func(f *simd.Func) {
		lane := wordLane(f.Slice("x").Elem)
		if lane.IsFloat() {
			lane = simd.F64
		}
		f.IfElse(f.Arg("exclusive").NonZero(), func() { body(runningSum{f, lane, true}) }, func() { body(runningSum{f, lane, false}) })
	}
}

// asTotal drops the bits of an integer sum that its elements lack.
func (r runningSum) asTotal(v simd.Vec) simd.Vec {
	if spare := r.lane.Bits() - r.f.Slice("x").Elem.Bits(); spare > 0 && !r.lane.IsFloat() {
		return v.Shl(spare).Shr(spare)
	}
	return v
}

// prefixSums returns the sum of each lane and those before it, in as many steps as the lanes' number has bits.
func prefixSums(v simd.Vec) simd.Vec {
	for distance := 1; distance < v.Lanes(); distance *= 2 {
		v = v.Add(slideUp(v, v.Const(0), distance))
	}
	return v
}

// slideUp moves v so many lanes up, and takes the lowest from fill.
func slideUp(v, fill simd.Vec, lanes int) simd.Vec {
	return v.ShuffleWith(fill, func(lane int) int {
		if lane < lanes {
			return v.Lanes() + lane
		}
		return lane - lanes
	})
}

func (r runningSum) rows() {
	const narrow = 4
	cols := r.f.Arg("cols")
	r.f.IfElse(cols.Plus(-2).Below(r.f.Const(narrow-1)), func() { r.f.Switch(cols, 2, narrow, r.acrossRows) }, r.alongRows)
}

// acrossRows gives each row a lane.
func (r runningSum) acrossRows(cols int) {
	f, lanes := r.f, r.f.Lanes(r.lane)
	dst, x, rows := f.Slice("dst"), f.Slice("x"), f.Len("x").DivideExactly(cols)
	start := f.Slice("totals").As(r.lane).Splat()
	total := start.Var()
	f.Each(rows, r.lane, 1, func(s simd.Span) {
		pieces, sum := s.Rows(cols), start
		columns := simd.Deinterleave(several(cols, func(i int) simd.Vec { return pieces[i].LoadAs(x, r.lane) }))
		for i, column := range columns {
			columns[i] = sum
			if sum = sum.Add(column); !r.exclusive {
				columns[i] = sum
			}
		}
		total.Set(sum)
		for i, v := range simd.Interleave(columns) {
			storeWrapped(pieces[i], dst, v)
		}
	})
	lastRow := keepPerRow(r.asTotal(total)).lanes.At(rows.Plus(-1).And(f.Const(lanes - 1)))
	f.Slice("totals").StoreInt(lastRow.LoadInt())
}

// alongRows keeps the total out of each vector's own sums, so that only one addition waits for the vector before.
func (r runningSum) alongRows() {
	f := r.f
	dst, x, cols := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("cols")
	start, end := f.Slice("totals").As(r.lane).Splat(), x.At(f.Len("x")).Var()
	total := start.Var()
	f.Repeat(func() simd.Cond {
		total.Set(start)
		f.Each(cols, r.lane, 1, func(s simd.Span) {
			within := prefixSums(s.LoadAs(x, r.lane))
			sums := total.Add(within)
			if r.exclusive {
				sums = slideUp(sums, total, 1)
			}
			storeWrapped(s, dst, sums)
			total.Set(total.Add(within.Shuffle(func(int) int { return s.Lanes() - 1 })))
		})
		dst.Advance(cols)
		x.Advance(cols)
		return x.Before(end)
	})
	f.Slice("totals").StoreInt(r.asTotal(total).Lane(0))
}

func (r runningSum) columns() {
	f := r.f
	f.EachGroup(f.Len("totals"), r.lane, 4, func(spans []simd.Span) {
		starts := several(len(spans), func(i int) simd.Vec { return r.loadTotals(spans[i]) })
		totals := several(len(spans), func(i int) simd.Vec { return starts[i].Var() })
		dst, x, stride := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("stride")
		f.Range(f.Arg("planes"), func(simd.Int) {
			for i, start := range starts {
				totals[i].Set(start)
			}
			f.Range(f.Arg("rows"), func(simd.Int) {
				for i, s := range spans {
					sum := totals[i].Add(s.LoadAs(x, r.lane))
					if r.exclusive {
						storeWrapped(s, dst, totals[i])
					} else {
						storeWrapped(s, dst, sum)
					}
					totals[i].Set(sum)
				}
				dst.Advance(stride)
				x.Advance(stride)
			})
		})
		for i, s := range spans {
			s.Store(f.Slice("totals"), r.asTotal(totals[i]))
		}
	})
}

func (r runningSum) loadTotals(s simd.Span) simd.Vec {
	totals := r.f.Slice("totals")
	if totals.Elem == r.lane {
		return s.Load(totals)
	}
	halves := s.Split(totals.Elem)
	return halves[0].LoadAs(totals, r.lane).Join(halves[1].LoadAs(totals, r.lane))
}
