package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) Add(a, b handle) (handle, error)   { return f.binary(compute.OpTypeAdd, a, b) }
func (f *function) Sub(a, b handle) (handle, error)   { return f.binary(compute.OpTypeSub, a, b) }
func (f *function) Mul(a, b handle) (handle, error)   { return f.binary(compute.OpTypeMul, a, b) }
func (f *function) Div(a, b handle) (handle, error)   { return f.binary(compute.OpTypeDiv, a, b) }
func (f *function) Rem(a, b handle) (handle, error)   { return f.binary(compute.OpTypeRem, a, b) }
func (f *function) Pow(a, b handle) (handle, error)   { return f.binary(compute.OpTypePow, a, b) }
func (f *function) Atan2(a, b handle) (handle, error) { return f.binary(compute.OpTypeAtan2, a, b) }
func (f *function) Min(a, b handle) (handle, error)   { return f.binary(compute.OpTypeMin, a, b) }
func (f *function) Max(a, b handle) (handle, error)   { return f.binary(compute.OpTypeMax, a, b) }

func (f *function) LogicalAnd(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeLogicalAnd, a, b)
}

func (f *function) LogicalOr(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeLogicalOr, a, b)
}

func (f *function) LogicalXor(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeLogicalXor, a, b)
}

func (f *function) BitwiseAnd(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeBitwiseAnd, a, b)
}

func (f *function) BitwiseOr(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeBitwiseOr, a, b)
}

func (f *function) BitwiseXor(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeBitwiseXor, a, b)
}

func (f *function) ShiftLeft(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeShiftLeft, a, b)
}

func (f *function) ShiftRightLogical(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeShiftRightLogical, a, b)
}

func (f *function) ShiftRightArithmetic(a, b handle) (handle, error) {
	return f.binary(compute.OpTypeShiftRightArithmetic, a, b)
}

func (f *function) binary(op compute.OpType, lhs, rhs handle) (_ handle, err error) {
	defer f.building(op.String())(&err)
	a, b := f.computable(lhs), f.computable(rhs)
	shape, t, in := must(shapeinference.BinaryOp(op, a.shape, b.shape)), a.shape.DType, f.agreeing(a, b)
	switch lowered := operatorFor(op, t); lowered {
	case "Min", "Max":
		return f.result(shape, f.unordered(f.op(lowered, f.ordered(in[0], t), f.ordered(in[1], t)), t)), nil
	case "Mod":
		return f.result(shape, f.emit(lowered, attributes{"fmod": flag(true)}, in...)), nil
	default:
		return f.result(shape, f.op(lowered, in...)), nil
	}
}
