package cast

import (
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// FromFloat64 is [generic.Convert] from float64.
func FromFloat64[T elem.Number](dst []T, x []float64) { generic.Convert(dst, x) }

// FromInt8 is [generic.Convert] from int8.
func FromInt8[T elem.Number](dst []T, x []int8) { generic.Convert(dst, x) }

// FromInt16 is [generic.Convert] from int16.
func FromInt16[T elem.Number](dst []T, x []int16) { generic.Convert(dst, x) }

// FromInt32 is [generic.Convert] from int32.
func FromInt32[T elem.Number](dst []T, x []int32) { generic.Convert(dst, x) }

// FromInt64 is [generic.Convert] from int64.
func FromInt64[T elem.Number](dst []T, x []int64) { generic.Convert(dst, x) }

// FromUint8 is [generic.Convert] from uint8.
func FromUint8[T elem.Number](dst []T, x []uint8) { generic.Convert(dst, x) }

// FromUint16 is [generic.Convert] from uint16.
func FromUint16[T elem.Number](dst []T, x []uint16) { generic.Convert(dst, x) }

// FromUint32 is [generic.Convert] from uint32.
func FromUint32[T elem.Number](dst []T, x []uint32) { generic.Convert(dst, x) }

// FromUint64 is [generic.Convert] from uint64.
func FromUint64[T elem.Number](dst []T, x []uint64) { generic.Convert(dst, x) }
