package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func where[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []bool, []T, []T)) {
	cond := trial.In[bool](c, c.Len())
	binary(c, func(level dispatch.Level, dst, a, b []T) { kernel(level, dst, cond, a, b) })
}

func whereScalar[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []bool, T, []T)) {
	cond := trial.In[bool](c, c.Len())
	binaryScalar(c, func(level dispatch.Level, dst, b []T, a T) { kernel(level, dst, cond, a, b) })
}

func whereElseScalar[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []bool, []T, T)) {
	cond := trial.In[bool](c, c.Len())
	binaryScalar(c, func(level dispatch.Level, dst, a []T, b T) { kernel(level, dst, cond, a, b) })
}

func relation(c *trial.Case) generic.Relation {
	return generic.Relation(c.Int(int(generic.Less), 0, int(generic.GreaterEqual)))
}

func compare[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []bool, []T, []T, generic.Relation)) {
	dst, a, b, r := trial.Out[bool](c, c.Len()), trial.In[T](c, c.Len()), trial.In[T](c, c.Len()), relation(c)
	c.Run(func() { kernel(c.Level, dst, a, b, r) })
}

func compareScalar[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []bool, []T, T, generic.Relation)) {
	dst, a, b, r := trial.Out[bool](c, c.Len()), trial.In[T](c, c.Len()), trial.Value[T](c), relation(c)
	c.Run(func() { kernel(c.Level, dst, a, b, r) })
}

func count(c *trial.Case, kernel func(dispatch.Level, []bool) int) {
	mask, n := trial.In[bool](c, c.Len()), 0
	c.Run(func() { n = kernel(c.Level, mask) })
	trial.Result(c, n)
}

func compact[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []bool) int) {
	x := trial.In[T](c, c.Len())
	compactByMask(c, func(dst []T, mask []bool) int { return kernel(c.Level, dst, x, mask) })
}

func compactIndices[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []bool, int) int) {
	first := c.Int(0, 0, 1000)
	compactByMask(c, func(dst []I, mask []bool) int { return kernel(c.Level, dst, mask, first) })
}

func compactByMask[T elem.Element](c *trial.Case, kernel func([]T, []bool) int) {
	rarity, n := max(1, c.Int(1, -12, 12)), 0
	mask := trial.InFunc(c, c.Len(), func(int) bool { return trial.Value[bool](c) && c.Rand.IntN(rarity) == 0 })
	dst := trial.Scratch[T](c, generic.Count(mask)+max(0, c.Int(0, -20, 20)))
	c.Run(func() { n = kernel(dst, mask) })
	trial.Result(c, dst[:n]...)
}
