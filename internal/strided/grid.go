package strided

// MaxOperands is the most arrays that one walk covers, the output included.
const MaxOperands = 5

// axis is one loop of a walk. Its strides are in bytes.
type axis struct {
	size    int
	strides [MaxOperands]int
}

// grid is the nest of loops that visits several arrays in step, outermost first.
// Operand 0 is the output.
type grid struct {
	rank   int
	axes   [MaxRank]axis
	starts [MaxOperands]int
}

// span sets g to the fewest loops that cover the arrays, which broadcast to the
// first. The loops follow the memory of the first, upwards.
func (g *grid) span(arrays []*Array) {
	out := arrays[0]
	for k, a := range arrays {
		g.starts[k] = a.Offset * int(a.Width)
	}
	for i, size := range out.List() {
		if size == 1 {
			continue
		}
		next := axis{size: size}
		for k, a := range arrays {
			next.strides[k] = a.strideAs(i, out.Rank) * int(a.Width)
			if out.Strides[i] < 0 {
				g.starts[k] += (size - 1) * next.strides[k]
				next.strides[k] = -next.strides[k]
			}
		}
		at := g.rank
		for ; at > 0 && g.axes[at-1].strides[0] < next.strides[0]; at-- {
			g.axes[at] = g.axes[at-1]
		}
		g.axes[at] = next
		g.rank++
	}
	g.merge()
	if g.rank == 0 {
		g.rank, g.axes[0] = 1, axis{size: 1}
	}
}

// merge joins neighbouring loops wherever every operand runs on evenly from one into the other.
func (g *grid) merge() {
	rank := 0
	for i := range g.rank {
		if inner := &g.axes[i]; rank > 0 && g.axes[rank-1].continues(inner) {
			g.axes[rank-1] = axis{g.axes[rank-1].size * inner.size, inner.strides}
		} else {
			g.axes[rank] = *inner
			rank++
		}
	}
	g.rank = rank
}

func (outer *axis) continues(inner *axis) bool {
	for k, stride := range &inner.strides {
		if outer.strides[k] != stride*inner.size {
			return false
		}
	}
	return true
}
