package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

type view32 = tensor.View[float32]

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	out, positions := slices.Repeat([]float32{7}, 12), slices.Repeat([]int32{7}, 6)
	dst, x := tensor.Of(out[:6], 2, 3), tensor.Of([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	column, idx, none := tensor.Of(out[:2], 2), tensor.Of(positions, 2, 3), view32{}
	labels, zeros, huge := tensor.Of([]int{0, 3}, 2), []int{0, 0}, tensor.Scalar[float32](1).Expand(2, math.MaxInt/2)
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{tensor.Add(dst, x, x.Transpose()), kernels.ErrShape, "b has the shape [3 2], want one that broadcasts to [2 3]"},
		{tensor.Add(dst.Slice(0, 0, 1), x, x), kernels.ErrShape, "a has the shape [2 3]"},
		{tensor.Add(dst, none, x), kernels.ErrArgument, "a is absent"},
		{tensor.Add(dst, x, tensor.Of(out[1:7], 2, 3)), kernels.ErrOverlap, "dst and b"},
		{tensor.Add(dst, dst.Select(0, 0), x), kernels.ErrOverlap, "dst and a"},
		{tensor.Copy(dst, dst.Reverse(1)), kernels.ErrOverlap, "dst and x"},
		{tensor.Copy(dst.Select(0, 0).Expand(2, 3), x), kernels.ErrOverlap, "strides [0 1]"},
		{tensor.Copy(tensor.Strided(out, 0, []int{2, 3}, []int{2, 1}), x), kernels.ErrOverlap, "strides [2 1]"},
		{tensor.Sum(tensor.Scalar[float32](0), x), kernels.ErrArgument, "dst is a Scalar"},
		{tensor.Compare(tensor.Of([]bool{true}), x, x, 6), kernels.ErrArgument, "relation is 6"},
		{tensor.Quotient(dst, x, x.Transpose()), kernels.ErrShape, "b has the shape [3 2]"},
		{tensor.Cast(idx, labels), kernels.ErrShape, "x has the shape [2]"},
		{tensor.RoundToOdd(dst, labels), kernels.ErrShape, "x has the shape [2]"},
		{tensor.Range(dst.Select(0, 0).Expand(2, 3), 0, 1), kernels.ErrOverlap, "strides [0 1]"},
		{tensor.LogSoftmax(dst, x, -3), kernels.ErrShape, "the axis is -3, want -2 to 1"},
		{tensor.Softmax(dst, x.Select(0, 0), 0), kernels.ErrShape, "dst has the shape [2 3], want [3]"},
		{tensor.SoftmaxGrad(dst, x.Transpose(), x, 0), kernels.ErrShape, "grad has the shape [3 2]"},
		{tensor.Sum(column, x, 0), kernels.ErrShape, "want [3]"},
		{tensor.Sum(column, x, 1, -1), kernels.ErrShape, "at most once"},
		{tensor.Sum(column, dst, 1), kernels.ErrOverlap, "dst and x"},
		{tensor.Sum(column, huge, 1), kernels.ErrShape, "x is broadcast to"},
		{tensor.Max(column, x.Slice(1, 0, 0), 1), kernels.ErrShape, "axis 1 of x has the size 0"},
		{tensor.ArgMax(idx.Select(1, 0), x.Slice(1, 0, 0), 1), kernels.ErrShape, "axis 1 of x has the size 0"},
		{tensor.ArgSort(idx, x, 0, 2), kernels.ErrArgument, "order is 2"},
		{tensor.TopK(dst, idx, x, 0, 3, kernels.Ascending), kernels.ErrArgument, "k is 3, want 0 to 2"},
		{tensor.TopK(dst, idx.Transpose(), x, 0, 2, kernels.Ascending), kernels.ErrShape, "indices has the shape [3 2]"},
		{tensor.TopK(none, tensor.View[int]{}, x, 0, 2, kernels.Ascending), kernels.ErrArgument, "values is absent"},
		{tensor.Pick(column, x, labels, 1, kernels.Strict), kernels.ErrIndex, "idx[1] is 3, want 0 to 2"},
		{tensor.PickGrad(dst, x.Select(1, 0), labels, 1, kernels.FromEnd), kernels.ErrIndex, "want -3 to 2"},
		{tensor.Take(dst, x, labels, 1, kernels.Wrap), kernels.ErrShape, "want [2 2]"},
		{tensor.Take(dst, x, labels, 0, 4), kernels.ErrArgument, "mode is 4"},
		{tensor.TakeAlong(dst, x.Transpose(), idx, 0, kernels.Wrap), kernels.ErrShape, "want one within [3 2]"},
		{tensor.Pad(dst, x, zeros[:1], zeros, kernels.PadEdge, 0), kernels.ErrShape, "len(before) is 1"},
		{tensor.Pad(dst, x, []int{0, math.MaxInt}, zeros, kernels.PadEdge, 0), kernels.ErrShape, "overflows"},
		{tensor.PadGrad(dst, x, []int{0, 1}, zeros, kernels.PadEdge), kernels.ErrShape, "want [2 4]"},
		{tensor.Concat(dst, 0), kernels.ErrArgument, "no parts"},
		{tensor.Concat(dst, 0, x, x.Transpose()), kernels.ErrShape, "parts[1] has the shape [3 2], want [3 3]"},
		{tensor.Concat(dst, 1, huge, huge, huge), kernels.ErrShape, "overflows"},
		{tensor.Stack(dst, 0, x.Select(0, 0), dst.Select(0, 0)), kernels.ErrOverlap, "dst and parts[1]"},
		{tensor.Repeat(dst, x, 0, -1), kernels.ErrArgument, "times is -1"},
		{tensor.Tile(dst, x, math.MaxInt/2, 1), kernels.ErrShape, "overflows"},
		{tensor.MinimumGrad(dst, dst, x, x, x), kernels.ErrOverlap, "gradB and gradA"},
		{tensor.MaximumGrad(dst, none, x, x.Select(0, 0), x), kernels.ErrShape, "gradA has the shape [2 3], want [3]"},
		{tensor.ClipGrad(dst, x, x, x.Transpose(), none), kernels.ErrShape, "lo has the shape [3 2]"},
		{tensor.Bitwise(idx, idx, idx, 6), kernels.ErrArgument, "op is 6"},
		{tensor.Bitwise(idx, idx, idx.Transpose(), tensor.BitOr), kernels.ErrShape, "b has the shape [3 2]"},
		{tensor.OnesCount(idx, idx.Reverse(0)), kernels.ErrOverlap, "dst and x"},
		{tensor.LeadingZeros(idx, tensor.View[int32]{}), kernels.ErrArgument, "x is absent"},
		{tensor.ReduceBits(idx.Select(1, 0), idx, tensor.ShiftLeft, 1), kernels.ErrArgument, "op is 3"},
		{tensor.ReduceBits(idx.Select(1, 0), idx, tensor.BitOr, 0), kernels.ErrShape, "want [3]"},
		{tensor.ReduceBits(idx.Select(1, 0), idx, tensor.BitOr, 1), kernels.ErrOverlap, "dst and x"},
		{tensor.CumMax(dst, x, 2), kernels.ErrShape, "the axis is 2"},
		{tensor.CumMax(dst, dst.Reverse(1), 1), kernels.ErrOverlap, "dst and x"},
		{tensor.Atan2(dst, x.Transpose(), x), kernels.ErrShape, "a has the shape [3 2]"},
	} {
		testkit.Refused(t, c.err, c.kind, "tensor.", c.words)
	}
	testkit.Equal(t, "dst", out, slices.Repeat([]float32{7}, 12))
	testkit.Equal(t, "the indices", positions, slices.Repeat([]int32{7}, 6))
}

func TestBroadcastShape(t *testing.T) {
	d := draw{T: t}
	d.helped([]int{9, 8, 7, 0, 5})(tensor.BroadcastShape([]int{9}, []int{7, 1, 5}, nil, []int{8, 1, 0, 1}))
	_, err := tensor.BroadcastShape(nil, []int{2, 3}, []int{2})
	testkit.Refused(t, err, kernels.ErrShape, "[2 3] and [2]")
	_, err = tensor.BroadcastShape(nil, []int{math.MaxInt, 1}, []int{2})
	testkit.Refused(t, err, kernels.ErrShape, "overflows")
}

// calls has an operator of each family, on an x of rank 3. Each writes to dst, which has the same shape, or to idx.
func calls(dst, x view32, idx tensor.View[int32]) map[string]func() error {
	cond, top := bools(draw{r: testkit.Rand(0)}, x.Shape()[2:]).view(), x.Select(0, 0)
	less := tensor.Of(make([]bool, top.Len()), top.Shape()...)
	return map[string]func() error{
		"Copy":       func() error { return tensor.Copy(dst, x.Reverse(1)) },
		"Fill":       func() error { return tensor.Fill(dst, 1) },
		"Where":      func() error { return tensor.Where(dst, cond, tensor.Scalar[float32](0), x) },
		"Maximum":    func() error { return tensor.Maximum(dst, x, top) },
		"Compare":    func() error { return tensor.Compare(less, top, top.Select(0, 1), kernels.Less) },
		"Clip":       func() error { return tensor.Clip(dst, x, tensor.Scalar[float32](0), view32{}) },
		"Sigmoid":    func() error { return tensor.Sigmoid(dst, x) },
		"ScaleShift": func() error { return tensor.ScaleShift(dst, x, 1.1, 0.3) },
		"LogSoftmax": func() error { return tensor.LogSoftmax(dst, x, 2) },
		"Softmax":    func() error { return tensor.Softmax(dst, x, 1) },
		"Sum":        func() error { return tensor.Sum(dst.Select(0, 0).Select(0, 0).Select(0, 0), x) },
		"Mean":       func() error { return tensor.Mean(dst.Select(0, 0).Select(1, 0), x, 0, 2) },
		"LogSumExp":  func() error { return tensor.LogSumExp(dst.Select(0, 0).Select(0, 0), x, 0, 1) },
		"ArgMax":     func() error { return tensor.ArgMax(idx.Select(1, 0), x, 1) },
		"Rank":       func() error { return tensor.Rank(idx, x, 1, kernels.Ascending) },
		"TopK":       func() error { return tensor.TopK(dst.Slice(2, 0, 2), tensor.View[int]{}, x, 2, 2, kernels.Descending) },
		"Take":       func() error { return tensor.Take(dst, x, idx.Select(0, 0).Select(0, 0), 2, kernels.Wrap) },
		"Pow":        func() error { return tensor.Pow(dst, x, top) },
		"Quotient":   func() error { return tensor.Quotient(dst, x, top) },
		"Range":      func() error { return tensor.Range(dst, 1, 0.1) },
		"Cast":       func() error { return tensor.Cast(idx, tensor.Scalar[int64](1<<40+3)) },
		"RoundToOdd": func() error { return tensor.RoundToOdd(dst, idx) },
		"Sin":        func() error { return tensor.Sin(dst, x) },
		"IsNaN":      func() error { return tensor.IsNaN(less, top) },
		"Xor":        func() error { return tensor.Xor(less, less, cond) },
		"Any":        func() error { return tensor.Any(less.Select(0, 0).Select(0, 0), cond) },
		"Variance":   func() error { return tensor.Variance(dst.Select(0, 0).Select(1, 0), x, 1, 0, 2) },
		"Product":    func() error { return tensor.Product(dst.Select(0, 0), x, 0) },
		"CumSum":     func() error { return tensor.CumSum(dst, x, 1) },
		"CumMax":     func() error { return tensor.CumMax(dst, x, 1) },
		"Atan2":      func() error { return tensor.Atan2(dst, x, top) },
		"Bitwise":    func() error { return tensor.Bitwise(idx, idx, tensor.Scalar[int32](1), tensor.ShiftRightLogical) },
		"OnesCount":  func() error { return tensor.OnesCount(idx, idx) },
		"ReduceBits": func() error {
			return tensor.ReduceBits(idx.Select(0, 0).Select(0, 0), idx.Slice(0, 1, 3), tensor.BitXor, 0, 1)
		},
		"ArgMin":         func() error { return tensor.ArgMin(idx.Select(0, 0), x, 0) },
		"Scatter":        func() error { return tensor.Scatter(dst, x, idx.Select(0, 0).Select(0, 0), 2, kernels.Wrap) },
		"ScatterAlong":   func() error { return tensor.ScatterAlong(dst, x, idx, 1, kernels.Wrap) },
		"MergeAlong":     func() error { return tensor.MergeAlong(dst, x, idx, 1, kernels.Wrap, tensor.MergeMultiply) },
		"TakeND":         func() error { return tensor.TakeND(dst, x, idx.Select(1, 0).Slice(1, 0, 1), 0, kernels.Wrap) },
		"Band":           func() error { return tensor.Band(dst, x, -1, 2) },
		"TakeAlongGrad":  func() error { return tensor.TakeAlongGrad(dst, x, idx, 1, kernels.Clamp) },
		"Pad":            func() error { return tensor.Pad(dst, x, []int{0, 1, -1}, []int{0, -1, 1}, kernels.PadReflect, 0) },
		"PadGrad":        func() error { return tensor.PadGrad(dst, x, []int{0, 2, 1}, []int{0, -2, -1}, kernels.PadEdge) },
		"Concat":         func() error { return tensor.Concat(dst, 2, x.Slice(2, 1, x.Size(2)), x.Slice(2, 0, 1)) },
		"Repeat":         func() error { return tensor.Repeat(dst, x.Slice(1, 0, 1), 1, x.Size(1)) },
		"Tile":           func() error { return tensor.Tile(dst, top.Slice(1, 0, 1), x.Size(0), 1, x.Size(2)) },
		"MinimumGrad":    func() error { return tensor.MinimumGrad(view32{}, dst.Select(0, 0), x, x, top) },
		"WhereGrad":      func() error { return tensor.WhereGrad(view32{}, dst, x, cond) },
		"ClipGrad":       func() error { return tensor.ClipGrad(dst, x, x, view32{}, top) },
		"SoftmaxGrad":    func() error { return tensor.SoftmaxGrad(dst, x, x, 0) },
		"LogSoftmaxGrad": func() error { return tensor.LogSoftmaxGrad(dst, x, x, 2) },
	}
}

func TestNothingAllocatesOnceWarm(t *testing.T) {
	if testing.Short() {
		t.Skip("allocation does not depend on the back end")
	}
	for seed := range 4 {
		testkit.UseWorkers(t, 1+seed%2)
		d, shape := draw{t, testkit.Rand(seed)}, []int{9, 30, 5}
		dst, x, idx := normal[float32](d, shape).view(), normal[float32](d, shape).view(), numbers[int32](d, shape).view()
		if seed >= 2 {
			dst, x, idx = dst.Reverse(0), x.Reverse(2), idx.Reverse(1)
		}
		for name, call := range calls(dst, x, idx) {
			testkit.NoAllocations(t, name, call)
		}
	}
}

func TestBitsDependNeitherOnWorkersNorOnStrides(t *testing.T) {
	shapes := [][]int{{9, 7, 3}, {3, 70, 130}, {70, 260, 4}}
	testkit.EachLevel(t, func(t *testing.T) {
		for seed, shape := range shapes[:choose(testing.Short(), 1, len(shapes))] {
			d := draw{t, testkit.Rand(seed)}
			x, indices := normal[float32](d, shape), numbers[int32](d, shape)
			results := func(workers int, x view32) map[string][]byte {
				testkit.UseWorkers(t, workers)
				all, dst, idx := map[string][]byte{}, make([]float32, x.Len()), make([]int32, x.Len())
				for name, call := range calls(tensor.Of(dst, shape...), x, tensor.Of(idx, shape...)) {
					clear(dst)
					copy(idx, indices.data)
					testkit.Must(t, call())
					all[name] = slices.Concat(elem.Slice[byte](dst), elem.Slice[byte](idx))
				}
				return all
			}
			want := results(1, x.view())
			for name, got := range results(5, input(d, x)) {
				if !slices.Equal(got, want[name]) {
					t.Errorf("%s gives other bits for the shape %v", name, shape)
				}
			}
		}
	})
}

func TestStreamingChangesNoBits(t *testing.T) {
	testkit.StreamEverything(t)
	testkit.EachLevel(t, func(t *testing.T) {
		for _, softmax := range []func(dst, x view32, axis int) error{tensor.Softmax[float32], tensor.LogSoftmax[float32]} {
			x, streamed := tensor.Of(testkit.Normal[float32](testkit.Rand(1), 19*480), 19, 480), make([]float32, 19*480)
			testkit.Must(t, softmax(tensor.Of(streamed, 19, 480), x, 0))
			testkit.Must(t, softmax(x, x, 0)) // in place, it never streams
			testkit.Equal(t, "the result", streamed, x.Data())
		}
	})
}

func TestLongSums(t *testing.T) {
	if testing.Short() {
		t.Skip("large")
	}
	property(t, 1, func(d draw) {
		x := normal[float32](d, []int{70_001, 3})
		for _, kept := range [][]int{{1, 1}, {1, 3}} {
			dst := output[float32](d, kept)
			err := tensor.Sum(dst.View, x.view(), []int{0, 1}[:choose(kept[1] == 1, 2, 1)]...)
			testkit.Near(d, "Sum", dst.result(d, err), folded(x, kept, 0, plus), 1e-3, 0)
		}
	})
}
