package gomlx

import (
	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

// generators has the graph's name for each algorithm.
var generators = map[compute.RNGAlgorithm]graph.Text{
	compute.RNGPhilox: "philox", compute.RNGThreeFry: "threefry", compute.RNGSplitMix64: "splitmix64", compute.RNGPCG: "pcg", compute.RNGChaCha8: "chacha8",
}

func (f *function) RNGBitGenerator(state handle, shape shapes.Shape, algorithm compute.RNGAlgorithm) (_, _ handle, err error) {
	defer f.building("RNGBitGenerator")(&err)
	before := f.operand(state)
	stateShape, shape, err := shapeinference.RNGBitGenerator(must(capabilities.RNGStateShape(algorithm)), before.shape, shape)
	check(err)
	settings := attributes{"generator": generators[capabilities.ResolveRNGAlgorithm(algorithm)], "to": graph.ElementType(storage[shape.DType])}
	drawn := f.emitMany("lanes.RandomBits", settings, 2, before.node, f.sizesOf(shape))
	return f.result(stateShape, drawn[1]), f.result(shape, drawn[0]), nil
}
