package workload

import (
	"bytes"
	"fmt"
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Element is a type that an Array can hold.
type Element interface {
	bool | uint8 | int32 | int64 | float32 | float64
}

// Array is the memory of a slice, described so that another process can use it.
type Array struct {
	Type  string `json:"type"` // as Go and NumPy name it
	Shape []int  `json:"shape"`
	Data  []byte `json:"-"`
}

// Of shares the memory of data. With no shape, the array has one axis.
func Of[T Element](data []T, shape ...int) Array {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	return Array{fmt.Sprintf("%T", *new(T)), shape, elem.Slice[byte](data)}
}

// Values returns the memory of a, whose type must be T.
func Values[T Element](a Array) []T { return elem.Slice[T](a.Data) }

// Agree returns the first difference between two sets of results, if any. Shapes
// do not count. Floats may be off by tolerance·max(1, |want|), and any NaN matches another.
func Agree(got, want []Array, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("there are %d results, want %d", len(got), len(want))
	}
	for i := range got {
		if err := agree(got[i], want[i], tolerance); err != nil {
			return fmt.Errorf("result %d: %w", i, err)
		}
	}
	return nil
}

func agree(got, want Array, tolerance float64) error {
	switch {
	case got.Type != want.Type || len(got.Data) != len(want.Data):
		return fmt.Errorf("it is %s%v, want %s%v", got.Type, got.Shape, want.Type, want.Shape)
	case bytes.Equal(got.Data, want.Data):
		return nil
	}
	switch got.Type {
	case "float32":
		return firstDifference(got, want, within[float32](tolerance))
	case "float64":
		return firstDifference(got, want, within[float64](tolerance))
	case "int64":
		return firstDifference(got, want, equal[int64])
	case "int32":
		return firstDifference(got, want, equal[int32])
	}
	return firstDifference(got, want, equal[uint8])
}

func firstDifference[T Element](got, want Array, same func(got, want T) bool) error {
	wanted := Values[T](want)
	for i, value := range Values[T](got) {
		if !same(value, wanted[i]) {
			return fmt.Errorf("element %d is %v, want %v", i, value, wanted[i])
		}
	}
	return nil
}

func equal[T Element](got, want T) bool { return got == want }

func within[T Float](tolerance float64) func(got, want T) bool {
	return func(got, want T) bool {
		g, w := float64(got), float64(want)
		switch {
		case math.IsNaN(w):
			return math.IsNaN(g)
		case tolerance == 0 || math.IsInf(w, 0):
			return math.Float64bits(g) == math.Float64bits(w)
		}
		return math.Abs(g-w) <= tolerance*max(1, math.Abs(w))
	}
}
