package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// QuantizeLinear is [QuantizeAffine] on views. The inputs broadcast to dst, so scales of the shape (channels, 1, 1)
// are those of an image's channels. Absent zeros are 0. Any scale is taken as it is: a quotient that is NaN gives the zero point.
func QuantizeLinear[Q int8 | uint8 | int16](dst tensor.View[Q], x, scales tensor.View[float32], zeros tensor.View[Q]) error {
	return mapLinearly("quant.QuantizeLinear", quantizing[Q]{}, operand.Array(&dst), operand.Array(&x), scales, zeros)
}

// DequantizeLinear is [DequantizeAffine] on views, which broadcast as in [QuantizeLinear].
func DequantizeLinear[Q int8 | uint8 | int16 | int32](dst tensor.View[float32], x tensor.View[Q], scales tensor.View[float32], zeros tensor.View[Q]) error {
	return mapLinearly("quant.DequantizeLinear", dequantizing[Q]{}, operand.Array(&dst), operand.Array(&x), scales, zeros)
}

func mapLinearly[Q tensor.Integer](fn string, kernel strided.Kernel, dst, x *strided.Array, scales tensor.View[float32], zeros tensor.View[Q]) error {
	if zeros.IsAbsent() {
		zeros = tensor.Scalar[Q](0)
	}
	if err := dst.Writable(fn, "dst"); err != nil {
		return err
	}
	s, z := operand.Array(&scales), operand.Array(&zeros)
	if err := check.First(dst.Elementwise(fn, "x", x), dst.Elementwise(fn, "scales", s), dst.Elementwise(fn, "zeros", z)); err != nil {
		return err
	}
	strided.Map(dispatch.Active(), kernel, elementCost, dst, x, s, z)
	return nil
}

// linear is embedded in kernels whose operands are dst, x, the scales and the zero points.
type linear struct{}

const scalesAndZeros strided.Set = 1<<2 | 1<<3

func (linear) Scalars(constant strided.Set) strided.Set {
	if constant&scalesAndZeros != scalesAndZeros {
		return 0
	}
	return scalesAndZeros
}

// parametersOf returns a scale and a zero point for each row of a run: it is one row, or each element is one.
func parametersOf[Q tensor.Integer](r *strided.Run, n int, scale *[1]float32, zero *[1]Q) (scales []float32, zeros []Q, cols int) {
	if r.Scalars == 0 {
		return strided.Slice[float32](r, 2), strided.Slice[Q](r, 3), 1
	}
	scale[0], zero[0] = strided.Value[float32](r, 2), strided.Value[Q](r, 3)
	return scale[:], zero[:], n
}

type quantizing[Q int8 | uint8 | int16] struct{ linear }

func (quantizing[Q]) Apply(r strided.Run) {
	dst, x := strided.Slice[Q](&r, 0), strided.Slice[float32](&r, 1)
	switch scales, zeros, cols := parametersOf(&r, len(x), new([1]float32), new([1]Q)); {
	case elem.Is[int16, Q]():
		for i := range dst {
			dst[i] = Q(quantizedTo16Bits(x[i]/scales[i/cols], float64(zeros[i/cols])))
		}
	case cols == 1:
		dispatch.AffineQuantizeEach(r.Level, dst, x, scales, zeros)
	default:
		for at := 0; at < cols; at += longestRun {
			dispatch.AffineQuantizeRows(r.Level, dst[at:], x[at:], scales, zeros, min(cols-at, longestRun))
		}
	}
}

func quantizedTo16Bits(steps float32, zero float64) int16 {
	if math.IsNaN(float64(steps)) {
		return int16(zero)
	}
	return int16(max(math.MinInt16, min(math.RoundToEven(float64(steps))+zero, math.MaxInt16)))
}

type dequantizing[Q int8 | uint8 | int16 | int32] struct{ linear }

func (dequantizing[Q]) Apply(r strided.Run) {
	dst, x := strided.Slice[float32](&r, 0), strided.Slice[Q](&r, 1)
	switch scales, zeros, cols := parametersOf(&r, len(x), new([1]float32), new([1]Q)); {
	case elem.Is[int16, Q]() || elem.Is[int32, Q]():
		for i := range dst {
			dst[i] = float32(int64(x[i])-int64(zeros[i/cols])) * scales[i/cols]
		}
	case cols == 1:
		dispatch.AffineDequantizeEach(r.Level, dst, x, scales, zeros)
	default:
		for at := 0; at < cols; at += longestRun {
			dispatch.AffineDequantizeRows(r.Level, dst[at:], x[at:], scales, zeros, min(cols-at, longestRun))
		}
	}
}
