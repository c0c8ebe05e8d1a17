package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Sigmoid":   func(c *Call) *ir.Value { return c.activate(nn.Sigmoid()) },
		"Tanh":      func(c *Call) *ir.Value { return c.activate(nn.Tanh()) },
		"HardSwish": func(c *Call) *ir.Value { return c.activate(nn.HardSwish()) },
		"Softplus":  func(c *Call) *ir.Value { return c.activate(nn.Softplus()) },
		"Mish":      func(c *Call) *ir.Value { return c.activate(nn.Mish()) },
		"Elu":       func(c *Call) *ir.Value { return c.activate(nn.ELU(c.coefficient("alpha", 1))) },
		"LeakyRelu": func(c *Call) *ir.Value { return c.activate(nn.LeakyReLU(c.coefficient("alpha", 0.01))) },
		"HardSigmoid": func(c *Call) *ir.Value {
			return c.activate(nn.HardSigmoid(c.coefficient("alpha", 0.2), c.coefficient("beta", 0.5)))
		},
		"Gelu": func(c *Call) *ir.Value {
			return c.activate([]nn.Activation{nn.GELU(), nn.GELUTanh()}[c.choice("approximate", "none", "tanh")])
		},
		"Relu": func(c *Call) *ir.Value {
			if x := c.input(0, numbers); isInteger(x.Type) {
				return c.emit(Clip{}, x, Number(x.Type, 0), nil)
			}
			return c.activate(nn.ReLU())
		},
		"PRelu": func(c *Call) *ir.Value {
			x, slope := c.pair(numbers)
			if isInteger(x.Type) {
				return c.where(c.compare(x, kernels.Less, Number(x.Type, 0)), c.emit(Mul, x, slope), x)
			}
			return c.emit(PRelu, x, slope)
		},
		"Clip": func(c *Call) *ir.Value {
			x := c.input(0, numbers)
			return c.emit(Clip{}, x, c.optional(1, like(x)), c.optional(2, like(x)))
		},
		"Softmax": func(c *Call) *ir.Value { return c.emit(Softmax{Axis: c.int("axis", -1)}, c.input(0, floats)) },
		"LogSoftmax": func(c *Call) *ir.Value {
			return c.emit(Softmax{Axis: c.int("axis", -1), Log: true}, c.input(0, floats))
		},
	})
}

func (c *Call) activate(a nn.Activation) *ir.Value { return c.emit(Activate{a}, c.input(0, floats)) }

// coefficient reads a float that is not NaN. ONNX's defaults are float32, like its attributes.
func (c *Call) coefficient(name string, otherwise float32) float64 {
	x := c.float(name, float64(otherwise))
	if math.IsNaN(x) {
		c.refuse("the attribute %s is NaN, want a number", name)
	}
	return x
}

// Activate is a function of each float that a product or a convolution can apply as well.
type Activate struct{ Activation nn.Activation }

func (o Activate) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(in[0].Type, floatsOf[in[0].Type].activate(o), in)
}

func (onFloats[T]) activate(op Activate) run {
	return func(out, in []ir.Tensor) error {
		return nn.Activate(ir.As[T](&out[0]), ir.As[T](&in[0]), op.Activation)
	}
}

// Clip takes x, lo and hi. It raises x to lo, and then lowers it to hi. A bound is one element, or absent.
type Clip struct{}

func (Clip) Plan(in []ir.Tensor) (ir.Plan, error) {
	if err := check.First(checkSingle("min", &in[1]), checkSingle("max", &in[2])); err != nil {
		return ir.Plan{}, err
	}
	return mapping(in[0].Type, numbersOf[in[0].Type].clip, in[:1])
}

func (onNumbers[T]) clip(out, in []ir.Tensor) error {
	var bounds [2]tensor.View[T]
	for i := range bounds {
		if !in[1+i].Absent() {
			bounds[i] = ir.As[T](&in[1+i]).Reshape()
		}
	}
	return tensor.Clip(ir.As[T](&out[0]), ir.As[T](&in[0]), bounds[0], bounds[1])
}

// Softmax is e^x / Σ e^x along an axis, or the logarithm of that.
type Softmax struct {
	Axis int
	Log  bool
}

func (o Softmax) Plan(in []ir.Tensor) (ir.Plan, error) {
	if _, err := axisOf(o.Axis, in[0].Rank); err != nil {
		return ir.Plan{}, err
	}
	return elementwise(in[0].Type, floatsOf[in[0].Type].softmax(o), in)
}

func (onFloats[T]) softmax(op Softmax) run {
	kernel := tensor.Softmax[T]
	if op.Log {
		kernel = tensor.LogSoftmax[T]
	}
	return func(out, in []ir.Tensor) error { return kernel(ir.As[T](&out[0]), ir.As[T](&in[0]), op.Axis) }
}
