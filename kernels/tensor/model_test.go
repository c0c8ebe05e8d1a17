package tensor_test

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

// dense is the tests' own tensor, which they only ever read and write index by index.
type dense[T tensor.Element] struct {
	shape []int
	data  []T
}

func count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// indices yields every index of a shape in row-major order, in one slice that it reuses.
func indices(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index := make([]int, len(shape))
		for i := 0; i < count(shape) && yield(i, index); i++ {
			for axis := len(shape) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	}
}

func build[T tensor.Element](shape []int, value func(index []int) T) dense[T] {
	d := dense[T]{shape, make([]T, count(shape))}
	for i, index := range indices(shape) {
		d.data[i] = value(index)
	}
	return d
}

// position broadcasts d to the index.
func (d dense[T]) position(index []int) int {
	at := 0
	for axis, size := range d.shape {
		at = at*size + min(index[len(index)-len(d.shape)+axis], size-1)
	}
	return at
}

func (d dense[T]) at(index []int) T { return d.data[d.position(index)] }

// line returns the elements along an axis through the index.
func (d dense[T]) line(index []int, axis int) []T {
	values, index := make([]T, d.shape[axis]), slices.Clone(index)
	for index[axis] = 0; index[axis] < len(values); index[axis]++ {
		values[index[axis]] = d.at(index)
	}
	return values
}

func (d dense[T]) view() tensor.View[T] { return tensor.Of(d.data, d.shape...) }

func with(index []int, axis, value int) []int {
	index = slices.Clone(index)
	index[axis] = value
	return index
}

func without(index []int, axis int) []int { return slices.Delete(slices.Clone(index), axis, axis+1) }

// draw is one random case of a property.
type draw struct {
	*testing.T
	r *rand.Rand
}

// property checks many cases on every level, as they come and split over three workers.
func property(t *testing.T, cases int, check func(d draw)) {
	t.Helper()
	if testing.Short() {
		cases /= 3
	}
	testkit.EachLevel(t, func(t *testing.T) {
		for _, workers := range []int{1, 3} {
			t.Run(fmt.Sprint("split=", workers > 1), func(t *testing.T) {
				if workers > 1 { // which also keeps small calls from their short cut
					testkit.UseWorkers(t, workers)
				}
				seed := 0
				defer func() {
					if t.Failed() {
						t.Log("the seed is", seed)
					}
				}()
				for i := range testkit.Trials(cases) {
					seed = 2*i + workers/3
					check(draw{t, testkit.Rand(seed)})
				}
			})
		}
	})
}

func (d draw) oneIn(n int) bool { return d.r.IntN(n) == 0 }

func (d draw) oneOf(values ...int) int { return values[d.r.IntN(len(values))] }

// shape draws at least the given rank. Now and then it has several tiles' worth of elements, or none.
func (d draw) shape(leastRank int) []int {
	room := d.oneOf(60, 60, 400, 400, 2000, 24000)
	if testing.Short() {
		room = min(room, 200)
	}
	return d.shapeWithin(leastRank, room)
}

func (d draw) shapeWithin(leastRank, room int) []int {
	shape := make([]int, max(leastRank, d.oneOf(0, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8)))
	for n, axis := range d.r.Perm(len(shape)) {
		shape[axis] = min(room, d.oneOf(1, 2, 2, 3, 4, 5, 9, 17, 70, 600))
		if n == len(shape)-1 && d.oneIn(2) {
			shape[axis] = 1 + d.r.IntN(room)
		}
		room /= shape[axis]
	}
	if len(shape) > 0 && d.oneIn(25) {
		shape[d.r.IntN(len(shape))] = 0
	}
	return shape
}

// narrower draws a shape that broadcasts to the given one.
func (d draw) narrower(shape []int) []int {
	if d.oneIn(2) {
		return shape
	}
	shape = slices.Clone(shape[d.r.IntN(len(shape)+1)*d.r.IntN(2):])
	for axis := range shape {
		shape[axis] = d.oneOf(1, shape[axis])
	}
	return shape
}

// axis draws an axis, and how to name it: from the start or from the end.
func (d draw) axis(rank int) (axis, name int) {
	axis = d.r.IntN(rank)
	return axis, d.oneOf(axis, axis-rank)
}

// numbers draws small values, so that there are ties; and for floats at times NaN, infinities and −0.
func numbers[T tensor.Number](d draw, shape []int) dense[T] {
	special := elem.IsFloat[T]() && d.oneIn(3)
	return build(shape, func([]int) T {
		if special && d.oneIn(20) {
			return T([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}[d.r.IntN(4)])
		}
		return T(d.r.IntN(101)-50) / 4
	})
}

func normal[T tensor.Float](d draw, shape []int) dense[T] {
	return dense[T]{shape, testkit.Normal[T](d.r, count(shape))}
}

func bools(d draw, shape []int) dense[bool] {
	return build(shape, func([]int) bool { return d.oneIn(2) })
}

// placed is a tensor somewhere in a larger slice.
type placed[T tensor.Element] struct {
	tensor.View[T]
	memory, before []T
	positions      []int
}

// place lays x out at random: contiguous, or with its axes permuted, reversed and spread out.
func place[T tensor.Element](d draw, x dense[T]) placed[T] {
	strides, order := make([]int, len(x.shape)), d.r.Perm(len(x.shape))
	plain, gaps, flips := d.oneIn(3), d.oneIn(2), d.oneIn(3)
	if plain || d.oneIn(2) {
		slices.SortFunc(order, func(a, b int) int { return b - a })
	}
	offset, step := d.r.IntN(4), 1
	margin := offset
	for _, axis := range order {
		if !plain && gaps && d.oneIn(3) {
			step += d.oneOf(1, step)
		}
		if strides[axis] = step; !plain && flips && d.oneIn(2) {
			strides[axis], offset = -step, offset+max(0, x.shape[axis]-1)*step
		}
		step *= max(1, x.shape[axis])
	}
	p := placed[T]{memory: make([]T, step+2*margin), positions: make([]int, len(x.data))}
	for i := range elem.Slice[byte](p.memory) {
		elem.Slice[byte](p.memory)[i] = 1 // which is valid in every type
	}
	for i, index := range indices(x.shape) {
		p.positions[i] = offset
		for axis, at := range index {
			p.positions[i] += at * strides[axis]
		}
		p.memory[p.positions[i]] = x.data[i]
	}
	p.View, p.before = tensor.Strided(p.memory, offset, x.shape, strides), slices.Clone(p.memory)
	return p
}

func input[T tensor.Element](d draw, x dense[T]) tensor.View[T] {
	if len(x.data) == 1 && d.oneIn(2) {
		return tensor.Scalar(x.data[0]).Reshape(x.shape...)
	}
	return place(d, x).View
}

// output holds stale values.
func output[T tensor.Element](d draw, shape []int) placed[T] {
	return place(d, build(shape, func([]int) T { return elem.Bits[T](uint64(0x0100010001000101)) }))
}

// outputOver returns an output and the input x, which are at times the same view.
func outputOver[T tensor.Element](d draw, shape []int, x dense[T]) (placed[T], tensor.View[T]) {
	if slices.Equal(shape, x.shape) && d.oneIn(3) {
		p := place(d, x)
		return p, p.View
	}
	return output[T](d, shape), input(d, x)
}

// result returns the elements after a call, which must have succeeded and written nothing between them.
func (p placed[T]) result(d draw, err error) []T {
	d.Helper()
	testkit.Must(d, err)
	values := make([]T, len(p.positions))
	for i, at := range p.positions {
		values[i], p.before[at] = p.memory[at], p.memory[at]
	}
	if !slices.Equal(elem.Slice[byte](p.memory), elem.Slice[byte](p.before)) {
		d.Fatalf("the memory around a view of shape %v and strides %v has changed", p.Shape(), p.Strides())
	}
	return values
}

// expect checks the elements after a call against a function of the index.
func (p placed[T]) expect(d draw, name string, err error, want func(index []int) T) {
	d.Helper()
	testkit.Equal(d, fmt.Sprint(name, p.Shape()), p.result(d, err), build(p.Shape(), want).data)
}

// helped returns a check that a shape helper gives the wanted shape.
func (d draw) helped(want []int) func(got []int, err error) {
	return func(got []int, err error) {
		d.Helper()
		testkit.Must(d, err)
		testkit.Equal(d, "the shape", got, want)
	}
}
