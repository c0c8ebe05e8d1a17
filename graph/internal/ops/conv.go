package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Conv": func(c *Call) *ir.Value { return c.conv(Conv{}) },
		"ConvTranspose": func(c *Call) *ir.Value {
			return c.conv(Conv{Transposed: true, OutputPadding: c.ints("output_padding"), OutputSizes: c.ints("output_shape")})
		},
	})
}

// filter completes o with the attributes that all convolutions have.
func (c *Call) filter(o Conv) *Conv {
	if o.Window, o.Groups, o.Taps = c.window(), c.int("group", 1), c.ints("kernel_shape"); o.Groups < 1 {
		c.refuse("group is %d, want at least 1", o.Groups)
	}
	return &o
}

func (c *Call) conv(o Conv) *ir.Value {
	x := c.input(0, floats)
	return c.emit(*c.filter(o), x, c.input(1, like(x)), c.optional(2, like(x)), nil)
}

// Conv is a convolution or its transpose, with the inputs of a [Layer].
type Conv struct {
	Window
	Groups        int
	Taps          []int // if there are any, the weights must agree
	Transposed    bool
	OutputPadding []int
	OutputSizes   []int // if there are any, they decide the padding of a transpose
	Activation    nn.Activation

	packed      filters
	weightSizes []int // of what is packed
}

// filters is packed weights of either type.
type filters interface {
	complete(plan *ir.Plan, options nn.ConvOptions, taps []int, activation nn.Activation) error
}

type convOps interface {
	conv(options nn.ConvOptions, activation nn.Activation) run
	packConv(weights *ir.Tensor, options nn.ConvOptions) (filters, error)
}

func (o Conv) String() string {
	name := "Conv"
	switch {
	case o.Transposed:
		name = "ConvTranspose"
	case o.Groups > 1 && len(o.weightSizes) > 1 && o.weightSizes[1] == 1:
		name = "DepthwiseConv"
	}
	if len(o.weightSizes) > 2 {
		name += " " + joinSizes(o.weightSizes[2:])
	}
	return name
}

// IsPadded reports whether there may be padding of any kind.
func (o Conv) IsPadded() bool {
	return o.Window.IsPadded() || AnyNonZero(o.OutputPadding) || len(o.OutputSizes) > 0
}

// IsActivated reports whether an activation follows the sums.
func (o Conv) IsActivated() bool { return o.Activation != nn.Activation{} }

// Activated returns the layer with an activation.
func (o Conv) Activated(a nn.Activation) ir.Op {
	o.Activation = a
	return o
}

func (o Conv) options(window nn.Window) nn.ConvOptions {
	return nn.ConvOptions{Window: window, Groups: o.Groups, Transposed: o.Transposed, OutputPadding: o.OutputPadding}
}

// optionsFor returns the options for images of some spatial sizes.
func (o Conv) optionsFor(image, taps []int) (nn.ConvOptions, error) {
	switch {
	case o.Taps != nil && !slices.Equal(o.Taps, taps):
		return nn.ConvOptions{}, shapeError("the weights have the window %v, want that of kernel_shape", taps)
	case !o.Transposed:
		return o.options(o.over(image, taps)), nil
	case len(o.OutputSizes) == 0 && !o.isSame() || len(image) != len(taps):
		return o.options(o.Window.Window), nil
	}
	wanted := o.OutputSizes[max(0, len(o.OutputSizes)-len(taps)):] // some exporters include the batch and the channels
	if len(wanted) != 0 && len(wanted) != len(taps) || len(o.OutputPadding) != 0 && len(o.OutputPadding) != len(taps) {
		return nn.ConvOptions{}, shapeError("output_shape or output_padding lacks an entry for each of %d spatial axes", len(taps))
	}
	cuts, extras := make([]int, len(taps)), make([]int, len(taps))
	for i, size := range image {
		stride, extra := entryOr(o.Stride, i, 1), entryOr(o.OutputPadding, i, 0)
		surplus := (size-1)*stride + o.reach(taps, i) + extra - entryOr(wanted, i, size*stride)
		cuts[i], extras[i] = max(0, surplus), extra+max(0, -surplus)
	}
	o.OutputPadding = extras
	return o.options(o.padded(cuts)), nil
}

// fit returns the kernel's options for x and weights of some sizes, and the shape of the result.
func (o Conv) fit(x *ir.Tensor, weights []int) (nn.ConvOptions, []int, error) {
	options, err := o.optionsFor(x.List()[min(2, x.Rank):], weights[min(2, len(weights)):])
	if err != nil {
		return options, nil, err
	}
	shape, err := nn.ConvShape(nil, x.List(), weights, options)
	return options, shape, err
}

func (o Conv) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, weights := &in[X], o.weightSizes
	if o.packed == nil {
		weights = in[Weights].Dims()
	}
	options, shape, err := o.fit(x, weights)
	if err != nil {
		return ir.Plan{}, err
	}
	plan, err := planLayer(in, shape, shape[1])
	if plan.Order, plan.Work = ir.ChannelsLast, product(shape)*product(weights[1:]); o.Transposed {
		plan.Work = product(x.List()) * product(weights[1:])
	}
	switch {
	case err != nil:
	case o.packed == nil:
		plan.Run = floatsOf[x.Type].conv(options, o.Activation)
	default:
		err = o.packed.complete(&plan, options, weights[2:], o.Activation)
	}
	return plan, err
}

func (onFloats[T]) conv(options nn.ConvOptions, activation nn.Activation) run {
	return func(out, in []ir.Tensor) error {
		return nn.Conv(ir.As[T](&out[0]), ir.As[T](&in[X]), ir.As[T](&in[Weights]), options, epilogue[T](in, activation))
	}
}

// Pack takes constant weights.
func (o Conv) Pack(in []*ir.Value) (ir.Op, []*ir.Value, error) {
	weights, rest := takeWeights(in)
	if weights == nil {
		return nil, nil, nil
	}
	var err error
	o.packed, err = floatsOf[weights.Type].packConv(&weights.Tensor, o.options(o.Window.Window))
	o.weightSizes = weights.Dims()
	return o, rest, err
}

type filtersOf[T nn.Float] struct{ *nn.Filters[T] }

func (onFloats[T]) packConv(weights *ir.Tensor, options nn.ConvOptions) (filters, error) {
	packed, err := nn.PackConv(ir.As[T](weights), options)
	return filtersOf[T]{packed}, err
}

func (f filtersOf[T]) complete(plan *ir.Plan, options nn.ConvOptions, taps []int, activation nn.Activation) error {
	if !options.Transposed && f.Method() == nn.Direct { // in Winograd's tiles, the bits depend on where a band starts
		plan.Rows = slidingRows(options.Window, taps, func(before, after [2]int, out, in []ir.Tensor) error {
			band, err := f.Padded(before[:], after[:], nil)
			if err != nil {
				return err
			}
			return applyFilters(&band, activation, out, in)
		})
	}
	padded, err := f.Padded(options.Before, options.After, options.OutputPadding)
	plan.Run = func(out, in []ir.Tensor) error { return applyFilters(&padded, activation, out, in) }
	return err
}

func applyFilters[T nn.Float](f *nn.Filters[T], activation nn.Activation, out, in []ir.Tensor) error {
	return f.Conv(ir.As[T](&out[0]), ir.As[T](&in[X]), epilogue[T](in, activation))
}
