package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
)

// elementwise checks dst, which is the first array, and the named inputs after it. Then it runs the kernel.
func elementwise(fn string, kernel strided.Kernel, cost parallel.Cost, names []string, arrays ...*strided.Array) error {
	dst := arrays[0]
	if strided.MapDirectly(kernel, cost, arrays) {
		return nil
	}
	if err := dst.Writable(fn, "dst"); err != nil {
		return err
	}
	for i, x := range arrays[1:] {
		if err := dst.Elementwise(fn, names[i], x); err != nil {
			return err
		}
	}
	strided.Map(dispatch.Active(), kernel, cost, arrays...)
	return nil
}

// The names of inputs. They are not literals at the calls, where errors would make them escape.
var (
	namesX     = []string{"x"}
	namesAB    = []string{"a", "b"}
	namesWhere = []string{"cond", "a", "b"}
	namesClip  = []string{"x", "lo", "hi"}
	namesScale = []string{"x", "scale", "shift"}
)

// The sets of operands that kernels take as scalars. The destination is operand 0.
const (
	first strided.Set = 2 << iota
	second
	third
	fourth
)

// allOf returns wanted if all of it is constant, and else nothing.
func allOf(constant, wanted strided.Set) strided.Set {
	if constant&wanted != wanted {
		return 0
	}
	return wanted
}

// slicesOnly is embedded in kernels that take no scalars.
type slicesOnly struct{}

func (slicesOnly) Scalars(strided.Set) strided.Set { return 0 }

// Where sets dst to a where cond holds, else to b. A cond of shape (n, 1) chooses whole rows.
func Where[T Element](dst View[T], cond View[bool], a, b View[T]) error {
	return elementwise("tensor.Where", where[T]{}, parallel.Cheap, namesWhere, &dst.array, &cond.array, &a.array, &b.array)
}

type where[T Element] struct{}

func (where[T]) Scalars(constant strided.Set) strided.Set { return (constant &^ first).First() }

func (where[T]) Apply(r strided.Run) {
	dst, cond, a, b := strided.Slice[T](&r, 0), strided.Slice[bool](&r, 1), strided.Slice[T](&r, 2), strided.Slice[T](&r, 3)
	switch r.Scalars {
	case second:
		dispatch.WhereScalar(r.Level, dst, cond, strided.Value[T](&r, 2), b)
	case third:
		dispatch.WhereElseScalar(r.Level, dst, cond, a, strided.Value[T](&r, 3))
	default:
		dispatch.Where(r.Level, dst, cond, a, b)
	}
}

// Compare sets dst to whether the relation holds between a and b.
func Compare[T Number](dst View[bool], a, b View[T], r Relation) error {
	const fn = "tensor.Compare"
	if err := check.Choice(fn, "the relation", r, kernels.GreaterEqual); err != nil {
		return err
	}
	return elementwise(fn, comparison[T](r), parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

type comparison[T Number] uint8

func (comparison[T]) Scalars(constant strided.Set) strided.Set { return constant.First() }

// mirrored has the relation that holds with the operands swapped.
var mirrored = [...]generic.Relation{
	generic.Equal: generic.Equal, generic.NotEqual: generic.NotEqual,
	generic.Less: generic.Greater, generic.LessEqual: generic.GreaterEqual,
	generic.Greater: generic.Less, generic.GreaterEqual: generic.LessEqual,
}

func (c comparison[T]) Apply(r strided.Run) {
	switch dst, a, b := strided.Slice[bool](&r, 0), strided.Slice[T](&r, 1), strided.Slice[T](&r, 2); r.Scalars {
	case first:
		dispatch.CompareScalar(r.Level, dst, b, strided.Value[T](&r, 1), mirrored[c])
	case second:
		dispatch.CompareScalar(r.Level, dst, a, strided.Value[T](&r, 2), generic.Relation(c))
	default:
		dispatch.Compare(r.Level, dst, a, b, generic.Relation(c))
	}
}

// And sets dst to a && b.
func And(dst, a, b View[bool]) error {
	return elementwise("tensor.And", logic{op: and}, parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Or sets dst to a || b.
func Or(dst, a, b View[bool]) error {
	return elementwise("tensor.Or", logic{op: or}, parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

// Not sets dst to !x.
func Not(dst, x View[bool]) error {
	return elementwise("tensor.Not", logic{op: not}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// operation tells apart the operators that share a kernel type.
type operation uint8

const (
	and operation = iota
	or
	not
	negate
	abs
	sign
	square
	reciprocal
	sqrt
	rsqrt
	floor
	ceil
	round
	exp
	expm1
	log
	log1p
	sigmoid
	tanh
	erf
	sin
	cos
	toFloat16
	toBFloat16
	fromFloat16
	fromBFloat16
)

type logic struct {
	slicesOnly
	op operation
}

func (l logic) Apply(r strided.Run) {
	switch dst, a, b := strided.Slice[bool](&r, 0), strided.Slice[bool](&r, 1), strided.Slice[bool](&r, 2); l.op {
	case and:
		dispatch.And(r.Level, dst, a, b)
	case or:
		dispatch.Or(r.Level, dst, a, b)
	default:
		dispatch.Not(r.Level, dst, a)
	}
}

// Clip raises x to lo and then lowers it to hi, as [kernels.Clip] does. Either bound may be absent.
func Clip[T Number](dst, x, lo, hi View[T]) error {
	if lo.array.Absent() || hi.array.Absent() {
		openBounds(&lo, &hi)
	}
	return elementwise("tensor.Clip", clip[T]{}, parallel.Cheap, namesClip, &dst.array, &x.array, &lo.array, &hi.array)
}

// openBounds replaces absent bounds with ones that no value is beyond.
func openBounds[T Number](lo, hi *View[T]) {
	lowest, highest := generic.Limits[T]()
	if lo.array.Absent() {
		lo.array = strided.Scalar(lowest)
	}
	if hi.array.Absent() {
		hi.array = strided.Scalar(highest)
	}
}

type clip[T Number] struct{}

func (clip[T]) Scalars(constant strided.Set) strided.Set { return allOf(constant, second|third) }

func (clip[T]) Apply(r strided.Run) {
	dst, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1)
	if r.Scalars != 0 {
		dispatch.Clip(r.Level, dst, x, strided.Value[T](&r, 2), strided.Value[T](&r, 3))
	} else {
		dispatch.ClipEach(r.Level, dst, x, strided.Slice[T](&r, 2), strided.Slice[T](&r, 3))
	}
}
