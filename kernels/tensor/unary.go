package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/strided"
	"github.com/lanes/lanes/kernels"
)

// Abs sets dst to |x|.
func Abs[T Number](dst, x View[T]) error {
	return elementwise("tensor.Abs", unary[T]{op: abs}, strided.Cheap, namesX, &dst.array, &x.array)
}

// Sign sets dst to −1, 0 or 1, as [kernels.Sign] does: NaN gives 0.
func Sign[T Number](dst, x View[T]) error {
	return elementwise("tensor.Sign", unary[T]{op: sign}, strided.Cheap, namesX, &dst.array, &x.array)
}

// Square sets dst to x · x.
func Square[T Number](dst, x View[T]) error {
	return elementwise("tensor.Square", unary[T]{op: square}, strided.Cheap, namesX, &dst.array, &x.array)
}

type unary[T Number] struct {
	slicesOnly
	op operation
}

func (u unary[T]) Apply(r strided.Run) {
	switch dst, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); u.op {
	case abs:
		dispatch.Abs(r.Level, dst, x)
	case sign:
		dispatch.Sign(r.Level, dst, x)
	case square:
		dispatch.Square(r.Level, dst, x)
	}
}

// Floor sets dst to the greatest integer that is not above x.
func Floor[T Float](dst, x View[T]) error {
	return elementwise("tensor.Floor", floatUnary[T]{op: floor}, strided.Cheap, namesX, &dst.array, &x.array)
}

// Round sets dst to the integer nearest to x, as [kernels.Round] does.
func Round[T Float](dst, x View[T]) error {
	return elementwise("tensor.Round", floatUnary[T]{op: round}, strided.Cheap, namesX, &dst.array, &x.array)
}

// Sqrt sets dst to √x.
func Sqrt[T Float](dst, x View[T]) error {
	return elementwise("tensor.Sqrt", floatUnary[T]{op: sqrt}, 2*strided.Cheap, namesX, &dst.array, &x.array)
}

// Exp sets dst to e^x, as [kernels.Exp] does.
func Exp[T Float](dst, x View[T]) error {
	return elementwise("tensor.Exp", floatUnary[T]{op: exp}, strided.Exponential, namesX, &dst.array, &x.array)
}

// Log sets dst to ln x, as [kernels.Log] does.
func Log[T Float](dst, x View[T]) error {
	return elementwise("tensor.Log", floatUnary[T]{op: log}, strided.Exponential, namesX, &dst.array, &x.array)
}

// Sigmoid sets dst to 1 / (1 + e^−x), as [kernels.Sigmoid] does.
func Sigmoid[T Float](dst, x View[T]) error {
	return elementwise("tensor.Sigmoid", floatUnary[T]{op: sigmoid}, strided.Exponential, namesX, &dst.array, &x.array)
}

type floatUnary[T Float] struct {
	slicesOnly
	op operation
}

func (u floatUnary[T]) Apply(r strided.Run) {
	switch dst, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); u.op {
	case floor:
		dispatch.Floor(r.Level, dst, x)
	case round:
		dispatch.Round(r.Level, dst, x)
	case sqrt:
		dispatch.Sqrt(r.Level, dst, x)
	case exp:
		dispatch.Exp(r.Level, dst, x)
	case log:
		dispatch.Log(r.Level, dst, x)
	case sigmoid:
		dispatch.Sigmoid(r.Level, dst, x)
	}
}

// Convert sets dst to x as another type, rounding and saturating as [kernels.Convert] does.
func Convert[D, S Number](dst View[D], x View[S]) error {
	return elementwise("tensor.Convert", conversion[D, S]{}, strided.Cheap, namesX, &dst.array, &x.array)
}

type conversion[D, S Number] struct{ slicesOnly }

func (conversion[D, S]) Apply(r strided.Run) {
	flat.Convert(r.Level, strided.Slice[D](&r, 0), strided.Slice[S](&r, 1))
}

// ToFloat16 rounds x to the nearest Float16, ties to even.
func ToFloat16(dst View[kernels.Float16], x View[float32]) error {
	return elementwise("tensor.ToFloat16", halves{op: toFloat16}, strided.Cheap, namesX, &dst.array, &x.array)
}

// FromFloat16 sets dst to the exact value of x.
func FromFloat16(dst View[float32], x View[kernels.Float16]) error {
	return elementwise("tensor.FromFloat16", halves{op: fromFloat16}, strided.Cheap, namesX, &dst.array, &x.array)
}

// ToBFloat16 rounds x to the nearest BFloat16, ties to even.
func ToBFloat16(dst View[kernels.BFloat16], x View[float32]) error {
	return elementwise("tensor.ToBFloat16", halves{op: toBFloat16}, strided.Cheap, namesX, &dst.array, &x.array)
}

// FromBFloat16 sets dst to the exact value of x.
func FromBFloat16(dst View[float32], x View[kernels.BFloat16]) error {
	return elementwise("tensor.FromBFloat16", halves{op: fromBFloat16}, strided.Cheap, namesX, &dst.array, &x.array)
}

type halves struct {
	slicesOnly
	op operation
}

func (h halves) Apply(r strided.Run) {
	switch h.op {
	case toFloat16:
		dispatch.ToFloat16(r.Level, strided.Slice[uint16](&r, 0), strided.Slice[float32](&r, 1))
	case toBFloat16:
		dispatch.ToBFloat16(r.Level, strided.Slice[uint16](&r, 0), strided.Slice[float32](&r, 1))
	case fromFloat16:
		dispatch.FromFloat16(r.Level, strided.Slice[float32](&r, 0), strided.Slice[uint16](&r, 1))
	case fromBFloat16:
		dispatch.FromBFloat16(r.Level, strided.Slice[float32](&r, 0), strided.Slice[uint16](&r, 1))
	}
}
