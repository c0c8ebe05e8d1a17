package main

import (
	"errors"
	"fmt"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func atRate(b *testing.B, name string, flops int64, call func() error) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			testkit.Must(b, call())
		}
		b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
	})
}

// BenchmarkMatMul has the forms that the race of layers lacks: weights that are not packed, as in training, and float64.
func BenchmarkMatMul(b *testing.B) {
	for _, size := range [][3]int{{128, 784, 512}, {1024, 1024, 1024}, {16, 384, 1536}, {4, 768, 768}, {1, 768, 3072}, {2048, 512, 1}, {128, 32, 128}, {4, 4, 4}} {
		rows, depth, cols := size[0], size[1], size[2]
		name, flops := fmt.Sprintf("%dx%dx%d/", rows, depth, cols), 2*int64(rows*depth)*int64(cols)
		dst, left, right := normalTensor(rows, cols), normalTensor(rows, depth), normalTensor(depth, cols)
		times := func(left, right tensor.View[float32]) func() error {
			return func() error { return nn.MatMul(dst, left, right, nn.Epilogue[float32]{}) }
		}
		atRate(b, name+"plain", flops, times(left, right))
		atRate(b, name+"a-transposed", flops, times(left.Reshape(depth, rows).Transpose(), right))
		atRate(b, name+"b-transposed", flops, times(left, right.Reshape(cols, depth).Transpose()))
		wideDst, wideLeft, wideRight := normalView[float64](rows, cols), normalView[float64](rows, depth), normalView[float64](depth, cols)
		atRate(b, name+"float64", flops, func() error { return nn.MatMul(wideDst, wideLeft, wideRight, nn.Epilogue[float64]{}) })
	}
}

// BenchmarkEpilogue sets each kind of fused activation beside the same in a second pass.
func BenchmarkEpilogue(b *testing.B) {
	const rows, channels = 52 * 52, 64
	dst, x, bias := normalTensor(rows, channels), normalTensor(rows, channels), normalTensor(channels)
	weights, err := nn.Pack(normalTensor(channels, channels))
	testkit.Must(b, err)
	for _, c := range []struct {
		name       string
		activation nn.Activation
	}{{"none", nn.Activation{}}, {"ReLU", nn.ReLU()}, {"HardSwish", nn.HardSwish()}, {"SiLU", nn.SiLU()}, {"GELU", nn.GELU()}} {
		atRate(b, c.name+"/fused", 2*rows*channels*channels, func() error {
			return weights.MatMul(dst, x, nn.Epilogue[float32]{Bias: bias, Activation: c.activation})
		})
		atRate(b, c.name+"/apart", 2*rows*channels*channels, func() error {
			return errors.Join(weights.MatMul(dst, x, nn.Epilogue[float32]{Bias: bias}), nn.Activate(dst, dst, c.activation))
		})
	}
}

// BenchmarkConvPacking shows what packing the weights at each call costs.
func BenchmarkConvPacking(b *testing.B) {
	for _, size := range [][3]int{{1, 64, 56}, {1, 256, 14}, {1, 512, 7}, {64, 32, 16}} {
		batch, channels, side := size[0], size[1], size[2]
		name, flops := fmt.Sprintf("%dx%dx%dx%[3]d/", batch, channels, side), 18*int64(batch*channels*channels)*int64(side*side)
		dst, x := nn.ChannelsLast(normalTensor(batch, side, side, channels)), nn.ChannelsLast(normalTensor(batch, side, side, channels))
		weights, options := normalTensor(channels, channels, 3, 3), nn.ConvOptions{Window: nn.Window{Before: []int{1, 1}, After: []int{1, 1}}}
		filters, err := nn.PackConv(weights, options)
		testkit.Must(b, err)
		atRate(b, name+"once", flops, func() error { return filters.Conv(dst, x, nn.Epilogue[float32]{}) })
		atRate(b, name+"each-call", flops, func() error { return nn.Conv(dst, x, weights, options, nn.Epilogue[float32]{}) })
	}
}
