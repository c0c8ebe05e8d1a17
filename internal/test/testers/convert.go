package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
)

func conversion[D, S elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []S)) {
	convertValues(c, kernel, func(int) S { return trial.Value[S](c) })
}

// conversionNearLimits often draws a neighbour of a power of two, where integer types end and floats round.
func conversionNearLimits[D, S elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []S)) {
	convertValues(c, kernel, func(int) S {
		if c.Int(0, 0, 1) == 0 {
			return trial.Value[S](c)
		}
		bits, sign, step := 8<<c.Int(0, 0, 3)-c.Int(0, 0, 1), 1-2*c.Int(0, 0, 1), int64(c.Int(0, -1, 1))
		if elem.IsFloat[S]() {
			return S(math.Float64frombits(math.Float64bits(math.Ldexp(float64(sign), bits)) + uint64(step)))
		}
		return S(int64(sign)<<bits + step + int64(c.Int(0, -3, 3))<<9)
	})
}

func conversionFromFloat32[D elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []float32)) {
	convertValues(c, kernel, func(int) float32 { return awkwardFloat32(c) })
}

func conversionToFloat16(c *trial.Case, kernel func(dispatch.Level, []uint16, []float32)) {
	convertValues(c, kernel, func(int) float32 {
		if x := awkwardFloat32(c); !testkit.MisroundsToFloat16(x) {
			return x
		}
		return 0
	})
}

// awkwardFloat32 is often a tie of a shorter format, or at the limit of an integer type.
func awkwardFloat32(c *trial.Case) float32 {
	x := trial.Value[float32](c)
	switch c.Int(0, 0, 3) {
	case 1:
		return math.Float32frombits(math.Float32bits(x) &^ (1<<c.Int(0, 12, 22) - 1))
	case 2:
		limit := float32(math.Copysign(math.Ldexp(1, 8*c.Int(0, 1, 8)-c.Int(0, 0, 1)), float64(x)))
		return math.Float32frombits(math.Float32bits(limit) + uint32(c.Int(0, -1, 1)))
	}
	return x
}

func convertValues[D, S elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []S), value func(int) S) {
	x, dst := trial.InFunc(c, c.Len(), value), trial.Out[D](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, x) })
}
