package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// The shape of the tables of [ResampleRow].
const (
	ResampleWindow = 8       // bytes that hold both pixels of a column
	ResampleUnit   = 1 << 14 // the sum of a column's two weights
	ResampleBatch  = 16      // the tables cover a multiple of this many columns
)

// ResampleRow resizes a row of packed pixels into three rows of floats. Column i
// mixes two pixels of the window at row[offsets[i]], with weights[2i] and
// weights[2i+1]. Within that window, picks[8i+2c] and picks[8i+2c+1] are the places of
// their channel c. The results are exact.
func ResampleRow(first, second, third []float32, row []uint8, offsets []int32, picks []uint8, weights []int16) {
	for c, dst := range [...][]float32{first, second, third} {
		for i := range dst {
			window, pick := row[offsets[i]:], picks[ResampleWindow*i+2*c:]
			left, right := int32(window[pick[0]]), int32(window[pick[1]])
			dst[i] = float32(left*int32(weights[2*i])+right*int32(weights[2*i+1])) / ResampleUnit
		}
	}
}

// BlendRows sets dst to the row that lies the fraction t of the way from upper
// to lower, less mean and times scale. Bytes are rounded, ties to even, and saturate.
func BlendRows[T elem.Number](dst []T, upper, lower []float32, t, mean, scale float32) {
	for i := range dst {
		dst[i] = blendLevel[T](upper[i], lower[i], t, mean, scale)
	}
}

// BlendPixels is [BlendRows] for three channels, which are plane elements apart
// in upper and lower, and interleaved in dst.
func BlendPixels[T elem.Number](dst []T, upper, lower []float32, plane int, t float32, mean, scale []float32) {
	for i := range len(dst) / 3 {
		for c := range 3 {
			dst[3*i+c] = blendLevel[T](upper[c*plane+i], lower[c*plane+i], t, mean[c], scale[c])
		}
	}
}

func blendLevel[T elem.Number](upper, lower, t, mean, scale float32) T {
	v := (upper + float32((lower-upper)*t) - mean) * scale
	switch {
	case elem.IsFloat[T]():
		return T(v)
	case v > 0:
		return T(math.RoundToEven(float64(min(v, 255))))
	}
	return 0
}
