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

// holds checks that a view has the shape and the elements of want, through At and through its raw layout.
func holds(d draw, name string, v tensor.View[float32], want dense[float32]) {
	d.Helper()
	testkit.Must(d, v.Err())
	testkit.Equal(d, name+"'s shape", v.Shape(), want.shape)
	raw := tensor.Strided(v.Data(), v.Offset(), v.Shape(), v.Strides())
	for _, v := range []tensor.View[float32]{v, raw} {
		testkit.Equal(d, name, build(want.shape, func(i []int) float32 {
			value, err := v.At(i...)
			testkit.Must(d, err)
			return value
		}).data, want.data)
	}
	if v.IsContiguous() {
		testkit.Equal(d, name+"'s data", v.Data(), want.data)
	}
	if v.Len() != len(want.data) || v.Rank() != len(want.shape) || v.IsAbsent() {
		d.Fatalf("%s has %d elements and rank %d, want the shape %v", name, v.Len(), v.Rank(), want.shape)
	}
}

func TestAccessors(t *testing.T) {
	v := tensor.Of(make([]float32, 24), 2, 3, 4).Slice(1, 1, 3).Reverse(2)
	testkit.Equal(t, "sizes, strides and span",
		[]int{v.Size(0), v.Size(-1), v.Size(3), v.Stride(0), v.Stride(-1), v.Stride(-4), v.Offset(), len(v.Data())},
		[]int{2, 4, 0, 12, -1, 0, 3, 20})
	holds(draw{T: t}, "Scalar", tensor.Scalar[float32](3).Expand(2), dense[float32]{[]int{2}, []float32{3, 3}})
	if tensor.Of[bool](nil, 0).IsAbsent() || !(tensor.View[bool]{}).IsAbsent() {
		t.Error("want the zero View absent, and an empty one present")
	}
}

func TestViewMethods(t *testing.T) {
	for seed := range testkit.Trials(100) {
		d := draw{t, testkit.Rand(seed)}
		x := normal[float32](d, d.shapeWithin(1, 40))
		v := input(d, x)
		axis, name := d.axis(len(x.shape))
		size := x.shape[axis]
		along := func(size int, source func(i int) int) dense[float32] {
			return build(with(x.shape, axis, size), func(i []int) float32 { return x.at(with(i, axis, source(i[axis]))) })
		}
		holds(d, "Reverse", v.Reverse(name), along(size, func(i int) int { return size - 1 - i }))
		holds(d, "Step", v.Step(name, 3), along((size+2)/3, func(i int) int { return 3 * i }))
		cut := d.r.IntN(size + 1)
		parts, err := v.Split(nil, name, cut, size-cut)
		testkit.Must(t, err)
		holds(d, "Split", parts[0], along(cut, func(i int) int { return i }))
		holds(d, "Split", parts[1], along(size-cut, func(i int) int { return cut + i }))
		if cut < size {
			one := dense[float32]{without(x.shape, axis), along(1, func(int) int { return cut }).data}
			holds(d, "Select", v.Select(name, cut), one)
			holds(d, "Squeeze", v.Slice(name, cut, cut+1).Squeeze(name), one)
			holds(d, "Expand", v.Select(name, cut).Unsqueeze(name).Expand(x.shape...), along(size, func(int) int { return cut }))
		}
		order := d.r.Perm(len(x.shape))
		holds(d, "Transpose", v.Transpose(order...), build(mapped(order, func(axis int) int { return x.shape[axis] }), func(i []int) float32 {
			source := make([]int, len(i))
			for at, axis := range order {
				source[axis] = i[at]
			}
			return x.at(source)
		}))
	}
}

// hasStrides reports whether some strides put the elements of a shape at the given positions.
func hasStrides(positions, shape []int) bool {
	for i, index := range indices(shape) {
		at := positions[0]
		for axis, steps := range index {
			if steps > 0 {
				at += steps * (positions[count(shape[axis+1:])] - positions[0])
			}
		}
		if at != positions[i] {
			return false
		}
	}
	return true
}

func TestReshapeWorksWhereverStridesAllow(t *testing.T) {
	for seed := range testkit.Trials(300) {
		d := draw{t, testkit.Rand(seed)}
		factorise := func() []int {
			shape := slices.Repeat([]int{1}, 1+d.r.IntN(4))
			for _, factor := range []int{2, 2, 2, 3} {
				shape[d.r.IntN(len(shape))] *= factor
			}
			return shape
		}
		x, shape := normal[float32](d, factorise()), factorise()
		p := place(d, x)
		if v := p.Reshape(with(shape, d.r.IntN(len(shape)), -1)...); hasStrides(p.positions, shape) {
			holds(d, "Reshape", v, dense[float32]{shape, x.data})
		} else {
			testkit.Refused(t, v.Err(), kernels.ErrShape, "without a copy")
		}
	}
}

func TestWrongViewsCarryTheirError(t *testing.T) {
	data := make([]float32, 6)
	x := tensor.Of(data, 2, 3)
	for _, c := range []struct {
		view  tensor.View[float32]
		kind  error
		words string
	}{
		{tensor.Of(data, 2, 4), kernels.ErrShape, "len(data) is 6, want 8"},
		{tensor.Of(data), kernels.ErrShape, "len(data) is 6, want 1"},
		{tensor.Of(data, -2, -3), kernels.ErrShape, "size -2"},
		{tensor.Of(data[:0], math.MaxInt, 0, 2), kernels.ErrShape, "overflows"},
		{tensor.Of(data, 1, 1, 1, 1, 1, 1, 1, 1, 6), kernels.ErrShape, "9 axes"},
		{tensor.Strided(data, 0, []int{2, 3}, []int{4, 1}), kernels.ErrShape, "leaves data"},
		{tensor.Strided(data, 1, []int{3}, []int{-1}), kernels.ErrShape, "leaves data"},
		{tensor.Strided(data, 0, []int{3}, []int{math.MinInt}), kernels.ErrShape, "leaves data"},
		{tensor.Strided(data, 0, []int{5}, []int{math.MaxInt/2 + 1}), kernels.ErrShape, "leaves data"},
		{tensor.Strided(data, 6, nil, nil), kernels.ErrShape, "offset 6"},
		{tensor.Strided(data, 0, []int{3}, nil), kernels.ErrShape, "len(strides) is 0"},
		{x.Reshape(4, -1), kernels.ErrShape, "6 elements"},
		{x.Reshape(-1, -1), kernels.ErrShape, "size -1"},
		{x.Slice(0, 0, 0).Reshape(0, -1), kernels.ErrShape, "determines 0 elements"},
		{x.Slice(1, 2, 4), kernels.ErrShape, "2:4"},
		{x.Slice(2, 0, 1), kernels.ErrShape, "the axis is 2, want -2 to 1"},
		{x.Step(0, 0), kernels.ErrArgument, "step is 0"},
		{x.Select(0, 2), kernels.ErrIndex, "position is 2"},
		{x.Transpose(0, -2), kernels.ErrShape, "[0 -2]"},
		{x.Transpose(0), kernels.ErrShape, "[0]"},
		{x.Expand(2, 6), kernels.ErrShape, "broadcasts to [2 6]"},
		{x.Squeeze(1), kernels.ErrShape, "size 3"},
		{x.Reshape(1, 1, 1, 1, 1, 1, 1, 6).Unsqueeze(0), kernels.ErrShape, "9 axes"},
		{tensor.View[float32]{}.Reverse(0), kernels.ErrArgument, "absent"},
	} {
		v := c.view.Transpose().Unsqueeze(0).Reshape(-1)
		if v.IsAbsent() || v.Len() != 0 || !errors.Is(v.Err(), c.view.Err()) {
			t.Errorf("the view for %q is absent, has elements or has lost its error: %v", c.words, v.Err())
		}
		testkit.Refused(t, tensor.Clip(x, x, v, tensor.View[float32]{}), c.kind, "tensor.Clip: lo", c.words)
	}
	_, err := x.Split(nil, 1, 2, 2)
	testkit.Refused(t, err, kernels.ErrShape, "[2 2]", "parts of 3")
	_, err = x.At(0, 3)
	testkit.Refused(t, err, kernels.ErrIndex, "[0 3]")
}

func TestOverlapIsExact(t *testing.T) {
	memory := make([]int32, 200)
	for i := range memory {
		memory[i] = int32(i)
	}
	for seed := range testkit.Trials(500) {
		d := draw{t, testkit.Rand(seed)}
		shape := []int{1 + d.r.IntN(4), 1 + d.r.IntN(4)}
		at := func() (tensor.View[int32], []int32) {
			step := d.oneOf(1, 2, 3, -1, -2)
			offset, strides := 70+d.r.IntN(12), []int{d.oneOf(12, 13, -12), step}
			return tensor.Strided(memory, offset, shape, strides),
				build(shape, func(i []int) int32 { return int32(offset + i[0]*strides[0] + i[1]*step) }).data
		}
		dst, written := at()
		x, read := at()
		err := tensor.Copy(dst, x)
		if !slices.Equal(written, read) && slices.ContainsFunc(written, func(at int32) bool { return slices.Contains(read, at) }) {
			testkit.Refused(t, err, kernels.ErrOverlap, "dst and x")
		} else {
			testkit.Must(t, err)
		}
	}
}
