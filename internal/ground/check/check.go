// Package check holds the argument checks of the public functions. Each takes
// the name of the function, returns nil or a complete error, and allocates only
// when it fails.
package check

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/lanes/lanes/internal/elem"
)

// The kinds of error, which package kernels documents.
var (
	ErrShape    = errors.New("wrong shape")
	ErrIndex    = errors.New("index out of range")
	ErrOverlap  = errors.New("overlapping memory")
	ErrArgument = errors.New("bad argument")
)

// Errorf returns an error of the given kind from the function fn.
func Errorf(kind error, fn, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", fn, kind, fmt.Sprintf(format, args...))
}

// First returns the first error that is not nil.
func First(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Length checks that the slice called name has the length that source describes.
func Length(fn, name string, got int, source string, want int) error {
	if got == want {
		return nil
	}
	return lengthError(fn, name, got, source, want)
}

func lengthError(fn, name string, got int, source string, want int) error {
	return Errorf(ErrShape, fn, "len(%s) is %d, want %d (%s)", name, got, want, source)
}

// Rows returns how many rows of cols elements make up a slice of length n. An
// empty slice has none, whatever their width.
func Rows(fn, name string, n, cols int) (int, error) {
	switch {
	case n == 0 && cols >= 0:
		return 0, nil
	case cols <= 0:
		return 0, Errorf(ErrShape, fn, "%s has %d elements in rows of %d, want rows of at least 1", name, n, cols)
	case n%cols != 0:
		return 0, Errorf(ErrShape, fn, "len(%s) is %d, want a multiple of %d (the length of a row)", name, n, cols)
	}
	return n / cols, nil
}

// Product multiplies sizes. It fails if one is negative or the product overflows.
func Product(fn, what string, sizes ...int) (int, error) {
	product, overflows := 1, false
	for _, size := range sizes {
		if size < 0 {
			return 0, Errorf(ErrShape, fn, "%s has the size %d, want at least 0", what, size)
		}
		high, low := bits.Mul(uint(product), uint(size))
		product, overflows = int(low), size != 0 && product != 0 && (overflows || high != 0 || low > math.MaxInt)
		if overflows {
			product = 1
		}
	}
	if overflows {
		return 0, Errorf(ErrShape, fn, "the size of %s, %v, overflows int", what, append([]int(nil), sizes...))
	}
	return product, nil
}

// Between checks that an argument is in lo..hi.
func Between(fn, name string, got, lo, hi int) error {
	if lo <= got && got <= hi {
		return nil
	}
	return betweenError(fn, name, got, lo, hi)
}

func betweenError(fn, name string, got, lo, hi int) error {
	if hi == math.MaxInt {
		return Errorf(ErrArgument, fn, "%s is %d, want at least %d", name, got, lo)
	}
	return Errorf(ErrArgument, fn, "%s is %d, want %d to %d", name, got, lo, hi)
}

// IndexFits checks that I can hold every position below n.
func IndexFits[I elem.Index](fn, name string, n int) error {
	if n-1 <= elem.MaxIndex[I]() {
		return nil
	}
	return Errorf(ErrArgument, fn, "%s holds indices up to %d, want up to %d", name, elem.MaxIndex[I](), n-1)
}

// Overlaps reports whether two slices share memory.
func Overlaps[A, B elem.Element](a []A, b []B) bool {
	// Without calls to package elem, it stays within the inliner's budget.
	aStart, bStart := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return aStart < bStart+uintptr(len(b))*unsafe.Sizeof(b[0]) && bStart < aStart+uintptr(len(a))*unsafe.Sizeof(a[0]) && len(a) > 0 && len(b) > 0
}

// Apart checks that an output shares no memory with another argument.
func Apart[A, B elem.Element](fn, outName string, out []A, name string, other []B) error {
	if Overlaps(out, other) {
		return Errorf(ErrOverlap, fn, "%s and %s share memory, want them apart", outName, name)
	}
	return nil
}

// Paired reports whether the input x is as long as dst, and either is dst or is apart from it.
// It is inlined, so short functions ask it, and call [Elementwise] only for the error.
func Paired[A, B elem.Element](dst []A, x []B) bool {
	// Of gap and -gap one is the distance. The other wraps around, to more than any size.
	n, gap := uintptr(len(x)), uintptr(unsafe.Pointer(unsafe.SliceData(x)))-uintptr(unsafe.Pointer(unsafe.SliceData(dst)))
	return len(x) == len(dst) &&
		(gap == 0 && unsafe.Sizeof(dst[0]) == unsafe.Sizeof(x[0]) || gap >= n*unsafe.Sizeof(dst[0]) && -gap >= n*unsafe.Sizeof(x[0]))
}

// Elementwise returns an error exactly when dst and the input x are not [Paired].
func Elementwise[A, B elem.Element](fn string, dst []A, name string, x []B) error {
	switch {
	case Paired(dst, x):
		return nil
	case len(x) != len(dst):
		return lengthError(fn, name, len(x), "the length of dst", len(dst))
	}
	return Errorf(ErrOverlap, fn, "dst and %s overlap in part, want the same slice or none of it", name)
}

// Binary is Elementwise for two inputs, called a and b.
func Binary[D, T elem.Element](fn string, dst []D, a, b []T) error {
	if err := Elementwise(fn, dst, "a", a); err != nil {
		return err
	}
	return Elementwise(fn, dst, "b", b)
}

// Choice checks that got is one of the constants of its type, which run from 0 to last.
func Choice[E ~int](fn, name string, got, last E) error {
	return Between(fn, name, int(got), 0, int(last))
}
