package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	register("transpose", emit.Kernel{
		Name: "Transpose", Signature: "[T Element](dst, x []T, rows, cols, dstStride, xStride int)", Types: emit.Over(everySize...),
		Split:  emit.Split{Items: "rows", Cost: "cols", Args: "dst[at:], x[at*xStride:], end-at, cols, dstStride, xStride"},
		Tester: "transposition", Body: transposeMatrix,
	})
}

// shuffleLane is the lane in which elements of type t are shuffled: narrower lanes have no general shuffle.
func shuffleLane(t simd.Type) simd.Type { return max(t, simd.U32) }

// patch is a way to transpose a matrix, in rectangles of one size.
type patch struct {
	rows, cols int
	cover      func()
}

// transposeMatrix covers the matrix with the first kind of patch that fits it. The last
// patch of a row or column is moved back to end with it, and writes some elements again.
func transposeMatrix(f *simd.Func) {
	t := f.Slice("x").Elem
	patches := []patch{squarePatch(f, 1)}
	if t.Size() < 4 {
		patches = []patch{squarePatch(f, 4/t.Size()), squarePatch(f, 1)}
	} else if f.Blocks() > 1 {
		if f.Blocks() == 2 {
			patches[0] = twoBlockPatch(f)
		}
		patches = append(patches, tallPatch(f), widePatch(f))
	}
	for _, p := range patches {
		f.Block(func(misfit simd.Exit) {
			misfit.If(f.Arg("rows").Lt(f.Const(p.rows)))
			misfit.If(f.Arg("cols").Lt(f.Const(p.cols)))
			p.cover()
			f.Return()
		})
	}
	transposeThin(f, shuffleLane(t))
}

// patchOf returns the patch that calls turn with the corners of each rectangle.
func patchOf(f *simd.Func, rows, cols int, turn func(from, to simd.Ptr)) patch {
	return patch{rows, cols, func() {
		f.For(f.Const(0), f.Arg("cols"), cols, func(col simd.Int) {
			col = col.Min(f.Arg("cols").Plus(-cols))
			f.For(f.Const(0), f.Arg("rows"), rows, func(row simd.Int) {
				turn(squareCorners(f, row.Min(f.Arg("rows").Plus(-rows)), col))
			})
		})
	}}
}

// squarePatch turns a square of lanes. Where elements are narrower, a lane can hold those of several rows.
func squarePatch(f *simd.Func, rowsPerLane int) patch {
	t := f.Slice("x").Elem
	lane := shuffleLane(t)
	side, whole := f.Lanes(lane), f.Whole(lane, f.Const(0))
	return patchOf(f, side*rowsPerLane, side, func(from, to simd.Ptr) {
		dstStride, xStride := f.Arg("dstStride"), f.Arg("xStride")
		square := several(side, func(int) (packed simd.Vec) {
			for i := range rowsPerLane {
				if row := whole.LoadAs(from, lane); i == 0 {
					packed = row
				} else {
					packed = packed.Or(row.Shl(i * t.Bits()))
				}
				from.Advance(xStride)
			}
			return packed
		})
		for _, v := range simd.Transpose(square) {
			if rowsPerLane > 1 {
				to.Store(v.As(t))
			} else {
				whole.Store(to, v)
			}
			to.Advance(dstStride)
		}
	})
}

// twoBlockPatch is squarePatch for vectors that have two blocks. Loads, and not shuffles,
// move elements from one block to the other; and with so little left to do, addresses must cost nothing.
func twoBlockPatch(f *simd.Func) patch {
	side := f.Lanes(f.Slice("x").Elem)
	return patch{side, side, func() { coverWithTwoBlockSquares(f) }}
}

func coverWithTwoBlockSquares(f *simd.Func) {
	t := f.Slice("x").Elem
	side, half, xBytes := f.Lanes(t), f.Lanes(t)/2, f.Arg("xStride").Times(t.Size())
	xRow, dstRow := spaced(xBytes, side), spaced(f.Arg("dstStride").Times(t.Size()), side)
	col, row := f.Const(0).Var(), f.Const(0).Var()
	countUp(f, col, "cols", side, func() {
		top, left := squareCorners(f, f.Const(0), f.Arg("cols").Plus(-side).Min(col))
		countUp(f, row, "rows", side, func() {
			row.Set(f.Arg("rows").Plus(-side).Min(row))
			from := top.As(simd.U8).At(row.Mul(xBytes)).As(t).Var()
			var turned []simd.Vec
			for at := 0; at < side; at += half {
				turned = append(turned, simd.TransposeBlocks(several(half, func(i int) simd.Vec {
					return f.LoadBlocks(func(block int) simd.Ptr { return xRow(from, block*half+i).Plus(at) })
				}))...)
			}
			to := left.At(row).Var()
			for i, v := range turned {
				dstRow(to, i).Store(v)
			}
		})
	})
}

// tallPatch is as wide as one block. Each block of a vector has a square of its own.
func tallPatch(f *simd.Func) patch {
	t := f.Slice("x").Elem
	side := simd.BlockBytes / t.Size()
	return patchOf(f, f.Lanes(t), side, func(from, to simd.Ptr) {
		dstStride, xStride := f.Arg("dstStride"), f.Arg("xStride")
		for _, v := range simd.TransposeBlocks(several(side, func(int) simd.Vec {
			defer from.Advance(xStride)
			return f.LoadBlocks(spacedBlocks(from, xStride.Times(side)))
		})) {
			to.Store(v)
			to.Advance(dstStride)
		}
	})
}

// widePatch is the reverse of tallPatch.
func widePatch(f *simd.Func) patch {
	t := f.Slice("x").Elem
	side := simd.BlockBytes / t.Size()
	return patchOf(f, side, f.Lanes(t), func(from, to simd.Ptr) {
		dstStride, xStride := f.Arg("dstStride"), f.Arg("xStride")
		for _, v := range simd.TransposeBlocks(several(side, func(int) simd.Vec {
			defer from.Advance(xStride)
			return from.Load()
		})) {
			v.StoreBlocks(spacedBlocks(to, dstStride.Times(side)))
			to.Advance(dstStride)
		}
	})
}

// spacedBlocks gives addresses that are a stride apart, when asked for them in order.
func spacedBlocks(first simd.Ptr, stride simd.Int) func(block int) simd.Ptr {
	return func(block int) simd.Ptr {
		if block%2 == 1 {
			return first.At(stride)
		}
		if block > 0 {
			first = first.At(stride.Times(2)).Var()
		}
		return first
	}
}

func squareCorners(f *simd.Func, row, col simd.Int) (from, to simd.Ptr) {
	return f.Slice("x").At(row.Mul(f.Arg("xStride")).Add(col)).Var(), f.Slice("dst").At(col.Mul(f.Arg("dstStride")).Add(row)).Var()
}

// transposeThin is for a matrix in which no patch fits. It copies each part of a square through the frame.
func transposeThin(f *simd.Func, lane simd.Type) {
	side := f.Lanes(lane)
	square := f.Local(lane, side*side)
	f.For(f.Const(0), f.Arg("cols"), side, func(col simd.Int) {
		f.For(f.Const(0), f.Arg("rows"), side, func(row simd.Int) {
			height, width := f.Arg("rows").Sub(row).Min(f.Const(side)), f.Arg("cols").Sub(col).Min(f.Const(side))
			from, to := squareCorners(f, row, col)
			across := f.Partial(lane, f.Const(0), width)
			f.For(f.Const(0), height.Times(side), side, func(at simd.Int) {
				square.At(at).Store(across.LoadAs(from, lane))
				from.Advance(f.Arg("xStride"))
			})
			for i, v := range simd.Transpose(several(side, func(i int) simd.Vec { return square.Plus(i * side).Load() })) {
				square.Plus(i * side).Store(v)
			}
			down := f.Partial(lane, f.Const(0), height)
			f.For(f.Const(0), width.Times(side), side, func(at simd.Int) {
				down.Store(to, square.At(at).Load())
				to.Advance(f.Arg("dstStride"))
			})
		})
	})
}
