package gomlx_test

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// A convolution is the arguments of ConvGeneral. It is checked against its definition, since the stock back end reads out of range for some.
type convolution struct {
	axes                               compute.ConvolveAxesConfig
	strides, inputDilations, dilations []int
	paddings                           [][2]int
	channelGroups, batchGroups         int
}

func (c *convolution) byDefinition(x, k []int64, in, kernel, out shapes.Shape) (y []int64) {
	a, strides := &c.axes, in.Strides()
	for _, at := range out.Iter() {
		sum, channel := int64(0), at[a.OutputChannels]
		group := func(groups int) int { return channel / (out.Dim(a.OutputChannels) / groups) }
	taps:
		for position, tap := range kernel.Iter() {
			if tap[a.KernelOutputChannels] != channel {
				continue
			}
			from := (group(c.batchGroups)*out.Dim(a.OutputBatch)+at[a.OutputBatch])*strides[a.InputBatch] +
				(group(c.channelGroups)*kernel.Dim(a.KernelInputChannels)+tap[a.KernelInputChannels])*strides[a.InputChannels]
			for i, axis := range a.InputSpatial {
				dilated := at[a.OutputSpatial[i]]*c.strides[i] + tap[a.KernelSpatial[i]]*c.dilations[i] - c.paddings[i][0]
				if dilated < 0 || dilated%c.inputDilations[i] != 0 || dilated/c.inputDilations[i] >= in.Dim(axis) {
					continue taps
				}
				from += dilated / c.inputDilations[i] * strides[axis]
			}
			sum += x[from] * k[position]
		}
		y = append(y, sum)
	}
	return y
}

func TestConvolutionsFollowTheirDefinition(t *testing.T) {
	backend := newBackend(t, gomlx.Name)
	for seed := range 400 {
		s, dtype := newSketch(t, backend, seed), []dtypes.DType{dtypes.Float32, dtypes.Float64, dtypes.Int16, dtypes.Int64, dtypes.Float16}[seed%5]
		n, groups := []int{1, 2, 2, 3, 4}[s.random.IntN(5)], []int{1, 1}
		groups[s.random.IntN(2)] = 1 + s.random.IntN(3)
		in, kernel, out := s.random.Perm(n+2), s.random.Perm(n+2), s.random.Perm(n+2)
		c := convolution{
			compute.ConvolveAxesConfig{
				InputBatch: in[0], InputChannels: in[1], InputSpatial: in[2:], KernelInputChannels: kernel[0], KernelOutputChannels: kernel[1], KernelSpatial: kernel[2:],
				OutputBatch: out[0], OutputChannels: out[1], OutputSpatial: out[2:],
			},
			s.sizes(n, 1+s.random.IntN(2)), s.sizes(n, 1+s.random.IntN(min(3, 5-n))), s.sizes(n, 2), s.paddings(n, 5-n), groups[0], groups[1],
		}
		c.paddings[0][s.random.IntN(2)]--
		taps, channels := s.sizes(n, min(3, 6-n)), s.sizes(3, 2)
		space := s.list(n, func(i int) int { return taps[i]*c.dilations[i] + 1 + s.random.IntN(5-n) })
		x := s.x(dtypes.Float32, placed(in, []int{channels[0] * groups[1], channels[1] * groups[0]}, space)...)
		k := s.x(dtypes.Float32, placed(kernel, []int{channels[1], channels[2] * groups[0] * groups[1]}, taps)...)
		as := func(v value, t dtypes.DType) value { return s.must(s.ConvertDType(v, t)) }
		y := s.must(s.ConvGeneral(as(x, dtype), as(k, dtype), c.axes, c.strides, c.paddings, c.inputDilations, c.dilations, c.channelGroups, c.batchGroups))
		got := s.run(as(x, dtypes.Int64), as(k, dtypes.Int64), as(y, dtypes.Int64))
		want := c.byDefinition(elementsOf[int64](t, got[0]), elementsOf[int64](t, got[1]), s.shape(x), s.shape(k), s.shape(y))
		testkit.Equal(t, fmt.Sprintf("%v and %v as %v, with %+v", s.shape(x), s.shape(k), dtype, c), elementsOf[int64](t, got[2]), want)
	}
}
