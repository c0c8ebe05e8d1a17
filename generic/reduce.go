package generic

import (
	"math"
	"slices"

	"github.com/lanes/lanes/internal/elem"
)

// ColumnBlock is how many rows the kernels for columns combine into one.
const ColumnBlock = 32

// sumOf adds by halves, which keeps the error low in any precision.
func sumOf[T elem.Number](x []T) (sum T) {
	if len(x) > 32 {
		return sumOf(x[:len(x)/2]) + sumOf(x[len(x)/2:])
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

func absMaxOf[T elem.Number](x []T) (largest T) {
	for _, v := range x {
		largest = max(largest, magnitude(v))
	}
	return largest
}

func logSumExpOf[T elem.Number](x []T) T {
	largest, sum := float64(slices.Max(x)), 0.0
	if math.IsInf(largest, 0) {
		return T(largest)
	}
	for _, v := range x {
		sum += math.Exp(float64(v) - largest)
	}
	return T(largest + math.Log(sum))
}

// columnOfBlock returns, in buffer, the elements that make up dst[i] of a kernel for columns.
func columnOfBlock[T elem.Number](buffer *[ColumnBlock]T, x []T, i, rows, cols, stride int) []T {
	first := i / cols * ColumnBlock
	column := buffer[:min(ColumnBlock, rows-first)]
	for row := range column {
		column[row] = x[(first+row)*stride+i%cols]
	}
	return column
}

// SumRows sets dst[i] to the sum of row i, which is not empty.
func SumRows[T elem.Number](dst, x []T, cols int) {
	for i := range dst {
		dst[i] = sumOf(x[i*cols:][:cols])
	}
}

// MinRows sets dst[i] to the least element of row i, which is not empty.
func MinRows[T elem.Number](dst, x []T, cols int) {
	for i := range dst {
		dst[i] = slices.Min(x[i*cols:][:cols])
	}
}

// MaxRows sets dst[i] to the greatest element of row i, which is not empty.
func MaxRows[T elem.Number](dst, x []T, cols int) {
	for i := range dst {
		dst[i] = slices.Max(x[i*cols:][:cols])
	}
}

// AbsMaxRows sets dst[i] to the greatest magnitude of row i, which is not empty.
func AbsMaxRows[T elem.Number](dst, x []T, cols int) {
	for i := range dst {
		dst[i] = absMaxOf(x[i*cols:][:cols])
	}
}

// LogSumExpRows sets dst[i] to ln Σ e^x over row i, which is not empty.
func LogSumExpRows[T elem.Number](dst, x []T, cols int) {
	for i := range dst {
		dst[i] = logSumExpOf(x[i*cols:][:cols])
	}
}

// SumColumns takes rows of cols elements that start stride apart, and adds
// each ColumnBlock of them into one row of dst. The last block may be short.
func SumColumns[T elem.Number](dst, x []T, rows, cols, stride int) {
	var buffer [ColumnBlock]T
	for i := range dst {
		dst[i] = sumOf(columnOfBlock(&buffer, x, i, rows, cols, stride))
	}
}

// MinColumns is to [MinRows] what [SumColumns] is to [SumRows].
func MinColumns[T elem.Number](dst, x []T, rows, cols, stride int) {
	var buffer [ColumnBlock]T
	for i := range dst {
		dst[i] = slices.Min(columnOfBlock(&buffer, x, i, rows, cols, stride))
	}
}

// MaxColumns is to [MaxRows] what [SumColumns] is to [SumRows].
func MaxColumns[T elem.Number](dst, x []T, rows, cols, stride int) {
	var buffer [ColumnBlock]T
	for i := range dst {
		dst[i] = slices.Max(columnOfBlock(&buffer, x, i, rows, cols, stride))
	}
}

// AbsMaxColumns is to [AbsMaxRows] what [SumColumns] is to [SumRows].
func AbsMaxColumns[T elem.Number](dst, x []T, rows, cols, stride int) {
	var buffer [ColumnBlock]T
	for i := range dst {
		dst[i] = absMaxOf(columnOfBlock(&buffer, x, i, rows, cols, stride))
	}
}

// LogSumExpColumns is to [LogSumExpRows] what [SumColumns] is to [SumRows].
func LogSumExpColumns[T elem.Number](dst, x []T, rows, cols, stride int) {
	var buffer [ColumnBlock]T
	for i := range dst {
		dst[i] = logSumExpOf(columnOfBlock(&buffer, x, i, rows, cols, stride))
	}
}

// Limits returns the least and the greatest value of T, which for floats are infinite.
func Limits[T elem.Number]() (lowest, highest T) {
	switch unused := 64 - 8*elem.Size[T](); {
	case elem.IsFloat[T]():
		return T(math.Inf(-1)), T(math.Inf(1))
	case elem.IsSigned[T]():
		return T(int64(math.MinInt64) >> unused), T(int64(math.MaxInt64) >> unused)
	default:
		return 0, T(uint64(math.MaxUint64) >> unused)
	}
}
