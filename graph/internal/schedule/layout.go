package schedule

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
)

// A site is what layout knows of a value.
type site struct {
	wish  ir.Tensor // the layout that it would have by itself
	owns  bool      // it is no view of another value
	place place     // absent until it has one
}

// A place is a layout within a buffer. Without a buffer, it is a constant.
type place struct {
	ir.Tensor
	buffer *buffer
}

func (p *place) is(other *place) bool {
	return p.buffer == other.buffer && sameLayout(&p.Tensor, &other.Tensor)
}

// layout decides where each value lies, in three sweeps: wish, offer and emit.
// The first two only advise. The last makes a copy wherever a value is not where it is needed.
type layout struct {
	sites map[*ir.Value]*site
	steps []step
}

func (l *layout) site(v *ir.Value) *site {
	s := l.sites[v]
	if s == nil {
		s = &site{wish: v.Tensor}
		if l.sites[v] = s; v.Constant {
			s.place.Tensor = v.Tensor
		}
	}
	return s
}

// wish finds the layouts of the outputs of n from those of its inputs.
func (l *layout) wish(n *ir.Node) {
	for i, v := range n.Out {
		s := l.site(v)
		if n.Plan.View != nil {
			if s.wish = l.site(n.In[0]).wish; n.Plan.View(&s.wish.Array, i) {
				continue
			}
		}
		s.wish, s.owns = arranged(v, l.orderFor(n, v)), true
	}
}

func (l *layout) orderFor(n *ir.Node, v *ir.Value) order {
	switch {
	case v != n.Out[0]:
	case n.Plan.Order == ir.ChannelsLast:
		return channelsLast(v.Rank)
	case n.Plan.Order == ir.AsInput:
		if model := l.model(n, v.Rank); model != nil {
			return orderOf(model)
		}
	case n.Plan.View != nil && v.Rank == 4:
		// A reshape that must copy, as in a shuffle of channels, keeps the channels last if they were.
		x, images := &l.site(n.In[0]).wish, arranged(v, channelsLast(v.Rank))
		if innermost(x) < x.Rank-2 && x.Rank > 4 && n.Plan.Undo(&images.Array) && v.Sizes[v.Rank-1] == x.Sizes[x.Rank-1] {
			return channelsLast(v.Rank)
		}
	}
	return rowMajor(v.Rank)
}

// model returns the layout of the largest input of a rank, if there is one that is no constant.
func (l *layout) model(n *ir.Node, rank int) (model *ir.Tensor) {
	for _, v := range n.In[:n.FirstParameter()] {
		if v != nil && !v.Constant && v.Rank == rank && (model == nil || v.Len > model.Len) {
			model = &l.site(v).wish
		}
	}
	return model
}

// house gives a value that has no place a buffer of its own.
func (s *site) house() {
	if s.place.Absent() {
		s.place = place{s.wish, &buffer{bytes: s.wish.Len * int(s.wish.Width)}}
	}
}

// offerParts runs from the last node to the first. Where an output is its inputs
// side by side or rearranged, it lets their producers write straight into it.
func (l *layout) offerParts(n *ir.Node) {
	for _, v := range n.Out {
		if s := l.site(v); s.owns {
			s.house()
		}
	}
	if whole := l.site(n.Out[0]).place; n.Plan.Run == nil && !whole.Absent() {
		for i := range n.Parts() {
			if part := whole; n.Plan.Narrow(&part.Array, i) {
				l.offer(n.In[i], part)
			}
		}
	}
}

// offer gives v a place, unless it has one or that would slow its other readers.
func (l *layout) offer(v *ir.Value, p place) {
	if s := l.site(v); s.place.Absent() && (v.Uses == 1 || innermost(&s.wish) == innermost(&p.Tensor)) {
		s.place = p
	}
}

// emit appends the steps of n, and settles the places of its outputs.
func (l *layout) emit(n *ir.Node) {
	if n.Plan.Run != nil {
		l.emitRun(n)
		return
	}
	for i, v := range n.Out {
		s := l.site(v)
		if n.Plan.View != nil {
			if view := l.site(n.In[0]).place; n.Plan.View(&view.Array, i) {
				s.place = view
				continue
			}
			if part := s.place; part.Absent() || !n.Plan.Undo(&part.Array) {
				s.wish, s.place = arranged(v, rowMajor(v.Rank)), place{}
				s.house()
			}
		}
		for input := range n.Parts() {
			part := s.place
			n.Plan.Narrow(&part.Array, input)
			l.emitCopy(n.Name, n.In[input], part)
		}
	}
}

func (l *layout) emitRun(n *ir.Node) {
	next := step{name: n.Name, op: n.Op, plan: n.Plan, overwrites: [][]int{n.Plan.Overwrites}, in: make([]place, len(n.In)), out: make([]place, len(n.Out))}
	for i, v := range n.In[:n.FirstParameter()] {
		if v != nil {
			next.in[i] = l.site(v).place
		}
	}
	for i, v := range n.Out {
		s := l.site(v)
		if slices.ContainsFunc(next.in, s.place.entangles) {
			s.place = place{}
			s.house()
		}
		next.out[i] = s.place
	}
	if slices.ContainsFunc(n.Out, func(v *ir.Value) bool { return v.Len > 0 }) {
		l.steps = append(l.steps, next)
	}
}

// entangles reports whether two places interleave in one buffer so irregularly that the kernels could not tell that they are apart.
func (p *place) entangles(other place) bool {
	return p.buffer == other.buffer && (p.Rank != other.Rank || slices.ContainsFunc(rowMajor(p.Rank), func(axis int) bool {
		return p.Sizes[axis] > 1 && other.Sizes[axis] > 1 && p.Strides[axis] != other.Strides[axis]
	}))
}

// emitCopy appends a step that brings v to a place, unless it is there.
func (l *layout) emitCopy(name string, v *ir.Value, to place) {
	if from := l.site(v).place; v.Len > 0 && !from.is(&to) {
		l.steps = append(l.steps, step{name: name, op: Copy{}, plan: &copying, in: []place{from}, out: []place{to}})
	}
}
