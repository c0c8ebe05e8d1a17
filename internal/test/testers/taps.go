package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// tapsKernel is a kernel of the family taps that has a table of factors.
type tapsKernel[T elem.Float] func(level dispatch.Level, dst, x, factors []T, taps []int, origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow int)

func maxTaps[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []int, int, int, int, int, int, int, int, int, int)) {
	meanTaps(c, func(level dispatch.Level, dst, x, _ []T, taps []int, origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow int) {
		kernel(level, dst, x, taps, origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow)
	})
}

func meanTaps[T elem.Float](c *trial.Case, kernel tapsKernel[T]) { overTaps(c, kernel, false) }

func weighTaps[T elem.Float](c *trial.Case, kernel tapsKernel[T]) { overTaps(c, kernel, true) }

func overTaps[T elem.Float](c *trial.Case, kernel tapsKernel[T], weighted bool) {
	width, outputs, rows, most := max(1, c.Len()), c.Int(4, 1, 3), c.Int(1, 1, 2), c.Int(3, 1, 3)
	origin, dilation, positions := c.Int(0, 0, 5), c.Int(1, 1, 2), c.Int(2, 1, 2)
	dstStep, xStep := width+c.Int(0, 0, 2), c.Int(width, 0, width+2)
	dstLen, xLen := (outputs-1)*dstStep+width, (positions-1+(most-1)*dilation)*xStep+width
	dstRow, xRow := dstLen+c.Int(0, 0, 2), c.Int(xLen, 0, xLen+2)
	least, factors := 0, outputs
	if weighted {
		least, factors = 1, outputs*most
	}
	taps := trial.InFunc(c, 2*outputs, func(i int) int {
		if i%2 == 0 {
			return origin + c.Int(i/2%positions, 0, positions-1)
		}
		return c.Int(most, least, most)
	})
	dst, x, table := trial.Out[T](c, (rows-1)*dstRow+dstLen), trial.In[T](c, (rows-1)*xRow+xLen), trial.In[T](c, factors)
	c.Run(func() {
		kernel(c.Level, dst, x, table, taps, origin, most, width, dstStep, xStep, dilation*xStep, rows, dstRow, xRow)
	})
}

func addAtMaxima[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []int, int, int, int)) {
	width, outputs, count := max(1, c.Len()), c.Int(3, 1, 3), c.Int(4, 1, 4)
	pixel := width + c.Int(0, 0, 2)
	stride, dilation := pixel*c.Int(2, 1, 2), c.Int(1, 1, 2)
	taps, n := trial.InFunc(c, count, func(i int) int { return i * dilation * pixel }), (outputs-1)*stride+(count-1)*dilation*pixel+width
	dst, x, grad := trial.Updated(c, trial.In[T](c, n)), trial.In[T](c, n), trial.In[T](c, outputs*width)
	c.Run(func() { kernel(c.Level, dst, x, grad, taps, outputs, width, stride) })
}
