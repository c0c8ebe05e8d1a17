package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("dense", "tiles", emit.Kernel{
		Name: "Product", Signature: "[T Float](dst, a []T, starts, taps []int, b, rowTerms []T, run, bStride, strip, stripGap, ahead, " + epilogueParams, Types: emit.Over(floats...),
		Split: byTiles("len(taps)*run/64", func(row string) string {
			return "b, rowTerms[min(" + row + ", len(rowTerms)):], run, bStride, strip, stripGap, ahead, " + epilogueArgs(row)
		}),
		Tile: sumTileSize, Tester: "tileProduct",
		Body: product,
	})
}

func product(f *simd.Func) {
	nextTap := f.Local(simd.I64, 1)
	overTiles(f, f.Slice("dst").Elem, func() simd.Int { return f.Len("starts") }, evenHeight, func(sums sumTile, at epilogue) {
		switchDown(f, at.height(), len(sums), 1, func(height int) { sumProducts(sums[:height], at, nextTap) })
	})
}

// sumProducts is the heart of every matrix product and convolution.
func sumProducts(sums sumTile, at epilogue, nextTap simd.Ptr) {
	const longRun = 128 // during a shorter one, asking for dst costs more than it saves
	f, col := at.f, at.col()
	f.If(f.Arg("run").Ge(f.Const(longRun)), func() { at.prefetch(sums) })
	b := f.Slice("b").At(col.ShrBy(f.Arg("strip").TrailingZeros()).Mul(f.Arg("stripGap")).Add(col)).Var()
	starts := loadOffsets(f.Slice("starts").At(at.row()), len(sums))
	nextRow, addOuter, unroll := stepper(f, b, "bStride"), addOuterProducts, 4
	if f.MultipliesByLane() {
		addOuter, unroll = addOuterProductsByLane, f.Lanes(b.Elem)
	}
	// Each of four tiles in turn asks for a quarter of the b that comes next, so that memory is never idle, and never flooded.
	ahead := at.row().Shr(1).And(f.Const(3)).Mul(f.Arg("bStride")).Add(f.Arg("ahead"))
	eachTap(f, nextTap, 1, func(tap simd.Ptr) {
		offset := tap.LoadInt()
		a := f.Slice("a").At(offset).Var()
		end := a.At(f.Arg("run")).Plus(1 - unroll).Var()
		for _, steps := range []int{unroll, 1} {
			f.While(a.Bits().Lt(end.Bits()), func() {
				if steps > 1 {
					b.At(ahead).PrefetchElements(len(sums[0]) * sums[0][0].Lanes())
				}
				addOuter(sums, func(r int) simd.Ptr { return a.At(starts[r]) }, b, nextRow, steps)
				a.Set(a.Plus(steps))
			})
			end.Set(end.Plus(steps - 1))
		}
	})
	f.If(f.Len("rowTerms").NonZero(), func() {
		terms := f.Slice("rowTerms").At(at.row())
		for r := range sums {
			sums[r : r+1].update(terms.Plus(r).Splat().Add)
		}
	})
}

// eachTap runs body with the place of every step-th of taps. It counts in the frame, since no register is left.
func eachTap(f *simd.Func, next simd.Ptr, step int, body func(tap simd.Ptr)) {
	f.If(f.Len("taps").NonZero(), func() {
		tap := f.Const(0).Var()
		f.Repeat(func() simd.Cond {
			next.StoreInt(tap.Plus(step))
			body(f.Slice("taps").At(tap))
			tap.Set(next.LoadInt())
			return tap.Lt(f.Len("taps"))
		})
	})
}

func loadOffsets(table simd.Ptr, n int) []simd.Int {
	offsets := make([]simd.Int, n)
	for i := range offsets {
		offsets[i] = table.Plus(i).LoadInt()
	}
	return offsets
}

// addOuterProducts adds so many columns of a, each times a row of b.
func addOuterProducts(sums sumTile, a func(r int) simd.Ptr, b simd.Ptr, nextRow func(), steps int) {
	const rowsAhead = 16 // of a panel, which comes from the second-level cache at best
	width := len(sums[0]) * sums[0][0].Lanes()
	for step := range steps {
		factors := sums.rowAt(b)
		if steps > 1 {
			b.Plus(rowsAhead * width).PrefetchElements(width)
		}
		nextRow()
		for r, row := range sums {
			element := a(r).Plus(step).Splat()
			for v, sum := range row {
				sum.Set(sum.AddProduct(element, factors[v]))
			}
		}
	}
}

// addOuterProductsByLane is addOuterProducts with one load for each row of a.
func addOuterProductsByLane(sums sumTile, a func(r int) simd.Ptr, b simd.Ptr, nextRow func(), steps int) {
	elements := several(len(sums), func(r int) simd.Vec { return a(r).LoadLow(steps) })
	for step := range steps {
		for v, top := range sums[0] {
			factor := b.Plus(v * top.Lanes()).Load()
			for r, row := range sums {
				row[v].Set(row[v].AddLaneProduct(factor, elements[r], step))
			}
		}
		nextRow()
	}
}
