package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/trial"
)

func ctrSums(c *trial.Case, kernel func(dispatch.Level, []float32, []float32) (a, b, c, d, e float64)) {
	p, y := trial.In[float32](c, c.Len()), trial.In[float32](c, c.Len())
	var squared, absolute, predicted, sigmoid, positives float64
	c.Run(func() { squared, absolute, predicted, sigmoid, positives = kernel(c.Level, p, y) })

	// A sum of n terms, in any order, is within n roundings of their magnitudes.
	rounding := float64(len(p)+2) * 0x1p-52
	ofSigned := func(terms []float32) trial.Tolerance {
		magnitude := 0.0
		for _, term := range terms {
			magnitude += math.Abs(float64(term))
		}
		return trial.Within(rounding*magnitude, 0)
	}
	trial.Near(c, trial.Result(c, squared, absolute), trial.Within(0, rounding))
	trial.Near(c, trial.Result(c, predicted), ofSigned(p))
	trial.Near(c, trial.Result(c, positives), ofSigned(y))
	trial.Near(c, trial.Result(c, sigmoid), trial.Within(2e-7*float64(len(p)), 0))
}
