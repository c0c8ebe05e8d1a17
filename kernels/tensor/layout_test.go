package tensor_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

// The layouts here are those with methods of their own, which arbitrary strides seldom give.

// longAndNarrow draws a long axis and then a few short ones, at times under a batch.
func (d draw) longAndNarrow() []int {
	shape := []int{d.oneOf(1, 1, 3), 20 + d.r.IntN(d.oneOf(60, 60, 400))}
	for range 1 + d.r.IntN(2) {
		shape = append(shape, d.oneOf(1, 2, 2, 3, 3, 4, 4, 5, 7, 12))
	}
	return shape
}

func TestCopyOfNarrowAxes(t *testing.T) {
	property(t, 100, func(d draw) {
		copyOfNarrowAxes[uint8](d)
		copyOfNarrowAxes[int16](d)
		copyOfNarrowAxes[float32](d)
		copyOfNarrowAxes[int64](d)
	})
}

func copyOfNarrowAxes[T tensor.Number](d draw) {
	shape := d.longAndNarrow()
	skipped := d.oneOf(0, 0, 1) // spoils the alignment
	data := build([]int{skipped + count(shape)}, func([]int) T { return T(d.r.IntN(1 << 20)) }).data
	x := tensor.Of(data[skipped:], shape...)
	for range 1 + d.r.IntN(2) {
		switch axis := 1 + d.r.IntN(x.Rank()-1); d.r.IntN(5) {
		case 0:
			x = x.Reverse(axis)
		case 1:
			x = x.Step(axis, 2)
		case 2:
			x = x.Slice(axis, 0, 1+d.r.IntN(x.Size(axis)))
		case 3:
			x = x.Unsqueeze(axis + 1).Expand(slices.Insert(x.Shape(), axis+1, d.oneOf(2, 3))...)
		default:
			x = x.Transpose(d.r.Perm(x.Rank())...)
		}
	}
	dst := make([]T, x.Len())
	testkit.Must(d, tensor.Copy(tensor.Of(dst, x.Shape()...), x))
	testkit.Equal(d, "Copy", dst, build(x.Shape(), func(index []int) T {
		at := x.Offset()
		for axis, i := range index {
			at += i * x.Stride(axis)
		}
		return x.Data()[at]
	}).data)
}

func TestConcatOfManyRows(t *testing.T) {
	property(t, 40, func(d draw) {
		concatOfManyRows[uint8](d)
		concatOfManyRows[float32](d)
	})
}

func concatOfManyRows[T tensor.Number](d draw) {
	rows, usual := 16+d.r.IntN(d.oneOf(20, 20, 500)), d.oneOf(1, 2, 4, 8, 40)
	var parts []dense[T]
	var views []tensor.View[T]
	for i := range 1 + d.r.IntN(5) {
		parts = append(parts, numbers[T](d, []int{rows, d.oneOf(usual, usual, usual, usual, 0, 3)}))
		views = append(views, parts[i].view())
	}
	var want []T
	for row := range rows {
		for _, part := range parts {
			want = append(want, part.line([]int{row, 0}, 1)...)
		}
	}
	dst := make([]T, len(want))
	testkit.Must(d, tensor.Concat(tensor.Of(dst, rows, len(dst)/rows), 1, views...))
	testkit.Equal(d, "Concat", dst, want)
}

func TestBroadcastRows(t *testing.T) {
	property(t, 12, func(d draw) {
		shape := []int{d.oneOf(1, 2, 3), d.oneOf(2, 7), d.oneOf(16, 49, 64, 100, 300)}
		if d.oneIn(12) && !testing.Short() {
			shape = []int{2, 2<<14 + d.oneOf(3, 64)}
		}
		binaryOperators[float32](d, shape)
		binaryOperators[int8](d, shape)
		checkBinary(d, "Divide", numbers[float32](d, d.narrower(shape)), numbers[float32](d, d.narrower(shape)), shape,
			tensor.Divide, func(a, b float32) float32 { return a / b })
	})
}

func TestBroadcastPastTheCaches(t *testing.T) {
	testkit.StreamEverything(t)
	property(t, 3, func(d draw) {
		shape := []int{3, 5, d.oneOf(32, 48, 256)}
		a, b := normal[float32](d, shape), normal[float32](d, []int{5, d.oneOf(1, shape[2])})
		dst := make([]float32, len(a.data)+16)
		dst = dst[-elem.Address(dst)%64/4:][:len(a.data)] // on a cache line
		testkit.Must(d, tensor.Subtract(tensor.Of(dst, shape...), a.view(), b.view()))
		testkit.Equal(d, "Subtract", dst, build(shape, func(i []int) float32 { return a.at(i) - b.at(i) }).data)
	})
}
