package main

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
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

// BenchmarkAttention has its operands in the memory order [batch, positions, heads, depth], unless headsFirst.
func BenchmarkAttention(b *testing.B) {
	for _, c := range []struct {
		name                                  string
		heads, keyHeads, queries, keys, depth int
		headsFirst, causal, masked            bool
	}{
		{name: "BERT", heads: 12, keyHeads: 12, queries: 128, keys: 128, depth: 32},
		{name: "MaskedBERT", heads: 12, keyHeads: 12, queries: 128, keys: 128, depth: 32, masked: true},
		{name: "ViT", heads: 12, keyHeads: 12, queries: 197, keys: 197, depth: 64},
		{name: "Windows", heads: 192, keyHeads: 192, queries: 49, keys: 49, depth: 32, headsFirst: true},
		{name: "Prefill", heads: 8, keyHeads: 2, queries: 1024, keys: 1024, depth: 64, causal: true},
		{name: "Decode", heads: 12, keyHeads: 12, queries: 1, keys: 2048, depth: 64},
		{name: "DecodeHeadsFirst", heads: 12, keyHeads: 12, queries: 1, keys: 2048, depth: 64, headsFirst: true},
		{name: "GroupedDecode", heads: 32, keyHeads: 8, queries: 1, keys: 2048, depth: 128, headsFirst: true},
	} {
		operand := func(heads, positions int) tensor.View[float32] {
			if c.headsFirst {
				return normalTensor(1, heads, positions, c.depth)
			}
			return normalTensor(1, positions, heads, c.depth).Transpose(0, 2, 1, 3)
		}
		dst, q, k, v := operand(c.heads, c.queries), operand(c.heads, c.queries), operand(c.keyHeads, c.keys), operand(c.keyHeads, c.keys)
		opt := nn.AttentionOptions[float32]{Causal: c.causal}
		if c.masked {
			opt.Bias = normalTensor(c.keys)
		}
		timeOnOneWorker(b, c.name, 8*(q.Len()+k.Len()), func() error { return nn.Attention(dst, q, k, v, opt) })
	}
}

func BenchmarkRecurrent(b *testing.B) {
	var none tensor.View[float32]
	for _, c := range []struct{ steps, batch, inputs, units int }{{1, 1, 128, 128}, {80, 1, 288, 48}, {100, 1, 256, 256}, {50, 16, 128, 128}} {
		weights := func(gates int) nn.CellWeights[float32] {
			w := nn.CellWeights[float32]{Input: normalTensor(gates*c.units, c.inputs), Hidden: normalTensor(gates*c.units, c.units)}
			for _, v := range []tensor.View[float32]{w.Input, w.Hidden} {
				testkit.Must(b, tensor.Divide(v, v, tensor.Scalar[float32](16)))
			}
			w.InputBias, w.HiddenBias = normalTensor(gates*c.units), normalTensor(gates*c.units)
			return w
		}
		lstm, err := nn.PackLSTM(weights(4), none)
		testkit.Must(b, err)
		gru, err := nn.PackGRU(weights(3), nn.DefaultGRUOptions())
		testkit.Must(b, err)
		y, x := normalTensor(c.steps, c.batch, c.units), normalTensor(c.steps, c.batch, c.inputs)
		name, bytes := fmt.Sprintf("%dx%dx%dx%d", c.steps, c.batch, c.inputs, c.units), 4*(x.Len()+y.Len())
		timeOnOneWorker(b, "LSTM/"+name, bytes, func() error { return lstm.Run(y, none, none, x, none, none) })
		timeOnOneWorker(b, "GRU/"+name, bytes, func() error { return gru.Run(y, none, x, none) })
	}
}
