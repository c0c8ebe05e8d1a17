package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// reductionError is the kind of rounding error that a reduction of floats has.
type reductionError int

const (
	noError reductionError = iota
	sumError
	logSumExpError
	productError
)

// reductionInput keeps the terms of a sum so small, and the factors of a product
// so near to ±1, that no order of combining them overflows.
func reductionInput[T elem.Number](c *trial.Case, n int, kind reductionError) []T {
	return trial.InFunc(c, n, func(int) T {
		v := trial.Value[T](c)
		if kind == sumError && math.Abs(float64(v)) > 1e30 && !math.IsInf(float64(v), 0) {
			return 1
		}
		if size := math.Abs(float64(v)); kind == productError && elem.IsFloat[T]() && 0 < size && size < math.Inf(1) {
			return T(math.Copysign(math.Exp(c.Rand.NormFloat64()/16), float64(v)))
		}
		if kind == productError && !elem.IsFloat[T]() {
			return 2*v + 1 // even factors would soon leave nothing but 0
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
		if kind == productError {
			return 2 * float64(count) * ulpOf[T](want)
		}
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

func blocksOfColumns(c *trial.Case) (rows, cols, stride int) {
	cols = c.Len() + 1
	return c.Int(19, 1, min(3*generic.ColumnBlock, 2+2000/cols)), cols, cols + c.Int(0, 0, 3)
}

func reduceColumns[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int), kind reductionError) {
	const block = generic.ColumnBlock
	rows, cols, stride := blocksOfColumns(c)
	x := reductionInput[T](c, (rows-1)*stride+cols, kind)
	dst := reductionOutput(c, (rows+block-1)/block*cols, kind, func(i int) ([]T, int, int) {
		first := i / cols * block
		return x[first*stride+i%cols:], min(block, rows-first), stride
	})
	c.Run(func() { kernel(c.Level, dst, x, rows, cols, stride) })
}

func reducePlanes[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int, int, int), kind reductionError) {
	planes, rows, cols := c.Int(1, 1, 3), c.Int(19, 1, 6), c.Len()+1
	dstStride, xStride := cols+c.Int(0, 0, 3), rows*cols+c.Int(0, 0, 3)
	x := reductionInput[T](c, (planes-1)*xStride+rows*cols, kind)
	dst := reductionOutput(c, (planes-1)*dstStride+cols, kind, func(i int) ([]T, int, int) {
		return x[i/dstStride*xStride+min(i%dstStride, cols-1):], rows, cols
	})
	c.Run(func() { kernel(c.Level, dst, x, planes, rows, cols, dstStride, xStride) })
}

// deviationArguments draws small whole numbers, whose squares add up exactly in any order.
func deviationArguments[T elem.Float](c *trial.Case, terms, sets int) (x, pivots []T, squared bool) {
	small := func(int) T {
		v := trial.Value[T](c)
		if math.Abs(float64(v)) < math.Inf(1) {
			return T(c.Rand.IntN(41) - 20)
		}
		return v
	}
	return trial.InFunc(c, terms, small), trial.InFunc(c, sets, small), c.Int(1, 0, 1) == 1
}

func deviationRows[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, int, bool)) {
	rows, cols := rowShape(c)
	x, pivots, squared := deviationArguments[T](c, rows*cols, rows)
	dst := trial.Out[T](c, rows)
	c.Run(func() { kernel(c.Level, dst, x, pivots, cols, squared) })
}

func deviationColumns[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, int, int, int, bool)) {
	rows, cols, stride := blocksOfColumns(c)
	x, pivots, squared := deviationArguments[T](c, (rows-1)*stride+cols, cols)
	dst := trial.Out[T](c, (rows+generic.ColumnBlock-1)/generic.ColumnBlock*cols)
	c.Run(func() { kernel(c.Level, dst, x, pivots, rows, cols, stride, squared) })
}

func argBest[T elem.Number, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []T, int, bool, bool)) {
	least, unsigned := drawOrder[T](c)
	argMax(c, func(level dispatch.Level, dst []I, x []T, cols int) { kernel(level, dst, x, cols, least, unsigned) })
}

func argBestColumns[T elem.Number, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []T, int, int, bool, bool)) {
	least, unsigned := drawOrder[T](c)
	argMaxColumns(c, func(level dispatch.Level, dst []I, x []T, rows, stride int) {
		kernel(level, dst, x, rows, stride, least, unsigned)
	})
}

func drawOrder[T elem.Number](c *trial.Case) (least, unsigned bool) {
	return c.Int(1, 0, 1) == 1, c.Int(0, 0, 1) == 1 && !elem.IsFloat[T]()
}
