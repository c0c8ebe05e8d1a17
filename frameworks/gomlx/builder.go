package gomlx

import (
	"errors"
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"
)

type builder struct {
	notimplemented.Builder // for several devices, and for annotations
	backend                *backend
	name                   string
	main                   *function
	compiled               bool
}

func (b *backend) Builder(name string) compute.Builder {
	built := &builder{backend: b, name: name}
	built.main = built.newFunction(compute.MainName, nil)
	return built
}

func (b *builder) Name() string           { return b.name }
func (b *builder) Main() compute.Function { return b.main }

func (b *builder) check() error {
	if b.compiled {
		return fmt.Errorf("%q has been compiled already", b.name)
	}
	return b.backend.check(0)
}

func (b *builder) NewFunction(name string) (compute.Function, error) {
	if name == "" || name == compute.MainName {
		return nil, fmt.Errorf("lanes: a new function is called %q, want a name of its own", name)
	}
	if err := b.check(); err != nil {
		return nil, err
	}
	return b.newFunction(name, nil), nil
}

func (b *builder) OpShape(op handle) (shapes.Shape, error) {
	if v, ok := op.(*value); ok && v != nil {
		return v.shape, nil
	}
	return shapes.Invalid(), errForeign
}

var errForeign = errors.New("a value is missing, or is another back end's")

func (b *builder) DeviceAssignment(devices ...compute.DeviceNum) error {
	if len(devices) != 1 {
		return fmt.Errorf("lanes: %d devices: %w", len(devices), compute.ErrNotImplemented)
	}
	return b.backend.check(devices[0])
}

func (b *builder) Compile() (compute.Executable, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	if b.main.results == nil {
		return nil, fmt.Errorf("lanes: compiling %q: its main function has not returned", b.name)
	}
	var results int
	for i, v := range b.main.results {
		if !v.shape.IsDynamic() { // a run takes the memory for these first
			bytes, err := bytesOf(v.shape, b.backend.options.MaxMemory-results)
			if results += bytes; err != nil {
				return nil, fmt.Errorf("lanes: compiling %q: output %d: %w", b.name, i, err)
			}
		}
	}
	program, err := b.main.graph.Compile(b.backend.options)
	if err != nil {
		return nil, fmt.Errorf("lanes: compiling %q: %w", b.name, err)
	}
	e := &executable{backend: b.backend, name: b.name, inputs: shapesOf(b.main.parameters), outputs: shapesOf(b.main.results)}
	for _, v := range b.main.graph.Inputs {
		e.names = append(e.names, v.Name)
	}
	e.program.Store(program)
	b.compiled = true
	return e, nil
}
