package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func scatterAddRows[T elem.Number, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, []I)) {
	count, cols, rows := c.Len(), 1, c.Int(1000, 1, 9)
	if c.Int(0, 0, 2) > 0 {
		count, cols = c.Int(0, 0, 9), c.Len()+1
	}
	dst, x, idx := trial.Updated(c, trial.In[T](c, rows*cols)), trial.In[T](c, count*cols), trial.Indices[I](c, count, rows)
	c.Run(func() { kernel(c.Level, dst, x, cols, idx) })
}
