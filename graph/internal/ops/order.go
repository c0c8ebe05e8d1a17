package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"ArgMax": func(c *Call) *ir.Value { return lowerArgBest(c, true) },
		"ArgMin": func(c *Call) *ir.Value { return lowerArgBest(c, false) },
	})
	defineMany(map[string]lowering{"TopK": func(c *Call) []*ir.Value {
		c.flag("sorted", true) // a result that may have any order may be sorted too
		x, op := c.input(0, numbers), TopK{Axis: c.int("axis", -1), Largest: c.flag("largest", true)}
		return c.emitMany(types{x.Type, tensor.TypeInt64}, op, x, c.input(1, int64s))
	}})
}

func lowerArgBest(c *Call, largest bool) *ir.Value {
	op := ArgBest{Axis: c.int("axis", 0), Largest: largest, Last: c.flag("select_last_index", false), KeepDims: c.flag("keepdims", true)}
	return c.emitAs(tensor.TypeInt64, op, c.input(0, numbers))
}

// ArgBest gives the position along an axis of the least element, or the Largest. A NaN
// beats both. Of equal ones it takes the first, or the Last.
type ArgBest struct {
	Axis                    int
	Largest, Last, KeepDims bool
}

func (o ArgBest) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axis, err := axisOf(o.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	if x.Sizes[axis] == 0 {
		return ir.Plan{}, shapeError("axis %d of the shape %v is empty, want an element to choose", axis, x.Dims())
	}
	plan := reducing(x, []int{axis}, o.KeepDims)
	plan.Run = numbersOf[x.Type].argBest(o)
	return plan, nil
}

func (onNumbers[T]) argBest(op ArgBest) run {
	first := tensor.ArgMin[T, int64]
	if op.Largest {
		first = tensor.ArgMax[T, int64]
	}
	return func(out, in []ir.Tensor) error {
		dst, x := ir.As[int64](&out[0]), ir.As[T](&in[0])
		if !op.Last {
			return first(dst, x, op.Axis)
		}
		if err := first(dst, x.Reverse(op.Axis), op.Axis); err != nil {
			return err
		}
		return tensor.Subtract(dst, tensor.Scalar(int64(x.Size(op.Axis)-1)), dst)
	}
}

// TopK gives the k least elements along an axis, or the Largest, and their positions; k is
// a parameter. The best comes first, and of equal ones the earliest. NaN is above +Inf.
type TopK struct {
	Axis    int
	Largest bool
}

func (TopK) FirstParameter() int { return 1 }

func (o TopK) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axis, err := axisOf(o.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	k, err := intOf("k", &in[1])
	if err != nil {
		return ir.Plan{}, err
	}
	if k < 0 || k > x.Sizes[axis] {
		return ir.Plan{}, shapeError("k is %d, want 0 to the %d elements of axis %d", k, x.Sizes[axis], axis)
	}
	sizes := x.Dims()
	sizes[axis] = k
	return ir.Plan{Shapes: [][]int{sizes, sizes}, Run: numbersOf[x.Type].topK(o, k)}, nil
}

func (onNumbers[T]) topK(op TopK, k int) run {
	order := kernels.Ascending
	if op.Largest {
		order = kernels.Descending
	}
	return func(out, in []ir.Tensor) error {
		return tensor.TopK(ir.As[T](&out[0]), ir.As[int64](&out[1]), ir.As[T](&in[0]), op.Axis, k, order)
	}
}
