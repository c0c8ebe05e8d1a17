package generic

import "github.com/lanes/lanes/internal/elem"

// Where sets dst[i] to a[i] where cond[i] holds, else to b[i].
func Where[T elem.Element](dst []T, cond []bool, a, b []T) {
	for i := range dst {
		dst[i] = choose(cond[i], a[i], b[i])
	}
}

// WhereScalar is Where with a single a.
func WhereScalar[T elem.Element](dst []T, cond []bool, a T, b []T) {
	for i := range dst {
		dst[i] = choose(cond[i], a, b[i])
	}
}

// WhereElseScalar is Where with a single b.
func WhereElseScalar[T elem.Element](dst []T, cond []bool, a []T, b T) {
	for i := range dst {
		dst[i] = choose(cond[i], a[i], b)
	}
}

func choose[T elem.Element](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

// Relation is a comparison.
type Relation int

// The relations.
const (
	Equal Relation = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
)

func holds[T elem.Number](a T, r Relation, b T) bool {
	switch r {
	case Equal:
		return a == b
	case NotEqual:
		return a != b
	case Less:
		return a < b
	case LessEqual:
		return a <= b
	case Greater:
		return a > b
	default:
		return a >= b
	}
}

// Compare sets dst[i] to whether a[i] r b[i].
func Compare[T elem.Number](dst []bool, a, b []T, r Relation) {
	for i := range dst {
		dst[i] = holds(a[i], r, b[i])
	}
}

// CompareScalar sets dst[i] to whether a[i] r b.
func CompareScalar[T elem.Number](dst []bool, a []T, b T, r Relation) {
	for i := range dst {
		dst[i] = holds(a[i], r, b)
	}
}

// And sets dst[i] to a[i] && b[i].
func And(dst, a, b []bool) {
	for i := range dst {
		dst[i] = a[i] && b[i]
	}
}

// Or sets dst[i] to a[i] || b[i].
func Or(dst, a, b []bool) {
	for i := range dst {
		dst[i] = a[i] || b[i]
	}
}

// Not sets dst[i] to !x[i].
func Not(dst, x []bool) {
	for i := range dst {
		dst[i] = !x[i]
	}
}

// Count returns how many elements are true.
func Count(mask []bool) (count int) {
	for _, set := range mask {
		if set {
			count++
		}
	}
	return count
}

// Compact copies the elements of x where mask holds to the start of dst, which
// has room for them, and returns their number. The rest of dst is undefined.
func Compact[T elem.Element](dst, x []T, mask []bool) (count int) {
	for i, set := range mask {
		if set {
			dst[count] = x[i]
			count++
		}
	}
	return count
}

// CompactIndices is Compact of first, first+1, ….
func CompactIndices[I elem.Index](dst []I, mask []bool, first int) (count int) {
	for i, set := range mask {
		if set {
			dst[count] = I(first + i)
			count++
		}
	}
	return count
}
