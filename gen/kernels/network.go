package kernels

import (
	"slices"

	"github.com/lanes/lanes/gen/simd"
)

// network is a bitonic sort under way. Each bit of an element's place in the
// sequence is held either by the number of its vector or by that of its lane.
// Comparing across vectors needs no shuffle, so bits are moved there on demand.
type network struct {
	vs                 []simd.Vec
	inVectors, inLanes []int // the bit of the place that each bit of these numbers holds
}

// sortVectors sorts the lanes of a power of two of vectors, at least two, as one sequence.
func sortVectors(vs []simd.Vec) []simd.Vec {
	n := network{vs: vs}
	places := log2(len(vs) * vs[0].Lanes())
	for bit := range places {
		if bit < log2(len(vs)) {
			n.inVectors = append(n.inVectors, bit)
		} else {
			n.inLanes = append(n.inLanes, bit)
		}
	}
	for top := range places {
		n.reverseUpperHalves(top, n.toVectors(top, top))
		for bit := top; bit >= 0; bit-- {
			n.eachPair(n.toVectors(bit, top), func(a, b simd.Vec) (simd.Vec, simd.Vec) { return a.FastMin(b), a.FastMax(b) })
		}
	}
	for bit := range n.inLanes {
		if n.inLanes[bit] != bit {
			n.exchange(n.toVectors(bit, places-1), bit)
		}
	}
	sorted := make([]simd.Vec, len(vs))
	for i, v := range n.vs {
		place := 0
		for at, bit := range n.inVectors {
			place |= i >> at & 1 << bit
		}
		sorted[place/v.Lanes()] = v
	}
	return sorted
}

func (n network) eachPair(vectorBit int, op func(a, b simd.Vec) (simd.Vec, simd.Vec)) {
	for i := range n.vs {
		if j := i | 1<<vectorBit; j != i {
			n.vs[i], n.vs[j] = op(n.vs[i], n.vs[j])
		}
	}
}

// toVectors returns the bit of the vector number that holds a bit of the place.
// If none does, it gives up the bit that the merge from top down needs last.
func (n network) toVectors(bit, top int) int {
	if at := slices.Index(n.inVectors, bit); at >= 0 {
		return at
	}
	wait := func(other int) int { return (bit - other + top + 1) % (top + 1) }
	at := slices.Index(n.inVectors, slices.MaxFunc(n.inVectors, func(a, b int) int { return wait(a) - wait(b) }))
	n.exchange(at, slices.Index(n.inLanes, bit))
	return at
}

// exchange swaps what a bit of the vector number and a bit of the lane number hold.
func (n network) exchange(vectorBit, laneBit int) {
	n.eachPair(vectorBit, func(a, b simd.Vec) (simd.Vec, simd.Vec) {
		half := func(side int) simd.Vec {
			return a.ShuffleWith(b, func(lane int) int { return lane>>laneBit&1*a.Lanes() + lane&^(1<<laneBit) + side<<laneBit })
		}
		return half(0), half(1)
	})
	n.inVectors[vectorBit], n.inLanes[laneBit] = n.inLanes[laneBit], n.inVectors[vectorBit]
}

// reverseUpperHalves turns each two sorted runs into one bitonic run.
func (n network) reverseUpperHalves(top, vectorBit int) {
	lower := func(held []int) (mask int) {
		for at, bit := range held {
			if bit < top {
				mask |= 1 << at
			}
		}
		return mask
	}
	before := slices.Clone(n.vs)
	for i := range n.vs {
		if i>>vectorBit&1 == 1 {
			n.vs[i] = before[i^lower(n.inVectors)].Shuffle(func(lane int) int { return lane ^ lower(n.inLanes) })
		}
	}
}
