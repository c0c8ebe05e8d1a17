package gomlx

import (
	"math"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

func (f *function) Reshape(operand handle, dimensions ...int) (_ handle, err error) {
	defer f.building("Reshape")(&err)
	x := f.operand(operand)
	return f.result(must(shapeinference.Reshape(x.shape, dimensions)), f.reshape(x.node, ints(dimensions...))), nil
}

func (f *function) Transpose(operand handle, order ...int) (_ handle, err error) {
	defer f.building("Transpose")(&err)
	x := f.operand(operand)
	return f.result(must(shapeinference.Transpose(x.shape, order)), f.transpose(x.node, order...)), nil
}

func (f *function) BroadcastInDim(operand handle, shape shapes.Shape, axes []int) (_ handle, err error) {
	defer f.building("BroadcastInDim")(&err)
	x := f.operand(operand)
	check(shapeinference.BroadcastInDim(x.shape, shape, axes, f.axisNames()))
	require(shape.DType == x.shape.DType, "the shape is %v, want the type %v of the operand", shape, x.shape.DType)
	return f.result(shape.Clone(), f.broadcast(x.node, axes, shape.Rank(), f.sizesOf(shape))), nil
}

// broadcast makes the axes of x some of a rank, and stretches it to the sizes.
func (e *emitter) broadcast(x node, axes []int, rank int, sizes node) node {
	x = e.transpose(x, positionsIn(axes, slices.Sorted(slices.Values(axes))...)...)
	return e.op("Expand", e.unsqueeze(x, otherAxes(rank, axes...)...), sizes)
}

func (f *function) Iota(shape shapes.Shape, axis int) (_ handle, err error) {
	defer f.building("Iota")(&err)
	checkAxes([]int{axis}, shape.Rank())
	return f.iota(shape.Clone(), axis, f.sizesOf(shape)), nil
}

func (f *function) iota(shape shapes.Shape, axis int, sizes node) handle {
	positions := f.positions(f.narrow(sizes, 0, axis, axis+1), axis, shape.Rank())
	return f.result(shape, f.op("Expand", f.convert(positions, dtypes.Int64, shape.DType), sizes))
}

func (f *function) Concatenate(axis int, operands ...handle) (_ handle, err error) {
	defer f.building("Concatenate")(&err)
	parts := f.operands(operands)
	shape := must(shapeinference.Concatenate(shapesOf(parts), axis))
	if len(parts) == 1 {
		return f.result(shape, parts[0].node), nil
	}
	return f.result(shape, f.concat(axis, nodesOf(parts)...)), nil
}

func (f *function) Reverse(operand handle, axes ...int) (_ handle, err error) {
	defer f.building("Reverse")(&err)
	x := f.operand(operand)
	axes = slices.Compact(slices.Sorted(slices.Values(axes)))
	checkAxes(axes, x.shape.Rank())
	return f.result(x.shape, f.reverse(x.node, axes...)), nil
}

func (e *emitter) reverse(x node, axes ...int) node {
	all := func(n int) node { return ints(orEach(nil, len(axes), n)...) }
	return e.op("Slice", x, all(-1), all(math.MinInt), ints(axes...), all(-1))
}

func (f *function) Slice(operand handle, starts, limits, strides []int) (_ handle, err error) {
	defer f.building("Slice")(&err)
	x := f.operand(operand)
	rank := x.shape.Rank()
	starts, limits, strides = slices.Clone(starts), slices.Clone(limits), orEach(strides, rank, 1)
	require(len(starts) == rank && len(limits) == rank && len(strides) == rank, "want a start, a limit and a stride for each axis of %v", x.shape)
	for axis, size := range x.shape.Dimensions {
		strides[axis] = max(strides[axis], 1)
		if size == shapes.DynamicDim {
			whole := starts[axis] == 0 && limits[axis] == shapes.DynamicDim && strides[axis] == 1
			support(whole || (starts[axis] < 0) == (limits[axis] < 0), "a part of axis %d of %v whose size is dynamic", axis, x.shape)
			continue
		}
		for _, end := range []*int{&starts[axis], &limits[axis]} {
			if *end < 0 {
				*end += size
			}
		}
	}
	shape := must(shapeinference.Slice(x.shape, starts, limits, strides))
	for axis, start := range starts {
		// The limit -1 is the end of a dynamic axis, and a start before it is so many positions from there.
		if limits[axis] == shapes.DynamicDim && start != limits[axis] {
			starts[axis], limits[axis] = min(start+1, 0), math.MaxInt
		}
	}
	return f.result(shape, f.op("Slice", x.node, ints(starts...), ints(limits...), nil, ints(strides...))), nil
}

func (f *function) DynamicSlice(operand handle, starts []handle, sizes []int) (_ handle, err error) {
	defer f.building("DynamicSlice")(&err)
	x := f.operand(operand)
	shape := must(shapeinference.DynamicSlice(x.shape, sizes))
	return f.result(shape, f.op("lanes.Crop", x.node, f.corner(starts, shape.Rank()), f.extents(x.node, sizes, axesBetween(0, shape.Rank())))), nil
}

// extents lists the sizes of a slice along some axes. A dynamic one is the whole axis of x.
func (e *emitter) extents(x node, sizes, axes []int) node {
	wanted := ints(pick(sizes, axes)...)
	if !slices.Contains(pick(sizes, axes), shapes.DynamicDim) {
		return wanted
	}
	return e.where(e.op("Less", wanted, ints(0)), e.sizes(x, axes...), wanted)
}

func (f *function) DynamicUpdateSlice(operand, update handle, starts []handle) (_ handle, err error) {
	defer f.building("DynamicUpdateSlice")(&err)
	x, box := f.operand(operand), f.operand(update)
	shape := must(shapeinference.DynamicUpdateSlice(x.shape, box.shape))
	return f.result(shape, f.op("lanes.Paste", x.node, f.corner(starts, shape.Rank()), box.node)), nil
}

// corner lists the starts of a box, which come as scalars or as one list.
func (f *function) corner(starts []handle, rank int) node {
	if len(starts) == 1 {
		if list := f.operand(starts[0]); list.shape.DType.IsInt() && list.shape.CheckDims(rank) == nil {
			return f.convert(list.node, list.shape.DType, dtypes.Int64)
		}
	}
	require(len(starts) == rank, "there are %d starts, want one for each of %d axes", len(starts), rank)
	lists := []node{ints()}
	for _, start := range starts {
		lists = append(lists, f.integer(f.operand(start), 0))
	}
	return f.concat(0, lists...)
}
