package attention

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Operand has the axes [batch, head, row, column]. It is absent if it has no data.
type Operand[T elem.Element] struct {
	data                     []T
	offset                   int
	batch, head, row, column int // strides
}

// OperandOf returns an array of up to four axes, broadcast along those that it lacks or that have the size 1.
// A scalar must have been pinned.
func OperandOf[T elem.Element](a *strided.Array) Operand[T] {
	return Operand[T]{elem.Slice[T](a.Data), a.Offset, a.StrideAs(0, 4), a.StrideAs(1, 4), a.StrideAs(2, 4), a.StrideAs(3, 4)}
}

// position names a row of an operand.
type position struct{ batch, head, row int }

// start returns where a row starts in data.
func (o *Operand[T]) start(at position) int {
	return o.offset + at.batch*o.batch + at.head*o.head + at.row*o.row
}

// line returns n elements of a row, from a column. If they are not side by side, it copies them to room.
func (o *Operand[T]) line(room []T, at position, column, n int) []T {
	first := o.start(at) + column*o.column
	if o.column == 1 && n > 0 {
		return o.data[first:][:n]
	}
	for i := range n {
		room[i] = o.data[first+i*o.column]
	}
	return room[:n]
}

// setLine sets a row.
func (o *Operand[T]) setLine(at position, line []T) {
	first := o.start(at)
	if o.column == 1 {
		copy(o.data[first:], line)
		return
	}
	for i, value := range line {
		o.data[first+i*o.column] = value
	}
}

// matrixFrom returns the rows of a head, from the given one.
func matrixFrom[T elem.Float](o *Operand[T], at position) dense.Matrix[T] {
	return dense.Matrix[T]{Data: o.data, Offset: o.start(at), RowStride: o.row, ColStride: o.column}
}
