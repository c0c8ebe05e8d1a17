package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/generic/pixels"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// anyYCbCrMatrix draws constants of the size of real ones, so that levels fall
// on both sides of 0..255.
func anyYCbCrMatrix(c *trial.Case) []int32 {
	return trial.InFunc(c, len(generic.YCbCrMatrix{}), func(i int) int32 {
		if i == 0 {
			return c.Rand.Int32N(32)
		}
		return c.Rand.Int32N(3<<16) - 1<<16
	})
}

func yCbCrToRGBX(c *trial.Case, kernel func(dispatch.Level, []uint8, []uint8, []uint8, []uint8, int, []int32, int, int)) {
	n, shift := c.Len(), c.Int(1, 0, 2)
	y, cb, cr := trial.In[uint8](c, n<<shift), trial.In[uint8](c, n), trial.In[uint8](c, n)
	dst, matrix := trial.Out[uint8](c, 4*len(y)), anyYCbCrMatrix(c)
	c.Run(func() { kernel(c.Level, dst, y, cb, cr, shift, matrix, len(y), len(cb)) })
}

func nv12ToRGBX(c *trial.Case, kernel func(dispatch.Level, []uint8, []uint8, []uint8, []int32, int, int)) {
	y, cbcr := trial.In[uint8](c, 2*c.Len()), trial.In[uint8](c, 2*c.Len())
	dst, matrix := trial.Out[uint8](c, 4*len(y)), anyYCbCrMatrix(c)
	c.Run(func() { kernel(c.Level, dst, y, cbcr, matrix, len(y), len(cbcr)) })
}

func nYCbCrAToRGBX(c *trial.Case, kernel func(dispatch.Level, []uint8, []uint8, []uint8, []uint8, []uint8, int, []int32, int, int, int)) {
	n, shift := c.Len(), c.Int(1, 0, 2)
	y, cb, cr, alpha := trial.In[uint8](c, n<<shift), trial.In[uint8](c, n), trial.In[uint8](c, n), trial.In[uint8](c, n<<shift)
	dst, matrix := trial.Out[uint8](c, 4*len(y)), anyYCbCrMatrix(c)
	c.Run(func() { kernel(c.Level, dst, y, cb, cr, alpha, shift, matrix, len(y), len(cb), len(y)) })
}

// packedToRGBX draws pixels of size bytes.
func packedToRGBX(c *trial.Case, kernel func(dispatch.Level, []uint8, []uint8, int), size int) {
	src, dst := trial.In[uint8](c, size*c.Len()), trial.Out[uint8](c, 4*c.Len())
	c.Run(func() { kernel(c.Level, dst, src, len(src)) })
}

// windowedRow draws a row with so many places for a window that share columns use, and the tables that pick from it.
func windowedRow(c *trial.Case, windows, share int) (row []uint8, offsets []int32, picks []uint8) {
	columns, window := (c.Len()+generic.ResampleBatch-1)/generic.ResampleBatch*generic.ResampleBatch, share*generic.ResampleWindow
	return trial.In[uint8](c, windows+window-1), trial.Indices[int32](c, columns, windows), trial.Indices[uint8](c, generic.ResampleWindow*columns, window)
}

func resampleRow(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []uint8, []int32, []uint8, []int16, bool, int)) {
	n, windows, share := c.Len(), c.Int(4096, 1, 50), c.Int(2, 1, 2)
	row, offsets, picks := windowedRow(c, windows, share)
	weights := trial.Indices[int16](c, 2*len(offsets), generic.ResampleUnit+1)
	first, second, third := trial.Out[float32](c, n), trial.Out[float32](c, n), trial.Out[float32](c, n)
	c.Run(func() { kernel(c.Level, first, second, third, row, offsets, picks, weights, share == 2, len(row)) })
}

func halveRows[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []uint8, []uint8, []int32, []uint8, []float32, []float32, int)) {
	upper, offsets, picks := windowedRow(c, c.Int(4096, 1, 50), 2)
	lower, mean, scale := trial.In[uint8](c, len(upper)), trial.In[float32](c, 3), trial.In[float32](c, 3)
	first, second, third := trial.Out[T](c, c.Len()), trial.Out[T](c, c.Len()), trial.Out[T](c, c.Len())
	c.Run(func() { kernel(c.Level, first, second, third, upper, lower, offsets, picks, mean, scale, len(upper)) })
}

func blendRows[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []float32, []float32, float32, float32, float32)) {
	upper, lower, dst := trial.In[float32](c, c.Len()), trial.In[float32](c, c.Len()), trial.Out[T](c, c.Len())
	t, mean, scale := c.Rand.Float32(), trial.Value[float32](c), 50*trial.Value[float32](c)
	c.Run(func() { kernel(c.Level, dst, upper, lower, t, mean, scale) })
}

func blendPixels[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []float32, []float32, int, float32, []float32, []float32)) {
	n, plane := c.Len(), c.Len()+c.Int(0, 0, 20)
	upper, lower, dst := trial.In[float32](c, 2*plane+n), trial.In[float32](c, 2*plane+n), trial.Out[T](c, 3*n)
	t, mean := c.Rand.Float32(), trial.In[float32](c, 3)
	scale := trial.InFunc(c, 3, func(int) float32 { return 50 * trial.Value[float32](c) })
	c.Run(func() { kernel(c.Level, dst, upper, lower, plane, t, mean, scale) })
}

func weighRuns[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []uint8, []int32, []int32, int, int, int, int, int)) {
	width, outputs, taps, places, origin := c.Len(), c.Int(2, 1, 4), c.Int(4, 1, 7), c.Int(2, 1, 4), c.Int(0, 0, 3)
	dstStep, srcStep := width+c.Int(0, 0, 3), width+c.Int(0, 0, 3)
	src, dst := trial.In[uint8](c, (places+taps-2)*srcStep+width), trial.Out[T](c, (outputs-1)*dstStep+width)
	firsts := trial.InFunc(c, outputs, func(int) int32 { return int32(origin + c.Rand.IntN(places)) })
	weights := trial.InFunc(c, outputs*taps, func(int) int32 { return (c.Rand.Int32N(4<<pixels.WeightBits) - 1<<pixels.WeightBits) / int32(taps) })
	c.Run(func() { kernel(c.Level, dst, src, firsts, weights, origin, taps, width, dstStep, srcStep) })
}

func luma(c *trial.Case, kernel func(dispatch.Level, []uint8, []uint8, int, []int32)) {
	size := c.Int(4, 3, 4)
	src, dst, weights := trial.In[uint8](c, size*c.Len()), trial.Out[uint8](c, c.Len()), trial.Indices[int32](c, 3, 1<<16/3)
	c.Run(func() { kernel(c.Level, dst, src, size, weights) })
}

func warpRow(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []uint8, []uint8, []float32, int, int, int, bool)) {
	n, size, lastX, lastY, from, nearest := c.Len(), c.Int(3, 1, 4), c.Int(30, 0, 30), c.Int(30, 0, 30), c.Int(0, 0, 5), c.Int(0, 0, 1) == 1
	stride := (lastX + 2) * size
	patch, picks := trial.In[uint8](c, (lastY+1)*stride+lastX*size+pixels.WarpWindow), trial.Indices[uint8](c, 8, pixels.WarpWindow)
	path := trial.InFunc(c, 8, func(i int) float32 {
		r := c.Rand.Float32()
		return [...]float32{20 * r, r - 0.5, 20 * r, r - 0.5, 1, (r - 0.5) / 16, float32(lastX), float32(lastY)}[i]
	})
	first, second, third := trial.Out[float32](c, n), trial.Out[float32](c, n), trial.Out[float32](c, n)
	c.Run(func() { kernel(c.Level, first, second, third, patch, picks, path, from, size, stride, nearest) })
}
