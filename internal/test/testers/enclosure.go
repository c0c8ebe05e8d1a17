package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/trial"
)

// boxPairs draws some boxes, the columns of others, and room for each pair.
func boxPairs(c *trial.Case) (dst, boxes, columns []float32, stride int) {
	rows, stride := c.Int(8, 0, 5), c.Len()+c.Int(0, 0, 3)
	boxes, columns = overlappingBoxes(c, rows, false), columnsOfBoxes(c, overlappingBoxes(c, c.Len(), false), 0)
	return trial.Out[float32](c, stridedLength(rows, c.Len(), stride)), boxes, columns, stride
}

func pairwiseMeasure(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, int)) {
	dst, boxes, columns, stride := boxPairs(c)
	c.Run(func() { kernel(c.Level, dst, boxes, columns, stride) })
}

func pairwiseCIoU(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []float32, []float32, int)) {
	dst, boxes, columns, stride := boxPairs(c)
	angles, columnAngles := trial.In[float32](c, len(boxes)/4), trial.In[float32](c, c.Len())
	c.Run(func() { kernel(c.Level, dst, boxes, columns, angles, columnAngles, stride) })
}
