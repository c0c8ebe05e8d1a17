package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// epilogueParams ends the signature of each kernel that finishes its sums as generic's Finish says.
const epilogueParams = "cols, dstStride int, alpha T, bias []T, beta T, residual []T, residualStride int, activation generic.Activation, p, q T)"

// epilogueArgs passes those on, for the rows from the given one.
func epilogueArgs(row string) string {
	return "cols, dstStride, alpha, bias, beta, residual[min(" + row + "*residualStride, len(residual)):], residualStride, activation, p, q"
}

// sumTile is sums in registers, by row.
type sumTile [][]simd.Vec

func zeroTile(f *simd.Func, t simd.Type, rows, vectors int) sumTile {
	sums := make(sumTile, rows)
	for r := range sums {
		sums[r] = several(vectors, func(int) simd.Vec { return f.Splat(t, 0).Var() })
	}
	return sums
}

// rowAt loads as many vectors as a row of the tile has.
func (sums sumTile) rowAt(p simd.Ptr) []simd.Vec {
	return several(len(sums[0]), func(v int) simd.Vec { return p.Plus(v * sums[0][v].Lanes()).Load() })
}

func (sums sumTile) update(value func(sum simd.Vec) simd.Vec) {
	for _, row := range sums {
		for _, sum := range row {
			sum.Set(value(sum))
		}
	}
}

// epilogue finishes a tile and writes it to dst, once.
//
// A tile takes most registers. So for an activation with an exponential, and for a last vector
// that is not whole on a target without masks, it is parked in the frame and comes back a few vectors at a time.
type epilogue struct {
	f             *simd.Func
	rows, vectors int // of the largest tile
	// The place of the tile. They are functions so that nothing takes a register while the tile is summed.
	row, col, height func() simd.Int
}

// emit runs sum, which hands its tile to finish from any one of its branches.
func (e epilogue) emit(sum func(finish func(sumTile))) {
	f, t := e.f, e.f.Slice("dst").Elem
	parked := f.Local(t, (e.rows*e.vectors+mostTogether-1)*f.Lanes(t))
	f.Block(func(written simd.Exit) {
		sum(func(sums sumTile) {
			e.scale(sums)
			e.ifInRegisters(len(sums[0]), func(spans []simd.Span) {
				e.addTerms(sums, spans)
				f.If(f.Arg("activation").Le(f.Const(lastPiecewise)), func() {
					e.activateAndStore(sums, spans)
					written.Now()
				})
			})
			for r, row := range sums {
				for v, sum := range row {
					parked.Plus((r*len(row) + v) * f.Lanes(t)).Store(sum)
				}
			}
		})
		e.finishParked(parked)
	})
}

// ifInRegisters runs then, with the spans of a row of so many vectors, if a tile can be finished where it is.
func (e epilogue) ifInRegisters(vectors int, then func(spans []simd.Span)) {
	f, t, spans := e.f, e.f.Slice("dst").Elem, make([]simd.Span, vectors)
	for v := range spans {
		spans[v] = f.Whole(t, f.Const(0)).Plus(v * e.lanes())
	}
	if !f.IsPredicated() {
		f.If(e.colsLeft().Ge(f.Const(vectors*e.lanes())), func() { then(spans) })
		return
	}
	last := (vectors - 1) * e.lanes()
	spans[vectors-1] = f.Partial(t, f.Const(0), e.width().Plus(-last)).Plus(last)
	then(spans)
}

func (e epilogue) lanes() int { return e.f.Lanes(e.f.Slice("dst").Elem) }

func (e epilogue) colsLeft() simd.Int { return e.f.Arg("cols").Sub(e.col()) }

// width returns how many of the tile's columns exist.
func (e epilogue) width() simd.Int { return e.colsLeft().Min(e.f.Const(e.vectors * e.lanes())) }

// switchWidth runs body with the number of vectors that those columns take.
func (e epilogue) switchWidth(body func(vectors int)) {
	switchDown(e.f, e.colsLeft(), e.vectors, e.lanes(), body)
}

// corner returns the tile's first element in dst or residual, as a variable, and the stride of its rows.
func (e epilogue) corner(slice string) (simd.Ptr, simd.Int) {
	stride := e.f.Arg(slice + "Stride")
	return e.f.Slice(slice).At(e.row().Mul(stride).Add(e.col())).Var(), stride
}

// rowsIn returns the function that finds a row of the tile in dst or residual.
func (e epilogue) rowsIn(slice string) func(r int) simd.Ptr {
	corner, stride := e.corner(slice)
	row := spaced(stride.Times(corner.Elem.Size()), e.rows)
	return func(r int) simd.Ptr { return row(corner, r) }
}

// prefetch asks for the tile's lines of dst, which lie too far apart for the CPU to foresee them.
func (e epilogue) prefetch(sums sumTile) {
	row := e.rowsIn("dst")
	for r := range sums {
		row(r).PrefetchElements(len(sums[r]) * e.lanes())
	}
}

// eachVector visits the vectors of the rows that exist, by their positions, with those rows in dst or residual.
func (e epilogue) eachVector(sums sumTile, slice string, visit func(v int, sum simd.Vec, row simd.Ptr)) {
	at, height := e.rowsIn(slice), e.height()
	e.f.Block(func(last simd.Exit) {
		for r, row := range sums {
			if r > 0 {
				last.If(height.Eq(e.f.Const(r)))
			}
			for v, sum := range row {
				visit(v, sum, at(r))
			}
		}
	})
}

func (e epilogue) scale(sums sumTile) {
	one := map[simd.Type]int64{simd.F32: int64(math.Float32bits(1)), simd.F64: int64(math.Float64bits(1))}[sums[0][0].Type]
	e.f.If(e.f.Arg("alpha").Ne(e.f.Const(int(one))), func() { sums.update(e.f.SplatArg("alpha").Mul) })
}

func (e epilogue) addTerms(sums sumTile, spans []simd.Span) {
	f := e.f
	f.If(f.Len("bias").NonZero(), func() {
		bias := f.Slice("bias").At(e.col())
		for v, span := range spans {
			term := span.Load(bias)
			for _, row := range sums {
				row[v].Set(row[v].Add(term))
			}
		}
	})
	f.If(f.Len("residual").NonZero(), func() {
		beta := f.SplatArg("beta")
		e.eachVector(sums, "residual", func(v int, sum simd.Vec, row simd.Ptr) { sum.Set(sum.AddProduct(beta, spans[v].Load(row))) })
	})
}

func (e epilogue) activateAndStore(sums sumTile, spans []simd.Span) {
	e.f.If(e.f.Arg("activation").NonZero(), func() {
		switchActivation(e.f, 1, lastPiecewise, func(activate func(func() simd.Vec) simd.Vec, _ int) {
			sums.update(func(sum simd.Vec) simd.Vec { return activate(func() simd.Vec { return sum }) })
		})
	})
	e.eachVector(sums, "dst", func(v int, sum simd.Vec, row simd.Ptr) { spans[v].Store(row, sum) })
}

// finishParked does what is left for a tile whose rows lie in the frame, each a whole number of vectors.
func (e epilogue) finishParked(parked simd.Ptr) {
	f, lanes := e.f, e.lanes()
	pitch := e.width().Plus(lanes - 1).RoundDown(lanes)
	// beside visits each parked vector, with its span of a row of another matrix.
	beside := func(first simd.Ptr, stride simd.Int, visit func(sum simd.Ptr, s simd.Span, row simd.Ptr)) {
		f.Each(e.width(), parked.Elem, 1, func(s simd.Span) {
			left, sum, row := e.height().Var(), s.In(parked).Var(), s.In(first).Var()
			countDown(f, left, func() {
				visit(sum, s.From(f.Const(0)), row)
				sum.Advance(pitch)
				row.Advance(stride)
			})
		})
	}
	addTerms := func() {
		f.If(f.Len("bias").NonZero(), func() {
			beside(f.Slice("bias").At(e.col()), f.Const(0), func(sum simd.Ptr, s simd.Span, bias simd.Ptr) {
				sum.Store(sum.Load().Add(s.Load(bias)))
			})
		})
		f.If(f.Len("residual").NonZero(), func() {
			first, stride := e.corner("residual")
			beside(first, stride, func(sum simd.Ptr, s simd.Span, residual simd.Ptr) {
				sum.Store(sum.Load().AddProduct(f.SplatArg("beta"), s.Load(residual)))
			})
		})
	}
	if !f.IsPredicated() {
		f.If(e.width().Has(lanes-1), addTerms)
	}
	f.If(f.Arg("activation").NonZero(), func() {
		n := pitch.Mul(e.height())
		for v := range mostTogether - 1 { // what the frame held there might be subnormal, and slow
			parked.At(n).Plus(v * lanes).Store(f.Splat(parked.Elem, 0))
		}
		switchActivation(f, 1, len(activations)-1, func(activate func(func() simd.Vec) simd.Vec, together int) {
			f.For(f.Const(0), n, together*lanes, func(i simd.Int) {
				f.Lockstep(together, func(v int) {
					at := parked.At(i).Plus(v * lanes)
					at.Store(activate(at.Load))
				})
			})
		})
	})
	first, stride := e.corner("dst")
	beside(first, stride, func(sum simd.Ptr, s simd.Span, dst simd.Ptr) { s.Store(dst, sum.Load()) })
}
