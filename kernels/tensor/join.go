package tensor

import (
	"strconv"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Concat joins the parts along an axis. On their other axes they must agree.
func Concat[T Element](dst View[T], axis int, parts ...View[T]) error {
	return join("tensor.Concat", &dst.array, axis, parts, false)
}

// Stack joins parts of one shape along a new axis, which is the given axis of dst.
func Stack[T Element](dst View[T], axis int, parts ...View[T]) error {
	return join("tensor.Stack", &dst.array, axis, parts, true)
}

func partName(i int) string { return "parts[" + strconv.Itoa(i) + "]" }

func join[T Element](fn string, dst *strided.Array, axis int, parts []View[T], stack bool) error {
	if err := dst.Writable(fn, "dst"); err != nil {
		return err
	}
	want, axis, err := joinShape(fn, axis, len(parts), stack, func(i int) (shape, error) {
		part := &parts[i].array
		checkAs := func(name string) error { return check.First(part.Present(fn, name), dst.Apart(fn, "dst", name, part)) }
		if checkAs("") != nil {
			return shape{}, checkAs(partName(i)) // making the name allocates
		}
		return part.Shape, nil
	})
	if err != nil {
		return err
	}
	if err := dst.Shaped(fn, "dst", &want); err != nil {
		return err
	}
	level, from := dispatch.Active(), 0
	if dst.Len == 0 || dst.Dense && joinRows(level, dst, want.Product(0, axis), parts) {
		return nil
	}
	for i := range parts {
		slot, part := *dst, &parts[i].array
		if stack {
			slot.Narrow(axis, i, 1, 1)
			slot.Remove(axis)
		} else {
			slot.Narrow(axis, from, part.Sizes[axis], 1)
			from += part.Sizes[axis]
		}
		strided.Copy(level, &slot, part)
	}
	return nil
}

// joinRows joins contiguous parts that have many rows each, and reports whether they are such.
// It takes a few rows of every part at a time, so that each line of dst is fetched once.
func joinRows[T Element](level dispatch.Level, dst *strided.Array, rows int, parts []View[T]) bool {
	const fewestRows = 16
	job := joinJob[T]{level: level, dst: elements[T](dst), rows: rows, count: len(parts)}
	if len(parts) > len(job.parts) || rows < fewestRows {
		return false
	}
	for i := range parts {
		if !parts[i].array.Dense {
			return false
		}
		job.parts[i] = elements[T](&parts[i].array)
	}
	parallel.For(job, rows, parallel.Cheap.Of(dst.Len).On(dst.Crew))
	return true
}

type joinJob[T Element] struct {
	level       dispatch.Level
	dst         []T
	parts       [16][]T
	rows, count int
}

func (j joinJob[T]) Run(from, to int) {
	const blockBytes = 16 << 10
	width := len(j.dst) / j.rows
	if j.interleave(from, to) {
		return
	}
	spread, spreads := j.spreadFirst()
	for block := max(1, blockBytes/(width*elem.Size[T]())); from < to; from += block {
		dst, count := j.dst[from*width:], min(block, to-from)
		for i, part := range j.parts[:j.count] {
			cols := len(part) / j.rows
			if i == 0 && spreads {
				spread.Apply(dst[:count*width], part[from*cols:][:count*cols])
			} else {
				flat.MoveRows(j.level, flat.Forward, dst, part[from*cols:], cols, flat.Loop{Count: 1}, flat.Loop{Count: count, DstStride: width, XStride: cols})
			}
			dst = dst[cols:]
		}
	}
}

// spreadFirst returns a shuffle that writes several whole rows at a step, right in the
// columns of the first part. It reports whether the rows are narrow enough for one.
func (j *joinJob[T]) spreadFirst() (spread flat.ColumnShuffle[T], ok bool) {
	width, cols := len(j.dst)/j.rows, len(j.parts[0])/j.rows
	if cols == 0 || 3*width > flat.ShuffleWindow[T](j.level) || j.level == dispatch.Generic {
		return spread, false
	}
	var columns [flat.MostShuffled]uint8
	for i := range cols {
		columns[i] = uint8(i)
	}
	return flat.NewColumnShuffle[T](j.level, columns[:width], cols), true
}

// interleave is Run for a few parts whose rows all have the size of one number. It reports whether they do.
func (j *joinJob[T]) interleave(from, to int) bool {
	var columns [flat.MostInterleaved][]byte
	if j.count > len(columns) {
		return false
	}
	size, addresses := len(j.parts[0])/j.rows*elem.Size[T](), elem.Address(j.dst)
	for i, part := range j.parts[:j.count] {
		if len(part) != len(j.parts[0]) {
			return false
		}
		columns[i], addresses = elem.Slice[byte](part)[from*size:to*size], addresses|elem.Address(part)
	}
	dst := elem.Slice[byte](j.dst)[from*size*j.count : to*size*j.count]
	switch {
	case addresses%uintptr(size) != 0:
		return false
	case size == 1:
		flat.Interleave(j.level, dst, columns[:j.count])
	case size == 2:
		interleaveAs[uint16](j.level, dst, columns[:j.count])
	case size == 4:
		interleaveAs[uint32](j.level, dst, columns[:j.count])
	case size == 8:
		interleaveAs[uint64](j.level, dst, columns[:j.count])
	default:
		return false
	}
	return true
}

func interleaveAs[T Element](level dispatch.Level, dst []byte, columns [][]byte) {
	var typed [flat.MostInterleaved][]T
	for i, column := range columns {
		typed[i] = elem.Slice[T](column)
	}
	flat.Interleave(level, elem.Slice[T](dst), typed[:len(columns)])
}
