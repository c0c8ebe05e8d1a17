package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func extremumGrad[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, bool, bool)) {
	grad, a, b := trial.In[T](c, c.Len()), trial.In[T](c, c.Len()), trial.In[T](c, c.Len())
	dst, maximum, forB := trial.OutOrInPlace(c, grad), c.Int(1, 0, 1) == 1, c.Int(0, 0, 1) == 1
	c.Run(func() { kernel(c.Level, dst, grad, a, b, maximum, forB) })
}

func clipGrad[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, T, T)) {
	grad, x, lo, hi := trial.In[T](c, c.Len()), trial.In[T](c, c.Len()), trial.Value[T](c), trial.Value[T](c)
	dst := trial.OutOrInPlace(c, grad)
	c.Run(func() { kernel(c.Level, dst, grad, x, lo, hi) })
}

func clipEachGrad[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []T)) {
	grad, x, lo, hi := trial.In[T](c, c.Len()), trial.In[T](c, c.Len()), trial.In[T](c, c.Len()), trial.In[T](c, c.Len())
	dst := trial.OutOrInPlace(c, grad)
	c.Run(func() { kernel(c.Level, dst, grad, x, lo, hi) })
}

// softmaxGradCase draws n gradients within ±1 and outputs of a softmax or its
// log, all with the odd NaN, for lines of the given length. No sum exceeds that
// length, so a few roundings of it bound the error.
func softmaxGradCase[T elem.Float](c *trial.Case, n, length int, log bool) (dst, grad, y []T) {
	grad = trial.InFunc(c, n, func(int) T { return max(-1, min(trial.Value[T](c), 1)) })
	y = trial.InFunc(c, n, func(int) T {
		logP := -math.Abs(float64(trial.Value[T](c)))
		if log {
			return T(logP)
		}
		return T(math.Exp(logP))
	})
	epsilon := 0x1p-23
	if elem.Size[T]() == 8 {
		epsilon = 0x1p-52
	}
	dst = trial.OutOrInPlace(c, [][]T{grad, y}[c.Int(0, 0, 1)])
	return trial.Near(c, dst, trial.Within(epsilon*float64(length)*(4+math.Sqrt(float64(length))), 0)), grad, y
}

func softmaxGradRows[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, int), log bool) {
	rows, cols := rowShape(c)
	dst, grad, y := softmaxGradCase[T](c, rows*cols, cols, log)
	c.Run(func() { kernel(c.Level, dst, grad, y, cols) })
}

func softmaxGradColumns[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, int, int, int), log bool) {
	rows, stride, size := columnShape(c)
	dst, grad, y := softmaxGradCase[T](c, size, rows, log)
	c.Run(func() { kernel(c.Level, dst, grad, y, rows, c.Len(), stride) })
}
