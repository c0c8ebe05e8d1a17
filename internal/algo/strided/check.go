package strided

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Present checks that the argument called name was given, and built rightly.
func (a *Array) Present(fn, name string) error {
	if a.Width != 0 {
		return nil
	}
	return a.missing(fn, name)
}

func (a *Array) missing(fn, name string) error {
	if a.Err != nil {
		return fmt.Errorf("%s: %s: %w", fn, name, a.Err)
	}
	return check.Errorf(check.ErrArgument, fn, "%s is absent (the zero View), want a tensor", name)
}

// maxStretchedBytes bounds the copy of an array that has more elements than
// memory. Without it, a few bytes with a stride of 0 could exhaust the heap.
const maxStretchedBytes = 1 << 30

// Readable is Present for an input that may have to be copied whole.
func (a *Array) Readable(fn, name string) error {
	if a.Dense {
		return nil
	}
	if err := a.Present(fn, name); err != nil {
		return err
	}
	if limit := max(len(a.Data), maxStretchedBytes) / int(a.Width); a.Len > limit {
		return check.Errorf(check.ErrShape, fn, "%s is broadcast to %d elements, want at most %d", name, a.Len, limit)
	}
	return nil
}

// Writable is Present for an output, whose elements must each have their own memory.
func (a *Array) Writable(fn, name string) error {
	switch {
	case a.Dense:
		return nil
	case a.Width == 0:
		return a.missing(fn, name)
	case a.Inline:
		return check.Errorf(check.ErrArgument, fn, "%s is a Scalar, want a view of a slice", name)
	}
	var terms sum
	terms.add(a, 1)
	reach := 0
	for _, t := range slices.Backward(terms.sorted()) {
		if t.step <= reach {
			return check.Errorf(check.ErrOverlap, fn, "%s has the shape %s and strides %s, want each axis to step over those with smaller strides",
				name, Format(a.List()), Format(a.Strides[:a.Rank]))
		}
		reach += t.step * t.most
	}
	return nil
}

// Shaped checks that a has the wanted shape.
func (a *Array) Shaped(fn, name string, want *Shape) error {
	if a.Equal(want) {
		return nil
	}
	return ShapeError(fn, name, a.List(), want.List())
}

// ShapeError is the error for an argument of the wrong shape.
func ShapeError(fn, name string, got, want []int) error {
	return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want %s", name, Format(got), Format(want))
}

// Near reports whether the spans of two arrays overlap. If not, the arrays are apart.
func (a *Array) Near(b *Array) bool { return check.Overlaps(a.Data, b.Data) }

// Apart checks that the output a shares no memory with another argument.
func (a *Array) Apart(fn, outName, name string, other *Array) error {
	if !a.Near(other) || !a.meets(other) {
		return nil
	}
	return check.Errorf(check.ErrOverlap, fn, "%s and %s share memory, want them apart", outName, name)
}

// SameOrApart is Apart, except that the input may be exactly the output a.
func (a *Array) SameOrApart(fn, outName, name string, input *Array) error {
	if !a.Near(input) || a.Same(input) || !a.meets(input) {
		return nil
	}
	return check.Errorf(check.ErrOverlap, fn, "%s and %s overlap in part, want the same view or none of it", outName, name)
}

// Elementwise checks an input that broadcasts to the output a, called dst, and may be that output itself.
func (a *Array) Elementwise(fn, name string, input *Array) error {
	if err := input.Present(fn, name); err != nil {
		return err
	}
	if !input.BroadcastsTo(&a.Shape) {
		return BroadcastError(fn, name, &input.Shape, &a.Shape)
	}
	return a.SameOrApart(fn, "dst", name, input)
}

// BroadcastError is the error for an argument that does not stretch to a shape.
func BroadcastError(fn, name string, got, target *Shape) error {
	return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want one that broadcasts to %s", name, Format(got.List()), Format(target.List()))
}

// Same reports whether other, broadcast to the shape of a, has each element where a has it.
func (a *Array) Same(other *Array) bool {
	if elem.Address(a.Data) != elem.Address(other.Data) || a.Width != other.Width || a.Len != other.Len || !other.BroadcastsTo(&a.Shape) {
		return false
	}
	for axis := range a.Rank {
		if a.StrideAs(axis, a.Rank) != other.StrideAs(axis, a.Rank) {
			return false
		}
	}
	return true
}

// meets reports whether two arrays whose spans overlap may have a byte in common.
// They have if steps up from the first byte of a and steps down from the last
// byte of b can together cover the distance between those two.
func (a *Array) meets(b *Array) bool {
	if len(a.Data) > math.MaxInt/2 || len(b.Data) > math.MaxInt/2 {
		return true
	}
	var terms sum
	terms.add(a, int(a.Width))
	terms.add(b, int(b.Width))
	terms.push(term{1, int(a.Width) + int(b.Width) - 2})
	budget := 1 << 12
	distance := int(elem.Address(b.Data)-elem.Address(a.Data)) + len(b.Data) - 1
	return reaches(terms.sorted(), distance, &budget)
}

// term stands for 0 to most steps of one length.
type term struct{ step, most int }

type sum struct {
	terms [2*MaxRank + 1]term
	n     int
}

func (s *sum) push(t term) {
	if t.most > 0 {
		s.terms[s.n] = t
		s.n++
	}
}

func (s *sum) add(a *Array, unit int) {
	for axis, size := range a.List() {
		s.push(term{abs(a.Strides[axis]) * unit, size - 1})
	}
}

// sorted returns the terms, longest step first.
func (s *sum) sorted() []term {
	slices.SortFunc(s.terms[:s.n], func(a, b term) int { return b.step - a.step })
	return s.terms[:s.n]
}

// reaches reports whether the terms can add up to distance. The problem is
// NP-hard in general, so it says yes when the budget runs out; slices of one
// tensor take a try or two for each axis.
func reaches(terms []term, distance int, budget *int) bool {
	if len(terms) == 0 || terms[0].step == 0 {
		return distance == 0
	}
	first, rest := terms[0], terms[1:]
	for ; len(rest) > 0 && rest[0].step == first.step; rest = rest[1:] {
		first.most += rest[0].most
	}
	slack := 0
	for _, t := range rest {
		slack += t.step * t.most
	}
	for n := min(first.most, distance/first.step); n >= 0 && distance-n*first.step <= slack; n-- {
		if *budget--; *budget < 0 || reaches(rest, distance-n*first.step, budget) {
			return true
		}
	}
	return false
}

func abs(x int) int { return max(x, -x) }
