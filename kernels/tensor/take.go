package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels"
)

// Take replaces an axis of x with the shape of idx, copying whole slices, as numpy.take does.
func Take[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	if takeDirectly[T, I](&dst.array, &x.array, &idx.array, axis, mode) {
		return nil
	}
	return gather[T, I]("tensor.Take", takeSlices, &dst.array, &x.array, &idx.array, axis, mode)
}

// TakeAlong sets each element of dst to the element of x that has the same
// indices, except along the axis, where idx gives it. This is torch.gather:
// dst has the shape of idx, which has the rank of x and is no larger on any other axis.
func TakeAlong[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	return gather[T, I]("tensor.TakeAlong", takeElements, &dst.array, &x.array, &idx.array, axis, mode)
}

// Pick takes one element along an axis for each position of the others, such as
// each sample's score for its label. dst and idx each have the axis as 1, or not at all.
func Pick[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	out, table, i := &dst.array, &x.array, &idx.array
	if directRows(table, axis, parallel.Cheap) && hasOnePerRowOf(out, table) && hasOnePerRowOf(i, table) &&
		kernels.Pick(elements[T](out), elements[T](table), lastSize(table), elements[I](i), mode) == nil {
		return nil
	}
	return gather[T, I]("tensor.Pick", takeOne, out, table, i, axis, mode)
}

// Scatter undoes [Take]: it copies the slices of x to the places of dst that idx names, as
// torch.index_copy_ does, and leaves the others as they are. The last of repeated indices wins.
func Scatter[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	return scatter("tensor.Scatter", takeSlices, putter[T, I]{}, &dst.array, &x.array, &idx.array, axis, mode)
}

// ScatterAlong is to [TakeAlong] what [Scatter] is to [Take]. This is torch.scatter_:
// x has the shape of idx, which has the rank of dst and is no larger on any other axis.
func ScatterAlong[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	return scatter("tensor.ScatterAlong", takeElements, putter[T, I]{}, &dst.array, &x.array, &idx.array, axis, mode)
}

// TakeGrad sets dst to the gradient for the x of [Take], from the gradient grad
// for its result. Repeated indices add up, in the order of idx.
func TakeGrad[T Float, I Index](dst, grad View[T], idx View[I], axis int, mode IndexMode) error {
	return gatherGrad[T, I]("tensor.TakeGrad", takeSlices, &dst.array, &grad.array, &idx.array, axis, mode)
}

// TakeAlongGrad is to [TakeAlong] what [TakeGrad] is to [Take].
func TakeAlongGrad[T Float, I Index](dst, grad View[T], idx View[I], axis int, mode IndexMode) error {
	return gatherGrad[T, I]("tensor.TakeAlongGrad", takeElements, &dst.array, &grad.array, &idx.array, axis, mode)
}

// PickGrad is to [Pick] what [TakeGrad] is to [Take]: grad at the picked places, and 0 elsewhere.
func PickGrad[T Float, I Index](dst, grad View[T], idx View[I], axis int, mode IndexMode) error {
	return gatherGrad[T, I]("tensor.PickGrad", takeOne, &dst.array, &grad.array, &idx.array, axis, mode)
}

func gather[T Element, I Index](fn string, how indexing, dst, x, idx *strided.Array, axis int, mode IndexMode) error {
	var l lookup[T, I]
	o := operands{table: x, chosen: dst, idx: idx}
	axis, err := l.checkIndices(fn, how, o, axis, mode)
	if err != nil {
		return err
	}
	if dst.Len > 0 {
		l.open(how, o, axis)
		l.chosen = strided.Reserve[T](dst)
		if !takeNarrowRows(&l) {
			eachBlock(&l, taker[T, I]{}, false)
		}
		l.table.Release()
		l.chosen.Commit(l.level, dst)
	}
	l.idx.Release()
	return nil
}

func scatter[T Element, I Index, M itemMover[T, I]](fn string, how indexing, mover M, dst, x, idx *strided.Array, axis int, mode IndexMode) error {
	var l lookup[T, I]
	o := operands{table: dst, chosen: x, idx: idx, direction: xToTable}
	axis, err := l.checkIndices(fn, how, o, axis, mode)
	if err == nil {
		update(&l, mover, how, o, axis)
	}
	return err
}

func gatherGrad[T Float, I Index](fn string, how indexing, dst, grad, idx *strided.Array, axis int, mode IndexMode) error {
	var l lookup[T, I]
	o := operands{table: dst, chosen: grad, idx: idx, direction: gradToTable}
	axis, err := l.checkIndices(fn, how, o, axis, mode)
	if err == nil {
		fill(l.level, dst, T(0))
		update(&l, adder[T, I]{}, how, o, axis)
	}
	return err
}

// update moves the chosen elements into the table, and releases the indices.
func update[T Element, I Index, M itemMover[T, I]](l *lookup[T, I], mover M, how indexing, o operands, axis int) {
	if o.chosen.Len > 0 {
		l.open(how, o, axis)
		l.chosen = strided.Read[T](l.level, o.chosen)
		eachBlock(l, mover, true)
		l.chosen.Release()
		l.table.Commit(l.level, o.table)
	}
	l.idx.Release()
}

type taker[T Element, I Index] struct{}

func (taker[T, I]) moveRows(level dispatch.Level, table, chosen []T, cols int, idx []I, mode flat.IndexMode) {
	flat.GatherRows(level, chosen, table, cols, idx, mode)
}

func (taker[T, I]) moveAt(level dispatch.Level, table, chosen []T, cols int, starts []int64) {
	flat.GatherSpacedRows(level, chosen, table, cols, 1, starts)
}

type putter[T Element, I Index] struct{}

func (putter[T, I]) moveRows(level dispatch.Level, table, chosen []T, cols int, idx []I, mode flat.IndexMode) {
	flat.ScatterRows(level, table, chosen, cols, idx, mode)
}

func (putter[T, I]) moveAt(level dispatch.Level, table, chosen []T, cols int, starts []int64) {
	flat.ScatterSpacedRows(level, table, chosen, cols, 1, starts)
}

type adder[T Float, I Index] struct{}

func (adder[T, I]) moveRows(level dispatch.Level, table, chosen []T, cols int, idx []I, mode flat.IndexMode) {
	flat.ScatterAddRows(level, table, chosen, cols, idx, mode)
}

func (adder[T, I]) moveAt(level dispatch.Level, table, chosen []T, cols int, starts []int64) {
	flat.AddRowsAt(level, table, chosen, cols, starts)
}
