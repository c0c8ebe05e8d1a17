package quantize

import (
	"cmp"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// mostCorrelated is the most channels whose products are followed, which takes their square in memory.
const mostCorrelated = 512

// channels is what the samples have shown of the channels that a dense layer reads. Each sample counts the same.
type channels struct {
	means     []float32
	moments   []float32 // the means of the products of two, if each output is a plain sum over them all
	samples   float32
	positions float64 // in all samples
}

func (c *channels) add(l *layer, x tensor.View[float32]) error {
	if x.Len() == 0 || x.Rank() <= max(l.channelAxis(x.Rank()), 0) { // the layer itself refuses a wrong rank
		return nil
	}
	axis := l.channelAxis(x.Rank())
	n, positions := x.Size(axis), x.Len()/x.Size(axis)
	if c.means == nil {
		c.means = make([]float32, n)
		if n <= mostCorrelated && n*l.outputs() == l.size() && l.groups() == 1 {
			c.moments = make([]float32, n*n)
		}
	}
	if n != len(c.means) {
		return refusal("its input has %d channels, want the %d that it had before", n, len(c.means))
	}
	c.samples, c.positions = c.samples+1, c.positions+float64(positions)
	share := 1 / c.samples

	planes := tensor.Of(floats(graph.Of(x.Transpose(axisFirst(axis, x.Rank())...))), n, positions)
	if c.moments != nil {
		moments := tensor.Of(c.moments, n, n)
		blend := nn.Epilogue[float32]{Residual: moments}.Scaled(share/float32(positions), 1-share)
		if err := nn.MatMul(moments, planes, planes.Transpose(1, 0), blend); err != nil {
			return err
		}
	}
	change := make([]float32, n)
	return cmp.Or(kernels.MeanRows(change, planes.Data(), positions), kernels.Subtract(change, change, c.means),
		kernels.MultiplyScalar(change, change, share), kernels.Add(c.means, c.means, change))
}
