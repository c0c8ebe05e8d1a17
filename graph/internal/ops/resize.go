package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() { define(map[string]func(*Call) *ir.Value{"Resize": lowerResize}) }

type resizeOps interface {
	resizeAtOnce(order []int, options nn.ResizeOptions) run
	resizeInTurn(axes []resizedAxis, options nn.ResizeOptions) run
}

func lowerResize(c *Call) *ir.Value {
	o := Resize{Axes: c.ints("axes"), Aspect: Aspect(c.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"))}
	o.Interpolation = nn.Interpolation(c.choice("mode", "nearest", "linear", "cubic"))
	o.Coordinates = nn.Coordinates(c.choice("coordinate_transformation_mode",
		"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"))
	o.Rounding = nn.NearestRounding(c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"))
	o.ExcludeOutside, o.Antialias = c.flag("exclude_outside", false), c.flag("antialias", false)
	o.Float32Positions = o.Interpolation == nn.Nearest
	o.Extrapolation = c.float("extrapolation_value", 0)
	if a := c.float("cubic_coeff_a", -0.75); o.Interpolation == nn.Cubic {
		o.CubicA = cmp.Or(a, -math.SmallestNonzeroFloat32) // the kernel takes 0 for its default
	}
	roi, scales, sizes := c.optional(1, floats), c.optional(2, floats), c.optional(3, int64s)
	if o.Coordinates != nn.CropAndResize {
		roi = nil
	}
	return c.resampled(o.Interpolation, func(x *ir.Value) *ir.Value { return c.emit(o, x, roi, scales, sizes) })
}

// Resize resamples x. Its parameters are a region, and either scales or sizes; one that is empty counts as absent.
type Resize struct {
	nn.ResizeOptions       // without the lists
	Axes             []int // that the parameters describe; by default all
	Aspect           Aspect
}

// Aspect is how Resize reads its sizes.
type Aspect int

// With the last two, all axes get the same scale: the greatest that exceeds no size, or the least that reaches each.
const (
	Stretch Aspect = iota
	NotLarger
	NotSmaller
)

func (Resize) FirstParameter() int { return 1 }

func (o Resize) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axes, err := o.geometry(x, &in[1], &in[2], &in[3])
	if err != nil {
		return ir.Plan{}, err
	}
	shape := make([]int, x.Rank)
	var kept, changed []resizedAxis
	for i, a := range axes {
		if shape[i] = a.outputs; a.changes() {
			changed = append(changed, a)
		} else {
			kept = append(kept, a)
		}
	}
	for _, a := range changed {
		// Without a batch, the kernel only checks its arguments.
		if err := nn.Resize(tensor.Of[float32](nil, 0, 1, a.outputs), tensor.Of[float32](nil, 0, 1, a.inputs), along(o.ResizeOptions, a)); err != nil {
			return ir.Plan{}, err
		}
	}
	if err := checkResampled(x, shape); err != nil {
		return ir.Plan{}, err
	}
	if x.Type == tensor.TypeInt64 { // the kernel sees its bits as those of a float64
		extrapolation := ir.Of(tensor.Scalar(o.Extrapolation))
		o.Extrapolation = math.Float64frombits(uint64(Only[int64](&extrapolation)))
	}

	plan, kernels := ir.Plan{Shapes: ir.Shaped(shape...), Order: ir.AsInput}, floatsOf[computedAs(x.Type)]
	switch {
	case len(changed) == 0:
		return reshaped(x, shape)
	case len(kept) >= 2 && x.Rank <= maxImageRank:
		// Two axes that are kept serve as the batch and the channels.
		spatial := slices.DeleteFunc(axes, func(a resizedAxis) bool { return a == kept[0] || a == kept[1] })
		order := []int{kept[0].axis, kept[1].axis}
		for _, a := range spatial {
			order = append(order, a.axis)
		}
		plan.Run = kernels.resizeAtOnce(order, along(o.ResizeOptions, spatial...))
	default:
		// With the axes that shrink first, nothing between x and the result is larger than both.
		slices.SortStableFunc(changed, func(a, b resizedAxis) int { return cmp.Compare(a.ratio(), b.ratio()) })
		plan.Run = kernels.resizeInTurn(changed, o.ResizeOptions)
	}
	return plan, nil
}

// IsPlain reports whether o, for inputs that it has planned, takes weighted sums within each channel of images, whatever their number.
func (o Resize) IsPlain(in []ir.Tensor) bool {
	axes, _ := o.geometry(&in[0], &in[1], &in[2], &in[3])
	return o.Coordinates != nn.CropAndResize && o.Aspect == Stretch && len(axes) > 2 && !axes[0].changes() && !axes[1].changes()
}

// Repeats reports whether a plain o makes equally many copies of each input along each axis. It tries the kernel on the positions.
func (o Resize) Repeats(in []ir.Tensor) bool {
	axes, _ := o.geometry(&in[0], &in[1], &in[2], &in[3])
	return o.Interpolation == nn.Nearest && !slices.ContainsFunc(axes[2:], func(a resizedAxis) bool {
		const longest = 1 << 16
		if a.outputs%a.inputs != 0 || a.outputs > longest {
			return true
		}
		positions, sources := make([]float32, a.inputs), make([]float32, a.outputs)
		for i := range positions {
			positions[i] = float32(i)
		}
		differs := nn.Resize(tensor.Of(sources, 1, 1, a.outputs), tensor.Of(positions, 1, 1, a.inputs), along(o.ResizeOptions, a)) != nil
		for i, source := range sources {
			differs = differs || source != positions[i/(a.outputs/a.inputs)]
		}
		return differs
	})
}

// along completes the options for the given spatial axes.
func along(options nn.ResizeOptions, axes ...resizedAxis) nn.ResizeOptions {
	scaled := slices.ContainsFunc(axes, func(a resizedAxis) bool { return a.scale != 0 })
	for _, a := range axes {
		options.CropStart, options.CropEnd = append(options.CropStart, a.start), append(options.CropEnd, a.end)
		if scaled {
			options.Scales = append(options.Scales, cmp.Or(a.scale, a.ratio()))
		}
	}
	return options
}

func (onFloats[T]) resizeAtOnce(order []int, options nn.ResizeOptions) run {
	return ofOne(func(dst, x tensor.View[T]) error {
		return nn.Resize(dst.Transpose(order...), x.Transpose(order...), options)
	})
}

// resizeInTurn takes one axis after another, each as a signal whose channels are the axes after it.
func (onFloats[T]) resizeInTurn(axes []resizedAxis, options nn.ResizeOptions) run {
	each := make([]nn.ResizeOptions, len(axes))
	for i, a := range axes {
		each[i] = along(options, a)
	}
	return func(out, in []ir.Tensor) error {
		level, shape := dispatch.Active(), in[0].Shape
		x, loan := scratch.Get[T](in[0].Len)
		defer func() { loan.Release() }()
		strided.Flatten(level, x, &in[0].Array)
		for i, a := range axes {
			batch, channels := shape.Product(0, a.axis), shape.Product(a.axis+1, shape.Rank)
			y, next := scratch.Get[T](batch * a.outputs * channels)
			dst := nn.ChannelsLast(tensor.Of(y, batch, a.outputs, channels))
			operand.Array(&dst).Crew = out[0].Crew
			err := nn.Resize(dst, nn.ChannelsLast(tensor.Of(x, batch, a.inputs, channels)), each[i])
			loan.Release()
			if x, loan, shape.Sizes[a.axis] = y, next, a.outputs; err != nil {
				return err
			}
		}
		strided.Unflatten(level, &out[0].Array, x)
		return nil
	}
}
