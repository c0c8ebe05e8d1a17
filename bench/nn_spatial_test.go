package main

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// timeSpatial times an operator from the shape x to the shape dst, with channels first and last.
func timeSpatial(b *testing.B, name string, dst, x []int, op func(dst, x tensor.View[float32]) error) {
	for _, layout := range []string{"first", "last"} {
		images := func(shape []int) tensor.View[float32] {
			if layout == "first" {
				return normalTensor(shape...)
			}
			return nn.ChannelsLast(normalTensor(slices.Concat(shape[:1], shape[2:], shape[1:2])...))
		}
		out, in := images(dst), images(x)
		timeTensor(b, name+"/channels="+layout, 1, out.Len()+in.Len(), func() error { return op(out, in) })
	}
}

func BenchmarkPool(b *testing.B) {
	for _, layer := range []struct {
		name                               string
		op                                 func(dst, x tensor.View[float32], options nn.PoolOptions) error
		channels, side, size, stride, edge int
	}{
		{"ResNetStem", nn.MaxPool[float32], 64, 112, 3, 2, 1},
		{"VGG", nn.MaxPool[float32], 256, 56, 2, 2, 0},
		{"YOLO5", nn.MaxPool[float32], 256, 20, 5, 1, 2},
		{"YOLO13", nn.MaxPool[float32], 128, 13, 13, 1, 6},
		{"Inception", nn.AveragePool[float32], 288, 35, 3, 1, 1},
		{"DenseNet", nn.AveragePool[float32], 512, 14, 2, 2, 0},
		{"ResNetHead", nn.AveragePool[float32], 2048, 7, 7, 1, 0},
	} {
		both := func(n int) []int { return []int{n, n} }
		options := nn.PoolOptions{Size: both(layer.size), Window: nn.Window{Stride: both(layer.stride), Before: both(layer.edge), After: both(layer.edge)}}
		x := []int{1, layer.channels, layer.side, layer.side}
		dst, err := nn.PoolShape(nil, x, options)
		testkit.Must(b, err)
		timeSpatial(b, layer.name, dst, x, func(dst, x tensor.View[float32]) error { return layer.op(dst, x, options) })
	}
}

func BenchmarkGlobalAveragePool(b *testing.B) {
	timeSpatial(b, "MobileNetHead", []int{1, 1280, 1, 1}, []int{1, 1280, 7, 7}, nn.GlobalAveragePool[float32])
	timeSpatial(b, "SqueezeExcite", []int{1, 96, 1, 1}, []int{1, 96, 56, 56}, nn.GlobalAveragePool[float32])
}

func BenchmarkResize(b *testing.B) {
	for _, layer := range []struct {
		name               string
		options            nn.ResizeOptions
		channels, from, to int
	}{
		{"YOLONeck", nn.DefaultResizeOptions(nn.Nearest), 128, 26, 52},
		{"TextDetector", nn.DefaultResizeOptions(nn.Nearest), 24, 20, 160},
		{"UNet", nn.DefaultResizeOptions(nn.Linear), 64, 64, 128},
		{"DeepLab", nn.ResizeOptions{Interpolation: nn.Linear, Coordinates: nn.AlignCorners}, 21, 33, 257},
		{"Photo", nn.DefaultResizeOptions(nn.Linear), 3, 640, 224},
		{"PhotoAntialiased", nn.ResizeOptions{Interpolation: nn.Cubic, Antialias: true, ExcludeOutside: true}, 3, 640, 224},
		{"PositionEmbedding", nn.DefaultResizeOptions(nn.Cubic), 384, 14, 32},
	} {
		timeSpatial(b, layer.name, []int{1, layer.channels, layer.to, layer.to}, []int{1, layer.channels, layer.from, layer.from},
			func(dst, x tensor.View[float32]) error { return nn.Resize(dst, x, layer.options) })
	}
}
