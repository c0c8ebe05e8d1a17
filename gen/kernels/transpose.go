package kernels

import (
	"fmt"
	"strings"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	register("transpose", emit.Kernel{
		Name: "Transpose", Signature: "[T Element](dst, x []T, rows, cols, dstStride, xStride int)", Types: emit.Over(everySize...),
		Split:   emit.Split{Items: "rows", Cost: "cols", Args: "dst[at:], x[at*xStride:], end-at, cols, dstStride, xStride"},
		Strided: map[string]string{"dst": "rows, dstStride", "x": "cols, xStride"},
		Tester:  "transposition", Body: transposeMatrix,
	})
	var joining, parting []emit.Kernel
	for cols := 2; cols <= 4; cols++ {
		names := []string{"a", "b", "c", "d"}[:cols]
		params, parts := strings.Join(names, ", "), strings.Join(names, "[at:end], ")+"[at:end]"
		rows := fmt.Sprintf("[%d*at:%[1]d*end]", cols)
		wholeLanesOfThree := func(types []simd.Type) bool { return cols == 3 && types[0].Size() >= 4 }
		joining = append(joining, emit.Kernel{
			Name: fmt.Sprint("Interleave", cols), Signature: "[T Element](dst, " + params + " []T)", Types: emit.Over(everySize...),
			Split:  emit.Split{Items: "len(a)", Cost: fmt.Sprint(cols), Args: "dst" + rows + ", " + parts},
			Tester: fmt.Sprint("interleave", cols), Body: interleaveColumns(names), PrefersAVX2: wholeLanesOfThree,
		})
		parting = append(parting, emit.Kernel{
			Name: fmt.Sprint("Deinterleave", cols), Signature: "[T Element](" + params + ", x []T)", Types: emit.Over(everySize...),
			Split:  emit.Split{Items: "len(a)", Cost: fmt.Sprint(cols), Args: parts + ", x" + rows},
			Tester: fmt.Sprint("deinterleave", cols), Body: deinterleaveColumns(names), PrefersAVX2: wholeLanesOfThree,
		})
	}
	register("interleave", append(joining, parting...)...)
}

// shuffleLane is the lane in which elements of type t are shuffled: narrower lanes have no general shuffle.
func shuffleLane(t simd.Type) simd.Type { return max(t, simd.U32) }

func slicesNamed(f *simd.Func, names []string) []simd.Ptr {
	slices := make([]simd.Ptr, len(names))
	for i, name := range names {
		slices[i] = f.Slice(name)
	}
	return slices
}

func interleaveColumns(names []string) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, columns := f.Slice("dst"), slicesNamed(f, names)
		lane := shuffleLane(dst.Elem)
		f.Each(f.Len("a"), lane, 1, func(s simd.Span) {
			s.StoreColumns(dst, several(len(columns), func(i int) simd.Vec { return s.LoadAs(columns[i], lane) }))
		})
	}
}

func deinterleaveColumns(names []string) func(*simd.Func) {
	return func(f *simd.Func) {
		x, columns := f.Slice("x"), slicesNamed(f, names)
		lane := shuffleLane(x.Elem)
		f.Each(f.Len("a"), lane, 1, func(s simd.Span) {
			pieces := s.Rows(len(columns))
			for i, column := range simd.Deinterleave(several(len(pieces), func(i int) simd.Vec { return pieces[i].LoadAs(x, lane) })) {
				s.Store(columns[i], column)
			}
		})
	}
}

// transposeMatrix works in squares of a vector's width. The last square of a
// row or column is moved back to end with it, and writes some elements again.
func transposeMatrix(f *simd.Func) {
	lane := shuffleLane(f.Slice("x").Elem)
	side := f.Lanes(lane)
	f.If(f.Arg("rows").Min(f.Arg("cols")).Lt(f.Const(side)), func() {
		transposeThin(f, lane)
		f.Return()
	})
	dstStride, xStride, whole := f.Arg("dstStride"), f.Arg("xStride"), f.Whole(lane, f.Const(0))
	f.For(f.Const(0), f.Arg("cols"), side, func(col simd.Int) {
		col = col.Min(f.Arg("cols").Plus(-side))
		f.For(f.Const(0), f.Arg("rows"), side, func(row simd.Int) {
			row = row.Min(f.Arg("rows").Plus(-side))
			from, to := squareCorners(f, row, col)
			square := several(side, func(int) simd.Vec {
				defer from.Advance(xStride)
				return whole.LoadAs(from, lane)
			})
			for _, v := range simd.Transpose(square) {
				whole.Store(to, v)
				to.Advance(dstStride)
			}
		})
	})
}

func squareCorners(f *simd.Func, row, col simd.Int) (from, to simd.Ptr) {
	return f.Slice("x").At(row.Mul(f.Arg("xStride")).Add(col)).Var(), f.Slice("dst").At(col.Mul(f.Arg("dstStride")).Add(row)).Var()
}

// transposeThin is for a matrix in which no square fits. It copies each part of one through the frame.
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
