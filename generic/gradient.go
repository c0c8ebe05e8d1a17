package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// ExtremumGrad sets dst to the gradient for a, or for b, of their minimum or maximum.
// It all goes to a if that is NaN or ties with b.
func ExtremumGrad[T elem.Float](dst, grad, a, b []T, maximum, forB bool) {
	for i := range dst {
		toA := a[i] != a[i] || maximum && a[i] >= b[i] || !maximum && a[i] <= b[i]
		dst[i] = passIf(toA != forB, grad[i])
	}
}

// ClipGrad sets dst to 0 where x is beyond a bound, else to grad.
func ClipGrad[T elem.Float](dst, grad, x []T, lo, hi T) {
	for i := range dst {
		beyond := x[i] < lo || x[i] > hi
		dst[i] = passIf(!beyond, grad[i])
	}
}

// ClipEachGrad is ClipGrad with bounds for each element.
func ClipEachGrad[T elem.Float](dst, grad, x, lo, hi []T) {
	for i := range dst {
		ClipGrad(dst[i:i+1], grad[i:], x[i:], lo[i], hi[i])
	}
}

func passIf[T elem.Float](passes bool, grad T) T {
	if passes {
		return grad
	}
	return 0
}

// SoftmaxGrad sets each row of dst to y · (grad − Σ grad·y).
func SoftmaxGrad[T elem.Float](dst, grad, y []T, cols int) {
	for at := 0; at < len(y); at += cols {
		SoftmaxGradColumns(dst[at:], grad[at:], y[at:], cols, 1, 1)
	}
}

// LogSoftmaxGrad sets each row of dst to grad − e^y · Σ grad.
func LogSoftmaxGrad[T elem.Float](dst, grad, y []T, cols int) {
	for at := 0; at < len(y); at += cols {
		LogSoftmaxGradColumns(dst[at:], grad[at:], y[at:], cols, 1, 1)
	}
}

// SoftmaxGradColumns is SoftmaxGrad down each of the first width columns of rows that are stride apart.
func SoftmaxGradColumns[T elem.Float](dst, grad, y []T, rows, width, stride int) {
	for c := range width {
		sum := 0.0
		for r := range rows {
			sum += float64(float64(grad[r*stride+c]) * float64(y[r*stride+c]))
		}
		for r := range rows {
			i := r*stride + c
			dst[i] = T(float64(y[i]) * (float64(grad[i]) - sum))
		}
	}
}

// LogSoftmaxGradColumns is to LogSoftmaxGrad what SoftmaxGradColumns is to SoftmaxGrad.
func LogSoftmaxGradColumns[T elem.Float](dst, grad, y []T, rows, width, stride int) {
	for c := range width {
		sum := 0.0
		for r := range rows {
			sum += float64(grad[r*stride+c])
		}
		for r := range rows {
			i := r*stride + c
			dst[i] = T(float64(grad[i]) - float64(math.Exp(float64(y[i]))*sum))
		}
	}
}
