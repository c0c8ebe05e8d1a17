package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func countOutside[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, I, I) int) {
	idx, a, b, n := trial.In[I](c, c.Len()), trial.Value[I](c), trial.Value[I](c), 0
	c.Run(func() { n = kernel(c.Level, idx, min(a, b), max(a, b)) })
	trial.Result(c, n)
}

// nearlyInside draws indices that are in 0..hi but for at most one, which may be out by a single bit.
func nearlyInside[I elem.Index](c *trial.Case, hi int) []I {
	odd := c.Int(c.Len(), 0, 2*c.Len())
	return trial.InFunc(c, c.Len(), func(at int) I {
		i := I(c.Rand.IntN(hi + 1))
		if at != odd {
			return i
		}
		return []I{-1, I(hi), I(hi) + 1, i | 1<<c.Rand.IntN(8*elem.Size[I]())}[c.Rand.IntN(4)]
	})
}

func anyOutside[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, I) int) {
	hi, n := c.Int(1000, 0, 1<<c.Int(10, 0, 30)), 0
	idx := nearlyInside[I](c, hi)
	c.Run(func() { n = kernel(c.Level, idx, I(hi)) })
	trial.Result(c, min(n, 1))
}

// resolveIndices draws indices of up to so many bits, or with 0 from -n to n-1.
func resolveIndices[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []int64, []I, int), bits int) {
	n := c.Int(1000, 1, 1<<c.Int(10, 0, 29))
	dst, idx := trial.Out[int64](c, c.Len()), trial.InFunc(c, c.Len(), func(int) I {
		if bits == 0 {
			return I(c.Rand.IntN(2*n) - n)
		}
		return I(int64(trial.Value[I](c)) << (63 - bits) >> (63 - bits))
	})
	c.Run(func() { kernel(c.Level, dst, idx, n) })
}

func gather[T elem.Element, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []T, []T, []I)) {
	x := trial.In[T](c, c.Int(2048, 1, 40))
	dst, idx := trial.Out[T](c, c.Len()), trial.Indices[I](c, c.Len(), len(x))
	c.Run(func() { kernel(c.Level, dst, x, idx) })
}

func gatherIfInside[T elem.Element, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []T, []T, []I) bool) {
	x, done := trial.In[T](c, c.Int(2048, 1, 40)), false
	dst, idx := trial.Out[T](c, c.Len()), nearlyInside[I](c, len(x)-1)
	c.Run(func() { done = kernel(c.Level, dst, x, idx) })
	trial.Result(c, done)
}

func pick[T elem.Element, I elem.Index](c *trial.Case, kernel func(dispatch.Level, []T, []T, int, []I)) {
	cols := c.Int(21, 1, 2<<c.Int(0, 0, 5))
	dst, x, idx := trial.Out[T](c, c.Len()), trial.In[T](c, c.Len()*cols), trial.Indices[I](c, c.Len(), cols)
	c.Run(func() { kernel(c.Level, dst, x, cols, idx) })
}

func gatherRows[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []byte, []byte, int, []I)) {
	size, rows, wanted := max(1, c.Len()), c.Int(16, 1, 3), c.Int(16, 0, 11)
	dst, x, idx := trial.Out[byte](c, wanted*size), trial.In[byte](c, rows*size), trial.Indices[I](c, wanted, rows)
	c.Run(func() { kernel(c.Level, dst, x, size, idx) })
}
