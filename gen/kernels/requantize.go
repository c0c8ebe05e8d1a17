package kernels

import (
	"math"
	"math/bits"

	"github.com/lanes/lanes/gen/simd"
)

// quantizedParams ends the signature of each kernel that finishes integer sums as generic's quantizedEpilogue says.
const quantizedParams = "cols, dstStride int, offsets []int32, scales, bias, residual []float32, residualStride int, " +
	"activation generic.Activation, p, q, gain, lo, hi float32, least uint8)"

// quantizedArgs passes those on, for the rows from the given one.
func quantizedArgs(row string) string {
	return "cols, dstStride, offsets, scales, bias, residual[min(" + row + "*residualStride, len(residual)):], residualStride, activation, p, q, gain, lo, hi, least"
}

// quantizedOutputs is the types of dst that such a kernel has.
var quantizedOutputs = []simd.Type{simd.U8, simd.F32, simd.I32}

// withOffsets runs use with those of a tile's columns, if there are any.
func (e epilogue) withOffsets(sums sumTile, use func(offsets []simd.Vec)) {
	e.f.If(e.f.Len("offsets").NonZero(), func() { use(sums.rowAt(e.f.Slice("offsets").At(e.col()))) })
}

func addEach(sums, terms []simd.Vec) {
	for v, sum := range sums {
		sum.Set(sum.Add(terms[v]))
	}
}

// dequantized returns a tile of integer sums as the floats that they stand for, unless dst takes them as they are.
func (e epilogue) dequantized(sums sumTile) sumTile {
	if !e.working().IsFloat() {
		return sums
	}
	scales, reals := sums.rowAt(e.f.Slice("scales").At(e.col())), make(sumTile, len(sums))
	for r, row := range sums {
		reals[r] = several(len(row), func(v int) simd.Vec { return row[v].Convert(simd.F32).Mul(scales[v]).Var() })
	}
	return reals
}

// requantizer turns floats into bytes. It counts steps from the least byte, since then either sign packs alike.
type requantizer struct {
	f            *simd.Func
	gain, lo, hi simd.Vec
}

func newRequantizer(f *simd.Func) requantizer {
	return requantizer{f, f.SplatArg("gain"), f.SplatArg("lo"), f.SplatArg("hi")}
}

// stepper returns the function that gives the steps of a float which has had its gain.
func (r requantizer) stepper() func(simd.Vec) simd.Vec {
	first := r.lo.RoundToInt()
	return func(v simd.Vec) simd.Vec { return v.Max(r.lo).FastMin(r.hi).RoundToInt().Sub(first) }
}

// lowBytes returns the bytes of a vector of floats in its low lanes.
func (r requantizer) lowBytes(at simd.Ptr) simd.Vec {
	return r.stepper()(at.Load().Mul(r.gain)).Convert(simd.U8).Add(r.f.SplatArg("least"))
}

// storeBytes requantises a tile in its registers, and stores each row as one vector.
func (e epilogue) storeBytes(sums sumTile) {
	f := e.f
	f.If(f.Arg("gain").Ne(f.Const(int(math.Float32bits(1)))), func() { sums.update(f.SplatArg("gain").Mul) })
	stepsOf, steps := newRequantizer(f).stepper(), make(sumTile, len(sums))
	for r, row := range sums {
		steps[r] = several(len(row), func(v int) simd.Vec { return stepsOf(row[v]) })
	}
	least := f.SplatArg("least")
	if f.IsPredicated() {
		columns := f.Partial(simd.U8, f.Const(0), e.width())
		e.eachRow(steps, "dst", func(row []simd.Vec, dst simd.Ptr) { columns.Store(dst, simd.Pack(row, simd.U8).Add(least)) })
		return
	}
	e.eachRow(steps, "dst", func(row []simd.Vec, dst simd.Ptr) {
		for len(row) > 0 {
			n := 1 << (bits.Len(uint(len(row))) - 1) // a store takes a power of two
			dst.StoreLow(simd.Pack(row[:n], simd.U8).Add(least), n*e.lanes())
			row, dst = row[n:], dst.Plus(n*e.lanes())
		}
	})
}
