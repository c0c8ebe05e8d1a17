package onnx

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/kernels/tensor"
)

var (
	awkwardInts   = []int64{0, 1, 2, 3, 7, -1, -2, -9, 1 << 10, 1 << 16, 1 << 30, math.MaxInt32, math.MinInt32, 1 << 32, 1 << 62, math.MaxInt64, math.MinInt64}
	awkwardFloats = []float64{0, -1, 0.3, 2.5, 1e-30, 1e9, 1e30, -1e30, math.Inf(1), math.NaN()}
	awkwardSizes  = []int{0, 1, 2, 3, 17}
)

func pick[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

// distort changes an attribute or an input of one node. Mutated bytes seldom get that far, since most break the encoding.
func distort(g *graph.Graph, r *rand.Rand) {
	if len(g.Nodes) == 0 {
		return
	}
	n := pick(r, g.Nodes)
	if len(n.Attributes) > 0 && r.IntN(2) == 0 {
		name := pick(r, slices.Sorted(maps.Keys(n.Attributes)))
		n.Attributes[name] = distortedAttribute(n.Attributes[name], r)
		return
	}
	if len(n.Inputs) == 0 {
		return
	}
	switch v := &n.Inputs[r.IntN(len(n.Inputs))]; {
	case *v == nil || r.IntN(8) == 0:
		*v = pick(r, append(slices.Clone(n.Inputs), nil))
	case !(*v).Constant.IsAbsent():
		*v = graph.Constant(distortedConstant((*v).Constant, r))
	case (*v).Declared != nil:
		(*v).Declared = &graph.Declaration{Type: (*v).Declared.Type, Shape: distortedList((*v).Declared.Shape, append(awkwardSizes, tensor.Dynamic, 1<<30), r)}
	}
}

func distortedAttribute(a graph.Attribute, r *rand.Rand) graph.Attribute {
	switch a := a.(type) {
	case graph.Int:
		return graph.Int(pick(r, awkwardInts))
	case graph.Ints:
		return graph.Ints(distortedList(a, awkwardInts, r))
	case graph.Float:
		return graph.Float(pick(r, awkwardFloats))
	}
	return a
}

func distortedConstant(x graph.Tensor, r *rand.Rand) graph.Tensor {
	shape := x.Shape()
	if r.IntN(3) == 0 {
		shape = distortedList(shape, awkwardSizes, r)
	}
	y := graph.Zeros(x.Type(), shape...)
	copy(y.Bytes(), x.Bytes())
	switch {
	case y.Len() == 0:
	case y.Type() == tensor.TypeInt64:
		elem.Slice[int64](y.Bytes())[r.IntN(y.Len())] = pick(r, awkwardInts)
	case y.Type() == tensor.TypeFloat32:
		elem.Slice[float32](y.Bytes())[r.IntN(y.Len())] = float32(pick(r, awkwardFloats))
	}
	return y
}

// distortedList returns a copy with an element more, one less, or one changed.
func distortedList[T int | int64](list, choices []T, r *rand.Rand) []T {
	list = slices.Clone(list)
	switch action := r.IntN(8); {
	case action == 0 || len(list) == 0:
		return append(list, pick(r, choices))
	case action == 1:
		return list[1:]
	}
	list[r.IntN(len(list))] = pick(r, choices)
	return list
}
