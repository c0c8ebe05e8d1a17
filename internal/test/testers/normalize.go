package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// The arguments here are small whole numbers, so that fusing a multiply-add changes nothing.

func normalizeRows[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []T, []T, []T, int)) {
	rows, cols := c.Int(8, 0, 3), c.Len()
	x, pivots, _ := deviationArguments[T](c, rows*cols, rows)
	gains, offsets, _ := deviationArguments[T](c, rows, rows)
	scale, bias, _ := deviationArguments[T](c, c.Int(1, 0, 1)*cols, c.Int(1, 0, 1)*cols)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, pivots, gains, offsets, scale, bias, cols) })
}

func normalizeColumns[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []T, int)) {
	rows, cols := c.Int(8, 1, 3), c.Len()
	x, pivots, _ := deviationArguments[T](c, rows*cols, cols)
	gains, offsets, _ := deviationArguments[T](c, cols, cols)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, pivots, gains, offsets, rows) })
}
