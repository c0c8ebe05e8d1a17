package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/integer"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/trial"
)

// quantizedEpilogue is a destination and what is applied to its integer sums.
type quantizedEpilogue[D elem.Number] struct {
	dst                       []D
	dstStride, residualStride int
	offsets                   []int32
	scales, bias, residual    []float32
	activation                dense.Activation
	p, q, gain, lo, hi        float32
	least                     uint8
}

// drawQuantizedEpilogue wants the same bits, unless the activation is more than a choice or a product. Its scales make ties.
func drawQuantizedEpilogue[D elem.Number](c *trial.Case, rows, cols int) quantizedEpilogue[D] {
	e := quantizedEpilogue[D]{dstStride: cols + c.Int(0, 0, 2), gain: []float32{1, 1, 2.3}[c.Int(0, 0, 2)], lo: float32(c.Int(0, -255, 20)), least: uint8(c.Int(0, 0, 255))}
	e.hi = e.lo + float32(255-c.Int(0, 0, 1)*c.Int(0, 0, 255))
	e.offsets = trial.InFunc(c, c.Int(1, 0, 1)*integer.WholePanels(cols), func(int) int32 { return c.Rand.Int32N(2001) - 1000 })
	e.scales = trial.InFunc(c, integer.WholePanels(cols), func(int) float32 { return []float32{0.5, 0x1p-8, c.Rand.Float32() / 300}[c.Rand.IntN(3)] })
	e.dst = trial.Out[D](c, panelRowsLen(rows, cols, e.dstStride))
	if elem.Is[int32, D]() {
		return e
	}
	e.bias = summands[float32](c, c.Int(0, 0, 1)*cols)
	if c.Int(0, 0, 2) == 1 {
		e.residualStride = c.Int(1, 0, 1) * (cols + 1)
		e.residual = summands[float32](c, panelRowsLen(rows, cols, e.residualStride))
	}
	if c.Int(0, 0, 1) == 1 {
		e.activation, e.p, e.q = drawActivation[float32](c)
	}
	switch {
	case e.activation <= dense.LeakyReLU:
		trial.Near(c, e.dst, trial.Within(0, 0)) // either zero will do
	case elem.IsFloat[D]():
		trial.Near(c, e.dst, func(_ int, want float64) float64 { return activationError[float32](8, want) })
	default:
		e.least = 0 // so that a step never wraps
		trial.Near(c, e.dst, trial.Within(1, 0))
	}
	return e
}

// extremeByte draws from lo to hi, and often one of those.
func extremeByte(c *trial.Case, lo, hi int) int {
	return []int{lo, hi, lo + c.Rand.IntN(hi-lo+1), lo + c.Rand.IntN(hi-lo+1)}[c.Rand.IntN(4)]
}

func extremeBytes[T uint8 | int8 | int16](c *trial.Case, n, lo, hi int) []T {
	return trial.InFunc(c, n, func(int) T { return T(extremeByte(c, lo, hi)) })
}

// totalsOf returns the sum of each column of some panels.
func totalsOf[W int8 | int16](c *trial.Case, b []W, depth, cols int) []int32 {
	return trial.InFunc(c, integer.WholePanels(cols), func(col int) (total int32) {
		for term := range depth {
			total += int32(b[dense.PanelIndex(4/elem.Size[W](), depth, term, col)])
		}
		return total
	})
}

// drawByteDots switches VNNI or SDOT off in every other case, and returns what undoes that.
func drawByteDots(c *trial.Case) (restore func()) {
	before := tuning.ByteDots
	tuning.ByteDots = c.Int(1, 0, 1) == 1 && before
	return func() { tuning.ByteDots = before }
}

// drawWindows returns the tables of some rows, and how many elements they span without their runs.
func drawWindows(c *trial.Case, rows, tapCount int) (starts, taps []int, span int) {
	lastStart, lastTap := c.Int(4096, 0, 20), c.Int(0, 0, 20)
	return offsets(c, rows, lastStart), offsets(c, tapCount, lastTap), lastStart + lastTap
}

func quadProduct[D elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []uint8, []int, []int, []int8, []int8, int, []int32, uint8,
	int, int, []int32, []float32, []float32, []float32, int, dense.Activation, float32, float32, float32, float32, float32, uint8),
) {
	defer drawByteDots(c)()
	rows, cols := tileShape(c)
	starts, taps, span := drawWindows(c, rows, c.Int(1, 0, 2))
	// Each level is tried up to its own limit, and left out beyond it.
	levels := dispatch.Available()
	run, limit, previous := 4*c.Int(64, 0, 5), integer.PairLimit(levels[c.Int(min(1, len(levels)-1), min(1, len(levels)-1), len(levels)-1)]), 0
	a, zero, depth := extremeBytes[uint8](c, span+run, 0, 255), uint8(extremeByte(c, 0, 255)), len(taps)*run
	b := trial.InFunc(c, depth*integer.WholePanels(cols), func(i int) int8 {
		previous = extremeByte(c, max(-128, -limit-i%2*previous), min(127, limit-i%2*previous))
		return int8(previous)
	})
	totals, e := totalsOf(c, b, depth, cols), drawQuantizedEpilogue[D](c, rows, cols)
	c.Run(func() {
		level := c.Level
		if integer.PairLimit(level) < limit {
			level = dispatch.Generic
		}
		kernel(level, e.dst, a, starts, taps, b, b, run, totals, zero,
			cols, e.dstStride, e.offsets, e.scales, e.bias, e.residual, e.residualStride, e.activation, e.p, e.q, e.gain, e.lo, e.hi, e.least)
	})
}

func pairProduct[D elem.Number, W int8 | int16](c *trial.Case, kernel func(dispatch.Level, []D, []int16, []int, []int, []W, []W, int,
	int, int, []int32, []float32, []float32, []float32, int, dense.Activation, float32, float32, float32, float32, float32, uint8),
) {
	defer drawByteDots(c)()
	rows, cols := tileShape(c)
	starts, taps, span := drawWindows(c, rows, c.Int(1, 0, 2))
	run := 2 * c.Int(128, 0, 5)
	a, b := extremeBytes[int16](c, span+run, -255, 255), extremeBytes[W](c, len(taps)*run*integer.WholePanels(cols), -128*elem.Size[W](), 128*elem.Size[W]()-1)
	e := drawQuantizedEpilogue[D](c, rows, cols)
	c.Run(func() {
		kernel(c.Level, e.dst, a, starts, taps, b, b, run,
			cols, e.dstStride, e.offsets, e.scales, e.bias, e.residual, e.residualStride, e.activation, e.p, e.q, e.gain, e.lo, e.hi, e.least)
	})
}

func byteDepthwise[D elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []uint8, []int, []int, []int16, []int32, uint8,
	int, int, []int32, []float32, []float32, []float32, int, dense.Activation, float32, float32, float32, float32, float32, uint8),
) {
	rows, cols := tileShape(c)
	starts, taps, span := drawWindows(c, rows, 2*c.Int(5, 0, 3))
	a, zero := extremeBytes[uint8](c, span+integer.WholePanels(cols), 0, 255), uint8(extremeByte(c, 0, 255))
	b := extremeBytes[int16](c, len(taps)*integer.WholePanels(cols), -255, 255)
	totals, e := totalsOf(c, b, len(taps), cols), drawQuantizedEpilogue[D](c, rows, cols)
	c.Run(func() {
		kernel(c.Level, e.dst, a, starts, taps, b, totals, zero,
			cols, e.dstStride, e.offsets, e.scales, e.bias, e.residual, e.residualStride, e.activation, e.p, e.q, e.gain, e.lo, e.hi, e.least)
	})
}

func quantizedWinogradOutput[D elem.Number](c *trial.Case, kernel func(dispatch.Level, []D, []int32, int, int, int, int, int,
	int, int, []int32, []float32, []float32, []float32, int, dense.Activation, float32, float32, float32, float32, float32, uint8),
) {
	const points = 16
	cols, height, width := c.Len()%35, c.Int(2, 1, 2), c.Int(16, 1, 5)
	pitch, pointStride := width+c.Int(0, 0, 1), integer.WholePanels(cols)
	tileStride := points*pointStride + c.Int(0, 0, 2)
	sums := trial.InFunc(c, panelRowsLen((width+1)/2, points*pointStride, tileStride), func(int) int32 { return c.Rand.Int32N(1<<17) - 1<<16 })
	e := drawQuantizedEpilogue[D](c, (height-1)*pitch+width, cols)
	c.Run(func() {
		kernel(c.Level, e.dst, sums, height, width, pitch, tileStride, pointStride,
			cols, e.dstStride, e.offsets, e.scales, e.bias, e.residual, e.residualStride, e.activation, e.p, e.q, e.gain, e.lo, e.hi, e.least)
	})
}
