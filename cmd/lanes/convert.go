package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// cast returns x in another type, as the operator Cast does.
func cast(x graph.Tensor, to tensor.Type) (graph.Tensor, error) {
	if x.Err() != nil || x.Type() == to {
		return x, x.Err()
	}
	var g graph.Graph
	g.Output("y", g.Add("Cast", graph.Attributes{"to": graph.ElementType(to)}, g.Input("x", x.Type(), x.Shape()...)))
	program, err := g.Compile(graph.Options{MaxMemory: math.MaxInt})
	if err != nil {
		return graph.Tensor{}, err
	}
	y, err := program.Run(context.Background(), nil, x)
	if err != nil {
		return graph.Tensor{}, err
	}
	return y[0], nil
}

// convert is cast for what a user has saved. It may round a float to another, and changes no other value.
func convert(x graph.Tensor, to tensor.Type) (graph.Tensor, error) {
	if x.Type() == tensor.TypeUint8 && isFloat(to) {
		return graph.Tensor{}, errors.New("levels of a picture need the model's own scale: save floats, or give the photo")
	}
	y, err := cast(x, to)
	if err != nil || x.Type() == to || isFloat(x.Type()) && isFloat(to) {
		return y, err
	}
	before, errBefore := cast(x, tensor.TypeFloat64)
	after, errAfter := cast(y, tensor.TypeFloat64)
	if err = errors.Join(errBefore, errAfter); err == nil && !slices.Equal(graph.As[float64](before).Data(), graph.As[float64](after).Data()) {
		err = errors.New("converting would change some values")
	}
	return y, err
}

func isFloat(t tensor.Type) bool {
	return t == tensor.TypeFloat32 || t == tensor.TypeFloat64 || t == tensor.TypeFloat16 || t == tensor.TypeBFloat16
}

// numPyType returns the type in which a .npy file holds t. NumPy has no bfloat16.
func numPyType(t tensor.Type) tensor.Type {
	if t == tensor.TypeBFloat16 {
		return tensor.TypeFloat32
	}
	return t
}

func typeNamed(name string) (t tensor.Type, known bool) {
	for t := range tensor.TypeUint8 + 1 {
		if t.String() == name {
			return t, true
		}
	}
	return 0, false
}
