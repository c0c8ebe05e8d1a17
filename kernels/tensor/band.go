package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Band copies the diagonals lowest..highest of each matrix in the last two axes of x, and sets the rest of dst
// to zero. The main diagonal is 0, and those above it are positive. Any bounds will do:
// numpy.triu(x, k) is k..math.MaxInt, and numpy.tril(x, k) is math.MinInt..k.
func Band[T Element](dst, x View[T], lowest, highest int) error {
	const fn = "tensor.Band"
	_, err := checkAlong(fn, "x", &x.array, -2)
	if err = check.First(err, checkResult(fn, "dst", &dst.array, &x.array.Shape, &x.array)); err != nil || dst.array.Len == 0 {
		return err
	}
	level, rows, cols := dispatch.Active(), x.Size(-2), x.Size(-1)
	in, out := strided.Read[T](level, &x.array), strided.Reserve[T](&dst.array)
	for line := range len(out.Data) / cols {
		row, to, from := line%rows, out.Data[line*cols:][:cols], in.Data[line*cols:][:cols]
		first := row + max(-row, min(lowest, cols-row))
		end := max(first, row+min(highest, cols-row-1)+1)
		clear(to[:first])
		copy(to[first:end], from[first:end])
		clear(to[end:])
	}
	in.Release()
	out.Commit(level, &dst.array)
	return nil
}
