package tensor

import (
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Integer is a type whose bits can be worked on.
type Integer = elem.Integer

// BitOperation is a function of the bits of two integers. Whether their type has a sign makes no difference to it.
type BitOperation int

// The operations. A shift by a negative count, or by the width or more, shifts all bits out.
const (
	BitAnd BitOperation = iota
	BitOr
	BitXor
	ShiftLeft
	ShiftRightLogical    // shifts zeros in
	ShiftRightArithmetic // repeats the top bit
)

// Bitwise sets dst to a op b.
func Bitwise[T Integer](dst, a, b View[T], op BitOperation) error {
	const fn = "tensor.Bitwise"
	if err := check.Choice(fn, "op", op, ShiftRightArithmetic); err != nil {
		return err
	}
	return elementwise(fn, bitwise[T](op), 4*parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

type bitwise[T Integer] uint8

func (bitwise[T]) Scalars(strided.Set) strided.Set { return 0 }

func (op bitwise[T]) Apply(r strided.Run) {
	dst := strided.Slice[T](&r, 0)
	a, b, spare := strided.Slice[T](&r, 1)[:len(dst)], strided.Slice[T](&r, 2)[:len(dst)], spareBits[T]()
	switch BitOperation(op) {
	case BitAnd:
		for i := range dst {
			dst[i] = a[i] & b[i]
		}
	case BitOr:
		for i := range dst {
			dst[i] = a[i] | b[i]
		}
	case BitXor:
		for i := range dst {
			dst[i] = a[i] ^ b[i]
		}
	case ShiftLeft:
		for i := range dst {
			dst[i] = a[i] << uint64(b[i])
		}
	case ShiftRightLogical:
		for i := range dst {
			dst[i] = T(uint64(a[i]) << spare >> spare >> uint64(b[i]))
		}
	case ShiftRightArithmetic:
		for i := range dst {
			dst[i] = T(int64(a[i]) << spare >> spare >> uint64(b[i]))
		}
	}
}

// spareBits returns how many of 64 bits a T leaves unused.
func spareBits[T Integer]() uint { return uint(64 - 8*elem.Size[T]()) }

// OnesCount sets dst to the number of bits of x that are 1.
func OnesCount[T Integer](dst, x View[T]) error {
	return elementwise("tensor.OnesCount", bitCount[T]{}, 4*parallel.Cheap, namesX, &dst.array, &x.array)
}

// LeadingZeros sets dst to the number of bits of x above its highest 1.
func LeadingZeros[T Integer](dst, x View[T]) error {
	return elementwise("tensor.LeadingZeros", bitCount[T]{leading: true}, 4*parallel.Cheap, namesX, &dst.array, &x.array)
}

type bitCount[T Integer] struct {
	slicesOnly
	leading bool
}

func (k bitCount[T]) Apply(r strided.Run) {
	dst, spare := strided.Slice[T](&r, 0), spareBits[T]()
	for i, x := range strided.Slice[T](&r, 1) {
		if word := uint64(x) << spare; k.leading {
			dst[i] = T(min(uint(bits.LeadingZeros64(word)), 64-spare))
		} else {
			dst[i] = T(bits.OnesCount64(word))
		}
	}
}

// ReduceBits is [Sum] for [BitAnd], [BitOr] or [BitXor]. Of no elements, the first gives all ones and the others 0.
func ReduceBits[T Integer](dst, x View[T], op BitOperation, axes ...int) error {
	const fn = "tensor.ReduceBits"
	set, err := reducedAxes(fn, x.Rank(), axes)
	if err = check.First(x.array.Readable(fn, "x"), err, check.Choice(fn, "op", op, BitXor)); err == nil {
		err = checkReducedResult(fn, &dst.array, &x.array, set)
	}
	if err != nil || dst.Len() == 0 {
		return err
	}
	for axis := x.Rank() - 1; axis >= 0; axis-- {
		if set>>axis&1 != 0 {
			makeRows(axis, &x.array)
		}
	}
	level, cols := dispatch.Active(), x.Len()/dst.Len()
	rows, results := strided.Read[T](level, &x.array), strided.Reserve[T](&dst.array)
	defer rows.Release()
	for i := range results.Data {
		folded := [...]T{BitAnd: ^T(0), BitOr: 0, BitXor: 0}
		for _, v := range rows.Data[i*cols:][:cols] {
			folded[BitAnd], folded[BitOr], folded[BitXor] = folded[BitAnd]&v, folded[BitOr]|v, folded[BitXor]^v
		}
		results.Data[i] = folded[op]
	}
	results.Commit(level, &dst.array)
	return nil
}
