package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

func quantized(x, scale, gain float32) float32 {
	return float32(math.Round(float64(float32(gain * Clipped(x, -scale, scale)))))
}

// Quantize sets dst[i] to gain · x[i] clipped to ±scale, rounded with ties away
// from zero. The scale has no sign bit, and gain · scale fits Q. As an integer, NaN is 0.
func Quantize[Q elem.Number](dst []Q, x []float32, scale, gain float32) {
	for i := range dst {
		q := quantized(x[i], scale, gain)
		if IsNaN(q) && !elem.IsFloat[Q]() {
			q = 0
		}
		dst[i] = Q(q)
	}
}

// Dequantize sets dst[i] to (q[i] · scale) / maxRange.
func Dequantize[Q elem.Number](dst []float32, q []Q, scale, maxRange float32) {
	for i := range dst {
		dst[i] = float32(q[i]) * scale / maxRange
	}
}

// QuantizeDequantize is Quantize to floats, and then Dequantize.
func QuantizeDequantize(dst, x []float32, scale, gain, maxRange float32) {
	for i := range dst {
		dst[i] = quantized(x[i], scale, gain) * scale / maxRange
	}
}

// roundedWithin rounds with ties to even, and clips to lo..hi. NaN gives 0.
func roundedWithin(x float32, lo, hi float64) int {
	if IsNaN(x) {
		return 0
	}
	return int(Clipped(math.RoundToEven(float64(x)), lo, hi))
}

// FreezeWeights sets dst[i] to (x[i] / scale) · top, rounded with ties to even
// and clipped to ±top. NaN gives 0.
func FreezeWeights(dst []int16, x []float32, scale, top float32) {
	for i := range dst {
		dst[i] = int16(roundedWithin(x[i]/scale*top, float64(-top), float64(top)))
	}
}

// ByteRange returns the least and the greatest value of an 8-bit integer type.
func ByteRange[Q elem.Integer]() (lo, hi int) {
	if elem.IsSigned[Q]() {
		return math.MinInt8, math.MaxInt8
	}
	return 0, math.MaxUint8
}

func affineQuantized[Q elem.Integer](x, scale float32, zero Q) Q {
	lo, hi := ByteRange[Q]()
	return Q(roundedWithin(x/scale, float64(lo-int(zero)), float64(hi-int(zero))) + int(zero))
}

func affineDequantized[Q elem.Integer](q Q, scale float32, zero Q) float32 {
	return float32(int(q)-int(zero)) * scale
}

// AffineQuantizeEach sets the 8-bit dst[i] to x[i] / scales[i], rounded with
// ties to even, plus zeros[i], saturating. NaN gives zeros[i].
func AffineQuantizeEach[Q elem.Integer](dst []Q, x, scales []float32, zeros []Q) {
	for i := range dst {
		dst[i] = affineQuantized(x[i], scales[i], zeros[i])
	}
}

// AffineQuantizeRows is AffineQuantizeEach with a scale and a zero for each row.
func AffineQuantizeRows[Q elem.Integer](dst []Q, x, scales []float32, zeros []Q, cols int) {
	for row, scale := range scales {
		for i := row * cols; i < (row+1)*cols; i++ {
			dst[i] = affineQuantized(x[i], scale, zeros[row])
		}
	}
}

// AffineDequantizeEach sets dst[i] to (x[i] − zeros[i]) · scales[i].
func AffineDequantizeEach[Q elem.Integer](dst []float32, x []Q, scales []float32, zeros []Q) {
	for i := range dst {
		dst[i] = affineDequantized(x[i], scales[i], zeros[i])
	}
}

// AffineDequantizeRows is AffineDequantizeEach with a scale and a zero for each row.
func AffineDequantizeRows[Q elem.Integer](dst []float32, x []Q, scales []float32, zeros []Q, cols int) {
	for row, scale := range scales {
		for i := row * cols; i < (row+1)*cols; i++ {
			dst[i] = affineDequantized(x[i], scale, zeros[row])
		}
	}
}
