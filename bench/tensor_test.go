package main

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/lanes/lanes/bench/internal/stopwatch"
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func normalTensor(shape ...int) tensor.View[float32] { return normalView[float32](shape...) }

func normalView[T tensor.Float](shape ...int) tensor.View[T] {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.Of(testkit.Normal[T](testkit.Rand(n), n), shape...)
}

func indexTensor(limit int, shape ...int) tensor.View[int64] {
	r, idx := testkit.Rand(limit), make([]int64, normalTensor(shape...).Len())
	for i := range idx {
		idx[i] = r.Int64N(int64(limit))
	}
	return tensor.Of(idx, shape...)
}

// timeTensor times a call on n float32 elements, on every level.
func timeTensor(b *testing.B, name string, workers, n int, call func() error) {
	for _, level := range testkit.Levels(b) {
		b.Run(name+"/isa="+level.String(), func(b *testing.B) {
			testkit.Use(b, level)
			dispatch.SetWorkers(workers)
			defer dispatch.SetWorkers(0)
			testkit.Must(b, call())
			b.SetBytes(4 * int64(n))
			b.ReportAllocs()
			for b.Loop() {
				_ = call()
			}
		})
	}
}

// timeInTurns returns the median nanoseconds of two calls that take turns.
func timeInTurns(b *testing.B, turn time.Duration, first, second func() error) (firstTime, secondTime float64) {
	firstTurns, err := stopwatch.Start(stopwatch.Loop(first), turn)
	testkit.Must(b, err)
	secondTurns, err := stopwatch.Start(stopwatch.Loop(second), turn)
	testkit.Must(b, err)
	for b.Loop() {
		testkit.Must(b, errors.Join(firstTurns.Turn(), secondTurns.Turn()))
	}
	return firstTurns.Median(), secondTurns.Median()
}

// timeExtra reports the medians of two calls, and by how much the second is slower.
func timeExtra(b *testing.B, flat, view func() error) {
	flatTime, viewTime := timeInTurns(b, 200*time.Microsecond, flat, view)
	b.ReportMetric(viewTime, "ns/op")
	b.ReportMetric(flatTime, "flat-ns/op")
	b.ReportMetric(viewTime-flatTime, "extra-ns/op")
	b.ReportMetric(testing.AllocsPerRun(100, func() { _ = view() }), "allocs/call")
}

// BenchmarkTensorOverhead pairs contiguous tensor calls with flat ones, on so little data that the difference shows.
func BenchmarkTensorOverhead(b *testing.B) {
	dst, x, y := normalTensor(2, 4, 8), normalTensor(2, 4, 8), normalTensor(2, 4, 8)
	cond, labels, best := tensor.Of(make([]bool, 64), 2, 4, 8), indexTensor(8, 2, 4), indexTensor(8, 2, 4)
	one, lo, hi := normalTensor(2, 4), tensor.Scalar[float32](0), tensor.Scalar[float32](1)
	out, in, other, mask, idx, picked := dst.Data(), x.Data(), y.Data(), cond.Data(), labels.Data(), one.Data()
	positions, padded, widths, taken := best.Data(), normalTensor(2, 6, 10), []int{0, 1, 1}, normalTensor(2, 4, 2, 4)
	table, paddedOut := x.Reshape(8, 2, 4), padded.Data()
	pair := func(name string, flat, view func() error) {
		b.Run(name, func(b *testing.B) { timeExtra(b, flat, view) })
	}
	pair("Add", func() error { return kernels.Add(out, in, other) }, func() error { return tensor.Add(dst, x, y) })
	pair("Where", func() error { return kernels.Where(out, mask, in, other) }, func() error { return tensor.Where(dst, cond, x, y) })
	pair("Clip", func() error { return kernels.Clip(out, in, 0, 1) }, func() error { return tensor.Clip(dst, x, lo, hi) })
	pair("LogSoftmax", func() error { return kernels.LogSoftmax(out, in, 8) }, func() error { return tensor.LogSoftmax(dst, x, -1) })
	pair("Sum", func() error { return kernels.SumRows(picked, in, 8) }, func() error { return tensor.Sum(one, x, -1) })
	pair("ArgMax", func() error { return kernels.ArgMax(positions, in, 8) }, func() error { return tensor.ArgMax(best, x, -1) })
	values, top := one.Unsqueeze(-1), best.Unsqueeze(-1)
	pair("TopK", func() error { return kernels.TopK(picked, positions, in, 8, 1, kernels.Descending) },
		func() error { return tensor.TopK(values, top, x, -1, 1, kernels.Descending) })
	sorted := indexTensor(8, 2, 4, 8)
	order := sorted.Data()
	pair("ArgSort", func() error { return kernels.ArgSort(order, in, 8, kernels.Ascending) },
		func() error { return tensor.ArgSort(sorted, x, -1, kernels.Ascending) })
	pair("Pick", func() error { return kernels.Pick(picked, in, 8, idx, kernels.Strict) },
		func() error { return tensor.Pick(one, x, labels, -1, kernels.Strict) })
	pair("Take", func() error { return kernels.GatherRows(out, in, 8, idx, kernels.Strict) },
		func() error { return tensor.Take(taken, table, labels, 0, kernels.Strict) })
	pair("Pad", func() error { return kernels.Pad2D(paddedOut, in, 4, 8, kernels.Uniform2D(1), kernels.PadEdge, 0) },
		func() error { return tensor.Pad(padded, x, widths, widths, kernels.PadEdge, 0) })
}

// BenchmarkTensorLayouts times common layouts on one worker.
func BenchmarkTensorLayouts(b *testing.B) {
	type view = tensor.View[float32]
	run := func(name string, x view, shape []int, call func(dst, x view) error) {
		dst := normalTensor(shape...)
		timeTensor(b, name, 1, max(x.Len(), dst.Len()), func() error { return call(dst, x) })
	}
	same := func(name string, x view, call func(dst, x view) error) { run(name, x, x.Shape(), call) }
	add := func(name string, x, y view) {
		same("Add/"+name, x, func(dst, x view) error { return tensor.Add(dst, x, y) })
	}
	boxes, maps, square := normalTensor(8732, 4), normalTensor(4, 256, 7, 7), normalTensor(256, 256)
	scores, logits, pixels := normalTensor(8732, 21), normalTensor(1, 19, 256, 256), normalTensor(224, 224, 3)
	add("8732x4+8732x4", boxes, normalTensor(8732, 4))
	add("8732x4+4", boxes, normalTensor(4))
	add("8732x4+8732x1", boxes, normalTensor(8732, 1))
	add("8732x2of4", boxes.Slice(1, 0, 2), boxes.Slice(1, 2, 4))
	add("8732x1of4", boxes.Select(1, 0), boxes.Select(1, 2))
	add("8732x21+8732x1", scores, normalTensor(8732, 1))
	add("4x256x7x7+256x1x1", maps, normalTensor(256, 1, 1))
	add("256x256+transposed", square, square.Transpose())
	same("Copy/HWCtoCHW", pixels.Transpose(2, 0, 1), tensor.Copy)
	same("Copy/CHWtoHWC", normalTensor(3, 224, 224).Transpose(1, 2, 0), tensor.Copy)
	same("Copy/RGBtoBGR", pixels.Reverse(2), tensor.Copy)
	same("Copy/mirror", pixels.Reverse(1), tensor.Copy)
	same("Copy/256x256transposed", square.Transpose(), tensor.Copy)
	same("Copy/everyOther", square.Step(0, 2).Step(1, 2), tensor.Copy)
	lo, hi := tensor.Scalar[float32](0), normalTensor(4)
	same("Clip/8732x4", boxes, func(dst, x view) error { return tensor.Clip(dst, x, lo, hi) })
	same("LogSoftmax/1x19x256x256", logits, func(dst, x view) error { return tensor.LogSoftmax(dst, x, 1) })
	same("Softmax/2183x4x4", boxes.Reshape(-1, 4, 4), func(dst, x view) error { return tensor.Softmax(dst, x, 1) })
	same("SoftmaxGrad/8732x21", scores, func(dst, x view) error { return tensor.SoftmaxGrad(dst, x, x, 1) })
	same("LogSoftmaxGrad/8732x21", scores, func(dst, x view) error { return tensor.LogSoftmaxGrad(dst, x, x, 1) })
	same("LogSoftmaxGrad/1x19x256x256", logits, func(dst, x view) error { return tensor.LogSoftmaxGrad(dst, x, x, 1) })
	run("Sum/4x256x7x7toChannels", maps, []int{256}, func(dst, x view) error { return tensor.Sum(dst, x, 0, 2, 3) })
	run("Sum/8732x4toColumns", boxes, []int{4}, func(dst, x view) error { return tensor.Sum(dst, x, 0) })
	labels, order := indexTensor(19, 1, 256, 256), indexTensor(4, 4)
	run("Pick/1x19x256x256", logits, labels.Shape(), func(dst, x view) error { return tensor.Pick(dst, x, labels, 1, kernels.Strict) })
	same("Take/8732x4columns", boxes, func(dst, x view) error { return tensor.Take(dst, x, order, 1, kernels.Strict) })
	run("Concat/8732x4twice", boxes, []int{8732, 8}, func(dst, x view) error { return tensor.Concat(dst, 1, x, x) })
	run("Stack/256x256twice", square, []int{256, 256, 2}, func(dst, x view) error { return tensor.Stack(dst, 2, x, x) })
	widths := []int{0, 1, 1}
	run("PadGrad/64x56x56", normalTensor(64, 58, 58), []int{64, 56, 56}, func(dst, grad view) error {
		return tensor.PadGrad(dst, grad, widths, widths, kernels.PadEdge)
	})
}

// BenchmarkTensorWorkers shows what a second worker gives, and from which size.
func BenchmarkTensorWorkers(b *testing.B) {
	for _, rows := range []int{128, 256, 512, 1024, 4096} {
		dst, x := normalTensor(rows, 1000), normalTensor(rows, 1000)
		for _, workers := range []int{1, 2} {
			timeTensor(b, fmt.Sprintf("LogSoftmax/%dx1000/workers=%d", rows, workers), workers, x.Len(), func() error { return tensor.LogSoftmax(dst, x, 1) })
		}
	}
}
