package stages

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// A control is a node that runs blocks, between slots.
type control struct {
	ir.Control
	name            string
	blocks          []*block
	inputs, outputs []int
	declared        []ir.Tensor // the inputs of a body
}

func (c *control) shapeError(format string, shape []int) error {
	return (&ir.Node{Name: c.name, Op: c.Control}).Blame(fmt.Errorf("%w: "+format, check.ErrShape, shape))
}

func (r *Runner) runControl(ctx context.Context, c *control) error {
	switch c.Flow {
	case ir.If:
		return r.branch(ctx, c)
	case ir.While:
		return r.loop(ctx, c)
	}
	return r.sort(ctx, c)
}

func (r *Runner) holds(c *control, slot int) (bool, error) {
	condition := &r.slots[slot]
	if condition.Len != 1 {
		return false, c.shapeError("the condition has the shape %v, want one element", condition.Dims())
	}
	return condition.Data[0] != 0, nil
}

func (r *Runner) pass(to, from []int) {
	for i, slot := range to {
		r.slots[slot].Tensor, r.slots[slot].donated = r.slots[from[i]].Tensor, false
	}
}

func (r *Runner) branch(ctx context.Context, c *control) error {
	holds, err := r.holds(c, c.inputs[0])
	if err != nil {
		return err
	}
	taken := c.blocks[1]
	if holds {
		taken = c.blocks[0]
	}
	r.pass(taken.inputs, c.inputs[1:])
	err = r.runBlock(ctx, taken)
	r.pass(c.outputs, taken.outputs())
	return err
}

// runBody checks the shapes that the body declares, since it was compiled for them, and runs it.
func (r *Runner) runBody(ctx context.Context, c *control) error {
	body := c.blocks[0]
	for i, declared := range c.declared {
		if got := &r.slots[body.inputs[i]]; !declared.Absent() && !got.Equal(&declared.Shape) {
			return c.shapeError("the body gets an input of the shape %v, want the one that it declares", got.Dims())
		}
	}
	return r.runBlock(ctx, body)
}

// loop keeps the state in two sets of slots, which trade their memory after each turn. From the second on, the state is the loop's to donate.
func (r *Runner) loop(ctx context.Context, c *control) error {
	body, before := c.blocks[0], r.inSlots
	state, next := body.inputs[:len(c.outputs)], body.outputs()[1:]
	r.pass(body.inputs, c.inputs[1:])
	for condition, held := c.inputs[0], 0; ; condition = body.outputs()[0] {
		if holds, err := r.holds(c, condition); err != nil || !holds {
			r.pass(c.outputs, state)
			return err
		}
		r.inSlots, held = before+held, 0
		if err := r.runBody(ctx, c); err != nil {
			return err
		}
		for i := range state {
			old, made := &r.slots[state[i]], &r.slots[next[i]]
			old.Tensor, old.Room, made.Room, old.donated = made.Tensor, made.Room, old.Room, true
			held += len(made.Data)
		}
	}
}

func (r *Runner) sort(ctx context.Context, c *control) error {
	body, first := c.blocks[0], &r.slots[c.inputs[0]]
	keys := c.inputs[:len(body.inputs)-len(c.inputs)]
	axis, err := strided.Axis("", c.Axis, first.Rank)
	if err != nil || slices.ContainsFunc(keys, func(key int) bool { return !r.slots[key].Equal(&first.Shape) }) {
		return c.shapeError("the first key has the shape %v, want the same for all, and one that has the axis", first.Dims())
	}
	result := &r.slots[c.outputs[0]]
	if err := r.furnish(result, ir.Layout(tensor.TypeInt64, first.Shape)); err != nil || first.Len == 0 {
		return err
	}
	r.pass(body.inputs[2*len(keys):], c.inputs[len(keys):])
	size, stride, before := first.Sizes[axis], first.Product(axis+1, first.Rank), r.inSlots
	order, positions := make([]int, size), elem.Slice[int64](result.Data)
	for line := 0; line < first.Len/size && err == nil; line++ {
		start := line/stride*stride*size + line%stride
		for i := range order {
			order[i] = i
		}
		sort.SliceStable(order, func(i, j int) (precedes bool) {
			if r.inSlots = before; err == nil {
				precedes, err = r.precedes(ctx, c, keys, [2]int{start + order[i]*stride, start + order[j]*stride})
			}
			return precedes
		})
		for i, position := range order {
			positions[start+i*stride] = int64(position)
		}
	}
	return err
}

// precedes runs the body of a sort on two elements of each key.
func (r *Runner) precedes(ctx context.Context, c *control, keys []int, elements [2]int) (bool, error) {
	body := c.blocks[0]
	for i, slot := range body.inputs[:2*len(keys)] {
		key, element := &r.slots[keys[i/2]], &r.slots[slot]
		element.Tensor = ir.Layout(key.Type, strided.Shape{})
		element.Bind(key.Data[elements[i%2]*int(key.Width):])
	}
	if err := r.runBody(ctx, c); err != nil {
		return false, err
	}
	return r.holds(c, body.outputs()[0])
}
