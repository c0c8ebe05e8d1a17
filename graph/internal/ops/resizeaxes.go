package ops

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
)

// resizedAxis is what Resize does to an axis.
type resizedAxis struct {
	axis, inputs, outputs int
	scale                 float64 // 0: the ratio of the sizes
	start, end            float64 // of the region, as fractions of the inputs
}

func (a resizedAxis) ratio() float64 { return float64(max(a.outputs, 1)) / float64(max(a.inputs, 1)) }

func (a resizedAxis) changes() bool {
	return a.inputs != a.outputs || a.scale != 0 || a.start != 0 || a.end != 1
}

// geometry describes each axis of x. Sizes are computed in float32, as exporters and ONNX Runtime do.
func (o Resize) geometry(x, roi, scales, sizes *ir.Tensor) ([]resizedAxis, error) {
	axes := make([]resizedAxis, x.Rank)
	for i, size := range x.List() {
		axes[i] = resizedAxis{axis: i, inputs: size, outputs: size, end: 1}
	}
	listed, err := o.listed(axes)
	switch n := len(listed); {
	case err != nil:
		return nil, err
	case (!isList(scales, n) || sizes.Len > 0) && (!isList(sizes, n) || scales.Len > 0):
		return nil, shapeError("scales has the shape %v and sizes %v, want [%d] for exactly one of them", scales.Dims(), sizes.Dims(), n)
	case roi.Len > 0 && !isList(roi, 2*n):
		return nil, shapeError("roi has the shape %v, want [%d]", roi.Dims(), 2*n)
	case scales.Len > 0:
		err = scaleAxes(listed, Reals(scales))
	default:
		err = o.sizeAxes(listed, toInts(ir.Elements[int64](sizes)))
	}
	if region := Reals(roi); len(region) > 0 {
		for i, a := range listed {
			a.start, a.end = region[i], region[len(listed)+i]
		}
	}
	if !o.placesByScale(axes) {
		for _, a := range listed {
			a.scale = 0
		}
	}
	return axes, err
}

// listed returns the axes that the parameters describe, in their order.
func (o Resize) listed(axes []resizedAxis) ([]*resizedAxis, error) {
	positions, err := axesOf(o.Axes, len(axes))
	if len(o.Axes) == 0 {
		positions = axesBetween(0, len(axes))
	}
	listed := make([]*resizedAxis, len(positions))
	for i, position := range positions {
		listed[i] = &axes[position]
	}
	return listed, err
}

func isList(t *ir.Tensor, n int) bool { return t.Rank == 1 && t.Len == n }

func scaleAxes(axes []*resizedAxis, scales []float64) error {
	for i, a := range axes {
		if err := a.scaleBy(float32(scales[i]), math.Floor); err != nil {
			return err
		}
	}
	return nil
}

func (a *resizedAxis) scaleBy(scale float32, round func(float64) float64) error {
	if scale == 1 {
		return nil
	}
	size := round(float64(scale * float32(a.inputs)))
	if !(scale > 0 && size <= math.MaxInt32) {
		return argumentError("axis %d has the size %d and the scale %v, want a scale above 0 and a product below 2³¹", a.axis, a.inputs, scale)
	}
	a.outputs, a.scale = int(size), float64(scale)
	return nil
}

func (o Resize) sizeAxes(axes []*resizedAxis, sizes []int) error {
	ratios := make([]float32, len(axes))
	for i, a := range axes {
		if sizes[i] < 0 {
			return shapeError("the sizes are %v, want none below 0", sizes)
		}
		ratios[i] = float32(sizes[i]) / float32(max(a.inputs, 1))
	}
	for i, a := range axes {
		var err error
		switch o.Aspect {
		case Stretch:
			a.outputs = sizes[i]
		case NotLarger:
			err = a.scaleBy(slices.Min(ratios), math.Round)
		case NotSmaller:
			err = a.scaleBy(slices.Max(ratios), math.Round)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// placesByScale reports whether the scales place the outputs, or only gave their number. ONNX's reference always
// places by them. ONNX Runtime does not where the shape stays, nor for the rules that align the ends of an axis, and
// is followed but for one case that ONNX's tests hold: an interpolation that shrinks with aligned corners.
func (o Resize) placesByScale(axes []resizedAxis) bool {
	shrinks := slices.ContainsFunc(axes, func(a resizedAxis) bool { return a.outputs < a.inputs })
	switch o.Coordinates {
	case nn.AlignCorners:
		return shrinks && o.Interpolation != nn.Nearest
	case nn.CropAndResize:
		return false
	}
	return shrinks || slices.ContainsFunc(axes, func(a resizedAxis) bool { return a.outputs > a.inputs })
}
