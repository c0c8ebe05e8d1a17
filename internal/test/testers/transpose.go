package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func transposition[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, int, int, int)) {
	rows, cols := c.Len()+1, c.Int(48, 1, 35)
	if c.Int(0, 0, 1) == 1 {
		rows, cols = cols, rows
	}
	dstStride, xStride := rows+c.Int(0, 0, 2), cols+c.Int(0, 0, 2)
	dst, x := trial.Out[T](c, (cols-1)*dstStride+rows), trial.In[T](c, (rows-1)*xStride+cols)
	c.Run(func() { kernel(c.Level, dst, x, rows, cols, dstStride, xStride) })
}

// interleaving draws rows and their columns: one kind as inputs and the other as outputs.
func interleaving[T elem.Element](c *trial.Case, cols int, forRows, forColumn func(*trial.Case, int) []T) (rows []T, columns [4][]T) {
	for i := range cols {
		columns[i] = forColumn(c, c.Len())
	}
	return forRows(c, cols*c.Len()), columns
}

func interleave2[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T)) {
	dst, x := interleaving(c, 2, trial.Out[T], trial.In[T])
	c.Run(func() { kernel(c.Level, dst, x[0], x[1]) })
}

func interleave3[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T)) {
	dst, x := interleaving(c, 3, trial.Out[T], trial.In[T])
	c.Run(func() { kernel(c.Level, dst, x[0], x[1], x[2]) })
}

func interleave4[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []T)) {
	dst, x := interleaving(c, 4, trial.Out[T], trial.In[T])
	c.Run(func() { kernel(c.Level, dst, x[0], x[1], x[2], x[3]) })
}

func deinterleave2[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T)) {
	x, dst := interleaving(c, 2, trial.In[T], trial.Out[T])
	c.Run(func() { kernel(c.Level, dst[0], dst[1], x) })
}

func deinterleave3[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T)) {
	x, dst := interleaving(c, 3, trial.In[T], trial.Out[T])
	c.Run(func() { kernel(c.Level, dst[0], dst[1], dst[2], x) })
}

func deinterleave4[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []T)) {
	x, dst := interleaving(c, 4, trial.In[T], trial.Out[T])
	c.Run(func() { kernel(c.Level, dst[0], dst[1], dst[2], dst[3], x) })
}
