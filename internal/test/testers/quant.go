package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// quantScale draws a scale of any size, and the greatest integer of at most maxBits.
// A scale that equals that integer makes the halves among the inputs ties.
func quantScale(c *trial.Case, maxBits int) (scale, top float32) {
	top = float32(int(1)<<(c.Int(8, 2, maxBits)-1) - 1)
	scale = float32(math.Abs(float64(trial.Value[float32](c))))
	if !(scale <= math.MaxFloat32) || c.Int(0, 0, 2) == 0 {
		scale = top
	}
	return scale, top
}

func quantGain(scale, top float32) float32 { return top / max(scale, 1e-30) }

// outputOver returns an output for x, which may be x itself if their types allow.
func outputOver[D, X elem.Number](c *trial.Case, x []X) []D {
	if elem.Is[D, X]() {
		return elem.Slice[D](trial.OutOrInPlace(c, x))
	}
	return trial.Out[D](c, len(x))
}

func quantize[Q elem.Number](c *trial.Case, kernel func(dispatch.Level, []Q, []float32, float32, float32)) {
	scale, top := quantScale(c, min(16, 8*elem.Size[Q]()))
	x := trial.In[float32](c, c.Len())
	dst := outputOver[Q](c, x)
	c.Run(func() { kernel(c.Level, dst, x, scale, quantGain(scale, top)) })
}

func dequantize[Q elem.Number](c *trial.Case, kernel func(dispatch.Level, []float32, []Q, float32, float32)) {
	q, scale, maxRange := trial.In[Q](c, c.Len()), trial.Value[float32](c), trial.Value[float32](c)
	dst := outputOver[float32](c, q)
	c.Run(func() { kernel(c.Level, dst, q, scale, maxRange) })
}

func quantizeDequantize(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, float32, float32, float32)) {
	scale, top := quantScale(c, 16)
	unary(c, func(level dispatch.Level, dst, x []float32) { kernel(level, dst, x, scale, quantGain(scale, top), top) })
}

func freezeWeights(c *trial.Case, kernel func(dispatch.Level, []int16, []float32, float32, float32)) {
	scale, top := quantScale(c, 16)
	dst, x := trial.Out[int16](c, c.Len()), trial.In[float32](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, x, scale, top) })
}

func affineEach[D, X, Q elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []X, []float32, []Q)) {
	dst, x := trial.Out[D](c, c.Len()), trial.In[X](c, c.Len())
	scales, zeros := trial.In[float32](c, c.Len()), trial.In[Q](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, x, scales, zeros) })
}

func affineRows[D, X, Q elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []X, []float32, []Q, int)) {
	rows, cols := c.Int(2, 0, 4), c.Len()
	if cols < 40 { // short rows share their vectors
		rows = c.Int(32, 0, 40)
	}
	dst, x := trial.Out[D](c, rows*cols), trial.In[X](c, rows*cols)
	scales, zeros := trial.In[float32](c, rows), trial.In[Q](c, rows)
	c.Run(func() { kernel(c.Level, dst, x, scales, zeros, cols) })
}
