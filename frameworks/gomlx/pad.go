package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

func (f *function) Pad(operand, fill handle, axes ...compute.PadAxis) (_ handle, err error) {
	defer f.building("Pad")(&err)
	x, widths := f.operand(operand), make([]compute.DynamicPadAxis, len(axes))
	for i, a := range axes {
		widths[i] = compute.DynamicPadAxis{Start: a.Start, End: a.End, Interior: a.Interior}
	}
	return f.padded(must(shapeinference.Pad(x.shape, axes...)), x, f.operand(fill), widths), nil
}

func (f *function) DynamicPad(operand, fill handle, axes ...compute.DynamicPadAxis) (_ handle, err error) {
	defer f.building("DynamicPad")(&err)
	x := f.operand(operand)
	return f.padded(must(shapeinference.DynamicPad(x.shape, axes...)), x, f.operand(fill), axes), nil
}

func (f *function) padded(shape shapes.Shape, x, fill *value, axes []compute.DynamicPadAxis) handle {
	require(fill.shape.DType == x.shape.DType && fill.shape.DynamicSize() == 1, "the fill has the shape %v, want a scalar %v", fill.shape, x.shape.DType)
	y, filling := x.node, f.reshape(fill.node, ints())
	before, after := []node{ints()}, []node{ints()}
	for axis, a := range axes {
		if a.InteriorValue != nil || a.Interior > 0 {
			y = f.dilate(y, shape.Rank(), axis, f.integer(a.InteriorValue, a.Interior), filling)
		}
		before, after = append(before, f.integer(a.StartValue, a.Start)), append(after, f.integer(a.EndValue, a.End))
	}
	return f.result(shape, f.pad(y, axesBetween(0, len(axes)), f.concat(0, append(before, after...)...), filling))
}

// pad adds positions before each of some axes, and then after each. A negative width crops what the others give.
func (e *emitter) pad(x node, axes []int, widths, fill node) node {
	if len(axes) == 0 {
		return x
	}
	grown := e.op("Pad", x, e.op("Max", widths, ints(0)), fill, ints(axes...))
	return e.op("Pad", grown, e.op("Min", widths, ints(0)), nil, ints(axes...))
}

// padWidths lists the paddings of a window as pad and ONNX take them.
func padWidths(paddings [][2]int) []int {
	widths := make([]int, 2*len(paddings))
	for i, p := range paddings {
		widths[i], widths[len(paddings)+i] = p[0], p[1]
	}
	return widths
}

// dilate puts a gap between the positions of an axis. Its width is a list of one.
func (e *emitter) dilate(x node, rank, axis int, gap, fill node) node {
	outer, inner := e.sizes(x, axesBetween(0, axis)...), e.sizes(x, axesBetween(axis+1, rank)...)
	gaps := e.op("Expand", fill, e.concat(0, outer, e.sizes(x, axis), gap, inner))
	size := e.mul(e.sizes(x, axis), e.add(gap, ints(1)))
	spread := e.reshape(e.concat(axis+1, e.unsqueeze(x, axis+1), gaps), outer, size, inner)
	return e.op("Slice", spread, ints(0), e.sub(size, gap), ints(axis))
}
