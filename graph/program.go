package graph

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/stages"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// Program is a compiled graph. It is safe for concurrent use: runs share the weights, and each has its own buffers.
type Program struct {
	inputs, outputs []tensor.FeedSpec
	compiled        *stages.Program

	// The buffers of one run are kept between runs, and those of concurrent ones until they are no longer used.
	kept  atomic.Pointer[stages.Runner]
	spare *sync.Pool // apart, since the runtime holds on to a pool for two collections
}

// Inputs returns what Run takes, in order. One that is Unchecked has any shape, but must still have its Type.
func (p *Program) Inputs() []tensor.FeedSpec { return cloneSpecs(p.inputs) }

// Outputs returns what Run gives, in order. A shape that depends on the inputs is as the graph declares it, or else Unchecked.
func (p *Program) Outputs() []tensor.FeedSpec { return cloneSpecs(p.outputs) }

func cloneSpecs(specs []tensor.FeedSpec) []tensor.FeedSpec {
	specs = slices.Clone(specs)
	for i := range specs {
		specs[i].Shape = slices.Clone(specs[i].Shape)
	}
	return specs
}

// Run computes the outputs, which are row-major, from inputs of any strides. dst is nil or an
// earlier result, whose memory it reuses; that may be among the inputs too. With such a dst, and
// shapes that it has seen lately, it allocates nothing. The bits do not depend on the workers.
//
// Inputs that it refuses leave dst as it was. After an error on the way, such as an index out of
// range or the end of the context, the elements of dst are arbitrary. Either way it returns nil.
func (p *Program) Run(ctx context.Context, dst []Tensor, inputs ...Tensor) ([]Tensor, error) {
	const fn = "graph.Program.Run"
	if err := p.checkCall(ctx, fn, inputs); err != nil {
		return nil, err
	}
	r := p.borrow()
	defer p.giveBack(r)
	if err := p.run(ctx, fn, r, dst, inputs); err != nil {
		return nil, err
	}
	dst = dst[:0]
	for i := range p.outputs {
		dst = append(dst, Tensor{view: r.Output(i).Tensor, room: r.Output(i).Room})
	}
	return dst, nil
}

// memory returns what a result may overwrite.
func (t *Tensor) memory() []byte {
	if t.room == nil && t.view.Dense {
		return t.view.Data
	}
	return t.room
}

func (p *Program) run(ctx context.Context, fn string, r *stages.Runner, dst, inputs []Tensor) error {
	r.Lend(min(len(dst), len(p.outputs)), func(i int) ([]byte, int) { return dst[i].memory(), ir.Width(p.outputs[i].Type) })
	r.Crew.Begin(p.compiled.Workers, ctx.Done())
	defer r.Crew.End()
	for i := range inputs {
		if err := r.Feed(i, &inputs[i].view, inputs[i].donated); err != nil {
			return fmt.Errorf("%s: the input %.80q: %w", fn, p.inputs[i].Name, err)
		}
	}
	if err := r.Run(ctx); err != nil {
		return fmt.Errorf("%s: %w", fn, err)
	}
	return nil
}

func (p *Program) checkCall(ctx context.Context, fn string, inputs []Tensor) error {
	switch {
	case p == nil || p.compiled == nil:
		return check.Errorf(check.ErrArgument, fn, "the program is empty, want one that Compile returned")
	case ctx == nil:
		return check.Errorf(check.ErrArgument, fn, "the context is nil")
	case len(inputs) != len(p.inputs):
		names := make([]string, len(p.inputs))
		for i, spec := range p.inputs {
			names[i] = spec.Name
		}
		return check.Errorf(check.ErrArgument, fn, "it got %d inputs, want %d: %.80q", len(inputs), len(names), names)
	}
	for i, spec := range p.inputs {
		t := &inputs[i].view
		if spec.Unchecked {
			spec.Unchecked, spec.Shape = false, anySizes[:t.Rank]
		}
		if err := spec.Check(feeders[t.Type](*t)); err != nil {
			return fmt.Errorf("%s: %w", fn, err)
		}
	}
	return nil
}

var anySizes = slices.Repeat([]int{tensor.Dynamic}, tensor.MaxRank)

var feeders = [...]func(ir.Tensor) tensor.Feed{
	tensor.TypeFloat32: feed[float32], tensor.TypeFloat64: feed[float64], tensor.TypeBool: feed[bool],
	tensor.TypeFloat16: feed[kernels.Float16], tensor.TypeBFloat16: feed[kernels.BFloat16],
	tensor.TypeInt8: feed[int8], tensor.TypeInt16: feed[int16], tensor.TypeInt32: feed[int32],
	tensor.TypeInt64: feed[int64], tensor.TypeUint8: feed[uint8],
}

func feed[T tensor.Feedable](t ir.Tensor) tensor.Feed { return tensor.FeedOf(ir.As[T](&t)) }

func (p *Program) borrow() *stages.Runner {
	if r := p.kept.Swap(nil); r != nil {
		return r
	}
	if r, ok := p.spare.Get().(*stages.Runner); ok {
		return r
	}
	return p.compiled.NewRunner()
}

func (p *Program) giveBack(r *stages.Runner) {
	if r.Reset(); !p.kept.CompareAndSwap(nil, r) {
		p.spare.Put(r)
	}
}
