package testers

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// entropyArgs holds the arguments of the cross-entropies, sparse and dense.
type entropyArgs[T elem.Float] struct {
	terms, grad, logits, work []T
	classes, stride           int
	scale                     T
	stream                    bool
}

func drawClassPlanes[T elem.Float](c *trial.Case) entropyArgs[T] {
	classes := c.Int(19, 1, 24)
	stride, stream := planeStride(c)
	a := drawLogits[T](c, classes, (classes-1)*stride+c.Len())
	a.stride, a.stream, a.work = stride, stream, trial.Scratch[T](c, classes*generic.EntropyWorkBytes/elem.Size[T]())
	return a
}

func drawClassRows[T elem.Float](c *trial.Case) entropyArgs[T] {
	classes := c.Int(21, 1, []int{9, 40, 200}[c.Rand.IntN(3)])
	return drawLogits[T](c, classes, classes*c.Len())
}

func drawLogits[T elem.Float](c *trial.Case, classes, size int) entropyArgs[T] {
	a := entropyArgs[T]{classes: classes, scale: T(c.Int(4, -4, 4)) / 4, logits: trial.In[T](c, size)}
	a.terms = trial.Near(c, trial.Out[T](c, c.Len()), trial.Within(lossError[T](), lossError[T]()))
	if c.Int(1, 0, 3) > 0 {
		a.grad = trial.Near(c, trial.OutOrInPlace(c, a.logits), trial.Within(lossError[T](), 0))
	}
	return a
}

func (a entropyArgs[T]) sparse(c *trial.Case) (labels []int32, weights []T) {
	labels = trial.InFunc(c, c.Len(), func(int) int32 { return int32(c.Rand.IntN(a.classes+2) - 2) })
	return labels, proportions[T](c, a.classes*c.Int(0, 0, 1), 1)
}

func (a entropyArgs[T]) dense(c *trial.Case) (targets []T, ignored []bool, weights []T) {
	return proportions(c, len(a.logits), 1/T(a.classes)), trial.In[bool](c, c.Len()), proportions[T](c, a.classes, 1)
}

// proportions returns an input of numbers from 0 to limit, a third of them 0.
func proportions[T elem.Float](c *trial.Case, n int, limit T) []T {
	return trial.InFunc(c, n, func(int) T { return limit * T(max(0, c.Rand.IntN(1500)-500)) / 1000 })
}

func crossEntropyPlanes[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []int32, []T, []T, int, int, T, bool)) {
	a := drawClassPlanes[T](c)
	labels, weights := a.sparse(c)
	c.Run(func() {
		kernel(c.Level, a.terms, a.grad, a.logits, labels, weights, a.work, a.classes, a.stride, a.scale, a.stream)
	})
}

func crossEntropyRows[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []int32, []T, int, T)) {
	a := drawClassRows[T](c)
	labels, weights := a.sparse(c)
	c.Run(func() { kernel(c.Level, a.terms, a.grad, a.logits, labels, weights, a.classes, a.scale) })
}

func denseEntropyPlanes[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []bool, []T, []T, int, int, T, bool)) {
	a := drawClassPlanes[T](c)
	targets, ignored, weights := a.dense(c)
	c.Run(func() {
		kernel(c.Level, a.terms, a.grad, a.logits, targets, ignored, weights, a.work, a.classes, a.stride, a.scale, a.stream)
	})
}

func denseEntropyRows[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []bool, []T, int, T)) {
	a := drawClassRows[T](c)
	targets, ignored, weights := a.dense(c)
	c.Run(func() { kernel(c.Level, a.terms, a.grad, a.logits, targets, ignored, weights, a.classes, a.scale) })
}

// denseRow draws the arguments that the kernels along one row share.
func denseRow[T elem.Float](c *trial.Case) (logits, targets, weights []T, top T) {
	logits = trial.InFunc(c, c.Len(), func(int) T { return T(float32(trial.Value[T](c))) }) // so that no sum overflows
	if len(logits) > 0 {
		top = slices.Max(logits)
	}
	return logits, proportions[T](c, c.Len(), 1), proportions[T](c, c.Len(), 1), top
}

func denseEntropySums[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, T) (float64, float64)) {
	logits, targets, weights, top := denseRow[T](c)
	var mass, dot float64
	c.Run(func() { mass, dot = kernel(c.Level, logits, targets, weights, top) })
	trial.Near(c, trial.Result(c, mass, dot), trial.Within(0, float64(c.Len())*0x1p-52))
}

func denseEntropyGrad[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, T, T, T)) {
	logits, targets, weights, top := denseRow[T](c)
	grad := trial.Near(c, trial.OutOrInPlace(c, logits), trial.Within(lossError[T](), 0))
	share, scale := T(c.Rand.Float64()), T(c.Int(4, -4, 4))/4
	c.Run(func() { kernel(c.Level, grad, logits, targets, weights, top, share, scale) })
}

func narrowLabels[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []int32, []I, I, I) (int, int)) {
	dst, last, ignore := trial.Out[int32](c, c.Len()), c.Int(18, 0, 1<<c.Int(4, 0, 30)), trial.Value[I](c)
	labels := trial.InFunc(c, c.Len(), func(int) I {
		return []I{ignore, I(c.Rand.IntN(last + 2)), trial.Value[I](c)}[c.Rand.IntN(3)]
	})
	var ignored, outside int
	c.Run(func() { ignored, outside = kernel(c.Level, dst, labels, I(last), ignore) })
	trial.Result(c, ignored, outside)
}
