// Package operand is how the domain packages take a tensor.View: they check it
// here, and then get its elements as one slice.
//
//	if err := check.First(operand.Input(fn, "x", x, operand.Any, 4), operand.Output(fn, "dst", dst, x.Size(0)),
//		operand.Apart(fn, "dst", dst, "x", x)); err != nil {
//		return err
//	}
//	in, out := operand.Read(level, x), operand.Write(dst)
//	dispatch.Areas(level, out.Data, in.Data)
//	in.Release()
//	out.Commit(level)
//
// Every check is safe on a view that is absent or wrong. An input that is much larger
// than the result is read a part at a time, so that a strided one is not copied whole.
package operand

import (
	"slices"
	"unsafe"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels/tensor"
)

// Any stands for any size in a wanted shape.
const Any = -1

// Array opens a view, whose only field of any size is an Array. Check the view before you follow its strides.
func Array[T tensor.Element](v *tensor.View[T]) *strided.Array {
	return (*strided.Array)(unsafe.Pointer(v))
}

// Readable checks that an input of any shape is present and was built rightly.
func Readable[T tensor.Element](fn, name string, v tensor.View[T]) error {
	return Array(&v).Readable(fn, name)
}

// Writable is Readable for an output, whose elements must each have their own memory.
func Writable[T tensor.Element](fn, name string, v tensor.View[T]) error {
	return Array(&v).Writable(fn, name)
}

// Input is Readable with a check of the shape.
func Input[T tensor.Element](fn, name string, v tensor.View[T], shape ...int) error {
	if err := Array(&v).Readable(fn, name); err != nil {
		return err
	}
	return shaped(fn, name, Array(&v), shape)
}

// Output is Writable with a check of the shape.
func Output[T tensor.Element](fn, name string, v tensor.View[T], shape ...int) error {
	if err := Array(&v).Writable(fn, name); err != nil {
		return err
	}
	return shaped(fn, name, Array(&v), shape)
}

// OptionalInput is Input for one that may be absent.
func OptionalInput[T tensor.Element](fn, name string, v tensor.View[T], shape ...int) error {
	if v.IsAbsent() {
		return nil
	}
	return Input(fn, name, v, shape...)
}

// OptionalOutput is Output for one that may be absent.
func OptionalOutput[T tensor.Element](fn, name string, v tensor.View[T], shape ...int) error {
	if v.IsAbsent() {
		return nil
	}
	return Output(fn, name, v, shape...)
}

// OutputLike is Output with the shape of another view.
func OutputLike[T, U tensor.Element](fn, name string, v tensor.View[T], like tensor.View[U]) error {
	return Output(fn, name, v, Array(&like).List()...)
}

func shaped(fn, name string, a *strided.Array, want []int) error {
	if fits(a.List(), want) {
		return nil
	}
	return strided.ShapeError(fn, name, a.List(), want)
}

func fits(got, want []int) bool {
	return slices.EqualFunc(got, want, func(got, want int) bool { return got == want || want == Any })
}

// Axis returns the position of an axis, which counts from the end if negative.
func Axis(fn string, axis, rank int) (int, error) { return strided.Axis(fn, axis, rank) }

// Around returns the number of positions before an axis, along it and after it.
func Around[T tensor.Element](v tensor.View[T], axis int) (outer, size, inner int) {
	a := Array(&v)
	return a.Product(0, axis), a.Sizes[axis], a.Product(axis+1, a.Rank)
}

// Apart checks that an output shares no memory with another argument. For a slice, pass tensor.Of(s, len(s)).
func Apart[A, B tensor.Element](fn, outName string, out tensor.View[A], name string, other tensor.View[B]) error {
	return Array(&out).Apart(fn, outName, name, Array(&other))
}

// SameOrApart is Apart for an operator that works in place.
func SameOrApart[A, B tensor.Element](fn, outName string, out tensor.View[A], name string, input tensor.View[B]) error {
	return Array(&out).SameOrApart(fn, outName, name, Array(&input))
}

// Elementwise checks an input that broadcasts to the output called dst, and may be that output itself.
func Elementwise[A, B tensor.Element](fn string, dst tensor.View[A], name string, input tensor.View[B]) error {
	return Array(&dst).Elementwise(fn, name, Array(&input))
}

// Argument is a view of any element type, for Disjoint.
type Argument struct {
	name     string
	array    strided.Array
	isOutput bool
}

// In names an input.
func In[T tensor.Element](name string, v tensor.View[T]) Argument {
	return Argument{name, *Array(&v), false}
}

// Out names an output.
func Out[T tensor.Element](name string, v tensor.View[T]) Argument {
	return Argument{name, *Array(&v), true}
}

// Disjoint is Apart for each output and every other argument. The outputs come first.
func Disjoint(fn string, arguments ...Argument) error {
	for ; len(arguments) > 0 && arguments[0].isOutput; arguments = arguments[1:] {
		for i := 1; i < len(arguments); i++ {
			out, other := &arguments[0], &arguments[i]
			if err := out.array.Apart(fn, out.name, other.name, &other.array); err != nil {
				return err
			}
		}
	}
	return nil
}

// Elements is what was read of an input, as Data.
type Elements[T tensor.Element] = strided.Packed[T]

// Read returns the elements of a checked input in row-major order, as Data;
// none if it is absent. Release the result.
func Read[T tensor.Element](level dispatch.Level, v tensor.View[T]) Elements[T] {
	return strided.Read[T](level, Array(&v))
}

// Result is room for the elements of an output in row-major order, as Data.
type Result[T tensor.Element] struct {
	strided.Packed[T]
	view tensor.View[T]
}

// Write returns room for a checked output, with arbitrary contents; none if it
// is absent. Commit the result, or Release it on an error.
func Write[T tensor.Element](v tensor.View[T]) Result[T] {
	return Result[T]{strided.Reserve[T](Array(&v)), v}
}

// Commit makes sure that the elements are in the output, and releases r.
func (r *Result[T]) Commit(level dispatch.Level) { r.Packed.Commit(level, Array(&r.view)) }
