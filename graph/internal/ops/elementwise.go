package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// What the operators that map, select and reduce elements need for each type.
type (
	elementwiseFloatOps interface {
		unary(op Unary) run
		binary(op Binary) run
		activate(op Activate) run
		softmax(op Softmax) run
		mean(axes []int) run
	}
	elementwiseNumberOps interface {
		unary(op Unary) run
		binary(op Binary) run
		compare(op Compare) run
		clip(out, in []ir.Tensor) error
		cast(to tensor.Type) converter
		reduce(kind Reduction, axes []int) run
		fillNeutral(kind Reduction, t tensor.Type) run
		argBest(op ArgBest) run
		topK(op TopK, k int) run
		cumSum(op CumSum, axis int) run
		cumMax(axis int) run
		ramp(start, step *ir.Tensor) run
	}
	elementwiseBitOps interface {
		where(out, in []ir.Tensor) error
	}
)

// elementwise plans an operator whose inputs broadcast to a result of the given type.
func elementwise(result tensor.Type, compute run, in []ir.Tensor) (ir.Plan, error) {
	shapes := make([][]int, len(in))
	for i := range in {
		shapes[i] = in[i].Dims()
	}
	sizes, err := tensor.BroadcastShape(nil, shapes...)
	plan := ir.Plan{Shapes: ir.Shaped(sizes...), Run: compute, Order: ir.AsInput}
	for i, shape := range shapes {
		if in[i].Type == result && slices.Equal(shape, sizes) {
			plan.Overwrites = append(plan.Overwrites, i)
		}
	}
	return plan, err
}

// mapping is elementwise for an operator whose results each depend on nothing but the elements at their position.
func mapping(result tensor.Type, compute run, in []ir.Tensor) (ir.Plan, error) {
	plan, err := elementwise(result, compute, in)
	plan.Rows = new(ir.Rows)
	return plan, err
}

// ofOne makes a Run of a kernel with one input.
func ofOne[T tensor.Element](kernel func(dst, x tensor.View[T]) error) run {
	return func(out, in []ir.Tensor) error { return kernel(ir.As[T](&out[0]), ir.As[T](&in[0])) }
}

// ofTwo is ofOne for two inputs.
func ofTwo[T tensor.Element](kernel func(dst, a, b tensor.View[T]) error) run {
	return func(out, in []ir.Tensor) error { return kernel(ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1])) }
}

func isFloat(t tensor.Type) bool { return slices.Contains(floats, t) }

func isInteger(t tensor.Type) bool { return t != tensor.TypeBool && !isFloat(t) }
