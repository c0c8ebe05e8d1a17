package tensor

import (
	"cmp"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// indexing is how indices choose from a table.
type indexing int

const (
	takeSlices indexing = iota
	takeElements
	takeOne
)

// check checks the shapes of idx and of the chosen elements, called name, against that of the table.
func (how indexing) check(fn, name string, chosen, idx *strided.Array, table *shape, axis int) error {
	switch how {
	case takeOne:
		return check.First(checkReduced(fn, "idx", idx, table, 1<<axis), checkReduced(fn, name, chosen, table, 1<<axis))
	case takeSlices:
		if isTakeShape(chosen.List(), table.List(), idx.List(), axis) {
			return nil // building the shape costs more than a small call
		}
		want, err := takeShape(fn, table, idx.List(), axis)
		return check.First(err, chosen.Shaped(fn, name, &want))
	}
	fits := idx.Rank == table.Rank
	for other, size := range idx.List() {
		fits = fits && (other == axis || size <= table.Sizes[other])
	}
	if !fits {
		return check.Errorf(check.ErrShape, fn, "idx has the shape %s, want one within %s on every axis but %d",
			strided.Format(idx.List()), strided.Format(table.List()), axis)
	}
	return chosen.Shaped(fn, name, &idx.Shape)
}

// lookup is checked indices into a table of any layout. An item is a contiguous
// row of the table, at times of one element. In row-major order, the chosen
// elements are one item after another, and loops say where each is found.
type lookup[T Element, I Index] struct {
	level         dispatch.Level
	crew          *parallel.Crew
	table, chosen strided.Packed[T]
	idx           strided.Packed[I]
	mode          flat.IndexMode
	size, stride  int               // of the table's axis
	start         int               // in the table, of the first item if its index is 0
	cols          int               // of an item
	loops         [MaxRank]itemLoop // innermost first
	rank          int
}

// itemLoop is a loop over items, with its steps through the table and the indices.
type itemLoop struct{ count, table, idx int }

// direction says whether the table is read, as x, or written, as dst.
type direction int

const (
	fromTable direction = iota
	xToTable
	gradToTable
)

// operands are the arguments of a look-up.
type operands struct {
	table, chosen, idx *strided.Array
	direction          direction
}

func (o operands) check(fn string, how indexing, axis int) (int, error) {
	dst, in, inName, chosenName := o.chosen, o.table, "x", "dst"
	if o.direction == gradToTable {
		inName = "grad"
	}
	inErr := in.Present(fn, inName)
	if o.direction != fromTable {
		dst, in, chosenName = in, dst, inName
		inErr = in.Readable(fn, inName)
	}
	axis, err := strided.Axis(fn, axis, o.table.Rank)
	if err = check.First(dst.Writable(fn, "dst"), inErr, o.idx.Readable(fn, "idx"), err); err != nil {
		return 0, err
	}
	return axis, check.First(how.check(fn, chosenName, o.chosen, o.idx, &o.table.Shape, axis),
		dst.Apart(fn, "dst", inName, in), dst.Apart(fn, "dst", "idx", o.idx))
}

// checkIndices checks all arguments and sets the indices, which are to be released unless there is an error.
// It returns the position of the axis. Unless they take slices, o.idx gets the strides of l.idx.
func (l *lookup[T, I]) checkIndices(fn string, how indexing, o operands, axis int, mode IndexMode) (int, error) {
	axis, err := o.check(fn, how, axis)
	if err != nil {
		return 0, err
	}
	l.level, l.crew, l.size = dispatch.Active(), cmp.Or(o.chosen.Crew, o.table.Crew), o.table.Sizes[axis]
	read := func(idx *strided.Array) (err error) {
		l.idx = strided.Read[I](l.level, idx)
		if l.mode, err = flat.CheckIndices(l.level, fn, "idx", l.idx.Data, l.size, flat.IndexMode(mode)); err != nil {
			l.idx.Release()
		}
		return err
	}
	if how == takeSlices || o.idx.Dense {
		return axis, read(o.idx)
	}
	// Indices stay broadcast, so that along the last axes they choose whole rows.
	distinct := unstretched(*o.idx)
	if read(&distinct) != nil {
		return 0, read(o.idx) // for the position of the fault
	}
	packed := strided.Contiguous(l.idx.Data, distinct.Shape)
	packed.Expand(&o.idx.Shape)
	*o.idx = packed
	return axis, nil
}

// unstretched undoes broadcasting.
func unstretched(a strided.Array) strided.Array {
	for axis, size := range a.List() {
		if size > 1 && a.Strides[axis] == 0 {
			a.Narrow(axis, 0, 1, 1)
		}
	}
	return a
}

// open finds the items, of which there is at least one. The table stays in place, unless the look-up is as
// large and packing would join its elements into rows. It narrows o.table to what the indices can reach.
func (l *lookup[T, I]) open(how indexing, o operands, axis int) {
	table := o.table
	if how == takeElements {
		for other, size := range o.idx.List() {
			if other != axis && size < table.Sizes[other] {
				table.Narrow(other, 0, size, 1)
			}
		}
	}
	l.table.Data = elem.Slice[T](table.Data)
	if table.Inline || !table.Dense && table.Strides[table.Rank-1] != 1 && o.chosen.Len >= table.Len {
		distinct := unstretched(*table)
		l.table = strided.Read[T](l.level, &distinct)
		layout := strided.Contiguous(l.table.Data, distinct.Shape)
		layout.Expand(&table.Shape)
		table = &layout
	}
	l.start, l.stride, l.cols = table.Offset, table.Strides[axis], 1
	if how == takeOne && o.idx.Rank < table.Rank {
		o.idx.Insert(axis)
	}
	for at := table.Rank - 1; at >= 0; at-- {
		loop := itemLoop{count: table.Sizes[at], table: table.Strides[at]}
		if at == axis {
			loop = itemLoop{count: o.idx.Len, idx: 1}
		}
		if how != takeSlices {
			loop.count, loop.idx = o.idx.Sizes[at], o.idx.Strides[at]
		}
		l.wrap(loop)
	}
	if l.rank == 0 {
		l.loops[0], l.rank = itemLoop{count: 1, idx: 1}, 1
	}
}

// wrap adds an outer loop, or merges it with the items or the loop before.
func (l *lookup[T, I]) wrap(outer itemLoop) {
	inner := &l.loops[max(l.rank-1, 0)]
	switch {
	case outer.count == 1:
	case l.rank == 0 && outer.table == l.cols && outer.idx == 0:
		l.cols *= outer.count
	case l.rank > 0 && outer.table == inner.count*inner.table && outer.idx == inner.count*inner.idx:
		inner.count *= outer.count
	default:
		l.loops[l.rank] = outer
		l.rank++
	}
}

// work is that of the whole look-up.
func (l *lookup[T, I]) work() parallel.Work {
	return parallel.Indexed.Of(len(l.chosen.Data) / l.cols).Or(parallel.Cheap.Of(len(l.chosen.Data))).On(l.crew)
}
