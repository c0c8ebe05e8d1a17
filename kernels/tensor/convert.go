package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels"
)

// Convert sets dst to x as another type, rounding and saturating as [kernels.Convert] does.
func Convert[D, S Number](dst View[D], x View[S]) error {
	return elementwise("tensor.Convert", conversion[D, S]{}, parallel.Cheap, namesX, &dst.array, &x.array)
}

type conversion[D, S Number] struct{ slicesOnly }

func (conversion[D, S]) Apply(r strided.Run) {
	flat.Convert(r.Level, strided.Slice[D](&r, 0), strided.Slice[S](&r, 1))
}

// ToFloat16 rounds x to the nearest Float16, ties to even.
func ToFloat16(dst View[kernels.Float16], x View[float32]) error {
	return elementwise("tensor.ToFloat16", halves{op: toFloat16}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// FromFloat16 sets dst to the exact value of x.
func FromFloat16(dst View[float32], x View[kernels.Float16]) error {
	return elementwise("tensor.FromFloat16", halves{op: fromFloat16}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// ToBFloat16 rounds x to the nearest BFloat16, ties to even.
func ToBFloat16(dst View[kernels.BFloat16], x View[float32]) error {
	return elementwise("tensor.ToBFloat16", halves{op: toBFloat16}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// FromBFloat16 sets dst to the exact value of x.
func FromBFloat16(dst View[float32], x View[kernels.BFloat16]) error {
	return elementwise("tensor.FromBFloat16", halves{op: fromBFloat16}, parallel.Cheap, namesX, &dst.array, &x.array)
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
