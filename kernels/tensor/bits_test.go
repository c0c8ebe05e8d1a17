package tensor_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestBitOperations(t *testing.T) {
	property(t, 30, func(d draw) {
		switch d.r.IntN(4) {
		case 0:
			checkBits[uint8, uint8, int8](d)
		case 1:
			checkBits[int16, uint16, int16](d)
		case 2:
			checkBits[uint32, uint32, int32](d)
		default:
			checkBits[int64, uint64, int64](d)
		}
	})
}

// checkBits compares with Go's operators on U and S, the unsigned and the signed type of T's width.
func checkBits[T, U, S tensor.Integer](d draw) {
	operators := [...]func(a, b T) T{
		tensor.BitAnd:               func(a, b T) T { return a & b },
		tensor.BitOr:                func(a, b T) T { return a | b },
		tensor.BitXor:               func(a, b T) T { return a ^ b },
		tensor.ShiftLeft:            func(a, b T) T { return a << U(b) },
		tensor.ShiftRightLogical:    func(a, b T) T { return T(U(a) >> U(b)) },
		tensor.ShiftRightArithmetic: func(a, b T) T { return T(S(a) >> U(b)) },
	}
	shape, width := d.shapeWithin(0, 400), bits.Len64(uint64(^U(0)))
	x := build(shape, func([]int) T { return T(d.r.Uint64() >> d.oneOf(0, d.r.IntN(65))) })
	counts := build(d.narrower(shape), func([]int) T { return T(d.r.IntN(width+6) - 3) })
	for op, operator := range operators {
		dst, a := outputOver(d, shape, x)
		dst.expect(d, "Bitwise", tensor.Bitwise(dst.View, a, input(d, counts), tensor.BitOperation(op)), func(i []int) T { return operator(x.at(i), counts.at(i)) })
	}
	dst, a := outputOver(d, shape, x)
	dst.expect(d, "OnesCount", tensor.OnesCount(dst.View, a), func(i []int) T { return T(bits.OnesCount64(uint64(U(x.at(i))))) })
	dst, a = outputOver(d, shape, x)
	dst.expect(d, "LeadingZeros", tensor.LeadingZeros(dst.View, a), func(i []int) T { return T(width - bits.Len64(uint64(U(x.at(i))))) })

	kept, all := slices.Clone(shape), d.oneIn(4)
	var axes []int
	for n, axis := range d.r.Perm(len(shape)) {
		if all || n == 0 || d.oneIn(2) {
			kept[axis], axes = 1, append(axes, d.oneOf(axis, axis-len(shape)))
		}
	}
	for op, ofNothing := range []T{tensor.BitAnd: ^T(0), tensor.BitOr: 0, tensor.BitXor: 0} {
		want := build(kept, func([]int) T { return ofNothing })
		for position, i := range indices(shape) {
			want.data[want.position(i)] = operators[op](want.at(i), x.data[position])
		}
		dst := output[T](d, kept)
		dst.expect(d, "ReduceBits", tensor.ReduceBits(dst.View, input(d, x), tensor.BitOperation(op), axes[:choose(all, 0, len(axes))]...), want.at)
	}
}

func TestCumMax(t *testing.T) {
	property(t, 30, func(d draw) {
		checkCumMax[float32](d)
		checkCumMax[int32](d)
	})
}

func checkCumMax[T tensor.Number](d draw) {
	x := numbers[T](d, d.shapeWithin(1, 300))
	axis, name := d.axis(len(x.shape))
	dst, view := outputOver(d, x.shape, x)
	dst.expect(d, "CumMax", tensor.CumMax(dst.View, view, name), func(i []int) T { return slices.Max(x.line(i, axis)[:i[axis]+1]) })
}

func TestAtan2(t *testing.T) {
	property(t, 30, func(d draw) {
		checkAtan2[float32](d)
		checkAtan2[float64](d)
	})
}

func checkAtan2[T tensor.Float](d draw) {
	shape := d.shapeWithin(0, 400)
	a, b := numbers[T](d, d.narrower(shape)), numbers[T](d, d.narrower(shape))
	dst, view := outputOver(d, shape, b)
	dst.expect(d, "Atan2", tensor.Atan2(dst.View, input(d, a), view), func(i []int) T { return T(math.Atan2(float64(a.at(i)), float64(b.at(i)))) })
}

func TestReduceBitsMayDropItsAxes(t *testing.T) {
	got := make([]uint8, 2)
	testkit.Must(t, tensor.ReduceBits(tensor.Of(got, 2), tensor.Of([]uint8{1, 2, 4, 8, 16, 32, 64, 128}, 2, 2, 2), tensor.BitOr, 0, 2))
	testkit.Equal(t, "the result", got, []uint8{0x33, 0xcc})
}
