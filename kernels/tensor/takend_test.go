package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// checkMerging checks a scatter with each merge, given the index in the table of each index of x.
func checkMerging(d draw, tableShape, shape []int, target func(index []int) []int, scatter func(dst, x tensor.View[int16], merge tensor.Merge) error) {
	for merge := range tensor.MergeMaximum + 1 {
		table := numbers[int16](d, tableShape)
		x, view := stretched(d, numbers[int16](d, shape))
		dst := place(d, table)
		for i, index := range indices(shape) {
			held, sent := &table.data[table.position(target(index))], x.data[i]
			*held = []int16{sent, *held + sent, *held * sent, min(*held, sent), max(*held, sent)}[merge]
		}
		testkit.Equal(d, "merged", dst.result(d, scatter(dst.View, view, merge)), table.data)
	}
}

func TestMergeAlong(t *testing.T) {
	property(t, 30, func(d draw) {
		shape := d.shapeWithin(1, 400)
		axis, name := d.axis(len(shape))
		size := d.oneOf(1, 3, 8)
		idx, view := stretched(d, build(shape, func([]int) int32 { return int32(d.r.IntN(2*size) - size) }))
		checkMerging(d, with(shape, axis, size), shape, func(i []int) []int { return with(i, axis, (int(idx.at(i))+size)%size) },
			func(dst, x tensor.View[int16], merge tensor.Merge) error {
				return tensor.MergeAlong(dst, x, view, name, kernels.FromEnd, merge)
			})
	})
}

func TestMergingKeepsNaN(t *testing.T) {
	for _, merge := range []tensor.Merge{tensor.MergeMinimum, tensor.MergeMaximum} {
		got, x := []float64{math.NaN(), 1}, tensor.Of([]float64{2, math.NaN(), 3}, 3)
		testkit.Must(t, tensor.MergeAlong(tensor.Of(got, 2), x, tensor.Of([]int{0, 1, 1}, 3), 0, kernels.Strict, merge))
		if !math.IsNaN(got[0]) || !math.IsNaN(got[1]) {
			t.Errorf("merge %d gives %v, want NaN twice", merge, got)
		}
	}
}

func TestTakeNDAndScatterND(t *testing.T) {
	property(t, 60, func(d draw) {
		sizes := func(rank int, among ...int) []int {
			return mapped(make([]int, rank), func(int) int { return d.oneOf(among...) })
		}
		batch, lists := sizes(d.oneOf(0, 0, 1, 2), 1, 2, 3), sizes(d.r.IntN(3), 0, 1, 2, 3, 5)
		indexed, slice := sizes(1+d.r.IntN(3), 1, 2, 4), sizes(d.r.IntN(3), 0, 1, 2, 3, 7)
		outer := slices.Concat(batch, lists)
		idx := build(slices.Concat(outer, []int{len(indexed)}), func(i []int) int32 {
			size := indexed[i[len(outer)]]
			return int32(d.r.IntN(2*size) - size)
		})
		source := func(i []int) []int {
			at := slices.Clone(i[:len(batch)])
			for axis, size := range indexed {
				at = append(at, (int(idx.at(slices.Concat(i[:len(outer)], []int{axis})))+size)%size)
			}
			return append(at, i[len(outer):]...)
		}
		table, view := stretched(d, numbers[float32](d, slices.Concat(batch, indexed, slice)))
		shape := slices.Concat(outer, slice)
		d.helped(shape)(tensor.TakeNDShape(nil, table.shape, idx.shape, len(batch)))
		dst := output[float32](d, shape)
		dst.expect(d, "TakeND", tensor.TakeND(dst.View, view, input(d, idx), len(batch), kernels.FromEnd), func(i []int) float32 { return table.at(source(i)) })
		if len(batch) == 0 {
			checkMerging(d, table.shape, shape, source, func(dst, x tensor.View[int16], merge tensor.Merge) error {
				return tensor.ScatterND(dst, x, input(d, idx), kernels.FromEnd, merge)
			})
		}
	})
}

func TestRefusedCoordinatesWriteNothing(t *testing.T) {
	data := make([]int32, 6)
	table, two, idx := tensor.Of(data, 2, 3), tensor.Of([]int32{7, 7}, 2), tensor.Of([]int{0, 0, 1, 3}, 2, 2)
	testkit.Refused(t, tensor.ScatterND(table, two, idx, kernels.FromEnd, tensor.MergeAdd), kernels.ErrIndex, "tensor.ScatterND", "idx[…, 1][1] is 3, want -3 to 2")
	testkit.Refused(t, tensor.ScatterND(table, two, idx, kernels.Wrap, -1), kernels.ErrArgument, "the merge")
	testkit.Refused(t, tensor.MergeAlong(table, two, idx, 0, kernels.Wrap, 5), kernels.ErrArgument, "the merge")
	testkit.Refused(t, tensor.ScatterND(table, two.Slice(0, 0, 1), idx, kernels.Wrap, 0), kernels.ErrShape, "x has the shape [1], want [2]")
	testkit.Refused(t, tensor.TakeND(table.Select(1, 0), table, idx, 0, kernels.Wrap), kernels.ErrOverlap, "dst and x")
	testkit.Refused(t, tensor.TakeND(two, table, idx, -1, kernels.Wrap), kernels.ErrArgument, "batchAxes")
	for _, batchAxes := range []int{1, 2, math.MaxInt} {
		testkit.Refused(t, tensor.TakeND(two, table, idx, batchAxes, kernels.Wrap), kernels.ErrShape, "idx has the shape [2 2]")
	}
	testkit.Equal(t, "dst", data, make([]int32, 6))
}
