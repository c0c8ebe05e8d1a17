package testers

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func drawActivation[T elem.Float](c *trial.Case) (activation dense.Activation, p, q T) {
	return dense.Activation(c.Int(int(dense.Clip), 0, int(dense.Mish))), T(c.Int(0, -4, 4)) / 4, T(c.Int(4, 4, 12)) / 4
}

// activationError is the bound that package nn states for an activation of x.
func activationError[T elem.Float](x, want float64) float64 {
	return 3 * ulpOf[T](1) * max(1, math.Abs(want), min(math.Abs(x), 8))
}

func activate[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, dense.Activation, T, T)) {
	x := trial.In[T](c, c.Len())
	before := append([]T(nil), x...)
	activation, p, q := drawActivation[T](c)
	dst := trial.Near(c, trial.OutOrInPlace(c, x), func(i int, want float64) float64 { return activationError[T](float64(before[i]), want) })
	c.Run(func() { kernel(c.Level, dst, x, activation, p, q) })
}

// summands draws quarters from −1 to 1, whose sums of products are exact in any order; and now and then NaN or ±Inf.
func summands[T elem.Float](c *trial.Case, n int) []T {
	special := c.Int(1, 0, 7) == 0
	return trial.InFunc(c, n, func(int) T {
		if special && c.Rand.IntN(n) == 0 {
			return T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[c.Rand.IntN(3)])
		}
		return T(c.Rand.IntN(9)-4) / 4
	})
}

func wholeLines[T elem.Number](cols int) int {
	lineLen := dense.LineBytes / elem.Size[T]()
	return (cols + lineLen - 1) / lineLen * lineLen
}

// epilogue is a destination and what is applied to its sums.
type epilogue[T elem.Float] struct {
	dst, bias, residual       []T
	dstStride, residualStride int
	alpha, beta, p, q         T
	activation                dense.Activation
}

// drawEpilogue allows for the activation's error, and for that of sums which are not exact.
func drawEpilogue[T elem.Float](c *trial.Case, rows, cols int, sumError float64) epilogue[T] {
	e := epilogue[T]{dstStride: cols + c.Int(0, 0, 2), alpha: []T{1, 1, -0.5}[c.Int(0, 0, 2)], beta: []T{1, -0.5}[c.Int(0, 0, 1)]}
	e.activation, e.p, e.q = drawActivation[T](c)
	e.bias = summands[T](c, c.Int(1, 0, 1)*cols)
	e.dst = trial.Updated(c, summands[T](c, panelRowsLen(rows, cols, e.dstStride)))
	switch c.Int(0, 0, 3) {
	case 1:
		e.residual, e.residualStride = e.dst, e.dstStride
	case 2:
		e.residualStride = c.Int(1, 0, 1) * (cols + 1)
		e.residual = summands[T](c, panelRowsLen(rows, cols, e.residualStride))
	}
	trial.Near(c, e.dst, func(_ int, want float64) float64 { return sumError + activationError[T](8, want) })
	return e
}

// tileShape gives the size of the case to the columns, as far as two of the widest tiles and a rest.
func tileShape(c *trial.Case) (rows, cols int) {
	if c.Timed() {
		return 96, 64
	}
	return c.Rand.IntN(14), c.Len() % 140
}

// offsets draws n positions from 0 to last. They include both ends, so that a read beyond either meets a guard page.
func offsets(c *trial.Case, n, last int) []int {
	return trial.InFunc(c, n, func(i int) int { return []int{last, 0, c.Rand.IntN(last + 1)}[min(i, 2)] })
}

func tileProduct[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []int, []int, []T, []T, int, int, int, int, int, int, int, T, []T, T, []T, int, dense.Activation, T, T)) {
	rows, cols := tileShape(c)
	rowTerms := summands[T](c, c.Int(0, 0, 1)*rows)
	run, lastStart, lastTap := c.Int(64, 0, 9), c.Int(4096, 0, 20), c.Int(0, 0, 20)
	starts, taps := offsets(c, rows, lastStart), offsets(c, c.Int(1, 0, 2), lastTap)
	a, bStride := summands[T](c, lastStart+lastTap+run), wholeLines[T](cols)+c.Int(0, 0, 2)
	const strip = 64 // the widest tile
	gap := c.Int(0, 0, 3)
	b, e := summands[T](c, panelRowsLen(len(taps)*run, wholeLines[T](cols)+max(cols-1, 0)/strip*gap, bStride)), drawEpilogue[T](c, rows, cols, 0)
	c.Run(func() {
		kernel(c.Level, e.dst, a, starts, taps, b, rowTerms, run, bStride, strip, gap, len(b), cols, e.dstStride, e.alpha, e.bias, e.beta, e.residual, e.residualStride, e.activation, e.p, e.q)
	})
}

func tileDepthwise[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []int, int, int, int, int, int, int, T, []T, T, []T, int, dense.Activation, T, T)) {
	rows, cols := tileShape(c)
	from, aStride, bStride := c.Int(0, 0, 3), c.Int(cols, 0, 20), wholeLines[T](cols)+c.Int(0, 0, 2)
	var table []int
	var weights, aLen int
	for _, start := range offsets(c, c.Int(3, 0, 3), c.Int(256, 0, 20)) {
		length, first := c.Int(dense.LongestSlide, 1, dense.LongestSlide), c.Int(0, -2, 8)
		end := max(first, from+rows+length-1-c.Int(0, -2, 8))
		table = append(table, start-first*aStride, weights*bStride, length, first, end)
		weights, aLen = weights+length, max(aLen, start+panelRowsLen(end-first, wholeLines[T](cols), aStride))
	}
	slides := trial.InFunc(c, len(table), func(i int) int { return table[i] })
	a, b := summands[T](c, aLen), summands[T](c, panelRowsLen(weights, wholeLines[T](cols), bStride))
	e := drawEpilogue[T](c, rows, cols, 0)
	c.Run(func() {
		kernel(c.Level, e.dst, a, b, slides, from, rows, aStride, bStride, cols, e.dstStride, e.alpha, e.bias, e.beta, e.residual, e.residualStride, e.activation, e.p, e.q)
	})
}

func rowProduct[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []int, int, int, int, T, []T, T, []T, int, dense.Activation, T, T)) {
	lineLen, lastLine := wholeLines[T](1), c.Int(4096, 0, 40)
	lines, a, bStride := offsets(c, c.Int(4, 0, 2)*dense.RowLines, lastLine), summands[T](c, c.Len()%70), lineLen+c.Int(0, 0, 2)
	cols := len(lines) * lineLen
	b, e := summands[T](c, lastLine+panelRowsLen(len(a), lineLen, bStride)), drawEpilogue[T](c, 1, cols, 0)
	c.Run(func() {
		kernel(c.Level, e.dst, a, b, lines, bStride, cols, e.dstStride, e.alpha, e.bias, e.beta, e.residual, e.residualStride, e.activation, e.p, e.q)
	})
}

func addDots[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, int)) {
	rows, aStride := c.Int(8, 0, 9), c.Len()+c.Int(0, 0, 2)
	dst := trial.Near(c, trial.Updated(c, summands[T](c, rows)), trial.Within(0, 0)) // either zero will do
	a, b := summands[T](c, panelRowsLen(rows, c.Len(), aStride)), summands[T](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, a, b, aStride) })
}

// winogradError is the rounding of a transform of summands: its results are below 128.
const winogradError = 2 * 64 * 0x1p-23

func winogradInput[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int, int, int)) {
	side, tiles, channels := 2*c.Int(2, 1, 2), c.Int(4, 0, 2), wholeLines[T](c.Len()%33)
	if !elem.IsFloat[T]() {
		side = 2
	}
	n, rowLen := side+2, (tiles*side+2)*channels
	tileStride, xStride := n*n*channels+c.Int(0, 0, 2), rowLen+c.Int(0, 0, 2)
	x := trial.InFunc(c, panelRowsLen(n, rowLen, xStride), func(int) T { return T(extremeByte(c, -255, 255)) })
	if elem.IsFloat[T]() {
		x = elem.Slice[T](summands[float32](c, len(x)))
	}
	dst := trial.Near(c, trial.Out[T](c, panelRowsLen(tiles, n*n*channels, tileStride)), trial.Within(winogradError, 0))
	c.Run(func() { kernel(c.Level, dst, x, side, tiles, channels, tileStride, xStride) })
}

func winogradOutput[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int, int, int, int, int, int, T, []T, T, []T, int, dense.Activation, T, T)) {
	side, cols := 2*c.Int(2, 1, 2), c.Len()%35
	height, width := c.Int(side, 1, side), c.Int(16, 1, side+3)
	pitch, points, pointStride := width+c.Int(0, 0, 1), (side+2)*(side+2), wholeLines[T](cols)
	tileStride := points*pointStride + c.Int(0, 0, 2)
	sums := summands[T](c, panelRowsLen((width+side-1)/side, points*pointStride, tileStride))
	e := drawEpilogue[T](c, (height-1)*pitch+width, cols, winogradError)
	c.Run(func() {
		kernel(c.Level, e.dst, sums, side, height, width, pitch, tileStride, pointStride,
			cols, e.dstStride, e.alpha, e.bias, e.beta, e.residual, e.residualStride, e.activation, e.p, e.q)
	})
}
