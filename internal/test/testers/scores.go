package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/trial"
)

func bestInRows(c *trial.Case, kernel func(dispatch.Level, []float32, []int32, []float32, int, int, bool)) {
	rows, stride, keepNaN := c.Int(8, 0, 5), c.Len()+c.Int(0, 0, 3), c.Int(0, 0, 1) == 1
	best, index := trial.Out[float32](c, rows), trial.Out[int32](c, rows)
	x := trial.In[float32](c, stridedLength(rows, c.Len(), stride))
	c.Run(func() { kernel(c.Level, best, index, x, c.Len(), stride, keepNaN) })
}

func raiseColumns(c *trial.Case, kernel func(dispatch.Level, []float32, []int32, []float32, int, int, int, bool)) {
	rows, stride, first, keepNaN := c.Int(8, 0, 10), c.Len()+c.Int(0, 0, 3), c.Int(0, 0, 99), c.Int(0, 0, 1) == 1
	best, index := trial.Updated(c, trial.In[float32](c, c.Len())), trial.Out[int32](c, c.Len())
	x := trial.In[float32](c, stridedLength(rows, c.Len(), stride))
	c.Run(func() { kernel(c.Level, best, index, x, rows, stride, first, keepNaN) })
}

func foregroundAbove(c *trial.Case, kernel func(dispatch.Level, []int32, []float32, []float32, int, float32)) {
	rows, classes, threshold := c.Int(8, 0, 4), c.Len()+1, trial.Value[float32](c)
	ids, scores, x := trial.Out[int32](c, rows*classes), trial.Out[float32](c, rows*classes), trial.In[float32](c, rows*(classes+1))
	c.Run(func() { kernel(c.Level, ids, scores, x, classes, threshold) })
}

func sigmoidTargets(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32)) {
	samples := trial.In[float32](c, c.Len())
	targets, masks := trial.OutOrInPlace(c, samples), trial.Out[float32](c, c.Len())
	c.Run(func() { kernel(c.Level, targets, masks, samples) })
}
