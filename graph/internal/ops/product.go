package ops

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"MatMul": func(c *Call) *ir.Value {
			a := c.input(0, multipliable)
			if !slices.Contains(floats, a.Type) {
				return c.emit(IntegerMatMul{}, a, c.input(1, like(a)))
			}
			return c.emit(MatMul{Alpha: 1, Beta: 1}, a, c.input(1, like(a)), nil, nil)
		},
		"Gemm": (*Call).gemm,
	})
}

var multipliable = slices.Concat(floats, indices)

func (c *Call) gemm() *ir.Value {
	matrix := func(v *ir.Value, transposed string) *ir.Value { // either order also checks the rank
		if c.flag(transposed, false) {
			return c.emit(Transpose{[]int{1, 0}}, v)
		}
		return c.emit(Transpose{[]int{0, 1}}, v)
	}
	a := matrix(c.input(0, multipliable), "transA")
	b, added := matrix(c.input(1, like(a)), "transB"), c.optional(2, like(a))
	o := MatMul{Alpha: c.float("alpha", 1), Beta: c.float("beta", 1), Matrices: true}
	if added == nil {
		o.Beta = 1
	}
	if slices.Contains(floats, a.Type) {
		return c.emit(o, a, b, nil, added)
	}
	exact := a.Type
	if o.Alpha != math.Trunc(o.Alpha) || o.Beta != math.Trunc(o.Beta) {
		exact = tensor.TypeFloat64
	}
	times := func(v *ir.Value, factor float64) *ir.Value {
		if v = c.cast(v, exact); factor == 1 {
			return v
		}
		return c.emit(Mul, v, Number(exact, factor))
	}
	sums := times(c.emit(IntegerMatMul{}, a, b), o.Alpha)
	if added != nil {
		sums = c.emit(Add, sums, times(added, o.Beta))
	}
	return c.cast(sums, a.Type)
}

// MatMul is a product of floats as in NumPy, with the inputs of a [Layer].
type MatMul struct {
	Alpha, Beta float64 // the factors of the product and of the residual
	Matrices    bool    // both operands are known to have two axes
	Activation  nn.Activation

	packed      matrix
	weightSizes []int // of what is packed
}

// matrix is packed weights of either type.
type matrix interface{ matMul(o MatMul) run }

type productOps interface {
	matrix
	packMatrix(weights *ir.Tensor) (matrix, error)
	attend(o Attention) run
}

// IsActivated reports whether an activation follows the sums.
func (o MatMul) IsActivated() bool { return o.Activation != nn.Activation{} }

// Activated returns the layer with an activation.
func (o MatMul) Activated(a nn.Activation) ir.Op {
	o.Activation = a
	return o
}

func (o MatMul) Plan(in []ir.Tensor) (ir.Plan, error) {
	a, b, weights := &in[X], o.weightSizes, o.packed
	if weights == nil {
		b, weights = in[Weights].Dims(), floatsOf[a.Type]
	}
	shape, err := nn.MatMulShape(nil, a.List(), b)
	if err != nil {
		return ir.Plan{}, err
	}
	plan, err := planLayer(in, shape, b[len(b)-1])
	plan.Run, plan.Work = weights.matMul(o), product(shape)*float64(a.Sizes[a.Rank-1])
	return plan, err
}

func (onFloats[T]) matMul(o MatMul) run {
	return func(out, in []ir.Tensor) error {
		return nn.MatMul(ir.As[T](&out[0]), ir.As[T](&in[X]), ir.As[T](&in[Weights]), epilogue[T](in, o.Activation).Scaled(T(o.Alpha), T(o.Beta)))
	}
}

// Pack takes a constant matrix.
func (o MatMul) Pack(in []*ir.Value) (ir.Op, []*ir.Value, error) {
	weights, rest := takeWeights(in)
	if weights == nil || weights.Rank != 2 {
		return nil, nil, nil
	}
	var err error
	o.packed, err = floatsOf[weights.Type].packMatrix(&weights.Tensor)
	o.weightSizes = weights.Dims()
	return o, rest, err
}

// WithWeightsOf returns o with the matrix that another product has packed.
func (o MatMul) WithWeightsOf(other *MatMul) MatMul {
	o.packed, o.weightSizes = other.packed, other.weightSizes
	return o
}

type matrixOf[T nn.Float] struct{ *nn.Weights[T] }

func (onFloats[T]) packMatrix(weights *ir.Tensor) (matrix, error) {
	packed, err := nn.Pack(ir.As[T](weights))
	return matrixOf[T]{packed}, err
}

func (m matrixOf[T]) matMul(o MatMul) run {
	return func(out, in []ir.Tensor) error {
		return m.MatMul(ir.As[T](&out[0]), ir.As[T](&in[X]), epilogue[T](in, o.Activation).Scaled(T(o.Alpha), T(o.Beta)))
	}
}

// IntegerMatMul is a product of int32 or int64, which wraps.
type IntegerMatMul struct{}

func (IntegerMatMul) Plan(in []ir.Tensor) (ir.Plan, error) {
	a := &in[0]
	shape, err := nn.MatMulShape(nil, a.List(), in[1].List())
	if err != nil {
		return ir.Plan{}, err
	}
	plan := ir.Plan{Shapes: ir.Shaped(shape...), Run: integerMatMul[int64], Work: product(shape) * float64(a.Sizes[a.Rank-1])}
	if a.Type == tensor.TypeInt32 {
		plan.Run = integerMatMul[int32]
	}
	return plan, nil
}

func integerMatMul[T int32 | int64](out, in []ir.Tensor) error {
	return nn.IntegerMatMul(ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1]))
}
