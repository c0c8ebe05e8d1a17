package testers

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/trial"
)

const itemPositionBits = 12

func item(c *trial.Case, position int) int64 {
	return 1<<generic.ItemBits | trial.Value[int64](c)<<itemPositionBits&(1<<generic.ItemBits-1) | int64(position)
}

func items(c *trial.Case, n int) []int64 {
	return trial.InFunc(c, n, func(i int) int64 { return item(c, i) })
}

func packItems[K elem.Index](c *trial.Case, kernel func(dispatch.Level, []int64, []K, K, int, int, int)) {
	dst, keys := trial.Out[int64](c, c.Len()), trial.In[K](c, c.Len())
	least := slices.Min(append(slices.Clone(keys), 0))
	drop, first := max(0, 8*elem.Size[K]()+itemPositionBits-generic.ItemBits)+c.Int(0, 0, 3), c.Int(0, 0, 100)
	c.Run(func() { kernel(c.Level, dst, keys, least, drop, itemPositionBits, first) })
}

func partitionItems(c *trial.Case, kernel func(dispatch.Level, []int64, []int64, int64) int) {
	n, gap := c.Len(), 16*c.Int(0, 0, 2)
	if n < 16 {
		gap += 16
	}
	dst, from, pivot, below := trial.Scratch[int64](c, n+gap), items(c, n), item(c, n/2), 0
	c.Run(func() { below = kernel(c.Level, dst, from, pivot) })
	slices.Sort(trial.Result(c, dst[:below]...))
	slices.Sort(trial.Result(c, dst[below+gap:]...))
}

func sortItems[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []int64, int, int, int)) {
	n, room, level := c.Len()%129, 32, c.Level
	if n > room {
		if room = 128; level != dispatch.AVX512 {
			level = dispatch.Generic
		}
	}
	dst, from, first := trial.Scratch[I](c, room), items(c, room), c.Int(0, 0, 9)
	c.Run(func() { kernel(level, dst, from, n, itemPositionBits, first) })
	trial.Result(c, dst[:n]...)
}
