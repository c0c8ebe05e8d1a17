package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/test/trial"
)

func pixelOffset(c *trial.Case) float32 { return float32(c.Int(0, 0, 1)) }

func convertBoxes(c *trial.Case, kernel func(dispatch.Level, []float32, []float32)) {
	boxes := trial.In[float32](c, 4*c.Len())
	dst := trial.OutOrInPlace(c, boxes)
	c.Run(func() { kernel(c.Level, dst, boxes) })
}

func boxAreas(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, float32)) {
	dst, boxes, offset := trial.Out[float32](c, c.Len()), trial.In[float32](c, 4*c.Len()), pixelOffset(c)
	c.Run(func() { kernel(c.Level, dst, boxes, offset) })
}

func boxCoding(c *trial.Case) []float32 {
	coding := generic.BoxCoding{0, 0, 0, 0, 0.1, 0.1, 0.2, 0.2, float32(math.Inf(1))}
	if c.Int(0, 0, 1) == 1 {
		coding = generic.BoxCoding{0.1, -0.2, 0.3, -0.4, 0.5, 0.25, 1, 0.3, 1.5}
	}
	return trial.InFunc(c, len(coding), func(i int) float32 { return coding[i] })
}

// moderateBoxes has NaN and infinities, but nothing so large or small that the
// last bit of an exponential decides whether a result is finite.
func moderateBoxes(c *trial.Case, n int) []float32 {
	return trial.InFunc(c, 4*n, func(int) float32 {
		v := trial.Value[float32](c)
		if size := math.Abs(float64(v)); size > 20 && !math.IsInf(size, 0) || size > 0 && size < 1e-6 {
			return float32(c.Rand.NormFloat64())
		}
		return v
	})
}

func encodeBoxes(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []float32)) {
	boxes, anchors, coding := trial.In[float32](c, 4*c.Len()), trial.In[float32](c, 4*c.Len()), boxCoding(c)
	dst := trial.Near(c, trial.OutOrInPlace(c, boxes), trial.Within(5e-7, 5e-7))
	c.Run(func() { kernel(c.Level, dst, boxes, anchors, coding) })
}

func decodeBoxes(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []float32)) {
	deltas, anchors, coding := moderateBoxes(c, c.Len()), moderateBoxes(c, c.Len()), boxCoding(c)
	dst := trial.OutOrInPlace(c, deltas)
	// A corner is a difference, so its error goes with the size of both corners.
	trial.Near(c, dst, func(i int, want float64) float64 { return 4e-7 * (math.Abs(want) + math.Abs(float64(dst[i^2]))) })
	c.Run(func() { kernel(c.Level, dst, deltas, anchors, coding) })
}

func refineBoxes(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []float32, []float32, int)) {
	n, groups := c.Len(), 1
	if c.Int(0, 0, 1) == 1 {
		n, groups = c.Int(1, 0, 3), c.Len()+1
	}
	boxes, deltas, coding := moderateBoxes(c, n), moderateBoxes(c, n*groups), boxCoding(c)
	inf := float32(math.Inf(1))
	unbounded := []float32{-inf, -inf, inf, inf}
	limits := [][]float32{unbounded, {0, 0, 3, 5}}[c.Int(1, 0, 1)]
	bounds := trial.InFunc(c, 4, func(i int) float32 { return limits[i] })

	unclipped := make([]float32, len(deltas))
	generic.RefineBoxes(unclipped, boxes, deltas, coding, unbounded, groups)
	dst := trial.Near(c, trial.Out[float32](c, len(deltas)), func(i int, _ float64) float64 {
		opposite := (i/groups^2)*groups + i%groups
		return 4e-7 * (1 + math.Abs(float64(unclipped[i])) + math.Abs(float64(unclipped[opposite])))
	})
	c.Run(func() { kernel(c.Level, dst, boxes, deltas, coding, bounds, groups) })
}
