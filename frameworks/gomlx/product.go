package gomlx

import (
	"cmp"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

func (f *function) DotGeneral(
	lhs handle, lhsSummed, lhsBatch []int, rhs handle, rhsSummed, rhsBatch []int, config compute.DotGeneralConfig,
) (_ handle, err error) {
	defer f.building("DotGeneral")(&err)
	a, b := f.computable(lhs), f.computable(rhs)
	shape := must(shapeinference.DotGeneral(a.shape, lhsSummed, lhsBatch, b.shape, rhsSummed, rhsBatch, config))
	accumulator := cmp.Or(config.AccumulatorDType, a.shape.DType)
	t := multipliable(accumulator)
	left := factor{f.convert(a.node, a.shape.DType, t), lhsBatch, otherAxes(a.shape.Rank(), slices.Concat(lhsSummed, lhsBatch)...), lhsSummed}
	right := factor{f.convert(b.node, b.shape.DType, t), rhsBatch, otherAxes(b.shape.Rank(), slices.Concat(rhsSummed, rhsBatch)...), rhsSummed}
	multiply := f.matMul
	if len(lhsBatch) > 0 && isTiny(slices.Concat(pick(a.shape.Dimensions, otherAxes(a.shape.Rank(), lhsBatch...)), pick(b.shape.Dimensions, right.free))) {
		multiply = f.sumTerms
	}
	sums := multiply(left, right)
	if t.IsInt() {
		sums, t = f.cast(sums, accumulator), accumulator
	}
	return f.result(shape, f.convert(sums, t, shape.DType)), nil
}

// A factor is an operand of a product, with its three kinds of axes.
type factor struct {
	x                   node
	batch, free, summed []int
}

// isTiny reports whether a product over axes of some sizes has so few terms that starting it would take longer than they do.
func isTiny(sizes []int) bool {
	const mostTerms = 128
	return volume(sizes) <= mostTerms && !slices.Contains(sizes, shapes.DynamicDim)
}

func (e *emitter) matMul(a, b factor) node {
	rows := [][]int{a.free}
	if len(a.batch) == 0 && len(a.free) > 1 && slices.IsSorted(slices.Concat(a.free, slices.Sorted(slices.Values(a.summed)))) {
		rows = each(a.free) // they keep their axes, and the result needs no reshaping before a bias is added
	}
	sums := e.op("MatMul", e.regroup(a.x, slices.Concat(each(a.batch), rows, [][]int{a.summed})...), e.regroup(b.x, append(each(b.batch), b.summed, b.free)...))
	if len(rows) == len(a.free) && len(b.free) == 1 {
		return sums
	}
	return e.asProduct(sums, a, b)
}

// sumTerms takes a whole batch of products as one multiplication and one sum.
func (e *emitter) sumTerms(a, b factor) node {
	terms := e.mul(e.regroup(a.x, a.batch, a.free, nil, a.summed), e.regroup(b.x, b.batch, nil, b.free, b.summed))
	return e.asProduct(e.reduce("ReduceSum", terms, false, -1), a, b)
}

// asProduct gives sums the axes of the batch, and then the free ones of each factor.
func (e *emitter) asProduct(sums node, a, b factor) node {
	return e.reshape(sums, e.sizes(a.x, slices.Concat(a.batch, a.free)...), e.sizes(b.x, b.free...))
}

// multipliable returns the type in which a graph sums the products of one. Those of integers wrap, so a wider one has the same low bits.
func multipliable(t dtypes.DType) dtypes.DType {
	check(checkType(t))
	support(t != dtypes.Bool && !t.IsPacked(), "products of %v", t)
	if t.IsInt() && t.Bits() < 32 {
		return dtypes.Int32
	}
	return working(t)
}
