package separable

import "github.com/lanes/lanes/internal/algo/sliding"

// plan is the passes, in their order.
type plan struct {
	passes [sliding.MaxAxes]pass
	count  int
}

// pass is a filter along an axis, of which it spans so many inputs.
type pass struct {
	Filter
	axis, inputs int
	copies       int // of each input, if that is all that the filter makes
}

// addPass keeps what lies between the passes small. It is smallest at the
// innermost axis, which is the one that may have to be transposed.
func (p *plan) addPass(next pass) {
	i := p.count
	p.passes[i], p.count = next, i+1
	for ; i > 0 && p.passes[i].turn() < p.passes[i-1].turn(); i-- {
		p.passes[i], p.passes[i-1] = p.passes[i-1], p.passes[i]
	}
}

// turn puts first the passes that skip nearly all their input, then those
// that do not enlarge it, outermost first, and then the rest, innermost first.
func (p *pass) turn() int {
	switch {
	case p.outputs() < p.inputs/p.most/16:
		return p.axis - maxRank
	case p.outputs() <= p.inputs:
		return p.axis
	}
	return 2*maxRank - p.axis
}

// step returns about how far apart in the input two neighbouring outputs lie.
func (p *pass) step() float64 { return float64(p.inputs) / float64(p.outputs()) }

// inputsOf returns about how many inputs n neighbouring outputs span.
func (p *pass) inputsOf(n int) int {
	return int(min(float64(p.inputs), float64(n-1)*p.step()+float64(p.most-1)*float64(p.dilation)+1))
}

// tileOf halves the axes of dst, outermost first, until a tile fits the cache or smaller ones would be slow.
func (p *plan) tileOf(dst extents, elementBytes int) extents {
	const tileBytes = 64 << 10
	tile := dst
	for axis := range maxRank {
		for tile[axis] > 1 && p.bulk(tile) > tileBytes/elementBytes {
			half := tile
			if half[axis] = (tile[axis] + 1) / 2; !p.isEfficient(half, axis) {
				break
			}
			tile = half
		}
	}
	return tile
}

// bulk returns the most elements that lie between two passes over a tile. Its input
// and its output only stream through the cache, so they count for less.
func (p *plan) bulk(tile extents) int {
	const streamed = 8
	bulk := tile.product(0, maxRank) / streamed
	for i := p.count - 1; i >= 0; i-- {
		axis := p.passes[i].axis
		if tile[axis] = p.passes[i].inputsOf(tile[axis]); i > 0 {
			bulk = max(bulk, tile.product(0, maxRank))
		}
	}
	return max(bulk, tile.product(0, maxRank)/streamed)
}

// isEfficient reports whether a tile that was just cut along an axis still
// repeats little of its neighbours' work, has long runs, and fills the lanes.
func (p *plan) isEfficient(tile extents, cut int) bool {
	const mostRepeated, shortestRun = 1.3, 1024
	smallest, largest := tile, tile
	for i := range p.count {
		axis := p.passes[i].axis
		inputs := p.passes[i].inputsOf(tile[axis])
		smallest[axis], largest[axis] = min(inputs, tile[axis]), max(inputs, tile[axis])
	}
	for i := range p.count {
		switch pass := &p.passes[i]; {
		case pass.axis == cut:
			// All that a tile spans costs time if an earlier pass makes it, or if it is transposed.
			spanIsWork := i > 0 || smallest.product(cut+1, maxRank) < narrow
			if spanIsWork && float64(pass.inputsOf(tile[cut])) > mostRepeated*float64(tile[cut])*pass.step() {
				return false
			}
		case pass.axis > cut && tile.product(pass.axis+1, maxRank) < narrow && smallest.product(0, pass.axis) < turnedRows/2:
			return false
		}
	}
	return largest.product(cut, maxRank) >= shortestRun
}
