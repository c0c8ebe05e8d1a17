package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/test/trial"
)

// overlappingBoxes mostly has the corners in order, since other boxes overlap nothing.
func overlappingBoxes(c *trial.Case, n int, alwaysOrdered bool) []float32 {
	boxes := trial.In[float32](c, 4*n)
	for at := 0; at < len(boxes); at += 4 {
		if box := (*[4]float32)(boxes[at:]); alwaysOrdered || c.Int(1, 0, 5) > 0 {
			*box = generic.OrderedBox(*box)
		}
	}
	return boxes
}

func columnsOfBoxes(c *trial.Case, boxes []float32, offset float32) []float32 {
	columns := trial.InFunc(c, len(boxes)/4*5, func(int) float32 { return 0 })
	generic.BoxColumns(columns, boxes, offset)
	return columns
}

// stridedLength is the length of rows that start stride apart, without a gap after the last.
func stridedLength(rows, width, stride int) int { return max(0, (rows-1)*stride+width) * min(rows, 1) }

func boxColumns(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, float32)) {
	dst, boxes, offset := trial.Out[float32](c, 5*c.Len()), trial.In[float32](c, 4*c.Len()), pixelOffset(c)
	c.Run(func() { kernel(c.Level, dst, boxes, offset) })
}

// boxPairs draws some boxes, the columns of others, and room for each pair.
func boxPairs(c *trial.Case, offset float32) (dst, boxes, columns []float32, stride int) {
	rows, stride := c.Int(8, 0, 5), c.Len()+c.Int(0, 0, 3)
	boxes, columns = overlappingBoxes(c, rows, false), columnsOfBoxes(c, overlappingBoxes(c, c.Len(), false), offset)
	return trial.Out[float32](c, stridedLength(rows, c.Len(), stride)), boxes, columns, stride
}

func pairwiseIoU(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, int, float32)) {
	offset := pixelOffset(c)
	dst, boxes, columns, stride := boxPairs(c, offset)
	c.Run(func() { kernel(c.Level, dst, boxes, columns, stride, offset) })
}

func raiseToIoU(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, float32)) {
	offset := pixelOffset(c)
	boxes, columns := overlappingBoxes(c, c.Len(), false), columnsOfBoxes(c, overlappingBoxes(c, c.Int(8, 0, 6), false), offset)
	best := trial.Updated(c, trial.InFunc(c, c.Len(), func(int) float32 { return float32(c.Rand.IntN(2)) / 8 }))
	c.Run(func() { kernel(c.Level, best, boxes, columns, offset) })
}

func suppress(c *trial.Case, kernel func(dispatch.Level, []int32, []float32, []float32, []int32, []int32, []int32, int, float32) int) {
	n := c.Len()
	boxes, order := overlappingBoxes(c, n, false), trial.Indices[int32](c, n, n)
	classes := trial.Indices[int32](c, n*c.Int(0, 0, 1), 3)
	room, threshold, cut := max(1, c.Int(300, n/4, 2*n)), float32(c.Int(2, 0, 4))/4, c.Int(0, 0, n)
	kept, tiles, count := trial.Out[int32](c, room), trial.Scratch[float32](c, generic.SuppressTiles(room)), 0
	hints := trial.Scratch[int32](c, generic.SuppressHints)
	c.Run(func() {
		if count = kernel(c.Level, kept, tiles, boxes, classes, order[:cut], hints, 0, threshold); count < room {
			count = kernel(c.Level, kept, tiles, boxes, classes, order[cut:], hints, count, threshold)
		}
	})
	trial.Result(c, count)
}

func decayScores(c *trial.Case, kernel func(dispatch.Level, []float32, []float32, []float32, []int32, int32, float32, float32)) {
	box, columns := overlappingBoxes(c, 1, true), columnsOfBoxes(c, overlappingBoxes(c, c.Len(), true), 0)
	classes, threshold, sigma := trial.Indices[int32](c, c.Len(), 2), float32(c.Int(1, 0, 3))/8, float32(c.Int(1, 0, 1))/2
	scores := trial.Updated(c, trial.In[float32](c, c.Len()))
	if sigma > 0 {
		trial.Near(c, scores, trial.Within(3e-45, 4e-7))
	}
	if c.Timed() {
		clear(scores) // or repeated calls would take them down to subnormal numbers
	}
	c.Run(func() { kernel(c.Level, scores, columns, box, classes, 1, threshold, sigma) })
}
