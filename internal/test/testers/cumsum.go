package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// startingTotals returns totals that are in the range of T, which is all that a kernel keeps of an integer.
func startingTotals[T, A elem.Number](c *trial.Case, n int) []A {
	start := reductionInput[T](c, n, sumError)
	return trial.Updated(c, trial.InFunc(c, n, func(i int) A { return A(start[i]) }))
}

func cumSumRows[T, A elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []A, int, bool)) {
	rows, cols := c.Int(1, 1, 5), c.Len()+1
	if c.Int(0, 0, 1) == 1 { // lanes run across narrow rows
		rows, cols = cols, rows
	}
	x, total, exclusive := reductionInput[T](c, rows*cols, sumError), startingTotals[T, A](c, 1), c.Int(0, 0, 1) == 1
	dst := trial.OutOrInPlace(c, x)
	if elem.IsFloat[T]() {
		sizes := make([]float64, len(x)) // of the terms so far
		for i, v := range x {
			if sizes[i] = math.Abs(float64(total[0])); i%cols > 0 {
				sizes[i] = sizes[i-1]
			}
			sizes[i] += math.Abs(float64(v))
		}
		drift := func(i int) float64 {
			if math.IsNaN(sizes[i]) { // the term that an exclusive sum leaves out
				return math.Inf(1)
			}
			return float64(cols) * ulpOf[float64](min(sizes[i], math.MaxFloat64/2))
		}
		trial.Near(c, dst, func(i int, want float64) float64 { return ulpOf[T](want) + drift(i) })
		trial.Near(c, total, func(int, float64) float64 { return drift(len(x) - 1) })
	}
	c.Run(func() { kernel(c.Level, dst, x, total, cols, exclusive) })
}

func cumSumColumns[T, A elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []A, int, int, int, bool)) {
	planes, rows, cols := c.Int(1, 1, 3), c.Int(19, 1, 5), c.Len()+1
	stride, exclusive := cols+c.Int(0, 0, 3), c.Int(0, 0, 1) == 1
	x, totals := trial.In[T](c, (planes*rows-1)*stride+cols), startingTotals[T, A](c, cols)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, totals, planes, rows, stride, exclusive) })
}
