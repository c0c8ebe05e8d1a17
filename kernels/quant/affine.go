package quant

import (
	"fmt"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Byte is a type that holds 8-bit values with a zero point.
type Byte interface{ ~int8 | ~uint8 }

// QuantizeAffine is ONNX's QuantizeLinear. With ties rounded to even:
//
//	dst[i] = saturate(round(x[i] / scale) + zero)
//
// The scale is finite and not negative. ±Inf saturates, and NaN gives zero.
func QuantizeAffine[Q Byte](dst []Q, x []float32, scale float32, zero Q) error {
	return convertTensor[toBytes[Q]]("quant.QuantizeAffine", dst, x, scale, zero)
}

// DequantizeAffine is ONNX's DequantizeLinear: dst[i] = (x[i] − zero) · scale.
func DequantizeAffine[Q Byte](dst []float32, x []Q, scale float32, zero Q) error {
	return convertTensor[fromBytes[Q]]("quant.DequantizeAffine", dst, x, scale, zero)
}

// QuantizeChannels is [QuantizeAffine] with a scale and a zero point for each
// channel. The shape of x is (any, len(scales), inner): so inner is the product
// of the sizes after the channel axis, and 1 if that comes last. Nil zeros are all 0.
func QuantizeChannels[Q Byte](dst []Q, x, scales []float32, zeros []Q, inner int) error {
	return convertChannels[toBytes[Q]]("quant.QuantizeChannels", dst, x, scales, zeros, inner)
}

// DequantizeChannels is [DequantizeAffine] with the channels of [QuantizeChannels].
func DequantizeChannels[Q Byte](dst []float32, x []Q, scales []float32, zeros []Q, inner int) error {
	return convertChannels[fromBytes[Q]]("quant.DequantizeChannels", dst, x, scales, zeros, inner)
}

// direction is the kernels that convert X to D.
type direction[D, X elem.Number, Q Byte] interface {
	each(level dispatch.Level, dst []D, x []X, scales []float32, zeros []Q)
	rows(level dispatch.Level, dst []D, x []X, scales []float32, zeros []Q, cols int)
}

type toBytes[Q Byte] struct{}

func (toBytes[Q]) each(level dispatch.Level, dst []Q, x, scales []float32, zeros []Q) {
	dispatch.AffineQuantizeEach(level, dst, x, scales, zeros)
}

func (toBytes[Q]) rows(level dispatch.Level, dst []Q, x, scales []float32, zeros []Q, cols int) {
	dispatch.AffineQuantizeRows(level, dst, x, scales, zeros, cols)
}

type fromBytes[Q Byte] struct{}

func (fromBytes[Q]) each(level dispatch.Level, dst []float32, x []Q, scales []float32, zeros []Q) {
	dispatch.AffineDequantizeEach(level, dst, x, scales, zeros)
}

func (fromBytes[Q]) rows(level dispatch.Level, dst []float32, x []Q, scales []float32, zeros []Q, cols int) {
	dispatch.AffineDequantizeRows(level, dst, x, scales, zeros, cols)
}

func convertTensor[K direction[D, X, Q], D, X elem.Number, Q Byte](fn string, dst []D, x []X, scale float32, zero Q) error {
	if err := check.First(check.Elementwise(fn, dst, "x", x), checkScale(fn, "scale", scale)); err != nil {
		return err
	}
	p := borrowParameters[Q](1)
	defer p.release()
	p.scales[0], p.zeros[0] = max(scale, 0), zero
	parallel.For(affineJob[K, D, X, Q]{dispatch.Active(), dst, x, p.scales, p.zeros, len(x)}, len(x), elementCost.Of(len(x)))
	return nil
}

// Channels that come round within shortestPeriod elements are repeated up to
// that length, so that vectors are full and calls are few.
const shortestPeriod = 2048

func convertChannels[K direction[D, X, Q], D, X elem.Number, Q Byte](fn string, dst []D, x []X, scales []float32, zeros []Q, inner int) error {
	period, err := check.Product(fn, "len(scales) channels of inner elements", len(scales), inner)
	if err != nil {
		return err
	}
	if zeros != nil {
		err = check.Length(fn, "zeros", len(zeros), "the length of scales", len(scales))
	}
	outer, rowsErr := check.Rows(fn, "x", len(x), period)
	if err = check.First(err, rowsErr, check.Elementwise(fn, dst, "x", x), checkScales(fn, scales),
		check.Apart(fn, "dst", dst, "scales", scales), check.Apart(fn, "dst", dst, "zeros", zeros)); err != nil || outer == 0 {
		return err
	}
	level, copies := dispatch.Active(), min(outer, (shortestPeriod-1)/period+1)
	p := borrowParameters[Q](copies * len(scales))
	defer p.release()
	p.fill(level, scales, zeros)
	parallel.For(affineJob[K, D, X, Q]{level, dst, x, p.scales, p.zeros, inner}, len(x), elementCost.Of(len(x)))
	return nil
}

func checkScales(fn string, scales []float32) error {
	if level := dispatch.Active(); isScale(flat.Reduce(level, flat.Min, scales)) && isScale(flat.Reduce(level, flat.Max, scales)) {
		return nil
	}
	for i, scale := range scales {
		if !isScale(scale) {
			return checkScale(fn, fmt.Sprintf("scales[%d]", i), scale)
		}
	}
	return nil
}

// parameters are scales and zero points in borrowed memory.
type parameters[Q Byte] struct {
	scales []float32
	zeros  []Q
	loans  [2]*scratch.Loan
}

func borrowParameters[Q Byte](n int) (p parameters[Q]) {
	p.scales, p.loans[0] = scratch.Get[float32](n)
	p.zeros, p.loans[1] = scratch.Get[Q](n)
	return p
}

func (p parameters[Q]) release() {
	p.loans[0].Release()
	p.loans[1].Release()
}

// fill repeats the channels until all places are taken.
func (p parameters[Q]) fill(level dispatch.Level, scales []float32, zeros []Q) {
	copies := len(p.scales) / len(scales)
	flat.Repeat(level, p.scales, scales, len(scales), copies)
	dispatch.Abs(level, p.scales, p.scales) // which turns −0 to 0
	if zeros == nil {
		clear(p.zeros)
	} else {
		flat.Repeat(level, p.zeros, zeros, len(zeros), copies)
	}
}

// longestRun bounds the elements of a call that does not split itself.
const longestRun = 64 << 10

// affineJob converts a range of elements, which may start and end within a channel.
type affineJob[K direction[D, X, Q], D, X elem.Number, Q Byte] struct {
	level  dispatch.Level
	dst    []D
	x      []X
	scales []float32
	zeros  []Q
	inner  int
}

func (j affineJob[K, D, X, Q]) Run(from, to int) {
	var kernels K
	for at := from; at < to; {
		channel, done := at/j.inner%len(j.scales), at%j.inner
		rows, cols := min(len(j.scales)-channel, (to-at)/j.inner), j.inner
		if done > 0 || rows == 0 || cols > longestRun {
			rows, cols = 1, min(j.inner-done, to-at, longestRun)
		}
		end := at + rows*cols
		scales, zeros := j.scales[channel:channel+rows], j.zeros[channel:channel+rows]
		if cols == 1 {
			kernels.each(j.level, j.dst[at:end], j.x[at:end], scales, zeros)
		} else {
			kernels.rows(j.level, j.dst[at:end], j.x[at:end], scales, zeros, cols)
		}
		at = end
	}
}
