package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// TakeND copies the slices of x at the coordinates that the last axis of idx lists, as ONNX's GatherND does.
// x and idx share so many batch axes, and the coordinates are along the axes of x that follow those.
func TakeND[T Element, I Index](dst, x View[T], idx View[I], batchAxes int, mode IndexMode) error {
	const fn = "tensor.TakeND"
	o := operands{table: &x.array, chosen: &dst.array, idx: &idx.array}
	rows, loan, err := rowsND[I](fn, o, batchAxes, mode)
	if err != nil {
		return err
	}
	defer loan.Release()
	if o.chosen.Len > 0 {
		level := dispatch.Active()
		table, chosen := strided.Read[T](level, o.table), strided.Reserve[T](o.chosen)
		flat.GatherRows(level, chosen.Data, table.Data, o.chosen.Len/len(rows), rows, flat.Strict)
		table.Release()
		chosen.Commit(level, o.chosen)
	}
	return nil
}

// ScatterND undoes a [TakeND] without batch axes, as ONNX's ScatterND does: it merges
// the slices of x into the places of dst that idx names, and leaves the others as they are.
func ScatterND[T Number, I Index](dst, x View[T], idx View[I], mode IndexMode, merge Merge) error {
	const fn = "tensor.ScatterND"
	if err := merge.check(fn); err != nil {
		return err
	}
	o := operands{table: &dst.array, chosen: &x.array, idx: &idx.array, direction: xToTable}
	rows, loan, err := rowsND[I](fn, o, 0, mode)
	if err != nil {
		return err
	}
	defer loan.Release()
	if o.chosen.Len > 0 {
		level := dispatch.Active()
		table, chosen := strided.Read[T](level, o.table), strided.Read[T](level, o.chosen)
		merger[T, int64]{merge}.moveRows(level, table.Data, chosen.Data, o.chosen.Len/len(rows), rows, flat.Strict)
		chosen.Release()
		table.Commit(level, o.table)
	}
	return nil
}

// TakeNDShape appends to dst the shape of the destination of [TakeND], which is also that of the x of
// [ScatterND]: the shape of idx without its last axis, and then the axes of x that have no coordinate.
func TakeNDShape(dst, x, idx []int, batchAxes int) ([]int, error) {
	const fn = "tensor.TakeNDShape"
	return strided.AppendShape(fn, dst, x, func(x shape) (shape, error) {
		lists, err := strided.ShapeOf(fn, "idx", idx)
		if err != nil {
			return x, err
		}
		return takeNDShape(fn, &x, &lists, batchAxes)
	})
}

func takeNDShape(fn string, table, idx *shape, batchAxes int) (shape, error) {
	if err := atLeast(fn, "batchAxes", batchAxes, 0); err != nil {
		return shape{}, err
	}
	last := idx.Rank - 1
	if last < batchAxes || idx.Sizes[last] < 1 || idx.Sizes[last] > table.Rank-batchAxes || !idx.StartsAs(table, batchAxes) {
		return shape{}, check.Errorf(check.ErrShape, fn, "idx has the shape %s, want the first %d axes of %s, and a last one with a coordinate for one or more of the others",
			strided.Format(idx.List()), batchAxes, strided.Format(table.List()))
	}
	sizes := append(make([]int, 0, 2*MaxRank), idx.Sizes[:last]...)
	return strided.ShapeOf(fn, "the result", append(sizes, table.Sizes[batchAxes+idx.Sizes[last]:table.Rank]...))
}

// checkND is check for lists of coordinates.
func (o operands) checkND(fn string, batchAxes int) error {
	dst, x, chosenName := o.chosen, o.table, "dst"
	if o.direction != fromTable {
		dst, x, chosenName = x, dst, "x"
	}
	want, err := takeNDShape(fn, &o.table.Shape, &o.idx.Shape, batchAxes)
	if err = check.First(dst.Writable(fn, "dst"), x.Readable(fn, "x"), o.idx.Readable(fn, "idx"), err); err != nil {
		return err
	}
	return check.First(o.chosen.Shaped(fn, chosenName, &want), dst.Apart(fn, "dst", "x", x), dst.Apart(fn, "dst", "idx", o.idx))
}

var coordinateNames = [MaxRank]string{"idx[…, 0]", "idx[…, 1]", "idx[…, 2]", "idx[…, 3]", "idx[…, 4]", "idx[…, 5]", "idx[…, 6]", "idx[…, 7]"}

// rowsND checks all arguments, and returns the row of the packed table that each list of coordinates names.
func rowsND[I Index](fn string, o operands, batchAxes int, mode IndexMode) ([]int64, *scratch.Loan, error) {
	if err := o.checkND(fn, batchAxes); err != nil {
		return nil, nil, err
	}
	level, depth := dispatch.Active(), lastSize(o.idx)
	lists, perBatch := o.idx.Len/depth, o.idx.Product(batchAxes, o.idx.Rank-1)
	o.idx.MoveAxis(o.idx.Rank-1, 0)
	coordinates := strided.Read[I](level, o.idx)
	defer coordinates.Release()
	room, loan := scratch.Get[int64](2 * lists)
	rows, positions := room[:lists], room[lists:]
	for i := range rows {
		rows[i] = int64(i / perBatch)
	}
	for axis, size := range o.table.Sizes[batchAxes:][:depth] {
		along := coordinates.Data[axis*lists:][:lists]
		resolved, err := flat.CheckIndices(level, fn, coordinateNames[axis], along, size, flat.IndexMode(mode))
		if err != nil {
			loan.Release()
			return nil, nil, err
		}
		flat.ResolveIndices(level, positions, along, size, resolved)
		for i, position := range positions {
			rows[i] = rows[i]*int64(size) + position
		}
	}
	return rows, loan, nil
}
