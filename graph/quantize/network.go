package quantize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// A network is a copy of a graph that is ready to be quantised. Every later form of it has the same values, and more.
type network struct {
	graph   *graph.Graph
	layers  []*layer
	readers map[*graph.Value][]*graph.Node // with nil for each use as an output
}

func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %s", check.ErrArgument, fmt.Sprintf(format, args...))
}

var errNothingToQuantise = refusal("the model has nothing to quantise: want a convolution or a matrix product of floats of 32 or 16 bits")

// prepare widens floats of 16 bits, finds the layers with their weights, and folds into them what follows.
func prepare(g *graph.Graph) (*network, error) {
	program, err := g.Compile(graph.Options{Literal: true})
	if err != nil {
		return nil, err
	}
	for n := range allNodes(g) {
		switch {
		case n.Body != nil:
			return nil, refusal("the model has a %s, whose body cannot be quantised", n.Op)
		case strings.HasSuffix(n.Op, "uantizeLinear") || strings.HasPrefix(n.Op, "QLinear") || strings.HasSuffix(n.Op, "Integer"):
			return nil, refusal("the model is quantised already, since it has a %s: start from the float one", n.Op)
		}
	}
	net := &network{graph: prune(widen(g, program.Outputs()))}
	if err := spellOutCasts(net.graph); err != nil {
		return nil, err
	}
	if err := resolveConstants(net.graph); err != nil {
		return nil, err
	}
	net.findReaders()
	if err := net.findLayers(); err != nil {
		return nil, err
	}
	for _, l := range net.layers {
		err := l.foldFactors()
		for more := true; more && err == nil; {
			more, err = net.foldNext(l)
		}
		if err != nil {
			return nil, fmt.Errorf("the layer %.80q: %w", l.name, err)
		}
	}
	net.findReaders()
	return net, nil
}

func (net *network) findReaders() {
	net.readers = map[*graph.Value][]*graph.Node{}
	note := func(values []*graph.Value, reader *graph.Node) {
		for _, v := range values {
			net.readers[v] = append(net.readers[v], reader)
		}
	}
	note(net.graph.Outputs, nil)
	for n := range allNodes(prune(net.graph)) {
		note(n.Inputs, n)
		for _, branch := range branches(n) {
			note(branch.Outputs, nil)
		}
	}
}

// soleReader returns the node that reads v, if nothing else does and v is no output.
func (net *network) soleReader(v *graph.Value) *graph.Node {
	if readers := net.readers[v]; len(readers) == 1 {
		return readers[0]
	}
	return nil
}

// typesOf returns those of some values of g. Only the compiler knows them. To ask it, the branches are laid out flat, and the shapes left open.
func typesOf(g *graph.Graph, values []*graph.Value) ([]tensor.FeedSpec, error) {
	if len(values) == 0 {
		return nil, nil
	}
	flat := graph.Graph{Outputs: values}
	for _, v := range g.Inputs {
		feed(&flat, v, v.Declared.Type)
	}
	for n := range allNodes(g) {
		if n.Then == nil {
			flat.Nodes = append(flat.Nodes, n)
			continue
		}
		for i, v := range n.Outputs {
			connect(&flat, cmp.Or(v, new(graph.Value)), "Identity", nil, n.Then.Outputs[i])
		}
	}
	program, err := flat.Compile(graph.Options{Literal: true})
	if err != nil {
		return nil, err
	}
	return program.Outputs(), nil
}

// findLayers lists those of float32 that read something which varies.
func (net *network) findLayers() error {
	varying := setOf(net.graph.Inputs)
	var found []*layer
	var results []*graph.Value
	for n := range allNodes(net.graph) {
		if !slices.ContainsFunc(reads(n), varying.has) {
			continue
		}
		varying.add(n.Outputs...)
		if (isProduct(n) || isLookup(n)) && slices.ContainsFunc(n.Inputs[:2], varying.has) {
			name := cmp.Or(n.Name, n.Outputs[0].Name, fmt.Sprint(n.Op, " ", len(found)))
			found = append(found, &layer{n, name, !slices.Contains(net.graph.Nodes, n)})
			results = append(results, n.Outputs[0])
		}
	}
	specs, err := typesOf(net.graph, results)
	for i, spec := range specs {
		if spec.Type == tensor.TypeFloat32 {
			net.layers = append(net.layers, found[i])
		}
	}
	if err == nil && len(net.layers) == 0 {
		return errNothingToQuantise
	}
	return err
}

// insert returns the graph with one quantiser for each of some values, right after it is made. Each node
// then goes to edit, which may have it read the quantisers' results, and appends what stands for it.
func (net *network) insert(values set, quantiser func(g *graph.Graph, v *graph.Value) *graph.Value,
	edit func(g *graph.Graph, original, n *graph.Node, quantised map[*graph.Value]*graph.Value)) *graph.Graph {
	quantised := map[*graph.Value]*graph.Value{}
	follow := func(g *graph.Graph, made ...*graph.Value) {
		for _, v := range made {
			if values[v] && quantised[v] == nil {
				quantised[v] = quantiser(g, v)
			}
		}
	}
	var start graph.Graph
	follow(&start, net.graph.Inputs...)
	for _, l := range net.layers {
		if l.side() >= 0 {
			follow(&start, l.weights())
		}
	}
	out := rewrite(net.graph, func(g *graph.Graph, original, n *graph.Node) {
		edit(g, original, n, quantised)
		follow(g, original.Outputs...)
	})
	out.Nodes = append(start.Nodes, out.Nodes...)
	return out
}
