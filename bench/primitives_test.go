package main

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

// timePrimitive times a call that reads so many float32s, on each level.
func timePrimitive(b *testing.B, name string, floats int, call func() error) {
	for _, level := range testkit.Levels(b) {
		b.Run(name+"/isa="+level.String(), func(b *testing.B) {
			testkit.Use(b, level)
			testkit.Must(b, call())
			b.SetBytes(int64(4 * floats))
			for b.Loop() {
				_ = call()
			}
		})
	}
}

func BenchmarkArithmetic(b *testing.B) {
	const n = 32 << 10
	r := testkit.Rand(1)
	x, y, dst := testkit.Normal[float32](r, n), testkit.Normal[float32](r, n), make([]float32, n)
	testkit.Must(b, kernels.Abs(y, y))
	bytes, halves, brains := make([]uint8, n), make([]kernels.Float16, n), make([]kernels.BFloat16, n)
	timePrimitive(b, "Add", 2*n, func() error { return kernels.Add(dst, x, y) })
	timePrimitive(b, "Exp", n, func() error { return kernels.Exp(dst, x) })
	timePrimitive(b, "Log", n, func() error { return kernels.Log(dst, y) })
	timePrimitive(b, "Sigmoid", n, func() error { return kernels.Sigmoid(dst, x) })
	timePrimitive(b, "ToUint8", n, func() error { return kernels.Convert(bytes, x) })
	timePrimitive(b, "ToFloat16", n, func() error { return kernels.ToFloat16(halves, x) })
	timePrimitive(b, "ToBFloat16", n, func() error { return kernels.ToBFloat16(brains, x) })
}

func BenchmarkReduceRows(b *testing.B) {
	for _, shape := range [][2]int{{8732, 4}, {8732, 7}, {8732, 21}, {256, 1000}, {1, 32 << 10}} {
		rows, cols := shape[0], shape[1]
		x, dst, size := testkit.Normal[float32](testkit.Rand(1), rows*cols), make([]float32, rows), fmt.Sprintf("/%dx%d", rows, cols)
		timePrimitive(b, "Sum"+size, len(x), func() error { return kernels.SumRows(dst, x, cols) })
		timePrimitive(b, "Max"+size, len(x), func() error { return kernels.MaxRows(dst, x, cols) })
		timePrimitive(b, "LogSumExp"+size, len(x), func() error { return kernels.LogSumExpRows(dst, x, cols) })
	}
}

func BenchmarkTranspose(b *testing.B) {
	for _, shape := range [][2]int{{256, 256}, {1000, 1000}, {1024, 1024}, {84, 8400}, {8400, 6}, {6, 8400}, {640 * 640, 3}, {3, 640 * 640}} {
		rows, cols := shape[0], shape[1]
		x, dst := testkit.Normal[float32](testkit.Rand(1), rows*cols), make([]float32, rows*cols)
		timePrimitive(b, fmt.Sprintf("%dx%d", rows, cols), len(x), func() error { return kernels.Transpose(dst, x, cols) })
	}
}

func BenchmarkScatterAdd(b *testing.B) {
	const count, rows = 8192, 1000
	r, idx := testkit.Rand(1), make([]int64, count)
	for i := range idx {
		idx[i] = r.Int64N(rows)
	}
	for _, cols := range []int{1, 64} {
		x, dst := testkit.Normal[float32](r, count*cols), make([]float32, rows*cols)
		timePrimitive(b, fmt.Sprintf("%dx%d", count, cols), len(x), func() error { return kernels.ScatterAddRows(dst, x, cols, idx, kernels.Strict) })
	}
}
