package nn

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/norm"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// LayerNorm sets dst to
//
//	(x − mean) / √(variance + epsilon) · scale + bias
//
// with a mean and a variance over the axes from axis on, which counts from the end
// if negative. The variance divides by the number of elements, and is accurate however
// large the mean is. Scale and bias broadcast to those axes, and either may be absent.
// The usual epsilon is 1e-5. It works in place.
func LayerNorm[T Float](dst, x, scale, bias tensor.View[T], axis int, epsilon float64) error {
	return layerNorm("nn.LayerNorm", &normOperands[T]{dst, x, scale, bias, epsilon}, axis, true)
}

// RMSNorm is [LayerNorm] without centring: x / √(mean(x²) + epsilon) · scale + bias.
func RMSNorm[T Float](dst, x, scale, bias tensor.View[T], axis int, epsilon float64) error {
	return layerNorm("nn.RMSNorm", &normOperands[T]{dst, x, scale, bias, epsilon}, axis, false)
}

// GroupNorm is [LayerNorm] for x of the shape [batch, channels, any axes…], with a mean and
// a variance for each of so many groups of neighbouring channels of each image. Scale and bias
// have the shape [channels], and either may be absent.
func GroupNorm[T Float](dst, x, scale, bias tensor.View[T], groups int, epsilon float64) error {
	const fn = "nn.GroupNorm"
	n := normOperands[T]{dst, x, scale, bias, epsilon}
	if err := n.checkImages(fn); err != nil {
		return err
	}
	if groups < 1 || x.Size(1)%groups != 0 {
		return check.Errorf(check.ErrArgument, fn, "groups is %d, want a positive divisor of the %d channels", groups, x.Size(1))
	}
	n.onImages(func(o norm.Operands[T], im norm.Images) { norm.Group(o, im, groups) })
	return nil
}

// InstanceNorm is [GroupNorm] with a group for each channel.
func InstanceNorm[T Float](dst, x, scale, bias tensor.View[T], epsilon float64) error {
	n := normOperands[T]{dst, x, scale, bias, epsilon}
	if err := n.checkImages("nn.InstanceNorm"); err != nil {
		return err
	}
	n.onImages(func(o norm.Operands[T], im norm.Images) { norm.Group(o, im, im.Channels) })
	return nil
}

// BatchNorm is [InstanceNorm] with a given mean and variance of the shape [channels]: batch
// normalisation at inference.
func BatchNorm[T Float](dst, x, scale, bias, mean, variance tensor.View[T], epsilon float64) error {
	const fn = "nn.BatchNorm"
	n := normOperands[T]{dst, x, scale, bias, epsilon}
	if err := n.checkImages(fn); err != nil {
		return err
	}
	if err := check.First(
		operand.Input(fn, "mean", mean, x.Size(1)), operand.Input(fn, "variance", variance, x.Size(1)),
		operand.Apart(fn, "dst", dst, "mean", mean), operand.Apart(fn, "dst", dst, "variance", variance),
	); err != nil {
		return err
	}
	n.onImages(func(o norm.Operands[T], im norm.Images) {
		means, variances := operand.Read(o.Level, mean), operand.Read(o.Level, variance)
		norm.Batch(o, im, means.Data, variances.Data)
		means.Release()
		variances.Release()
	})
	return nil
}

// normOperands is what every normalisation takes.
type normOperands[T Float] struct {
	dst, x, scale, bias tensor.View[T]
	epsilon             float64
}

// check leaves out the shapes of scale and bias.
func (n *normOperands[T]) check(fn string) error {
	dst, x := operand.Array(&n.dst), operand.Array(&n.x)
	if err := check.First(x.Readable(fn, "x"), dst.Writable(fn, "dst")); err != nil {
		return err
	}
	return check.First(dst.Shaped(fn, "dst", &x.Shape), dst.SameOrApart(fn, "dst", "x", x),
		dst.Apart(fn, "dst", "scale", operand.Array(&n.scale)), dst.Apart(fn, "dst", "bias", operand.Array(&n.bias)),
		check.FiniteNotNegative(fn, "epsilon", n.epsilon))
}

func (n *normOperands[T]) checkImages(fn string) error {
	if err := n.check(fn); err != nil {
		return err
	}
	if n.x.Rank() < 2 {
		return check.Errorf(check.ErrShape, fn, "x has the shape %s, want at least a batch and channels", strided.Format(n.x.Shape()))
	}
	return check.First(operand.OptionalInput(fn, "scale", n.scale, n.x.Size(1)), operand.OptionalInput(fn, "bias", n.bias, n.x.Size(1)))
}

// run calls normalize on the elements in row-major order.
func (n *normOperands[T]) run(normalize func(norm.Operands[T])) {
	level := dispatch.Active()
	out, scale, bias := operand.Write(n.dst), operand.Read(level, n.scale), operand.Read(level, n.bias)
	x := n.x.Data()
	if !n.x.IsContiguous() { // then it is packed where the result will be
		strided.Flatten(level, out.Data, operand.Array(&n.x))
		x = out.Data
	}
	normalize(norm.Operands[T]{Level: level, Crew: operand.Array(&n.dst).Crew, Dst: out.Data, X: x, Scale: scale.Data, Bias: bias.Data, Epsilon: n.epsilon})
	scale.Release()
	bias.Release()
	out.Commit(level)
}

// onImages calls normalize with channels first or last, whichever is nearer to the layout of dst.
func (n *normOperands[T]) onImages(normalize func(norm.Operands[T], norm.Images)) {
	dst, x := operand.Array(&n.dst), operand.Array(&n.x)
	if dst.Len == 0 {
		return
	}
	im := norm.Images{Channels: dst.Sizes[1], Pixels: dst.Product(2, dst.Rank)}
	if im.ChannelsLast = dst.Strides[1] == 1 && im.Pixels > 1; im.ChannelsLast {
		dst.MoveAxis(1, dst.Rank-1)
		x.MoveAxis(1, x.Rank-1)
	}
	n.run(func(o norm.Operands[T]) { normalize(o, im) })
}

func layerNorm[T Float](fn string, n *normOperands[T], axis int, centred bool) error {
	if err := n.check(fn); err != nil {
		return err
	}
	dst, x := operand.Array(&n.dst), operand.Array(&n.x)
	axis, err := operand.Axis(fn, axis, x.Rank)
	if err != nil {
		return err
	}
	row := x.Shape
	for outer := range axis {
		row.Sizes[outer] = 1
	}
	scale, bias := operand.Array(&n.scale), operand.Array(&n.bias)
	err = check.First(checkOptionalBroadcast(fn, "scale", scale, &row), checkOptionalBroadcast(fn, "bias", bias, &row))
	if err != nil || x.Len == 0 {
		return err
	}
	for _, parameter := range []*strided.Array{scale, bias} {
		if !parameter.Absent() {
			parameter.Expand(&row)
		}
	}
	if !dst.Dense { // rows may be taken in any order, and that of memory may need no copy
		order := [tensor.MaxRank]int{0, 1, 2, 3, 4, 5, 6, 7}
		slices.SortFunc(order[:axis], func(a, b int) int { return cmp.Compare(dst.Strides[b], dst.Strides[a]) })
		dst.Permute(order[:dst.Rank])
		x.Permute(order[:x.Rank])
	}
	n.run(func(o norm.Operands[T]) { norm.Layer(o, row.Product(axis, row.Rank), centred) })
	return nil
}

// checkOptionalBroadcast checks that an input is absent or broadcasts to a shape.
func checkOptionalBroadcast(fn, name string, a *strided.Array, shape *strided.Shape) error {
	if a.Absent() {
		return nil
	}
	if err := a.Present(fn, name); err != nil || a.BroadcastsTo(shape) {
		return err
	}
	return strided.BroadcastError(fn, name, &a.Shape, shape)
}
