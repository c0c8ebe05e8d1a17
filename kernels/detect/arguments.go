package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/internal/strided"
	"github.com/lanes/lanes/kernels/tensor"
)

// call is the state of a public function that takes views. Its checks can follow one
// another without tests in between: the first error stays, and later ones do nothing.
type call struct {
	fn    string
	level dispatch.Level
	err   error
	arena
}

func begin(fn string) call { return call{fn: fn, level: dispatch.Active()} }

func (c *call) note(errs ...error) {
	if c.err == nil {
		c.err = check.First(errs...)
	}
}

// shape is a list of sizes that stays on the stack. A wanted shape may have more axes than any view.
type shape struct {
	dims [tensor.MaxRank + 3]int
	rank int
}

func shapeOf(sizes ...int) shape { return shape{}.with(sizes...) }

func (s shape) with(sizes ...int) shape {
	s.rank += copy(s.dims[s.rank:], sizes)
	return s
}

func (s *shape) list() []int { return s.dims[:s.rank] }

func (s *shape) size() int {
	n := 1
	for _, size := range s.list() {
		n *= size
	}
	return n
}

// last returns the size of the last axis for 0, of the one before for 1; 0 if there is none.
func (s *shape) last(back int) int {
	if back >= s.rank {
		return 0
	}
	return s.dims[s.rank-1-back]
}

func (s shape) String() string { return strided.Format(s.list()) }

// argument is a view with its name. An absent one passes every check of its shape.
type argument[T tensor.Element] struct {
	shape
	name string
	view tensor.View[T]
	room []T // of an output, between open and commit
}

func named[T tensor.Element](name string, v tensor.View[T]) argument[T] {
	return argument[T]{shape: shapeOf(v.Shape()...), name: name, view: v}
}

func input[T tensor.Element](c *call, name string, v tensor.View[T]) argument[T] {
	c.note(operand.Readable(c.fn, name, v))
	return named(name, v)
}

func output[T tensor.Element](c *call, name string, v tensor.View[T]) argument[T] {
	c.note(operand.Writable(c.fn, name, v))
	return named(name, v)
}

func optionalInput[T tensor.Element](c *call, name string, v tensor.View[T]) argument[T] {
	if v.IsAbsent() {
		return argument[T]{}
	}
	return input(c, name, v)
}

func optionalOutput[T tensor.Element](c *call, name string, v tensor.View[T]) argument[T] {
	if v.IsAbsent() {
		return argument[T]{}
	}
	return output(c, name, v)
}

func (x *argument[T]) present() bool { return x.name != "" }

func (x *argument[T]) refuse(c *call, want string) {
	if c.err == nil && x.present() {
		c.err = check.Errorf(check.ErrShape, c.fn, "%s has the shape %s, want %s", x.name, x.String(), want)
	}
}

// is checks the whole shape.
func (x *argument[T]) is(c *call, want shape) {
	if x.shape != want && x.present() && c.err == nil {
		x.refuse(c, want.String())
	}
}

const anySize = operand.Any

// endsIn checks the last axes, which layout describes, and returns the shape before them.
func (x *argument[T]) endsIn(c *call, layout string, sizes ...int) shape {
	if x.rank < len(sizes) {
		x.refuse(c, layout)
		return shape{}
	}
	for i, size := range sizes {
		if size != anySize && size != x.last(len(sizes)-1-i) {
			x.refuse(c, layout)
		}
	}
	return shapeOf(x.dims[:x.rank-len(sizes)]...)
}

// boxList checks for a list of boxes for each image, and returns the shape of the batch and the length of a list.
func (x *argument[T]) boxList(c *call, layout string) (batch shape, n int) {
	batch = x.endsIn(c, layout, anySize, 4)
	c.note(checkCount(c.fn, x.name, x.last(1)))
	return batch, x.last(1)
}

// isPerImage checks for n rows of cols: for each image of the batch, or once for all.
func (x *argument[T]) isPerImage(c *call, batch shape, n, cols int) {
	if !x.holdsOneMatrix() || x.last(1) != n || x.last(0) != cols {
		x.is(c, batch.with(n, cols))
	}
}

func (x *argument[T]) holdsOneMatrix() bool {
	leading := shapeOf(x.dims[:max(0, x.rank-2)]...)
	return x.rank >= 2 && leading.size() == 1
}

func (x *argument[T]) isOneImage(c *call) {
	if !x.holdsOneMatrix() {
		x.refuse(c, "the two axes of one image, with or without a leading 1")
	}
}

// logitsFor checks for a row of logits at each position, and returns its length.
func (x *argument[T]) logitsFor(c *call, positions shape) int {
	if x.is(c, positions.with(x.last(0))); x.last(0) < 2 {
		x.refuse(c, "the background and at least one class along the last axis")
	}
	return x.last(0)
}

func (x *argument[T]) sameOrApart(c *call, in *argument[T]) {
	c.note(operand.SameOrApart(c.fn, x.name, x.view, in.name, in.view))
}

// apart checks that an output shares no memory with the others.
func apart[A, B tensor.Element](c *call, out *argument[A], others ...*argument[B]) {
	for _, other := range others {
		c.note(operand.Apart(c.fn, out.name, out.view, other.name, other.view))
	}
}

// read returns the elements in row-major order, which last as long as the call.
func (x *argument[T]) read(c *call) []T {
	data := x.open(c)
	if x.room != nil {
		c.note(tensor.Copy(tensor.Of(data, x.list()...), x.view))
	}
	return data
}

// open returns where to put the elements of an output, in row-major order.
func (x *argument[T]) open(c *call) []T {
	if x.view.IsContiguous() || x.view.Len() == 0 {
		return x.view.Data()[:x.view.Len()]
	}
	x.room = borrow[T](&c.arena, x.view.Len())
	return x.room
}

// commit makes sure that what open returned is in the output.
func (x *argument[T]) commit(c *call) {
	if x.room != nil {
		c.note(tensor.Copy(x.view, tensor.Of(x.room, x.list()...)))
	}
}

// ofImage returns one image's size elements of x; or x, if it is absent or serves every image.
func ofImage[T tensor.Element](x []T, image, size int) []T {
	if len(x) <= size {
		return x
	}
	return x[image*size:][:size]
}

// maxCount bounds the boxes of one image, so that positions fit an int32 and the size of scratch an int.
const maxCount = min(math.MaxInt32, math.MaxInt/32)

func checkCount(fn, name string, n int) error {
	if n > maxCount {
		return check.Errorf(check.ErrShape, fn, "%s has %d entries for one image, want at most %d", name, n, maxCount)
	}
	return nil
}

// nanoseconds estimates the work of items for the workers, without overflow.
func nanoseconds(items, each int) int { return int(min(float64(items)*float64(each), math.MaxInt32)) }
