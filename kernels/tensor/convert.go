package tensor

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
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

// Cast is [Convert], except that from one integer type to another it wraps, as Go and NumPy do.
func Cast[D, S Number](dst View[D], x View[S]) error {
	var kernel strided.Kernel = conversion[D, S]{}
	if wraps[D, S]() {
		kernel = wrapping[D, S]{}
	}
	return elementwise("tensor.Cast", kernel, parallel.Cheap, namesX, &dst.array, &x.array)
}

// wraps reports whether both types are integers, and D lacks some value of S.
func wraps[D, S Number]() bool {
	if elem.IsFloat[D]() || elem.IsFloat[S]() {
		return false
	}
	lowest, highest := generic.Limits[S]()
	return D(lowest) > 0 || D(highest) < 0 || S(D(lowest)) != lowest || S(D(highest)) != highest
}

type wrapping[D, S Number] struct{ slicesOnly }

func (wrapping[D, S]) Apply(r strided.Run) {
	dst := strided.Slice[D](&r, 0)
	for i, x := range strided.Slice[S](&r, 1) {
		dst[i] = D(x)
	}
}

// RoundToOdd sets dst to x if that is a float32, and otherwise to the neighbour whose last bit is 1.
// [ToFloat16] and [ToBFloat16] then give what rounding x itself would, which they may not after [Convert].
// An integer beyond 2⁵³ is first rounded to a float64.
func RoundToOdd[T Number](dst View[float32], x View[T]) error {
	return elementwise("tensor.RoundToOdd", oddRounding[T]{}, parallel.Exponential, namesX, &dst.array, &x.array)
}

type oddRounding[T Number] struct{ slicesOnly }

func (oddRounding[T]) Apply(r strided.Run) {
	dst := strided.Slice[uint32](&r, 0)
	for i, x := range strided.Slice[T](&r, 1) {
		nearest := float32(float64(x))
		bits := math.Float32bits(nearest)
		switch got, want := math.Abs(float64(nearest)), math.Abs(float64(x)); {
		case got > want:
			bits = (bits - 1) | 1
		case got < want:
			bits |= 1
		}
		dst[i] = bits
	}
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
