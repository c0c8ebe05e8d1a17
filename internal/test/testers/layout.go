package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic/layout"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func combineRows[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, layout.Operation, layout.Constant, int, int, int, int, int, bool)) {
	last := layout.Maximum
	if elem.IsFloat[T]() {
		last = layout.Divide
	}
	op, constant := layout.Operation(c.Int(0, 0, int(last))), layout.Constant(c.Int(2, 0, 2))
	width, rows := layout.ShortestRowBytes/elem.Size[T]()+c.Len(), c.Int(8, 1, 3)
	input := func(which layout.Constant) (x []T, stride int) {
		n := width
		if which == constant {
			n = 1
		}
		stride = c.Int(1, 0, 1) * (n + c.Int(0, 0, 2))
		return trial.In[T](c, (rows-1)*stride+n), stride
	}
	a, aStride := input(layout.A)
	b, bStride := input(layout.B)
	var dst []T
	dstStride := max(aStride, width)
	if aStride >= width && constant != layout.A {
		dst = trial.OutOrInPlace(c, a)
	} else {
		dst = trial.Out[T](c, (rows-1)*dstStride+width)
	}
	stream := !c.Timed() && (int(elem.Address(dst))|(width|dstStride)*elem.Size[T]())%64 == 0
	c.Run(func() { kernel(c.Level, dst, a, b, op, constant, width, rows, dstStride, aStride, bStride, stream) })
}

func shuffleWindows[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []uint8, int, int, int)) {
	steps, dstStep, xStep := c.Len()/4+1, c.Int(15, 1, layout.Window), c.Int(15, 0, 20)
	dst, x := trial.Out[T](c, (steps-1)*dstStep+layout.Window), trial.In[T](c, (steps-1)*xStep+layout.Window)
	order := trial.Indices[uint8](c, layout.Window, layout.Window)
	c.Run(func() { kernel(c.Level, dst, x, order, steps, dstStep, xStep) })
}
