package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	const operands = "[T Float](dst, a []T, starts, taps []int, b []T, "
	const someRows = "dst[at*dstStride:], a, starts[at:end], taps, b, "
	registerIn("dense", "tiles",
		emit.Kernel{
			Name: "Product", Signature: operands + "run, bStride, " + epilogueParams, Types: emit.Over(floats...),
			Split: emit.Split{Items: "len(starts)", Cost: "(len(taps)*run/64 + 1) * max(cols, 16)", Args: someRows + "run, bStride, " + epilogueArgs("at")},
			Tile:  sumTileSize, Tester: "tileProduct", Body: overTiles(sumProducts),
		},
		emit.Kernel{
			Name: "Depthwise", Signature: operands + "bStride, " + epilogueParams, Types: emit.Over(floats...),
			Split:  emit.Split{Items: "len(starts)", Cost: "(len(taps)/16 + 1) * max(cols, 16)", Args: someRows + "bStride, " + epilogueArgs("at")},
			Tester: "tileDepthwise", Body: overTiles(sumTaps),
		},
	)
}

// sumTileSize leaves registers for a row of b and an element of a, and has the eight
// independent sums that keep two fused multiply-adders busy even when a third is missing.
func sumTileSize(isa simd.ISA) (rows, vectors int) {
	if isa == simd.AVX2 {
		return 6, 2
	}
	return 6, 4
}

// A tileSum adds to a tile what its rows of a and its columns of b give.
type tileSum func(f *simd.Func, sums sumTile, starts simd.Ptr, col simd.Int)

// overTiles covers dst with tiles, and emits sum once for each height and width that one can have.
func overTiles(sum tileSum) func(*simd.Func) {
	return func(f *simd.Func) {
		t := f.Slice("dst").Elem
		rows, vectors := sumTileSize(f.ISA())
		row, col := f.Const(0).Var(), f.Const(0).Var()
		e := epilogue{
			f: f, rows: rows, vectors: vectors,
			row: func() simd.Int { return row }, col: func() simd.Int { return col },
			height: func() simd.Int { return nextHeight(f, f.Len("starts").Sub(row), rows) },
		}
		tile := func(finish func(sumTile)) {
			f.Switch(e.vectorsLeft(), 1, vectors, func(width int) {
				sums := zeroTile(f, t, rows, width)
				f.Switch(e.height(), 1, rows, func(height int) { sum(f, sums[:height], f.Slice("starts").At(row), col) })
				finish(sums)
			})
		}
		whileBelow(f, row, func() simd.Int { return f.Len("starts") }, func() {
			countUp(f, col, "cols", vectors*f.Lanes(t), func() { e.emit(tile) })
			row.Set(row.Add(e.height()))
		})
	}
}

// nextHeight shares the last rows between two tiles, since a low one waits for its own sums.
func nextHeight(f *simd.Func, left simd.Int, full int) simd.Int {
	return left.Le(f.Const(full)).Choose(left, left.Plus(1).Shr(1).Min(f.Const(full)))
}

// whileBelow is While for a limit that is read anew each time, and so takes no register in between.
func whileBelow(f *simd.Func, i simd.Int, limit func() simd.Int, body func()) {
	f.If(i.Lt(limit()), func() {
		f.Repeat(func() simd.Cond {
			body()
			return i.Lt(limit())
		})
	})
}

// countUp runs body for the variable i = 0, step, … below a parameter.
func countUp(f *simd.Func, i simd.Int, param string, step int, body func()) {
	i.Set(f.Const(0))
	whileBelow(f, i, func() simd.Int { return f.Arg(param) }, func() {
		body()
		i.Set(i.Plus(step))
	})
}

// rowsAt returns where the n rows of a tile start in the slice at a.
func rowsAt(a, starts simd.Ptr, n int) []simd.Ptr {
	rows := make([]simd.Ptr, n)
	for r := range rows {
		rows[r] = a.At(starts.Plus(r).LoadInt()).Var()
	}
	return rows
}

// eachTap runs body with each offset of taps, as a variable.
func eachTap(f *simd.Func, body func(offset simd.Int)) {
	tap := f.Const(0).Var()
	whileBelow(f, tap, func() simd.Int { return f.Len("taps") }, func() {
		body(f.Slice("taps").At(tap).LoadInt().Var())
		tap.Set(tap.Plus(1))
	})
}

// sumProducts is the heart of every matrix product and convolution.
func sumProducts(f *simd.Func, sums sumTile, starts simd.Ptr, col simd.Int) {
	a, b, bStride := rowsAt(f.Slice("a"), starts, len(sums)), f.Slice("b").At(col).Var(), f.Arg("bStride")
	addOuter, unroll := addOuterProducts, 4
	if f.MultipliesByLane() {
		addOuter, unroll = addOuterProductsByLane, f.Lanes(b.Elem)
	}
	eachTap(f, func(k simd.Int) {
		end := k.Add(f.Arg("run")).Plus(1 - unroll).Var()
		for _, steps := range []int{unroll, 1} {
			f.While(k.Lt(end), func() {
				addOuter(sums, func(r int) simd.Ptr { return a[r].At(k) }, b, bStride, steps)
				k.Set(k.Plus(steps))
			})
			end.Set(end.Plus(steps - 1))
		}
	})
}

// addOuterProducts adds so many columns of a, each times a row of b, and moves b past those.
func addOuterProducts(sums sumTile, a func(r int) simd.Ptr, b simd.Ptr, bStride simd.Int, steps int) {
	for step := range steps {
		factors := several(len(sums[0]), func(v int) simd.Vec { return b.Plus(v * sums[0][v].Lanes()).Load() })
		b.Advance(bStride)
		for r, row := range sums {
			element := a(r).Plus(step).Splat()
			for v, sum := range row {
				sum.Set(sum.AddProduct(element, factors[v]))
			}
		}
	}
}

// addOuterProductsByLane is addOuterProducts with one load for each row of a.
func addOuterProductsByLane(sums sumTile, a func(r int) simd.Ptr, b simd.Ptr, bStride simd.Int, steps int) {
	elements := several(len(sums), func(r int) simd.Vec { return a(r).LoadLow(steps) })
	for step := range steps {
		for v, top := range sums[0] {
			factor := b.Plus(v * top.Lanes()).Load()
			for r, row := range sums {
				row[v].Set(row[v].AddLaneProduct(factor, elements[r], step))
			}
		}
		b.Advance(bStride)
	}
}

// sumTaps is sumProducts where each column of a meets only its own of b.
func sumTaps(f *simd.Func, sums sumTile, starts simd.Ptr, col simd.Int) {
	a, b, bStride := rowsAt(f.Slice("a").At(col).Var(), starts, len(sums)), f.Slice("b").At(col).Var(), f.Arg("bStride")
	eachTap(f, func(offset simd.Int) {
		for v, top := range sums[0] {
			weight := b.Plus(v * top.Lanes()).Load()
			for r, row := range sums {
				row[v].Set(row[v].AddProduct(weight, a[r].At(offset).Plus(v*top.Lanes()).Load()))
			}
		}
		b.Advance(bStride)
	})
}
