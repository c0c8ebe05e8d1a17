package stages

import (
	"context"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/schedule"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Runner is the memory of one run at a time.
type Runner struct {
	schedule.Machine
	program     *Program
	slots       []Slot
	arena       []byte
	lent        []*Slot // the outputs that have the caller's memory, by its address
	fed         []*Slot // the inputs, by the address of their memory
	leanRuns    int     // how many in a row have needed little of the memory that r holds
	inSlots     int     // the bytes that this run has put there
	Peak        int     // the most bytes that this run has needed at once
	key         []byte
	stageInputs []ir.Tensor
}

// NewRunner returns one that has no memory yet.
func (p *Program) NewRunner() *Runner { return &Runner{program: p, slots: make([]Slot, p.slots)} }

// Output returns the slot of a result.
func (r *Runner) Output(i int) *Slot { return &r.slots[r.program.main.outputs()[i]] }

// Feed sets an input. It copies one that is not row-major, or that the run could overwrite.
func (r *Runner) Feed(i int, t *ir.Tensor, donated bool) error {
	slot := &r.slots[r.program.main.inputs[i]]
	if slot.donated = false; t.Dense && !r.mayOverwrite(t.Data) {
		slot.Tensor, slot.donated = *t, donated
		return nil
	}
	if err := r.furnish(slot, ir.Layout(t.Type, t.Shape)); err != nil {
		return err
	}
	copied := slot.Array
	copied.Crew = &r.Crew
	strided.Copy(dispatch.Active(), &copied, &t.Array)
	return nil
}

// Run computes the outputs.
func (r *Runner) Run(ctx context.Context) error {
	r.declineSharedDonations(r.program.main.inputs)
	return r.runBlock(ctx, r.program.main)
}

// Reset readies r for another run, and drops the references to the caller's memory.
func (r *Runner) Reset() {
	for i := range r.slots {
		r.slots[i].Tensor = ir.Tensor{}
	}
	for _, output := range r.program.main.outputs() {
		r.slots[output].Room = nil
	}
	r.shed()
	clear(r.stageInputs[:cap(r.stageInputs)])
	r.Forget()
	r.lent, r.inSlots, r.Peak, r.Observe = r.lent[:0], 0, 0, nil
}

func (r *Runner) runBlock(ctx context.Context, b *block) error {
	for i, s := range b.stages {
		err := ctx.Err()
		isLast := i == len(b.stages)-1
		if isLast && i > 0 { // a loop of no turns has handed on what it got
			r.declineSharedDonations(s.inputs)
		}
		if err == nil {
			err = r.runStage(ctx, s, isLast)
		}
		if err == nil && s.control != nil {
			err = r.runControl(ctx, s.control)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runStage takes donations only in the last stage of a block, after which nothing reads them.
func (r *Runner) runStage(ctx context.Context, s *stage, isLast bool) error {
	plan, err := r.scheduleOf(s)
	if err != nil {
		return err
	}
	r.Memories = append(r.Memories[:0], nil)
	for _, input := range s.inputs {
		r.Memories = append(r.Memories, r.slots[input].Data)
	}
	for i, output := range s.outputs {
		if from := plan.Bequests[i]; isLast && from >= 0 && r.slots[s.inputs[from]].donated {
			bequeath(&r.slots[s.inputs[from]], &r.slots[output])
		}
		if err := r.furnish(&r.slots[output], plan.Outputs[i]); err != nil {
			return err
		}
		r.Memories = append(r.Memories, r.slots[output].Data)
	}
	if err := r.reserveArena(plan.Arena); err != nil {
		return err
	}
	r.Memories[0] = r.arena
	return r.Machine.Run(ctx, plan)
}

func (r *Runner) scheduleOf(s *stage) (_ *schedule.Schedule, err error) {
	r.stageInputs = r.stageInputs[:0]
	for _, input := range s.inputs {
		r.stageInputs = append(r.stageInputs, r.slots[input].Tensor)
	}
	if r.key, err = s.appendKey(r.key[:0], r.Crew.Workers(), r.stageInputs); err != nil {
		return nil, err
	}
	if plan := s.recall(r.key); plan != nil {
		return plan, nil
	}
	return s.schedule(r.program, r.Crew.Workers(), r.stageInputs)
}
