package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// A handle is a value as GoMLX holds it.
type handle = compute.Value

// A value is a node's output, with what GoMLX knows of it.
type value struct {
	node  node
	shape shapes.Shape
	owner *function // nil for a constant, which every function may read
}

// operand returns a value that f may read.
func (f *function) operand(given handle) *value {
	v, ok := given.(*value)
	if !ok || v == nil {
		panic(errForeign)
	}
	require(v.owner == nil || f.sees(v.owner), "a value is another function's")
	if v.owner == nil && v.shape.DType.IsPacked() { // a constant has no nodes of its own
		return &value{f.unpackAll(v.node, v.shape), v.shape, f}
	}
	return v
}

// computable is operand for arithmetic, which packed types do not have.
func (f *function) computable(given handle) *value {
	v := f.operand(given)
	support(!v.shape.DType.IsPacked(), "computing with the packed %v", v.shape.DType)
	return v
}

// float is operand for one of a floating type.
func (f *function) float(given handle) *value {
	v := f.operand(given)
	support(v.shape.DType.IsFloat(), "the type %v, which is no float", v.shape.DType)
	return v
}

// optional is operand for one that may be left out. It then has no node, and an invalid shape.
func (f *function) optional(given handle) *value {
	if given == nil {
		return new(value)
	}
	return f.operand(given)
}

func (f *function) operands(given []handle) []*value {
	values := make([]*value, len(given))
	for i, v := range given {
		values[i] = f.operand(v)
	}
	return values
}

// result returns a node as a value of f.
func (f *function) result(shape shapes.Shape, n node) handle {
	f.checkOpen()
	check(checkShape(shape))
	f.noteAxes(shape, n)
	return &value{n, shape, f}
}

// resultsLike returns nodes as values with the shapes of others.
func (f *function) resultsLike(models []*value, nodes []node) []handle {
	results := make([]handle, len(nodes))
	for i, n := range nodes {
		results[i] = f.result(models[i].shape, n)
	}
	return results
}

func shapesOf(values []*value) []shapes.Shape {
	list := make([]shapes.Shape, len(values))
	for i, v := range values {
		list[i] = v.shape
	}
	return list
}

func nodesOf(values []*value) []node {
	list := make([]node, len(values))
	for i, v := range values {
		list[i] = v.node
	}
	return list
}
