package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

var byteTypes = []simd.Type{simd.I8, simd.U8}

func init() {
	byRows := emit.Split{
		Items: "len(scales)", Cost: "cols + 8",
		Args: "dst[at*cols:end*cols], x[at*cols:end*cols], scales[at:end], zeros[at:end], cols",
	}
	const (
		toBytes   = "[Q Integer](dst []Q, x, scales []float32, zeros []Q"
		fromBytes = "[Q Integer](dst []float32, x []Q, scales []float32, zeros []Q"
	)
	register("quant",
		emit.Kernel{
			Name: "Quantize", Signature: "[Q Number](dst []Q, x []float32, scale, gain float32)",
			Types: emit.Over(simd.I8, simd.I16, simd.F32), Split: emit.Elementwise, Tester: "quantize", Body: quantize,
		},
		emit.Kernel{
			Name: "Dequantize", Signature: "[Q Number](dst []float32, q []Q, scale, maxRange float32)",
			Types: emit.Over(simd.I8, simd.I16, simd.I32, simd.F32), Split: emit.Elementwise, Tester: "dequantize", Body: dequantize,
		},
		emit.Kernel{
			Name: "QuantizeDequantize", Signature: "(dst, x []float32, scale, gain, maxRange float32)",
			Split: emit.Elementwise, Tester: "quantizeDequantize", Body: quantizeDequantize,
		},
		emit.Kernel{
			Name: "FreezeWeights", Signature: "(dst []int16, x []float32, scale, top float32)",
			Split: emit.Elementwise, Tester: "freezeWeights", Body: freezeWeights,
		},
		emit.Kernel{
			Name: "AffineQuantizeEach", Signature: toBytes + ")", Types: emit.Over(byteTypes...),
			Split: emit.Elementwise, Tester: "affineEach", Body: affineEach(affineQuantizer),
		},
		emit.Kernel{
			Name: "AffineQuantizeRows", Signature: toBytes + ", cols int)", Types: emit.Over(byteTypes...),
			Split: byRows, Tester: "affineRows", Body: affineRows(affineQuantizer),
		},
		emit.Kernel{
			Name: "AffineDequantizeEach", Signature: fromBytes + ")", Types: emit.Over(byteTypes...),
			Split: emit.Elementwise, Tester: "affineEach", Body: affineEach(affineDequantizer),
		},
		emit.Kernel{
			Name: "AffineDequantizeRows", Signature: fromBytes + ", cols int)", Types: emit.Over(byteTypes...),
			Split: byRows, Tester: "affineRows", Body: affineRows(affineDequantizer),
		},
	)
}

// symmetricQuantizer returns the function that gives the quantised x, once truncated.
func symmetricQuantizer(f *simd.Func) func(x simd.Vec) simd.Vec {
	hi, gain := f.SplatArg("scale"), f.SplatArg("gain")
	lo := hi.Neg()
	return func(x simd.Vec) simd.Vec {
		// The targets agree even at a scale of 0: between −0 and +0, each leaves a zero as it is.
		v := hi.FastMin(lo.FastMax(x)).Mul(gain)
		// Adding 0.5 would carry the float just below it up to 1. Adding that float
		// instead still carries every tie, because the sum is rounded.
		sign := v.And(f.SplatBits(simd.F32, simd.F32.SignBit()))
		return v.Add(sign.Or(v.Const(float64(math.Nextafter32(0.5, 0)))))
	}
}

func zeroForNaN(v simd.Vec) simd.Vec { return v.Eq(v).Keep(v) }

func quantize(f *simd.Func) {
	dst, x, quantized := f.Slice("dst"), f.Slice("x"), symmetricQuantizer(f)
	f.Each(f.Len("dst"), simd.F32, 4, func(s simd.Span) {
		if q := quantized(s.Load(x)); dst.Elem.IsFloat() {
			s.Store(dst, q.Trunc())
		} else {
			s.Store(dst, zeroForNaN(q).Convert(simd.I32))
		}
	})
}

func dequantize(f *simd.Func) {
	dst, q, scale, maxRange := f.Slice("dst"), f.Slice("q"), f.SplatArg("scale"), f.SplatArg("maxRange")
	wide := simd.I32
	if q.Elem.IsFloat() {
		wide = simd.F32
	}
	f.Each(f.Len("dst"), simd.F32, 4, func(s simd.Span) {
		s.Store(dst, s.LoadAs(q, wide).Convert(simd.F32).Mul(scale).Div(maxRange))
	})
}

func quantizeDequantize(f *simd.Func) {
	dst, x, quantized := f.Slice("dst"), f.Slice("x"), symmetricQuantizer(f)
	scale, maxRange := f.SplatArg("scale"), f.SplatArg("maxRange")
	f.Each(f.Len("dst"), simd.F32, 4, func(s simd.Span) {
		s.Store(dst, quantized(s.Load(x)).Trunc().Mul(scale).Div(maxRange))
	})
}

// roundedWithin clips to whole bounds and rounds to I32, ties to even. NaN gives 0.
func roundedWithin(v, lo, hi simd.Vec) simd.Vec {
	return hi.FastMin(lo.FastMax(zeroForNaN(v))).RoundToInt()
}

func freezeWeights(f *simd.Func) {
	dst, x, scale, top := f.Slice("dst"), f.Slice("x"), f.SplatArg("scale"), f.SplatArg("top")
	bottom := top.Neg()
	f.Each(f.Len("dst"), simd.F32, 2, func(s simd.Span) {
		s.Store(dst, roundedWithin(s.Load(x).Div(scale).Mul(top), bottom, top))
	})
}

// An affineMap prepares for a scale and an I32 zero point, and returns what converts a span.
type affineMap func(dst, x simd.Ptr, scale, zero simd.Vec) func(simd.Span)

func affineQuantizer(dst, x simd.Ptr, scale, zero simd.Vec) func(simd.Span) {
	least := 0.0
	if dst.Elem.IsSigned() {
		least = math.MinInt8
	}
	lo := zero.Const(least).Sub(zero).Convert(simd.F32)
	hi := lo.Add(lo.Const(math.MaxUint8))
	return func(s simd.Span) { s.Store(dst, roundedWithin(s.Load(x).Div(scale), lo, hi).Add(zero)) }
}

func affineDequantizer(dst, x simd.Ptr, scale, zero simd.Vec) func(simd.Span) {
	return func(s simd.Span) { s.Store(dst, s.LoadAs(x, simd.I32).Sub(zero).Convert(simd.F32).Mul(scale)) }
}

func affineEach(prepare affineMap) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x, scales, zeros := f.Slice("dst"), f.Slice("x"), f.Slice("scales"), f.Slice("zeros")
		f.Each(f.Len("dst"), simd.F32, 2, func(s simd.Span) {
			prepare(dst, x, s.Load(scales), s.LoadAs(zeros, simd.I32))(s)
		})
	}
}

func affineRows(prepare affineMap) func(*simd.Func) {
	return func(f *simd.Func) {
		f.IfElse(f.Arg("cols").Lt(f.Const(2*f.Lanes(simd.F32))),
			func() { affineShortRows(f, prepare) },
			func() { affineLongRows(f, prepare) })
	}
}

func affineLongRows(f *simd.Func, prepare affineMap) {
	dst, x, cols := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("cols")
	f.Range(f.Len("scales"), func(row simd.Int) {
		scale, zero := f.Slice("scales").At(row).Splat(), f.Slice("zeros").At(row).LoadInt().Splat(simd.I32)
		f.Each(cols, simd.F32, 4, prepare(dst, x, scale, zero))
		dst.Advance(cols)
		x.Advance(cols)
	})
}

// affineShortRows loads the parameters of a vector's worth of rows, and runs over
// those rows as one. Each lane picks the parameters of the row that it is in.
func affineShortRows(f *simd.Func, prepare affineMap) {
	dst, x, lanes := f.Slice("dst").Var(), f.Slice("x").Var(), f.Lanes(simd.F32)
	perRow := f.Splat(simd.F32, 1).Div(f.Arg("cols").Splat(simd.I32).Convert(simd.F32))
	f.For(f.Const(0), f.Len("scales"), lanes, func(first simd.Int) {
		rows := f.Partial(simd.F32, first, f.Len("scales").Sub(first).Min(f.Const(lanes)))
		scales, zeros := rows.Load(f.Slice("scales")), rows.LoadAs(f.Slice("zeros"), simd.I32)
		n := rows.Count().Mul(f.Arg("cols"))
		middle := f.Iota(simd.F32).Add(perRow.Const(0.5)).Var() // of an element, so no rounding reaches another row
		f.Each(n, simd.F32, 1, func(s simd.Span) {
			row := middle.Mul(perRow).Convert(simd.I32)
			prepare(dst, x, scales.Permute(row), zeros.Permute(row))(s)
			middle.Set(middle.Add(middle.Const(float64(lanes))))
		})
		dst.Advance(n)
		x.Advance(n)
	})
}
