package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Reciprocal sets dst to 1 / x, correctly rounded.
func Reciprocal[T Float](dst, x View[T]) error {
	return elementwise("tensor.Reciprocal", floatUnary[T]{op: reciprocal}, 2*parallel.Cheap, namesX, &dst.array, &x.array)
}

// Sqrt sets dst to √x.
func Sqrt[T Float](dst, x View[T]) error {
	return elementwise("tensor.Sqrt", floatUnary[T]{op: sqrt}, 2*parallel.Cheap, namesX, &dst.array, &x.array)
}

// Rsqrt sets dst to 1 / √x, as [kernels.Rsqrt] does.
func Rsqrt[T Float](dst, x View[T]) error {
	return elementwise("tensor.Rsqrt", floatUnary[T]{op: rsqrt}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Floor sets dst to the greatest integer that is not above x.
func Floor[T Float](dst, x View[T]) error {
	return elementwise("tensor.Floor", floatUnary[T]{op: floor}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// Ceil sets dst to the least integer that is not below x.
func Ceil[T Float](dst, x View[T]) error {
	return elementwise("tensor.Ceil", floatUnary[T]{op: ceil}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// Round sets dst to the integer nearest to x, as [kernels.Round] does.
func Round[T Float](dst, x View[T]) error {
	return elementwise("tensor.Round", floatUnary[T]{op: round}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// Exp sets dst to e^x, as [kernels.Exp] does.
func Exp[T Float](dst, x View[T]) error {
	return elementwise("tensor.Exp", floatUnary[T]{op: exp}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Expm1 sets dst to e^x − 1, as [kernels.Expm1] does.
func Expm1[T Float](dst, x View[T]) error {
	return elementwise("tensor.Expm1", floatUnary[T]{op: expm1}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Log sets dst to ln x, as [kernels.Log] does.
func Log[T Float](dst, x View[T]) error {
	return elementwise("tensor.Log", floatUnary[T]{op: log}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Log1p sets dst to ln(1 + x), as [kernels.Log1p] does.
func Log1p[T Float](dst, x View[T]) error {
	return elementwise("tensor.Log1p", floatUnary[T]{op: log1p}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Sigmoid sets dst to 1 / (1 + e^−x), as [kernels.Sigmoid] does.
func Sigmoid[T Float](dst, x View[T]) error {
	return elementwise("tensor.Sigmoid", floatUnary[T]{op: sigmoid}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Tanh sets dst to tanh x, as [kernels.Tanh] does.
func Tanh[T Float](dst, x View[T]) error {
	return elementwise("tensor.Tanh", floatUnary[T]{op: tanh}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Erf sets dst to erf x, as [kernels.Erf] does.
func Erf[T Float](dst, x View[T]) error {
	return elementwise("tensor.Erf", floatUnary[T]{op: erf}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Sin sets dst to sin x, as [kernels.Sin] does.
func Sin[T Float](dst, x View[T]) error {
	return elementwise("tensor.Sin", floatUnary[T]{op: sin}, parallel.Exponential, namesX, &dst.array, &x.array)
}

// Cos sets dst to cos x, as [kernels.Cos] does.
func Cos[T Float](dst, x View[T]) error {
	return elementwise("tensor.Cos", floatUnary[T]{op: cos}, parallel.Exponential, namesX, &dst.array, &x.array)
}

type floatUnary[T Float] struct {
	slicesOnly
	op operation
}

func (u floatUnary[T]) Apply(r strided.Run) {
	switch dst, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); u.op {
	case reciprocal:
		dispatch.ScalarDivide(r.Level, dst, 1, x)
	case sqrt:
		dispatch.Sqrt(r.Level, dst, x)
	case rsqrt:
		maths.Rsqrt(r.Level, dst, x)
	case floor:
		dispatch.Floor(r.Level, dst, x)
	case ceil:
		maths.Ceil(r.Level, dst, x)
	case round:
		dispatch.Round(r.Level, dst, x)
	case exp:
		dispatch.Exp(r.Level, dst, x)
	case expm1:
		maths.Expm1(r.Level, dst, x)
	case log:
		dispatch.Log(r.Level, dst, x)
	case log1p:
		maths.Log1p(r.Level, dst, x)
	case sigmoid:
		dispatch.Sigmoid(r.Level, dst, x)
	case tanh:
		maths.Tanh(r.Level, dst, x)
	case erf:
		maths.Erf(r.Level, dst, x)
	case sin:
		maths.Sin(r.Level, dst, x)
	case cos:
		maths.Cos(r.Level, dst, x)
	}
}
