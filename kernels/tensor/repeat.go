package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Repeat writes each slice of x along an axis so many times: 1 2 twice is 1 1 2 2.
func Repeat[T Element](dst, x View[T], axis, times int) error {
	const fn = "tensor.Repeat"
	axis, err := checkAlong(fn, "x", &x.array, axis)
	if err != nil {
		return err
	}
	want, err := repeatShape(fn, x.array.Shape, axis, times)
	if err = check.First(err, checkResult(fn, "dst", &dst.array, &want, &x.array)); err != nil || dst.array.Len == 0 {
		return err
	}
	level := dispatch.Active()
	in, out := strided.Read[T](level, &x.array), strided.Reserve[T](&dst.array)
	repeatRows(level, dst.array.Crew, out.Data, in.Data, want.Product(axis+1, want.Rank))
	in.Release()
	out.Commit(level, &dst.array)
	return nil
}

// repeatRows fills dst with equally many copies of each row of x.
func repeatRows[T Element](level dispatch.Level, crew *parallel.Crew, dst, x []T, cols int) {
	rows := len(x) / cols
	to := strided.Contiguous(dst, shape{Rank: 3, Sizes: [MaxRank]int{rows, len(dst) / len(x), cols}})
	from := strided.Contiguous(x, shape{Rank: 3, Sizes: [MaxRank]int{rows, 1, cols}})
	to.Crew = crew
	strided.Copy(level, &to, &from)
}

// Tile writes all of x so many times along each axis: 1 2 twice is 1 2 1 2. As
// in NumPy, the shorter of times and the shape of x gets leading 1s.
func Tile[T Element](dst, x View[T], times ...int) error {
	const fn = "tensor.Tile"
	if err := x.array.Readable(fn, "x"); err != nil {
		return err
	}
	want, err := tileShape(fn, x.array.Shape, times)
	if err = check.First(err, checkResult(fn, "dst", &dst.array, &want, &x.array)); err != nil || dst.array.Len == 0 {
		return err
	}
	level, from := dispatch.Active(), withRank(x.array.Shape, want.Rank)
	in, out := strided.Read[T](level, &x.array), strided.Reserve[T](&dst.array)
	tile(level, dst.array.Crew, out.Data, in.Data, &want, &from, 0)
	in.Release()
	out.Commit(level, &dst.array)
	return nil
}

// tile tiles the axes from the given one on. It does the later ones first, into
// scratch: that is at most half the size of dst, so the last pass is most of the work.
func tile[T Element](level dispatch.Level, crew *parallel.Crew, dst, x []T, to, from *shape, axis int) {
	for axis < to.Rank && to.Sizes[axis] == from.Sizes[axis] {
		axis++
	}
	cols := len(dst)
	if axis < to.Rank {
		cols = from.Sizes[axis] * to.Product(axis+1, to.Rank)
	}
	if n := from.Product(0, axis) * cols; axis < to.Rank && n > len(x) {
		rest, loan := scratch.Get[T](n)
		defer loan.Release()
		tile(level, crew, rest, x, to, from, axis+1)
		x = rest
	}
	repeatRows(level, crew, dst, x, cols)
}
