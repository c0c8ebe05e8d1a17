package nn

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Epilogue is what a product or a convolution does with its sums before it writes them:
//
//	dst = Activation(sum + Bias + Residual)
//
// The zero Epilogue does nothing.
type Epilogue[T Float] struct {
	// Bias, unless it is absent, has an element for each column of a product, or for each channel of a convolution.
	Bias tensor.View[T]
	// Residual, unless it is absent, broadcasts to dst. It may be dst itself.
	Residual   tensor.View[T]
	Activation Activation

	scaled      bool
	alpha, beta T
}

// Scaled returns e with the factors of BLAS: dst = Activation(alpha·sum + Bias + beta·Residual).
// With a beta of 0 the residual is not read, so it may hold NaN.
func (e Epilogue[T]) Scaled(alpha, beta T) Epilogue[T] {
	e.scaled, e.alpha, e.beta = true, alpha, beta
	return e
}

// check checks e for a destination that has been checked, and has so many columns or channels.
func (e *Epilogue[T]) check(fn string, dst *strided.Array, cols int) error {
	err := e.Activation.check(fn)
	if err == nil && !e.Bias.IsAbsent() {
		err = check.First(operand.Input(fn, "Bias", e.Bias, cols), dst.Apart(fn, "dst", "Bias", operand.Array(&e.Bias)))
	}
	if err == nil && !e.Residual.IsAbsent() {
		err = dst.Elementwise(fn, "Residual", operand.Array(&e.Residual))
	}
	return err
}

// output returns the factors and the activation.
func (e *Epilogue[T]) output(dst *strided.Array) dense.Output[T] {
	out := dense.Output[T]{Crew: dst.Crew, Alpha: 1, Beta: 1, Activation: activationFor[T](e.Activation)}
	if e.scaled {
		out.Alpha, out.Beta = e.alpha, e.beta
	}
	return out
}

// residual returns the residual stretched to a shape, or an absent array if there is none to read.
func (e *Epilogue[T]) residual(shape *strided.Shape) (residual strided.Array) {
	if !e.Residual.IsAbsent() && (!e.scaled || e.beta != 0) {
		residual = *operand.Array(&e.Residual)
		residual.Expand(shape)
	}
	return residual
}
