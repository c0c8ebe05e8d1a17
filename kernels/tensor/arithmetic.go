package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/strided"
)

// Add sets dst to a + b. Integers wrap.
func Add[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Add", binary[T](add), strided.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Subtract sets dst to a − b.
func Subtract[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Subtract", binary[T](subtract), strided.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Multiply sets dst to a · b.
func Multiply[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Multiply", binary[T](multiply), strided.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Minimum sets dst to a where that is NaN or less than b, else to b.
func Minimum[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Minimum", binary[T](minimum), strided.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Maximum sets dst to a where that is NaN or greater than b, else to b.
func Maximum[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Maximum", binary[T](maximum), strided.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

type binary[T Number] operation

func (binary[T]) Scalars(constant strided.Set) strided.Set { return constant & second }

func (op binary[T]) Apply(r strided.Run) {
	dst, a := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1)
	if r.Scalars == second {
		switch b := strided.Value[T](&r, 2); operation(op) {
		case add:
			dispatch.AddScalar(r.Level, dst, a, b)
		case subtract:
			dispatch.SubtractScalar(r.Level, dst, a, b)
		case multiply:
			dispatch.MultiplyScalar(r.Level, dst, a, b)
		case minimum:
			dispatch.MinimumScalar(r.Level, dst, a, b)
		case maximum:
			dispatch.MaximumScalar(r.Level, dst, a, b)
		}
		return
	}
	switch b := strided.Slice[T](&r, 2); operation(op) {
	case add:
		dispatch.Add(r.Level, dst, a, b)
	case subtract:
		dispatch.Subtract(r.Level, dst, a, b)
	case multiply:
		dispatch.Multiply(r.Level, dst, a, b)
	case minimum:
		dispatch.Minimum(r.Level, dst, a, b)
	case maximum:
		dispatch.Maximum(r.Level, dst, a, b)
	}
}

// Divide sets dst to a / b, correctly rounded.
func Divide[T Float](dst, a, b View[T]) error {
	return elementwise("tensor.Divide", divide[T]{}, 2*strided.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

type divide[T Float] struct{}

func (divide[T]) Scalars(constant strided.Set) strided.Set { return constant.First() }

func (divide[T]) Apply(r strided.Run) {
	switch dst, a, b := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Slice[T](&r, 2); r.Scalars {
	case first:
		dispatch.ScalarDivide(r.Level, dst, strided.Value[T](&r, 1), b)
	case second:
		dispatch.DivideScalar(r.Level, dst, a, strided.Value[T](&r, 2))
	default:
		dispatch.Divide(r.Level, dst, a, b)
	}
}

// ScaleShift sets dst to x·scale + shift, as [kernels.ScaleShift] does.
func ScaleShift[T Number](dst, x View[T], scale, shift T) error {
	a, b := strided.Scalar(scale), strided.Scalar(shift)
	return elementwise("tensor.ScaleShift", scaleShift[T]{}, strided.Cheap, namesScale, &dst.array, &x.array, &a, &b)
}

type scaleShift[T Number] struct{}

func (scaleShift[T]) Scalars(strided.Set) strided.Set { return second | third }

func (scaleShift[T]) Apply(r strided.Run) {
	dispatch.ScaleShift(r.Level, strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Value[T](&r, 2), strided.Value[T](&r, 3))
}
