package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Quantized is a type that holds symmetrically quantised values. In a float32
// they are whole numbers, which a float operator can take.
type Quantized interface{ ~int8 | ~int16 | ~float32 }

// Accumulator is a type that holds quantised values, or sums of their products.
type Accumulator interface {
	Quantized | ~int32 | ~int64
}

// The range of bit widths. One bit would leave no value but 0.
const (
	minBits = 2
	maxBits = 16
)

// Quantize maps −scale..scale to the integers −Q..Q, where Q = 2^(bits−1) − 1.
// With every step rounded to float32, and ties rounded away from zero:
//
//	inv := 1 / scale // 1 / (scale + 1e-6) for a scale of at most 1e-30
//	dst[i] = round((Q * inv) * clip(x[i], -scale, scale))
//
// The scale is finite and not negative, and bits is 2 to 16, or to 8 for int8.
// NaN stays NaN in a float32, and is 0 in an integer.
func Quantize[Q Quantized](dst []Q, x []float32, scale float32, bits int) error {
	const fn = "quant.Quantize"
	if err := check.First(checkQuantize(fn, dst, x, bits), checkScale(fn, "scale", scale)); err != nil {
		return err
	}
	quantize(dispatch.Active(), dst, x, newGrid(scale, bits))
	return nil
}

// Dequantize sets dst[i] to (q[i] · scale) / maxRange, in float32. A maxRange of
// 2^(bits−1) − 1 undoes [Quantize]. It is above 0, and may be +Inf.
func Dequantize[A Accumulator](dst []float32, q []A, scale, maxRange float32) error {
	const fn = "quant.Dequantize"
	if err := check.First(check.Elementwise(fn, dst, "q", q), checkScale(fn, "scale", scale)); err != nil {
		return err
	}
	if !(maxRange > 0) {
		return check.Errorf(check.ErrArgument, fn, "maxRange is %v, want more than 0", maxRange)
	}
	dequantize(dispatch.Active(), dst, q, scale, maxRange)
	return nil
}

// QuantizeDequantize is [Quantize] and then [Dequantize] in one pass, with the
// same bits. It gives a float operator the error that integers will have.
func QuantizeDequantize(dst, x []float32, scale float32, bits int) error {
	const fn = "quant.QuantizeDequantize"
	if err := check.First(checkQuantize(fn, dst, x, bits), checkScale(fn, "scale", scale)); err != nil {
		return err
	}
	quantizeDequantize(dispatch.Active(), dst, x, newGrid(scale, bits))
	return nil
}

// StraightThrough is the gradient of [QuantizeDequantize]: dx[i] = dy[i], also
// where x was clipped. The scale has no gradient.
func StraightThrough(dx, dy []float32) error {
	if err := check.Elementwise("quant.StraightThrough", dx, "dy", dy); err != nil {
		return err
	}
	if elem.Address(dx) != elem.Address(dy) {
		parallel.For(copyJob{dx, dy}, len(dx), elementCost.Of(len(dx)))
	}
	return nil
}

func checkQuantize[Q Quantized](fn string, dst []Q, x []float32, bits int) error {
	return check.First(
		check.Elementwise(fn, dst, "x", x),
		check.Between(fn, "bits", bits, minBits, maxBits),
		check.Between(fn, "bits, for the type of dst,", bits, minBits, 8*elem.Size[Q]()),
	)
}

func isScale(s float32) bool { return s >= 0 && s <= math.MaxFloat32 }

func checkScale(fn, name string, scale float32) error {
	if isScale(scale) {
		return nil
	}
	return check.Errorf(check.ErrArgument, fn, "%s is %v, want a finite number of at least 0", name, scale)
}

// greatest returns Q, the greatest integer of a bit width.
func greatest(bits int) int { return 1<<(bits-1) - 1 }

// grid maps ±scale to ±top, by multiplying with gain.
type grid struct{ scale, gain, top float32 }

func newGrid(scale float32, bits int) grid {
	scale = max(scale, 0) // which turns −0 to 0
	top, divisor := float32(greatest(bits)), scale
	if scale <= 1e-30 {
		divisor += 1e-6
	}
	return grid{scale, top * (1 / divisor), top}
}

// elementCost is the pace of the elementwise kernels.
const elementCost = 3 * parallel.Cheap / 2

func quantize[Q Quantized](level dispatch.Level, dst []Q, x []float32, g grid) {
	parallel.For(quantizeJob[Q]{level, dst, x, g}, len(x), elementCost.Of(len(x)))
}

func dequantize[A Accumulator](level dispatch.Level, dst []float32, q []A, scale, maxRange float32) {
	parallel.For(dequantizeJob[A]{level, dst, q, scale, maxRange}, len(q), elementCost.Of(len(q)))
}

func quantizeDequantize(level dispatch.Level, dst, x []float32, g grid) {
	parallel.For(fusedJob{level, dst, x, g}, len(x), elementCost.Of(len(x)))
}

type quantizeJob[Q Quantized] struct {
	level dispatch.Level
	dst   []Q
	x     []float32
	grid
}

func (j quantizeJob[Q]) Run(from, to int) {
	dispatch.Quantize(j.level, j.dst[from:to], j.x[from:to], j.scale, j.gain)
}

type dequantizeJob[A Accumulator] struct {
	level           dispatch.Level
	dst             []float32
	q               []A
	scale, maxRange float32
}

func (j dequantizeJob[A]) Run(from, to int) {
	dispatch.Dequantize(j.level, j.dst[from:to], j.q[from:to], j.scale, j.maxRange)
}

type fusedJob quantizeJob[float32]

func (j fusedJob) Run(from, to int) {
	dispatch.QuantizeDequantize(j.level, j.dst[from:to], j.x[from:to], j.scale, j.gain, j.top)
}

type copyJob struct{ dst, x []float32 }

// Run copies in pieces, since a copy cannot be preempted either.
func (j copyJob) Run(from, to int) {
	for at := from; at < to; at += longestRun {
		copy(j.dst[at:min(at+longestRun, to)], j.x[at:])
	}
}
