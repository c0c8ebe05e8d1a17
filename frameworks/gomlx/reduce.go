package gomlx

import (
	"math"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// A reduction is one of the four that windows and scatters have too.
type reduction struct {
	op, merge, pool string // what a graph calls it by itself, in a scatter and, if it has a kernel for that, over windows
	neutral         float64
}

var (
	sum     = reduction{"ReduceSum", "add", "lanes.SumPool", 0}
	product = reduction{"ReduceProd", "mul", "", 1}
	minimum = reduction{"ReduceMin", "min", "", math.Inf(1)}
	maximum = reduction{"ReduceMax", "max", "MaxPool", math.Inf(-1)}
)

// under has a reduction of some operands see them as it must: ordered, if it compares.
func (e *emitter) under(r reduction, t dtypes.DType, apply func(neutral node, in ...node) node, in ...node) node {
	if r == sum || r == product {
		return apply(e.number(t, r.neutral), in...)
	}
	for i := range in {
		in[i] = e.ordered(in[i], t)
	}
	return e.unordered(apply(e.emit("CastLike", nil, e.number(dtypes.Float64, r.neutral), in[0]), in...), t)
}

func (f *function) ReduceSum(x handle, axes ...int) (handle, error) {
	return f.reduceNumbers(sum, x, axes)
}
func (f *function) ReduceProduct(x handle, axes ...int) (handle, error) {
	return f.reduceNumbers(product, x, axes)
}
func (f *function) ReduceMin(x handle, axes ...int) (handle, error) {
	return f.reduceNumbers(minimum, x, axes)
}
func (f *function) ReduceMax(x handle, axes ...int) (handle, error) {
	return f.reduceNumbers(maximum, x, axes)
}

func (f *function) reduceNumbers(r reduction, operand handle, axes []int) (_ handle, err error) {
	defer f.building(r.op)(&err)
	x := f.computable(operand)
	axes = axesOrAll(axes, x.shape.Rank())
	reduced := f.under(r, x.shape.DType, func(_ node, in ...node) node { return f.reduce(r.op, in[0], false, axes...) }, x.node)
	return f.result(must(shapeinference.Reduce(x.shape, axes)), reduced), nil
}

func axesOrAll(axes []int, rank int) []int {
	if len(axes) == 0 {
		return axesBetween(0, rank)
	}
	checkAxes(axes, rank)
	return axes
}

func (f *function) ReduceLogicalAnd(x handle, axes ...int) (handle, error) {
	return f.reduceNumbers(minimum, x, axes)
}
func (f *function) ReduceLogicalOr(x handle, axes ...int) (handle, error) {
	return f.reduceNumbers(maximum, x, axes)
}
func (f *function) ReduceLogicalXor(x handle, axes ...int) (handle, error) {
	return f.reduceBits("xor", x, axes)
}
func (f *function) ReduceBitwiseAnd(x handle, axes ...int) (handle, error) {
	return f.reduceBits("and", x, axes)
}
func (f *function) ReduceBitwiseOr(x handle, axes ...int) (handle, error) {
	return f.reduceBits("or", x, axes)
}
func (f *function) ReduceBitwiseXor(x handle, axes ...int) (handle, error) {
	return f.reduceBits("xor", x, axes)
}

func (f *function) reduceBits(operation graph.Text, operand handle, axes []int) (_ handle, err error) {
	defer f.building("ReduceBitwise")(&err)
	x := f.computable(operand)
	t, bits := x.shape.DType, x.node
	require(!t.IsFloat(), "the type is %v, want integers or bools", t)
	if axes = axesOrAll(axes, x.shape.Rank()); t == dtypes.Bool {
		bits = f.cast(bits, dtypes.Uint8)
	}
	reduced := f.emit("lanes.ReduceBits", attributes{"operation": operation, "axes": intList(axes...)}, bits)
	return f.result(must(shapeinference.Reduce(x.shape, axes)), f.cast(reduced, t)), nil
}

func (f *function) ArgMinMax(operand handle, axis int, to dtypes.DType, isMin bool) (_ handle, err error) {
	defer f.building("ArgMinMax")(&err)
	x, op := f.computable(operand), "ArgMax"
	if isMin {
		op = "ArgMin"
	}
	found := f.emit(op, attributes{"axis": graph.Int(axis), "keepdims": flag(false)}, f.ordered(x.node, x.shape.DType))
	return f.result(must(shapeinference.ArgMinMax(x.shape, axis, to)), f.convert(found, dtypes.Int64, to)), nil
}

func (f *function) CumSum(operand handle, axis int, options compute.CumSumOptions) (_ handle, err error) {
	defer f.building("CumSum")(&err)
	x := f.computable(operand)
	sums := f.emit("CumSum", attributes{"exclusive": flag(options.Exclusive), "reverse": flag(options.Reverse)}, x.node, ints(axis))
	return f.result(must(shapeinference.CumSum(x.shape, axis)), sums), nil
}

func (f *function) CumMax(operand handle, axis int, options compute.CumSumOptions) (_ handle, err error) {
	defer f.building("CumMax")(&err)
	x := f.computable(operand)
	directed := func(y node) node {
		if options.Reverse {
			return f.reverse(y, axis)
		}
		return y
	}
	return f.result(must(shapeinference.CumMax(x.shape, axis)), f.under(maximum, x.shape.DType, func(lowest node, in ...node) node {
		y := directed(in[0])
		if options.Exclusive {
			y = f.pad(y, []int{axis}, ints(1, -1), lowest)
		}
		return directed(f.emit("lanes.CumMax", along(axis), y))
	}, x.node)), nil
}
