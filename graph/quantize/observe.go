package quantize

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/quant"
)

// A calibration is what is known of a network, from its samples to its trials.
type calibration struct {
	Options
	net        *network
	candidates []*candidate // one for each layer
	watched    map[*graph.Value]*watch
	samples    int
	meter      meter
}

// A candidate is a layer, as it would be if it were quantised.
type candidate struct {
	frozenLayer
	obstacle string       // why it cannot be
	input    *watch       // of a dense layer
	result   *graph.Value // what a convolution gives, if a quantiser there would make it faster
	seen     channels

	harm      float64 // the share of noise at the outputs, with only this layer quantised
	estimated bool
}

// A watch follows a value that may get a quantiser.
type watch struct {
	name      string // of a layer beside it
	histogram quant.Histogram
	readers   []*candidate
	grid      grid // has no step if the value was never anything but 0
}

func newCalibration(net *network, o Options) (*calibration, error) {
	c := &calibration{Options: o, net: net, watched: map[*graph.Value]*watch{}}
	follow := func(v *graph.Value, l *layer) *watch {
		if c.watched[v] == nil {
			c.watched[v] = &watch{name: l.name}
		}
		return c.watched[v]
	}
	for _, l := range net.layers {
		d := &candidate{frozenLayer: frozenLayer{layer: l}, obstacle: l.obstacle()}
		if c.candidates = append(c.candidates, d); d.obstacle != "" || !l.isDense() {
			continue
		}
		d.activations, d.input = l.operands()[:1], follow(l.operands()[0], l)
		d.input.readers = append(d.input.readers, d)
		if d.result = net.resultOf(l); d.result != nil {
			follow(d.result, l)
		}
	}
	_, err := c.possible()
	return c, err
}

const notFinite = "its weights are not finite"

func (l *layer) obstacle() string {
	switch {
	case l.side() < 0:
		return "it has no constant weights"
	case len(l.shape()) < 2 || l.size() == 0 || l.side() == 0 && (l.node.Op == "Conv" || l.node.Op == "ConvTranspose"):
		return "its constant is no matrix of weights"
	case !isFinite(l.weights().Constant):
		return notFinite
	}
	return ""
}

// possible returns the layers that can be quantised, of which there must be one.
func (c *calibration) possible() ([]*candidate, error) {
	possible := slices.DeleteFunc(slices.Clone(c.candidates), func(d *candidate) bool { return d.obstacle != "" })
	if len(possible) == 0 {
		first := c.candidates[0]
		return nil, refusal("the model has nothing to quantise: its first layer, %.80q, stays float since %s", first.name, first.obstacle)
	}
	return possible, nil
}

// resultOf returns what a convolution gives, through a Relu or a Clip, if that is only added to another value, pooled or moved.
// ONNX Runtime runs a convolution on integers only if a quantiser follows there. Within an activation, one would keep lanes from fusing it.
func (net *network) resultOf(l *layer) *graph.Value {
	result := l.node.Outputs[0]
	if next := net.soleReader(result); next != nil && (next.Op == "Relu" || next.Op == "Clip") {
		result = next.Outputs[0]
	}
	computes := func(n *graph.Node) bool {
		switch {
		case n == nil:
			return true
		case n.Op == "Add":
			return slices.ContainsFunc(n.Inputs, isConstant)
		}
		return !selects(n) && !slices.Contains([]string{"AveragePool", "GlobalAveragePool", "Resize"}, n.Op)
	}
	if l.node.Op != "Conv" || slices.ContainsFunc(net.readers[result], computes) {
		return nil
	}
	return result
}

// selects reports whether n only moves or picks elements, so that it makes no difference whether they are rounded before or after it.
func selects(n *graph.Node) bool {
	return slices.Contains([]string{"Concat", "MaxPool", "GlobalMaxPool", "Dropout", "Identity"}, n.Op)
}

// observe runs the float network on each sample, and keeps a few of them for the trials.
func (c *calibration) observe(ctx context.Context, samples Samples) error {
	values := set{}
	for v := range c.watched {
		values.add(v)
	}
	measured := c.net.measured()
	stepper := newStepper(measured.insert(values, pause, func(g *graph.Graph, _, n *graph.Node, _ map[*graph.Value]*graph.Value) {
		g.Nodes = append(g.Nodes, n)
	}), c.Run)
	c.meter = meter{net: measured, options: c.Run, stride: 1}
	for sample, err := range samples {
		if err != nil {
			return err
		}
		var outputs []graph.Tensor
		h, err := c.net.hold(sample)
		if err == nil {
			outputs, err = stepper.run(ctx, h, c.visit)
		}
		if err != nil {
			return fmt.Errorf("sample %d: %w", c.samples, err)
		}
		c.meter.offer(c.samples, sample, outputs)
		c.samples++
	}
	if c.samples == 0 {
		return refusal("there are no samples, want at least one")
	}
	return nil
}

func (c *calibration) visit(v *graph.Value, x graph.Tensor) (graph.Tensor, error) {
	w := c.watched[v]
	if w.histogram.Add(floats(x)) != nil {
		if i := slices.IndexFunc(c.candidates, func(d *candidate) bool { return d.obstacle == notFinite }); i >= 0 {
			return x, refusal("NaN or an infinity reaches the layer %.80q, and the weights of %.80q are not finite", w.name, c.candidates[i].name)
		}
		return x, refusal("it leads to NaN or an infinity at the layer %.80q, want finite values", w.name)
	}
	for _, d := range w.readers {
		if err := d.seen.add(d.layer, graph.As[float32](x)); err != nil {
			return x, fmt.Errorf("the layer %.80q: %w", d.name, err)
		}
	}
	return x, nil
}

// settle turns what the samples have shown into grids, integer weights and biases.
func (c *calibration) settle() error {
	for _, w := range c.watched {
		r, err := c.rangeOf(&w.histogram)
		if err != nil {
			return err
		}
		if r == (quant.Range{}) { // the few values that are not 0 are all that there is to keep
			r = w.histogram.Extremes()
		}
		if r != (quant.Range{}) {
			w.grid = affineGrid(r)
		}
	}
	var groups [][]*candidate // that share their integers
	type use struct {
		weights *graph.Value
		op      string
		axis    int
		dense   bool
	}
	groupOf := map[use]int{}
	for _, d := range c.candidates {
		if d.input != nil && d.input.grid.step == 0 {
			d.obstacle = "its input was 0 or empty in every sample"
		}
		if d.obstacle != "" {
			d.harm = math.NaN()
			continue
		}
		key := use{d.layer.weights(), d.node.Op, d.axis(), d.isDense()}
		if _, known := groupOf[key]; !known {
			groupOf[key], groups = len(groups), append(groups, nil)
		}
		groups[groupOf[key]] = append(groups[groupOf[key]], d)
	}
	for _, group := range groups {
		if err := roundWeights(group); err != nil {
			return fmt.Errorf("the layer %.80q: %w", group[0].name, err)
		}
	}
	return nil
}
