package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/strided"
)

// Sum adds x up over the axes, or over all if none is given. dst has those axes
// either as 1 or not at all. Floats are added in blocks, so a long sum is about
// as precise as a short one. Integers wrap.
func Sum[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Sum", dispatch.Active(), flat.Sum, &dst.array, &x.array, axes)
}

// Mean is [Sum] divided by the number of terms: NaN if there are none.
func Mean[T Float](dst, x View[T], axes ...int) error {
	level, out := dispatch.Active(), &dst.array
	if err := reduce[T]("tensor.Mean", level, flat.Sum, out, &x.array, axes); err != nil || out.Len == 0 {
		return err
	}
	terms := strided.Scalar(T(x.array.Len / out.Len))
	strided.Map(level, divide[T]{}, strided.Cheap, out, out, &terms)
	return nil
}

// Min is [Sum] for the least element, which is NaN if any is. An empty axis is an error.
func Min[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Min", dispatch.Active(), flat.Min, &dst.array, &x.array, axes)
}

// Max is [Sum] for the greatest element, which is NaN if any is. An empty axis is an error.
func Max[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Max", dispatch.Active(), flat.Max, &dst.array, &x.array, axes)
}

// AbsMax is [Sum] for the greatest |x|, which is NaN if any is, and 0 if there is none.
func AbsMax[T Float](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.AbsMax", dispatch.Active(), flat.AbsMax, &dst.array, &x.array, axes)
}

// LogSumExp is [Sum] for ln Σ e^x, with the rules of [kernels.LogSumExp].
func LogSumExp[T Float](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.LogSumExp", dispatch.Active(), flat.LogSumExp, &dst.array, &x.array, axes)
}

func reduce[T Number](fn string, level dispatch.Level, r flat.Reduction, dst, x *strided.Array, axes []int) error {
	if len(axes) == 1 && directRows(x, axes[0], costOf(r)) && hasOnePerRowOf(dst, x) && !dst.Near(x) {
		flat.ReduceRows(level, r, elements[T](dst), elements[T](x), lastSize(x))
		return nil
	}
	set, err := reducedAxes(fn, x.Rank, axes)
	if err = check.First(x.Readable(fn, "x"), err); err != nil {
		return err
	}
	if err = checkReducedResult(fn, dst, x, set); err == nil && (r == flat.Min || r == flat.Max) {
		err = checkNotEmpty(fn, &x.Shape, set)
	}
	if err == nil {
		reduceOver[T](level, r, dst, x, set)
	}
	return err
}

// sumTo adds x up over the axes along which dst broadcasts to it. That is the gradient of broadcasting.
func sumTo[T Number](level dispatch.Level, dst, x *strided.Array) {
	var axes axisSet
	aligned := withRank(dst.Shape, x.Rank)
	for axis, size := range x.List() {
		if size != aligned.Sizes[axis] {
			axes |= 1 << axis
		}
	}
	reduceOver[T](level, flat.Sum, dst, x, axes)
}

// reduceOver reduces into dst, which has as many elements as the result.
func reduceOver[T Number](level dispatch.Level, r flat.Reduction, dst, x *strided.Array, axes axisSet) {
	if x.Len == 0 {
		fill(level, dst, flat.OfNothing[T](r))
		return
	}
	in, out := strided.Read[T](level, x), strided.Reserve[T](dst)
	reduceKernel[T]{level, r, out.Data, in.Data}.over(x.List(), axes, 1)
	in.Release()
	out.Commit(level, dst)
}

type reduceKernel[T Number] struct {
	level  dispatch.Level
	r      flat.Reduction
	dst, x []T
}

// over reduces the last run of neighbouring axes as if it were one, and then
// the others in that result. After the sizes come width elements that stay.
func (k reduceKernel[T]) over(sizes []int, axes axisSet, width int) {
	axis, size := len(sizes)-1, 1
	for ; axis >= 0 && (!axes.has(axis) || sizes[axis] == 1); axis-- {
		width *= sizes[axis]
	}
	for ; axis >= 0 && (axes.has(axis) || sizes[axis] == 1); axis-- {
		size *= sizes[axis]
	}
	left := len(k.x) / size
	if left == len(k.dst) {
		k.along(lines{left / width, size, width})
		return
	}
	partial, loan := scratch.Get[T](left)
	reduceKernel[T]{k.level, k.r, partial, k.x}.along(lines{left / width, size, width})
	reduceKernel[T]{k.level, k.r, k.dst, partial}.over(sizes[:axis+1], axes, width)
	loan.Release()
}

func costOf(r flat.Reduction) strided.Cost {
	if r == flat.LogSumExp {
		return strided.Exponential
	}
	return strided.Cheap
}

func (k reduceKernel[T]) along(l lines) {
	cost, piece := costOf(k.r), flat.ReduceColumnsPiece
	if l.width == 1 {
		piece = flat.ReducePiece
	}
	switch {
	case l.planes == 1 && l.size > piece:
		// Few lines, but long ones: the workers take the pieces that the sum is cut into anyway.
		pieces := (l.size-1)/piece + 1
		partial, loan := scratch.Get[T](pieces * l.width)
		parallel.For(reducePieces[T]{reduceKernel[T]{k.level, k.r, partial, k.x}, l, piece}, pieces, cost.Of(len(k.x)))
		reduceKernel[T]{k.level, k.r, k.dst, partial}.along(lines{1, pieces, l.width})
		loan.Release()
	case l.narrow():
		x := strided.Contiguous(k.x, shape{Rank: 3, Sizes: [MaxRank]int{l.planes, l.size, l.width}})
		l = arrange(1, &x)
		in := strided.Read[T](k.level, &x)
		eachLine(reduceKernel[T]{k.level, k.r, k.dst, in.Data}, l, cost)
		in.Release()
	default:
		eachLine(k, l, cost)
	}
}

func (k reduceKernel[T]) rows(l lines, from, to int) {
	flat.ReduceRows(k.level, k.r, k.dst[from:to], k.x[from*l.size:to*l.size], l.size)
}

func (k reduceKernel[T]) columns(l lines, plane, from, to int) {
	start, end := l.span(plane, from, to)
	flat.ReduceColumns(k.level, k.r, k.dst[plane*l.width:][from:to], k.x[start:end], l.size, l.width)
}

// reducePieces reduces each piece of the rows of one plane to a row of dst.
type reducePieces[T Number] struct {
	reduceKernel[T]
	lines
	piece int
}

func (j reducePieces[T]) Run(from, to int) {
	for i := from; i < to; i++ {
		rows := min(j.piece, j.size-i*j.piece)
		if x := j.x[i*j.piece*j.width:][:rows*j.width]; j.width == 1 {
			j.dst[i] = flat.Reduce(j.level, j.r, x)
		} else {
			flat.ReduceColumns(j.level, j.r, j.dst[i*j.width:][:j.width], x, rows, j.width)
		}
	}
}
