// Package schedule turns a graph whose shapes are all known into a list of steps, with a layout and an address for each operand.
package schedule

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Schedule computes a graph. It holds no memory but constants, so goroutines share it.
type Schedule struct {
	Outputs []ir.Tensor // their layouts, which are row-major, as those of the inputs must be
	Arena   int         // the bytes that all other values need
	// Bequests has for each output the input whose memory it may be computed in, or −1.
	Bequests []int
	steps    []step
}

type step struct {
	name       string
	op         ir.Op
	plan       *ir.Plan
	in, out    []place
	overwrites [][]int // for each output, the inputs that may be exactly that
	chain      *chain  // if there is one, it stands for the operator
}

func (s *step) blame(err error) error { return (&ir.Node{Name: s.name, Op: s.op}).Blame(err) }

// Copy is the operator of a step that only moves a value.
type Copy struct{}

var copying = ir.Plan{Run: func(out, in []ir.Tensor) error {
	strided.Copy(dispatch.Active(), &out[0].Array, &in[0].Array)
	return nil
}}

// Plan is the same for all shapes.
func (Copy) Plan([]ir.Tensor) (ir.Plan, error) { return copying, nil }

// New schedules a pruned graph, for so many workers and within so many bytes of arena. No result depends on the workers.
func New(g *ir.Graph, workers, limit int) (*Schedule, error) {
	l, s := layout{sites: make(map[*ir.Value]*site, 2*len(g.Nodes))}, new(Schedule)
	for i, v := range g.Inputs {
		if !v.Constant {
			l.site(v).place = place{v.Tensor, &buffer{memory: 1 + i, bytes: v.Len * int(v.Width)}}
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
		results[i] = place{s.Outputs[i], &buffer{memory: 1 + len(g.Inputs) + i, bytes: v.Len * int(v.Width)}}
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
	s.steps = formStrips(formChains(l.steps, workers))
	if s.Arena, fits = allot(s.steps, limit); !fits {
		return nil, MemoryError(limit)
	}
	s.Bequests = bequests(s.steps, len(g.Inputs), len(g.Outputs))
	return s, nil
}
