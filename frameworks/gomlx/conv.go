package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

// A convolution has ONNX's order of axes: batch, channels and space for images, and outputs, inputs and space for filters.
type convolution struct {
	window // along the spatial axes
	groups int
	t      dtypes.DType
}

func (f *function) ConvGeneral(
	input, kernel handle, axes compute.ConvolveAxesConfig, strides []int, paddings [][2]int,
	inputDilations, dilations []int, channelGroups, batchGroups int,
) (_ handle, err error) {
	defer f.building("ConvGeneral")(&err)
	x, k, n := f.computable(input), f.computable(kernel), len(axes.InputSpatial)
	strides, paddings, inputDilations, dilations = orEach(strides, n, 1), orEach(paddings, n, [2]int{}), orEach(inputDilations, n, 1), orEach(dilations, n, 1)
	channelGroups, batchGroups = max(channelGroups, 1), max(batchGroups, 1)
	shape := must(shapeinference.ConvGeneral(x.shape, k.shape, axes, strides, paddings, inputDilations, dilations, channelGroups, batchGroups))
	c := convolution{window{pick(k.shape.Dimensions, axes.KernelSpatial), strides, dilations, paddings}, channelGroups * batchGroups, multipliable(shape.DType)}
	support(!slices.Contains(c.sizes, shapes.DynamicDim), "a kernel of the dynamic shape %v", k.shape)
	if !shape.IsDynamic() && (x.shape.IsZeroSize() || k.shape.IsZeroSize()) {
		return f.result(shape, f.op("Expand", f.number(shape.DType, 0), f.sizesOf(shape))), nil
	}
	images := f.transpose(f.convert(x.node, shape.DType, c.t), append([]int{axes.InputBatch, axes.InputChannels}, axes.InputSpatial...)...)
	filters := f.transpose(f.convert(k.node, shape.DType, c.t), append([]int{axes.KernelOutputChannels, axes.KernelInputChannels}, axes.KernelSpatial...)...)
	if batchGroups > 1 {
		images = f.moveGroups(images, batchGroups, n)
	}
	var sums node
	if slices.Max(inputDilations) > 1 && slices.Max(strides) == 1 && c.hasKernel() && !c.isWiderThan(pick(shape.Dimensions, axes.OutputSpatial)) {
		sums = f.convolveDilated(c, images, filters, inputDilations)
	} else {
		sums = f.convolve(c, f.dilateAll(images, 2+n, 2, inputDilations, f.number(c.t, 0)), filters)
	}
	sums = f.transpose(sums, inverse(append([]int{axes.OutputBatch, axes.OutputChannels}, axes.OutputSpatial...))...)
	return f.result(shape, f.convert(sums, c.t, shape.DType)), nil
}

func (c convolution) hasKernel() bool {
	return c.t.IsFloat() && len(c.sizes) >= 1 && len(c.sizes) <= mostSpatialAxes
}

// isWiderThan reports whether the window has more taps than there are outputs, as in the gradient of filters.
func (c convolution) isWiderThan(outputs []int) bool {
	return volume(c.sizes[:len(outputs)]) > volume(outputs) && !slices.Contains(outputs, shapes.DynamicDim)
}

// moveGroups takes the groups of axis 0 to axis 1: [groups·a, b, space…] becomes [a, groups·b, space…].
func (e *emitter) moveGroups(x node, groups, spatialAxes int) node {
	rest, part := axesBetween(1, 2+spatialAxes), e.op("Div", e.sizes(x, 0), ints(groups))
	apart := e.reshape(x, ints(groups), part, e.sizes(x, rest...))
	return e.regroup(apart, append([][]int{{1}, {0, 2}}, each(axesBetween(3, 3+spatialAxes))...)...)
}

// splitPaddings parts them into those that are not negative, and the widths of the others.
func splitPaddings(paddings [][2]int) (positive [][2]int, negative []int) {
	negative = padWidths(paddings)
	for i, width := range negative {
		negative[i] = min(width, 0)
	}
	for _, p := range paddings {
		positive = append(positive, [2]int{max(p[0], 0), max(p[1], 0)})
	}
	return positive, negative
}

func (e *emitter) convolve(c convolution, images, filters node) node {
	n := len(c.sizes)
	switch {
	case c.hasKernel():
		var cropped []int
		c.paddings, cropped = splitPaddings(c.paddings)
		return e.emit("Conv", c.attributes(), e.pad(images, axesBetween(2, 2+n), ints(cropped...), nil), filters)
	case n == 0:
		rows := e.transpose(e.reshape(images, e.sizes(images, 0), ints(c.groups), e.sizes(filters, 1)), 1, 0, 2)
		columns := e.transpose(e.reshape(filters, ints(c.groups), e.op("Div", e.sizes(filters, 0), ints(c.groups)), e.sizes(filters, 1)), 0, 2, 1)
		return e.regroup(e.op("MatMul", rows, columns), []int{1}, []int{0, 2})
	}
	// The windows along the first spatial axis join the batch, and their taps the channels.
	windows, rest := e.unfold(images, 2, c.window, 0, nil), each(axesBetween(3, 2+n))
	c.window = c.over(axesBetween(1, n))
	sums := e.convolve(c, e.regroup(windows, append([][]int{{0, 2}, {1, 2 + n}}, rest...)...), e.regroup(filters, append([][]int{{0}, {1, 2}}, rest...)...))
	sums = e.reshape(sums, e.sizes(windows, 0, 2), e.sizes(sums, axesBetween(1, 1+n)...))
	return e.transpose(sums, append([]int{0, 2, 1}, axesBetween(3, 2+n)...)...)
}

// convolveDilated skips the zeros between the pixels, with a transposed convolution. The gradient of a strided one is such.
func (e *emitter) convolveDilated(c convolution, images, filters node, inputDilations []int) node {
	n := len(c.sizes)
	spatial, cuts := axesBetween(2, 2+n), make([][2]int, n)
	for i, p := range c.paddings {
		reach := (c.sizes[i] - 1) * c.dilations[i]
		cuts[i] = [2]int{reach - p[0], reach - p[1]}
	}
	var missing []int
	c.paddings, missing = splitPaddings(cuts)
	c.strides = inputDilations
	filters = e.transpose(e.moveGroups(e.reverse(filters, spatial...), c.groups, n), append([]int{1, 0}, spatial...)...)
	return e.pad(e.emit("ConvTranspose", c.attributes(), images, filters), spatial, e.op("Neg", ints(missing...)), nil)
}

func (c convolution) attributes() attributes {
	a := c.window.attributes()
	a["group"] = graph.Int(c.groups)
	return a
}
