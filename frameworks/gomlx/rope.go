package gomlx

import (
	"math"

	"github.com/lanes/lanes/kernels/tensor"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) FusedRoPE(operand, cosines, sines handle, config compute.FusedRoPEConfig) (_ handle, err error) {
	defer f.building("FusedRoPE")(&err)
	x, cos, sin := f.float(operand), f.operand(cosines), f.operand(sines)
	shape := must(shapeinference.FusedRoPE(x.shape, cos.shape, sin.shape, config))
	rank, last := shape.Rank(), shape.Rank()-1
	support(!config.Interleaved || rank < tensor.MaxRank, "interleaved pairs with %d axes", rank)

	lacking := axesBetween(cos.shape.Rank()-1, last) // the axes of x that the tables do not have
	if cos.shape.Rank() == 2 {
		lacking = otherAxes(rank, fromEnd(config.SeqAxis, rank), last)
	}
	c, s, wide := f.unsqueeze(f.widen(cos), lacking...), f.unsqueeze(f.widen(sin), lacking...), f.widen(x)
	if config.Inverse {
		s = f.op("Neg", s)
	}
	turn := func(a, b node) (_, _ node) { return f.sub(f.mul(a, c), f.mul(b, s)), f.add(f.mul(a, s), f.mul(b, c)) }

	pairs := cos.shape.Dim(-1)
	start, middle, end := config.DimStart, config.DimStart+pairs, config.DimStart+2*pairs
	parts := []node{f.narrow(wide, last, 0, start)}
	if config.Interleaved {
		everyOther := func(from int) node { return f.op("Slice", wide, ints(from), ints(end), ints(last), ints(2)) }
		a, b := turn(everyOther(start), everyOther(start+1))
		zipped := f.concat(rank, f.unsqueeze(a, rank), f.unsqueeze(b, rank))
		parts = append(parts, f.reshape(zipped, f.sizes(wide, axesBetween(0, last)...), ints(2*pairs)))
	} else {
		a, b := turn(f.narrow(wide, last, start, middle), f.narrow(wide, last, middle, end))
		parts = append(parts, a, b)
	}
	joined := f.concat(last, append(parts, f.narrow(wide, last, end, math.MaxInt))...)
	// A dynamic axis may prove too short, and then this fails.
	return f.rounded(shape, f.reshape(joined, f.op("Shape", wide))), nil
}
