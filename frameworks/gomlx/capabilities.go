package gomlx

import (
	"maps"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

var capabilities = compute.Capabilities{
	Operations:                  setOf(operations),
	DTypes:                      setOf(slices.Collect(maps.Keys(storage))),
	Functions:                   true,
	DynamicAxes:                 true, //nolint:staticcheck // older callers still read it
	DynamicShapes:               compute.DynamicShapesRecompiling,
	DynamicDimDType:             dtypes.Int64,
	PreferConstantsForVariables: true, // so that weights are packed once
	SharedConstants:             true,
	RNGAlgorithms:               setOf(append(slices.Collect(maps.Keys(generators)), compute.RNGDefault)),
	DefaultRNGAlgorithm:         compute.RNGPhilox,
}

var operations = slices.Concat(
	[]compute.OpType{
		compute.OpTypeParameter, compute.OpTypeConstant, compute.OpTypeIdentity, compute.OpTypeOptimizationBarrier, compute.OpTypeSchedulingBarrier,
		compute.OpTypeCall, compute.OpTypeIf, compute.OpTypeWhile, compute.OpTypeSort, compute.OpTypeRNGBitGenerator,
	},
	[]compute.OpType{ // elementwise
		compute.OpTypeAbs, compute.OpTypeNeg, compute.OpTypeSign, compute.OpTypeCeil, compute.OpTypeFloor, compute.OpTypeRound,
		compute.OpTypeSqrt, compute.OpTypeRsqrt, compute.OpTypeExp, compute.OpTypeExpm1, compute.OpTypeLog, compute.OpTypeLog1p,
		compute.OpTypeSin, compute.OpTypeCos, compute.OpTypeTanh, compute.OpTypeErf, compute.OpTypeLogistic, compute.OpTypeIsFinite, compute.OpTypeIsNaN,
		compute.OpTypeAdd, compute.OpTypeSub, compute.OpTypeMul, compute.OpTypeDiv, compute.OpTypeRem, compute.OpTypePow, compute.OpTypeAtan2,
		compute.OpTypeMin, compute.OpTypeMax, compute.OpTypeClamp, compute.OpTypeWhere, compute.OpTypeConvertDType, compute.OpTypeBitcast,
		compute.OpTypeEqual, compute.OpTypeNotEqual, compute.OpTypeLessThan, compute.OpTypeLessOrEqual, compute.OpTypeGreaterThan, compute.OpTypeGreaterOrEqual,
		compute.OpTypeLogicalAnd, compute.OpTypeLogicalOr, compute.OpTypeLogicalXor, compute.OpTypeLogicalNot,
		compute.OpTypeBitwiseAnd, compute.OpTypeBitwiseOr, compute.OpTypeBitwiseXor, compute.OpTypeBitwiseNot, compute.OpTypeBitCount, compute.OpTypeClz,
		compute.OpTypeShiftLeft, compute.OpTypeShiftRightArithmetic, compute.OpTypeShiftRightLogical,
	},
	[]compute.OpType{ // shapes and positions
		compute.OpTypeReshape, compute.OpTypeTranspose, compute.OpTypeBroadcastInDim, compute.OpTypeConcatenate, compute.OpTypeReverse,
		compute.OpTypeSlice, compute.OpTypePad, compute.OpTypeIota, compute.OpTypeDynamicSlice, compute.OpTypeDynamicUpdateSlice,
		compute.OpTypeDynamicShape, compute.OpTypeDynamicDimensionSize, compute.OpTypeDynamicReshape, compute.OpTypeDynamicBroadcastInDim,
		compute.OpTypeDynamicIota, compute.OpTypeDynamicPad, compute.OpTypeNonZero,
		compute.OpTypeGather, compute.OpTypeScatterSum, compute.OpTypeScatterMin, compute.OpTypeScatterMax,
	},
	[]compute.OpType{compute.OpTypeFusedQuantizedDense, compute.OpTypeFusedQuantizedDenseVJP, compute.OpTypeQuantizedGather},
	[]compute.OpType{ // reductions
		compute.OpTypeReduceSum, compute.OpTypeReduceProduct, compute.OpTypeReduceMin, compute.OpTypeReduceMax,
		compute.OpTypeReduceLogicalAnd, compute.OpTypeReduceLogicalOr, compute.OpTypeReduceLogicalXor,
		compute.OpTypeReduceBitwiseAnd, compute.OpTypeReduceBitwiseOr, compute.OpTypeReduceBitwiseXor,
		compute.OpTypeArgMinMax, compute.OpTypeCumSum, compute.OpTypeCumMax, compute.OpTypeFusedTopK,
		compute.OpTypeReduceWindow, compute.OpTypeSelectAndScatterMax, compute.OpTypeSelectAndScatterMin,
	},
	[]compute.OpType{ // layers
		compute.OpTypeDot, compute.OpTypeDotGeneral, compute.OpTypeConvGeneral,
		compute.OpTypeFusedRoPE, compute.OpTypeFusedLinearAttention,
		compute.OpTypeBatchNormForInference, compute.OpTypeBatchNormForTraining, compute.OpTypeBatchNormGradient,
		compute.OpTypeFusedActivation, compute.OpTypeFusedActivationVJP, compute.OpTypeFusedSoftmax,
		compute.OpTypeFusedDense, compute.OpTypeFusedDenseVJP, compute.OpTypeFusedLayerNorm, compute.OpTypeFusedLayerNormVJP,
		compute.OpTypeFusedScaledDotProductAttention, compute.OpTypeFusedAttentionQKVProjection,
	},
)

func setOf[K comparable](keys []K) map[K]bool {
	set := make(map[K]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}
