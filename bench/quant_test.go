package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/metric"
	"github.com/lanes/lanes/kernels/quant"
)

// timeOnOneWorker times call, which covers so many bytes, at each level.
func timeOnOneWorker(b *testing.B, name string, bytes int, call func() error) {
	for _, level := range testkit.Levels(b) {
		b.Run(name+"/isa="+level.String(), func(b *testing.B) {
			testkit.Use(b, level)
			testkit.UseWorkers(b, 1)
			b.SetBytes(int64(bytes))
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkQuant(b *testing.B) {
	const n = 256 << 10
	x, y, q := testkit.Normal[float32](testkit.Rand(1), n), make([]float32, n), make([]int8, n)
	scales := slices.Repeat([]float32{0.03}, 64)
	quantizer, err := quant.NewQuantizer(quant.DefaultConfig())
	testkit.Must(b, err)

	timeOnOneWorker(b, "AbsMaxFake", 8*n, func() error {
		_, err := quantizer.QuantizeDequantize(y, x)
		return err
	})
	timeOnOneWorker(b, "QuantizeDequantize", 8*n, func() error { return quant.QuantizeDequantize(y, x, 3, 8) })
	timeOnOneWorker(b, "Quantize", 5*n, func() error { return quant.Quantize(q, x, 3, 8) })
	timeOnOneWorker(b, "Dequantize", 5*n, func() error { return quant.Dequantize(y, q, 3, 127) })
	timeOnOneWorker(b, "StraightThrough", 8*n, func() error { return quant.StraightThrough(y, x) })
	timeOnOneWorker(b, "QuantizeAffine", 5*n, func() error { return quant.QuantizeAffine(q, x, 0.03, 5) })
	timeOnOneWorker(b, "QuantizeChannels", 5*n, func() error { return quant.QuantizeChannels(q, x, scales, nil, 1) })
	timeOnOneWorker(b, "DequantizeChannels", 5*n, func() error { return quant.DequantizeChannels(y, q, scales, nil, 256) })
}

func BenchmarkNarrowChannels(b *testing.B) {
	const n = 256 << 10
	for _, inner := range []int{1, 2, 3, 4, 7, 9, 17, 49} {
		for _, channels := range []int{512, n / inner} {
			x := testkit.Normal[float32](testkit.Rand(1), n/(channels*inner)*channels*inner)
			q, scales, zeros := make([]int8, len(x)), slices.Repeat([]float32{0.03}, channels), make([]int8, channels)
			name := fmt.Sprintf("%dx%dx%d", len(x)/(channels*inner), channels, inner)
			timeOnOneWorker(b, "Quantize/"+name, 5*len(x), func() error { return quant.QuantizeChannels(q, x, scales, zeros, inner) })
			timeOnOneWorker(b, "Dequantize/"+name, 5*len(x), func() error { return quant.DequantizeChannels(x, q, scales, zeros, inner) })
		}
	}
}

// BenchmarkRangeAbsMax times steps at which the value that leaves the window is its largest.
func BenchmarkRangeAbsMax(b *testing.B) {
	for _, window := range []int{16, 1 << 16} {
		for _, c := range []struct {
			name         string
			start, decay float32
		}{{"steady", 1, 1}, {"falling", 1e30, 1 - 1e-6}, {"zero", 1, 0}} {
			quantizer, err := quant.NewQuantizer(quant.Config{Rule: quant.RangeAbsMax, Bits: 8, Window: window})
			testkit.Must(b, err)
			x := []float32{c.start}
			step := func() error {
				_, err := quantizer.Observe(x)
				x[0] *= c.decay
				return err
			}
			for range window {
				testkit.Must(b, step())
			}
			timeOnOneWorker(b, fmt.Sprintf("%s_%d", c.name, window), 4, step)
		}
	}
}

func BenchmarkInt8Product(b *testing.B) {
	for _, s := range []struct{ items, in, out, inner int }{
		{1, 1024, 1000, 1}, {300, 128, 128, 1}, {1, 256, 128, 169},
		{1, 1024, 1000, 2}, {150, 128, 128, 2}, {43, 128, 128, 7}, {19, 128, 128, 16}, {12, 128, 128, 25}, {4096, 8, 8, 3}, {768, 8, 8, 16},
	} {
		name := fmt.Sprintf("%dx%dx%d_to_%d", s.items, s.in, s.inner, s.out)
		r, positions := testkit.Rand(1), s.items*s.inner
		x, w := testkit.Normal[float32](r, positions*s.in), testkit.Normal[float32](r, s.out*s.in)
		q, sums, y := make([]int8, len(x)), make([]int32, positions*s.out), make([]float32, positions*s.out)
		testkit.Must(b, quant.Quantize(q, x, 3, 8))

		model, err := quant.NewModel(quant.DefaultModelConfig())
		testkit.Must(b, err)
		testkit.Must(b, model.Freeze(map[string][]float32{"w": w}))
		testkit.Must(b, model.ConvertToInt8())
		layer, err := model.Layer("w", "x", s.in, quant.OutIn)
		testkit.Must(b, err)
		bytes, err := quant.AppendWeight[int8](nil, model, "w")
		testkit.Must(b, err)
		matrix, err := quant.NewMatrix(bytes, s.in, quant.OutIn)
		testkit.Must(b, err)

		timeOnOneWorker(b, "MatMul/"+name, len(x)+len(w)+4*len(y), func() error { return quant.MatMul(sums, q, 0, matrix, s.inner) })
		timeOnOneWorker(b, "Forward/"+name, 4*len(x)+len(w)+4*len(y), func() error { return layer.Forward(y, x, nil, s.inner) })
	}
}

func BenchmarkCTR(b *testing.B) {
	const n = 32 << 10
	r, predictions, labels := testkit.Rand(1), make([]float32, n), make([]float32, n)
	for i := range n {
		predictions[i], labels[i] = r.Float32(), float32(r.IntN(2))
	}
	var ctr metric.CTR
	timeOnOneWorker(b, "Update", 8*n, func() error { return ctr.Update(predictions, labels) })
}
