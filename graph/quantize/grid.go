package quantize

import (
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/quant"
)

// A grid is the numbers that a quantiser rounds to: its step times each integer from low to high.
type grid struct {
	step      float32 // 0 if it follows the value, as under quant.AbsMax
	low, high int
}

// leastStep stands for the step of a tensor of zeros, since a quantiser divides by it.
const leastStep = 0x1p-126

func symmetricGrid(scale float32, bits int) grid {
	top := 1<<(bits-1) - 1
	return grid{max(scale/float32(top), leastStep), -top, top}
}

func affineGrid(r quant.Range) grid {
	step, zero := r.Affine()
	return grid{step, -int(zero), 255 - int(zero)}
}

func (d grid) stepFor(g *graph.Graph, x *graph.Value) *graph.Value {
	if d.step > 0 {
		return named("s", number(d.step))
	}
	largest := g.Add("ReduceMax", graph.Attributes{"keepdims": graph.Int(0)}, g.Add("Abs", nil, x))
	return g.Add("Max", nil, g.Add("Div", nil, largest, number(float32(d.high))), number(leastStep))
}

// round appends the nodes that give the integers for x, as floats.
func (d grid) round(g *graph.Graph, x *graph.Value) (integers, step *graph.Value) {
	step = d.stepFor(g, x)
	return g.Add("Clip", nil, g.Add("Round", nil, g.Add("Div", nil, x, step)), number(float32(d.low)), number(float32(d.high))), step
}
