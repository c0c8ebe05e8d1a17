package nn

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/pool"
	"github.com/lanes/lanes/internal/algo/reduction"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// PoolOptions describes the window of [MaxPool], [AveragePool] and [SumPool].
type PoolOptions struct {
	Size []int // the taps along each spatial axis
	Window
	// Ceil keeps a last window that reaches beyond the padding, unless it starts
	// after the image. It is the ceil_mode of ONNX and PyTorch.
	Ceil bool
	// CountPadding has AveragePool count the padding as zeros, though not what
	// Ceil adds beyond it. It is their count_include_pad.
	CountPadding bool
	// ColumnMajor has MaxPoolIndices count positions as if the spatial axes were reversed. It is ONNX's storage_order.
	ColumnMajor bool

	_ [0]func()
}

// DefaultPoolOptions returns windows of the given size that lie side by side, as in
// PyTorch. Without a Stride, as in ONNX, they would be one position apart.
func DefaultPoolOptions(size ...int) PoolOptions {
	return PoolOptions{Size: size, Window: Window{Stride: size}}
}

// MaxPool sets dst, whose shape [PoolShape] gives, to the greatest element of each
// window of x. That is NaN if any is, and −Inf for a window that holds only padding.
func MaxPool[T Float](dst, x tensor.View[T], options PoolOptions) error {
	return slidePool("nn.MaxPool", pool.Max, dst, x, &options)
}

// AveragePool is [MaxPool] for the mean, which is 0 for a window that holds only padding.
func AveragePool[T Float](dst, x tensor.View[T], options PoolOptions) error {
	statistic := pool.Mean
	if options.CountPadding {
		statistic = pool.PaddedMean
	}
	return slidePool("nn.AveragePool", statistic, dst, x, &options)
}

// SumPool is [MaxPool] for the sum.
func SumPool[T Float](dst, x tensor.View[T], options PoolOptions) error {
	return slidePool("nn.SumPool", pool.Sum, dst, x, &options)
}

// MaxPoolIndices sets dst to where [MaxPool] finds each element, as a position among all those of x in row-major order.
// It takes the first NaN of a window, or else the first of its greatest elements, and is −1 for one that holds only padding.
func MaxPoolIndices[T Float, I tensor.Index](dst tensor.View[I], x tensor.View[T], options PoolOptions) error {
	const fn = "nn.MaxPoolIndices"
	window, err := options.check(fn, operand.Array(&dst), operand.Array(&x))
	if err = check.First(err, check.IndexFits[I](fn, "dst", x.Len())); err == nil {
		pool.Indices[T, I](operand.Array(&dst), operand.Array(&x), &window, options.ColumnMajor)
	}
	return err
}

// MaxPoolGrad sets dst, of the shape of x, to the gradient of [MaxPool], given grad for its result.
// Each element of grad goes to the position that [MaxPoolIndices] finds.
func MaxPoolGrad[T Float](dst, grad, x tensor.View[T], options PoolOptions) error {
	const fn = "nn.MaxPoolGrad"
	out, terms, in := operand.Array(&dst), operand.Array(&grad), operand.Array(&x)
	if err := check.First(in.Readable(fn, "x"), terms.Readable(fn, "grad"), out.Writable(fn, "dst")); err != nil {
		return err
	}
	shape, window, err := options.fit(fn, in.Shape)
	err = check.First(err, terms.Shaped(fn, "grad", &shape), out.Shaped(fn, "dst", &in.Shape), out.Apart(fn, "dst", "x", in), out.Apart(fn, "dst", "grad", terms))
	if err == nil && out.Len > 0 {
		sums, terms, scores := byPixel(*out), byPixel(*terms), byPixel(*in)
		pool.MaxGrad[T](dispatch.Active(), &sums, &terms, &scores, &window)
	}
	return err
}

// PoolShape appends to dst the shape of the destination of [MaxPool] and [AveragePool].
func PoolShape(dst, x []int, options PoolOptions) ([]int, error) {
	const fn = "nn.PoolShape"
	return strided.AppendShape(fn, dst, x, func(x strided.Shape) (strided.Shape, error) {
		out, _, err := options.fit(fn, x)
		return out, err
	})
}

// GlobalMaxPool sets dst, of the shape [batch, channels, 1…], to the greatest element
// of each channel of x, which is NaN if any is. An empty spatial axis is an error.
func GlobalMaxPool[T Float](dst, x tensor.View[T]) error {
	return poolGlobally("nn.GlobalMaxPool", reduction.Max, dst, x)
}

// GlobalAveragePool is [GlobalMaxPool] for the mean, with the precision of [tensor.Mean].
// That of no elements is NaN.
func GlobalAveragePool[T Float](dst, x tensor.View[T]) error {
	return poolGlobally("nn.GlobalAveragePool", reduction.Mean, dst, x)
}

func slidePool[T Float](fn string, statistic pool.Statistic, dst, x tensor.View[T], options *PoolOptions) error {
	window, err := options.check(fn, operand.Array(&dst), operand.Array(&x))
	if err == nil {
		pool.Slide[T](dispatch.Active(), statistic, operand.Array(&dst), operand.Array(&x), &window)
	}
	return err
}

// check checks the operands of a pool, and returns its window.
func (o *PoolOptions) check(fn string, dst, x *strided.Array) (sliding.Window, error) {
	if err := x.Readable(fn, "x"); err != nil {
		return sliding.Window{}, err
	}
	shape, window, err := o.fit(fn, x.Shape)
	return window, check.First(err, dst.Writable(fn, "dst"), dst.Shaped(fn, "dst", &shape), dst.Apart(fn, "dst", "x", x))
}

// fit checks the options against the shape x, and returns that of the result.
func (o *PoolOptions) fit(fn string, x strided.Shape) (out strided.Shape, window sliding.Window, err error) {
	if err = check.First(checkImageRank(fn, "x", x.List()), check.Length(fn, "Size", len(o.Size), "the spatial axes", x.Rank-2)); err != nil {
		return out, window, err
	}
	if window, err = o.sliding(fn, o.Size); err != nil {
		return out, window, err
	}
	if !o.Ceil {
		out, err = slidShape(fn, x, &window)
		return out, window, err
	}
	longer := window
	for i := range longer {
		longer[i].After += longer[i].Stride - 1
	}
	if out, err = slidShape(fn, x, &longer); err != nil {
		return out, window, err
	}
	for i, axis := range window[sliding.MaxAxes+2-x.Rank:] {
		if lastStart := (out.Sizes[2+i]-1)*axis.Stride - axis.Before; lastStart >= x.Sizes[2+i] {
			out.Sizes[2+i]--
		}
	}
	return out, window, nil
}

func poolGlobally[T Float](fn string, statistic reduction.Statistic, dst, x tensor.View[T]) error {
	in := operand.Array(&x)
	if err := check.First(operand.Readable(fn, "x", x), checkImageRank(fn, "x", in.List())); err != nil {
		return err
	}
	shape := [...]int{in.Sizes[0], in.Sizes[1], 1, 1, 1}
	if err := check.First(
		operand.Want(fn, "x", x, !statistic.NeedsElements() || in.Product(2, in.Rank) > 0, "no empty spatial axis"),
		operand.Output(fn, "dst", dst, shape[:in.Rank]...), operand.Apart(fn, "dst", dst, "x", x),
	); err != nil {
		return err
	}
	spatialAxes := reduction.Axes(1<<in.Rank - 1<<2)
	if in.Strides[1] == 1 && in.Sizes[1] > 1 { // in the order of memory, nothing is transposed
		in.MoveAxis(1, in.Rank-1)
		operand.Array(&dst).MoveAxis(1, in.Rank-1)
		spatialAxes >>= 1
	}
	reduction.Over[T](dispatch.Active(), statistic, operand.Array(&dst), in, spatialAxes)
	return nil
}
