package passes

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// MaxParameter is the most elements of a tensor that decides a shape.
const MaxParameter = 1 << 16

// settle plans the last node built if its inputs allow, and then folds it if they are constants.
func (r *rewriter) settle(n *ir.Node) {
	if r.err != nil || n.Plan == nil && !isPlannable(n) {
		return
	}
	var err error
	if n.Plan == nil {
		err = r.plan(n)
	}
	if err == nil {
		err = r.fold(n)
	}
	if err != nil {
		r.err = n.Blame(err)
	}
}

func isPlannable(n *ir.Node) bool {
	_, controls := n.Op.(ir.Control)
	return !controls && !slices.ContainsFunc(n.In, func(v *ir.Value) bool { return v != nil && !v.Known() }) && areConstant(n.In[n.FirstParameter():]...)
}

// areConstant reports whether all of the values that are there are.
func areConstant(values ...*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return v != nil && !v.Constant })
}

// tensorsOf returns those of some values, which last until the next call.
func (r *rewriter) tensorsOf(values []*ir.Value) []ir.Tensor {
	r.operands = slices.Grow(r.operands[:0], len(values))[:len(values)]
	for i, v := range values {
		if r.operands[i] = (ir.Tensor{}); v != nil {
			r.operands[i] = v.Tensor
		}
	}
	return r.operands
}

// plan gives the outputs of n their shapes.
func (r *rewriter) plan(n *ir.Node) error {
	for _, v := range n.In[n.FirstParameter():] {
		if v != nil && v.Len > MaxParameter {
			return fmt.Errorf("%w: a parameter has the shape %v, want at most %d elements", check.ErrShape, v.Dims(), MaxParameter)
		}
	}
	plan, err := n.Op.Plan(r.tensorsOf(n.In))
	if err != nil {
		return err
	}
	for i, v := range n.Out {
		shape, err := strided.ShapeOf("planning", "the result", plan.Shapes[i])
		if err != nil {
			return err
		}
		if shape.Product(0, shape.Rank) > r.Tensor/ir.Width(v.Type) {
			return fmt.Errorf("%w: the result has the shape %v, want at most %d bytes (MaxMemory)", check.ErrShape, plan.Shapes[i], r.Tensor)
		}
		v.Tensor = ir.Layout(v.Type, shape)
	}
	n.Plan = &plan
	return nil
}
