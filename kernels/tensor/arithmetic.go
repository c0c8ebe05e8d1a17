package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/layout"
	"github.com/lanes/lanes/generic"
	plain "github.com/lanes/lanes/generic/layout"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Add sets dst to a + b. Integers wrap.
func Add[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Add", binary[T](add), parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Subtract sets dst to a − b.
func Subtract[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Subtract", binary[T](subtract), parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Multiply sets dst to a · b.
func Multiply[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Multiply", binary[T](multiply), parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Minimum sets dst to a where that is NaN or less than b, else to b.
func Minimum[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Minimum", binary[T](minimum), parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Maximum sets dst to a where that is NaN or greater than b, else to b.
func Maximum[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Maximum", binary[T](maximum), parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

const (
	add      = operation(plain.Add)
	subtract = operation(plain.Subtract)
	multiply = operation(plain.Multiply)
	minimum  = operation(plain.Minimum)
	maximum  = operation(plain.Maximum)
)

type binary[T Number] operation

func (binary[T]) Scalars(constant strided.Set) strided.Set { return constant.First() }

func (op binary[T]) Apply(r strided.Run) {
	switch dst, a, b := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Slice[T](&r, 2); r.Scalars {
	case 0:
		op.ofSlices(r.Level, dst, a, b)
	case second:
		op.withScalar(r.Level, dst, a, strided.Value[T](&r, 2))
	default:
		op.fromScalar(r.Level, dst, strided.Value[T](&r, 1), b)
	}
}

func (op binary[T]) fromScalar(level dispatch.Level, dst []T, a T, b []T) {
	// Minimum and Maximum cannot swap their operands, since a tie gives b. It does so in a clip too.
	switch lowest, highest := generic.Limits[T](); operation(op) {
	case subtract:
		dispatch.ScalarSubtract(level, dst, a, b)
	case minimum:
		dispatch.Clip(level, dst, b, lowest, a)
	case maximum:
		dispatch.Clip(level, dst, b, a, highest)
	default:
		op.withScalar(level, dst, b, a)
	}
}

func (op binary[T]) withScalar(level dispatch.Level, dst, a []T, b T) {
	switch operation(op) {
	case add:
		dispatch.AddScalar(level, dst, a, b)
	case subtract:
		dispatch.SubtractScalar(level, dst, a, b)
	case multiply:
		dispatch.MultiplyScalar(level, dst, a, b)
	case minimum:
		dispatch.MinimumScalar(level, dst, a, b)
	case maximum:
		dispatch.MaximumScalar(level, dst, a, b)
	}
}

func (op binary[T]) ofSlices(level dispatch.Level, dst, a, b []T) {
	switch operation(op) {
	case add:
		dispatch.Add(level, dst, a, b)
	case subtract:
		dispatch.Subtract(level, dst, a, b)
	case multiply:
		dispatch.Multiply(level, dst, a, b)
	case minimum:
		dispatch.Minimum(level, dst, a, b)
	case maximum:
		dispatch.Maximum(level, dst, a, b)
	}
}

func (binary[T]) TakesRows(width int, constant strided.Set) bool {
	bytes := width * elem.Size[T]()
	return constant != first|second && (bytes > plain.ShortestRowBytes || bytes == plain.ShortestRowBytes && constant != 0)
}

func (op binary[T]) ApplyRows(r strided.Run, rows strided.Rows) {
	constant := plain.Neither
	switch r.Scalars {
	case first:
		constant = plain.A
	case second:
		constant = plain.B
	}
	dst, a, b := strided.FromRow[T](&r, 0), strided.FromRow[T](&r, 1), strided.FromRow[T](&r, 2)
	for i := range rows.Planes {
		layout.CombineRows(r.Level, dst[i*rows.PlaneStrides[0]:], a[i*rows.PlaneStrides[1]:], b[i*rows.PlaneStrides[2]:],
			plain.Operation(op), constant, rows.Width, rows.Count, rows.Strides[0], rows.Strides[1], rows.Strides[2], rows.Stream)
	}
}

// Divide sets dst to a / b, correctly rounded.
func Divide[T Float](dst, a, b View[T]) error {
	return elementwise("tensor.Divide", divide[T]{}, 2*parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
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

func (divide[T]) TakesRows(width int, constant strided.Set) bool {
	return binary[T](plain.Divide).TakesRows(width, constant)
}

func (divide[T]) ApplyRows(r strided.Run, rows strided.Rows) {
	binary[T](plain.Divide).ApplyRows(r, rows)
}

// ScaleShift sets dst to x·scale + shift, as [kernels.ScaleShift] does.
func ScaleShift[T Number](dst, x View[T], scale, shift T) error {
	a, b := strided.Scalar(scale), strided.Scalar(shift)
	return elementwise("tensor.ScaleShift", scaleShift[T]{}, parallel.Cheap, namesScale, &dst.array, &x.array, &a, &b)
}

type scaleShift[T Number] struct{}

func (scaleShift[T]) Scalars(strided.Set) strided.Set { return second | third }

func (scaleShift[T]) Apply(r strided.Run) {
	dispatch.ScaleShift(r.Level, strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Value[T](&r, 2), strided.Value[T](&r, 3))
}
