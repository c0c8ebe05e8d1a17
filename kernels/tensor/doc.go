// Package tensor runs the kernels on N-dimensional views: any strides, any axis,
// NumPy's broadcasting, and several workers for large tensors.
//
// A [View] describes memory that the caller owns. An operator takes its
// destination first and overwrites it. Inputs of elementwise operators broadcast
// to the destination, which never does. An operator that changes the shape has a
// helper, such as [TakeShape], that gives the destination's. A negative axis
// counts from the end.
//
// Elementwise operators and the softmaxes work in place: the destination may be
// exactly an input. Any other overlap is an error. Every error wraps one of
// those of package kernels, and leaves the outputs untouched.
//
// Nothing is allocated once the pools are warm. Results depend neither on the
// strides nor on [dispatch.Workers].
package tensor

import "github.com/lanes/lanes/kernels"

// The constraints and modes are those of package kernels.
type (
	// Element is a type that can be moved about.
	Element = kernels.Element
	// Number is a type that can be compared and ordered.
	Number = kernels.Number
	// Float is a type that has floating-point arithmetic.
	Float = kernels.Float
	// Index is a type for positions and labels.
	Index = kernels.Index
	// Relation is a comparison.
	Relation = kernels.Relation
	// IndexMode says what an index outside its axis means.
	IndexMode = kernels.IndexMode
	// Order is the direction of a sort.
	Order = kernels.Order
	// PadMode says what padding holds.
	PadMode = kernels.PadMode
)
