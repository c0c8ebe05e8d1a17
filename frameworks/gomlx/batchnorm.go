package gomlx

import (
	"github.com/gomlx/compute/shapes"
)

// A batchNorm has a statistic for each position of one axis, over all the others.
type batchNorm struct {
	formula
	x        *value
	features int
	others   []int
	lists    []node       // with an entry for each feature
	list     shapes.Shape // of each
}

func (f *function) newBatchNorm(operand handle, features int, lists ...handle) batchNorm {
	x := f.float(operand)
	features = fromEnd(features, x.shape.Rank())
	b := batchNorm{formula: f.formulaFor(x.shape.DType), x: x, features: features, others: otherAxes(x.shape.Rank(), features)}
	for _, v := range f.operands(lists) {
		require(v.shape.Check(x.shape.DType, x.shape.Dimensions[features]) == nil, "a list has the shape %v, want an entry for each position of axis %d of %v", v.shape, features, x.shape)
		b.lists, b.list = append(b.lists, f.widen(v)), v.shape
	}
	return b
}

// spread returns a list with the rank of x.
func (b *batchNorm) spread(list node) node { return b.unsqueeze(list, b.others...) }

func (f *function) BatchNormForInference(operand, scale, offset, mean, variance handle, epsilon float32, features int) (_ handle, err error) {
	defer f.building("BatchNormForInference")(&err)
	b := f.newBatchNorm(operand, features, scale, offset, mean, variance)
	gain := f.mul(b.lists[0], f.rsqrt(b.plus(b.lists[3], float64(epsilon))))
	shift := f.sub(b.lists[1], f.mul(b.lists[2], gain))
	return f.rounded(b.x.shape, f.add(f.mul(f.widen(b.x), b.spread(gain)), b.spread(shift))), nil
}

func (f *function) BatchNormForTraining(operand, scale, offset handle, epsilon float32, features int) (y, mean, variance handle, err error) {
	defer f.building("BatchNormForTraining")(&err)
	b := f.newBatchNorm(operand, features, scale, offset)
	s := b.standardize(f.widen(b.x), b.others, float64(epsilon), true)
	y = f.rounded(b.x.shape, f.add(f.mul(s.y, b.spread(b.lists[0])), b.spread(b.lists[1])))
	return y, f.rounded(b.list, f.squeeze(s.mean, b.others...)), f.rounded(b.list, f.squeeze(s.variance, b.others...)), nil
}

func (f *function) BatchNormGradient(operand, scale, mean, variance, gradient handle, epsilon float32, features int) (dx, dScale, dOffset handle, err error) {
	defer f.building("BatchNormGradient")(&err)
	b, given := f.newBatchNorm(operand, features, scale, mean, variance), f.operand(gradient)
	checkShapes("the gradient has the shape", []shapes.Shape{given.shape}, []shapes.Shape{b.x.shape})
	s := standardization{formula: b.formula, axes: b.others, mean: b.spread(b.lists[1]), scale: b.spread(f.rsqrt(b.plus(b.lists[2], float64(epsilon))))}
	s.y = f.mul(f.sub(f.widen(b.x), s.mean), s.scale)
	s.scale = f.mul(s.scale, b.spread(b.lists[0])) // the gradient is linear, so the gain can come last
	grad := f.widen(given)
	total := func(terms node) handle {
		return f.rounded(b.list, f.reduce("ReduceSum", terms, false, b.others...))
	}
	return f.rounded(b.x.shape, s.gradient(grad)), total(f.mul(grad, s.y)), total(grad), nil
}
