package quantize

import (
	"math"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// ConvertToInt8 returns the model as runtimes take it. Each quantised activation passes through a QuantizeLinear to uint8
// and a DequantizeLinear, and each weight is int8 before a DequantizeLinear. Integers of more than 8 bits are an error.
func (f *Frozen) ConvertToInt8() (_ *graph.Graph, err error) {
	defer blame(&err, "quantize.Frozen.ConvertToInt8")
	if err := f.check(); err != nil {
		return nil, err
	}
	return f.convert()
}

func (f *Frozen) convert() (*graph.Graph, error) {
	if f.bits > 8 {
		return nil, refusal("the model has integers of %d bits, want at most 8", f.bits)
	}
	form := newByteForm()
	g := f.build(func(g *graph.Graph, v *graph.Value) *graph.Value { return form.quantise(g, v, f.grids[v]) }, form.replace)
	return g, form.err
}

// A byteForm appends the nodes of the int8 form. It narrows shared weights once, and keeps the first error.
type byteForm struct {
	zeros    [math.MaxUint8 + 1]*graph.Value // of activations, by their value
	narrowed map[*weights]*graph.Value
	err      error
}

func newByteForm() *byteForm {
	return &byteForm{narrowed: map[*weights]*graph.Value{}}
}

func (b *byteForm) quantise(g *graph.Graph, x *graph.Value, d grid) *graph.Value {
	step := d.stepFor(g, x)
	if d.step > 0 && d.high-d.low < math.MaxUint8 { // saturation alone would leave more integers than the grid has
		x = g.Add("Clip", nil, x, number(float32(d.low)*d.step), number(float32(d.high)*d.step))
	}
	if b.zeros[-d.low] == nil {
		b.zeros[-d.low] = constant("z", []uint8{uint8(-d.low)})
	}
	zero := b.zeros[-d.low]
	return named("x", g.Add("DequantizeLinear", nil, named("q", g.Add("QuantizeLinear", nil, x, step, zero)), step, zero))
}

func (b *byteForm) replace(g *graph.Graph, l frozenLayer, n *graph.Node) {
	switch {
	case n.Op == "Gather": // which widens only the rows that it takes
		result, indices := n.Outputs[0], n.Inputs[1]
		n.Inputs[0], n.Outputs[0] = b.narrow(l.weights), &graph.Value{Name: "q"}
		g.Nodes = append(g.Nodes, n)
		rows := named("x", g.Add("Cast", castTo(tensor.TypeFloat32), n.Outputs[0]))
		connect(g, result, "Mul", nil, rows, named("s", g.Add("Gather", nil, l.weights.steps, indices)))
		return
	case l.weights == nil:
	case l.nested: // where ONNX Runtime fails on a DequantizeLinear of a constant, which a file keeps in the main graph
		steps := l.weights.steps
		if l.weights.perChannel() {
			steps = along(steps, len(l.shape())-1-l.axis())
		}
		n.Inputs[l.side()] = named("w", g.Add("Mul", nil, named("w", g.Add("Cast", castTo(tensor.TypeFloat32), b.narrow(l.weights))), steps))
	case l.weights.perChannel():
		// With x64quantprecision, ONNX Runtime cannot load layers that share their zero points.
		axis, zeros := graph.Attributes{"axis": graph.Int(l.axis())}, constant("z", make([]int8, l.outputs()), l.outputs())
		n.Inputs[l.side()] = named("w", g.Add("DequantizeLinear", axis, b.narrow(l.weights), l.weights.steps, zeros))
	default:
		n.Inputs[l.side()] = named("w", g.Add("DequantizeLinear", nil, b.narrow(l.weights), l.weights.steps, constant("z", []int8{0})))
	}
	g.Nodes = append(g.Nodes, n)
}

func (b *byteForm) narrow(w *weights) *graph.Value {
	if b.narrowed[w] == nil {
		bytes, err := cast(w.integers.Constant, tensor.TypeInt8)
		if b.narrowed[w] = named(w.integers.Name, graph.Constant(bytes)); b.err == nil {
			b.err = err
		}
	}
	return b.narrowed[w]
}
