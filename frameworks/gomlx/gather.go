package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// A gather takes slices of an operand, and a scatter merges into them. Both transpose their operands
// by labelling the axes: those of the operand by their numbers, and those of the batch by what follows.
type slicing struct {
	starts  node  // int64, with the axes of the batch, and then an entry for each indexed axis
	batch   []int // labels
	indexed []int // axes of the operand
	dropped []int // those along which a slice has one position, and no axis
	rank    int   // of the operand
}

func (f *function) newSlicing(x, indices *value, vectorAxis int, indexed, dropped []int) slicing {
	require(indices.shape.DType.IsInt(), "the indices have the shape %v, want integers", indices.shape)
	checkAxes(indexed, x.shape.Rank())
	checkAxes(dropped, x.shape.Rank())
	s := slicing{starts: f.convert(indices.node, indices.shape.DType, dtypes.Int64), indexed: slices.Clone(indexed), dropped: dropped, rank: x.shape.Rank()}
	batch := otherAxes(indices.shape.Rank(), vectorAxis)
	if s.batch = axesBetween(s.rank, s.rank+len(batch)); vectorAxis == indices.shape.Rank() {
		s.starts = f.unsqueeze(s.starts, vectorAxis)
	}
	s.starts = f.transpose(s.starts, append(batch, vectorAxis)...)
	if len(indexed) == 0 {
		f.index(&s, 0)
	}
	return s
}

// index has the slices start at 0 on a further axis.
func (e *emitter) index(s *slicing, axis int) {
	s.starts, s.indexed = e.pad(s.starts, []int{-1}, ints(0, 1), nil), append(s.indexed, axis)
}

// kept returns those of some axes that a slice has.
func (s *slicing) kept(axes []int) []int {
	return slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return slices.Contains(s.dropped, axis) })
}

// labels returns those of a gather's result, or of a scatter's updates, which have the axes of a slice at some positions.
func (s *slicing) labels(positions []int) []int {
	within := s.kept(axesBetween(0, s.rank))
	require(len(positions) == len(within), "a slice has the axes %v, want a position for each, and not %v", within, positions)
	checkAxes(positions, len(s.batch)+len(within))
	return pick(slices.Concat(within, s.batch), inverse(slices.Concat(positions, otherAxes(len(s.batch)+len(within), positions...))))
}

// offsets returns where each position of each slice lies if the indexed axes of x are made one. Along those, slices have some extents.
// The axes are those of the batch, and the indexed ones that are kept.
func (e *emitter) offsets(s *slicing, x, starts, extents node) node {
	strides := make([]node, len(s.indexed))
	for entry := range strides {
		strides[entry] = e.volume(x, s.indexed[entry+1:]...)
	}
	var first node
	if len(strides) == 1 {
		first = e.squeeze(starts, -1)
	} else {
		first = e.reduce("ReduceSum", e.mul(starts, e.concat(0, strides...)), false, -1)
	}
	kept := s.kept(s.indexed)
	if len(kept) == 0 {
		return first
	}
	within := e.number(dtypes.Int64, 0)
	for i, entry := range positionsIn(s.indexed, kept...) {
		within = e.add(within, e.mul(e.positions(e.narrow(extents, 0, entry, entry+1), i, len(kept)), strides[entry]))
	}
	return e.add(e.unsqueeze(first, axesBetween(len(s.batch), len(s.batch)+len(kept))...), within)
}

// clamped moves each slice until it lies within x.
func (e *emitter) clamped(s *slicing, x, extents node) node {
	return e.op("Max", e.op("Min", s.starts, e.sub(e.sizes(x, s.indexed...), extents)), ints(0))
}

func (f *function) Gather(operand, indices handle, vectorAxis int, positions, dropped, indexed, sizes []int, sorted bool) (_ handle, err error) {
	defer f.building("Gather")(&err)
	x, at := f.operand(operand), f.operand(indices)
	shape := must(shapeinference.Gather(x.shape, at.shape, vectorAxis, positions, dropped, indexed, sizes, sorted))
	s := f.newSlicing(x, at, vectorAxis, indexed, dropped)
	others, extents, source := otherAxes(s.rank, s.indexed...), f.extents(x.node, sizes, s.indexed), x.node
	for _, axis := range others {
		if size := sizes[axis]; size >= 0 && size != x.shape.Dimensions[axis] {
			source = f.narrow(source, axis, 0, size)
		}
	}
	axis := s.indexed[0]
	if len(s.indexed) > 1 {
		source, axis = f.regroup(source, append([][]int{s.indexed}, each(others)...)...), 0
	}
	taken := f.emit("Gather", along(axis), source, f.offsets(&s, x.node, f.clamped(&s, x.node, extents), extents))
	found := slices.Concat(others[:axis], s.batch, s.kept(s.indexed), others[axis:])
	taken = f.squeeze(taken, otherAxes(len(found), positionsIn(found, s.kept(found)...)...)...)
	return f.result(shape, f.transpose(taken, positionsIn(s.kept(found), s.labels(slices.Sorted(slices.Values(positions)))...)...)), nil
}

func (f *function) ScatterSum(x, indices, updates handle, vectorAxis int, positions, dropped, indexed []int, _, _ bool) (handle, error) {
	return f.scatter(sum, x, indices, updates, vectorAxis, positions, dropped, indexed)
}

func (f *function) ScatterMin(x, indices, updates handle, vectorAxis int, positions, dropped, indexed []int, _, _ bool) (handle, error) {
	return f.scatter(minimum, x, indices, updates, vectorAxis, positions, dropped, indexed)
}

func (f *function) ScatterMax(x, indices, updates handle, vectorAxis int, positions, dropped, indexed []int, _, _ bool) (handle, error) {
	return f.scatter(maximum, x, indices, updates, vectorAxis, positions, dropped, indexed)
}

// scatter skips a slice that does not lie within the operand, as XLA does.
func (f *function) scatter(r reduction, operand, indices, updates handle, vectorAxis int, positions, dropped, indexed []int) (_ handle, err error) {
	defer f.building("Scatter")(&err)
	x, at, terms := f.computable(operand), f.operand(indices), f.operand(updates)
	shape := must(shapeinference.Scatter(x.shape, at.shape, terms.shape, vectorAxis, positions, dropped, indexed))
	s := f.newSlicing(x, at, vectorAxis, indexed, dropped)
	labels := s.labels(positions)
	for _, axis := range otherAxes(s.rank, s.indexed...) {
		if i := slices.Index(labels, axis); i < 0 || terms.shape.Dimensions[i] != x.shape.Dimensions[axis] {
			f.index(&s, axis)
		}
	}
	lists := make([]node, len(s.indexed))
	for entry, i := range positionsIn(labels, s.indexed...) {
		if lists[entry] = ints(1); i >= 0 {
			lists[entry] = f.sizes(terms.node, i)
		}
	}
	extents, others := f.concat(0, lists...), otherAxes(s.rank, s.indexed...)
	starts, order, arranged := f.clamped(&s, x.node, extents), slices.Concat(s.indexed, others), slices.Concat(s.batch, s.kept(s.indexed), others)
	inside := f.unsqueeze(f.reduce("ReduceMin", f.op("Equal", starts, s.starts), false, -1), axesBetween(len(s.batch), len(arranged))...)
	return f.result(shape, f.under(r, shape.DType, func(neutral node, in ...node) node {
		blocks := f.transpose(in[1], positionsIn(labels, arranged...)...)
		// The batch of the updates must be that of the indices, where Where would broadcast.
		blocks = f.reshape(blocks, f.sizes(starts, axesBetween(0, len(s.batch))...), f.sizes(blocks, axesBetween(len(s.batch), len(arranged))...))
		merged := f.emit("ScatterND", attributes{"reduction": graph.Text(r.merge)},
			f.regroup(in[0], append([][]int{s.indexed}, each(others)...)...), f.unsqueeze(f.offsets(&s, x.node, starts, extents), -1), f.where(inside, blocks, neutral))
		if len(s.indexed) > 1 {
			merged = f.reshape(merged, f.sizes(x.node, order...))
		}
		return f.transpose(merged, inverse(order)...)
	}, x.node, terms.node)), nil
}
