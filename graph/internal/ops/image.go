package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// maxImageRank is the batch, the channels and the most spatial axes that the kernels take.
const maxImageRank = 2 + sliding.MaxAxes

func checkImages(x *ir.Tensor) error {
	if x.Rank < 3 || x.Rank > maxImageRank {
		return shapeError("the input has the shape %v, want 3 to %d axes", x.Dims(), maxImageRank)
	}
	return nil
}

// checkResampled checks that x has elements if the result is to have any.
func checkResampled(x *ir.Tensor, result []int) error {
	if x.Len == 0 && !slices.Contains(result, 0) {
		return shapeError("the input has the shape %v, want no empty axis, since the result %v has none", x.Dims(), result)
	}
	return nil
}

// resampled lowers an operator that interpolates its first input, of any type, with kernels for floats. An integer
// becomes a float that holds it, and is rounded back. Since none holds an int64, Nearest copies that as it is.
func (c *Call) resampled(interpolation nn.Interpolation, resample func(x *ir.Value) *ir.Value) *ir.Value {
	x := c.input(0, anything)
	if isFloat(x.Type) || x.Type == tensor.TypeInt64 && interpolation == nn.Nearest {
		return resample(x)
	}
	wide := tensor.TypeFloat32
	if ir.Width(x.Type) > 2 {
		wide = tensor.TypeFloat64
	}
	y := resample(c.cast(x, wide))
	if interpolation != nn.Nearest {
		y = c.emit(Round, y)
	}
	return c.cast(y, x.Type)
}

// computedAs returns the float in which the kernels see a type.
func computedAs(t tensor.Type) tensor.Type {
	if ir.Width(t) == 8 {
		return tensor.TypeFloat64
	}
	return tensor.TypeFloat32
}

// asPreciseAs casts the float v, unless the kernels will see it in the type of x. So it never rounds to 16 bits.
func (c *Call) asPreciseAs(x, v *ir.Value) *ir.Value {
	if computedAs(v.Type) == computedAs(x.Type) {
		return v
	}
	return c.cast(v, computedAs(x.Type))
}
