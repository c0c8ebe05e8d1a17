package tensor_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestCopyAndWhere(t *testing.T) {
	property(t, 60, func(d draw) {
		copyAndWhere[uint8](d)
		copyAndWhere[int16](d)
		copyAndWhere[float32](d)
		copyAndWhere[float64](d)
	})
}

func copyAndWhere[T tensor.Number](d draw) {
	shape := d.shape(0)
	a, b, cond := numbers[T](d, d.narrower(shape)), numbers[T](d, d.narrower(shape)), bools(d, d.narrower(shape))
	dst, x := outputOver(d, shape, a)
	dst.expect(d, "Copy", tensor.Copy(dst.View, x.Expand(shape...)), a.at)
	dst.expect(d, "Fill", tensor.Fill(dst.View, 7), func([]int) T { return 7 })
	dst, x = outputOver(d, shape, a)
	dst.expect(d, "Where", tensor.Where(dst.View, input(d, cond), x, input(d, b)), func(i []int) T {
		return choose(cond.at(i), a.at(i), b.at(i))
	})
}

func choose[T tensor.Element](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

func minimum[T tensor.Number](a, b T) T { return choose(a != a || a < b, a, b) }
func maximum[T tensor.Number](a, b T) T { return choose(a != a || a > b, a, b) }

func checkBinary[D, T tensor.Element](d draw, name string, a, b dense[T], shape []int, op func(dst tensor.View[D], a, b tensor.View[T]) error, want func(a, b T) D) {
	dst := output[D](d, shape)
	dst.expect(d, name, op(dst.View, input(d, a), input(d, b)), func(i []int) D { return want(a.at(i), b.at(i)) })
}

func TestBinaryOperators(t *testing.T) {
	property(t, 30, func(d draw) {
		binaryOperators[float32](d, d.shape(0))
		binaryOperators[int64](d, d.shape(0))
		shape := d.shape(0)
		checkBinary(d, "Divide", numbers[float64](d, d.narrower(shape)), numbers[float64](d, d.narrower(shape)), shape,
			tensor.Divide, func(a, b float64) float64 { return a / b })
		p, q := bools(d, d.narrower(shape)), bools(d, d.narrower(shape))
		checkBinary(d, "And", p, q, shape, tensor.And, func(p, q bool) bool { return p && q })
		checkBinary(d, "Or", p, q, shape, tensor.Or, func(p, q bool) bool { return p || q })
		checkUnary(d, "Not", p, shape, tensor.Not, func(p bool) bool { return !p })
	})
}

func binaryOperators[T tensor.Number](d draw, shape []int) {
	a, b := numbers[T](d, d.narrower(shape)), numbers[T](d, d.narrower(shape))
	checkBinary(d, "Add", a, b, shape, tensor.Add, func(a, b T) T { return a + b })
	checkBinary(d, "Subtract", a, b, shape, tensor.Subtract, func(a, b T) T { return a - b })
	checkBinary(d, "Multiply", a, b, shape, tensor.Multiply, func(a, b T) T { return a * b })
	checkBinary(d, "Minimum", a, b, shape, tensor.Minimum, minimum)
	checkBinary(d, "Maximum", a, b, shape, tensor.Maximum, maximum)
	relation := tensor.Relation(d.r.IntN(6))
	checkBinary(d, "Compare", a, b, shape,
		func(dst tensor.View[bool], a, b tensor.View[T]) error { return tensor.Compare(dst, a, b, relation) },
		func(a, b T) bool { return []bool{a == b, a != b, a < b, a <= b, a > b, a >= b}[relation] })
}

func TestClip(t *testing.T) {
	property(t, 100, func(d draw) {
		clip[float32](d)
		clip[int32](d)
	})
}

func clip[T tensor.Number](d draw) {
	shape := d.shape(0)
	x, lo, hi := numbers[T](d, d.narrower(shape)), numbers[T](d, d.narrower(shape)), numbers[T](d, d.narrower(shape))
	var loView, hiView tensor.View[T]
	if !d.oneIn(3) {
		loView = input(d, lo)
	}
	if !d.oneIn(3) {
		hiView = input(d, hi)
	}
	dst, in := outputOver(d, shape, x)
	dst.expect(d, "Clip", tensor.Clip(dst.View, in, loView, hiView), func(i []int) T {
		value := x.at(i)
		if !loView.IsAbsent() {
			value = maximum(lo.at(i), value)
		}
		if !hiView.IsAbsent() {
			value = minimum(hi.at(i), value)
		}
		return value
	})
}

func checkUnary[D, T tensor.Element](d draw, name string, x dense[T], shape []int, op func(tensor.View[D], tensor.View[T]) error, want func(T) D) {
	dst := output[D](d, shape)
	dst.expect(d, name, op(dst.View, input(d, x)), func(i []int) D { return want(x.at(i)) })
}

func TestUnaryOperators(t *testing.T) {
	type view = tensor.View[float64]
	property(t, 20, func(d draw) {
		shape := d.shape(0)
		x := numbers[float64](d, d.narrower(shape))
		checkUnary(d, "Abs", x, shape, tensor.Abs, math.Abs)
		checkUnary(d, "Floor", x, shape, tensor.Floor, math.Floor)
		checkUnary(d, "Round", x, shape, tensor.Round, math.RoundToEven)
		checkUnary(d, "Sqrt", x, shape, tensor.Sqrt, math.Sqrt)
		checkUnary(d, "Square", x, shape, tensor.Square, func(x float64) float64 { return x * x })
		checkUnary(d, "Sign", x, shape, tensor.Sign, func(x float64) float64 { return choose(x > 0, 1, choose(x < 0, -1.0, 0)) })
		checkUnary(d, "ScaleShift", x, shape, func(dst, x view) error { return tensor.ScaleShift(dst, x, 3, 100) }, func(x float64) float64 { return 3*x + 100 })
		checkUnary(d, "Convert", x, shape, tensor.Convert[float32, float64], func(x float64) float32 { return float32(x) })
		checkUnary(d, "Convert", numbers[int8](d, shape), shape, tensor.Convert[float32, int8], func(x int8) float32 { return float32(x) })
		for _, op := range []struct {
			name string
			got  func(dst, x view) error
			want func(float64) float64
		}{
			{"Exp", tensor.Exp[float64], math.Exp},
			{"Log", tensor.Log[float64], math.Log},
			{"Sigmoid", tensor.Sigmoid[float64], func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		} {
			dst, in := outputOver(d, shape, x)
			want := build(shape, func(i []int) float64 { return op.want(x.at(i)) })
			testkit.Near(d, op.name, dst.result(d, op.got(dst.View, in)), want.data, 0, 2e-15)
		}
	})
}

func TestHalfFloats(t *testing.T) {
	property(t, 20, func(d draw) {
		// Powers of two, whose bits are just the biased exponent.
		shape := d.shape(0)
		x := build(shape, func([]int) float32 { return float32(math.Ldexp(1, d.r.IntN(20)-10)) })
		half := func(x float32) kernels.Float16 { return kernels.Float16{Bits: uint16(math.Ilogb(float64(x))+15) << 10} }
		brain := func(x float32) kernels.BFloat16 {
			return kernels.BFloat16{Bits: uint16(math.Ilogb(float64(x))+127) << 7}
		}
		checkUnary(d, "ToFloat16", x, shape, tensor.ToFloat16, half)
		checkUnary(d, "ToBFloat16", x, shape, tensor.ToBFloat16, brain)
		dst := output[float32](d, shape)
		dst.expect(d, "FromFloat16", tensor.FromFloat16(dst.View, input(d, build(shape, func(i []int) kernels.Float16 { return half(x.at(i)) }))), x.at)
		dst = output[float32](d, shape)
		dst.expect(d, "FromBFloat16", tensor.FromBFloat16(dst.View, input(d, build(shape, func(i []int) kernels.BFloat16 { return brain(x.at(i)) }))), x.at)
	})
}
