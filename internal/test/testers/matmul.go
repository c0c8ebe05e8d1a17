package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func widenBytes[A elem.Integer](c *trial.Case, kernel func(dispatch.Level, []int16, []A, A)) {
	dst, x, zero := trial.Out[int16](c, c.Len()), trial.In[A](c, c.Len()), trial.Value[A](c)
	c.Run(func() { kernel(c.Level, dst, x, zero) })
}

// panelShape spreads the size of the case over a panel's depth and width, and
// draws a stride for rows of that width.
func panelShape(c *trial.Case) (depth, cols, stride int) {
	if c.Timed() {
		return 256, generic.PanelWidth, generic.PanelWidth
	}
	cols = c.Len()%generic.PanelWidth + 1
	return c.Rand.IntN(c.Len()/8 + 4), cols, cols + c.Rand.IntN(3)
}

func panelRowsLen(rows, cols, stride int) int { return max(0, (rows-1)*stride+cols) }

func packPanel[A elem.Integer](c *trial.Case, kernel func(dispatch.Level, []int16, []A, A, int, int, int)) {
	depth, cols, stride := panelShape(c)
	dst := trial.Out[int16](c, generic.PanelLen(depth))
	x, zero := trial.In[A](c, panelRowsLen(depth, cols, stride)), trial.Value[A](c)
	c.Run(func() { kernel(c.Level, dst, x, zero, depth, cols, stride) })
}

// weightPanel draws a panel whose padding row, if it has one, is zero.
func weightPanel[T elem.Integer](c *trial.Case, depth int) []T {
	panel := trial.InFunc(c, generic.PanelLen(depth), func(int) T { return T(trial.Value[int8](c)) })
	for col := range depth % 2 * generic.PanelWidth {
		panel[generic.PanelIndex(depth, col)] = 0
	}
	return panel
}

// byteDifferences draws what WidenBytes may give.
func byteDifferences(c *trial.Case, n int) []int16 {
	return trial.InFunc(c, n, func(int) int16 {
		value, zero := trial.Value[uint8](c), trial.Value[uint8](c)
		return int16(value) - int16(zero)
	})
}

type panelKernel[D, P elem.Number] func(dispatch.Level, []D, []int16, []P, []float32, []float32, float32, int, int, int, int)

func matMulRows[D elem.Number](c *trial.Case, kernel panelKernel[D, int8]) {
	depth, cols, stride := panelShape(c)
	rows := c.Int(24, 0, 15)
	a, panel := byteDifferences(c, rows*depth+depth%2), weightPanel[int8](c, depth)
	runPanelKernel(c, kernel, a, panel, generic.PanelWidth, rows, cols, depth, stride)
}

func matMulPlanes[D elem.Number](c *trial.Case, kernel panelKernel[D, int16]) {
	depth, cols, stride := panelShape(c)
	depth = max(depth, 1)
	rows := c.Int(generic.PanelWidth, 0, generic.PanelWidth)
	a, panel := weightPanel[int16](c, depth), byteDifferences(c, generic.PanelLen(depth))
	runPanelKernel(c, kernel, a, panel, rows, rows, cols, depth, stride)
}

func runPanelKernel[D, P elem.Number](c *trial.Case, kernel panelKernel[D, P], a []int16, panel []P, channels, rows, cols, depth, stride int) {
	dst := trial.Out[D](c, panelRowsLen(rows, cols, stride))
	scales, bias, maxRange := trial.In[float32](c, channels), trial.In[float32](c, channels), trial.Value[float32](c)
	c.Run(func() { kernel(c.Level, dst, a, panel, scales, bias, maxRange, rows, cols, depth, stride) })
}
