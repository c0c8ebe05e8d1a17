package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
)

// matchGreedily is the bipartite matcher's first step. It sorts nothing: an anchor and
// a box that are each other's best free choice would be joined whatever the rest do. So
// it goes from a box to its best anchor, from there to that anchor's best box, and so on.
// The pairs get better along this chain, until its last two choose each other. Nothing
// enters the chain twice, so each row and column is searched a few times, ties or not.
func (s *matching) matchGreedily(matches []int32, threshold float32) {
	var a arena
	defer a.release()
	g := greedy{matching: s, arena: &a, anchorTaken: borrow[bool](&a, s.n), boxTaken: borrow[bool](&a, s.m)}
	clear(g.anchorTaken)
	clear(g.boxTaken)
	pairs := min(s.n, s.m)
	chain := borrow[int32](&a, 2*pairs+1)[:0] // boxes and anchors in turn
	for first := 0; first < s.m && pairs > 0; first++ {
		if g.boxTaken[first] || s.top[first] <= threshold {
			continue
		}
		for chain = append(chain, int32(first)); len(chain) > 0; {
			last := len(chain) - 1
			var iou float32
			var choice int32
			if last%2 == 0 {
				iou, choice = g.freeAnchorFor(chain[last])
			} else {
				iou, choice = g.freeBoxFor(chain[last])
			}
			switch {
			case iou <= threshold: // only the first can be left without a choice
				chain = chain[:0]
			case last == 0 || choice != chain[last-1]:
				chain = append(chain, choice)
			default:
				box, anchor := chain[last], choice
				if last%2 == 1 {
					box, anchor = anchor, box
				}
				matches[anchor], g.anchorTaken[anchor], g.boxTaken[box] = box, true, true
				chain, pairs = chain[:last-1], pairs-1
			}
		}
	}
}

// greedy finds the best free choices. Most are those of the survey, so it makes room for a search only when it needs one.
type greedy struct {
	*matching
	arena                 *arena
	anchorTaken, boxTaken []bool

	rowRoom    []float32
	boxColumns boxColumns
	strip      []float32 // the columns from..to-1 of the matrix, as rows
	from, to   int
	transposed int // columns so far
}

func (g *greedy) freeAnchorFor(box int32) (iou float32, anchor int32) {
	if anchor := g.topAnchor[box]; !g.anchorTaken[anchor] {
		return g.top[box], anchor
	}
	if g.matrix == nil {
		return g.bestFree(g.columnRoom, g.column(int(box)), g.anchorTaken)
	}
	return g.bestFree(g.columnRoom, g.matrixColumn(int(box)), g.anchorTaken)
}

// matrixColumn transposes a column with the neighbours that share its cache lines; or,
// once such strips have cost twice as much, the whole matrix.
func (g *greedy) matrixColumn(box int) []float32 {
	const width = 16
	if box < g.from || box >= g.to {
		g.from = box / width * width
		g.to = min(g.from+width, g.m)
		if g.transposed > 2*g.m {
			g.from, g.to, g.strip = 0, g.m, borrow[float32](g.arena, len(g.matrix))
		} else if g.strip == nil {
			g.strip = borrow[float32](g.arena, min(width, g.m)*g.n)
		}
		flat.Transpose(g.level, g.strip, g.matrix[g.from:], g.n, g.to-g.from, g.n, g.m)
		g.transposed += g.to - g.from
	}
	return g.strip[(box-g.from)*g.n:][:g.n]
}

func (g *greedy) freeBoxFor(anchor int32) (iou float32, box int32) {
	if box := g.bestBox[anchor]; !g.boxTaken[box] {
		return g.best[anchor], box
	}
	if g.rowRoom == nil {
		if g.rowRoom = borrow[float32](g.arena, g.m); g.matrix == nil {
			g.boxColumns = newBoxColumns(g.level, borrow[float32](g.arena, 5*g.m), g.boxes, Continuous)
		}
	}
	if g.matrix != nil {
		return g.bestFree(g.rowRoom, g.matrix[int(anchor)*g.m:][:g.m], g.boxTaken)
	}
	g.boxColumns.iou(g.level, g.rowRoom, boxAt(g.anchors, anchor)[:]) // IoU is symmetric to the bit
	return g.bestFree(g.rowRoom, g.rowRoom, g.boxTaken)
}

// bestFree is bestOf for the elements of x that are not taken. It overwrites room, which may be x.
func (g *greedy) bestFree(room, x []float32, taken []bool) (float32, int32) {
	dispatch.WhereScalar(g.level, room, taken, -infinity, x)
	return bestOf(g.level, room, skipNaN)
}
