package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
)

// Softmax sets dst to e^x / Σ e^x along an axis, with the rules and the error bound of [kernels.Softmax].
func Softmax[T Float](dst, x View[T], axis int) error {
	return softmax[T]("tensor.Softmax", &dst.array, &x.array, axis, false)
}

// LogSoftmax sets dst to x − ln Σ e^x along an axis, with the rules and the error bound of [kernels.LogSoftmax].
func LogSoftmax[T Float](dst, x View[T], axis int) error {
	return softmax[T]("tensor.LogSoftmax", &dst.array, &x.array, axis, true)
}

// checkInPlace checks an output that has the shape of an input, and is either that input or apart from it.
func checkInPlace(fn string, dst *strided.Array, name string, x *strided.Array) error {
	if err := dst.Writable(fn, "dst"); err != nil {
		return err
	}
	return check.First(dst.Shaped(fn, "dst", &x.Shape), dst.SameOrApart(fn, "dst", name, x))
}

func softmax[T Float](fn string, dst, x *strided.Array, axis int, log bool) error {
	if directRows(x, axis, parallel.Exponential) && hasRowsOf(dst, x, lastSize(x)) {
		out, in := elements[T](dst), elements[T](x)
		if log && kernels.LogSoftmax(out, in, lastSize(x)) == nil || !log && kernels.Softmax(out, in, lastSize(x)) == nil {
			return nil
		}
	}
	axis, err := checkAlong(fn, "x", x, axis)
	if err = check.First(err, checkInPlace(fn, dst, "x", x)); err != nil || x.Len == 0 {
		return err
	}
	level, l := dispatch.Active(), linesOf(&x.Shape, axis)
	in, out := strided.Read[T](level, x), strided.Reserve[T](dst)
	normalise(softmaxKernel[T]{level, out.Data, in.Data, nil, log}, l, dst.Crew)
	in.Release()
	out.Commit(level, dst)
	return nil
}

// SoftmaxGrad sets dst to the gradient for the input of [Softmax], from its
// output y and the gradient grad for that output: y · (grad − Σ grad·y).
func SoftmaxGrad[T Float](dst, grad, y View[T], axis int) error {
	return softmaxGrad[T]("tensor.SoftmaxGrad", &dst.array, &grad.array, &y.array, axis, false)
}

// LogSoftmaxGrad is to [LogSoftmax] what [SoftmaxGrad] is to [Softmax]: grad − e^y · Σ grad.
func LogSoftmaxGrad[T Float](dst, grad, y View[T], axis int) error {
	return softmaxGrad[T]("tensor.LogSoftmaxGrad", &dst.array, &grad.array, &y.array, axis, true)
}

func softmaxGrad[T Float](fn string, dst, grad, y *strided.Array, axis int, log bool) error {
	axis, err := checkAlong(fn, "y", y, axis)
	if err = check.First(err, grad.Readable(fn, "grad")); err != nil {
		return err
	}
	err = check.First(grad.Shaped(fn, "grad", &y.Shape), checkInPlace(fn, dst, "y", y), dst.SameOrApart(fn, "dst", "grad", grad))
	if err != nil || y.Len == 0 {
		return err
	}
	if y.Sizes[axis] > flat.SoftmaxTallColumn {
		makeRows(axis, dst, grad, y)
		axis = y.Rank - 1
	}
	level, l := dispatch.Active(), linesOf(&y.Shape, axis)
	g, in, out := strided.Read[T](level, grad), strided.Read[T](level, y), strided.Reserve[T](dst)
	normalise(softmaxKernel[T]{level, out.Data, in.Data, g.Data, log}, l, dst.Crew)
	g.Release()
	in.Release()
	out.Commit(level, dst)
	return nil
}
