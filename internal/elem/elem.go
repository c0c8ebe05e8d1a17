// Package elem has the constraints on element types, and the casts that let one
// kernel serve every type with the same bits. Its tests of a type cost nothing
// at run time: the compiler settles them for each instantiation.
//
// It belongs with the packages of internal/ground, but released signatures name this path.
package elem

import "unsafe"

//nolint:revive // they admit every type that their namesakes in package kernels do, which has the docs
type (
	Float  interface{ ~float32 | ~float64 }
	Signed interface {
		~int | ~int8 | ~int16 | ~int32 | ~int64
	}
	Unsigned interface {
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
	}
	Integer interface{ Signed | Unsigned }
	Number  interface{ Float | Integer }
	Index   interface{ ~int | ~int32 | ~int64 }
	Element interface {
		Number | ~bool | ~struct{ Bits uint16 }
	}
)

// Size returns the size of T in bytes.
func Size[T Element]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// IsFloat reports whether T is a floating-point type.
func IsFloat[T Number]() bool { return T(1)/2 != 0 }

// IsSigned reports whether T has negative values.
func IsSigned[T Number]() bool { return T(0)-1 < 0 }

// Is reports whether T represents numbers as Want does. It is spelled out to
// stay within the inliner's budget.
func Is[Want, T Number]() bool {
	return unsafe.Sizeof(Want(0)) == unsafe.Sizeof(T(0)) &&
		(Want(1)/2 != 0) == (T(1)/2 != 0) && (Want(0)-1 < 0) == (T(0)-1 < 0)
}

// MaxIndex returns the largest value of I that an int can hold.
func MaxIndex[I Index]() int { return int(^uint(0) >> 1 >> (8 * max(0, Size[int]()-Size[I]()))) }

// Slice returns the memory of s as elements of another type.
func Slice[To, From Element](s []From) []To {
	var to To
	n := uintptr(len(s))
	if unsafe.Sizeof(s[0]) != unsafe.Sizeof(to) {
		n = n * unsafe.Sizeof(s[0]) / unsafe.Sizeof(to)
	}
	// Unlike unsafe.Slice, rewriting the header involves no checks.
	header := struct {
		data     *From
		len, cap uintptr
	}{unsafe.SliceData(s), n, n}
	return *(*[]To)(unsafe.Pointer(&header))
}

// Bits returns the bits of v as another type of the same size.
func Bits[To, From Element](v From) To { return *(*To)(unsafe.Pointer(&v)) }

// Address returns where s starts, for comparing and aligning.
func Address[T Element](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }
