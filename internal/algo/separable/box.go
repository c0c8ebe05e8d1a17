package separable

import (
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// extents has a number for each axis, in the order of memory. Axes that an image lacks come last, with the size 1.
type extents [maxRank]int

func (e *extents) product(from, to int) int {
	product := 1
	for _, n := range e[from:to] {
		product *= n
	}
	return product
}

// box is an array whose data begins with its first element. No stride is negative.
type box[T elem.Float] struct {
	data           []T
	sizes, strides extents
}

func boxOf[T elem.Float](a *strided.Array) box[T] {
	b := box[T]{data: elem.Slice[T](a.Data), sizes: extents{1, 1, 1, 1, 1}}
	copy(b.sizes[:], a.List())
	copy(b.strides[:], a.Strides[:a.Rank])
	return b
}

func denseBox[T elem.Float](data []T, sizes extents) box[T] {
	b := box[T]{data: data, sizes: sizes}
	for axis, stride := maxRank-1, 1; axis >= 0; axis-- {
		b.strides[axis], stride = stride, stride*sizes[axis]
	}
	return b
}

func (b *box[T]) part(starts, sizes extents) box[T] {
	offset := 0
	for axis, start := range starts {
		offset += start * b.strides[axis]
	}
	return box[T]{b.data[offset:], sizes, b.strides}
}
