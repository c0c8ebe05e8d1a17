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
	rows, vectors int  // of the largest tile
	quantized     bool // the sums are I32, and the parameters are quantizedParams
	// The place of the tile. They are functions so that nothing takes a register while the tile is summed.
	row, col, height func() simd.Int
}

// emit runs sum, which hands its tile to finish from any one of its branches.
func (e epilogue) emit(sum func(finish func(sumTile))) {
	f, t := e.f, e.working()
	parked := f.Local(t, (e.rows*e.vectors+mostTogether-1)*f.Lanes(t))
	f.Block(func(written simd.Exit) {
		sum(func(sums sumTile) {
			sums = e.scaled(sums)
			e.ifInRegisters(len(sums[0]), func(spans []simd.Span) {
				if !t.IsFloat() {
					e.store(sums, spans)
					written.Now()
					return
				}
				e.addTerms(sums, spans)
				f.If(f.Arg("activation").Le(f.Const(lastPiecewise)), func() {
					e.activatePiecewise(sums)
					e.store(sums, spans)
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

// working returns the type in which a tile is finished: that of dst, unless it gets bytes.
func (e epilogue) working() simd.Type {
	if t := e.f.Slice("dst").Elem; t != simd.U8 {
		return t
	}
	return simd.F32
}

// ifInRegisters runs then, with the spans of a row of so many vectors, if a tile can be finished where it is.
func (e epilogue) ifInRegisters(vectors int, then func(spans []simd.Span)) {
	f, t, spans := e.f, e.working(), make([]simd.Span, vectors)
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

func (e epilogue) lanes() int { return e.f.Lanes(e.working()) }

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

// eachRow visits the rows that exist, with their places in dst or residual.
func (e epilogue) eachRow(sums sumTile, slice string, visit func(row []simd.Vec, at simd.Ptr)) {
	at, height := e.rowsIn(slice), e.height()
	e.f.Block(func(last simd.Exit) {
		for r, row := range sums {
			if r > 0 {
				last.If(height.Eq(e.f.Const(r)))
			}
			visit(row, at(r))
		}
	})
}

// eachVector is eachRow for each vector of a row, by its position.
func (e epilogue) eachVector(sums sumTile, slice string, visit func(v int, sum simd.Vec, row simd.Ptr)) {
	e.eachRow(sums, slice, func(row []simd.Vec, at simd.Ptr) {
		for v, sum := range row {
			visit(v, sum, at)
		}
	})
}

func (e epilogue) scaled(sums sumTile) sumTile {
	if e.quantized {
		return e.dequantized(sums)
	}
	one := map[simd.Type]int64{simd.F32: int64(math.Float32bits(1)), simd.F64: int64(math.Float64bits(1))}[sums[0][0].Type]
	e.f.If(e.f.Arg("alpha").Ne(e.f.Const(int(one))), func() { sums.update(e.f.SplatArg("alpha").Mul) })
	return sums
}

// residualAdder returns the function that adds a vector of the residual to one of sums.
func (e epilogue) residualAdder() func(sum, residual simd.Vec) simd.Vec {
	if e.quantized {
		return simd.Vec.Add
	}
	beta := e.f.SplatArg("beta")
	return func(sum, residual simd.Vec) simd.Vec { return sum.AddProduct(beta, residual) }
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
		add := e.residualAdder()
		e.eachVector(sums, "residual", func(v int, sum simd.Vec, row simd.Ptr) { sum.Set(add(sum, spans[v].Load(row))) })
	})
}

func (e epilogue) activatePiecewise(sums sumTile) {
	e.f.If(e.f.Arg("activation").NonZero(), func() {
		switchActivation(e.f, 1, lastPiecewise, func(activate func(func() simd.Vec) simd.Vec, _ int) {
			sums.update(func(sum simd.Vec) simd.Vec { return activate(func() simd.Vec { return sum }) })
		})
	})
}

func (e epilogue) store(sums sumTile, spans []simd.Span) {
	if e.f.Slice("dst").Elem == simd.U8 {
		e.storeBytes(sums)
		return
	}
	e.eachVector(sums, "dst", func(v int, sum simd.Vec, row simd.Ptr) { spans[v].Store(row, sum) })
}
