package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// mostSpatialAxes is how many the kernels slide a window along at once.
const mostSpatialAxes = 3

// A window has an entry for each axis of what it slides over.
type window struct {
	sizes, strides, dilations []int
	paddings                  [][2]int
}

// newWindow fills in the defaults of a pool, whose windows lie side by side.
func newWindow(rank int, sizes, strides, dilations []int, paddings [][2]int) window {
	if sizes = orEach(sizes, rank, 1); len(strides) == 0 {
		strides = sizes
	}
	return window{sizes, strides, orEach(dilations, rank, 1), orEach(paddings, rank, [2]int{})}
}

// moving lists the axes along which w does anything.
func (w window) moving() []int {
	return slices.DeleteFunc(axesBetween(0, len(w.sizes)), func(axis int) bool {
		return w.sizes[axis] == 1 && w.strides[axis] == 1 && w.paddings[axis] == [2]int{}
	})
}

// over returns the part of w for some axes.
func (w window) over(axes []int) window {
	return window{pick(w.sizes, axes), pick(w.strides, axes), pick(w.dilations, axes), pick(w.paddings, axes)}
}

func (w window) attributes() attributes {
	return attributes{"kernel_shape": intList(w.sizes...), "strides": intList(w.strides...), "dilations": intList(w.dilations...), "pads": intList(padWidths(w.paddings)...)}
}

// unfold pads an axis of x, makes it count the windows along it, and adds a last axis that runs through each.
func (e *emitter) unfold(x node, axis int, w window, along int, fill node) node {
	return e.emit("lanes.Unfold", attributes{
		"axis": graph.Int(axis), "size": graph.Int(w.sizes[along]), "stride": graph.Int(w.strides[along]), "dilation": graph.Int(w.dilations[along]),
	}, e.pad(x, []int{axis}, ints(w.paddings[along][:]...), fill))
}

// pool applies an operator for images along some axes. The others become the batch and the channels.
func (e *emitter) pool(op string, w window, axes []int, in ...node) node {
	others := otherAxes(len(w.sizes), axes...)
	batch, channels := others[:max(len(others)-1, 0)], others[max(len(others)-1, 0):]
	images := make([]node, len(in))
	for i, x := range in {
		images[i] = e.regroup(x, append([][]int{batch, channels}, each(axes)...)...)
	}
	pooled := e.emit(op, w.over(axes).attributes(), images...)
	if len(others) != 2 {
		pooled = e.reshape(pooled, e.sizes(in[0], others...), e.sizes(pooled, axesBetween(2, 2+len(axes))...))
	}
	return e.transpose(pooled, inverse(slices.Concat(others, axes))...)
}

var reductions = map[compute.ReduceOpType]reduction{
	compute.ReduceOpSum: sum, compute.ReduceOpProduct: product, compute.ReduceOpMin: minimum, compute.ReduceOpMax: maximum,
}

func (f *function) ReduceWindow(
	operand handle, kind compute.ReduceOpType, sizes, strides, inputDilations, dilations []int, paddings [][2]int,
) (_ handle, err error) {
	defer f.building("ReduceWindow")(&err)
	x := f.computable(operand)
	r, ok := reductions[kind]
	require(ok, "the reduction is %v, want a sum, a product, a minimum or a maximum", kind)
	shape := must(shapeinference.ReduceWindow(x.shape, sizes, strides, inputDilations, dilations, paddings))
	w := newWindow(shape.Rank(), sizes, strides, dilations, paddings)
	return f.result(shape, f.under(r, shape.DType, func(neutral node, in ...node) node {
		y := f.dilateAll(in[0], shape.Rank(), 0, inputDilations, neutral)
		if r.pool != "" && shape.DType.IsFloat() {
			for axes := range slices.Chunk(w.moving(), mostSpatialAxes) {
				y = f.pool(r.pool, w, axes, y)
			}
			return y
		}
		for _, axis := range w.moving() {
			y = f.reduce(r.op, f.unfold(y, axis, w, axis, neutral), false, -1)
		}
		return y
	}, x.node)), nil
}

// dilateAll spreads the positions of the axes from first on so far apart.
func (e *emitter) dilateAll(x node, rank, first int, dilations []int, fill node) node {
	for i, dilation := range dilations {
		if dilation > 1 {
			x = e.dilate(x, rank, first+i, ints(dilation-1), fill)
		}
	}
	return x
}

func (f *function) SelectAndScatterMax(x, source handle, sizes, strides []int, paddings [][2]int) (handle, error) {
	return f.selectAndScatter(maximum, x, source, sizes, strides, paddings)
}

func (f *function) SelectAndScatterMin(x, source handle, sizes, strides []int, paddings [][2]int) (handle, error) {
	return f.selectAndScatter(minimum, x, source, sizes, strides, paddings)
}

// selectAndScatter is the gradient of a pool, so it computes in floats.
func (f *function) selectAndScatter(r reduction, operand, source handle, sizes, strides []int, paddings [][2]int) (_ handle, err error) {
	defer f.building("SelectAndScatter")(&err)
	x, grad := f.computable(operand), f.computable(source)
	shape, t := must(shapeinference.SelectAndScatter(x.shape, grad.shape, sizes, strides, paddings)), x.shape.DType
	if !t.IsFloat() {
		t = dtypes.Float64
	}
	w, scores := newWindow(shape.Rank(), sizes, strides, nil, paddings), f.convert(x.node, shape.DType, t)
	if r == minimum {
		scores = f.op("Neg", scores)
	}
	return f.result(shape, f.convert(f.maxPoolGrad(w, w.moving(), scores, f.convert(grad.node, shape.DType, t)), t, shape.DType)), nil
}

// maxPoolGrad pools the last axes first, so that the first maximum of a window in row-major order wins.
func (e *emitter) maxPoolGrad(w window, axes []int, x, grad node) node {
	if len(axes) == 0 {
		return grad
	}
	first := max(len(axes)-mostSpatialAxes, 0)
	grad = e.maxPoolGrad(w, axes[:first], e.pool("MaxPool", w, axes[first:], x), grad)
	return e.pool("lanes.MaxPoolGrad", w, axes[first:], x, grad)
}
