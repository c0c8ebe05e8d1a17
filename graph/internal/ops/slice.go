package ops

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Slice": func(c *Call) *ir.Value {
			return c.emit(Slice{}, c.input(0, anything), c.input(1, indices), c.input(2, indices), c.optional(3, indices), c.optional(4, indices))
		},
	})
	defineMany(map[string]lowering{"Split": lowerSplit})
}

// span is size positions of an axis: from, from+step and so on.
type span struct{ from, size, step int }

// spanOf applies ONNX's rules of slicing to an axis of n positions. Any start and end will do, and any step but 0.
func spanOf(n, start, end, step int) span {
	if start < 0 {
		start += n
	}
	if end < 0 {
		end += n
	}
	var distance int
	if step > 0 {
		start = max(0, min(start, n))
		distance = max(0, min(end, n)) - start
	} else {
		start = min(max(0, start), n-1)
		distance = start - max(-1, min(end, n-1))
	}
	if distance <= 0 {
		return span{step: 1}
	}
	further := (distance - 1) / step
	if further == 0 {
		step = 1 // a huge one would overflow the stride
	}
	return span{start, 1 + max(further, -further), step}
}

// Slice narrows x by the parameters starts, ends, axes and steps, of which the last two are optional.
type Slice struct{}

func (Slice) FirstParameter() int { return 1 }

func (Slice) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	starts, errStarts := intsOf("starts", &in[1])
	ends, errEnds := intsOf("ends", &in[2])
	axes, errAxes := listedAxes(&in[3], len(starts), x.Rank)
	steps, errSteps := intsOf("steps", &in[4])
	if err := check.First(errStarts, errEnds, errAxes, errSteps); err != nil {
		return ir.Plan{}, err
	}
	if in[4].Absent() {
		steps = slices.Repeat([]int{1}, len(axes))
	}
	if len(starts) != len(axes) || len(ends) != len(axes) || len(steps) != len(axes) {
		return ir.Plan{}, shapeError("there are %d starts, %d ends and %d steps, want one for each of %d axes", len(starts), len(ends), len(steps), len(axes))
	}
	if slices.Contains(steps, 0) {
		return ir.Plan{}, argumentError("the steps are %v, want none that is 0", steps)
	}
	sizes, spans := x.Dims(), make([]span, len(axes))
	for i, axis := range axes {
		spans[i] = spanOf(sizes[axis], starts[i], ends[i], steps[i])
		sizes[axis] = spans[i].size
	}
	return ir.Plan{Shapes: ir.Shaped(sizes...), View: func(x *strided.Array, _ int) bool {
		for i, s := range spans {
			x.Narrow(axes[i], s.from, s.size, s.step)
		}
		return true
	}}, nil
}

// Select keeps one position of an axis, and drops the axis. Both count from the end if negative.
type Select struct{ Axis, Index int }

func (o Select) Plan(in []ir.Tensor) (ir.Plan, error) {
	axis, err := axisOf(o.Axis, in[0].Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	index, size := o.Index, in[0].Sizes[axis]
	if index < -size || index >= size {
		return ir.Plan{}, fmt.Errorf("%w: the index is %d, want one of the %d positions of axis %d", check.ErrIndex, index, size, axis)
	}
	if index < 0 {
		index += size
	}
	return ir.Plan{Shapes: ir.Shaped(slices.Delete(in[0].Dims(), axis, axis+1)...), View: func(x *strided.Array, _ int) bool {
		x.Narrow(axis, index, 1, 1)
		x.Remove(axis)
		return true
	}}, nil
}

func lowerSplit(c *Call) []*ir.Value {
	x, sizes, parts := c.input(0, anything), c.optional(1, int64s), len(c.Wanted)
	if sizes != nil && c.has("num_outputs") {
		c.refuse("it has both the input split and the attribute num_outputs, want one")
	}
	if n := c.int("num_outputs", parts); n != parts || parts == 0 {
		c.refuse("it has %d outputs and num_outputs is %d, want the same number, and at least 1", parts, n)
	}
	return c.emitMany(slices.Repeat(like(x), parts), Split{c.int("axis", 0), parts}, x, sizes)
}

// Split cuts an axis into Parts outputs, of the sizes that a parameter lists. Without it they are equal, but the last may be smaller.
type Split struct{ Axis, Parts int }

func (Split) FirstParameter() int { return 1 }

func (o Split) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axis, errAxis := axisOf(o.Axis, x.Rank)
	sizes, errSizes := intsOf("split", &in[1])
	if err := check.First(errAxis, errSizes); err != nil {
		return ir.Plan{}, err
	}
	total := x.Sizes[axis]
	if in[1].Absent() {
		each := total/o.Parts + min(total%o.Parts, 1)
		sizes = append(slices.Repeat([]int{each}, o.Parts-1), total-each*(o.Parts-1))
	}
	if len(sizes) != o.Parts {
		return ir.Plan{}, shapeError("split has %d sizes, want one for each of %d outputs", len(sizes), o.Parts)
	}
	shapes, starts, left := make([][]int, o.Parts), make([]int, o.Parts), total
	for i, size := range sizes {
		if size < 0 || size > left || i == o.Parts-1 && size < left {
			return ir.Plan{}, shapeError("part %d has the size %d where %d are left, want parts that add up to the %d of axis %d", i, size, left, total, axis)
		}
		shapes[i], starts[i] = x.Dims(), total-left
		shapes[i][axis] = size
		left -= size
	}
	return ir.Plan{Shapes: shapes, View: func(x *strided.Array, part int) bool {
		x.Narrow(axis, starts[part], sizes[part], 1)
		return true
	}}, nil
}
