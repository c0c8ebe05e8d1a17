// Package schedule turns a graph whose shapes are all known into a list of steps, with a layout and an address for each operand.
package schedule

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Schedule computes a graph. It holds no memory but constants, so goroutines share it.
type Schedule struct {
	Outputs []ir.Tensor // their layouts, which are row-major, as those of the inputs must be
	Arena   int         // the bytes that all other values need
	steps   []step
}

type step struct {
	name    string
	op      ir.Op
	plan    *ir.Plan
	in, out []place
}

// Copy is the operator of a step that only moves a value.
type Copy struct{}

var copying = ir.Plan{Run: func(out, in []ir.Tensor) error {
	strided.Copy(dispatch.Active(), &out[0].Array, &in[0].Array)
	return nil
}}

// Plan is the same for all shapes.
func (Copy) Plan([]ir.Tensor) (ir.Plan, error) { return copying, nil }

// New schedules a pruned graph, within so many bytes of arena.
func New(g *ir.Graph, limit int) (*Schedule, error) {
	l, s := layout{sites: make(map[*ir.Value]*site, 2*len(g.Nodes))}, new(Schedule)
	for i, v := range g.Inputs {
		if !v.Constant {
			l.site(v).place = place{v.Tensor, &buffer{memory: 1 + i}}
		}
	}
	for _, n := range g.Nodes {
		if n.Plan == nil {
			return nil, n.Blame(fmt.Errorf("%w: its shape depends on a tensor too large to compute in advance", check.ErrShape))
		}
		l.wish(n)
	}
	results := make([]place, len(g.Outputs))
	for i, v := range g.Outputs {
		s.Outputs = append(s.Outputs, ir.Layout(v.Type, v.Shape))
		results[i] = place{s.Outputs[i], &buffer{memory: 1 + len(g.Inputs) + i}}
		l.offer(v, results[i])
	}
	for _, n := range slices.Backward(g.Nodes) {
		l.offerParts(n)
	}
	for _, n := range g.Nodes {
		l.emit(n)
	}
	for i, v := range g.Outputs {
		l.emitCopy("output", v, results[i])
	}
	var fits bool
	if s.Arena, fits = allot(l.steps, limit); !fits {
		return nil, fmt.Errorf("%w: the values need more than %d bytes at once (MaxMemory)", check.ErrShape, limit)
	}
	s.steps = l.steps
	return s, nil
}

// Machine is what one goroutine needs to run schedules.
type Machine struct {
	Memories [][]byte // the arena, then each input, then each output
	Crew     parallel.Crew
	Observe  func(Report) // if not nil, is told of each step
	operands []ir.Tensor
}

// Report is what a step did.
type Report struct {
	Name, Op     string
	Shape        []int
	Time         time.Duration
	MultiplyAdds float64
}

// Run takes the steps, until one fails or the context ends.
func (m *Machine) Run(ctx context.Context, s *Schedule) error {
	for i := range s.steps {
		step := &s.steps[i]
		m.operands = m.bind(m.bind(m.operands[:0], step.out), step.in)
		var start time.Time
		if m.Observe != nil {
			start = time.Now()
		}
		err := step.plan.Run(m.operands[:len(step.out)], m.operands[len(step.out):])
		if ctx.Err() != nil { // first, since a step that was stopped leaves anything
			return ctx.Err()
		}
		if err != nil {
			return (&ir.Node{Name: step.name, Op: step.op}).Blame(err)
		}
		if m.Observe != nil {
			m.Observe(Report{Time: time.Since(start), Name: step.name, Op: ir.NameOf(step.op), Shape: step.out[0].Dims(), MultiplyAdds: step.plan.Work})
		}
	}
	return nil
}

// bind appends the tensors that lie at some places.
func (m *Machine) bind(operands []ir.Tensor, places []place) []ir.Tensor {
	for i := range places {
		operands = append(operands, places[i].Tensor)
		t := &operands[len(operands)-1]
		if b := places[i].buffer; b != nil && t.Len > 0 {
			t.Bind(m.Memories[b.memory][b.offset:])
			t.Roomy = b.memory == inArena
		}
		if !t.Absent() {
			t.Crew = &m.Crew
		}
	}
	return operands
}

// Forget drops the references to the memory of the last run.
func (m *Machine) Forget() {
	clear(m.Memories[:cap(m.Memories)])
	clear(m.operands[:cap(m.operands)])
}
