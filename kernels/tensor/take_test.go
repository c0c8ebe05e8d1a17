package tensor_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// stretched returns x, at times with some axes replaced by a broadcast of their first position, and a view of that.
func stretched[T tensor.Element](d draw, x dense[T]) (dense[T], tensor.View[T]) {
	if len(x.data) == 0 || d.oneIn(3) {
		return x, input(d, x)
	}
	few := build(mapped(x.shape, func(size int) int { return d.oneOf(1, size) }), x.at)
	return build(x.shape, func(i []int) T {
		i = slices.Clone(i)
		for axis := range i {
			i[axis] %= few.shape[axis]
		}
		return few.at(i)
	}), input(d, few).Expand(x.shape...)
}

// checkBothWays checks a look-up and the scatter that undoes it, given the index in the table of each index of the chosen.
func checkBothWays[T tensor.Number](d draw, tableShape, shape []int, source func(index []int) []int, take, scatter func(dst, x tensor.View[T]) error) {
	table, view := stretched(d, numbers[T](d, tableShape))
	dst := output[T](d, shape)
	dst.expect(d, "taken", take(dst.View, view), func(i []int) T { return table.at(source(i)) })

	x, view := stretched(d, numbers[T](d, shape))
	dst = place(d, table)
	for i, index := range indices(shape) {
		table.data[table.position(source(index))] = x.data[i]
	}
	testkit.Equal(d, "scattered", dst.result(d, scatter(dst.View, view)), table.data)
}

func checkSlices[T tensor.Number](d draw, table []int, axis, n int) {
	idx, positions, mode := d.indexing([]int{n}, table[axis])
	checkBothWays(d, table, with(table, axis, n), func(i []int) []int { return with(i, axis, int(positions.data[i[axis]])) },
		func(dst, x tensor.View[T]) error { return tensor.Take(dst, x, input(d, idx), axis, mode) },
		func(dst, x tensor.View[T]) error { return tensor.Scatter(dst, x, input(d, idx), axis, mode) })
}

func TestTakeAndScatter(t *testing.T) {
	property(t, 50, func(d draw) {
		shape := d.shapeWithin(1, choose(testing.Short(), 200, 3000))
		axis, _ := d.axis(len(shape))
		checkSlices[int16](d, with(shape, axis, d.oneOf(1, 3, 8, max(1, shape[axis]))), axis, shape[axis])
	})
}

func TestTakeOfChannels(t *testing.T) {
	property(t, 50, func(d draw) {
		pixels := []int{16 + d.r.IntN(60), 1 + d.r.IntN(6), d.oneOf(1, 1, 2)}
		checkSlices[uint8](d, pixels, 1, 1+d.r.IntN(5))
		checkSlices[float32](d, pixels, 1, 1+d.r.IntN(4))
	})
}

func TestTakeAlongAndScatterAlong(t *testing.T) {
	property(t, 60, func(d draw) {
		shape := d.shapeWithin(1, choose(testing.Short(), 200, 3000))
		axis, _ := d.axis(len(shape))
		larger, _ := d.axis(len(shape))
		size := d.oneOf(1, 3, 8, max(1, shape[axis]))
		idx, view := stretched(d, build(shape, func([]int) int32 { return int32(d.r.IntN(2*size) - size) }))
		checkBothWays(d, with(with(shape, larger, shape[larger]+d.r.IntN(2)), axis, size), shape,
			func(i []int) []int { return with(i, axis, (int(idx.at(i))+size)%size) },
			func(dst, x tensor.View[float64]) error { return tensor.TakeAlong(dst, x, view, axis, kernels.FromEnd) },
			func(dst, x tensor.View[float64]) error {
				return tensor.ScatterAlong(dst, x, view, axis, kernels.FromEnd)
			})
	})
}

func TestARefusedScatterWritesNothing(t *testing.T) {
	data := make([]bool, 6)
	dst, x, idx := tensor.Of(data, 2, 3), tensor.Scalar(true).Expand(2, 3), tensor.Of([]int{0, 2}, 2)
	testkit.Refused(t, tensor.Scatter(dst, x, idx, 0, kernels.Strict), kernels.ErrIndex, "tensor.Scatter", "idx[1] is 2, want 0 to 1")
	testkit.Refused(t, tensor.ScatterAlong(dst, x, idx.Unsqueeze(1).Expand(2, 3), 0, kernels.Strict), kernels.ErrIndex, "idx[3] is 2")
	testkit.Refused(t, tensor.Scatter(dst, x, idx, 1, kernels.Wrap), kernels.ErrShape, "x has the shape [2 3], want [2 2]")
	testkit.Refused(t, tensor.Scatter(dst, dst, idx, 0, kernels.Wrap), kernels.ErrOverlap, "dst and x")
	testkit.Refused(t, tensor.Scatter(dst.Select(0, 0).Expand(2, 3), x, idx, 0, kernels.Wrap), kernels.ErrOverlap, "dst")
	testkit.Equal(t, "dst", data, make([]bool, 6))
}

func TestTakeFromATableBroadcastBeyondMemory(t *testing.T) {
	const rows = math.MaxInt / 4
	table, got := tensor.Of([]float32{1, 2, 3}, 3).Expand(rows, 3), make([]float32, 6)
	testkit.Must(t, tensor.Take(tensor.Of(got, 2, 3), table, tensor.Of([]int{rows - 1, -1}, 2), 0, kernels.Wrap))
	testkit.Equal(t, "Take", got, []float32{1, 2, 3, 1, 2, 3})
	testkit.Must(t, tensor.Pad(tensor.Of(got, 1, 6), table, []int{1 - rows, 2}, []int{0, 1}, kernels.PadReflect, 0))
	testkit.Equal(t, "Pad", got, []float32{3, 2, 1, 2, 3, 2})
}

func TestALargeTableIsNotCopied(t *testing.T) {
	const side = 256
	type view = tensor.View[float32]
	whole := tensor.Of(make([]float32, 2*side*side), side, 2*side)
	sliced := whole.Slice(1, 0, side)
	rows, line := tensor.Of(make([]float32, 4*side), 4, side), tensor.Of(make([]float32, side), side)
	four, each, all := tensor.Of([]int{3, 1, 4, 1}, 4), tensor.Of(make([]int, side), side), tensor.Of(make([]int, 4*side), 4, side)
	crop, none := []int{4 - side, 0}, []int{0, 0}
	reading := map[string]func(view) error{
		"Take":      func(x view) error { return tensor.Take(rows, x, four, 0, kernels.Strict) },
		"TakeAlong": func(x view) error { return tensor.TakeAlong(rows, x, all, 0, kernels.Strict) },
		"Pick":      func(x view) error { return tensor.Pick(line, x, each, 1, kernels.Strict) },
		"Pad":       func(x view) error { return tensor.Pad(rows, x, crop, none, kernels.PadReflect, 0) },
	}
	writing := map[string]func(view) error{
		"Scatter":       func(dst view) error { return tensor.Scatter(dst, rows, four, 0, kernels.Strict) },
		"ScatterAlong":  func(dst view) error { return tensor.ScatterAlong(dst, rows, all, 0, kernels.Strict) },
		"TakeGrad":      func(dst view) error { return tensor.TakeGrad(dst, rows, four, 0, kernels.Strict) },
		"TakeAlongGrad": func(dst view) error { return tensor.TakeAlongGrad(dst, rows, all, 0, kernels.Strict) },
		"PickGrad":      func(dst view) error { return tensor.PickGrad(dst, line, each, 1, kernels.Strict) },
		"PadGrad":       func(dst view) error { return tensor.PadGrad(dst, rows, crop, none, kernels.PadReflect) },
	}
	check := func(calls map[string]func(view) error, tables ...view) {
		for name, call := range calls {
			testkit.ScratchWithin(t, name, 4*side*side-1, func() (err error) {
				for _, table := range tables {
					err = errors.Join(err, call(table))
				}
				return err
			})
		}
	}
	layouts := []view{sliced, whole.Step(1, 2), sliced.Reverse(0).Reverse(1), sliced.Transpose()}
	check(writing, layouts...)
	check(reading, append(layouts, sliced.Select(0, 0).Expand(side, side), tensor.Scalar[float32](1).Expand(side, side))...)
}
