package gomlx

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"
)

// A function is a graph that is being built. Each operation asks GoMLX's shapeinference for
// the shape of its result, which checks its arguments too, and then emits the nodes for it.
type function struct {
	notimplemented.Function
	emitter
	builder             *builder
	name                string
	parent              *function // of a closure
	parameters, results []*value
	axes                map[string]source   // of the dynamic axes
	inequalities        map[node]inequality // by their results
}

// A value is a node's output, with what GoMLX knows of it.
type value struct {
	node  node
	shape shapes.Shape
	owner *function // nil for a constant, which every function may read
}

func (b *builder) newFunction(name string, parent *function) *function {
	f := &function{emitter: emitter{graph: new(graph.Graph)}, builder: b, name: name, parent: parent, axes: map[string]source{}, inequalities: map[node]inequality{}}
	f.ErrFn = func(op compute.OpType) error { return fmt.Errorf("lanes: %v: %w", op, compute.ErrNotImplemented) }
	return f
}

func (f *function) Name() string             { return f.name }
func (f *function) Builder() compute.Builder { return f.builder }

func (f *function) Parent() compute.Function {
	if f.parent == nil {
		return nil
	}
	return f.parent
}

func (f *function) Shape(v compute.Value) (shapes.Shape, error) { return f.builder.OpShape(v) }

func (f *function) Closure() (compute.Function, error) {
	if err := f.builder.check(); err != nil {
		return nil, err
	}
	return f.builder.newFunction("", f), nil
}

// building names the nodes that follow. What it returns is to be deferred, and makes an error of a panic with one. So
// an operation reads straight through, and survives GoMLX's package shapes, which reports bad arguments in that way.
func (f *function) building(op string) func(*error) {
	f.operation = op
	before := len(f.graph.Nodes)
	return func(result *error) {
		switch cause := recover().(type) {
		case nil:
		case error:
			f.graph.Nodes, *result = f.graph.Nodes[:before], fmt.Errorf("lanes: %s: %w", op, cause)
		default:
			panic(cause)
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

// require fails the operation unless something holds.
func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Errorf(format, args...))
	}
}

// support is require for what is valid, but not implemented. GoMLX then spells a fused operation out.
func support(holds bool, format string, args ...any) {
	require(holds, format+": %w", append(args, compute.ErrNotImplemented)...)
}

func (f *function) checkOpen() {
	check(f.builder.check())
	require(f.results == nil, "the function has returned already")
}

// sees reports whether f is another function, or a closure within it.
func (f *function) sees(other *function) bool {
	return f == other || f.parent != nil && f.parent.sees(other)
}

// operand returns a value that f may read.
func (f *function) operand(given compute.Value) *value {
	v, ok := given.(*value)
	if !ok || v == nil {
		panic(errForeign)
	}
	require(v.owner == nil || f.sees(v.owner), "a value is another function's")
	if v.owner == nil && v.shape.DType.IsPacked() { // a constant has no nodes of its own
		return &value{f.unpackAll(v.node, v.shape), v.shape, f}
	}
	return v
}

// optional is operand for one that may be left out. It then has no node, and an invalid shape.
func (f *function) optional(given compute.Value) *value {
	if given == nil {
		return new(value)
	}
	return f.operand(given)
}

func (f *function) operands(given []compute.Value) []*value {
	values := make([]*value, len(given))
	for i, v := range given {
		values[i] = f.operand(v)
	}
	return values
}

// result returns a node as a value of f.
func (f *function) result(shape shapes.Shape, n node) compute.Value {
	f.checkOpen()
	check(checkShape(shape))
	f.noteAxes(shape, n)
	return &value{n, shape, f}
}

func shapesOf(values []*value) []shapes.Shape {
	list := make([]shapes.Shape, len(values))
	for i, v := range values {
		list[i] = v.shape
	}
	return list
}

func nodesOf(values []*value) []node {
	list := make([]node, len(values))
	for i, v := range values {
		list[i] = v.node
	}
	return list
}

func (f *function) Parameter(name string, shape shapes.Shape, sharding *compute.ShardingSpec) (_ compute.Value, err error) {
	defer f.building("Parameter")(&err)
	support(sharding == nil, "sharding")
	f.checkOpen()
	check(checkShape(shape))
	var input node
	if shape = shape.Clone(); f == f.builder.main && shape.DType.IsPacked() {
		support(!shape.IsDynamic(), "a dynamic shape of the packed %v", shape.DType)
		input = f.unpackAll(f.graph.Input(name, storage[dtypes.Uint8], int(shape.ByteSize())), shape)
	} else {
		input = f.graph.Input(name, storage[shape.DType], shape.Dimensions...)
	}
	f.parameters = append(f.parameters, f.operand(f.result(shape, input)))
	return f.parameters[len(f.parameters)-1], nil
}

func (f *function) Constant(flat any, dims ...int) (_ compute.Value, err error) {
	defer f.building("Constant")(&err)
	t, _, err := dtypes.FromAnySlice(flat)
	check(err)
	return f.ConstantFromBuffer(must(f.builder.backend.BufferFromFlatData(0, flat, shapes.Make(t, dims...))), true)
}

func (f *function) ConstantFromBuffer(given compute.Buffer, donate bool) (_ compute.Value, err error) {
	defer f.building("ConstantFromBuffer")(&err)
	f.checkOpen()
	buf, memory, err := f.builder.backend.own(given)
	check(err)
	if buf.pinned.Store(true); donate {
		check(buf.Finalize())
	}
	return &value{node: graph.Constant(tensorOf(buf.shape, memory)), shape: buf.shape}, nil
}

func (f *function) Return(outputs []compute.Value, shardings []*compute.ShardingSpec) (err error) {
	defer f.building("Return")(&err)
	f.checkOpen()
	support(!slices.ContainsFunc(shardings, func(s *compute.ShardingSpec) bool { return s != nil }), "sharding")
	require(len(outputs) > 0, "there are no outputs")
	results := f.operands(outputs)
	nodes := nodesOf(results)
	for i, v := range results {
		if f == f.builder.main && v.shape.DType.IsPacked() {
			support(!v.shape.IsDynamic(), "a dynamic shape of the packed %v", v.shape.DType)
			nodes[i] = f.packAll(v.node, v.shape.DType)
		}
	}
	f.results, f.graph.Outputs = results, nodes
	return nil
}

func (f *function) Identity(x compute.Value) (compute.Value, error) { return f.SchedulingBarrier(x) }

// No operation has an effect, so a barrier has nothing to order.
func (f *function) SchedulingBarrier(x compute.Value, dependencies ...compute.Value) (_ compute.Value, err error) {
	defer f.building("Identity")(&err)
	f.operands(dependencies)
	v := f.operand(x)
	return f.result(v.shape, v.node), nil
}

func (f *function) OptimizationBarrier(operands ...compute.Value) (_ []compute.Value, err error) {
	defer f.building("OptimizationBarrier")(&err)
	values := f.operands(operands)
	return f.resultsLike(values, nodesOf(values)), nil
}

// resultsLike returns nodes as values with the shapes of others.
func (f *function) resultsLike(models []*value, nodes []node) []compute.Value {
	results := make([]compute.Value, len(nodes))
	for i, n := range nodes {
		results[i] = f.result(models[i].shape, n)
	}
	return results
}
