package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// turnedColumns returns the most columns for which turning a group of rows pays. Along
// a row of 21, a third of the lanes would compute nothing, and each row ends in a short chain.
// The second limit is that of sumOfColumns, which keeps the error bound.
func turnedColumns(f *simd.Func) int {
	return min(12*min(f.Lanes(simd.F32), 8), 2*plainTerms*chains(f))
}

// Rows are turned in squares of one block's side. Blocks are loaded and stored
// straight at their places, which leaves only shuffles within blocks.
const squareSide = simd.BlockBytes / 4

// turn copies a group of float32 rows to the frame, a vector to a column, and returns the maximum of those.
func (g rowGroups) turn(x simd.Ptr) (columns simd.Ptr, peak simd.Vec) {
	f, lanes := g.f, g.f.Lanes(g.t)
	columns, peak = f.Local(g.t, turnedColumns(f)*lanes), vmath.Lowest(f, g.t).Var()
	g.eachSquare(x, func(first simd.Int, at func(row, block int) simd.Ptr) {
		vs := simd.TransposeBlocks(several(squareSide, func(row int) simd.Vec {
			return f.LoadBlocks(func(block int) simd.Ptr { return at(row, block) })
		}))
		to := columns.At(first.Times(lanes))
		for i, v := range vs {
			to.Plus(i * lanes).Store(v)
		}
		peak.Set(peak.FastMax(simd.Tree(vs, simd.Vec.FastMax)))
	})
	return columns, peak
}

// turnBack copies columns to the group's rows at dst.
func (g rowGroups) turnBack(dst, columns simd.Ptr) {
	lanes := g.f.Lanes(g.t)
	g.eachSquare(dst, func(first simd.Int, at func(row, block int) simd.Ptr) {
		from := columns.At(first.Times(lanes))
		for row, v := range simd.TransposeBlocks(several(squareSide, func(i int) simd.Vec { return from.Plus(i * lanes).Load() })) {
			v.StoreBlocks(func(block int) simd.Ptr { return at(row, block) })
		}
	})
}

// eachSquare covers the columns of the group at p, from the one numbered first. Each
// block of a vector has a square of its own rows. body must ask for each address once, row by row.
func (g rowGroups) eachSquare(p simd.Ptr, body func(first simd.Int, at func(row, block int) simd.Ptr)) {
	f := g.f
	loop := func(at func(corner simd.Ptr, row, block int) simd.Ptr) {
		f.For(f.Const(0), g.cols, squareSide, func(first simd.Int) {
			first = first.Min(g.cols.Plus(-squareSide))
			corner := p.At(first).Var()
			body(first, func(row, block int) simd.Ptr { return at(corner, row, block) })
		})
	}
	f.IfElse(g.rows.Eq(f.Const(f.Lanes(g.t))), func() {
		var pair simd.Ptr // of blocks, which an index register reaches
		stride := g.cols.Times(squareSide)
		loop(func(corner simd.Ptr, row, block int) simd.Ptr {
			switch block {
			case 0:
				if pair = corner; row > 0 {
					corner.Advance(g.cols)
				}
			case 2:
				pair = corner.At(stride.Times(2)).Var()
			default:
				return pair.At(stride)
			}
			return pair
		})
	}, func() {
		starts := keepPerRow(g.starts()).lanes
		loop(func(corner simd.Ptr, row, block int) simd.Ptr {
			return corner.At(starts.Plus(block*squareSide + row).LoadInt())
		})
	})
}

// starts returns where each row of the group starts. Missing rows are the first again.
func (g rowGroups) starts() simd.Vec {
	rows := g.f.Iota(simd.I32)
	return rows.Lt(g.rows.Splat(simd.I32)).Keep(rows.Mul(g.cols.Splat(simd.I32)))
}
