package ir

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Tensor is a view whose element type is known at run time. The zero Tensor is absent.
type Tensor struct {
	strided.Array
	Type tensor.Type
}

var widths = [...]int{
	tensor.TypeFloat32: 4, tensor.TypeFloat64: 8, tensor.TypeFloat16: 2, tensor.TypeBFloat16: 2, tensor.TypeBool: 1,
	tensor.TypeInt8: 1, tensor.TypeInt16: 2, tensor.TypeInt32: 4, tensor.TypeInt64: 8, tensor.TypeUint8: 1,
}

// Width returns the bytes of an element.
func Width(t tensor.Type) int { return widths[t] }

// IsHalf reports whether t is a float of 16 bits.
func IsHalf(t tensor.Type) bool { return t == tensor.TypeFloat16 || t == tensor.TypeBFloat16 }

// CheckType checks that t is one of the types.
func CheckType(fn string, t tensor.Type) error {
	return check.Choice(fn, "the type", t, tensor.TypeUint8)
}

// Of returns v as a Tensor.
func Of[T tensor.Feedable](v tensor.View[T]) Tensor {
	return Tensor{*operand.Array(&v), tensor.TypeOf[T]()}
}

// As returns t as a view of any type of its width.
func As[T tensor.Element](t *Tensor) (v tensor.View[T]) {
	*operand.Array(&v) = t.Array
	return v
}

// Layout returns a row-major tensor that has no memory yet. It can be narrowed, permuted
// and reshaped like any other, and [Tensor.Bind] then puts it somewhere.
func Layout(t tensor.Type, shape strided.Shape) Tensor {
	layout := Tensor{strided.Array{Shape: shape, Width: uint8(Width(t)), Inline: true}, t}
	for axis, stride := shape.Rank-1, 1; axis >= 0; axis-- {
		layout.Strides[axis], stride = stride, stride*shape.Sizes[axis]
	}
	layout.Settle()
	return layout
}

// Bind gives a layout its memory, from whose start the offset counts.
func (t *Tensor) Bind(memory []byte) {
	t.Data, t.Inline = memory, false
	t.Settle()
}

// New returns a row-major tensor of zeros.
func New(t tensor.Type, shape strided.Shape) Tensor {
	x := Layout(t, shape)
	x.Bind(Allocate(x.Len * Width(t)))
	return x
}

// Allocate returns zeros that are aligned for any type.
func Allocate(bytes int) []byte { return elem.Slice[byte](make([]uint64, (bytes+7)/8))[:bytes] }

// Packed returns t if it is row-major, and otherwise a copy that is.
func (t *Tensor) Packed() Tensor {
	if t.Dense {
		return *t
	}
	packed := New(t.Type, t.Shape)
	strided.Copy(dispatch.Active(), &packed.Array, &t.Array)
	return packed
}

// Dims returns a copy of the sizes.
func (t *Tensor) Dims() []int { return append([]int{}, t.List()...) }

// Elements returns those of t in row-major order. They may be its own memory.
func Elements[T tensor.Element](t *Tensor) []T { return elem.Slice[T](t.Packed().Data) }
