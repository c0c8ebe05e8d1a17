package schedule

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// A run of elementwise steps, such as an optimiser's update, is bound by memory. So it is taken a strip of elements at a
// time, and what passes between its steps never leaves the cache. This file finds such runs, and stripjob.go takes them.

// mostInStrips bounds the steps of a run, and so keeps planning linear.
const mostInStrips = 64

// A flatStep is an elementwise step whose operands are matrices, with the elements of its output in the order of memory.
type flatStep struct {
	step
	cols     int
	operands []place // the output, then the inputs
}

// flatten returns s as a flatStep, if it is elementwise and large, and each input is read whole, by row, by column or once.
func flatten(s step) (flat flatStep, ok bool) {
	out := &s.out[0].Tensor
	if !s.plan.Maps() || out.Len < 2*tuning.StripLen {
		return flat, false
	}
	axes, aligned := orderOf(out), slices.Concat(s.out, s.in)
	for i := range aligned {
		if a := &aligned[i].Array; a.Len > 1 {
			a.Expand(&out.Shape)
			a.Permute(axes)
		} else if a.Len == 1 {
			a.Reshape(&strided.Shape{})
		}
	}
	for split := out.Rank; split >= 0 && isWhole(&aligned[0].Tensor); split-- {
		flat = flatStep{s, aligned[0].Product(split, out.Rank), slices.Clone(aligned)}
		matrix := strided.Shape{Rank: 2, Sizes: [strided.MaxRank]int{out.Len / flat.cols, flat.cols}}
		if ok = flat.cols <= tuning.StripLen; !ok {
			break
		}
		for i := range flat.operands {
			if a := &flat.operands[i].Array; a.Len > 1 {
				ok = ok && a.Reshape(&matrix) && a.Offset >= 0 && a.Strides[0] >= 0 && a.Strides[1] >= 0
			}
		}
		if ok {
			return flat, !flat.disturbs(&flat) // as when one part of a concatenation is made from another
		}
	}
	return flat, false
}

// isWhole reports whether an operand has an element for each of the output, in the same order.
func isWhole(t *ir.Tensor) bool {
	rowMajor := ir.Layout(t.Type, t.Shape)
	return t.Len > 1 && slices.Equal(t.Strides[:t.Rank], rowMajor.Strides[:t.Rank])
}

// coincide reports whether two operands are the same stretch of memory.
func coincide(a, b *place) bool {
	return a.buffer == b.buffer && isWhole(&a.Tensor) && isWhole(&b.Tensor) && a.Offset == b.Offset && a.Width == b.Width
}

// A stripRun is flat steps whose outputs have the same number of elements.
type stripRun []flatStep

// admits reports whether next can join.
func (run stripRun) admits(next *flatStep) bool {
	for i := range run {
		s := &run[i]
		if s.operands[0].Len != next.operands[0].Len || min(s.cols, next.cols) > 1 && s.cols != next.cols || s.disturbs(next) || next.disturbs(s) {
			return false
		}
	}
	return len(run) < mostInStrips
}

// disturbs reports whether s writes a buffer of which a step touches other elements, or the same in another order.
func (s *flatStep) disturbs(other *flatStep) bool {
	made := &s.operands[0]
	return slices.ContainsFunc(other.operands, func(p place) bool { return p.buffer == made.buffer && !coincide(&p, made) })
}

// isIndependentOf reports whether a step may come before the run.
func (run stripRun) isIndependentOf(s *step) bool {
	return !slices.ContainsFunc(run, func(member flatStep) bool {
		return slices.ContainsFunc(s.in, func(p place) bool { return p.buffer == member.out[0].buffer })
	})
}

// formStrips makes one step of each run. A small step among its steps, such as that for a learning rate, goes first if it can.
func formStrips(steps []step) (formed []step) {
	uses := countUses(steps)
	var run stripRun
	end := func() {
		if len(run) == 1 {
			formed = append(formed, run[0].step)
		} else if len(run) > 1 {
			formed = append(formed, inStrips(run, uses))
		}
		run = nil
	}
	for _, s := range steps {
		flat, ok := flatten(s)
		isSmall := !slices.ContainsFunc(slices.Concat(s.in, s.out), func(p place) bool { return p.Len > tuning.StripLen })
		if ok && !run.admits(&flat) || !ok && (!isSmall || !run.isIndependentOf(&s)) {
			end()
		}
		if ok {
			run = append(run, flat)
		} else {
			formed = append(formed, s)
		}
	}
	end()
	return formed
}

// inStrips returns the step that takes a run.
func inStrips(run stripRun, uses map[*buffer]int) step {
	o := &strips{elements: run[0].operands[0].Len, length: tuning.StripLen}
	o.plan.Run = o.run
	h := housing{step: step{name: run[len(run)-1].name, op: o, plan: &o.plan}, homes: map[*buffer]home{}, left: map[*buffer]int{}}
	for _, s := range run {
		if s.cols > 1 {
			o.length = tuning.StripLen / s.cols * s.cols
		}
		s.eachBuffer(func(b *buffer) { h.left[b]++ })
	}
	for _, s := range run {
		member, made := stripStep{step: s.step, cols: s.cols}, s.operands[0]
		isInner := made.buffer.memory == inArena && h.left[made.buffer] == uses[made.buffer] && uses[made.buffer] > 1
		h.houseOutput(made, isInner)
		for _, p := range s.operands {
			member.operands = append(member.operands, newStripOperand(p.Tensor, h.use(p), o.length/s.cols, (o.elements-1)%o.length/s.cols+1))
		}
		if o.steps = append(o.steps, member); !isInner {
			h.overwrites = append(h.overwrites, slices.Clone(h.spent))
		}
	}
	o.buffers = h.buffers
	return h.step
}

// A housing finds the homes of the operands of a run, and so the inputs and outputs of the step that takes it.
type housing struct {
	step
	homes   map[*buffer]home
	left    map[*buffer]int // the uses that are still to come
	buffers int
	free    []int // buffers
	spent   []int // the inputs that have been read whole, and for the last time; the latest first
}

// houseOutput gives a result a buffer if nothing outside the run reads it.
func (h *housing) houseOutput(p place, isInner bool) {
	switch last := len(h.free) - 1; {
	case !isInner:
		h.homes[p.buffer], h.out = home{inOutput, len(h.out)}, append(h.out, asList(p))
	case last < 0:
		h.homes[p.buffer], h.buffers = home{inBuffer, h.buffers}, h.buffers+1
	default:
		h.homes[p.buffer], h.free = home{inBuffer, h.free[last]}, h.free[:last]
	}
}

// use returns the home of an operand.
func (h *housing) use(p place) home {
	at, ok := h.homes[p.buffer]
	if !ok {
		at, h.in = home{inInput, len(h.in)}, append(h.in, asList(p))
	}
	if h.left[p.buffer]--; h.left[p.buffer] != 0 {
		return at
	}
	if at.kind == inBuffer {
		h.free = append(h.free, at.index)
	}
	for i := range h.in {
		if in := &h.in[i]; in.buffer == p.buffer && isWhole(&in.Tensor) {
			h.spent = slices.Insert(h.spent, 0, i)
		}
	}
	return at
}

// asList gives an operand that is whole one axis, so that all such have the same layout.
func asList(p place) place {
	if isWhole(&p.Tensor) {
		p.Reshape(&strided.Shape{Rank: 1, Sizes: [strided.MaxRank]int{p.Len}})
	}
	return p
}
