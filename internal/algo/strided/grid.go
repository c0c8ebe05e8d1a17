package strided

// MaxOperands is the most arrays that one walk covers, the output included.
const MaxOperands = 5

// loop is one level of a grid, with a stride for each operand.
type loop struct {
	size    int
	strides [MaxOperands]int
}

// grid is a nest of loops, outermost first, that visits several arrays in step.
// Operand 0 is the output.
type grid struct {
	rank   int
	loops  [MaxRank]loop
	starts [MaxOperands]int
}

// span sets g to the fewest loops that cover the arrays, which broadcast to the
// first. The loops follow the memory of the first, upwards.
func (g *grid) span(arrays []*Array) {
	out := arrays[0]
	for k, a := range arrays {
		g.starts[k] = a.Offset
	}
	for axis, size := range out.List() {
		if size == 1 {
			continue
		}
		next := loop{size: size}
		for k, a := range arrays {
			next.strides[k] = a.StrideAs(axis, out.Rank)
			if out.Strides[axis] < 0 {
				g.starts[k] += (size - 1) * next.strides[k]
				next.strides[k] = -next.strides[k]
			}
		}
		at := g.rank
		for ; at > 0 && g.loops[at-1].strides[0] < next.strides[0]; at-- {
			g.loops[at] = g.loops[at-1]
		}
		g.loops[at] = next
		g.rank++
	}
	g.merge()
	if g.rank == 0 {
		g.rank, g.loops[0] = 1, loop{size: 1}
	}
}

// merge joins neighbouring loops wherever every operand runs on evenly from one into the other.
func (g *grid) merge() {
	rank := 0
	for i := range g.rank {
		if inner := &g.loops[i]; rank > 0 && g.loops[rank-1].continues(inner) {
			g.loops[rank-1] = loop{g.loops[rank-1].size * inner.size, inner.strides}
		} else {
			g.loops[rank] = *inner
			rank++
		}
	}
	g.rank = rank
}

func (l *loop) continues(inner *loop) bool {
	for k, stride := range &inner.strides {
		if l.strides[k] != stride*inner.size {
			return false
		}
	}
	return true
}

// crossing returns a loop along which some input is contiguous while the
// innermost loop skips through it, as in a transpose. It returns -1 if there is none.
func (g *grid) crossing() int {
	for k, stride := range &g.loops[g.rank-1].strides {
		for i := g.rank - 2; i >= 0 && abs(stride) > 1; i-- {
			if abs(g.loops[i].strides[k]) == 1 {
				return i
			}
		}
	}
	return -1
}

// tiling cuts a grid into boxes that fit the cache.
type tiling struct {
	grid
	extents [MaxRank]int // of a whole tile
	across  [MaxRank]int // how many tiles there are along each loop
	count   int
}

// cut chooses tiles of at most room elements. An innermost loop of at least
// longEnough gets tiles of its own.
func (t *tiling) cut(room, longEnough int) {
	const wholeVectors, leastRun, mostCrossed = 64, 128, 256
	crossing, crossed := t.crossing(), 1
	if crossing >= 0 {
		crossed = min(t.loops[crossing].size, max(1, room/leastRun), mostCrossed)
		room /= crossed
	}
	t.count = 1
	for i := t.rank - 1; i >= 0; i-- {
		if i == crossing {
			room *= crossed
		}
		size := t.loops[i].size
		extent := min(size, room)
		if wholeVectors < extent && extent < size {
			extent -= extent % wholeVectors
		}
		if room /= extent; i == t.rank-1 && crossing < 0 && size >= longEnough {
			room = 1
		}
		t.extents[i], t.across[i] = extent, (size-1)/extent+1
		t.count *= t.across[i]
	}
}

// tile is one box of a tiling. Its loops have the strides of the grid's.
type tile struct {
	sizes  [MaxRank]int
	starts [MaxOperands]int
}

// locate sets box to the tile with the given number.
func (t *tiling) locate(box *tile, number int) {
	box.starts = t.starts
	for i := t.rank - 1; i >= 0; i-- {
		l, first := &t.loops[i], 0
		if across := t.across[i]; across > 1 {
			first, number = number%across*t.extents[i], number/across
			for k, stride := range &l.strides {
				box.starts[k] += first * stride
			}
		}
		box.sizes[i] = min(t.extents[i], l.size-first)
	}
}
