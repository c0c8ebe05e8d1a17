package pixels

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// WeightBits is how many fractional bits the weights of [WeighRuns] have: as many as Pillow's.
const WeightBits = 22

// WeighRuns sets each output to the weighted sum of its taps, rounded half up and clipped to 0..255.
//
// Outputs and taps are runs of width elements. Output o starts at o·dstStep. Its tap t starts at
// (firsts[o] − origin + t)·srcStep, and has the weight weights[o·taps + t]. There is at least one tap.
func WeighRuns[T elem.Number](dst []T, src []uint8, firsts, weights []int32, origin, taps, width, dstStep, srcStep int) {
	for o, first := range firsts {
		for i := range width {
			sum := int32(1 << (WeightBits - 1))
			for t, weight := range weights[o*taps:][:taps] {
				sum += weight * int32(src[(int(first)-origin+t)*srcStep+i])
			}
			dst[o*dstStep+i] = T(min(max(sum>>WeightBits, 0), 255))
		}
	}
}

// Luma weighs the first three bytes of pixels that have a size of 3 or 4. The weights add up to at most 1<<16.
func Luma(dst, src []uint8, size int, weights []int32) {
	for i := range dst {
		sum := int32(1 << 15)
		for c, level := range src[size*i:][:3] {
			sum += weights[c] * int32(level)
		}
		dst[i] = uint8(sum >> 16)
	}
}

// WarpWindow is how many bytes [WarpRow] may read from the start of a pixel.
const WarpWindow = 8

// WarpRow samples a patch of pixels, of size bytes in rows that are stride apart, into three rows of floats.
// With path holding x, dx, y, dy, w, dw, lastX and lastY, and n = from + i, output i lies at
//
//	(x + n·dx, y + n·dy) / (w + n·dw)
//
// clamped to between 0 and the whole numbers lastX and lastY. It mixes the pixel there, the next, and the
// two below them. From the start of the first, picks[2c] and picks[2c+1] are the places of channel c in it
// and the next. There are 8 picks, each below WarpWindow. If nearest, the place is rounded half up.
func WarpRow(first, second, third []float32, patch, picks []uint8, path []float32, from, size, stride int, nearest bool) {
	const unit = 1 << 14
	for i := range first {
		along := func(axis int) float32 { return path[2*axis] + float32(path[2*axis+1]*float32(from+i)) }
		place := func(axis int) (whole int, rest float32) {
			at := float32(along(axis) * (1 / along(2)))
			if !(at > 0) {
				return 0, 0
			}
			if at = min(at, path[6+axis]); nearest {
				return int(at + 0.5), 0
			}
			return int(at), at - float32(int(at))
		}
		x, across := place(0)
		y, down := place(1)
		right := int32(math.RoundToEven(float64(across * unit)))
		for c, plane := range [...][]float32{first, second, third} {
			mix := func(y int) float32 {
				pair := patch[y*stride+x*size:]
				return float32(int32(pair[picks[2*c]])*(unit-right) + int32(pair[picks[2*c+1]])*right)
			}
			upper := mix(y)
			plane[i] = (upper + float32((mix(y+1)-upper)*down)) / unit
		}
	}
}
