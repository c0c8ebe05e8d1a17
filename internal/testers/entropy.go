package testers

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/trial"
)

// classPlanes holds the arguments that the cross-entropies over planes share.
type classPlanes[T elem.Float] struct {
	terms, grad, logits, work []T
	classes, stride           int
	scale                     T
}

func drawClassPlanes[T elem.Float](c *trial.Case) classPlanes[T] {
	p := classPlanes[T]{classes: c.Int(19, 1, 24), stride: c.Len() + c.Int(0, 0, 3), scale: T(c.Int(4, -4, 4)) / 4}
	p.logits = trial.In[T](c, (p.classes-1)*p.stride+c.Len())
	p.work = trial.Scratch[T](c, p.classes*generic.EntropyWorkBytes/elem.Size[T]())
	p.terms = trial.Near(c, trial.Out[T](c, c.Len()), trial.Within(lossError[T](), lossError[T]()))
	if c.Int(1, 0, 3) > 0 {
		p.grad = trial.Near(c, trial.OutOrInPlace(c, p.logits), trial.Within(lossError[T](), 0))
	}
	return p
}

// proportions returns an input of numbers from 0 to limit, a third of them 0.
func proportions[T elem.Float](c *trial.Case, n int, limit T) []T {
	return trial.InFunc(c, n, func(int) T { return limit * T(max(0, c.Rand.IntN(1500)-500)) / 1000 })
}

func crossEntropyPlanes[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []int32, []T, []T, int, int, T)) {
	p := drawClassPlanes[T](c)
	labels := trial.InFunc(c, c.Len(), func(int) int32 { return int32(c.Rand.IntN(p.classes+2) - 2) })
	weights := proportions[T](c, p.classes*c.Int(0, 0, 1), 1)
	c.Run(func() { kernel(c.Level, p.terms, p.grad, p.logits, labels, weights, p.work, p.classes, p.stride, p.scale) })
}

func denseEntropyPlanes[T elem.Float](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T, []bool, []T, []T, int, int, T)) {
	p := drawClassPlanes[T](c)
	targets, weights := proportions(c, len(p.logits), 1/T(p.classes)), proportions[T](c, p.classes, 1)
	ignored := trial.In[bool](c, c.Len())
	c.Run(func() {
		kernel(c.Level, p.terms, p.grad, p.logits, targets, ignored, weights, p.work, p.classes, p.stride, p.scale)
	})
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

func countLabels[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, I, I) int) {
	labels, lo, hi, n := trial.In[I](c, c.Len()), trial.Value[I](c), trial.Value[I](c), 0
	c.Run(func() { n = kernel(c.Level, labels, lo, hi) })
	trial.Result(c, n)
}

func narrowLabels[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []int32, []I, I)) {
	dst, ignore := trial.Out[int32](c, c.Len()), trial.Value[I](c)
	labels := trial.InFunc(c, c.Len(), func(int) I { return []I{ignore, I(trial.Value[int32](c))}[c.Rand.IntN(2)] })
	c.Run(func() { kernel(c.Level, dst, labels, ignore) })
}
