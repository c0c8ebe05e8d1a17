package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
)

func predicate[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []bool, []T)) {
	dst, x := trial.Out[bool](c, c.Len()), trial.In[T](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, x) })
}

func remainder[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, bool)) {
	floored := c.Int(1, 0, 1) == 1
	a, b := trial.In[T](c, c.Len()), trial.InFunc(c, c.Len(), func(int) T { return testkit.SafeDivisor(trial.Value[T](c)) })
	dst := trial.OutOrInPlace(c, [][]T{a, b}[c.Int(0, 0, 1)])
	c.Run(func() { kernel(c.Level, dst, a, b, floored) })
}

func remainderScalar[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, T, bool)) {
	floored := c.Int(1, 0, 1) == 1
	binaryScalar(c, func(level dispatch.Level, dst, a []T, b T) { kernel(level, dst, a, testkit.SafeDivisor(b), floored) })
}

func power[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T)) {
	a, b := bases[T](c), trial.In[T](c, c.Len())
	dst := powers(c, [][]T{a, b}[c.Int(0, 0, 1)])
	c.Run(func() { kernel(c.Level, dst, a, b) })
}

func powerScalar[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, T)) {
	a, b := bases[T](c), trial.Value[T](c)
	if halves := c.Int(7, -2, 15); halves <= 8 {
		b = T(halves) / 2
	}
	dst := powers(c, a)
	c.Run(func() { kernel(c.Level, dst, a, b) })
}

// bases returns an input that in half the cases has no negative floats, whose powers are mostly NaN.
func bases[T elem.Number](c *trial.Case) []T {
	if !elem.IsFloat[T]() || c.Int(1, 0, 1) == 0 {
		return trial.In[T](c, c.Len())
	}
	return trial.InFunc(c, c.Len(), func(int) T { return T(math.Abs(float64(trial.Value[T](c)))) })
}

// powers returns an output, which may be the input x.
func powers[T elem.Number](c *trial.Case, x []T) []T {
	dst := trial.OutOrInPlace(c, x)
	if !elem.IsFloat[T]() {
		return dst
	}
	return trial.Near(c, dst, func(_ int, want float64) float64 { return ulpOf[T](want) })
}
