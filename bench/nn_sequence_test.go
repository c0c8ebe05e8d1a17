package main

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func BenchmarkLayerNorm(b *testing.B) {
	for _, shape := range [][]int{{128, 384}, {3136, 96}, {4096, 32}, {1, 4096}, {64, 4096}} {
		dst, x, scale := normalTensor(shape...), normalTensor(shape...), normalTensor(shape[1])
		name := fmt.Sprintf("%dx%d", shape[0], shape[1])
		timeOnOneWorker(b, name, 8*x.Len(), func() error { return nn.LayerNorm(dst, x, scale, scale, -1, 1e-5) })
		timeOnOneWorker(b, name+"/RMS", 8*x.Len(), func() error { return nn.RMSNorm(dst, x, scale, tensor.View[float32]{}, -1, 1e-5) })
	}
}

func BenchmarkImageNorm(b *testing.B) {
	for _, c := range []struct{ channels, side, groups int }{{64, 56, 32}, {320, 32, 32}, {512, 7, 32}, {3, 224, 1}} {
		scale, variance := normalTensor(c.channels), tensor.Scalar[float32](2).Expand(c.channels)
		for _, layout := range []string{"first", "last"} {
			dst, x := normalTensor(1, c.channels, c.side, c.side), normalTensor(1, c.channels, c.side, c.side)
			if layout == "last" {
				dst, x = nn.ChannelsLast(dst.Reshape(1, c.side, c.side, c.channels)), nn.ChannelsLast(x.Reshape(1, c.side, c.side, c.channels))
			}
			name := fmt.Sprintf("%dx%dx%[2]d/%s/", c.channels, c.side, layout)
			timeOnOneWorker(b, name+"Group", 8*x.Len(), func() error { return nn.GroupNorm(dst, x, scale, scale, c.groups, 1e-5) })
			timeOnOneWorker(b, name+"Instance", 8*x.Len(), func() error { return nn.InstanceNorm(dst, x, scale, scale, 1e-5) })
			timeOnOneWorker(b, name+"Batch", 8*x.Len(), func() error { return nn.BatchNorm(dst, x, scale, scale, scale, variance, 1e-5) })
		}
	}
}
