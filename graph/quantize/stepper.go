package quantize

import (
	"context"
	"maps"
	"slices"

	"github.com/lanes/lanes/graph"
)

// opPause marks where a stepper hands a value to Go. No program has such a node.
const opPause = "pause"

func pause(g *graph.Graph, v *graph.Value) *graph.Value { return g.Add(opPause, nil, v) }

// A visitor gets each value at its pause, and returns the result of that.
type visitor func(v *graph.Value, x graph.Tensor) (graph.Tensor, error)

// A stepper runs a graph as a program for each stretch between two pauses. So a visitor
// sees every value, in branches too, while only those that are still needed are held.
type stepper struct {
	options   graph.Options
	stretches []*stretch
	outputs   []*graph.Value
}

// A stretch is some nodes, and what ends them: a pause, an If with pauses within, or at the end nothing.
type stretch struct {
	nodes           []*graph.Node
	inputs, outputs []*graph.Value
	program         *graph.Program // compiled at its first run, which tells the types of the inputs

	end      *graph.Node
	branches []*stepper
	done     []*graph.Value // what nothing reads afterwards
}

func pauses(n *graph.Node) bool {
	return n.Op == opPause || slices.ContainsFunc(branches(n), func(g *graph.Graph) bool { return slices.ContainsFunc(g.Nodes, pauses) })
}

func newStepper(g *graph.Graph, options graph.Options) *stepper {
	s := &stepper{options: options, stretches: []*stretch{{}}, outputs: g.Outputs}
	for _, n := range g.Nodes {
		last := s.stretches[len(s.stretches)-1]
		if !pauses(n) {
			last.nodes = append(last.nodes, n)
			continue
		}
		last.end, s.stretches = n, append(s.stretches, new(stretch))
		for _, branch := range branches(n) {
			last.branches = append(last.branches, newStepper(branch, options))
		}
	}
	needed := setOf(g.Outputs)
	for _, t := range slices.Backward(s.stretches) {
		t.link(needed)
	}
	return s
}

// link finds the ends of a stretch, given what is needed after it, and adds what it needs itself.
func (t *stretch) link(needed set) {
	need := func(values []*graph.Value) {
		for _, v := range values {
			if !needed[v] {
				t.done = append(t.done, v)
			}
			needed.add(v)
		}
	}
	if t.end != nil {
		need(slices.Concat(t.end.Outputs, reads(t.end)))
	}
	known := set{}
	for _, n := range t.nodes {
		for inner := range allNodes(&graph.Graph{Nodes: []*graph.Node{n}}) {
			known.add(inner.Outputs...)
		}
		for _, v := range reads(n) {
			if !known[v] && !isConstant(v) {
				t.inputs, known[v] = append(t.inputs, v), true
			}
		}
		for _, v := range n.Outputs {
			if needed[v] {
				t.outputs = append(t.outputs, v)
			}
		}
	}
	need(t.inputs)
}

// held is the tensors of a run that are still needed.
type held map[*graph.Value]graph.Tensor

func (h held) get(values ...*graph.Value) []graph.Tensor {
	tensors := make([]graph.Tensor, len(values))
	for i, v := range values {
		if tensors[i] = h[v]; isConstant(v) {
			tensors[i] = v.Constant
		}
	}
	return tensors
}

func (h held) put(values []*graph.Value, tensors []graph.Tensor) held {
	for i, v := range values {
		h[v] = tensors[i]
	}
	return h
}

func (s *stepper) run(ctx context.Context, h held, visit visitor) ([]graph.Tensor, error) {
	for _, t := range s.stretches {
		if err := t.compute(ctx, h, s.options); err != nil {
			return nil, err
		}
		if err := t.finish(ctx, h, visit); err != nil {
			return nil, err
		}
		for _, v := range t.done {
			delete(h, v)
		}
	}
	return h.get(s.outputs...), ctx.Err()
}

func (t *stretch) compute(ctx context.Context, h held, options graph.Options) (err error) {
	if len(t.outputs) == 0 {
		return nil
	}
	inputs := h.get(t.inputs...)
	if t.program == nil {
		g := graph.Graph{Outputs: t.outputs}
		for i, v := range t.inputs {
			feed(&g, v, inputs[i].Type())
		}
		g.Nodes = append(g.Nodes, t.nodes...)
		if t.program, err = g.Compile(options); err != nil {
			return err
		}
	}
	outputs, err := t.program.Run(ctx, nil, inputs...)
	if err == nil {
		h.put(t.outputs, outputs)
	}
	return err
}

func (t *stretch) finish(ctx context.Context, h held, visit visitor) (err error) {
	if t.end == nil {
		return nil
	}
	x := h.get(t.end.Inputs[0])[0]
	if t.end.Op == opPause {
		h[t.end.Outputs[0]], err = visit(t.end.Inputs[0], x)
		return err
	}
	if x.Len() != 1 {
		return refusal("the condition of an If has %d elements, want 1", x.Len())
	}
	taken := t.branches[0]
	if x.Bytes()[0] == 0 {
		taken = t.branches[1]
	}
	outputs, err := taken.run(ctx, maps.Clone(h), visit)
	if err == nil {
		h.put(t.end.Outputs, outputs)
	}
	return err
}
