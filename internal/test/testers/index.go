package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func locate[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []int64, []I, []int64, int, int)) {
	dst, idx, offsets := trial.Out[int64](c, c.Len()), trial.In[I](c, c.Len()), trial.In[int64](c, c.Len())
	first, stride := trial.Value[int](c), trial.Value[int](c)
	c.Run(func() { kernel(c.Level, dst, idx, offsets, first, stride) })
}

func indexedRows[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []byte, []byte, int, int, []I), scatters bool) {
	size, rows, wanted := max(1, c.Len()), c.Int(16, 1, 3), c.Int(16, 0, 20)
	stride := c.Int(size, 0, size+3)
	dstLen, xLen := wanted*size, (rows-1)*stride+size
	if scatters {
		dstLen, xLen = xLen, dstLen
	}
	dst, x, idx := trial.Out[byte](c, dstLen), trial.In[byte](c, xLen), trial.Indices[I](c, wanted, rows)
	c.Run(func() { kernel(c.Level, dst, x, size, stride, idx) })
}

func addRowsAt[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, []int64)) {
	count, cols, places := c.Int(16, 0, 9), c.Len()+1, c.Int(1000, 1, 40)
	dst, x, starts := trial.Updated(c, trial.In[T](c, places-1+cols)), trial.In[T](c, count*cols), trial.Indices[int64](c, count, places)
	c.Run(func() { kernel(c.Level, dst, x, cols, starts) })
}

func mirrorRows(c *trial.Case, kernel func(dispatch.Level, []byte, []byte, int, int, int, int, int)) {
	size, rows, planes := max(1, c.Len()), c.Int(4, 1, 3), c.Int(1, 1, 2)
	dstPlane, xPlane := rows*size+c.Int(0, 0, 3), c.Int(0, 0, rows*size+2)
	dst, x := trial.Out[byte](c, (planes-1)*dstPlane+rows*size), trial.In[byte](c, (planes-1)*xPlane+rows*size)
	c.Run(func() { kernel(c.Level, dst, x, size, rows, planes, dstPlane, xPlane) })
}
