package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/passes"
	"github.com/lanes/lanes/graph/internal/stages"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// DefaultMaxMemory is 4 GiB, or 1 GiB where an int has 32 bits.
const DefaultMaxMemory int = min(4<<30, math.MaxInt/2+1)

// Options says how a graph is to run.
type Options struct {
	// Workers is how many goroutines one run may use, the caller's included. 0 stands for dispatch.Workers at the time of the run.
	Workers int
	// MaxMemory bounds the bytes that the values of one run take at once, results included, and weights and the kernels'
	// scratch not. Inputs that would need more are refused before it is taken. 0 stands for DefaultMaxMemory.
	MaxMemory int
	// Literal runs the nodes as they are written, with nothing fused or packed. It is slower, and is for checking the compiler.
	Literal bool

	_ [0]func()
}

// DefaultOptions returns those that suit most models.
func DefaultOptions() Options { return Options{MaxMemory: DefaultMaxMemory} }

// Compile returns a program that computes g. It leaves g as it is, and keeps of it only those constants that it does not repack.
// Errors that depend on a shape which is not known yet come from Run.
func (g *Graph) Compile(o Options) (*Program, error) {
	const fn = "graph.Graph.Compile"
	if err := check.First(check.Between(fn, "Workers", o.Workers, 0, math.MaxInt), check.Between(fn, "MaxMemory", o.MaxMemory, 0, math.MaxInt), g.check(fn)); err != nil {
		return nil, err
	}
	settings := stages.Settings{Passes: passes.All, Workers: o.Workers, MaxMemory: min(cmp.Or(o.MaxMemory, DefaultMaxMemory), math.MaxInt/2+1)}
	if o.Literal {
		settings.Passes = passes.All[:1]
	}
	p, err := g.compile(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fn, err)
	}
	return p, nil
}

func (g *Graph) compile(settings stages.Settings) (p *Program, err error) {
	p = &Program{spare: new(sync.Pool)}
	s := scope{values: map[*Value]*ir.Value{}, constants: map[*Value]int{}}
	for _, v := range g.Inputs {
		p.inputs = append(p.inputs, v.Declared.spec(v.Name))
	}
	if err := s.lower(g); err != nil {
		return nil, err
	}
	constantBytes := 0
	for _, bytes := range s.constants {
		constantBytes += bytes
	}
	if p.compiled, err = stages.Compile(&s.lowered, constantBytes, settings); err != nil {
		return nil, err
	}
	for i, v := range g.Outputs {
		result, declared := s.lowered.Outputs[i], v.Declared
		switch {
		case declared != nil && declared.Type != result.Type:
			return nil, fmt.Errorf("%w: the output %.80q is declared as %v, but is %v", check.ErrArgument, v.Name, declared.Type, result.Type)
		case result.Known():
			declared = &Declaration{Type: result.Type, Shape: result.Dims()}
		case declared == nil:
			declared = &Declaration{Type: result.Type, AnyRank: true}
		}
		p.outputs = append(p.outputs, declared.spec(v.Name))
	}
	return p, nil
}

func (d *Declaration) spec(name string) tensor.FeedSpec {
	return tensor.FeedSpec{Name: name, Type: d.Type, Shape: slices.Clone(d.Shape), Unchecked: d.AnyRank}
}
