package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/trial"
)

// reductionError is the kind of rounding error that a reduction of floats has.
type reductionError int

const (
	noError reductionError = iota
	sumError
	logSumExpError
)

// reductionInput keeps the terms of a sum so small that no order of adding them overflows.
func reductionInput[T elem.Number](c *trial.Case, n int, kind reductionError) []T {
	return trial.InFunc(c, n, func(int) T {
		v := trial.Value[T](c)
		if kind == sumError && math.Abs(float64(v)) > 1e30 && !math.IsInf(float64(v), 0) {
			return 1
		}
		return v
	})
}

// reductionOutput returns n results, of which the i-th comes from the elements that terms(i) describes.
func reductionOutput[T elem.Number](c *trial.Case, n int, kind reductionError, terms func(i int) (x []T, count, stride int)) []T {
	dst := trial.Out[T](c, n)
	if kind == noError || !elem.IsFloat[T]() {
		return dst
	}
	return trial.Near(c, dst, func(i int, want float64) float64 {
		x, count, stride := terms(i)
		scale := 1.0
		if kind == sumError {
			scale = 0
			for at := range count {
				scale += math.Abs(float64(x[at*stride]))
			}
		}
		return ulpOf[T](want) + (4+2*math.Sqrt(float64(count)))*ulpOf[T](scale)
	})
}

func reduceRows[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, int), kind reductionError) {
	// Lanes run across short rows and along long ones.
	rows, cols := c.Len(), c.Int(21, 1, 8)
	if c.Int(0, 0, 1) == 1 {
		rows, cols = c.Int(0, 1, 19), c.Len()+1
	}
	x := reductionInput[T](c, rows*cols, kind)
	dst := reductionOutput(c, rows, kind, func(i int) ([]T, int, int) { return x[i*cols:], cols, 1 })
	c.Run(func() { kernel(c.Level, dst, x, cols) })
}

func reduceColumns[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int), kind reductionError) {
	const block = generic.ColumnBlock
	cols := c.Len() + 1
	rows, stride := c.Int(19, 1, min(3*block, 2+2000/cols)), cols+c.Int(0, 0, 3)
	x := reductionInput[T](c, (rows-1)*stride+cols, kind)
	dst := reductionOutput(c, (rows+block-1)/block*cols, kind, func(i int) ([]T, int, int) {
		first := i / cols * block
		return x[first*stride+i%cols:], min(block, rows-first), stride
	})
	c.Run(func() { kernel(c.Level, dst, x, rows, cols, stride) })
}
