package main

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// BenchmarkQuantizedConv runs each layer from bytes to bytes: with weights of 7 bits, which every kernel takes, and of 8.
func BenchmarkQuantizedConv(b *testing.B) {
	for _, l := range []struct{ in, out, groups, side, size, stride int }{
		{3, 32, 1, 224, 3, 2}, {3, 64, 1, 224, 7, 2}, {64, 64, 1, 56, 3, 1}, {128, 128, 1, 28, 3, 1}, {256, 256, 1, 14, 3, 1}, {512, 512, 1, 7, 3, 1},
		{8, 16, 1, 112, 1, 1}, {16, 96, 1, 112, 1, 1}, {144, 24, 1, 56, 1, 1}, {960, 160, 1, 7, 1, 1}, {384, 1536, 1, 11, 1, 1},
		{8, 8, 8, 112, 3, 1}, {96, 96, 96, 112, 3, 2}, {144, 144, 144, 56, 3, 1}, {960, 960, 960, 7, 3, 1},
	} {
		side, pad := l.side/l.stride, []int{l.size / 2, l.size / 2}
		x := nn.ChannelsLast(tensor.Of(make([]uint8, l.side*l.side*l.in), 1, l.side, l.side, l.in))
		dst := nn.ChannelsLast(tensor.Of(make([]uint8, side*side*l.out), 1, side, side, l.out))
		values, r := make([]int8, l.out*l.in/l.groups*l.size*l.size), testkit.Rand(0)
		for bits := 7; bits <= 8; bits++ {
			for i := range values {
				values[i] = int8(r.Uint32()) >> (8 - bits)
			}
			options := nn.ConvOptions{Groups: l.groups, Window: nn.Window{Stride: []int{l.stride, l.stride}, Before: pad, After: pad}}
			filters, err := nn.QuantizedFilters(tensor.Of(values, l.out, l.in/l.groups, l.size, l.size), tensor.View[int8]{}, options).Pack()
			testkit.Must(b, err)
			scaling := nn.Scaling{InputScale: 1, OutputScale: 1, WeightScales: normalTensor(l.out)}
			name := fmt.Sprintf("%d-%d,groups=%d,side=%d,size=%d,stride=%d/%d-bit", l.in, l.out, l.groups, l.side, l.size, l.stride, bits)
			atRate(b, name, 2*int64(len(values))*int64(side*side), func() error { return nn.ApplyQuantized(dst, x, &filters, &scaling) })
		}
	}
}
