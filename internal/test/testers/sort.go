package testers

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

const itemPositionBits = 12

func item(c *trial.Case, position int) int64 {
	return 1<<generic.ItemBits | trial.Value[int64](c)<<itemPositionBits&(1<<generic.ItemBits-1) | int64(position)
}

func items(c *trial.Case, n int) []int64 {
	return trial.InFunc(c, n, func(i int) int64 { return item(c, i) })
}

func packItems[D, K elem.Index](c *trial.Case, kernel func(dispatch.Level, []D, []K, K, int, int, int)) {
	dst, keys := trial.Out[D](c, c.Len()), trial.In[K](c, c.Len())
	least := slices.Min(append(slices.Clone(keys), 0))
	drop, first := max(0, 8*elem.Size[K]()+itemPositionBits-generic.ItemBits)+c.Int(0, 0, 3), c.Int(0, 0, 100)
	c.Run(func() { kernel(c.Level, dst, keys, least, drop, itemPositionBits, first) })
}

func partitionItems[K elem.Index](c *trial.Case, kernel func(dispatch.Level, []K, []K, K) int) {
	n := c.Len() + 16
	dst, from, pivot, below := trial.Scratch[K](c, n), trial.In[K](c, n), trial.Value[K](c), 0
	c.Run(func() { below = kernel(c.Level, dst, from, pivot) })
	slices.Sort(trial.Result(c, dst[:below]...))
	slices.Sort(trial.Result(c, dst[below:]...))
}

func partitionBlock(c *trial.Case, kernel func(dispatch.Level, []int64, []int64, []int64, []int64, int64) int) {
	n, room := c.Len(), max(16, c.Len())
	lower, upper := trial.Scratch[int64](c, room), trial.Scratch[int64](c, room)
	from, next, pivot, below := trial.In[int64](c, n), trial.In[int64](c, n), trial.Value[int64](c), 0
	c.Run(func() { below = kernel(c.Level, lower, upper, from, next, pivot) })
	slices.Sort(trial.Result(c, lower[:below]...))
	slices.Sort(trial.Result(c, upper[room-(n-below):]...))
}

// networkFor returns the size of a network for n items, and a level that has it. AVX-512's is four times the usual one.
func networkFor(c *trial.Case, n, usual int) (size int, level dispatch.Level) {
	switch {
	case n <= usual:
		return usual, c.Level
	case c.Level == dispatch.AVX512:
		return 4 * usual, c.Level
	}
	return 4 * usual, dispatch.Generic
}

func sortItems[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []int64, int, int, int)) {
	n := c.Len() % 129
	room, level := networkFor(c, n, 32)
	dst, from, first := trial.Scratch[I](c, room), items(c, room), c.Int(0, 0, 9)
	c.Run(func() { kernel(level, dst, from, n, itemPositionBits, first) })
	trial.Result(c, dst[:n]...)
}

func unpackItems[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []int64, int)) {
	dst, from := trial.Out[I](c, c.Len()), items(c, c.Len())
	c.Run(func() { kernel(c.Level, dst, from, itemPositionBits) })
}

func packNarrowItems(c *trial.Case, kernel func(dispatch.Level, []int32, []int32, int32, int32, float32, int)) {
	dst, keys := trial.Out[int32](c, c.Len()), trial.In[int32](c, c.Len())
	gap, center, scale := trial.Value[int32](c)&math.MaxInt32, trial.Value[int32](c), float32(c.Int(1, 1, 999))/1e7
	c.Run(func() { kernel(c.Level, dst, keys, gap, center, scale, itemPositionBits) })
}

func sortNarrowItems(c *trial.Case, kernel func(dispatch.Level, []int32, []int32, int)) {
	n := (c.Len() + 128*c.Int(0, 0, 1)) % 257
	room, level := networkFor(c, n, 64)
	dst, from := trial.Scratch[int32](c, room), trial.In[int32](c, room)
	c.Run(func() { kernel(level, dst, from, n) })
	trial.Result(c, dst[:n]...)
}

func unpackNarrowItems[I elem.Index](c *trial.Case, kernel func(dispatch.Level, []I, []int32, []int32, int) int) {
	dst, ties, from := trial.Out[I](c, c.Len()), trial.Scratch[int32](c, c.Len()), trial.In[int32](c, c.Len()+1)
	positionBits, count := c.Int(itemPositionBits, 1, 30), 0
	c.Run(func() { count = kernel(c.Level, dst, ties, from, positionBits) })
	trial.Result(c, ties[:count]...)
}
