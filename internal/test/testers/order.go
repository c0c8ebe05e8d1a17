package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// Sorting and selection take many kernels, and at the generic level none of
// them, so each is compared as a whole too.
func init() {
	enrol("order", "ArgSort_float32", func(c *trial.Case) { argSort(c, flat.ArgSort[float32, int64]) })
	enrol("order", "ArgSort_float64", func(c *trial.Case) { argSort(c, flat.ArgSort[float64, int32]) })
	enrol("order", "ArgSort_int16", func(c *trial.Case) { argSort(c, flat.ArgSort[int16, int64]) })
	enrol("order", "Rank_float32", func(c *trial.Case) { argSort(c, flat.Rank[float32, int32]) })
	enrol("order", "TopK_float32", topK[float32])
	enrol("order", "TopK_int64", topK[int64])
	enrol("order", "HardNegatives_float32", hardNegatives[float32])
	enrol("order", "HardNegatives_float64", hardNegatives[float64])
}

func argMax[T elem.Number, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []T, int)) {
	rows, cols := rowShape(c)
	dst, x := trial.Out[I](c, rows), trial.In[T](c, rows*cols)
	c.Run(func() { kernel(c.Level, dst, x, cols) })
}

func argMaxColumns[T elem.Number, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []T, int, int)) {
	rows, stride, size := columnShape(c)
	dst, x := trial.Out[I](c, c.Len()), trial.In[T](c, size)
	c.Run(func() { kernel(c.Level, dst, x, rows, stride) })
}

func orderKeys[T elem.Number, K elem.Index](c *trial.Case, kernel func(dispatch.Level, []K, []T, bool)) {
	dst, x, descending := trial.Out[K](c, c.Len()), trial.In[T](c, c.Len()), c.Int(0, 0, 1) == 1
	c.Run(func() { kernel(c.Level, dst, x, descending) })
}

func negativeKeys[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []int32, []float32, []I) (int, int)) {
	dst, loss, labels := trial.Out[int32](c, c.Len()), trial.In[float32](c, c.Len()), trial.In[I](c, c.Len())
	var positives, negatives int
	c.Run(func() { positives, negatives = kernel(c.Level, dst, loss, labels) })
	trial.Result(c, positives, negatives)
}

func sortSample(c *trial.Case, kernel func(dispatch.Level, []int32)) {
	keys := trial.Updated(c, trial.In[int32](c, generic.SampleSize))
	c.Run(func() { kernel(c.Level, keys) })
}

func rankKeys[K elem.Index](c *trial.Case, kernel func(dispatch.Level, []int32, []K, int)) {
	rows, cols := c.Int(16, 1, 3), c.Len()%300+1
	dst, keys := trial.Out[int32](c, rows*cols), trial.In[K](c, rows*cols)
	c.Run(func() { kernel(c.Level, dst, keys, cols) })
}

func leastKeys(c *trial.Case, kernel func(dispatch.Level, []int32, []int32, int, int)) {
	rows, cols := c.Int(16, 1, 3), c.Len()%300+1
	k := min(cols, c.Int(5, 1, 20))
	dst, keys := trial.Out[int32](c, rows*k), trial.In[int32](c, rows*cols)
	c.Run(func() { kernel(c.Level, dst, keys, cols, k) })
}

func surveyKeys[K elem.Index](c *trial.Case, kernel func(dispatch.Level, []K) (K, K, int)) {
	keys := trial.In[K](c, c.Len()+1)
	var least, most K
	var descents int
	c.Run(func() { least, most, descents = kernel(c.Level, keys) })
	trial.Result(c, least, most, K(descents))
}

func filterKeys[K elem.Index](c *trial.Case, kernel func(dispatch.Level, []K, []K, K, K) (int, int)) {
	dst, keys, a, b := trial.Scratch[K](c, c.Len()), trial.In[K](c, c.Len()), trial.Value[K](c), trial.Value[K](c)
	var below, count int
	c.Run(func() { below, count = kernel(c.Level, dst, keys, min(a, b), max(a, b)) })
	trial.Result(c, below)
	trial.Result(c, dst[:count]...)
}

func collectKeys[K elem.Index](c *trial.Case, kernel func(dispatch.Level, []K, []K, []K, K, int) int) {
	dst, positions, keys := trial.Scratch[K](c, c.Len()), trial.Scratch[K](c, c.Len()), trial.In[K](c, c.Len())
	most, first, count := trial.Value[K](c)-K(c.Int(1, 0, 1))*2000, c.Int(0, 0, 99), 0
	c.Run(func() { count = kernel(c.Level, dst, positions, keys, most, first) })
	trial.Result(c, dst[:count]...)
	trial.Result(c, positions[:count]...)
}

func sortShape(c *trial.Case) (size, cols int, descending bool) {
	cols = max(1, c.Len())
	return c.Int(1, 1, 2) * cols, cols, c.Int(0, 0, 1) == 1
}

func argSort[T elem.Number, I elem.Index](c *trial.Case, operator func(dispatch.Level, []I, []T, int, bool)) {
	size, cols, descending := sortShape(c)
	dst, x := trial.Out[I](c, size), trial.In[T](c, size)
	c.Run(func() { operator(c.Level, dst, x, cols, descending) })
}

func topK[T elem.Number](c *trial.Case) {
	size, cols, descending := sortShape(c)
	k := c.Int(cols/40+1, 1, max(1, cols>>c.Int(0, 0, 9)))
	values, indices, x := trial.Out[T](c, size/cols*k), trial.Out[int64](c, size/cols*k), trial.In[T](c, size)
	c.Run(func() { flat.TopK(c.Level, values, indices, x, cols, k, descending) })
}

func hardNegatives[T elem.Float](c *trial.Case) {
	size, cols, _ := sortShape(c)
	ratio, atLeast, rarity := float32(c.Int(6, 0, 8))/2, c.Int(0, 0, 5), c.Int(100, 3, 40)
	labels := trial.InFunc(c, size, func(int) int64 { return []int64{-1, 2, 0}[min(2, c.Rand.IntN(rarity))] })
	dst, loss := trial.Out[bool](c, size), trial.In[T](c, size)
	c.Run(func() { flat.HardNegatives(c.Level, dst, loss, labels, cols, ratio, atLeast) })
}
