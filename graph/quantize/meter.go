package quantize

import (
	"context"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

// A meter keeps at most so many samples, and with their outputs so many bytes; but always one.
const (
	mostKept      = 16
	mostKeptBytes = 64 << 20
)

// A meter measures the noise at the outputs of a quantised network.
type meter struct {
	net     *network // whose outputs are the measured values
	options graph.Options
	kept    []reference
	stride  int // between the samples that are kept
}

// A reference is a sample, and what the float network makes of it.
type reference struct {
	inputs, outputs []graph.Tensor
}

// measured returns the network with the outputs at which noise means something, as float32. In place
// of a decision, such as a label or the boxes that survive suppression, those are the numbers behind it.
func (net *network) measured() *network {
	deciding := []string{"ArgMax", "ArgMin", "TopK", "NonZero", "NonMaxSuppression", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"}
	noisy, decidedBy := set{}, map[*graph.Value]*graph.Node{}
	for _, l := range net.layers {
		noisy.add(l.node.Outputs[0])
	}
	for _, n := range net.graph.Nodes {
		inputs := reads(n)
		decides := slices.Contains(deciding, n.Op) || slices.ContainsFunc(inputs, func(v *graph.Value) bool { return decidedBy[v] != nil })
		if n.Op == "Shape" && !decides || !slices.ContainsFunc(inputs, noisy.has) {
			continue
		}
		noisy.add(n.Outputs...)
		if decides && !isProduct(n) && n.Then == nil {
			for _, v := range n.Outputs {
				decidedBy[v] = n
			}
		}
	}
	g := &graph.Graph{Inputs: net.graph.Inputs, Nodes: slices.Clone(net.graph.Nodes)}
	seen := set{}
	for queue := slices.Clone(net.graph.Outputs); len(queue) > 0; queue = queue[1:] {
		switch v := queue[0]; {
		case seen[v] || !noisy[v]:
		case decidedBy[v] != nil:
			queue = append(queue, decidedBy[v].Inputs...)
		default:
			g.Outputs = append(g.Outputs, g.Add("Cast", castTo(tensor.TypeFloat32), v))
		}
		seen.add(queue[0])
	}
	if len(g.Outputs) == 0 { // only the shapes of the layers' results matter
		g.Outputs = append(g.Outputs, g.Add("Cast", castTo(tensor.TypeFloat32), net.graph.Outputs[0]))
	}
	return &network{g, net.layers, net.readers}
}

// offer keeps samples that are evenly spread over however many there will be, by dropping every other one when it has too many.
func (m *meter) offer(position int, inputs, outputs []graph.Tensor) {
	if position%m.stride != 0 {
		return
	}
	m.kept = append(m.kept, reference{clone(inputs), outputs})
	for len(m.kept) > mostKept || len(m.kept) > 1 && m.bytes() > mostKeptBytes {
		m.kept, m.stride = every(2, m.kept), 2*m.stride
	}
}

func every(stride int, all []reference) (some []reference) {
	for chunk := range slices.Chunk(all, stride) {
		some = append(some, chunk[0])
	}
	return some
}

func (m *meter) bytes() (n int64) {
	for _, r := range m.kept {
		for _, t := range slices.Concat(r.inputs, r.outputs) {
			n += int64(len(t.Bytes()))
		}
	}
	return n
}

// seesLogits reports whether the only output looks like the large scores of many classes.
func (m *meter) seesLogits() bool {
	const fewestClasses, leastDeviation = 100, 2
	var scores []float32
	for _, r := range m.kept {
		shape := r.outputs[0].Shape()
		if len(r.outputs) > 1 || len(shape) < 2 || shape[1] < fewestClasses || shape[0]*shape[1] != r.outputs[0].Len() {
			return false
		}
		scores = append(scores, floats(r.outputs[0])...)
	}
	return kernels.Variance(scores, 0) >= leastDeviation*leastDeviation
}

// work returns the multiply-adds of a run.
func (m *meter) work(ctx context.Context) (float64, error) {
	program, err := m.net.graph.Compile(m.options)
	if err != nil {
		return 0, err
	}
	profile, err := program.Profile(ctx, m.kept[0].inputs...)
	work := 0.0
	for _, step := range profile.Steps {
		work += float64(step.MultiplyAdds)
	}
	return work, err
}

// noise returns the mean over the outputs of the share of noise in each.
func (m *meter) noise(ctx context.Context, f Frozen, references []reference) (float64, error) {
	f.net = m.net
	g, err := f.convert()
	if err != nil {
		return 0, err
	}
	program, err := g.Compile(m.options)
	if err != nil {
		return 0, err
	}
	noises := make([]quant.Noise, len(g.Outputs))
	var outputs []graph.Tensor
	for _, r := range references {
		if outputs, err = program.Run(ctx, outputs, r.inputs...); err != nil {
			return 0, err
		}
		for i, want := range r.outputs {
			got := floats(outputs[i])
			if len(got) != want.Len() { // a decision on the way has changed, and all is lost
				got = make([]float32, want.Len())
			}
			if err := noises[i].Add(got, floats(want)); err != nil {
				return 0, err
			}
		}
	}
	sum := 0.0
	for i := range noises {
		sum += noises[i].Share()
	}
	return sum / float64(len(noises)), nil
}
