package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// A softmaxError is the documented bound on a result's error, in units of the bound near 1.
type softmaxError func(want, unit float64) float64

func logSoftmaxBound(want, unit float64) float64 { return unit * max(1, math.Abs(want)) }

// softmaxBound is the same bound on log p. Results near the least normal number may be flushed.
func softmaxBound(want, unit float64) float64 {
	flushed := 0x1p-125
	if unit < 1e-10 {
		flushed = 0x1p-1021
	}
	return want*logSoftmaxBound(math.Log(max(want, flushed)), unit) + flushed
}

func softmaxTolerance[T elem.Float](bound softmaxError, n int) trial.Tolerance {
	unit := 2e-6
	if elem.Size[T]() == 8 {
		unit = 2e-14 // which includes generic's own plain sum
	}
	return func(_ int, want float64) float64 { return bound(want, unit*math.Sqrt(max(1, float64(n)/1000))) }
}

// rowShape draws a matrix whose rows or whose columns follow the length of the case.
func rowShape(c *trial.Case) (rows, cols int) {
	switch c.Int(3, 0, 2) {
	case 0:
		return c.Len(), c.Int(2, 1, 9)
	case 3:
		return c.Len(), 21
	}
	return c.Int(1, 1, min(35, 1+3000/(c.Len()+1))), max(1, c.Len())
}

// columnShape draws a strided matrix, and returns the elements that it spans.
func columnShape(c *trial.Case) (rows, stride, size int) {
	rows, stride = c.Int(19, 1, 20), max(1, c.Len()+c.Int(0, 0, 3))
	return rows, stride, (rows-1)*stride + c.Len()
}

// planeStride often gives whole cache lines, without which a kernel does not stream.
func planeStride(c *trial.Case) (stride int, stream bool) {
	if stride = max(1, c.Len()+c.Int(0, 0, 3)); c.Int(0, 0, 1) == 1 {
		stride = (stride + 15) &^ 15
	}
	return stride, c.Int(0, 0, 3) > 0
}

func softmaxRows[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, int), bound softmaxError) {
	rows, cols := rowShape(c)
	x := trial.In[T](c, rows*cols)
	dst := trial.Near(c, trial.OutOrInPlace(c, x), softmaxTolerance[T](bound, cols))
	c.Run(func() { kernel(c.Level, dst, x, cols) })
}

func softmaxColumns[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int, bool), bound softmaxError) {
	rows := c.Int(19, 1, 22)
	if rows > 20 {
		rows += 43 // the most that the kernel copies, and one more
	}
	stride, stream := planeStride(c)
	x := trial.In[T](c, (rows-1)*stride+c.Len())
	dst := trial.Near(c, trial.OutOrInPlace(c, x), softmaxTolerance[T](bound, rows))
	c.Run(func() { kernel(c.Level, dst, x, rows, c.Len(), stride, stream) })
}

func softmaxFinish[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, T, T), bound softmaxError) {
	peak, sum := T(c.Int(10, -3, 20)), T(c.Int(100, 100, 1e6))/100
	x := trial.InFunc(c, c.Len(), func(int) T { return min(trial.Value[T](c), peak) })
	dst := trial.Near(c, trial.OutOrInPlace(c, x), softmaxTolerance[T](bound, 1))
	c.Run(func() { kernel(c.Level, dst, x, peak, sum) })
}

func softmaxTerms[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T) (T, T)) {
	x := trial.In[T](c, c.Len())
	var peak, sum T
	c.Run(func() { peak, sum = kernel(c.Level, x) })
	trial.Near(c, trial.Result(c, sum), softmaxTolerance[T](softmaxBound, len(x)))
	trial.Near(c, trial.Result(c, peak+0*sum), trial.Within(0, 0)) // unspecified with a NaN sum
}

func softmaxKeptTerms[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T) (T, T)) {
	terms := trial.Scratch[T](c, c.Len())
	var sum T
	softmaxTerms(c, func(level dispatch.Level, x []T) (peak, _ T) {
		peak, sum = kernel(level, terms, x)
		return peak, sum
	})
	if sum == sum { // else they are unspecified
		trial.Near(c, trial.Result(c, terms...), softmaxTolerance[T](softmaxBound, 1))
	}
}
