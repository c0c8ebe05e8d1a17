package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Range sets element i of dst, in row-major order, to start + i·step. Floats
// are computed in float64, so errors do not add up. Integers wrap.
func Range[T Number](dst View[T], start, step T) error {
	if err := dst.array.Writable("tensor.Range", "dst"); err != nil {
		return err
	}
	out := strided.Reserve[T](&dst.array)
	for i := range out.Data {
		if elem.IsFloat[T]() {
			out.Data[i] = T(float64(start) + float64(float64(i)*float64(step))) // the conversion forbids a fused multiply-add
		} else {
			out.Data[i] = start + T(i)*step
		}
	}
	out.Commit(dispatch.Active(), &dst.array)
	return nil
}
