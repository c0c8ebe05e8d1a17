package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// The shape of the tables of [ResampleRow].
const (
	ResampleWindow = 8       // bytes of a window, for each column that it serves
	ResampleUnit   = 1 << 14 // the sum of a column's two weights
	ResampleBatch  = 16      // the tables cover a multiple of this many columns
)

// ResampleRow resizes a row of packed pixels into three rows of floats. Column i
// mixes two pixels of the window at row[offsets[i]], with weights[2i] and
// weights[2i+1]. Within that window, picks[8i+2c] and picks[8i+2c+1] are the places of
// their channel c. If paired, an odd column uses the window of the column before
// it, which is twice as long. The results are exact.
//
// The last argument is how many bytes on the next row starts, for prefetching.
func ResampleRow(first, second, third []float32, row []uint8, offsets []int32, picks []uint8, weights []int16, paired bool, _ int) {
	for i := range first {
		window, pick := row[offsets[i]:], picks[ResampleWindow*i:][:6]
		if paired {
			window = row[offsets[i&^1]:]
		}
		mix := func(left, right uint8) float32 {
			return float32(int32(window[left])*int32(weights[2*i])+int32(window[right])*int32(weights[2*i+1])) / ResampleUnit
		}
		first[i], second[i], third[i] = mix(pick[0], pick[1]), mix(pick[2], pick[3]), mix(pick[4], pick[5])
	}
}

// HalveRows sets each column of three planes to the mean of four pixels: the two that a paired
// [ResampleRow] mixes, in upper and in lower. It normalises and rounds as [BlendRows] does.
//
// The last argument is how many bytes on the next rows start, for prefetching.
func HalveRows[T elem.Number](first, second, third []T, upper, lower []uint8, offsets []int32, picks []uint8, mean, scale []float32, _ int) {
	for i := range first {
		above, below, pick := upper[offsets[i&^1]:], lower[offsets[i&^1]:], picks[ResampleWindow*i:][:6]
		mix := func(c int) T {
			left, right := pick[2*c], pick[2*c+1]
			sum := int32(above[left]) + int32(above[right]) + int32(below[left]) + int32(below[right])
			return normalizeLevel[T](float32(sum)/4, mean[c], scale[c])
		}
		first[i], second[i], third[i] = mix(0), mix(1), mix(2)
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
	return normalizeLevel[T](upper+float32((lower-upper)*t), mean, scale)
}

func normalizeLevel[T elem.Number](level, mean, scale float32) T {
	v := (level - mean) * scale
	switch {
	case elem.IsFloat[T]():
		return T(v)
	case v > 0:
		return T(math.RoundToEven(float64(min(v, 255))))
	}
	return 0
}
