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
func (f *function) Sort(comparator compute.Function, axis int, _ bool, inputs ...compute.Value) (_ []compute.Value, err error) {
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
	if i, descending, ok := plainOrder(precedes.graph); ok {
		order = f.topK(keys[i].node, axis, f.sizes(keys[i].node, axis), descending)[1]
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

// plainOrder reports whether a comparator is just < or > of one key. The kernels then sort without it.
func plainOrder(comparator *graph.Graph) (key int, descending, ok bool) {
	i := slices.IndexFunc(comparator.Nodes, func(n *graph.Node) bool { return slices.Equal(n.Outputs, comparator.Outputs) })
	if i < 0 || comparator.Nodes[i].Op != "Less" && comparator.Nodes[i].Op != "Greater" {
		return 0, false, false
	}
	n := comparator.Nodes[i]
	a, b := slices.Index(comparator.Inputs, n.Inputs[0]), slices.Index(comparator.Inputs, n.Inputs[1])
	return a / 2, (n.Op == "Greater") == (a < b), a >= 0 && a^1 == b
}

// topK returns the best elements along an axis, and their positions.
func (e *emitter) topK(x node, axis int, k node, largest bool) []node {
	return e.emitMany("TopK", attributes{"axis": graph.Int(axis), "largest": flag(largest)}, 2, x, k)
}

func (f *function) FusedTopK(operand compute.Value, k int, config compute.FusedTopKConfig) (values, indices compute.Value, err error) {
	defer f.building("FusedTopK")(&err)
	x := f.operand(operand)
	shape, indexShape, err := shapeinference.FusedTopK(x.shape, k, config)
	check(err)
	best := f.topK(f.ordered(x.node, shape.DType), config.Axis, ints(k), !config.Smallest)
	return f.result(shape, f.unordered(best[0], shape.DType)), f.result(indexShape, f.cast(best[1], dtypes.Int32)), nil
}
