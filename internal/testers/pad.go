package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/trial"
)

func moveRows[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int, int, int, int, int), splat bool) {
	width, rows, planes := max(1, c.Len()), c.Int(4, 1, 3), c.Int(1, 1, 2)
	xWidth := width
	if splat {
		xWidth = 1
	}
	dstStride, xStride := width+c.Int(2, 0, 3), c.Int(xWidth, 0, xWidth+2)
	dstPlane, xPlane := rows*dstStride+c.Int(0, 0, 3), c.Int(0, 0, rows*xStride+2)
	dst := trial.Out[T](c, (planes-1)*dstPlane+(rows-1)*dstStride+width)
	x := trial.In[T](c, (planes-1)*xPlane+(rows-1)*xStride+xWidth)
	c.Run(func() { kernel(c.Level, dst, x, width, rows, dstStride, xStride, planes, dstPlane, xPlane) })
}

func fill[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, T)) {
	dst, value := trial.Out[T](c, c.Len()), trial.Value[T](c)
	c.Run(func() { kernel(c.Level, dst, value) })
}

func repeatFew[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, int)) {
	times := c.Int(2, 2, 4)
	dst, x := trial.Out[T](c, c.Len()*times), trial.In[T](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, x, times) })
}
