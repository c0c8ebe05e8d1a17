package quantize

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

// Training is a graph with fake quantisation, and the state of its scales. It is safe for concurrent use.
type Training struct {
	net     *network
	layers  map[*graph.Node]*layer
	values  []*graph.Value          // that have a quantiser
	names   map[*graph.Value]string // by which the model knows them
	stepper *stepper

	mu    sync.Mutex
	model *quant.Model
	steps int64
}

// Insert has each product and convolution of g read both its operands through a quantiser, which rounds them and
// leaves them floats. A value has one quantiser, however many layers read it, and other nodes read it as it is.
// Constants are the config's weights, and all other operands its activations.
func Insert(g *graph.Graph, config quant.ModelConfig) (_ *Training, err error) {
	defer blame(&err, "quantize.Insert")
	t := &Training{layers: map[*graph.Node]*layer{}, names: map[*graph.Value]string{}}
	if t.model, err = quant.NewModel(config); err != nil {
		return nil, err
	}
	if t.net, err = prepare(g); err != nil {
		return nil, err
	}
	for _, l := range t.net.layers {
		if !isProduct(l.node) {
			continue
		}
		t.layers[l.node] = l
		for _, v := range l.operands() {
			if t.names[v] == "" {
				t.names[v], t.values = fmt.Sprintf("%.80s #%d", v.Name, len(t.values)), append(t.values, v)
			}
		}
	}
	if len(t.layers) == 0 {
		return nil, errNothingToQuantise
	}
	t.stepper = newStepper(t.insert(pause), graph.Options{})
	return t, nil
}

func blame(err *error, fn string) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", fn, *err)
	}
}

func (t *Training) insert(quantiser func(*graph.Graph, *graph.Value) *graph.Value) *graph.Graph {
	return t.net.insert(setOf(t.values), quantiser, func(g *graph.Graph, original, n *graph.Node, quantised map[*graph.Value]*graph.Value) {
		if t.layers[original] != nil {
			substitute(n.Inputs[:2], quantised)
		}
		g.Nodes = append(g.Nodes, n)
	})
}

// Step runs the graph once and returns its outputs. Each quantiser that the run reaches first moves its scale by its rule, and then
// rounds with it, as [quant.Model.TrainActivation] does. Inputs that are refused move nothing; after a later error, some scales have moved.
func (t *Training) Step(ctx context.Context, inputs ...graph.Tensor) (_ []graph.Tensor, err error) {
	defer blame(&err, "quantize.Training.Step")
	if err := t.lock(); err != nil {
		return nil, err
	}
	defer t.mu.Unlock()
	if ctx == nil {
		return nil, refusal("the context is nil")
	}
	h, err := t.net.hold(inputs)
	if err != nil {
		return nil, err
	}
	t.steps++
	return t.stepper.run(ctx, h, func(v *graph.Value, x graph.Tensor) (graph.Tensor, error) {
		train, rounded := t.model.TrainActivation, graph.Zeros(tensor.TypeFloat32, x.Shape()...)
		if isConstant(v) {
			train = t.model.TrainWeight
		}
		return rounded, train(floats(rounded), floats(x), t.names[v], t.steps)
	})
}

// lock succeeds while training lasts.
func (t *Training) lock() error {
	if t == nil || t.model == nil {
		return refusal("got a zero value, want one from Insert")
	}
	if t.mu.Lock(); t.model.Stage() != quant.Training {
		t.mu.Unlock()
		return refusal("the model is frozen, which cannot be undone")
	}
	return nil
}

// grids returns those that the scales stand at.
func (t *Training) grids() (map[*graph.Value]grid, error) {
	grids := map[*graph.Value]grid{}
	for _, v := range t.values {
		config := t.model.Config().Activations
		if isConstant(v) {
			config = t.model.Config().Weights
		}
		scale, known := t.model.Scale(t.names[v])
		d := symmetricGrid(scale, config.Bits)
		if config.Rule == quant.AbsMax {
			d.step = 0
		} else if !known {
			return nil, refusal("no step has reached %q, want a stored scale for %v", t.names[v], config.Rule)
		}
		grids[v] = d
	}
	return grids, nil
}

// Graph returns the graph with its fake quantisation in standard operators, at the scales that it has now. Its runs move none.
func (t *Training) Graph() (_ *graph.Graph, err error) {
	defer blame(&err, "quantize.Training.Graph")
	if err := t.lock(); err != nil {
		return nil, err
	}
	defer t.mu.Unlock()
	grids, err := t.grids()
	if err != nil {
		return nil, err
	}
	return t.insert(func(g *graph.Graph, v *graph.Value) *graph.Value {
		integers, step := grids[v].round(g, v)
		return g.Add("Mul", nil, integers, step)
	}), nil
}

// Freeze ends training: it fixes the scales, and rounds the weights as [quant.Model.Freeze] does. Under quant.AbsMax, which
// stores nothing, it needs no step, and each run of the frozen graph finds the scales of its activations anew.
func (t *Training) Freeze() (_ *Frozen, err error) {
	defer blame(&err, "quantize.Training.Freeze")
	if err := t.lock(); err != nil {
		return nil, err
	}
	defer t.mu.Unlock()
	grids, err := t.grids()
	if err != nil {
		return nil, err
	}
	originals := map[string][]float32{}
	for _, v := range t.values {
		if isConstant(v) {
			originals[t.names[v]] = floats(v.Constant)
			delete(grids, v)
		}
	}
	if err := t.model.Freeze(originals); err != nil {
		return nil, err
	}
	config := t.model.Config()
	f := &Frozen{net: t.net, grids: grids, layers: map[*graph.Node]frozenLayer{}, bits: max(config.Weights.Bits, config.Activations.Bits)}
	frozen := map[*graph.Value]*weights{}
	for _, v := range t.values {
		if isConstant(v) {
			if frozen[v], err = t.frozenWeights(v); err != nil {
				return nil, err
			}
		}
	}
	for n, l := range t.layers {
		operands := l.operands()
		fl := frozenLayer{layer: l, activations: slices.DeleteFunc(slices.Clone(operands), isConstant)}
		if l.side() >= 0 {
			fl.weights = frozen[l.weights()]
		}
		f.layers[n] = fl
	}
	return f, nil
}

func (t *Training) frozenWeights(v *graph.Value) (*weights, error) {
	integers, err := quant.AppendWeight[int16](nil, t.model, t.names[v])
	scale, _ := t.model.Scale(t.names[v])
	step := symmetricGrid(scale, t.model.Config().Weights.Bits).step
	return &weights{constant(v.Name, integers, v.Constant.Shape()...), named("s", number(step))}, err
}
