package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func onlineSoftmax[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, int, int, int)) {
	rows, cols, width := c.Int(8, 1, 3), c.Len(), c.Int(32, 0, 40)
	stride := cols + c.Int(0, 0, 3)
	scores := trial.In[T](c, (rows-1)*stride+cols)
	peaks := trial.InFunc(c, rows, func(int) T { return T(c.Int(1, -9, 9)) })
	sums := trial.InFunc(c, rows, func(int) T { return 1 + T(c.Rand.IntN(9))/8 }) // the peak's own term is 1
	outputs := trial.InFunc(c, rows*width, func(int) T { return T(c.Rand.IntN(9)) / 8 })

	// Most of a row whose sum is NaN is unspecified, so the kernel works on copies.
	terms, raised, faded := trial.Scratch[T](c, len(scores)), trial.Scratch[T](c, rows), trial.Scratch[T](c, len(outputs))
	trial.Near(c, trial.Updated(c, sums), softmaxTolerance[T](softmaxBound, cols))
	c.Run(func() {
		copy(terms, scores)
		copy(raised, peaks)
		copy(faded, outputs)
		kernel(c.Level, terms, raised, sums, faded, cols, stride, width)
	})
	for row, sum := range sums {
		if sum == sum {
			trial.Near(c, trial.Result(c, raised[row]), trial.Within(0, 0))
			trial.Near(c, trial.Result(c, terms[row*stride:min((row+1)*stride, len(terms))]...), termTolerance[T](cols))
			trial.Near(c, trial.Result(c, faded[row*width:][:width]...), termTolerance[T](width))
		}
	}
}

// termTolerance is that of n exponentials, after which nothing may differ.
func termTolerance[T elem.Float](n int) trial.Tolerance {
	ofTerm := softmaxTolerance[T](softmaxBound, 1)
	return func(i int, want float64) float64 {
		if i >= n {
			return 0
		}
		return ofTerm(i, want)
	}
}

// cellState draws states or weights within ±2, which scale the errors of the gates, and some NaN.
func cellState[T elem.Float](c *trial.Case, n int) []T {
	return trial.InFunc(c, n, func(int) T { return max(-2, min(trial.Value[T](c), 2)) })
}

// gateTolerance allows each gate a few roundings, times a state of 2.
func gateTolerance[T elem.Float]() trial.Tolerance {
	if elem.Size[T]() == 4 {
		return trial.Within(8*0x1p-23, 0)
	}
	return trial.Within(8*0x1p-52, 0)
}

func lstmGates[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, int)) {
	rows, width := c.Int(1, 0, 2), max(1, c.Len())
	gates, peepholes := trial.In[T](c, 4*rows*width), cellState[T](c, c.Int(0, 0, 1)*3*width)
	h := trial.Near(c, trial.Out[T](c, rows*width), gateTolerance[T]())
	cell := trial.Near(c, trial.Updated(c, cellState[T](c, rows*width)), gateTolerance[T]())
	c.Run(func() { kernel(c.Level, h, cell, gates, peepholes, width) })
}

func gruGates[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, int, bool)) {
	rows, width, reset := c.Int(1, 0, 2), max(1, c.Len()), c.Int(1, 0, 1) == 1
	gates, recurrent := trial.In[T](c, 3*rows*width), cellState[T](c, rows*width)
	h := trial.Near(c, trial.Updated(c, cellState[T](c, rows*width)), gateTolerance[T]())
	c.Run(func() { kernel(c.Level, h, gates, recurrent, width, reset) })
}
