package gomlx

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// val keeps the many one-line methods on one line.
type val = compute.Value

func (f *function) Neg(x val) (val, error)        { return f.unary(compute.OpTypeNeg, "Neg", x) }
func (f *function) Ceil(x val) (val, error)       { return f.unary(compute.OpTypeCeil, "Ceil", x) }
func (f *function) Floor(x val) (val, error)      { return f.unary(compute.OpTypeFloor, "Floor", x) }
func (f *function) Round(x val) (val, error)      { return f.unary(compute.OpTypeRound, "Round", x) }
func (f *function) Sqrt(x val) (val, error)       { return f.unary(compute.OpTypeSqrt, "Sqrt", x) }
func (f *function) Exp(x val) (val, error)        { return f.unary(compute.OpTypeExp, "Exp", x) }
func (f *function) Expm1(x val) (val, error)      { return f.unary(compute.OpTypeExpm1, "lanes.Expm1", x) }
func (f *function) Log(x val) (val, error)        { return f.unary(compute.OpTypeLog, "Log", x) }
func (f *function) Log1p(x val) (val, error)      { return f.unary(compute.OpTypeLog1p, "lanes.Log1p", x) }
func (f *function) Sin(x val) (val, error)        { return f.unary(compute.OpTypeSin, "Sin", x) }
func (f *function) Cos(x val) (val, error)        { return f.unary(compute.OpTypeCos, "Cos", x) }
func (f *function) Tanh(x val) (val, error)       { return f.unary(compute.OpTypeTanh, "Tanh", x) }
func (f *function) Erf(x val) (val, error)        { return f.unary(compute.OpTypeErf, "Erf", x) }
func (f *function) Logistic(x val) (val, error)   { return f.unary(compute.OpTypeLogistic, "Sigmoid", x) }
func (f *function) LogicalNot(x val) (val, error) { return f.unary(compute.OpTypeLogicalNot, "Not", x) }
func (f *function) BitwiseNot(x val) (val, error) {
	return f.unary(compute.OpTypeBitwiseNot, "BitwiseNot", x)
}
func (f *function) BitCount(x val) (val, error) {
	return f.unary(compute.OpTypeBitCount, "lanes.OnesCount", x)
}
func (f *function) Clz(x val) (val, error) {
	return f.unary(compute.OpTypeClz, "lanes.LeadingZeros", x)
}
func (f *function) Abs(x val) (val, error)   { return f.unary(compute.OpTypeAbs, "Abs", x) }
func (f *function) Sign(x val) (val, error)  { return f.unary(compute.OpTypeSign, "Sign", x) }
func (f *function) Rsqrt(x val) (val, error) { return f.unary(compute.OpTypeRsqrt, "", x) }

// unary emits the graph's operator for one of GoMLX's.
func (f *function) unary(op compute.OpType, lowered string, operand val) (_ val, err error) {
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
	return f.result(shape, f.op(lowered, x.node)), nil
}

// computable is operand for arithmetic, which packed types do not have.
func (f *function) computable(given val) *value {
	v := f.operand(given)
	support(!v.shape.DType.IsPacked(), "computing with the packed %v", v.shape.DType)
	return v
}

// float is operand for one of a floating type.
func (f *function) float(given val) *value {
	v := f.operand(given)
	support(v.shape.DType.IsFloat(), "the type %v, which is no float", v.shape.DType)
	return v
}

func (f *function) IsNaN(operand val) (_ val, err error) {
	defer f.building("IsNaN")(&err)
	x := f.float(operand)
	return f.result(withType(x.shape, dtypes.Bool), f.op("IsNaN", x.node)), nil
}

func (f *function) IsFinite(operand val) (_ val, err error) {
	defer f.building("IsFinite")(&err)
	x := f.float(operand)
	return f.result(withType(x.shape, dtypes.Bool), f.op("Less", f.op("Abs", x.node), f.number(x.shape.DType, math.Inf(1)))), nil
}
