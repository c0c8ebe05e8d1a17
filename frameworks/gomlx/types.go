package gomlx

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// storage is the type in which a graph holds each of GoMLX's. An unsigned one keeps its bits, and a packed one gets a byte for each element.
var storage = map[dtypes.DType]tensor.Type{
	dtypes.Float32: tensor.TypeFloat32, dtypes.Float64: tensor.TypeFloat64, dtypes.Float16: tensor.TypeFloat16, dtypes.BFloat16: tensor.TypeBFloat16,
	dtypes.Int8: tensor.TypeInt8, dtypes.Int16: tensor.TypeInt16, dtypes.Int32: tensor.TypeInt32, dtypes.Int64: tensor.TypeInt64,
	dtypes.Uint8: tensor.TypeUint8, dtypes.Uint16: tensor.TypeInt16, dtypes.Uint32: tensor.TypeInt32, dtypes.Uint64: tensor.TypeInt64,
	dtypes.Int4: tensor.TypeInt8, dtypes.Int2: tensor.TypeInt8, dtypes.Uint4: tensor.TypeUint8, dtypes.Uint2: tensor.TypeUint8,
	dtypes.Bool: tensor.TypeBool,
}

// looksSigned reports whether t is unsigned, and its storage is not.
func looksSigned(t dtypes.DType) bool { return t.IsUnsigned() && t.Bits() > 8 }

// working returns the type in which a formula for floats is evaluated.
func working(t dtypes.DType) dtypes.DType {
	if t.IsHalfPrecision() {
		return dtypes.Float32
	}
	return t
}

func checkType(t dtypes.DType) error {
	if _, ok := storage[t]; !ok {
		return fmt.Errorf("the type %v: %w", t, compute.ErrNotImplemented)
	}
	return nil
}

// checkShape checks that a graph can hold a tensor.
func checkShape(shape shapes.Shape) error {
	switch {
	case shape.Rank() > tensor.MaxRank:
		return fmt.Errorf("the shape %v has more than %d axes: %w", shape, tensor.MaxRank, compute.ErrNotImplemented)
	case slices.ContainsFunc(shape.Dimensions, func(size int) bool { return size < shapes.DynamicDim }):
		return fmt.Errorf("the shape has the sizes %v, want none that is negative", shape.Dimensions)
	}
	return checkType(shape.DType)
}

// bytesOf returns what a buffer of a shape takes, unless that is beyond a limit.
func bytesOf(shape shapes.Shape, limit int) (int, error) {
	if err := checkShape(shape); err != nil {
		return 0, err
	}
	bytes := volume(shape.Dimensions) * float64(shape.DType.Bits()) / 8
	if shape.IsDynamic() || bytes > float64(limit) {
		return 0, fmt.Errorf("the shape is %v, want a fixed one of at most %d bytes (max_memory)", shape, limit)
	}
	return int(math.Ceil(bytes)), nil
}

// volume multiplies sizes, as a float so that it cannot overflow.
func volume(sizes []int) float64 {
	v := 1.0
	for _, size := range sizes {
		v *= float64(size)
	}
	return v
}

// tensorOf returns the memory of a buffer as a graph takes it. Packed elements are a list of bytes.
func tensorOf(shape shapes.Shape, memory []byte) graph.Tensor {
	if shape.DType.IsPacked() {
		return graph.FromBytes(tensor.TypeUint8, memory, len(memory))
	}
	return graph.FromBytes(storage[shape.DType], memory, shape.Dimensions...)
}

func withType(shape shapes.Shape, t dtypes.DType) shapes.Shape {
	shape.DType = t
	return shape
}
