package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) Equal(a, b handle) (handle, error) { return f.compare(compute.OpTypeEqual, a, b) }

func (f *function) NotEqual(a, b handle) (handle, error) {
	return f.compare(compute.OpTypeNotEqual, a, b)
}

func (f *function) LessThan(a, b handle) (handle, error) {
	return f.compare(compute.OpTypeLessThan, a, b)
}

func (f *function) LessOrEqual(a, b handle) (handle, error) {
	return f.compare(compute.OpTypeLessOrEqual, a, b)
}

func (f *function) GreaterThan(a, b handle) (handle, error) {
	return f.compare(compute.OpTypeGreaterThan, a, b)
}

func (f *function) GreaterOrEqual(a, b handle) (handle, error) {
	return f.compare(compute.OpTypeGreaterOrEqual, a, b)
}

func (f *function) compare(op compute.OpType, lhs, rhs handle) (_ handle, err error) {
	defer f.building(op.String())(&err)
	a, b := f.computable(lhs), f.computable(rhs)
	shape, t, in := must(shapeinference.ComparisonOp(op, a.shape, b.shape)), a.shape.DType, f.agreeing(a, b)
	holds := f.op(operatorFor(op, t), f.ordered(in[0], t), f.ordered(in[1], t))
	switch op {
	case compute.OpTypeLessThan:
		f.inequalities[holds] = inequality{a.node, b.node}
	case compute.OpTypeGreaterThan:
		f.inequalities[holds] = inequality{b.node, a.node}
	case compute.OpTypeNotEqual:
		holds = f.op("Not", holds)
	}
	return f.result(shape, holds), nil
}

func (f *function) Where(condition, onTrue, onFalse handle) (_ handle, err error) {
	defer f.building("Where")(&err)
	cond, a, b := f.operand(condition), f.operand(onTrue), f.operand(onFalse)
	return f.result(must(shapeinference.Where(cond.shape, a.shape, b.shape)), f.op("Where", f.agreeing(cond, a, b)...)), nil
}

func (f *function) Clamp(lowest, operand, highest handle) (_ handle, err error) {
	defer f.building("Clamp")(&err)
	lo, x, hi := f.operand(lowest), f.operand(operand), f.operand(highest)
	if t := x.shape.DType; t.IsFloat() && lo.shape.Check(t) == nil && hi.shape.Check(t) == nil {
		return f.result(x.shape, f.op("Clip", x.node, lo.node, hi.node)), nil // which a layer can apply
	}
	return f.Min(must(f.Max(lo, x)), hi)
}
