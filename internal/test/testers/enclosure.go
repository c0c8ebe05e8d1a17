package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/trial"
)

func pairwiseMeasure(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, int)) {
	dst, boxes, columns, stride := boxPairs(c, 0)
	c.Run(func() { kernel(c.Level, dst, boxes, columns, stride) })
}

func pairwiseCIoU(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []float32, []float32, int)) {
	dst, boxes, columns, stride := boxPairs(c, 0)
	angles, columnAngles := trial.In[float32](c, len(boxes)/4), trial.In[float32](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, boxes, columns, angles, columnAngles, stride) })
}
