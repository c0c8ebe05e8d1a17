package kernels

import (
	"fmt"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// tileRows is the same for all targets, so a long call can be cut between tiles.
const tileRows = 6

// byTiles splits a kernel that has a row for each of starts. It takes the cost of one sum, and gives
// the arguments after taps the expression for the first row.
func byTiles(cost string, args func(row string) string) emit.Split {
	row := fmt.Sprint(tileRows, "*at")
	return emit.Split{
		Items: fmt.Sprintf("(len(starts) + %d) / %d", tileRows-1, tileRows), Cost: fmt.Sprint("(", cost, " + 1) * max(cols, 16) * ", tileRows),
		Args: fmt.Sprintf("dst[%[1]s*dstStride:], a, starts[%[1]s:min(%[2]d*end, len(starts))], taps, %s", row, tileRows, args(row)),
	}
}

// sumTileSize leaves registers for a row of b and an element of a, and has the eight
// independent sums that keep two fused multiply-adders busy even when a third is missing.
func sumTileSize(isa simd.ISA) (rows, vectors int) {
	if isa == simd.AVX2 {
		return tileRows, 2
	}
	return tileRows, 4
}

// A tileSum adds its terms to the tile at the place of an epilogue.
type tileSum func(sums sumTile, at epilogue)

// overTiles covers so many rows of dst with tiles of sums of a type, and emits sum once for each width that one can have.
func overTiles(f *simd.Func, t simd.Type, allRows func() simd.Int, nextHeight func(left simd.Int, full int) simd.Int, sum tileSum) {
	rows, vectors := sumTileSize(f.ISA())
	row, col, height := f.Const(0).Var(), f.Const(0).Var(), f.Local(simd.I64, 1)
	e := epilogue{
		f: f, rows: rows, vectors: vectors, quantized: !t.IsFloat(),
		row: func() simd.Int { return row }, col: func() simd.Int { return col }, height: height.LoadInt,
	}
	tile := func(finish func(sumTile)) {
		e.switchWidth(func(width int) {
			sums := zeroTile(f, t, rows, width)
			sum(sums, e)
			finish(sums)
		})
	}
	whileBelow(f, row, allRows, func() {
		height.StoreInt(nextHeight(allRows().Sub(row), rows))
		countUp(f, col, "cols", vectors*f.Lanes(t), func() { e.emit(tile) })
		row.Set(row.Add(e.height()))
	})
}

// evenHeight shares the last rows between two tiles, since a low one waits for its own sums.
func evenHeight(left simd.Int, full int) simd.Int {
	most := left.Func().Const(full)
	return left.Le(most).Choose(left, left.Plus(1).Shr(1).Min(most))
}

// switchDown emits body for n = most down to 1, and runs the one for the number of units that
// hold x, or the first if that is more. Unlike Switch, it finds the first in one comparison.
func switchDown(f *simd.Func, x simd.Int, most, unit int, body func(n int)) {
	if most == 1 {
		body(1)
		return
	}
	f.IfElse(x.Le(f.Const((most-1)*unit)), func() { switchDown(f, x, most-1, unit, body) }, func() { body(most) })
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

// stepper returns the function that moves a pointer by the stride of that name. It counts in bytes, which is one plain addition.
func stepper(f *simd.Func, p simd.Ptr, stride string) func() {
	bytes := f.Arg(stride).Times(p.Elem.Size())
	return func() { p.As(simd.U8).Advance(bytes) }
}

// spaced returns the function that gives the address i strides after p, for i below n. Addressing
// modes double and quadruple, so only the odd multiples of the stride take a register.
func spaced(strideBytes simd.Int, n int) func(p simd.Ptr, i int) simd.Ptr {
	odd := map[int]simd.Int{1: strideBytes}
	for i := 3; i < n; i += 2 {
		odd[i] = strideBytes.Times(i)
	}
	return func(p simd.Ptr, i int) simd.Ptr {
		if i == 0 {
			return p
		}
		scale := i & -i
		return p.As(map[int]simd.Type{1: simd.U8, 2: simd.U16, 4: simd.U32}[scale]).At(odd[i/scale]).As(p.Elem)
	}
}
