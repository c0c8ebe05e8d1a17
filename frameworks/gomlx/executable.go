package gomlx

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

type executable struct {
	backend         *backend
	name            string
	names           []string // of the inputs
	inputs, outputs []shapes.Shape
	program         atomic.Pointer[graph.Program] // nil once finalised
}

func (e *executable) Finalize() { e.program.Store(nil) }

func (e *executable) Inputs() ([]string, []shapes.Shape) {
	return slices.Clone(e.names), slices.Clone(e.inputs)
}

func (e *executable) Outputs() []shapes.Shape { return slices.Clone(e.outputs) }

func (e *executable) Execute(inputs []compute.Buffer, donate []bool, device compute.DeviceNum) ([]compute.Buffer, error) {
	e.backend.running.RLock()
	defer e.backend.running.RUnlock()
	if err := e.backend.check(device); err != nil {
		return nil, err
	}
	if len(inputs) != len(e.inputs) || len(donate) != 0 && len(donate) != len(inputs) {
		return nil, fmt.Errorf("lanes: executing %q: it got %d inputs and %d donations, want %d", e.name, len(inputs), len(donate), len(e.inputs))
	}
	results, err := e.run(inputs)
	for i, donated := range donate {
		if buf, ours := inputs[i].(*buffer); donated && ours && buf != nil {
			_ = buf.Finalize() // which cannot fail
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lanes: executing %q: %w", e.name, err)
	}
	return results, nil
}

func (e *executable) run(inputs []compute.Buffer) ([]compute.Buffer, error) {
	program := e.program.Load()
	if program == nil {
		return nil, errors.New("it has been finalised")
	}
	axes, tensors := shapes.AxisBindings{}, make([]graph.Tensor, len(inputs))
	for i, input := range inputs {
		buf, memory, err := e.backend.own(input)
		if err == nil {
			err = bind(axes, e.inputs[i], buf.shape)
		}
		if err != nil {
			return nil, fmt.Errorf("input %d, %q: %w", i, e.names[i], err)
		}
		tensors[i] = tensorOf(buf.shape, memory)
	}
	results, dst := make([]compute.Buffer, len(e.outputs)), make([]graph.Tensor, len(e.outputs))
	for i, shape := range e.outputs {
		if !shape.IsDynamic() {
			buf, err := e.backend.allocate(0, shape)
			if err != nil {
				return nil, err
			}
			results[i], dst[i] = buf, tensorOf(shape, *buf.memory.Load())
		}
	}
	dst, err := program.Run(context.Background(), dst, tensors...)
	if err != nil {
		return nil, err
	}
	for i, t := range dst {
		switch declared := e.outputs[i]; {
		case declared.DType.IsPacked():
		case !slices.EqualFunc(declared.Dimensions, t.Shape(), func(want, got int) bool { return want == got || want == shapes.DynamicDim }):
			return nil, fmt.Errorf("output %d has come to have the sizes %v, want the shape %v", i, t.Shape(), declared)
		case declared.IsDynamic():
			results[i] = e.backend.newBuffer(shapes.Make(declared.DType, t.Shape()...), new(t.Bytes()), false)
		}
	}
	return results, nil
}

// bind checks the shape of an input, and that axes of one name have one size.
func bind(axes shapes.AxisBindings, declared, got shapes.Shape) error {
	if declared.DType != got.DType || !declared.IsDynamic() && !declared.EqualDimensions(got) {
		return fmt.Errorf("it has the shape %v, want %v", got, declared)
	}
	return axes.Extract(declared, got)
}
