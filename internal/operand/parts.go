package operand

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/kernels/tensor"
)

// PartLen is a good number of elements to read at once: their copy stays in the cache.
const PartLen = 32 << 10

// ReadInParts hands visit the elements of a checked input, and the first position along the
// axis that they cover. A contiguous input comes whole, another step positions at a time.
func ReadInParts[T tensor.Element](level dispatch.Level, v tensor.View[T], axis, step int, visit func(first int, data []T)) {
	if v.IsContiguous() {
		visit(0, Read(level, v).Data) // which borrows nothing
		return
	}
	for at, n := 0, v.Size(axis); at < n; at += step {
		part := Read(level, v.Slice(axis, at, min(at+step, n)))
		visit(at, part.Data)
		part.Release()
	}
}

// ReadRange is Read for n elements, from the given one in row-major order.
func ReadRange[T tensor.Element](level dispatch.Level, v tensor.View[T], first, n int) Elements[T] {
	switch a := Array(&v); {
	case a.Len == 0:
		return Elements[T]{}
	case a.Dense:
		return Elements[T]{Data: elem.Slice[T](a.Data)[first:][:n]}
	}
	part := strided.Reserve[T](&strided.Array{Len: n})
	copyRange(level, part.Data, v, first)
	return part
}

// InRowOrder returns a checked input in a form whose ranges are fast to read. That is a copy if it
// is transposed, since each range would then touch all its memory. Release the second result.
func InRowOrder[T tensor.Element](level dispatch.Level, v tensor.View[T]) (tensor.View[T], Elements[T]) {
	a, outer := Array(&v), math.MaxInt
	for axis, size := range a.List() {
		switch stride := max(a.Strides[axis], -a.Strides[axis]); {
		case size < 2 || stride == 0:
		case stride > outer:
			whole := Read(level, v)
			return tensor.Of(whole.Data, a.List()...), whole
		default:
			outer = stride
		}
	}
	return v, Elements[T]{}
}

// copyRange takes whole positions of the first axis at once, and descends into those that the range cuts.
func copyRange[T tensor.Element](level dispatch.Level, dst []T, v tensor.View[T], first int) {
	size := v.Len() / v.Size(0)
	for len(dst) > 0 {
		at, skipped := first/size, first%size
		n := min(len(dst), size-skipped)
		if n < size {
			copyRange(level, dst[:n], v.Select(0, at), skipped)
		} else {
			whole := v.Slice(0, at, at+len(dst)/size)
			n = whole.Len()
			strided.Flatten(level, dst[:n], Array(&whole))
		}
		dst, first = dst[n:], first+n
	}
}

// ReadRows copies the first cols elements of the given rows of a checked matrix
// to dst, and reads nothing else. Axes before the last two must have the size 1.
func ReadRows[T tensor.Element](dst []T, v tensor.View[T], rows []int32, cols int) {
	a := Array(&v)
	data, rowStride, colStride := elem.Slice[T](a.Data), a.Strides[a.Rank-2], a.Strides[a.Rank-1]
	if a.Inline {
		data = []T{elem.Bits[T](a.Value)}
	}
	for i, row := range rows {
		first := a.Offset + int(row)*rowStride
		for j := range cols {
			dst[i*cols+j] = data[first+j*colStride]
		}
	}
}
