// Package dense is float matrix products: packing, blocking for the caches, and the choice of a method by shape.
package dense

import (
	"github.com/lanes/lanes/dispatch"
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Activation is a function and its parameters. The zero Activation is the identity.
type Activation[T elem.Float] struct {
	Kind generic.Activation
	P, Q T
}

// Apply sets dst to the activation of x.
func (a Activation[T]) Apply(level dispatch.Level, dst, x []T) {
	kernel.Activate(level, dst, x, a.Kind, a.P, a.Q)
}

// Output is a matrix with contiguous rows that gets activation(Alpha·sum + Bias + Beta·Residual).
// Strides are not negative. Bias and Residual may be empty, and Residual may be Data.
type Output[T elem.Float] struct {
	Crew                   *parallel.Crew // who computes it; once that has stopped, it stays unfinished
	Data, Bias, Residual   []T
	Stride, ResidualStride int
	Alpha, Beta            T
	Activation[T]
}

// Into returns the output that gets the sums as they are.
func Into[T elem.Float](data []T, stride int) Output[T] {
	return Output[T]{Data: data, Stride: stride, Alpha: 1}
}

// Onto returns the output that adds the sums to what is there.
func Onto[T elem.Float](data []T, stride int) Output[T] {
	return Output[T]{Data: data, Residual: data, Stride: stride, ResidualStride: stride, Alpha: 1, Beta: 1}
}

// From returns the part of o that starts at an element.
func (o *Output[T]) From(row, col int) Output[T] {
	part := *o
	part.Data, part.Bias, part.Residual = o.Data[row*o.Stride+col:], Skip(o.Bias, col), Skip(o.Residual, row*o.ResidualStride+col)
	return part
}

// Skip returns an operand that may be empty without its first n elements.
func Skip[T elem.Number](operand []T, n int) []T { return operand[min(n, len(operand)):] }

// stage returns the output for one of several blocks of terms. Those after the first add to what is there.
func (o *Output[T]) stage(first, last bool) Output[T] {
	part := *o
	if !first {
		part.Bias, part.Residual, part.ResidualStride, part.Beta = nil, o.Data, o.Stride, 1
	}
	if !last {
		part.Activation = Activation[T]{}
	}
	return part
}
