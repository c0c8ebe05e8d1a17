package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// keptRows is the most rows of which a tile is copied. They tend to lie a power of two
// apart, and so to share one set of the cache, where later passes would not find them.
const keptRows = 64

// columns puts a position in each lane, and walks down the rows.
func (s softmax) columns(f *simd.Func) {
	t := f.Slice("x").Elem
	eachPlaneTile(f, t, func() simd.Int { return f.Arg("width") }, func(tile planeTile) {
		peaks, normalisers := tile.room(), tile.room()
		w := columnWalk{planeTile: tile, kept: f.Local(t, keptRows*tileBytes/t.Size()), state: f.Local(t, 4*walkVectors*f.Lanes(t))}
		tile.eachWalk(func(spans []simd.Span) {
			w.start(spans)
			w.findPeaks()
			w.addTerms()
			for i, span := range spans {
				span.In(peaks).Store(w.peak(i).Load())
				span.In(normalisers).Store(s.normaliser(w.sum(i).Load()))
			}
		})
		tile.write("dst", func(cover covering) {
			dst, stride := tile.in("dst"), f.Arg("stride")
			x, step := w.readAgain(f.Const(0))
			countDown(f, f.Arg("rows").Var(), func() {
				cover(func(spans []simd.Span) {
					finish := func(i int) simd.Vec {
						return s.result(spans[i].Load(x), spans[i].In(peaks).Load, spans[i].In(normalisers).Load)
					}
					for i, v := range inLockstep(f, len(spans), finish) {
						spans[i].Store(dst, v)
					}
				})
				x.Advance(step)
				dst.Advance(stride)
			})
		})
	})
}

// columnWalk goes down a few spans of a tile. It keeps its state in memory, so
// that the exponentials have all the registers.
type columnWalk struct {
	planeTile
	kept, state simd.Ptr
	offset      simd.Int    // in the tile
	spans       []simd.Span // from there
}

func (w *columnWalk) start(spans []simd.Span) {
	w.offset, w.spans = spans[0].Start(), nil
	for i, s := range spans {
		w.spans = append(w.spans, s.From(w.f.Const(i*s.Lanes())))
	}
}

func (w *columnWalk) slot(field, i int) simd.Ptr {
	return w.state.Plus((field*walkVectors + i) * w.f.Lanes(w.t))
}

func (w *columnWalk) peak(i int) simd.Ptr   { return w.slot(0, i) }
func (w *columnWalk) part(i int) simd.Ptr   { return w.slot(1, i) }
func (w *columnWalk) sum(i int) simd.Ptr    { return w.slot(2, i) }
func (w *columnWalk) excess(i int) simd.Ptr { return w.slot(3, i) }

func (w *columnWalk) firstRow() simd.Ptr { return w.in("x").At(w.offset).Detached().Var() }

// readAgain returns a variable at an offset in the tile's first row, and the step
// to the next row. They are the copy's if it has every row.
func (w *columnWalk) readAgain(offset simd.Int) (x simd.Ptr, step simd.Int) {
	f := w.f
	x, step = w.in("x").At(offset).Detached().Var(), f.Arg("stride").Var()
	f.If(f.Arg("rows").Le(f.Const(keptRows)), func() {
		x.Set(w.kept.At(offset))
		step.Set(f.Const(tileBytes / w.t.Size()))
	})
	return x, step
}

func (w *columnWalk) findPeaks() {
	f := w.f
	peaks, x := accumulators(len(w.spans), vmath.Lowest(f, w.t)), w.firstRow()
	rows, stride, place := f.Arg("rows"), f.Arg("stride"), w.kept.At(w.offset).Var()
	step := rows.Le(f.Const(keptRows)).Choose(f.Const(tileBytes/w.t.Size()), f.Const(0)) // more rows all go to the first place
	countDown(f, rows.Var(), func() {
		for i, span := range w.spans {
			v := span.Load(x)
			span.In(place).Store(v)
			peaks[i].Set(peaks[i].FastMax(v))
		}
		x.Advance(stride)
		place.Advance(step)
	})
	for i, peak := range peaks {
		w.peak(i).Store(peak)
	}
}

// addTerms sets each sum to Σ e^(x − peak).
func (w *columnWalk) addTerms() {
	f := w.f
	x, step := w.readAgain(w.offset)
	for i := range w.spans {
		for _, p := range []simd.Ptr{w.part(i), w.sum(i), w.excess(i)} {
			p.Store(f.Splat(w.t, 0))
		}
	}
	input, output := w.firstRow(), w.fetchedForStores("dst", "x").At(w.offset).Var()
	f.For(f.Const(0), f.Arg("rows"), plainTerms, func(row simd.Int) {
		countDown(f, f.Arg("rows").Sub(row).Min(f.Const(plainTerms)).Var(), func() {
			fractions, powers := make([]simd.Vec, len(w.spans)), make([]simd.Vec, len(w.spans))
			f.Lockstep(len(w.spans), func(i int) {
				prefetchNextTile(w.spans[i], input)
				prefetchLines(w.spans[i], i, []simd.Ptr{output})
				fractions[i], powers[i] = vmath.ExpNonPositive(w.spans[i].Load(x).Sub(w.peak(i).Load()))
			})
			for i := range w.spans {
				w.part(i).Store(w.part(i).Load().AddProduct(fractions[i], powers[i]))
			}
			stride := f.Arg("stride")
			x.Advance(step)
			input.Advance(stride)
			output.Advance(stride)
		})
		for i := range w.spans {
			total := compensatedSum{w.sum(i).Load().Var(), w.excess(i).Load().Var()}
			total.add(w.part(i).Load())
			w.sum(i).Store(total.sum)
			w.excess(i).Store(total.excess)
			w.part(i).Store(f.Splat(w.t, 0))
		}
	})
}
