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

// script turns a fuzzer's bytes into arguments. Zeros, which follow its end, give valid ones.
type script []byte

func (s *script) next(n int) int {
	if len(*s) == 0 {
		return 0
	}
	b := (*s)[0]
	*s = (*s)[1:]
	return int(b) % n
}

// near returns the usual value, most of the time.
func (s *script) near(usual int) int {
	odd := []int{0, 1, -1, usual + 1, usual - 1, -usual, 2 * usual, 9, math.MaxInt, math.MinInt, math.MaxInt / 2}
	if at := s.next(256) - (256 - len(odd)); at >= 0 {
		return odd[at]
	}
	return usual
}

func (s *script) allNear(usual []int) []int {
	return mapped(usual, s.near)[:min(len(usual), max(0, s.near(len(usual))))]
}

// viewIn returns a view of about the given shape, at about the given offset.
func viewIn[T tensor.Element](s *script, memory []T, offset int, shape []int) tensor.View[T] {
	strides, step := make([]int, len(shape)), 1+s.next(2)
	for axis := range slices.Backward(shape) {
		strides[axis], step = step, step*shape[axis]
	}
	v := tensor.Strided(memory, s.near(offset), s.allNear(shape), s.allNear(strides))
	if s.next(4) == 1 && len(shape) > 0 {
		return v.Reverse(s.near(0))
	}
	return v
}

// packed copies a view index by index.
func packed[T tensor.Element](t *testing.T, v tensor.View[T]) tensor.View[T] {
	if v.Len() == 0 {
		return v
	}
	return build(v.Shape(), func(i []int) T {
		value, err := v.At(i...)
		testkit.Must(t, err)
		return value
	}).view()
}

// fuzzed is an operator with its other arguments, and the shapes that suit it.
type fuzzed struct {
	dst, a, idx []int
	call        func(dst, a, b view32, idx tensor.View[int]) error
}

func operator(s *script, shape []int) fuzzed {
	type positions = tensor.View[int]
	at := s.next(len(shape))
	axis, n, mode := s.near(at), s.near(2), s.near(s.next(4))
	ones := slices.Repeat([]int{1}, len(shape))
	before, after, padded := s.allNear(ones), s.allNear(ones), mapped(shape, func(size int) int { return size + 2 })
	two, doubled, reduced := with(shape, at, 2), with(shape, at, 2*shape[at]), without(shape, at)
	indexMode, padMode := tensor.IndexMode(mode), tensor.PadMode(mode)
	all := []fuzzed{
		{shape, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Copy(dst, a) }},
		{shape, shape[at:], nil, func(dst, a, b view32, _ positions) error { return tensor.Subtract(dst, a, b) }},
		{shape, shape, nil, func(dst, a, b view32, _ positions) error { return tensor.Clip(dst, a, b, view32{}) }},
		{shape, shape, nil, func(dst, a, b view32, _ positions) error { return tensor.ClipGrad(dst, b, a, view32{}, b) }},
		{shape[at:], shape[at:], nil, func(dst, a, b view32, _ positions) error { return tensor.MaximumGrad(dst, view32{}, b, a, b) }},
		{shape, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.LogSoftmax(dst, a, axis) }},
		{shape, shape, nil, func(dst, a, b view32, _ positions) error { return tensor.SoftmaxGrad(dst, a, b, axis) }},
		{reduced, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Mean(dst, a, axis) }},
		{nil, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Max(dst, a) }},
		{two, shape, nil, func(dst, a, _ view32, _ positions) error {
			return tensor.TopK(dst, positions{}, a, axis, n, tensor.Order(mode))
		}},
		{two, shape, []int{2}, func(dst, a, _ view32, idx positions) error { return tensor.Take(dst, a, idx, axis, indexMode) }},
		{shape, two, []int{2}, func(dst, a, _ view32, idx positions) error { return tensor.TakeGrad(dst, a, idx, axis, indexMode) }},
		{two, shape, two, func(dst, a, _ view32, idx positions) error { return tensor.TakeAlong(dst, a, idx, axis, indexMode) }},
		{shape, two, two, func(dst, a, _ view32, idx positions) error { return tensor.TakeAlongGrad(dst, a, idx, axis, indexMode) }},
		{reduced, shape, reduced, func(dst, a, _ view32, idx positions) error { return tensor.Pick(dst, a, idx, axis, indexMode) }},
		{padded, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Pad(dst, a, before, after, padMode, 1) }},
		{shape, padded, nil, func(dst, a, _ view32, _ positions) error { return tensor.PadGrad(dst, a, before, after, padMode) }},
		{doubled, shape, nil, func(dst, a, b view32, _ positions) error { return tensor.Concat(dst, axis, a, b) }},
		{slices.Insert(slices.Clone(shape), at, 2), shape, nil, func(dst, a, b view32, _ positions) error { return tensor.Stack(dst, axis, a, b) }},
		{doubled, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Repeat(dst, a, axis, n) }},
		{doubled, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Tile(dst, a, with(ones, at, n)...) }},
		{shape, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Tanh(dst, a) }},
		{shape, shape[at:], nil, func(dst, a, b view32, _ positions) error { return tensor.Pow(dst, a, b) }},
		{shape, shape[at:], nil, func(dst, a, b view32, _ positions) error { return tensor.Mod(dst, b, a) }},
		{reduced, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Product(dst, a, axis) }},
		{reduced, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.Variance(dst, a, n, axis) }},
		{shape, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.CumSum(dst, a, axis) }},
		{shape, shape, nil, func(dst, a, _ view32, _ positions) error { return tensor.ExclusiveCumSum(dst, a, axis) }},
		{shape, two, []int{2}, func(dst, a, _ view32, idx positions) error { return tensor.Scatter(dst, a, idx, axis, indexMode) }},
		{shape, two, two, func(dst, a, _ view32, idx positions) error { return tensor.ScatterAlong(dst, a, idx, axis, indexMode) }},
	}
	return all[s.next(len(all))]
}

// FuzzAPI gives the operators arbitrary views of one slice. A call must fail and
// change nothing, or change only dst, to what it gives on packed copies: the
// property tests compare that with their references.
func FuzzAPI(f *testing.F) {
	for seed := range testkit.Trials(400) {
		r := testkit.Rand(seed)
		f.Add(build([]int{80}, func([]int) byte { return byte(r.IntN(256)) }).data)
	}
	const part = 700
	values, labels := testkit.Normal[float32](testkit.Rand(0), 3*part), make([]int, part)
	for i := range labels {
		labels[i] = []int{0, 1, 0, 2, -1, 0, math.MinInt}[i%7]
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, levels := (*script)(&data), testkit.Levels(t)
		testkit.Use(t, levels[s.next(len(levels))])
		testkit.UseWorkers(t, 1+s.next(2))
		shape := build([]int{1 + s.next(3)}, func([]int) int { return (1 + s.next(9)) % 5 }).data
		op, memory := operator(s, shape), slices.Clone(values)
		dst, a, b := viewIn(s, memory, 0, op.dst), viewIn(s, memory, part*min(1, s.next(6)), op.a), viewIn(s, memory, 2*part, shape)
		idx := viewIn(s, labels, 0, op.idx)
		if max(dst.Len(), a.Len(), b.Len(), idx.Len()) > len(memory) {
			return // too many to copy here
		}
		want, packedA, packedB := packed(t, dst), packed(t, a), packed(t, b) // a scatter keeps part of dst

		if err := op.call(dst, a, b, idx); err != nil {
			if !slices.ContainsFunc([]error{kernels.ErrShape, kernels.ErrIndex, kernels.ErrOverlap, kernels.ErrArgument},
				func(kind error) bool { return errors.Is(err, kind) }) {
				t.Fatalf("the error %q is of no known kind", err)
			}
			testkit.Equal(t, "the memory after an error", memory, values)
			return
		}
		testkit.Must(t, op.call(want, packedA, packedB, packed(t, idx)))
		testkit.Equal(t, "dst", packed(t, dst).Data(), want.Data())
		testkit.Must(t, tensor.Fill(dst, 0))
		changed := 0
		for i := range memory {
			changed += choose(memory[i] != values[i], 1, 0)
		}
		if changed != dst.Len() {
			t.Fatalf("%d elements have changed, want the %d of dst", changed, dst.Len())
		}
	})
}
