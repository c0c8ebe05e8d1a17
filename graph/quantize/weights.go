package quantize

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

// roundWeights gives int8 weights to layers that share their float ones, and to each a bias that makes up for the rounding.
func roundWeights(layers []*candidate) error {
	first := layers[0].layer
	rows, steps := first.rows(), make([]float32, first.outputs())
	if err := quant.WeightScales(steps, rows, first.neighbours()); err != nil {
		return err
	}
	// A dead channel needs a step too, and a fine one, since runtimes round the bias to it.
	if err := kernels.MaximumScalar(steps, steps, max(cmp.Or(kernels.AbsMax(steps), 1)*0x1p-24, leastStep)); err != nil {
		return err
	}
	for _, d := range layers {
		if err := d.makeRoomForBias(steps); err != nil {
			return err
		}
	}
	if err := first.refine(steps, rows); err != nil {
		return err
	}
	rounded := quant.Rounded{Weights: rows, Integers: make([]int8, len(rows)), Scales: steps}
	if err := quant.QuantizeChannels(rounded.Integers, rows, steps, nil, len(rows)/len(steps)); err != nil {
		return err
	}
	if len(layers) == 1 {
		if err := layers[0].improve(rounded); err != nil {
			return err
		}
	}
	w := &weights{first.fromRows(rounded.Integers), constant("s", steps, len(steps))}
	if first.node.Op == "Gather" {
		w.steps = along(w.steps, 1)
	}
	for _, d := range layers {
		d.weights = w
		if err := d.correctBias(rounded); err != nil {
			return err
		}
	}
	return nil
}

// rowOrder returns the axes of the weights in the order in which runtimes go through them: outputs, taps, input channels.
func (l *layer) rowOrder() []int {
	order := axisFirst(l.axis(), len(l.shape()))
	return slices.Concat(order[:1], order[2:], order[1:2])
}

func axisFirst(axis, rank int) []int {
	order := []int{axis}
	for other := range rank {
		if other != axis {
			order = append(order, other)
		}
	}
	return order
}

// rows returns the weights with a row for each output.
func (l *layer) rows() []float32 {
	return floats(graph.Of(graph.As[float32](l.weights().Constant).Transpose(l.rowOrder()...)))
}

// fromRows returns integers for the rows as a constant with the name and the shape of the weights.
func (l *layer) fromRows(integers []int8) *graph.Value {
	shape, order := l.shape(), l.rowOrder()
	sizes, inverse := make([]int, len(shape)), make([]int, len(shape))
	for i, axis := range order {
		sizes[i], inverse[axis] = shape[axis], i
	}
	bytes := graph.Of(tensor.Of(integers, sizes...).Transpose(inverse...)).Bytes()
	return named(l.weights().Name, graph.Constant(graph.FromBytes(tensor.TypeInt8, bytes, shape...)))
}

// refine searches for the steps of short rows.
func (l *layer) refine(steps, rows []float32) error {
	const longestRow, nearbyPixels = 128, 0.5
	switch {
	case len(rows)/len(steps) > longestRow || !l.isDense():
		return nil
	case l.node.Op == "Conv" && l.shape()[1] == 1: // all its taps read one plane
		return quant.RefineScales(steps, rows, nearbyPixels)
	}
	return quant.RefineScales(steps, rows, 0)
}

func (l *layer) neighbours() quant.Neighbours {
	shape := l.shape()
	switch depthwise := l.groups() > 1 && shape[0] == l.groups() && shape[1] == 1; {
	case depthwise || !l.isDense():
		return quant.NoNeighbours
	case shape[1-l.axis()]%2 == 0:
		return quant.EvenNeighbours
	}
	return quant.AllNeighbours
}

// makeRoomForBias raises the steps until the bias fits in half an int32, in units of the input's step times theirs.
// Runtimes add it to the sums in that form, and a channel that is nearly dead would overflow.
func (d *candidate) makeRoomForBias(steps []float32) error {
	bias, ok := d.bias()
	if !ok || d.input == nil || !isFinite(bias.Constant) {
		return nil
	}
	least := make([]float32, len(steps))
	return cmp.Or(kernels.Abs(least, floats(bias.Constant)), kernels.DivideScalar(least, least, d.input.grid.step*0x1p30), kernels.Maximum(steps, steps, least))
}

// improve rounds better, if the samples have shown how the inputs vary together.
func (d *candidate) improve(w quant.Rounded) error {
	const fewestPerChannel = 2
	if d.seen.moments == nil || d.seen.positions < fewestPerChannel*float64(len(d.seen.means)) {
		return nil
	}
	means := d.seen.means
	if _, corrected := d.bias(); !corrected {
		means = nil
	}
	return quant.ImproveRounding(w, d.seen.moments, means, d.neighbours())
}

func (d *candidate) correctBias(w quant.Rounded) error {
	bias, ok := d.bias()
	if !ok || d.seen.means == nil {
		return nil
	}
	corrected := slices.Clone(floats(bias.Constant))
	d.newBias = constant(bias.Name, corrected, len(corrected))
	return quant.CorrectBias(corrected, w, d.seen.means, d.groups())
}
