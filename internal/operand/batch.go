package operand

import (
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// Batch is the leading axes that several arguments share, however many there are.
type Batch struct {
	sizes [strided.MaxRank + 3]int // a wanted shape may have more axes than any view
	rank  int
}

// BatchOf returns all but the last n axes of a view; none if it has no more.
func BatchOf[T tensor.Element](v tensor.View[T], n int) Batch {
	a := Array(&v)
	return Batch{}.Then(a.Sizes[:max(0, a.Rank-n)]...)
}

// BatchWithout returns all axes of a view but one.
func BatchWithout[T tensor.Element](v tensor.View[T], axis int) Batch {
	sizes := Array(&v).List()
	return Batch{}.Then(sizes[:axis]...).Then(sizes[axis+1:]...)
}

// Then returns the batch with further axes.
func (b Batch) Then(sizes ...int) Batch {
	b.rank += copy(b.sizes[b.rank:], sizes)
	return b
}

// Of returns the shape of a batch of items that have the given sizes. It is inlined, so that stays on the stack.
func (b Batch) Of(sizes ...int) []int { return b.sizes[:b.rank+copy(b.sizes[b.rank:], sizes)] }

// Shape returns the sizes of the batch itself.
func (b *Batch) Shape() []int { return b.sizes[:b.rank] }

// Len returns the number of items.
func (b Batch) Len() int {
	n := 1
	for _, size := range b.Shape() {
		n *= size
	}
	return n
}

// Batched is Input for a view that may have any axes before the given ones. For the error, layout describes it.
func Batched[T tensor.Element](fn, name string, v tensor.View[T], layout string, sizes ...int) error {
	a := Array(&v)
	return check.First(a.Readable(fn, name), Want(fn, name, v, fits(a.List()[max(0, a.Rank-len(sizes)):], sizes), layout))
}

// Want returns nil if ok, and otherwise an error that says in words what the shape should be.
func Want[T tensor.Element](fn, name string, v tensor.View[T], ok bool, want string) error {
	if ok {
		return nil
	}
	return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want %s", name, strided.Format(Array(&v).List()), want)
}
