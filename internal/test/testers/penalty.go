package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// lossError is the error that the losses allow themselves, in units of the result's scale.
func lossError[T elem.Float]() float64 {
	if elem.Size[T]() == 4 {
		return 2e-6
	}
	return 1e-14
}

func smoothL1[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []bool, T, T)) {
	x, target, mask := trial.In[T](c, c.Len()), trial.In[T](c, c.Len()), trial.In[bool](c, c.Len())
	terms, grad := trial.Out[T](c, c.Len()), trial.OutOrInPlace(c, x)
	beta, scale := T(c.Int(9, 0, 20))/9, trial.Value[T](c)
	c.Run(func() { kernel(c.Level, terms, grad, x, target, mask, beta, scale) })
}

// sigmoidLoss draws targets from 0 to 1, and anything at all where they are masked.
func sigmoidLoss[T elem.Float](c *trial.Case, call func(terms, grad, x, target []T, mask []bool, scale T)) {
	x, mask := trial.In[T](c, c.Len()), trial.In[bool](c, c.Len())
	target := trial.InFunc(c, c.Len(), func(i int) T {
		if !mask[i] {
			return trial.Value[T](c)
		}
		return []T{0, 1, T(c.Rand.IntN(1000)) / 1000}[c.Rand.IntN(3)]
	})
	scale := T(c.Int(4, -4, 4)) / 4
	terms := trial.Near(c, trial.Out[T](c, c.Len()), trial.Within(lossError[T]()/100, lossError[T]()))
	grad := trial.Near(c, trial.OutOrInPlace(c, x), trial.Within(lossError[T](), 0))
	c.Run(func() { call(terms, grad, x, target, mask, scale) })
}

func sigmoidCrossEntropy[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []bool, T)) {
	sigmoidLoss(c, func(terms, grad, x, target []T, mask []bool, scale T) {
		kernel(c.Level, terms, grad, x, target, mask, scale)
	})
}

func sigmoidFocal[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []bool, T, T, T, T)) {
	alpha, gamma := T(c.Int(1, 0, 4))/4, []T{2, 2, 0, 0.5, 1, 3}[c.Int(0, 0, 5)]
	sigmoidLoss(c, func(terms, grad, x, target []T, mask []bool, scale T) {
		kernel(c.Level, terms, grad, x, target, mask, alpha, 1-alpha, gamma, scale)
	})
}

func sumTerms[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T) float64) {
	terms, sum := trial.InFunc(c, c.Len(), func(int) T { return T(math.Abs(float64(float32(trial.Value[T](c))))) }), 0.0
	c.Run(func() { sum = kernel(c.Level, terms) })
	trial.Near(c, trial.Result(c, sum), trial.Within(0, float64(c.Len())*0x1p-52))
}
