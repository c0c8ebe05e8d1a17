package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

func clip[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, T, T)) {
	x, lo, hi := trial.In[T](c, c.Len()), trial.Value[T](c), trial.Value[T](c)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, lo, hi) })
}

func clipEach[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T)) {
	clipToSlices(c, kernel, c.Len(), c.Len())
}

func clipColumns[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T)) {
	heldInRegisters, sharedByRows := max(16, 64/elem.Size[T]()), 8<<10/min(4, elem.Size[T]())
	n, cols := c.Len(), c.Int(heldInRegisters, 1, 140)
	switch {
	case cols > 130:
		cols = sharedByRows + c.Len()%70
		n += c.Int(0, 1, 4) * cols
	case cols > 100:
		cols = heldInRegisters
	}
	clipToSlices(c, kernel, n, cols)
}

func clipToSlices[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T), n, bounds int) {
	x, lo, hi := trial.In[T](c, n), trial.In[T](c, bounds), trial.In[T](c, bounds)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, lo, hi) })
}
