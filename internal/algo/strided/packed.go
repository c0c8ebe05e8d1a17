package strided

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Packed is the elements of an array in row-major order: its own memory if that is dense, else scratch.
type Packed[T elem.Element] struct {
	Data []T
	loan *scratch.Loan
}

// Flatten copies the elements of x to dst, in row-major order.
func Flatten[T elem.Element](level dispatch.Level, dst []T, x *Array) {
	packed := Like(dst, x)
	Copy(level, &packed, x)
}

// Unflatten undoes Flatten.
func Unflatten[T elem.Element](level dispatch.Level, dst *Array, x []T) {
	packed := Contiguous(x, dst.Shape)
	Copy(level, dst, &packed)
}

// Read packs an input. Release the result.
func Read[T elem.Element](level dispatch.Level, a *Array) Packed[T] {
	p := Reserve[T](a)
	if p.loan != nil {
		Flatten(level, p.Data, a)
	}
	return p
}

// Pin gives an array that holds its only element some memory for it, for code that follows strides. Release the result.
func (a *Array) Pin() (p Packed[uint64]) {
	if a.Inline {
		p.Data, p.loan = scratch.Get[uint64](1)
		p.Data[0], a.Data, a.Inline = a.Value, elem.Slice[byte](p.Data)[:a.Width], false
	}
	return p
}

// Reserve returns room for an output, with arbitrary contents. Commit the result, or Release it on an error.
func Reserve[T elem.Element](a *Array) Packed[T] {
	if a.Dense || a.Len == 0 {
		return Packed[T]{Data: elem.Slice[T](a.Data)}
	}
	data, loan := scratch.Get[T](a.Len)
	return Packed[T]{data, loan}
}

// Commit makes sure that the elements are in the array that p was reserved for, and releases p.
func (p Packed[T]) Commit(level dispatch.Level, a *Array) {
	if p.loan != nil {
		Unflatten(level, a, p.Data)
		p.loan.Release()
	}
}

// Release gives back any scratch.
func (p Packed[T]) Release() {
	if p.loan != nil {
		p.loan.Release()
	}
}
