package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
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

func padPlanes(c *trial.Case, kernel func(dispatch.Level, []byte, []byte, []int32, []byte, int, int, int, int, int, int, int, int, bool)) {
	const side = generic.SideBytes
	size := 1 << c.Int(2, 0, 3) // of an element
	stream := c.Int(0, 0, 1)
	width, before, after := (side+c.Len()+stream*c.Int(0, 0, 900))/size*size, size*c.Int(1, 0, side/size), size*c.Int(1, 0, side/size)
	height, rows, planes := c.Int(4, 1, 3), c.Int(6, 1, 4), c.Int(1, 1, 2)
	leftAt, rightAt, constant := c.Int(0, 0, width-side), c.Int(0, 0, width-side), c.Rand.Uint64()
	from := trial.InFunc(c, rows, func(int) int32 { return int32(c.Int(0, -1, height-1)) })
	sides := trial.InFunc(c, 2*side+8, func(i int) byte {
		if i >= 2*side {
			return byte(constant >> (i % size * 8))
		}
		return []byte{byte(c.Rand.IntN(side)), 128}[c.Int(0, 0, 3)/3]
	})
	dstPlane := rows*(before+width+after) + c.Int(0, 0, 3)
	dst, x := trial.Out[byte](c, (planes-1)*dstPlane+rows*(before+width+after)), trial.In[byte](c, planes*height*width)
	c.Run(func() {
		kernel(c.Level, dst, x, from, sides, width, before, after, leftAt, rightAt, planes, dstPlane, height*width, stream == 1)
	})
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
