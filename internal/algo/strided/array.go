// Package strided is what lies under tensor.View: layouts, their checks, and the
// walk that turns any layout into long contiguous runs. It sees elements as
// bytes, so one copy of the code serves every type.
package strided

import (
	"fmt"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// MaxRank is the most axes that an array has.
const MaxRank = 8

// Shape is a list of sizes, stored inline. Sizes past the rank are 0.
type Shape struct {
	Rank  int
	Sizes [MaxRank]int
}

// ShapeOf returns sizes as a Shape. It fails on too many, on a negative one and if their product overflows.
func ShapeOf(fn, name string, sizes []int) (Shape, error) {
	if len(sizes) > MaxRank {
		return Shape{}, RankError(fn, name, len(sizes))
	}
	s := Shape{Rank: len(sizes)}
	copy(s.Sizes[:], sizes)
	return s, s.Check(fn, name)
}

// AppendShape appends to dst the shape that derive makes of x. On an error it returns dst as it came.
func AppendShape(fn string, dst, x []int, derive func(x Shape) (Shape, error)) ([]int, error) {
	s, err := ShapeOf(fn, "x", x)
	if err == nil {
		s, err = derive(s)
	}
	if err != nil {
		return dst, err
	}
	return append(dst, s.List()...), nil
}

// RankError is the error for more than MaxRank axes.
func RankError(fn, name string, rank int) error {
	return check.Errorf(check.ErrShape, fn, "%s has %d axes, want at most %d", name, rank, MaxRank)
}

// Check fails on a negative size and on overflow. As in NumPy, a size of 0 does
// not excuse the others, so any product of the sizes of a valid shape fits in an int.
func (s *Shape) Check(fn, name string) error {
	sizes := s.Sizes
	for axis, size := range s.List() {
		if size == 0 {
			sizes[axis] = 1
		}
	}
	_, err := check.Product(fn, name, sizes[:s.Rank]...)
	return err
}

// List returns the sizes.
func (s *Shape) List() []int { return s.Sizes[:s.Rank] }

// Product multiplies the sizes of the axes from..to-1.
func (s *Shape) Product(from, to int) int {
	product := 1
	for _, size := range s.Sizes[from:to] {
		product *= size
	}
	return product
}

// Equal reports whether two shapes are the same.
func (s *Shape) Equal(other *Shape) bool { return s.Rank == other.Rank && s.StartsAs(other, s.Rank) }

// StartsAs reports whether the first n sizes of two shapes are the same.
func (s *Shape) StartsAs(other *Shape, n int) bool {
	for axis, size := range s.Sizes[:n] {
		if size != other.Sizes[axis] {
			return false
		}
	}
	return true
}

// Axis returns the position of an axis, which counts from the end if negative.
func Axis(fn string, axis, rank int) (int, error) {
	switch {
	case axis >= 0 && axis < rank:
		return axis, nil
	case axis < 0 && axis >= -rank:
		return axis + rank, nil
	case rank == 0:
		return 0, check.Errorf(check.ErrShape, fn, "the axis is %d, but rank 0 has no axes", axis)
	}
	return 0, check.Errorf(check.ErrShape, fn, "the axis is %d, want %d to %d", axis, -rank, rank-1)
}

// Format prints sizes without making them escape to the heap.
func Format(sizes []int) string { return fmt.Sprint(append([]int{}, sizes...)) }

// Array is a view of memory. The zero Array is absent.
type Array struct {
	Data []byte // from the element with the lowest address to that with the highest
	Shape
	Strides [MaxRank]int // in elements, as is Offset
	Offset  int          // of the element whose indices are all 0
	Len     int
	Err     error
	Crew    *parallel.Crew // who computes it, or packs it, if not the default workers
	Value   uint64         // holds the only element if Inline
	Width   uint8          // of an element, in bytes
	Dense   bool           // Data is the elements in row-major order
	Inline  bool
	Roomy   bool // a kernel may read on into the capacity of Data
}

// Contiguous returns data as a row-major array. The shape must fit it.
func Contiguous[T elem.Element](data []T, shape Shape) Array {
	a := Array{Shape: shape, Width: uint8(elem.Size[T]())}
	a.pack(elem.Slice[byte](data))
	return a
}

// Like returns data as a row-major array with the shape and the crew of a.
func Like[T elem.Element](data []T, a *Array) Array {
	packed := Contiguous(data, a.Shape)
	packed.Crew = a.Crew
	return packed
}

// pack makes a the row-major array of its shape that starts data.
func (a *Array) pack(data []byte) {
	a.Len = 1
	for axis := a.Rank - 1; axis >= 0; axis-- {
		a.Strides[axis] = a.Len
		a.Len *= a.Sizes[axis]
	}
	a.Data, a.Offset, a.Dense, a.Inline = data[:a.Len*int(a.Width)], 0, true, false
}

// Scalar returns an array of rank 0 that holds value itself.
func Scalar[T elem.Element](value T) Array {
	var word [1]uint64
	elem.Slice[T](word[:])[0] = value
	return Array{Len: 1, Value: word[0], Width: uint8(elem.Size[T]()), Inline: true}
}

// Absent reports whether a is the zero Array.
func (a *Array) Absent() bool { return a.Width == 0 && a.Err == nil }

// Settle trims Data and sets Len and Dense, after a change of layout that stays within Data.
func (a *Array) Settle() {
	low, high := a.Offset, a.Offset
	a.Len, a.Dense = 1, !a.Inline
	for axis := a.Rank - 1; axis >= 0; axis-- {
		size, stride := a.Sizes[axis], a.Strides[axis]
		if size == 1 {
			a.Strides[axis] = a.Len // any stride would do, and this one cannot overflow
			continue
		}
		a.Dense = a.Dense && stride == a.Len
		a.Len *= size
		low, high = low+min(0, (size-1)*stride), high+max(0, (size-1)*stride)
	}
	switch width := int(a.Width); {
	case a.Len == 0:
		a.pack(nil)
	case !a.Inline:
		a.Data, a.Offset = a.Data[low*width:(high+1)*width], a.Offset-low
	}
}

// Locate returns the indices of the element that is at a position in row-major order, and where it lies in Data.
func (a *Array) Locate(position int) (index [MaxRank]int, offset int) {
	offset = a.Offset
	for axis := a.Rank - 1; axis >= 0; axis-- {
		index[axis], position = position%a.Sizes[axis], position/a.Sizes[axis]
		offset += index[axis] * a.Strides[axis]
	}
	return index, offset
}

// Narrow keeps size positions of an axis: from, from+step and so on.
func (a *Array) Narrow(axis, from, size, step int) {
	a.Offset += from * a.Strides[axis]
	a.Sizes[axis] = size
	a.Strides[axis] *= step
	a.Settle()
}

// Unfold makes an axis count windows that start step positions apart, and adds a last axis with the size positions of each,
// which lie dilation apart. The windows may overlap, and at least one must fit.
func (a *Array) Unfold(axis, size, step, dilation int) {
	stride := a.Strides[axis]
	a.Sizes[axis], a.Strides[axis] = (a.Sizes[axis]-(size-1)*dilation-1)/step+1, stride*step
	a.insert(a.Rank, size, stride*dilation)
}

// Insert adds an axis of size 1.
func (a *Array) Insert(axis int) { a.insert(axis, 1, 0) }

func (a *Array) insert(axis, size, stride int) {
	copy(a.Sizes[axis+1:], a.Sizes[axis:])
	copy(a.Strides[axis+1:], a.Strides[axis:])
	a.Sizes[axis], a.Strides[axis] = size, stride
	a.Rank++
	a.Settle()
}

// Remove drops an axis. Unless that has the size 1, a is not valid until it is settled.
func (a *Array) Remove(axis int) {
	copy(a.Sizes[axis:], a.Sizes[axis+1:])
	copy(a.Strides[axis:], a.Strides[axis+1:])
	a.Sizes[MaxRank-1] = 0
	a.Rank--
}

// Permute makes the old axis order[i] the new axis i.
func (a *Array) Permute(order []int) {
	sizes, strides := a.Sizes, a.Strides
	for axis, old := range order {
		a.Sizes[axis], a.Strides[axis] = sizes[old], strides[old]
	}
	a.Settle()
}

// MoveAxis gives an axis another position, and keeps the order of the others.
func (a *Array) MoveAxis(from, to int) {
	if from != to {
		size, stride := a.Sizes[from], a.Strides[from]
		a.Remove(from)
		a.insert(to, size, stride)
	}
}

// BroadcastsTo reports whether NumPy would stretch s to the target.
func (s *Shape) BroadcastsTo(target *Shape) bool {
	extra := target.Rank - s.Rank
	if extra < 0 {
		return false
	}
	for axis, size := range s.List() {
		if size != 1 && size != target.Sizes[extra+axis] {
			return false
		}
	}
	return true
}

// StrideAs returns the stride of a along an axis of the given rank that it broadcasts to.
func (a *Array) StrideAs(axis, rank int) int {
	if axis -= rank - a.Rank; axis < 0 || a.Sizes[axis] == 1 {
		return 0
	}
	return a.Strides[axis]
}

// Expand stretches a to a shape that it broadcasts to.
func (a *Array) Expand(shape *Shape) {
	var strides [MaxRank]int
	for axis := range shape.Rank {
		strides[axis] = a.StrideAs(axis, shape.Rank)
	}
	a.Shape, a.Strides = *shape, strides
	a.Settle()
}

// Reshape gives a another shape with as many elements, and reports whether strides can express that.
func (a *Array) Reshape(shape *Shape) bool {
	if a.Dense {
		a.Shape = *shape
		a.pack(a.Data)
		return true
	}
	// From the inside out, deal each evenly spaced run of elements to the new axes.
	var strides [MaxRank]int
	old, left, stride := a.Rank-1, 1, 0
	for axis := shape.Rank - 1; axis >= 0; axis-- {
		size := shape.Sizes[axis]
		for ; left%size != 0; old-- {
			if left == 1 {
				stride = a.Strides[old]
			} else if a.Sizes[old] != 1 && a.Strides[old] != left*stride {
				return false
			}
			left *= a.Sizes[old]
		}
		strides[axis] = stride
		left, stride = left/size, stride*size
	}
	a.Shape, a.Strides = *shape, strides
	a.Settle()
	return true
}
