package gomlx

import (
	"cmp"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

// operatorFor returns what a graph calls an elementwise operation on a type.
func operatorFor(op compute.OpType, t dtypes.DType) string {
	if name, differs := withoutSign[op]; differs && t.IsUnsigned() {
		return name
	}
	return cmp.Or(renamed[op], op.String())
}

var renamed = map[compute.OpType]string{
	compute.OpTypeExpm1: "lanes.Expm1", compute.OpTypeLog1p: "lanes.Log1p", compute.OpTypeLogistic: "Sigmoid",
	compute.OpTypeLogicalNot: "Not", compute.OpTypeBitCount: "lanes.OnesCount", compute.OpTypeClz: "lanes.LeadingZeros",
	compute.OpTypeRem: "Mod", compute.OpTypeAtan2: "lanes.Atan2", compute.OpTypeLogicalAnd: "And",
	compute.OpTypeLogicalOr: "Or", compute.OpTypeLogicalXor: "Xor", compute.OpTypeShiftLeft: "lanes.ShiftLeft",
	compute.OpTypeShiftRightLogical: "lanes.ShiftRightLogical", compute.OpTypeShiftRightArithmetic: "lanes.ShiftRightArithmetic",
	compute.OpTypeNotEqual: "Equal", compute.OpTypeLessThan: "Less", compute.OpTypeGreaterThan: "Greater",
}

var withoutSign = map[compute.OpType]string{
	compute.OpTypeDiv: "lanes.UnsignedDiv", compute.OpTypeRem: "lanes.UnsignedMod", compute.OpTypeShiftRightArithmetic: "lanes.ShiftRightLogical",
}
