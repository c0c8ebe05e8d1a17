package strided

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
)

// groups is a copy whose inner loops are so short that one table of positions
// stands for them: pixels with their channels reversed, say, or tiny matrices transposed.
// The groups follow each other in dst, and are evenly spaced in x.
type groups struct {
	inner       []flat.Loop // those of one group
	outer       flat.Loop
	rest        []flat.Loop
	size        int // of a group, in dst
	below, span int // how far a group reaches below its first element in x, and in all
}

// groupsOf makes groups of as many inner loops as stay within a size and a span, and reports whether it can.
func groupsOf(loops []flat.Loop, size, span int) (found groups, ok bool) {
	g := groups{size: 1, span: 1}
	for i, l := range loops {
		if l.DstStride != g.size || g.size > size || g.span > span {
			break
		}
		if l.XStride >= 0 {
			g.inner, g.outer, g.rest = loops[:i], l, loops[i+1:]
			found, ok = g, true
		}
		reach := (l.Count - 1) * l.XStride
		g.size, g.below, g.span = g.size*l.Count, g.below-min(0, reach), g.span+abs(reach)
	}
	return found, ok
}

// positions fills table, for whole groups, with where each element comes from, above the lowest of the first group.
func positions[I uint8 | int32](table []I, g *groups) {
	table[0] = I(g.below)
	done := 1
	repeat := func(end, stride int) {
		for i := done; i < end; i++ {
			table[i] = table[i-done] + I(stride)
		}
		done = end
	}
	for _, l := range g.inner {
		repeat(done*l.Count, l.XStride)
	}
	repeat(len(table), g.outer.XStride)
}

// shuffleGroups is move for groups that fit a window. It reports whether they do, and gain by it.
func shuffleGroups[T elem.Element](level dispatch.Level, dst, x []T, from int, loops []flat.Loop) bool {
	const fewestSteps = 4
	window := flat.ShuffleWindow[T](level)
	g, ok := groupsOf(loops, window, window)
	if !ok || g.outer.XStride == 0 || g.size == 1 && g.outer.XStride == 1 || g.outer.Count*g.size < fewestSteps*window || level == dispatch.Generic {
		return false
	}
	var columns [flat.MostShuffled]uint8
	positions(columns[:g.size], &g)
	shuffle := flat.NewColumnShuffle[T](level, columns[:g.size], g.outer.XStride)
	if shuffle.Rows == 1 && (g.size == 1 || len(g.inner) == 1 && g.inner[0].XStride == 1) { // a plain move does that
		return false
	}
	each(g.rest, 0, from-g.below, func(to, from int) { shuffle.Apply(dst[to:][:g.outer.Count*g.size], x[from:]) })
	return true
}

// smallCall is how many elements a kernel must cover to beat a gather, given the time that its call takes.
const smallCall = 128

// gatherGroups is move for groups that are smaller than a call is worth, and many. It reports whether there are such.
func gatherGroups[T elem.Element](level dispatch.Level, dst, x []T, from int, loops []flat.Loop) bool {
	const room, farthest = 4 * smallCall, 1 << 20 // so that positions fit an int32
	g, ok := groupsOf(loops, smallCall, farthest)
	if !ok || g.size == 1 || g.outer.Count*g.size < 2*smallCall || g.outer.XStride > farthest {
		return false
	}
	var table [room]int32
	together := min(room/g.size, g.outer.Count)
	positions(table[:together*g.size], &g)
	each(g.rest, 0, from-g.below, func(to, from int) {
		for first := 0; first < g.outer.Count; first += together {
			n := min(together, g.outer.Count-first)
			dispatch.Gather(level, dst[to+first*g.size:][:n*g.size], x[from+first*g.outer.XStride:][:(n-1)*g.outer.XStride+g.span], table[:n*g.size])
		}
	})
	return true
}
