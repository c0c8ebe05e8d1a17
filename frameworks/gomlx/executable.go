package gomlx

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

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
	results, err := e.run(inputs, donate)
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

func (e *executable) run(inputs []compute.Buffer, donate []bool) ([]compute.Buffer, error) {
	program := e.program.Load()
	if program == nil {
		return nil, errors.New("it has been finalised")
	}
	tensors, donors, err := e.feed(inputs, donate)
	if err != nil {
		return nil, err
	}
	rooms, dst := make([]*[]byte, len(e.outputs)), make([]graph.Tensor, len(e.outputs))
	for i, shape := range e.outputs {
		if !shape.IsDynamic() {
			rooms[i] = e.backend.spare.take(int(shape.ByteSize()))
			dst[i] = tensorOf(shape, *rooms[i])
		}
	}
	if dst, err = program.Run(context.Background(), dst, tensors...); err != nil {
		return nil, err
	}
	results := make([]compute.Buffer, len(dst))
	for i, t := range dst {
		declared := e.outputs[i]
		if !declared.DType.IsPacked() && !slices.EqualFunc(declared.Dimensions, t.Shape(), mayEqual) {
			return nil, fmt.Errorf("output %d has come to have the sizes %v, want the shape %v", i, t.Shape(), declared)
		}
		if declared.IsDynamic() {
			declared, rooms[i] = shapes.Make(declared.DType, t.Shape()...), new(t.Bytes())
		}
		if donor := donors[unsafe.SliceData(t.Bytes())]; donor != nil {
			if !e.outputs[i].IsDynamic() {
				e.backend.spare.give(rooms[i])
			}
			rooms[i] = donor.memory.Swap(nil)
		}
		results[i] = e.backend.newBuffer(declared, rooms[i])
	}
	return results, nil
}

// feed returns the inputs as tensors, and those that a result may be computed in, by their first byte.
func (e *executable) feed(inputs []compute.Buffer, donate []bool) (tensors []graph.Tensor, donors map[*byte]*buffer, err error) {
	tensors, donors = make([]graph.Tensor, len(inputs)), map[*byte]*buffer{}
	axes := shapes.AxisBindings{}
	for i, input := range inputs {
		buf, memory, err := e.backend.own(input)
		if err == nil {
			err = bind(axes, e.inputs[i], buf.shape)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("input %d, %q: %w", i, e.names[i], err)
		}
		if tensors[i] = tensorOf(buf.shape, memory); len(donate) > 0 && donate[i] && !buf.pinned.Load() && len(memory) > 0 {
			tensors[i], donors[unsafe.SliceData(memory)] = tensors[i].Donated(), buf
		}
	}
	return tensors, donors, nil
}

// bind checks the shape of an input, and that axes of one name have one size.
func bind(axes shapes.AxisBindings, declared, got shapes.Shape) error {
	if declared.DType != got.DType || !declared.IsDynamic() && !declared.EqualDimensions(got) {
		return fmt.Errorf("it has the shape %v, want %v", got, declared)
	}
	return axes.Extract(declared, got)
}
