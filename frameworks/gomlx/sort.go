package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

// Sort is always stable. The comparator takes two elements of each input.
func (f *function) Sort(comparator compute.Function, axis int, _ bool, inputs ...handle) (_ []handle, err error) {
	defer f.building("Sort")(&err)
	keys := f.operands(inputs)
	require(len(keys) > 0, "there is nothing to sort")
	var pairs []shapes.Shape
	for _, key := range keys {
		require(key.shape.EqualDimensions(keys[0].shape), "the inputs have the shapes %v, want the same sizes", shapesOf(keys))
		pairs = append(pairs, shapes.Make(key.shape.DType), shapes.Make(key.shape.DType))
	}
	precedes := f.callee("the comparator", comparator, pairs)
	checkShapes("the comparator gives", shapesOf(precedes.results), condition)
	axis = fromEnd(axis, keys[0].shape.Rank())

	var order node
	if i, descending, ok := precedes.plainOrder(); ok {
		order = f.topK(f.ordered(keys[i].node, keys[i].shape.DType), axis, f.sizes(keys[i].node, axis), descending)[1]
	} else {
		order = f.emit("lanes.ArgSort", along(axis), nodesOf(keys)...)
		f.last().Body = twins{}.graph(precedes.graph)
	}
	sorted := nodesOf(keys)
	for i := range sorted {
		sorted[i] = f.emit("GatherElements", along(axis), sorted[i], order)
	}
	return f.resultsLike(keys, sorted), nil
}

// An inequality is a strict comparison, as it was before it became nodes.
type inequality struct{ lesser, greater node }

// plainOrder reports whether a comparator is just < or > of one key. The kernels then sort without it.
func (f *function) plainOrder() (key int, descending, ok bool) {
	holds := f.inequalities[f.results[0].node]
	a, b := slices.Index(f.graph.Inputs, holds.lesser), slices.Index(f.graph.Inputs, holds.greater)
	return a / 2, a > b, a >= 0 && a^1 == b
}

// topK returns the best elements along an axis, and their positions.
func (e *emitter) topK(x node, axis int, k node, largest bool) []node {
	return e.emitMany("TopK", attributes{"axis": graph.Int(axis), "largest": flag(largest)}, 2, x, k)
}

func (f *function) FusedTopK(operand handle, k int, config compute.FusedTopKConfig) (values, indices handle, err error) {
	defer f.building("FusedTopK")(&err)
	x := f.operand(operand)
	shape, indexShape, err := shapeinference.FusedTopK(x.shape, k, config)
	check(err)
	best := f.topK(f.ordered(x.node, shape.DType), config.Axis, ints(k), !config.Smallest)
	return f.result(shape, f.unordered(best[0], shape.DType)), f.result(indexShape, f.cast(best[1], dtypes.Int32)), nil
}
