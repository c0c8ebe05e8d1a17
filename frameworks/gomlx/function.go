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

func (f *function) Shape(v handle) (shapes.Shape, error) { return f.builder.OpShape(v) }

func (f *function) Closure() (compute.Function, error) {
	if err := f.builder.check(); err != nil {
		return nil, err
	}
	return f.builder.newFunction("", f), nil
}

func (f *function) checkOpen() {
	check(f.builder.check())
	require(f.results == nil, "the function has returned already")
}

// sees reports whether f is another function, or a closure within it.
func (f *function) sees(other *function) bool {
	return f == other || f.parent != nil && f.parent.sees(other)
}

func (f *function) Parameter(name string, shape shapes.Shape, sharding *compute.ShardingSpec) (_ handle, err error) {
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

func (f *function) Constant(flat any, dims ...int) (_ handle, err error) {
	defer f.building("Constant")(&err)
	t, _, err := dtypes.FromAnySlice(flat)
	check(err)
	return f.ConstantFromBuffer(must(f.builder.backend.BufferFromFlatData(0, flat, shapes.Make(t, dims...))), true)
}

func (f *function) ConstantFromBuffer(given compute.Buffer, donate bool) (_ handle, err error) {
	defer f.building("ConstantFromBuffer")(&err)
	f.checkOpen()
	buf, memory, err := f.builder.backend.own(given)
	check(err)
	if buf.pinned.Store(true); donate {
		check(buf.Finalize())
	}
	return &value{node: graph.Constant(tensorOf(buf.shape, memory)), shape: buf.shape}, nil
}

func (f *function) Return(outputs []handle, shardings []*compute.ShardingSpec) (err error) {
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

func (f *function) Identity(x handle) (handle, error) { return f.SchedulingBarrier(x) }

// No operation has an effect, so a barrier has nothing to order.
func (f *function) SchedulingBarrier(x handle, dependencies ...handle) (_ handle, err error) {
	defer f.building("Identity")(&err)
	f.operands(dependencies)
	v := f.operand(x)
	return f.result(v.shape, v.node), nil
}

func (f *function) OptimizationBarrier(operands ...handle) (_ []handle, err error) {
	defer f.building("OptimizationBarrier")(&err)
	values := f.operands(operands)
	return f.resultsLike(values, nodesOf(values)), nil
}
