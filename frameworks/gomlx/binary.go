package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) Add(a, b val) (val, error) { return f.binary(compute.OpTypeAdd, "Add", a, b) }
func (f *function) Sub(a, b val) (val, error) { return f.binary(compute.OpTypeSub, "Sub", a, b) }
func (f *function) Mul(a, b val) (val, error) { return f.binary(compute.OpTypeMul, "Mul", a, b) }
func (f *function) Div(a, b val) (val, error) { return f.binary(compute.OpTypeDiv, "Div", a, b) }
func (f *function) Rem(a, b val) (val, error) { return f.binary(compute.OpTypeRem, "Mod", a, b) }
func (f *function) Pow(a, b val) (val, error) { return f.binary(compute.OpTypePow, "Pow", a, b) }
func (f *function) Atan2(a, b val) (val, error) {
	return f.binary(compute.OpTypeAtan2, "lanes.Atan2", a, b)
}
func (f *function) Min(a, b val) (val, error) { return f.binary(compute.OpTypeMin, "Min", a, b) }
func (f *function) Max(a, b val) (val, error) { return f.binary(compute.OpTypeMax, "Max", a, b) }
func (f *function) LogicalAnd(a, b val) (val, error) {
	return f.binary(compute.OpTypeLogicalAnd, "And", a, b)
}
func (f *function) LogicalOr(a, b val) (val, error) {
	return f.binary(compute.OpTypeLogicalOr, "Or", a, b)
}
func (f *function) LogicalXor(a, b val) (val, error) {
	return f.binary(compute.OpTypeLogicalXor, "Xor", a, b)
}
func (f *function) BitwiseAnd(a, b val) (val, error) {
	return f.binary(compute.OpTypeBitwiseAnd, "BitwiseAnd", a, b)
}
func (f *function) BitwiseOr(a, b val) (val, error) {
	return f.binary(compute.OpTypeBitwiseOr, "BitwiseOr", a, b)
}
func (f *function) BitwiseXor(a, b val) (val, error) {
	return f.binary(compute.OpTypeBitwiseXor, "BitwiseXor", a, b)
}
func (f *function) ShiftLeft(a, b val) (val, error) {
	return f.binary(compute.OpTypeShiftLeft, "lanes.ShiftLeft", a, b)
}
func (f *function) ShiftRightLogical(a, b val) (val, error) {
	return f.binary(compute.OpTypeShiftRightLogical, "lanes.ShiftRightLogical", a, b)
}
func (f *function) ShiftRightArithmetic(a, b val) (val, error) {
	return f.binary(compute.OpTypeShiftRightArithmetic, "lanes.ShiftRightArithmetic", a, b)
}

// binary emits the graph's operator for one of GoMLX's.
func (f *function) binary(op compute.OpType, lowered string, lhs, rhs val) (_ val, err error) {
	defer f.building(op.String())(&err)
	a, b := f.computable(lhs), f.computable(rhs)
	shape, t, in := must(shapeinference.BinaryOp(op, a.shape, b.shape)), a.shape.DType, f.agreeing(a, b)
	switch {
	case op == compute.OpTypeMin || op == compute.OpTypeMax:
		return f.result(shape, f.unordered(f.op(lowered, f.ordered(in[0], t), f.ordered(in[1], t)), t)), nil
	case t.IsUnsigned() && withoutSign[op] != "":
		lowered = withoutSign[op]
	case op == compute.OpTypeRem:
		return f.result(shape, f.emit(lowered, attributes{"fmod": flag(true)}, in...)), nil
	}
	return f.result(shape, f.op(lowered, in...)), nil
}

var withoutSign = map[compute.OpType]string{
	compute.OpTypeDiv: "lanes.UnsignedDiv", compute.OpTypeRem: "lanes.UnsignedMod", compute.OpTypeShiftRightArithmetic: "lanes.ShiftRightLogical",
}

func (f *function) Equal(a, b val) (val, error) { return f.compare(compute.OpTypeEqual, "Equal", a, b) }
func (f *function) NotEqual(a, b val) (val, error) {
	return f.compare(compute.OpTypeNotEqual, "Equal", a, b)
}
func (f *function) LessThan(a, b val) (val, error) {
	return f.compare(compute.OpTypeLessThan, "Less", a, b)
}
func (f *function) LessOrEqual(a, b val) (val, error) {
	return f.compare(compute.OpTypeLessOrEqual, "LessOrEqual", a, b)
}
func (f *function) GreaterThan(a, b val) (val, error) {
	return f.compare(compute.OpTypeGreaterThan, "Greater", a, b)
}
func (f *function) GreaterOrEqual(a, b val) (val, error) {
	return f.compare(compute.OpTypeGreaterOrEqual, "GreaterOrEqual", a, b)
}

func (f *function) compare(op compute.OpType, lowered string, lhs, rhs val) (_ val, err error) {
	defer f.building(op.String())(&err)
	a, b := f.computable(lhs), f.computable(rhs)
	shape, t, in := must(shapeinference.ComparisonOp(op, a.shape, b.shape)), a.shape.DType, f.agreeing(a, b)
	holds := f.op(lowered, f.ordered(in[0], t), f.ordered(in[1], t))
	switch lowered {
	case "Less":
		f.inequalities[holds] = inequality{a.node, b.node}
	case "Greater":
		f.inequalities[holds] = inequality{b.node, a.node}
	}
	if op == compute.OpTypeNotEqual {
		holds = f.op("Not", holds)
	}
	return f.result(shape, holds), nil
}

func (f *function) Where(condition, onTrue, onFalse val) (_ val, err error) {
	defer f.building("Where")(&err)
	cond, a, b := f.operand(condition), f.operand(onTrue), f.operand(onFalse)
	return f.result(must(shapeinference.Where(cond.shape, a.shape, b.shape)), f.op("Where", f.agreeing(cond, a, b)...)), nil
}

func (f *function) Clamp(lowest, operand, highest val) (_ val, err error) {
	defer f.building("Clamp")(&err)
	lo, x, hi := f.operand(lowest), f.operand(operand), f.operand(highest)
	if t := x.shape.DType; t.IsFloat() && lo.shape.Check(t) == nil && hi.shape.Check(t) == nil {
		return f.result(x.shape, f.op("Clip", x.node, lo.node, hi.node)), nil // which a layer can apply
	}
	return f.Min(must(f.Max(lo, x)), hi)
}
