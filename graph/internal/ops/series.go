package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"CumSum": func(c *Call) *ir.Value {
			op := CumSum{Exclusive: c.flag("exclusive", false), Reverse: c.flag("reverse", false)}
			return c.emit(op, c.input(0, numbers), c.input(1, indices))
		},
		"lanes.CumMax": func(c *Call) *ir.Value { return c.emit(CumMax{c.int("axis", 0)}, c.input(0, numbers)) },
		"Range": func(c *Call) *ir.Value {
			start, limit := c.pair(numbers)
			if t := c.elementType("stash_type", tensor.TypeFloat32); ir.IsHalf(start.Type) && t != tensor.TypeFloat32 && t != tensor.TypeFloat64 {
				c.refuse("the attribute stash_type is %v, want float32 or float64", t)
			}
			return c.emit(Range{}, start, limit, c.input(2, like(start)))
		},
	})
}

// CumSum gives the running sums along the axis that a parameter names.
type CumSum struct{ Exclusive, Reverse bool }

func (CumSum) FirstParameter() int { return 1 }

func (o CumSum) Plan(in []ir.Tensor) (ir.Plan, error) {
	axis, err := intOf("the axis", &in[1])
	if err == nil {
		axis, err = axisOf(axis, in[0].Rank)
	}
	if err != nil {
		return ir.Plan{}, err
	}
	return elementwise(in[0].Type, numbersOf[in[0].Type].cumSum(o, axis), in[:1])
}

func (onNumbers[T]) cumSum(op CumSum, axis int) run {
	kernel := tensor.CumSum[T]
	if op.Exclusive {
		kernel = tensor.ExclusiveCumSum[T]
	}
	return ofOne(func(dst, x tensor.View[T]) error {
		if op.Reverse {
			dst, x = dst.Reverse(axis), x.Reverse(axis)
		}
		return kernel(dst, x, axis)
	})
}

// CumMax gives the greatest element so far along an axis.
type CumMax struct{ Axis int }

func (o CumMax) Plan(in []ir.Tensor) (ir.Plan, error) {
	axis, err := axisOf(o.Axis, in[0].Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	return elementwise(in[0].Type, numbersOf[in[0].Type].cumMax(axis), in)
}

func (onNumbers[T]) cumMax(axis int) run {
	return ofOne(func(dst, x tensor.View[T]) error { return tensor.CumMax(dst, x, axis) })
}

// Range lists start, start + delta and so on, up to but without limit. All three are parameters.
type Range struct{}

func (Range) FirstParameter() int { return 0 }

func (Range) Plan(in []ir.Tensor) (ir.Plan, error) {
	if err := check.First(checkSingle("start", &in[0]), checkSingle("limit", &in[1]), checkSingle("delta", &in[2])); err != nil {
		return ir.Plan{}, err
	}
	start, limit, delta := Only[float64](&in[0]), Only[float64](&in[1]), Only[float64](&in[2])
	count := math.Ceil((limit - start) / delta)
	if delta == 0 || math.IsNaN(count) {
		return ir.Plan{}, argumentError("start, limit and delta are %v, %v and %v, want numbers and a delta other than 0", start, limit, delta)
	}
	if isInteger(in[0].Type) {
		count = float64(stepsBefore(Only[int64](&in[0]), Only[int64](&in[1]), Only[int64](&in[2])))
	}
	if count > math.MaxInt32 {
		return ir.Plan{}, shapeError("the range has %g elements, want at most %d", count, math.MaxInt32)
	}
	return ir.Plan{Shapes: ir.Shaped(int(max(count, 0))), Run: numbersOf[in[0].Type].ramp(&in[0], &in[2])}, nil
}

// stepsBefore counts a range of integers exactly. Any distance between two of them fits a uint64.
func stepsBefore(start, limit, delta int64) uint64 {
	if delta < 0 {
		start, limit, delta = limit, start, -delta
	}
	if limit <= start {
		return 0
	}
	return (uint64(limit-start)-1)/uint64(delta) + 1
}

func (onNumbers[T]) ramp(start, step *ir.Tensor) run {
	from, by := firstOrZero[T](start), firstOrZero[T](step)
	return func(out, _ []ir.Tensor) error { return tensor.Range(ir.As[T](&out[0]), from, by) }
}
