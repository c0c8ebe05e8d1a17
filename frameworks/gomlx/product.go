package gomlx

import (
	"cmp"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) DotGeneral(
	lhs compute.Value, lhsSummed, lhsBatch []int, rhs compute.Value, rhsSummed, rhsBatch []int, config compute.DotGeneralConfig,
) (_ compute.Value, err error) {
	defer f.building("DotGeneral")(&err)
	a, b := f.computable(lhs), f.computable(rhs)
	shape := must(shapeinference.DotGeneral(a.shape, lhsSummed, lhsBatch, b.shape, rhsSummed, rhsBatch, config))
	accumulator := cmp.Or(config.AccumulatorDType, a.shape.DType)
	t := multipliable(accumulator)
	rows, cols := otherAxes(a.shape.Rank(), slices.Concat(lhsSummed, lhsBatch)...), otherAxes(b.shape.Rank(), slices.Concat(rhsSummed, rhsBatch)...)
	rowGroups := [][]int{rows}
	if len(lhsBatch) == 0 && len(rows) > 1 && slices.Min(append(slices.Clone(lhsSummed), a.shape.Rank())) > slices.Max(rows) {
		rowGroups = each(rows) // the rows keep their axes, and the result needs no reshaping before a bias is added
	}
	sums := f.op("MatMul",
		f.regroup(f.convert(a.node, a.shape.DType, t), slices.Concat(each(lhsBatch), rowGroups, [][]int{lhsSummed})...),
		f.regroup(f.convert(b.node, b.shape.DType, t), append(each(rhsBatch), rhsSummed, cols)...))
	if len(rowGroups) != len(rows) || len(cols) != 1 {
		sums = f.reshape(sums, f.sizes(a.node, slices.Concat(lhsBatch, rows)...), f.sizes(b.node, cols...))
	}
	if t.IsInt() {
		sums, t = f.cast(sums, accumulator), accumulator
	}
	return f.result(shape, f.convert(sums, t, shape.DType)), nil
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
