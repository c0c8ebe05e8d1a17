package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/gomlx/compute/dtypes"
)

type (
	node       = *graph.Value
	attributes = graph.Attributes
)

// An emitter appends nodes to a graph. It knows no shapes: sizes are nodes too, lists of int64, which
// the graph's compiler folds as soon as it can. So one lowering serves fixed and dynamic shapes alike.
type emitter struct {
	graph     *graph.Graph
	operation string // GoMLX's, which names the nodes in errors
}

func (e *emitter) emitMany(op string, a attributes, outputs int, in ...node) []node {
	out := e.graph.AddMany(op, a, outputs, in...)
	e.last().Name = e.operation
	return out
}

func (e *emitter) last() *graph.Node { return e.graph.Nodes[len(e.graph.Nodes)-1] }

func (e *emitter) emit(op string, a attributes, in ...node) node {
	return e.emitMany(op, a, 1, in...)[0]
}
func (e *emitter) op(op string, in ...node) node { return e.emit(op, nil, in...) }

func (e *emitter) add(a, b node) node         { return e.op("Add", a, b) }
func (e *emitter) sub(a, b node) node         { return e.op("Sub", a, b) }
func (e *emitter) mul(a, b node) node         { return e.op("Mul", a, b) }
func (e *emitter) where(cond, a, b node) node { return e.op("Where", cond, a, b) }
func (e *emitter) rsqrt(x node) node          { return e.op("Reciprocal", e.op("Sqrt", x)) }

// cast gives x the storage of a type. Unlike convert, it takes every integer but a uint8 as signed.
func (e *emitter) cast(x node, to dtypes.DType) node {
	return e.emit("Cast", attributes{"to": graph.ElementType(storage[to])}, x)
}

// number returns a constant of rank 0. An integer saturates.
func (e *emitter) number(t dtypes.DType, n float64) node {
	return e.cast(graph.Constant(graph.Of(tensor.Scalar(n))), t)
}

func intList(list ...int) graph.Ints {
	wide := make(graph.Ints, len(list))
	for i, n := range list {
		wide[i] = int64(n)
	}
	return wide
}

func ints(list ...int) node {
	return graph.Constant(graph.Of(tensor.Of[int64](intList(list...), len(list))))
}

func flag(set bool) graph.Int {
	if set {
		return 1
	}
	return 0
}

func along(axis int) attributes { return attributes{"axis": graph.Int(axis)} }

// sizes lists those of some axes of x.
func (e *emitter) sizes(x node, axes ...int) node {
	return e.op("Gather", e.op("Shape", x), ints(axes...))
}

// volume is a list of one, the product of some sizes.
func (e *emitter) volume(x node, axes ...int) node { return e.op("ReduceProd", e.sizes(x, axes...)) }

func (e *emitter) concat(axis int, parts ...node) node {
	return e.emit("Concat", along(axis), parts...)
}

// reshape gives x the sizes of all the lists.
func (e *emitter) reshape(x node, lists ...node) node {
	return e.emit("Reshape", attributes{"allowzero": flag(true)}, x, e.concat(0, lists...))
}

func (e *emitter) transpose(x node, order ...int) node {
	if slices.IsSorted(order) {
		return x
	}
	return e.emit("Transpose", attributes{"perm": intList(order...)}, x)
}

// regroup makes one axis of each group of axes. Together, those are all that x has.
func (e *emitter) regroup(x node, groups ...[]int) node {
	ordered := e.transpose(x, slices.Concat(groups...)...)
	if !slices.ContainsFunc(groups, func(axes []int) bool { return len(axes) != 1 }) {
		return ordered
	}
	volumes := make([]node, len(groups))
	for i, axes := range groups {
		volumes[i] = e.volume(x, axes...)
	}
	return e.reshape(ordered, volumes...)
}

func (e *emitter) unsqueeze(x node, axes ...int) node {
	if len(axes) == 0 {
		return x
	}
	return e.op("Unsqueeze", x, ints(axes...))
}

func (e *emitter) squeeze(x node, axes ...int) node {
	if len(axes) == 0 {
		return x
	}
	return e.op("Squeeze", x, ints(axes...))
}

// narrow keeps the positions from..to-1 of an axis.
func (e *emitter) narrow(x node, axis, from, to int) node {
	return e.op("Slice", x, ints(from), ints(to), ints(axis))
}

// reduce applies a reduction of ONNX to some axes. If there are none, it leaves x as it is.
func (e *emitter) reduce(op string, x node, keep bool, axes ...int) node {
	return e.emit(op, attributes{"keepdims": flag(keep), "noop_with_empty_axes": flag(true)}, x, ints(axes...))
}

// positions returns 0 to n-1 along one of so many axes. n is a list of one.
func (e *emitter) positions(n node, axis, rank int) node {
	all := e.op("Range", e.number(dtypes.Int64, 0), n, e.number(dtypes.Int64, 1))
	return e.unsqueeze(all, otherAxes(rank, axis)...)
}
