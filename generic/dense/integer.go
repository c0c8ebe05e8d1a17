package dense

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// PanelCols is the number of columns in a panel of integer weights.
const PanelCols = 16

// PanelIndex returns where the panels of a matrix of some depth hold a term of a column. A row of
// a panel has so many neighbouring terms of each column, whose products one instruction adds: 2 or 4.
func PanelIndex(together, depth, term, col int) int {
	return col/PanelCols*PanelCols*depth + (term/together*PanelCols+col%PanelCols)*together + term%together
}

// quantizedEpilogue is the last parameters of the kernels that have integer sums. Assembly reads offsets and scales
// in whole panels. Offsets, bias and residual may be empty, and the residual may be dst itself.
type quantizedEpilogue[D elem.Number] struct {
	dst                    []D
	dstStride              int
	offsets                []int32
	scales, bias, residual []float32
	residualStride         int
	activation             Activation
	p, q, gain, lo, hi     float32
	least                  uint8
}

// finish sets an element of dst. An int32 gets sum + offset. A float32 gets the activation of that times a scale, plus bias and residual.
// A byte gets that times gain, clipped to the whole numbers lo and hi, and rounded with ties to even: least for lo or NaN, and so on up.
func (e *quantizedEpilogue[D]) finish(row, col int, sum int32) {
	out := &e.dst[row*e.dstStride+col]
	if len(e.offsets) > 0 {
		sum += e.offsets[col]
	}
	if elem.Is[int32, D]() {
		*out = D(sum)
		return
	}
	y := float32(float32(sum) * e.scales[col])
	if len(e.bias) > 0 {
		y += e.bias[col]
	}
	if len(e.residual) > 0 {
		y += e.residual[row*e.residualStride+col]
	}
	if y = float32(e.activation.of(float64(y), float64(e.p), float64(e.q))); elem.IsFloat[D]() {
		*out = D(y)
		return
	}
	steps := 0.0
	if y *= e.gain; y > e.lo {
		steps = math.RoundToEven(float64(min(y, e.hi))) - float64(e.lo)
	}
	*out = D(e.least + uint8(steps))
}

// multiply finishes the product of windows of a, less a zero point, and panels.
func multiply[D elem.Number, A uint8 | int16, W int8 | int16](e *quantizedEpilogue[D], a []A, zero A, starts, taps []int, b []W, run, cols int) {
	depth, together := len(taps)*run, 4/elem.Size[A]()
	for i, start := range starts {
		for first := 0; first < cols; first += PanelCols {
			var strip [PanelCols]int32
			sums := strip[:min(PanelCols, cols-first)]
			for t, tap := range taps {
				for k, element := range a[start+tap:][:run] {
					factor, weights := int32(element)-int32(zero), b[PanelIndex(together, depth, t*run+k, first):]
					for j := range sums {
						sums[j] += factor * int32(weights[j*together])
					}
				}
			}
			for j, sum := range sums {
				e.finish(i, first+j, sum)
			}
		}
	}
}

// QuadProduct finishes the product of two matrices of bytes. Row i of the first is, for each tap in turn, the run elements of a
// from starts[i] + tap, less zero; run is a multiple of 4. The second is b, in panels of 4 terms together; its columns add up to totals.
//
// Assembly asks the cache for next. Without VNNI or SDOT it adds the products of terms 2k and 2k+1 in 16 bits, so the sum
// of their weights must be within ±128 on x86, and above −256 with NEON.
func QuadProduct[D elem.Number](dst []D, a []uint8, starts, taps []int, b, _ []int8, run int, _ []int32, zero uint8,
	cols, dstStride int, offsets []int32, scales, bias, residual []float32, residualStride int, activation Activation, p, q, gain, lo, hi float32, least uint8,
) {
	multiply(&quantizedEpilogue[D]{dst, dstStride, offsets, scales, bias, residual, residualStride, activation, p, q, gain, lo, hi, least}, a, zero, starts, taps, b, run, cols)
}

// PairProduct is [QuadProduct] for an a of 16 bits with no zero point, an even run, and any weights, 2 terms together.
func PairProduct[D elem.Number](dst []D, a []int16, starts, taps []int, b, _ []int8, run int,
	cols, dstStride int, offsets []int32, scales, bias, residual []float32, residualStride int, activation Activation, p, q, gain, lo, hi float32, least uint8,
) {
	multiply(&quantizedEpilogue[D]{dst, dstStride, offsets, scales, bias, residual, residualStride, activation, p, q, gain, lo, hi, least}, a, 0, starts, taps, b, run, cols)
}

// WidePairProduct is [PairProduct] for weights of 16 bits above −32768.
func WidePairProduct[D elem.Number](dst []D, a []int16, starts, taps []int, b, _ []int16, run int,
	cols, dstStride int, offsets []int32, scales, bias, residual []float32, residualStride int, activation Activation, p, q, gain, lo, hi float32, least uint8,
) {
	multiply(&quantizedEpilogue[D]{dst, dstStride, offsets, scales, bias, residual, residualStride, activation, p, q, gain, lo, hi, least}, a, 0, starts, taps, b, run, cols)
}

// ByteDepthwise finishes a convolution of each column by itself. Row i of the result has a term for each of an even number of taps:
// the elements of a from starts[i] + tap, less zero, times the next row of b, in panels of 2 terms together; its columns add up to totals.
// Assembly reads a in whole panels too.
func ByteDepthwise[D elem.Number](dst []D, a []uint8, starts, taps []int, b []int16, _ []int32, zero uint8,
	cols, dstStride int, offsets []int32, scales, bias, residual []float32, residualStride int, activation Activation, p, q, gain, lo, hi float32, least uint8,
) {
	e := quantizedEpilogue[D]{dst, dstStride, offsets, scales, bias, residual, residualStride, activation, p, q, gain, lo, hi, least}
	for i, start := range starts {
		for col := range cols {
			var sum int32
			for t, tap := range taps {
				sum += (int32(a[start+tap+col]) - int32(zero)) * int32(b[PanelIndex(2, len(taps), t, col)])
			}
			e.finish(i, col, sum)
		}
	}
}
