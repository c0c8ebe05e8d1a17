package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

var condition = []shapes.Shape{shapes.Make(dtypes.Bool)}

// callee returns a finished function that f may use, and that takes some shapes.
func (f *function) callee(role string, given compute.Function, takes []shapes.Shape) *function {
	callee, ok := given.(*function)
	require(ok && callee != nil && callee.builder == f.builder && callee != f.builder.main, "%s is no function of this builder", role)
	require(callee.parent == nil || f.sees(callee.parent), "%s is a closure of another function", role)
	require(callee.results != nil, "%s has not returned", role)
	checkShapes(role+" takes", shapesOf(callee.parameters), takes)
	return callee
}

func checkShapes(what string, got, want []shapes.Shape) {
	require(slices.EqualFunc(got, want, func(a, b shapes.Shape) bool { return a.DType == b.DType && a.EqualDimensions(b) }), "%s %v, want %v", what, got, want)
}

// inline appends a copy of the nodes of g for some inputs, and returns its outputs. A function may be used many times, and a node only once.
func (e *emitter) inline(g *graph.Graph, inputs ...node) []node {
	twins := twins{}
	for i, v := range g.Inputs {
		twins[v] = inputs[i]
	}
	e.graph.Nodes = append(e.graph.Nodes, twins.nodes(g.Nodes)...)
	return twins.of(g.Outputs)
}

// twins has the copy of each value that is defined within what is being copied.
type twins map[node]node

func (t twins) of(values []node) []node {
	copies := slices.Clone(values)
	for i, v := range values {
		if twin, ok := t[v]; ok {
			copies[i] = twin
		}
	}
	return copies
}

func (t twins) define(values []node) []node {
	for _, v := range values {
		t[v] = &graph.Value{Name: v.Name, Declared: v.Declared}
	}
	return t.of(values)
}

func (t twins) nodes(nodes []*graph.Node) []*graph.Node {
	copies := make([]*graph.Node, len(nodes))
	for i, n := range nodes {
		copies[i] = &graph.Node{
			Name: n.Name, Op: n.Op, Attributes: n.Attributes, Inputs: t.of(n.Inputs), Outputs: t.define(n.Outputs),
			Then: t.graph(n.Then), Else: t.graph(n.Else), Body: t.graph(n.Body),
		}
	}
	return copies
}

func (t twins) graph(g *graph.Graph) *graph.Graph {
	if g == nil {
		return nil
	}
	return &graph.Graph{Inputs: t.define(g.Inputs), Nodes: t.nodes(g.Nodes), Outputs: t.of(g.Outputs)}
}

func (f *function) Call(target compute.Function, inputs ...handle) (_ []handle, err error) {
	defer f.building("Call")(&err)
	in := f.operands(inputs)
	callee := f.callee("the function", target, shapesOf(in))
	return f.resultsLike(callee.results, f.inline(callee.graph, nodesOf(in)...)), nil
}

func (f *function) If(pred handle, onTrue, onFalse compute.Function) (_ []handle, err error) {
	defer f.building("If")(&err)
	cond, then, otherwise := f.operand(pred), f.callee("the true branch", onTrue, nil), f.callee("the false branch", onFalse, nil)
	checkShapes("the condition is", []shapes.Shape{cond.shape}, condition)
	checkShapes("the false branch gives", shapesOf(otherwise.results), shapesOf(then.results))
	results := f.emitMany("If", nil, len(then.results), cond.node)
	f.last().Then, f.last().Else = twins{}.graph(then.graph), twins{}.graph(otherwise.graph)
	return f.resultsLike(then.results, results), nil
}

func (f *function) While(test, step compute.Function, initial ...handle) (_ []handle, err error) {
	defer f.building("While")(&err)
	state := f.operands(initial)
	require(len(state) > 0, "there is no state")
	cond, body := f.callee("the condition", test, shapesOf(state)), f.callee("the body", step, shapesOf(state))
	checkShapes("the condition gives", shapesOf(cond.results), condition)
	checkShapes("the body gives", shapesOf(body.results), shapesOf(state))

	// What the body hands on unchanged is read from outside: it is not copied at each turn, and weights stay constants.
	turn, results := emitter{graph: new(graph.Graph)}, nodesOf(state)
	current := slices.Clone(results)
	changing := slices.DeleteFunc(axesBetween(0, len(state)), func(i int) bool { return body.graph.Outputs[i] == body.graph.Inputs[i] })
	for _, i := range changing {
		current[i] = turn.graph.Input("", storage[state[i].shape.DType], state[i].shape.Dimensions...)
	}
	next := turn.inline(body.graph, current...)
	turn.graph.Outputs = append(turn.inline(cond.graph, next...), pick(next, changing)...)
	for j, final := range f.emitMany("lanes.While", nil, len(changing), append(f.inline(cond.graph, results...), pick(results, changing)...)...) {
		results[changing[j]] = final
	}
	f.last().Body = turn.graph
	return f.resultsLike(state, results), nil
}
