package generic

import (
	"math"
	"math/bits"

	"github.com/lanes/lanes/internal/elem"
)

// Convert rounds to the nearest float, ties to even. To an integer it drops the
// fraction and saturates, and NaN gives 0.
func Convert[D, S elem.Number](dst []D, x []S) {
	lowest, highest := Limits[D]()
	for i := range dst {
		switch v := x[i]; {
		case elem.Is[float32, D]() && !elem.IsFloat[S]() && elem.Size[S]() == 8:
			dst[i] = D(nearestFloat32(v))
		case elem.IsFloat[D]():
			dst[i] = D(v)
		case IsNaN(v):
			dst[i] = 0
		case elem.IsFloat[S]() && float64(v) <= float64(lowest), !elem.IsFloat[S]() && v < 0 && int64(v) < int64(lowest):
			dst[i] = lowest
		case elem.IsFloat[S]() && float64(v) >= float64(highest), !elem.IsFloat[S]() && v > 0 && uint64(v) > uint64(highest):
			dst[i] = highest
		default:
			dst[i] = D(v)
		}
	}
}

// nearestFloat32 rounds a 64-bit integer, which Go's conversion gets wrong near ties on 32-bit CPUs.
func nearestFloat32[T elem.Number](x T) float32 {
	size, sign := uint64(x), 1.0
	if x < 0 {
		size, sign = -size, -1
	}
	// Keep what a float64 holds, and in the last bit whether anything was lost.
	excess := max(bits.Len64(size)-53, 0)
	kept := size >> excess
	if kept<<excess != size {
		kept |= 1
	}
	return float32(sign * float64(int64(kept)) * powerOfTwo(excess))
}

// FromFloat32 is Convert from float32.
func FromFloat32[T elem.Number](dst []T, x []float32) { Convert(dst, x) }

// ToFloat32 is Convert to float32.
func ToFloat32[T elem.Number](dst []float32, x []T) { Convert(dst, x) }

// The fields of a half float, and how many more mantissa bits a float32 has.
const (
	halfSign, halfInfinity, halfQuiet, halfMantissa = 0x8000, 0x7c00, 0x200, 0x3ff

	halfShortfall = 13
)

// ToFloat16 rounds to the nearest half float, ties to even. A NaN keeps its
// sign and the top of its payload, and becomes quiet.
func ToFloat16(dst []uint16, x []float32) {
	for i := range dst {
		word, size := math.Float32bits(x[i]), math.Abs(float64(x[i]))
		switch dst[i] = uint16(word>>16) & halfSign; {
		case IsNaN(size):
			dst[i] |= halfInfinity | halfQuiet | uint16(word>>halfShortfall)&halfMantissa
		case size >= 1<<16:
			dst[i] |= halfInfinity
		default:
			// Count in units of the last place. The leading 1, if any, carries into the exponent field.
			exponent := max(int(word>>23&0xff)-127, -14)
			dst[i] |= uint16(exponent+14)<<10 + uint16(math.RoundToEven(size*powerOfTwo(10-exponent)))
		}
	}
}

// FromFloat16 is exact, except that a NaN becomes quiet.
func FromFloat16(dst []float32, x []uint16) {
	for i := range dst {
		var size float32
		switch exponent, mantissa := int(x[i]&halfInfinity>>10), uint32(x[i]&halfMantissa); {
		case exponent == 0:
			size = float32(mantissa) * 0x1p-24
		case exponent < 31:
			size = float32(float64(1<<10+mantissa) * powerOfTwo(exponent-25))
		case mantissa == 0:
			size = float32(math.Inf(1))
		default:
			size = math.Float32frombits(0x7f800000 | (halfQuiet|mantissa)<<halfShortfall)
		}
		dst[i] = math.Float32frombits(uint32(x[i]&halfSign)<<16 | math.Float32bits(size))
	}
}

// powerOfTwo is math.Ldexp(1, n) for a normal result, and several times faster.
func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(1023+n) << 52) }

// ToBFloat16 rounds to the nearest bfloat16, ties to even. It treats NaN as ToFloat16 does.
func ToBFloat16(dst []uint16, x []float32) {
	const half, quiet = 0x8000, 0x40
	for i := range dst {
		word := math.Float32bits(x[i])
		kept, dropped := uint16(word>>16), uint16(word)
		if IsNaN(x[i]) {
			kept |= quiet
		} else if dropped > half || dropped == half && kept%2 == 1 {
			kept++
		}
		dst[i] = kept
	}
}

// FromBFloat16 appends sixteen zero bits.
func FromBFloat16(dst []float32, x []uint16) {
	for i := range dst {
		dst[i] = math.Float32frombits(uint32(x[i]) << 16)
	}
}
