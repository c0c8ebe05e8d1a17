package graph

import (
	"context"
	"slices"
	"time"

	"github.com/lanes/lanes/graph/internal/schedule"
)

// Profile is where one run spent its time and its memory.
type Profile struct {
	Steps  []Step // in the order in which they ran
	Memory int    // the most bytes that its values took at once

	_ [0]func()
}

// Step is a node that ran, with those that were fused into it.
type Step struct {
	Name         string // of the node
	Op           string // what ran, for people to read
	Shape        []int  // of the first output
	Time         time.Duration
	MultiplyAdds float64 // as the operator's definition counts them, or 0

	_ [0]func()
}

// Profile runs twice, and times each step of the second run, in which the memory is warm. It drops the results,
// and only reads inputs that are donated.
func (p *Program) Profile(ctx context.Context, inputs ...Tensor) (Profile, error) {
	const fn = "graph.Program.Profile"
	inputs = slices.Clone(inputs)
	for i := range inputs {
		inputs[i].donated = false
	}
	dst, err := p.Run(ctx, nil, inputs...)
	if err != nil {
		return Profile{}, err
	}
	r := p.borrow()
	defer p.giveBack(r)
	var steps []Step
	r.Observe = func(s schedule.Report) {
		steps = append(steps, Step{Name: s.Name, Op: s.Op, Shape: s.Shape, Time: s.Time, MultiplyAdds: s.MultiplyAdds})
	}
	if err := p.run(ctx, fn, r, dst, inputs); err != nil {
		return Profile{}, err
	}
	return Profile{Steps: steps, Memory: r.Peak}, nil
}
