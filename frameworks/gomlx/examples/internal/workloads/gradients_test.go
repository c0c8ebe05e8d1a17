package workloads_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/lanes/lanes/internal/test/testkit"
)

type (
	node = *graph.Node
	dims = []int
)

// batch stands for a dynamic first axis.
const batch = -1

// function is a piece of a model, with the shapes of its random inputs.
type function struct {
	name        string
	inputs      []dims
	apply       func(scope *model.Scope, x []node) node
	dtype       dtypes.DType // float32 if zero
	forwardOnly bool         // GoMLX or its stock back end has no gradient for it
}

func layer(name string, x dims, f func(scope *model.Scope, x node) node) function {
	return function{name: name, inputs: []dims{x}, apply: func(scope *model.Scope, x []node) node { return f(scope, x[0]) }}
}

func unary(name string, x dims, f func(x node) node) function {
	return layer(name, x, func(_ *model.Scope, x node) node { return f(x) })
}

func binary(name string, a, b dims, f func(a, b node) node) function {
	return function{name: name, inputs: []dims{a, b}, apply: func(_ *model.Scope, x []node) node { return f(x[0], x[1]) }}
}

func (f function) withoutGradient() function {
	f.forwardOnly = true
	return f
}

// tolerances are shares of a result's largest magnitude. That of bfloat16 is eight roundings.
var tolerances = map[dtypes.DType]float64{dtypes.Float32: 2e-5, dtypes.Float64: 1e-12, dtypes.BFloat16: 8.0 / 256}

func TestGradientsAgreeWithStock(t *testing.T) {
	ours, theirs := newBackend(t, lanes), newBackend(t, stock)
	all := slices.Concat(products(), convolutions(), pools(), indexing(), reductions(), elementwise(),
		normalizations(), sequences(), dynamicBatches(), controlFlow())
	for _, f := range slices.Concat(all, inOtherTypes(t, all)) {
		f.dtype = cmp.Or(f.dtype, dtypes.Float32)
		t.Run(f.name, func(t *testing.T) {
			want := f.evaluate(t, theirs)
			for what, got := range f.evaluate(t, ours) {
				agree(t, what, got, want[what], tolerances[f.dtype])
			}
		})
	}
}

// inOtherTypes returns a function of each family in float64 and in bfloat16.
func inOtherTypes(t *testing.T, all []function) []function {
	var typed []function
	for _, name := range []string{
		"product/batched", "product/dense", "conv/2d/last/same", "pool/mean/overlapping", "index/gather", "index/pad",
		"reduce/sum/[0 2]", "softmax/last", "activation/Gelu", "activation/Tanh", "norm/layer", "attention/causal",
	} {
		i := slices.IndexFunc(all, func(f function) bool { return f.name == name })
		if i < 0 {
			t.Fatalf("no function is named %s", name)
		}
		for _, dtype := range []dtypes.DType{dtypes.Float64, dtypes.BFloat16} {
			f := all[i]
			f.name, f.dtype = dtype.String()+"/"+name, dtype
			typed = append(typed, f)
		}
	}
	return typed
}

// evaluate returns, by name, the output and the gradients of a sum over it.
func (f function) evaluate(t *testing.T, backend compute.Backend) map[string][]float64 {
	store := model.NewStore().WithRNGAlgorithm(compute.RNGPhilox)
	store.SetParam(model.ParamInitialSeed, int64(1))
	exec, err := model.NewExec(backend, store, f.withGradients)
	testkit.Must(t, err)
	defer exec.Finalize()

	batchSizes := []int{0}
	if f.inputs[0][0] == batch {
		batchSizes = []int{3, 1, 6, 3}
		exec.WithDynamicAxes(f.axisNames()...)
	}
	r, results := testkit.Rand(1), map[string][]float64{}
	for _, n := range batchSizes {
		var inputs []any
		for _, shape := range f.inputs {
			if shape[0] == batch {
				shape = append(dims{n}, shape[1:]...)
			}
			size := shapes.Make(dtypes.Float32, shape...).Size()
			inputs = append(inputs, tensors.FromFlatDataAndDimensions(testkit.Normal[float32](r, size), shape...))
		}
		outputs, err := exec.Call(inputs...)
		if err != nil {
			t.Fatalf("on %s: %v", backend.Name(), err)
		}
		for i, output := range outputs {
			what := "gradient of the variables" // as one, since some are zero but for rounding
			if i == 0 {
				what = "output"
			} else if i <= len(inputs) {
				what = fmt.Sprint("gradient of input ", i-1)
			}
			results[what] = append(results[what], tensors.MustCopyFlatData[float64](output)...)
		}
	}
	return results
}

func (f function) axisNames() [][]string {
	names := make([][]string, len(f.inputs))
	for i, shape := range f.inputs {
		if names[i] = make([]string, len(shape)); shape[0] == batch {
			names[i][0] = "batch"
		}
	}
	return names
}

func (f function) withGradients(scope *model.Scope, inputs []node) []node {
	g := inputs[0].Graph()
	scope.SetTraining(g, true)
	inputs = converted(inputs, f.dtype)
	y := f.apply(scope, inputs)
	if f.forwardOnly {
		return converted([]node{y}, dtypes.Float64)
	}
	for _, v := range sortedVariables(scope.Store()) {
		if v.Trainable && v.DType().IsFloat() {
			inputs = append(inputs, v.NodeValue(g))
		}
	}
	return converted(append([]node{y}, autodiff.Gradient(unevenSum(y), inputs...)...), dtypes.Float64)
}

// unevenSum gives each element of y a gradient of its own, so that a misplaced one shows.
func unevenSum(y node) node {
	if y.Shape().IsDynamic() {
		return graph.ReduceAllSum(graph.Sin(y))
	}
	weights := graph.Const(y.Graph(), testkit.Normal[float32](testkit.Rand(2), y.Shape().Size()))
	return graph.ReduceAllSum(graph.Mul(y, graph.ReshapeLike(graph.ConvertDType(weights, y.DType()), y)))
}

func converted(nodes []node, dtype dtypes.DType) []node {
	all := make([]node, len(nodes))
	for i, x := range nodes {
		all[i] = graph.ConvertDType(x, dtype)
	}
	return all
}
