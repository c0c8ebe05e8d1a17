package tensor_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestPadOfShortPeriods(t *testing.T) {
	property(t, 60, func(d draw) {
		x := numbers[float32](d, []int{d.oneOf(1, 2, 3), d.oneOf(1, 2, 3, 5), d.oneOf(1, 2, 4)})
		before, after, shape := make([]int, 3), make([]int, 3), slices.Clone(x.shape)
		for i, axis := range d.r.Perm(3)[:d.oneOf(1, 2)] {
			widest := []int{choose(testing.Short(), 30, 300), 9}[i]
			before[axis], after[axis] = d.r.IntN(widest), d.r.IntN(widest)
			shape[axis] += before[axis] + after[axis]
		}
		checkPad(d, x, before, after, shape, tensor.PadMode(d.r.IntN(4)))
	})
}

func TestPadOfPixels(t *testing.T) {
	property(t, 80, func(d draw) {
		x := numbers[uint8](d, []int{d.oneOf(1, 3), d.oneOf(1, 2, 5), d.oneOf(1, 3, 6, 40), d.oneOf(2, 3, 3, 4, 12, 17)})
		before, after, shape := make([]int, 4), make([]int, 4), slices.Clone(x.shape)
		for axis := 1; axis <= 2; axis++ {
			widest := d.oneOf(2, 6, 20*axis-15, 25*axis-10)
			before[axis], after[axis] = d.r.IntN(widest), d.r.IntN(widest)
			shape[axis] += before[axis] + after[axis]
		}
		dst, mode := output[uint8](d, shape), tensor.PadMode(d.r.IntN(4))
		dst.expect(d, "Pad", tensor.Pad(dst.View, input(d, x), before, after, mode, 99), func(i []int) uint8 {
			row, col := padSource(i[1], x.shape[1], before[1], after[1], mode), padSource(i[2], x.shape[2], before[2], after[2], mode)
			if row < 0 || col < 0 {
				return 99
			}
			return x.at([]int{i[0], row, col, i[3]})
		})
	})
}

func TestPadReflectsALongRowOfPixels(t *testing.T) {
	n := testkit.Trials(40_000)
	x := build([]int{n, 3}, func(i []int) int32 { return int32(3*i[0] + i[1]) })
	want := build([]int{3*n - 2, 3}, func(i []int) int32 { return int32(3*padSource(i[0], n, n-1, n-1, kernels.PadReflect) + i[1]) })
	testkit.EachLevel(t, func(t *testing.T) {
		got := make([]int32, len(want.data))
		testkit.Must(t, tensor.Pad(tensor.Of(got, want.shape...), x.view(), []int{n - 1, 0}, []int{n - 1, 0}, kernels.PadReflect, 0))
		testkit.Near(t, "Pad", got, want.data, 0, 0)
	})
}
