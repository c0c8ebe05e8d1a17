package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func scalarOnLeft[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, T, []T)) {
	binaryScalar(c, func(level dispatch.Level, dst, b []T, a T) { kernel(level, dst, a, b) })
}

func scaleShift[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, T, T)) {
	shift := trial.Value[T](c)
	binaryScalar(c, func(level dispatch.Level, dst, x []T, scale T) { kernel(level, dst, x, scale, shift) })
}

// ulpOf returns the spacing of the numbers of type T around x.
func ulpOf[T elem.Number](x float64) float64 {
	digits, least := 53, math.SmallestNonzeroFloat64
	if elem.Size[T]() == 4 {
		digits, least = 24, math.SmallestNonzeroFloat32
	}
	if x == 0 {
		return least
	}
	_, exponent := math.Frexp(x)
	return max(least, math.Ldexp(1, exponent-digits))
}

func withinULPs[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T), ulps float64) {
	x := trial.In[T](c, c.Len())
	dst := trial.Near(c, trial.OutOrInPlace(c, x), func(_ int, want float64) float64 { return ulps * ulpOf[T](want) })
	c.Run(func() { kernel(c.Level, dst, x) })
}
