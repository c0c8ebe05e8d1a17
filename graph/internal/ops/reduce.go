package ops

import (
	"math"
	"slices"

	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"ReduceSum":  func(c *Call) *ir.Value { return c.reduce(ReduceSum, c.input(0, numbers)) },
		"ReduceProd": func(c *Call) *ir.Value { return c.reduce(ReduceProd, c.input(0, numbers)) },
		"ReduceMin":  func(c *Call) *ir.Value { return c.reduce(ReduceMin, c.input(0, anything)) },
		"ReduceMax":  func(c *Call) *ir.Value { return c.reduce(ReduceMax, c.input(0, anything)) },
		"ReduceMean": func(c *Call) *ir.Value {
			x := c.input(0, numbers)
			return c.cast(c.reduce(ReduceMean, c.integersAs(tensor.TypeInt64, x)), x.Type)
		},
		"ReduceL2": func(c *Call) *ir.Value {
			x := c.input(0, numbers)
			wide := c.integersAs(tensor.TypeFloat64, x)
			return c.cast(c.emit(Sqrt, c.reduce(ReduceSum, c.emit(Mul, wide, wide))), x.Type)
		},
		"LpNormalization": lowerLpNormalization,
	})
}

// reduce reads the axes and the attributes that all reductions have.
func (c *Call) reduce(kind Reduction, x *ir.Value) *ir.Value {
	op := Reduce{Kind: kind, KeepDims: c.flag("keepdims", true), NoopWithoutAxes: c.flag("noop_with_empty_axes", false)}
	return c.emit(op, x, c.optional(1, int64s))
}

// integersAs casts x unless it is a float.
func (c *Call) integersAs(t tensor.Type, x *ir.Value) *ir.Value {
	if isFloat(x.Type) {
		return x
	}
	return c.cast(x, t)
}

func lowerLpNormalization(c *Call) *ir.Value {
	x, sum, axis := c.input(0, floats), Reduce{Kind: ReduceSum, KeepDims: true}, Ints(c.int("axis", -1))
	var norm *ir.Value
	switch p := c.int("p", 2); p {
	case 1:
		norm = c.emit(sum, c.emit(Abs, x), axis)
	case 2:
		norm = c.emit(Sqrt, c.emit(sum, c.emit(Mul, x, x), axis))
	default:
		c.refuse("the attribute p is %d, want 1 or 2", p)
		return x
	}
	// Where the norm is 0, so is the result.
	isZero := c.compare(norm, kernels.Equal, Number(x.Type, 0))
	return c.emit(Div, x, c.where(isZero, Number(x.Type, math.Inf(1)), norm))
}

// Reduction is a way to make one number of many.
type Reduction int

// The reductions. The mean of integers is truncated.
const (
	ReduceSum Reduction = iota
	ReduceMean
	ReduceProd
	ReduceMin
	ReduceMax
)

func (r Reduction) String() string { return [...]string{"Sum", "Mean", "Prod", "Min", "Max"}[r] }

// Reduce reduces x over the axes that a parameter lists. Without any it takes all, or with NoopWithoutAxes none.
type Reduce struct {
	Kind                      Reduction
	KeepDims, NoopWithoutAxes bool
}

func (Reduce) FirstParameter() int { return 1 }

func (o Reduce) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axes, err := axesIn(&in[1], x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	return o.over(x, axes)
}

func (o Reduce) over(x *ir.Tensor, axes []int) (ir.Plan, error) {
	if x.Rank == 0 || len(axes) == 0 && o.NoopWithoutAxes {
		return reshaped(x, x.Dims())
	}
	plan := reducing(x, axes, o.KeepDims)
	switch {
	case o.Kind == ReduceMean && isFloat(x.Type):
		plan.Run = floatsOf[x.Type].mean(axes)
	case x.Len == 0:
		plan.Run = numbersOf[x.Type].fillNeutral(o.Kind, x.Type)
	default:
		plan.Run = numbersOf[x.Type].reduce(o.Kind, axes)
	}
	return plan, nil
}

// reducing starts the plan of an operator that leaves one element of the axes, or of all if there are none.
func reducing(x *ir.Tensor, axes []int, keep bool) ir.Plan {
	var sizes []int
	for axis, size := range x.List() {
		switch {
		case len(axes) > 0 && !slices.Contains(axes, axis):
			sizes = append(sizes, size)
		case keep:
			sizes = append(sizes, 1)
		}
	}
	return ir.Plan{Shapes: ir.Shaped(sizes...), Order: ir.AsInput}
}

func (onFloats[T]) mean(axes []int) run {
	return ofOne(func(dst, x tensor.View[T]) error { return tensor.Mean(dst, x, axes...) })
}

func (onNumbers[T]) reduce(kind Reduction, axes []int) run {
	kernel := []func(dst, x tensor.View[T], axes ...int) error{
		ReduceSum: tensor.Sum[T], ReduceMean: truncatedMean[T], ReduceProd: tensor.Product[T],
		ReduceMin: tensor.Min[T], ReduceMax: tensor.Max[T],
	}[kind]
	return ofOne(func(dst, x tensor.View[T]) error { return kernel(dst, x, axes...) })
}

// truncatedMean is for an x that is not empty, and whose type holds the number of terms.
func truncatedMean[T tensor.Number](dst, x tensor.View[T], axes ...int) error {
	if err := tensor.Sum(dst, x, axes...); err != nil {
		return err
	}
	return tensor.Quotient(dst, dst, tensor.Scalar(T(x.Len()/dst.Len())))
}

// fillNeutral is the reduction of no elements.
func (onNumbers[T]) fillNeutral(kind Reduction, t tensor.Type) run {
	lowest, highest := generic.Limits[T]()
	if t == tensor.TypeBool {
		highest = 1
	}
	neutral := [...]T{ReduceSum: 0, ReduceMean: 0, ReduceProd: 1, ReduceMin: highest, ReduceMax: lowest}[kind]
	return func(out, _ []ir.Tensor) error { return tensor.Fill(ir.As[T](&out[0]), neutral) }
}
