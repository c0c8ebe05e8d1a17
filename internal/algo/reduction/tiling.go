// Package reduction reduces and scans arrays over any axes, in tiles that stay in the
// cache. The shape alone decides the tiles and the order in which their results are
// combined, so no result depends on strides or workers, and no input is copied whole.
package reduction

import (
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/strided"
)

// tileLen is the most elements in a tile. A long row is thus cut where flat.Reduce cuts it.
const tileLen = flat.ReducePiece

// Axes has a bit for each axis that is reduced.
type Axes uint8

// Neighbouring axes that are all kept, or all reduced, form a group. Groups are numbered
// from the innermost, and their kinds alternate. The first two may have no axes.
const (
	kept = iota
	reduced
	mostGroups = strided.MaxRank + 1
)

// tiling cuts a shape that is not empty into tiles. Each is contiguous, unless it is a strip
// of columns; and the results of each are contiguous.
type tiling struct {
	groups int
	sizes  [mostGroups]int
	steps  [mostGroups]int // the sizes of a full tile
	ends   [mostGroups]int // the axis after the group's last
	counts [2]int          // of tiles, along all the groups of each kind
}

// outline is how a job wants wide rows cut.
type outline struct {
	strip int // the fewest columns that are left together
	// wide is the width from which tall tiles are cut to fewRows, or 0. A kernel that runs down
	// the columns reads all rows at once, and rows a page apart compete for a cache's few ways.
	wide int
}

const fewRows = 16

func (t *tiling) cut(sizes []int, axes Axes, o outline) {
	g := 0
	t.sizes[0], t.sizes[1], t.ends[0] = 1, 1, len(sizes)
	for axis := len(sizes) - 1; axis >= 0; axis-- {
		if sizes[axis] > 1 && int(axes>>axis&1) != g%2 {
			g++
			t.sizes[g], t.ends[g] = 1, axis+1
		}
		t.sizes[g] *= sizes[axis]
	}
	t.groups, t.counts = max(2, g+1), [2]int{1, 1}
	room := tileLen
	for g, size := range t.sizes[:t.groups] {
		most := room
		switch {
		case g == 0:
			most = max(o.strip, tileLen/t.sizes[1])
		case g == 1 && o.wide > 0 && t.steps[0] >= o.wide && size > 2*fewRows:
			most, room = min(room, fewRows), 0
		}
		t.steps[g] = min(size, most)
		room = max(1, room/t.steps[g])
		if size > most {
			t.counts[g%2] *= (size-1)/most + 1
		}
	}
}

// inStrips reports whether tiles have only some of the columns. They are then a single plane.
func (t *tiling) inStrips() bool { return t.steps[0] < t.sizes[0] }

// tile is a range of each group.
type tile struct {
	groups        int
	starts, sizes [mostGroups]int
}

// move makes b the tile with the given number along the groups of one kind.
func (t *tiling) move(b *tile, kind, number int) {
	b.groups = t.groups
	for g := kind; g < t.groups; g += 2 {
		size, step, start := t.sizes[g], t.steps[g], 0
		if step < size {
			count := (size-1)/step + 1
			start, number = number%count*step, number/count
		}
		b.starts[g], b.sizes[g] = start, min(step, size-start)
	}
}

// start returns the position of a tile's first element in the row-major input.
func (t *tiling) start(b *tile) (at int) {
	for g := t.groups - 1; g >= 0; g-- {
		at = at*t.sizes[g] + b.starts[g]
	}
	return at
}

// results returns the range of a tile's results in the row-major output.
func (t *tiling) results(b *tile) (from, to int) {
	n, stride := 1, 1
	for g := kept; g < t.groups; g += 2 {
		from, n, stride = from+b.starts[g]*stride, n*b.sizes[g], stride*t.sizes[g]
	}
	return from, from + n
}

// product multiplies the sizes of every step-th group from first up to end.
func product(sizes *[mostGroups]int, first, end, step int) int {
	n := 1
	for g := first; g < end; g += step {
		n *= sizes[g]
	}
	return n
}

// terms returns how many elements make up each result.
func (t *tiling) terms() int { return product(&t.sizes, reduced, t.groups, 2) }

func (b *tile) len() int { return product(&b.sizes, 0, b.groups, 1) }

// lines is contiguous planes, each of size rows and width columns. The lines run down the columns.
type lines struct{ planes, size, width int }

// lines returns the tile as seen along its innermost reduced group.
func (b *tile) lines() lines { return lines{product(&b.sizes, 2, b.groups, 1), b.sizes[1], b.sizes[0]} }
