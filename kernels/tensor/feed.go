package tensor

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
)

// Type names an element type that a model's input can have.
type Type int

// The types. The zero Type is float32.
const (
	TypeFloat32 Type = iota
	TypeFloat64
	TypeFloat16
	TypeBFloat16
	TypeBool
	TypeInt8
	TypeInt16
	TypeInt32
	TypeInt64
	TypeUint8
)

var typeNames = [...]string{"float32", "float64", "float16", "bfloat16", "bool", "int8", "int16", "int32", "int64", "uint8"}

// String returns the name that NumPy or PyTorch has for the type.
func (t Type) String() string {
	if t < 0 || int(t) >= len(typeNames) {
		return fmt.Sprintf("Type(%d)", int(t))
	}
	return typeNames[t]
}

// Feedable is an element type that has a [Type].
type Feedable interface {
	float32 | float64 | kernels.Float16 | kernels.BFloat16 | bool | int8 | int16 | int32 | int64 | uint8
}

// tag makes a type into a value that can be compared.
type tag[T Feedable] struct{}

type tagged interface{ isTag() }

func (tag[T]) isTag() {}

var typeTags = [...]tagged{
	tag[float32]{}, tag[float64]{}, tag[kernels.Float16]{}, tag[kernels.BFloat16]{}, tag[bool]{},
	tag[int8]{}, tag[int16]{}, tag[int32]{}, tag[int64]{}, tag[uint8]{},
}

// TypeOf returns the name of T.
func TypeOf[T Feedable]() Type { return Type(slices.Index(typeTags[:], tagged(tag[T]{}))) }

// Dynamic is the size of an axis of a [FeedSpec] that accepts any size, 0 included. So does any negative size.
const Dynamic = -1

// FeedSpec declares an input of a model.
type FeedSpec struct {
	_ [0]func()
	// Name is what errors call the input.
	Name string
	// Shape has a size, or Dynamic, for each axis. Nil declares rank 0.
	Shape []int
	// Type is the element type, float32 at zero. Nothing is ever converted.
	Type Type
	// Levels is how many levels of sequence offsets come with the tensor. With
	// any at all, the offsets decide the size of axis 0, and Shape[0] is not compared.
	Levels int
	// Unchecked accepts any shape, type and offsets. At false, all are checked.
	Unchecked bool
	// NeedsGradient tells a framework to compute the input's gradient. At false it
	// stops there. Check does not read it.
	NeedsGradient bool
}

// Feed is what a [FeedSpec] looks at in a tensor, whatever its element type.
type Feed struct {
	array   strided.Array
	typ     Type
	offsets [][]int
}

// FeedOf describes x, with a list of sequence offsets for each level, outermost first.
func FeedOf[T Feedable](x View[T], offsets ...[]int) Feed {
	return Feed{x.array, TypeOf[T](), offsets}
}

// Check checks what is fed to the input: one Feed, or one for each device that
// shares the batch. A fixed size of axis 0 is then the size on every device.
//
// It reports the shape first (ErrShape), then the type (ErrArgument), then the
// offsets (ErrShape). Each level of those has at least 2 entries, starts at 0 and
// never decreases. It ends at the number of sequences of the next level, and the
// last level at the size of axis 0.
func (s FeedSpec) Check(feeds ...Feed) error {
	const fn = "tensor.FeedSpec.Check"
	if err := check.First(check.Choice(fn, "Type", s.Type, TypeUint8), atLeast(fn, "Levels", s.Levels, 0), atLeast(fn, "the number of feeds", len(feeds), 1)); err != nil {
		return fmt.Errorf("%w, for the input %q", err, s.Name)
	}
	for device := range feeds {
		f := &feeds[device]
		name := func() string {
			if len(feeds) > 1 {
				return fmt.Sprintf("the input %q on device %d", s.Name, device)
			}
			return fmt.Sprintf("the input %q", s.Name)
		}
		switch {
		case f.array.Width == 0:
			return f.array.Present(fn, name())
		case s.Unchecked:
		case !s.accepts(&f.array.Shape):
			return strided.ShapeError(fn, name(), f.array.List(), s.Shape)
		case f.typ != s.Type:
			return check.Errorf(check.ErrArgument, fn, "%s has the type %v, want %v", name(), f.typ, s.Type)
		default:
			if fault := f.offsetFault(s.Levels); fault != "" {
				return check.Errorf(check.ErrShape, fn, "%s %s", name(), fault)
			}
		}
	}
	return nil
}

func (s *FeedSpec) accepts(got *shape) bool {
	if got.Rank != len(s.Shape) {
		return false
	}
	for axis, want := range s.Shape {
		if want >= 0 && got.Sizes[axis] != want && (axis > 0 || s.Levels == 0) {
			return false
		}
	}
	return true
}

// offsetFault says what is wrong with the offsets, if anything.
func (f *Feed) offsetFault(levels int) string {
	if len(f.offsets) != levels {
		return fmt.Sprintf("has %d levels of offsets, want %d", len(f.offsets), levels)
	}
	if levels > 0 && f.array.Rank == 0 {
		return "has offsets and rank 0, want an axis for them to cut"
	}
	end, source := f.array.Sizes[0], "the size of axis 0"
	for level, offsets := range slices.Backward(f.offsets) {
		last := len(offsets) - 1
		switch {
		case last < 1:
			return fmt.Sprintf("has %d offsets at level %d, want at least 2", len(offsets), level)
		case offsets[0] != 0:
			return fmt.Sprintf("has offsets that start at %d at level %d, want 0", offsets[0], level)
		case offsets[last] != end:
			return fmt.Sprintf("has offsets that end at %d at level %d, want %d (%s)", offsets[last], level, end, source)
		}
		for i := range last {
			if offsets[i+1] < offsets[i] {
				return fmt.Sprintf("has the offset %d at position %d of level %d, want at least %d", offsets[i+1], i+1, level, offsets[i])
			}
		}
		end, source = last, "the number of sequences of the next level"
	}
	return ""
}

// SequenceOffsets appends to dst the offsets of sequences with the given
// lengths: 0, and then their running sum. On an error it returns dst as it came.
func SequenceOffsets(dst, lengths []int) ([]int, error) {
	const fn = "tensor.SequenceOffsets"
	total := 0
	for i, n := range lengths {
		if n < 0 || n > math.MaxInt-total {
			return dst, check.Errorf(check.ErrShape, fn, "lengths[%d] is %d, want 0 to %d", i, n, math.MaxInt-total)
		}
		total += n
	}
	grown := slices.Grow(dst, len(lengths)+1)
	if err := check.Apart(fn, "dst", grown[len(dst):][:len(lengths)+1], "lengths", lengths); err != nil {
		return dst, err
	}
	grown = append(grown, 0)
	for _, n := range lengths {
		grown = append(grown, grown[len(grown)-1]+n)
	}
	return grown, nil
}
