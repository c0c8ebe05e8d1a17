package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/compute/support/sets"
)

// A source is where the size of a named axis can be read.
type source struct {
	node node
	axis int
}

func (f *function) noteAxes(shape shapes.Shape, n node) {
	for axis, name := range shape.AxisNames {
		if _, known := f.axes[name]; name != "" && !known && shape.IsAxisDynamic(axis) {
			f.axes[name] = source{n, axis}
		}
	}
}

func (f *function) axisNames() sets.Set[string] {
	names := sets.Make[string]()
	for scope := f; scope != nil; scope = scope.parent {
		for name := range scope.axes {
			names.Insert(name)
		}
	}
	return names
}

// sizeNamed returns a list of one.
func (f *function) sizeNamed(name string) node {
	for scope := f; ; scope = scope.parent {
		require(scope != nil, "no value has the dynamic axis %q", name)
		if s, ok := scope.axes[name]; ok {
			return f.sizes(s.node, s.axis)
		}
	}
}

// sizesOf lists those of a shape.
func (f *function) sizesOf(shape shapes.Shape) node {
	if !shape.IsDynamic() {
		return ints(shape.Dimensions...)
	}
	specs := make([]compute.DynamicDimensionSpec, shape.Rank())
	for axis := range specs {
		if specs[axis].Static = shape.Dimensions[axis]; shape.IsAxisDynamic(axis) {
			require(shape.AxisName(axis) != "", "axis %d of the shape %v is dynamic, and has no name", axis, shape)
			specs[axis].Name = shape.AxisName(axis)
		}
	}
	return f.sizesAsked(specs, f.sizeNamed)
}

// sizesAsked lists some. Those that have only a name come from a function.
func (f *function) sizesAsked(specs []compute.DynamicDimensionSpec, named func(string) node) node {
	lists := []node{ints()}
	for _, spec := range specs {
		if spec.Name != "" && spec.Value == nil {
			lists = append(lists, named(spec.Name))
		} else {
			lists = append(lists, f.integer(spec.Value, spec.Static))
		}
	}
	return f.concat(0, lists...)
}

// integer returns a list of one: a scalar, or else a fixed number.
func (f *function) integer(given handle, otherwise int) node {
	if given == nil {
		return ints(otherwise)
	}
	v := f.operand(given)
	require(v.shape.DType.IsInt() && v.shape.DynamicSize() == 1, "a size or a position has the shape %v, want one integer", v.shape)
	return f.reshape(f.convert(v.node, v.shape.DType, dtypes.Int64), ints(1))
}

// agreeing returns the nodes of the operands of an elementwise operation. Where their
// dynamic axes have different names, a run fails unless the sizes agree: none broadcasts.
func (f *function) agreeing(operands ...*value) []node {
	nodes, first := nodesOf(operands), map[int]*value{}
	for i, v := range operands {
		for axis := range v.shape.Rank() {
			switch model := first[axis]; {
			case !v.shape.IsAxisDynamic(axis):
			case model == nil:
				first[axis] = v
			case model.shape.AxisName(axis) != v.shape.AxisName(axis):
				before, after := axesBetween(0, axis), axesBetween(axis+1, v.shape.Rank())
				nodes[i] = f.reshape(nodes[i], f.sizes(v.node, before...), f.sizes(model.node, axis), f.sizes(v.node, after...))
			}
		}
	}
	return nodes
}

func (f *function) DynamicShape(operand handle) (_ handle, err error) {
	defer f.building("DynamicShape")(&err)
	x := f.operand(operand)
	return f.result(shapes.Make(dtypes.Int64, x.shape.Rank()), f.op("Shape", x.node)), nil
}

func (f *function) DynamicDimensionSize(operand handle, axis int) (_ handle, err error) {
	defer f.building("DynamicDimensionSize")(&err)
	x := f.operand(operand)
	return f.result(shapes.Make(dtypes.Int64), f.squeeze(f.sizes(x.node, fromEnd(axis, x.shape.Rank())), 0)), nil
}

func (f *function) DynamicReshape(operand handle, dimensions ...compute.DynamicDimensionSpec) (_ handle, err error) {
	defer f.building("DynamicReshape")(&err)
	x := f.operand(operand)
	shape := must(shapeinference.DynamicReshape(x.shape, dimensions))
	return f.result(shape, f.reshape(x.node, f.sizesAsked(dimensions, func(string) node { return ints(-1) }))), nil
}

func (f *function) DynamicBroadcastInDim(operand handle, axes []int, dimensions ...compute.DynamicDimensionSpec) (_ handle, err error) {
	defer f.building("DynamicBroadcastInDim")(&err)
	x := f.operand(operand)
	shape := must(shapeinference.DynamicBroadcastInDim(x.shape, axes, dimensions, f.axisNames()))
	sizes := f.sizesAsked(dimensions, f.sizeNamed)
	// Expand would stretch a size of 1 in the list too.
	return f.result(shape, f.reshape(f.broadcast(x.node, axes, shape.Rank(), sizes), sizes)), nil
}

func (f *function) DynamicIota(t dtypes.DType, axis int, dimensions ...compute.DynamicDimensionSpec) (_ handle, err error) {
	defer f.building("DynamicIota")(&err)
	return f.iota(must(shapeinference.DynamicIota(t, axis, dimensions, f.axisNames())), axis, f.sizesAsked(dimensions, f.sizeNamed)), nil
}

func (f *function) NonZero(operand handle, config compute.NonZeroConfig) (_ handle, err error) {
	defer f.building("NonZero")(&err)
	x := f.operand(operand)
	require(!f.axisNames().Has(config.CountAxisName), "the axis %q has a size already", config.CountAxisName)
	shape, found := must(shapeinference.NonZero(x.shape, config)), f.op("NonZero", x.node)
	if !config.Transpose {
		found = f.transpose(found, 1, 0)
	}
	return f.result(shape, found), nil
}
