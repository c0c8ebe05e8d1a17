package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/trial"
)

func clip[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, T, T)) {
	x, lo, hi := trial.In[T](c, c.Len()), trial.Value[T](c), trial.Value[T](c)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, lo, hi) })
}

func clipEach[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T)) {
	clipToSlices(c, kernel, c.Len())
}

func clipColumns[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T)) {
	const heldInRegisters = 16
	cols := c.Int(256, 1, 130)
	if cols > 100 {
		cols = heldInRegisters
	}
	clipToSlices(c, kernel, cols)
}

func clipToSlices[T elem.Number](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T, []T), bounds int) {
	x, lo, hi := trial.In[T](c, c.Len()), trial.In[T](c, bounds), trial.In[T](c, bounds)
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x, lo, hi) })
}
