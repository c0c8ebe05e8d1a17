package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	others := emit.Over(simd.F64, simd.I8, simd.I16, simd.I32, simd.I64, simd.U8, simd.U16, simd.U32, simd.U64)
	narrowing := func(name, tester string, op func(simd.Vec) simd.Vec) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst []uint16, x []float32)", Split: emit.Elementwise, Tester: tester,
			Body: converting(func(s simd.Span, x simd.Ptr, _ simd.Type) simd.Vec { return op(s.Load(x)) }),
		}
	}
	widening := func(name string, load func(simd.Span, simd.Ptr, simd.Type) simd.Vec) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst []float32, x []uint16)", Split: emit.Elementwise, Stream: true,
			Tester: "conversion", Body: converting(load),
		}
	}
	register("convert",
		emit.Kernel{
			Name: "FromFloat32", Signature: "[T Number](dst []T, x []float32)", Types: others,
			Split: emit.Elementwise, Tester: "conversionFromFloat32", Body: converting(loadFloatAs),
		},
		emit.Kernel{
			Name: "ToFloat32", Signature: "[T Number](dst []float32, x []T)", Types: others,
			Split: emit.Elementwise, Stream: true, Tester: "conversion", Body: converting(loadAsFloat),
		},
		narrowing("ToFloat16", "conversionToFloat16", simd.Vec.ToHalf),
		narrowing("ToBFloat16", "conversionFromFloat32", roundToUpperHalf),
		widening("FromFloat16", func(s simd.Span, x simd.Ptr, _ simd.Type) simd.Vec { return s.Load(x).FromHalf() }),
		widening("FromBFloat16", func(s simd.Span, x simd.Ptr, _ simd.Type) simd.Vec {
			return s.LoadAs(x, simd.U32).Shl(16).As(simd.F32)
		}),
	)
}

// fitsInt32 reports whether every value of t is an int32, which is all that every target can convert.
func fitsInt32(t simd.Type) bool { return t.Size() < 4 || t == simd.I32 }

// converting returns the body of a conversion to or from float32. The store does the last narrowing.
func converting(load func(s simd.Span, x simd.Ptr, to simd.Type) simd.Vec) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x, lane := f.Slice("dst"), f.Slice("x"), simd.F32
		for _, t := range []simd.Type{dst.Elem, x.Elem} {
			if t != simd.F32 && !fitsInt32(t) {
				lane = simd.F64
			}
		}
		f.Each(f.Len("dst"), lane, 4, func(s simd.Span) { s.Store(dst, load(s, x, dst.Elem)) })
	}
}

// twoTo52 is the float64 whose last bit is worth 1, so its low bits can hold an integer.
const twoTo52 = 1 << 52

// loadFloatAs returns values that fit the type, and convert to it on every target.
func loadFloatAs(s simd.Span, p simd.Ptr, to simd.Type) simd.Vec {
	x := s.Load(p)
	f := x.Func()
	if to == simd.F64 {
		return x
	}
	least, beyond := 0.0, math.Ldexp(1, to.Bits())
	if to.IsSigned() {
		least, beyond = -beyond/2, beyond/2
	}
	if !fitsInt32(to) {
		x = x.Convert(simd.F64)
	}
	x = x.Eq(x).Keep(x).FastMax(x.Const(least))
	switch {
	case to == simd.U32:
		return x.FastMin(x.Const(beyond - 1)).Trunc().Add(x.Const(twoTo52)).As(simd.U64).And(f.SplatBits(simd.U64, math.MaxUint32))
	case to.Size() < x.Type.Size(): // the float holds its greatest value
		return x.FastMin(x.Const(beyond - 1)).Convert(simd.I32)
	case to == simd.I32 || convertsLong(f, to):
		return x.Ge(x.Const(beyond)).Select(vmath.Highest(f, to), x.Convert(to))
	}
	// Cut the whole number into high·2^32 + low, with low not negative. Every step is exact.
	whole := x.Trunc()
	high := whole.Mul(x.Const(0x1p-32)).Floor()
	low := whole.SubProduct(high, x.Const(0x1p32)).Add(x.Const(twoTo52)).As(to).And(f.SplatBits(to, math.MaxUint32))
	return x.Ge(x.Const(beyond)).Select(vmath.Highest(f, to), high.Add(x.Const(1.5*twoTo52)).As(to).Shl(32).Or(low))
}

// convertsLong reports whether to use the target's conversion between float64 and a 64-bit integer.
// AVX2 has none. AVX-512's unsigned ones are wrong in Bochs from 2^63, and so could not be checked everywhere.
func convertsLong(f *simd.Func, integer simd.Type) bool {
	return f.ISA() == simd.NEON || f.ISA() == simd.AVX512 && integer.IsSigned()
}

// loadAsFloat returns values whose conversion to the type rounds as that of the elements would.
func loadAsFloat(s simd.Span, p simd.Ptr, to simd.Type) simd.Vec {
	asFloat := func(u simd.Vec, bias float64) simd.Vec {
		x := u.As(simd.F64)
		return x.Or(x.Const(twoTo52)).Sub(x.Const(twoTo52 + bias))
	}
	switch {
	case p.Elem == simd.F64:
		return s.Load(p)
	case fitsInt32(p.Elem):
		return s.LoadAs(p, simd.I32)
	case p.Elem == simd.U32:
		return asFloat(s.LoadAs(p, simd.U64), 0)
	}
	x, bias := s.Load(p), 0.0
	if to == simd.F64 && convertsLong(x.Func(), p.Elem) {
		return x
	}
	if x = x.As(simd.U64); p.Elem.IsSigned() {
		x, bias = x.Xor(x.Func().SplatBits(simd.U64, 1<<63)), 1<<31
	}
	high, low := asFloat(x.Shr(32), bias), x.And(x.Const(math.MaxUint32))
	if to == simd.F32 {
		// A large number has 11 bits too many for a float64. Folding them into the
		// next bit keeps a near tie from becoming a tie, so only the last step rounds.
		excess := x.Const(1<<11 - 1)
		folded := low.Or(low.And(excess).Add(excess)).AndNot(excess)
		low = high.Abs().Ge(high.Const(1<<16)).Select(folded, low)
	}
	return asFloat(low, 0).AddProduct(high, high.Const(0x1p32))
}

// roundToUpperHalf rounds to a bfloat16, ties to even. A NaN is made quiet instead: rounding could make it infinite.
func roundToUpperHalf(x simd.Vec) simd.Vec {
	bits := x.As(simd.U32)
	rounded := bits.Add(bits.Const(0x7fff)).Add(bits.Shr(16).And(bits.Const(1)))
	return x.IsNaN().Select(bits.Or(bits.Const(1<<22)), rounded).Shr(16)
}
