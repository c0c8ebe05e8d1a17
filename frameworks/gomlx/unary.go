package gomlx

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) Neg(x handle) (handle, error)        { return f.unary(compute.OpTypeNeg, x) }
func (f *function) Ceil(x handle) (handle, error)       { return f.unary(compute.OpTypeCeil, x) }
func (f *function) Floor(x handle) (handle, error)      { return f.unary(compute.OpTypeFloor, x) }
func (f *function) Round(x handle) (handle, error)      { return f.unary(compute.OpTypeRound, x) }
func (f *function) Sqrt(x handle) (handle, error)       { return f.unary(compute.OpTypeSqrt, x) }
func (f *function) Exp(x handle) (handle, error)        { return f.unary(compute.OpTypeExp, x) }
func (f *function) Expm1(x handle) (handle, error)      { return f.unary(compute.OpTypeExpm1, x) }
func (f *function) Log(x handle) (handle, error)        { return f.unary(compute.OpTypeLog, x) }
func (f *function) Log1p(x handle) (handle, error)      { return f.unary(compute.OpTypeLog1p, x) }
func (f *function) Sin(x handle) (handle, error)        { return f.unary(compute.OpTypeSin, x) }
func (f *function) Cos(x handle) (handle, error)        { return f.unary(compute.OpTypeCos, x) }
func (f *function) Tanh(x handle) (handle, error)       { return f.unary(compute.OpTypeTanh, x) }
func (f *function) Erf(x handle) (handle, error)        { return f.unary(compute.OpTypeErf, x) }
func (f *function) Logistic(x handle) (handle, error)   { return f.unary(compute.OpTypeLogistic, x) }
func (f *function) LogicalNot(x handle) (handle, error) { return f.unary(compute.OpTypeLogicalNot, x) }
func (f *function) BitwiseNot(x handle) (handle, error) { return f.unary(compute.OpTypeBitwiseNot, x) }
func (f *function) BitCount(x handle) (handle, error)   { return f.unary(compute.OpTypeBitCount, x) }
func (f *function) Clz(x handle) (handle, error)        { return f.unary(compute.OpTypeClz, x) }
func (f *function) Abs(x handle) (handle, error)        { return f.unary(compute.OpTypeAbs, x) }
func (f *function) Sign(x handle) (handle, error)       { return f.unary(compute.OpTypeSign, x) }
func (f *function) Rsqrt(x handle) (handle, error)      { return f.unary(compute.OpTypeRsqrt, x) }

func (f *function) unary(op compute.OpType, operand handle) (_ handle, err error) {
	defer f.building(op.String())(&err)
	x := f.computable(operand)
	shape, t := must(shapeinference.UnaryOp(op, x.shape)), x.shape.DType
	switch {
	case op == compute.OpTypeRsqrt:
		return f.result(shape, f.rsqrt(x.node)), nil
	case op == compute.OpTypeAbs && t.IsUnsigned():
		return f.result(shape, x.node), nil
	case op == compute.OpTypeSign && t.IsUnsigned():
		return f.result(shape, f.cast(f.cast(x.node, dtypes.Bool), t)), nil
	}
	return f.result(shape, f.op(operatorFor(op, t), x.node)), nil
}

func (f *function) IsNaN(operand handle) (_ handle, err error) {
	defer f.building("IsNaN")(&err)
	x := f.float(operand)
	return f.result(withType(x.shape, dtypes.Bool), f.op("IsNaN", x.node)), nil
}

func (f *function) IsFinite(operand handle) (_ handle, err error) {
	defer f.building("IsFinite")(&err)
	x := f.float(operand)
	return f.result(withType(x.shape, dtypes.Bool), f.op("Less", f.op("Abs", x.node), f.number(x.shape.DType, math.Inf(1)))), nil
}
